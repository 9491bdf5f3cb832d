//! Means, variances and Student's t.

pub use record::median;
use statrs::distribution::{ContinuousCDF, StudentsT};

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
    sum / count
}

pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    mean(values.into_iter().map(f64::ln)).exp()
}

/// The sample variance; NaN for fewer than two values.
pub fn variance(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied());
    let squares: f64 = values.iter().map(|x| (x - centre).powi(2)).sum();
    squares / values.len().saturating_sub(1) as f64
}

/// The standard deviation as neighbouring values show it, which leaves out slow drift.
pub fn successive_scatter(values: &[f64]) -> f64 {
    (mean(values.windows(2).map(|pair| (pair[0] - pair[1]).powi(2))) / 2.0).sqrt()
}

/// Standard errors in the half-width of a 95% interval. The degrees of freedom are rounded down.
pub fn t_95(degrees: f64) -> f64 {
    // The inverse is a slow search, and a sweep asks for it between blocks.
    static KNOWN: [std::sync::OnceLock<f64>; 256] = [const { std::sync::OnceLock::new() }; 256];
    let degrees = (degrees as usize).clamp(1, KNOWN.len() - 1);
    *KNOWN[degrees].get_or_init(|| students(degrees as f64).inverse_cdf(0.975))
}

/// The chance of a t statistic above `t`.
pub fn t_tail(t: f64, degrees: f64) -> f64 {
    if t.is_nan() { 1.0 } else { students(degrees.max(1.0)).sf(t) }
}

fn students(degrees: f64) -> StudentsT {
    StudentsT::new(0.0, 1.0, degrees).expect("the degrees of freedom are at least 1")
}

/// The slowest of `count` times over a typical one, where their logarithms have the standard
/// deviation `scatter`. The expected largest of normal values is Blom's approximation.
pub fn slowest_factor(scatter: f64, count: f64) -> f64 {
    let normal = statrs::distribution::Normal::standard();
    (scatter * normal.inverse_cdf((count - 0.375) / (count + 0.25))).exp()
}

/// Which p-values pass Holm's step-down test at the family-wise level `alpha`.
pub fn holm(p_values: &[f64], alpha: f64) -> Vec<bool> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut passed = vec![false; order.len()];
    let passes =
        |&(rank, &index): &(usize, &usize)| p_values[index] <= alpha / (order.len() - rank) as f64;
    order.iter().enumerate().take_while(passes).for_each(|(_, &index)| passed[index] = true);
    passed
}

/// The nearest values in least squares that never fall: neighbours out of order get their mean.
pub fn never_falling(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut pools: Vec<(f64, usize)> = Vec::new();
    for value in values {
        let (mut sum, mut count) = (value, 1);
        while let Some(last) = pools.pop_if(|last| last.0 / last.1 as f64 > sum / count as f64) {
            (sum, count) = (sum + last.0, count + last.1);
        }
        pools.push((sum, count));
    }
    pools.into_iter().flat_map(|(sum, count)| vec![sum / count as f64; count]).collect()
}

/// Linear in the logarithm of the size, and flat beyond the ends. `pair` gives a size and its value.
pub fn interpolate<T>(points: &[T], size: f64, pair: impl Fn(&T) -> (f64, f64)) -> Option<f64> {
    let right = points.partition_point(|point| pair(point).0 < size);
    let (from, low) = pair(points.get(right.saturating_sub(1))?);
    let (to, high) = points.get(right).map_or((from, low), pair);
    Some(if to > from { low + (size / from).log(to / from) * (high - low) } else { low })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dip_is_pooled_with_all_that_it_undercuts() {
        assert_eq!(never_falling([1.0, 4.0, 5.0, 0.0, 6.0]), [1.0, 3.0, 3.0, 3.0, 6.0]);
    }

    #[test]
    fn t_matches_the_tables() {
        assert!((t_95(7.0) - 2.3646).abs() < 1e-3);
        assert!((t_tail(2.998, 7.0) - 0.01).abs() < 1e-5);
    }

    #[test]
    fn holm_stops_at_the_first_failure() {
        assert_eq!(holm(&[0.04, 0.01, 0.03, 0.005], 0.05), [false, true, false, true]);
    }
}
