//! The random part of a simulated time.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Gamma, StandardNormal};

/// The factor by which a burst of other work multiplies a thread's time.
const BURST_FACTOR: f64 = 1.2;
/// The delays of discarded samples in the stored runs are about log-normal, with this median and this
/// standard deviation of the logarithm.
const MEDIAN_DELAY_SECONDS: f64 = 83e-6;
const DELAY_LOG_STDDEV: f64 = 1.6;
/// A delay is at least this fraction of its sample, since the measured rates count only those that
/// were long enough to discard it.
const MIN_DELAY_FRACTION: f64 = 0.05;
/// Readings of the SMT probe have this relative standard deviation, and this fraction of them is
/// high with no contention.
const SMT_PROBE_STDDEV: f64 = 0.007;
const SMT_PROBE_FALSE_POSITIVE_RATE: f64 = 0.003;

/// Standard deviations are of the logarithm of a time. An iteration waits for its slowest thread, so
/// noise in single threads grows with the team.
#[derive(Clone, Copy)]
pub struct Noise {
    /// Of one thread in one sample. It only adds time, with an exponential tail.
    pub thread_stddev: f64,
    /// Of one side of one block, from its physical pages.
    pub page_stddev: f64,
    /// Of the team against the baseline, in all cells at once.
    pub drift_stddev: f64,
    pub drift_correlation_seconds: f64,
    /// The probability that one thread is delayed in one sample, which the system reports.
    pub interference_rate: f64,
    /// The probability that one thread meets a burst in one sample, which leaves no evidence.
    pub burst_rate: f64,
}

impl Noise {
    /// As measured on KVM guests: two samples of a side differ by 0.8% in the median and by over 13%
    /// in a tenth of all pairs, the blocks of an uncontended cell have a standard deviation of 3.5%,
    /// and runs of 6 s differ by 0.1% to 2.9%. The interference rate is that of the Zen 3 guest.
    pub const BUSY_HOST: Self = Self {
        thread_stddev: 0.011,
        page_stddev: 0.025,
        drift_stddev: 0.013,
        drift_correlation_seconds: 6.0,
        interference_rate: 0.008,
        burst_rate: 0.05,
    };

    /// A dedicated node, which has not been measured. It has the interference rate of the Zen 5
    /// guest, the same noise from pages, and a third or less of the rest.
    pub const DEDICATED: Self = Self {
        thread_stddev: 0.004,
        drift_stddev: 0.001,
        interference_rate: 0.0033,
        burst_rate: 0.001,
        ..Self::BUSY_HOST
    };

    /// The mean of [`NoiseProcess::draw_sample_factor`].
    pub fn compute_mean_factor(&self, thread_count: usize) -> f64 {
        let slowest: f64 =
            (1..=thread_count).map(|k| k as f64 / (k as f64 - self.thread_stddev)).product();
        slowest
            * (1.0 + (BURST_FACTOR - 1.0) * compute_any_probability(self.burst_rate, thread_count))
    }
}

/// The probability that an event with `rate` per thread occurs in at least one thread.
fn compute_any_probability(rate: f64, thread_count: usize) -> f64 {
    1.0 - (1.0 - rate).powi(thread_count as i32)
}

/// The state of the noise over time.
pub struct NoiseProcess {
    noise: Noise,
    pub random: ChaCha8Rng,
    drift: f64,
}

impl NoiseProcess {
    pub fn new(noise: Noise, mut random: ChaCha8Rng) -> Self {
        let drift = noise.drift_stddev * random.sample::<f64, _>(StandardNormal);
        Self { noise, random, drift }
    }

    fn draw_normal(&mut self) -> f64 {
        self.random.sample(StandardNormal)
    }

    /// An Ornstein-Uhlenbeck step.
    pub fn advance(&mut self, seconds: f64) {
        let correlation = (-seconds / self.noise.drift_correlation_seconds).exp();
        let innovation = self.noise.drift_stddev * (1.0 - correlation.powi(2)).sqrt();
        self.drift = correlation * self.drift + innovation * self.draw_normal();
    }

    pub fn get_drift_factor(&self) -> f64 {
        self.drift.exp()
    }

    pub fn draw_page_factor(&mut self) -> f64 {
        (self.noise.page_stddev * self.draw_normal()).exp()
    }

    pub fn draw_sample_factor(&mut self, thread_count: usize) -> f64 {
        let has_burst =
            self.random.random_bool(compute_any_probability(self.noise.burst_rate, thread_count));
        // The maximum of `thread_count` exponential variables.
        let slowest = -(1.0 - self.random.random::<f64>().powf(1.0 / thread_count as f64)).ln();
        (self.noise.thread_stddev * slowest).exp() * if has_burst { BURST_FACTOR } else { 1.0 }
    }

    /// The mean cost of `instance_count` instances whose costs are exponential.
    pub fn draw_instance_factor(&mut self, instance_count: f64) -> f64 {
        let mean = Gamma::new(instance_count, 1.0 / instance_count);
        self.random.sample(mean.expect("a sample has at least one instance"))
    }

    /// The seconds that some thread spends off its CPU in a sample of `sample_seconds`.
    pub fn draw_delay(&mut self, sample_seconds: f64, thread_count: usize) -> f64 {
        let probability = compute_any_probability(self.noise.interference_rate, thread_count);
        if !self.random.random_bool(probability) {
            return 0.0;
        }
        let delay = MEDIAN_DELAY_SECONDS * (DELAY_LOG_STDDEV * self.draw_normal()).exp();
        delay.max(MIN_DELAY_FRACTION * sample_seconds)
    }

    /// One reading of the SMT probe on a core that contention slows by `slowdown`.
    pub fn draw_smt_reading(&mut self, slowdown: f64) -> f64 {
        if self.random.random_bool(SMT_PROBE_FALSE_POSITIVE_RATE) {
            return slowdown.max(self.random.random_range(1.1..1.9));
        }
        slowdown * (1.0 + SMT_PROBE_STDDEV * self.draw_normal())
    }
}
