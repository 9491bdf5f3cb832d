//! How far single timings scatter, as their own curve shows it.

use crate::stats::{mean, t_95};

/// A smooth curve is not taken to mean that one timing is more exact than this.
const LEAST_SCATTER: f64 = 0.03;

/// The logarithm of the efficiency along the processors.
pub struct Gains {
    /// Processors and gain of each count's fastest split, with the baseline first.
    points: Vec<(f64, f64)>,
    /// What a gain must exceed to be more than scatter.
    margin: f64,
    /// The same where the curve's sharpest rise is a step, such as a cache makes, and not scatter.
    margin_beside_step: f64,
}

impl Gains {
    /// `teams` are in order of processors, with each count's fastest split first.
    pub fn new(baseline: f64, teams: impl Iterator<Item = (f64, f64)>) -> Self {
        let mut points: Vec<_> = teams.collect();
        points.dedup_by_key(|(processors, _)| *processors);
        points.insert(0, (baseline, 0.0));
        let mut residuals: Vec<f64> = points.windows(3).map(residual).collect();
        let margin = margin_of(&residuals);
        // A step up lies between a point below its neighbours' line and one above it.
        let sharpness = |at: &usize| residuals[*at].min(-residuals[at - 1]);
        let step = (1..residuals.len()).max_by(|a, b| sharpness(a).total_cmp(&sharpness(b)));
        if let Some(at) = step.filter(|at| sharpness(at) > 0.0) {
            residuals.drain(at - 1..=at);
        }
        Self { points, margin, margin_beside_step: margin_of(&residuals) }
    }

    /// The processors and the gain of the team that is nearest to the baseline.
    pub fn first(&self) -> (f64, f64) {
        *self.points.get(1).unwrap_or(&self.points[0])
    }

    /// A step must hold at two neighbouring counts, or it could be one lucky timing.
    pub fn stands_out(&self, processors: f64, gain: f64) -> bool {
        let at = self.points.partition_point(|point| point.0 < processors);
        let neighbours = [at.wrapping_sub(1), at + 1].map(|at| self.points.get(at));
        let holds = |point: &(f64, f64)| point.1.min(gain) > self.margin_beside_step;
        gain > self.margin || neighbours.into_iter().flatten().any(holds)
    }
}

/// How far the middle point is from the line through its neighbours, scaled to the scatter of one
/// point: the pseudo-residual of Gasser, Sroka and Jennen-Steinmetz.
fn residual(three: &[(f64, f64)]) -> f64 {
    let [left, middle, right] = [0, 1, 2].map(|at| three[at].0.ln());
    let weight = if right > left { (right - middle) / (right - left) } else { 0.5 };
    let line = weight * three[0].1 + (1.0 - weight) * three[2].1;
    (three[1].1 - line) / (1.0 + weight.powi(2) + (1.0 - weight).powi(2)).sqrt()
}

/// Half of the 95% interval for the ratio of two timings.
fn margin_of(residuals: &[f64]) -> f64 {
    if residuals.is_empty() {
        return f64::INFINITY;
    }
    let scatter = mean(residuals.iter().map(|residual| residual.powi(2))).sqrt();
    t_95(residuals.len() as f64) * std::f64::consts::SQRT_2 * scatter.max(LEAST_SCATTER)
}
