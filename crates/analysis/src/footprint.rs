//! A program's footprint, from its peak memory at several sizes.

use record::{Footprint, Reuse};

use crate::stats::mean;

/// The kernel counts resident pages only to about this much.
const RESOLUTION_BYTES: f64 = 256e3;
/// Memory must grow by this many times that, and fit the law within this share of its growth.
const LEAST_GROWTH: f64 = 16.0;
const MISFIT: f64 = 0.03;

/// `a n^k`, if the peaks follow that plus a constant for just one k from 1 to 3.
pub fn infer(peaks: &[(u64, u64)]) -> Option<Footprint> {
    let bytes = || peaks.iter().map(|&(_, bytes)| bytes as f64);
    let growth = bytes().fold(0.0, f64::max) - bytes().fold(f64::INFINITY, f64::min);
    let fits = (1..=3).filter_map(|power| {
        let xs = || peaks.iter().map(|&(size, _)| (size as f64).powi(power));
        let (centre_x, centre_y) = (mean(xs()), mean(bytes()));
        let centred = || xs().zip(bytes()).map(|(x, y)| (x - centre_x, y - centre_y));
        let slope = mean(centred().map(|(x, y)| x * y)) / mean(centred().map(|(x, _)| x * x));
        let holds =
            centred().all(|(x, y)| (y - slope * x).abs() < RESOLUTION_BYTES + MISFIT * growth);
        (holds && slope > 0.0).then_some((slope, power))
    });
    let [(slope, power)] = Vec::from_iter(fits)[..] else { return None };
    let formula = format!("{}*n^{power}", record::units::three_digits(slope));
    Footprint::new(formula.trim_end_matches("^1"), "0", Reuse::EveryPass)
        .ok()
        .filter(|_| growth > LEAST_GROWTH * RESOLUTION_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes_at_100(sizes: &[u64], peak: fn(u64) -> u64) -> Option<f64> {
        let peaks = Vec::from_iter(sizes.iter().map(|&size| (size, 3_000_000 + peak(size))));
        infer(&peaks).map(|footprint| footprint.bytes(100.0))
    }

    #[test]
    fn a_law_is_inferred_only_where_the_sizes_single_it_out() {
        assert_eq!(bytes_at_100(&[100, 400, 1000, 2000], |n| 16 * n * n), Some(160_000.0));
        assert_eq!(bytes_at_100(&[1000, 500_000, 1_000_000], |n| 24 * n), Some(2400.0));
        assert_eq!(bytes_at_100(&[1000, 2000], |n| 16 * n * n), None);
        assert_eq!(bytes_at_100(&[10, 20, 40, 80], |n| 16 * n * n), None);
        assert_eq!(bytes_at_100(&[10, 20, 22, 24], |n| 1 << n), None);
    }
}
