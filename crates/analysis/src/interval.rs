//! The 95% interval of a quantity that was measured once per block.
//!
//! Blocks that are close in time share the machine's drift, so a plain t interval is too narrow.
//! The between-batch variance is therefore added to that of the mean.
//!
//! Times are averaged as they are, since a user waits for the slow executions too. A mean of times
//! with a heavy tail rests on a few of them, which widens its interval in two more ways: the
//! variance has fewer degrees of freedom, and a slow execution may be still to come.

use crate::{
    Estimate,
    batch_variance::{self, Drift},
    stats::{mean, median, t_95, t_tail, variance},
};

/// The logarithm of a positive quantity, with its uncertainty.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LogEstimate {
    pub centre: f64,
    /// `None` where there is only one value.
    pub error: Option<StandardError>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct StandardError {
    pub size: f64,
    pub degrees: f64,
}

impl StandardError {
    pub fn of_mean(values: &[f64]) -> Option<Self> {
        let count = values.len() as f64;
        (count > 1.0)
            .then(|| Self { size: (variance(values) / count).sqrt(), degrees: count - 1.0 })
    }

    /// The same where the values need not be normal. A variance that a few of them make up is known
    /// only as well as those few tell: Satterthwaite's degrees of freedom, from the kurtosis.
    fn of_any_mean(values: &[f64]) -> Option<Self> {
        let plain = Self::of_mean(values)?;
        let (count, centre) = (values.len() as f64, mean(values.iter().copied()));
        let moment = |power| mean(values.iter().map(|value| (value - centre).powi(power)));
        let kurtosis = moment(4) / moment(2).powi(2);
        let degrees = 2.0 * count / (kurtosis - (count - 3.0) / (count - 1.0));
        Some(Self { degrees: plain.degrees.min(degrees), ..plain })
    }

    /// For an error that is at most `half_width`, however many values there are.
    pub fn bounded_by(half_width: f64) -> Self {
        Self::allowance(half_width / 2.0)
    }

    /// For one more time, after `count`, that exceeds the usual one by this share.
    pub fn of_unseen_tail(excess: f64, count: usize) -> Self {
        Self::bounded_by((excess / count.max(1) as f64).ln_1p())
    }

    /// For an error that is only estimated, and so does not count as certain.
    pub fn allowance(size: f64) -> Self {
        Self { size, degrees: 30.0 }
    }

    /// Of the sum or difference of two independent estimates, by Welch and Satterthwaite.
    pub fn plus(self, other: Self) -> Self {
        let size = self.size.hypot(other.size);
        let weight = |error: Self| error.size.powi(4) / error.degrees;
        let degrees = size.powi(4) / (weight(self) + weight(other));
        Self { size, degrees: if size > 0.0 { degrees + 1e-9 } else { self.degrees } }
    }

    pub fn half_width(self) -> f64 {
        t_95(self.degrees) * self.size
    }
}

/// The share by which the slowest of `times` exceeds their median.
pub fn worst_excess(times: &[f64]) -> f64 {
    let slowest = times.iter().copied().fold(0.0, f64::max);
    median(times.iter().copied()).map_or(0.0, |usual| slowest / usual - 1.0)
}

/// Each value's first-order effect on the logarithm of their mean, around that logarithm. The
/// difference of two such lists does the same for a ratio of means.
pub fn log_effects(values: &[f64]) -> Vec<f64> {
    let centre = mean(values.iter().copied());
    let log = centre.ln();
    values.iter().map(|value| log + (value / centre - 1.0)).collect()
}

/// The mean of some times, raised to `exponent`, as one factor of an estimated quantity.
pub struct MeanFactor {
    /// One for each block, in order of time.
    pub times: Vec<f64>,
    pub exponent: f64,
    /// A lower bound on [`worst_excess`], from blocks outside `times`.
    pub known_excess: f64,
}

impl MeanFactor {
    pub fn new(times: Vec<f64>, exponent: f64) -> Self {
        Self { times, exponent, known_excess: 0.0 }
    }
}

/// Each block's first-order effect on the logarithm of the product of `factors`.
pub fn compute_product_effects(factors: &[MeanFactor]) -> Vec<f64> {
    let mut effects = vec![0.0; factors.first().map_or(0, |factor| factor.times.len())];
    for factor in factors {
        for (sum, effect) in effects.iter_mut().zip(log_effects(&factor.times)) {
            *sum += factor.exponent * effect;
        }
    }
    effects
}

impl LogEstimate {
    /// The product of `factors` that were measured in the same blocks: a rate, a speedup, or a ratio
    /// of two of them. Without `drift`, the interval holds within this run only.
    pub fn from_means(factors: &[MeanFactor], drift: Option<Drift>) -> Self {
        let effects = compute_product_effects(factors);
        let mut estimate = Self::without_drift(&effects);
        if let Some(drift) = drift {
            let size = drift.compute_stddev(&effects);
            estimate = estimate.widened(StandardError { size, degrees: batch_variance::DEGREES });
        }
        factors.iter().fold(estimate, |estimate, factor| {
            let excess = worst_excess(&factor.times).max(factor.known_excess);
            estimate.widened(StandardError::of_unseen_tail(excess, factor.times.len()))
        })
    }

    /// The mean of independent `logs`.
    pub fn without_drift(logs: &[f64]) -> Self {
        Self { centre: mean(logs.iter().copied()), error: StandardError::of_any_mean(logs) }
    }

    /// The mean of positive `times`, from repetitions whose order is unknown.
    pub fn mean_of_repetitions(times: &[f64]) -> Self {
        Self::from_means(&[MeanFactor::new(times.to_vec(), 1.0)], None)
    }

    /// With a further error that is independent of the known one.
    pub fn widened(self, further: StandardError) -> Self {
        Self { error: self.error.map(|error| error.plus(further)), ..self }
    }

    /// The ratio of two independent quantities.
    pub fn over(self, other: Self) -> Self {
        Self {
            centre: self.centre - other.centre,
            error: self.error.zip(other.error).map(|(a, b)| a.plus(b)),
        }
    }

    pub fn invert(self) -> Self {
        Self { centre: -self.centre, ..self }
    }

    pub fn times(self, factor: f64) -> Self {
        Self { centre: self.centre + factor.ln(), ..self }
    }

    pub fn value(self) -> f64 {
        self.centre.exp()
    }

    pub fn half_width(self) -> Option<f64> {
        self.error.map(StandardError::half_width)
    }

    pub fn estimate(self) -> Estimate {
        match self.half_width() {
            Some(half) => Estimate::within(
                self.value(),
                (self.centre - half).exp(),
                (self.centre + half).exp(),
            ),
            None => Estimate::point(self.value()),
        }
    }

    /// The one-sided p-value against "the quantity is at most 1".
    pub fn chance_if_not_above_one(self) -> f64 {
        self.error.map_or(1.0, |error| t_tail(self.centre / error.size, error.degrees))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_with_no_tail_get_the_plain_t_interval() {
        let half = StandardError::of_any_mean(&[0.0, 0.1, 0.2]).unwrap().half_width();
        assert!((half - 4.3027 * 0.1 / 3_f64.sqrt()).abs() < 1e-4);
    }

    #[test]
    fn a_mean_that_rests_on_one_slow_time_is_less_sure_than_its_variance_says() {
        let stalled: Vec<f64> = (0..40).map(|at| if at == 7 { 11.0 } else { 1.0 }).collect();
        let spread = variance(&stalled).sqrt() * 0.987;
        let even: Vec<f64> = (0..40).map(|at| 1.25 + spread * [0.5, -0.5][at % 2]).collect();
        let [stalled, even] = [stalled, even].map(|times| LogEstimate::mean_of_repetitions(&times));
        assert!((stalled.value() - 1.25).abs() < 1e-12 && (even.value() - 1.25).abs() < 1e-12);
        // The even times have half the standard deviation.
        assert!(stalled.half_width().unwrap() > 3.0 * even.half_width().unwrap());
        assert_eq!(LogEstimate::mean_of_repetitions(&[0.3]).estimate().low, None);
    }

    #[test]
    fn the_same_values_give_a_wider_interval_when_they_drift() {
        let drifting: Vec<f64> = (0..60).map(|at| if at < 30 { 1.05 } else { 0.95 }).collect();
        let mixed: Vec<f64> = (0..60).map(|at| if at % 2 == 0 { 1.05 } else { 0.95 }).collect();
        let half = |times| {
            LogEstimate::from_means(&[MeanFactor::new(times, 1.0)], Some(Drift::default()))
                .half_width()
                .unwrap()
        };
        assert!(half(drifting) > 3.0 * half(mixed));
    }
}
