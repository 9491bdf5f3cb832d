//! The part of the blocks' variance that is drift of the machine, which more blocks do not reduce.
//!
//! The blocks are cut into batches in time, and drift is the variance of the batch means beyond what
//! the noise within batches explains. One cell has so few blocks that chance alone often shows some.
//! So its value is shrunk towards the mean of all cells, the more so the less they really differ
//! (empirical Bayes).

use crate::stats::{mean, successive_scatter, variance};

const BATCH_COUNT: usize = 10;
/// The degrees of freedom of the estimate. Cells that drift together add none.
pub const DEGREES: f64 = (BATCH_COUNT - 1) as f64;

/// The batches of one cell.
struct Batches {
    block_variance: f64,
    /// The between-batch part of `block_variance`. Chance can make it negative.
    drift_fraction: f64,
    count: f64,
    blocks_per_batch: f64,
}

impl Batches {
    /// `logs` are in order of time.
    fn from_logs(logs: &[f64]) -> Option<Self> {
        let count = BATCH_COUNT.min(logs.len() / 2);
        let get_batch =
            |index: usize| &logs[index * logs.len() / count..(index + 1) * logs.len() / count];
        let means = Vec::from_iter((0..count).map(|index| mean(get_batch(index).iter().copied())));
        let blocks_per_batch = logs.len() as f64 / count as f64;
        let noise = successive_scatter(logs).powi(2) / blocks_per_batch;
        let block_variance = variance(logs);
        let drift_fraction = (variance(&means) - noise) / block_variance;
        (count > 1 && drift_fraction.is_finite()).then_some(Self {
            block_variance,
            drift_fraction,
            count: count as f64,
            blocks_per_batch,
        })
    }

    /// The sampling variance of `drift_fraction`, if its true value is `true_fraction`.
    fn compute_sampling_variance(&self, true_fraction: f64) -> f64 {
        let batch_variance = true_fraction + (1.0 - true_fraction) / self.blocks_per_batch;
        2.0 * batch_variance.powi(2) / (self.count - 1.0)
    }
}

/// What all cells of a run show of one quantity's drift. The default knows no other cells.
#[derive(Debug, Clone, Copy, Default)]
pub struct Drift {
    /// Of the drift that all cells share, which the few blocks of one cell may hide.
    common_stddev: f64,
    /// The mean of the cells' drift fractions, and their variance beyond the sampling variance.
    prior: Option<(f64, f64)>,
}

impl Drift {
    /// Each cell is a list of timestamps and logarithms, in order of time.
    pub fn from_cells(cells: &[Vec<(f64, f64)>]) -> Self {
        let mut residuals = Vec::new();
        let mut batches = Vec::new();
        for cell in cells {
            let logs = Vec::from_iter(cell.iter().map(|&(_, log)| log));
            let centre = mean(logs.iter().copied());
            residuals.extend(cell.iter().map(|&(timestamp, log)| (timestamp, log - centre)));
            batches.extend(Batches::from_logs(&logs));
        }
        residuals.sort_by(|a, b| a.0.total_cmp(&b.0));
        let residuals = Vec::from_iter(residuals.into_iter().map(|(_, residual)| residual));
        let compute_weighted_mean = |true_fraction: f64, get_value: &dyn Fn(&Batches) -> f64| {
            let get_weight = |cell: &Batches| cell.compute_sampling_variance(true_fraction).recip();
            batches.iter().map(|cell| get_weight(cell) * get_value(cell)).sum::<f64>()
                / batches.iter().map(get_weight).sum::<f64>()
        };
        let prior_mean = compute_weighted_mean(0.0, &|cell| cell.drift_fraction).max(0.0);
        let prior_variance = compute_weighted_mean(prior_mean, &|cell| {
            (cell.drift_fraction - prior_mean).powi(2) - cell.compute_sampling_variance(prior_mean)
        });
        Self {
            common_stddev: Self::default().compute_stddev(&residuals),
            prior: (batches.len() > 1).then_some((prior_mean, prior_variance.max(0.0))),
        }
    }

    /// The drift of the cell with these `logs`. It is not divided by the batch count, because a
    /// second run is statistically one more batch.
    pub fn compute_stddev(self, logs: &[f64]) -> f64 {
        let cell_variance = Batches::from_logs(logs).map_or(0.0, |cell| {
            let fraction =
                self.prior.map_or(cell.drift_fraction, |(prior_mean, prior_variance)| {
                    let weight = prior_variance
                        / (prior_variance + cell.compute_sampling_variance(prior_mean));
                    prior_mean + weight * (cell.drift_fraction - prior_mean)
                });
            fraction * cell.block_variance
        });
        cell_variance.max(0.0).sqrt().max(self.common_stddev)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 20 blocks with a standard deviation of 0.1, whose second half is `step` higher.
    fn create_cell(seed: u64, step: f64) -> Vec<(f64, f64)> {
        let draw_noise = |index: u64| {
            let hash = (0..3)
                .fold(seed << 8 | index, |x, _| (x ^ x >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15));
            0.346 * ((hash >> 40) as f64 / f64::from(1 << 24))
        };
        (0..20).map(|i| (i as f64, draw_noise(i) + if i < 10 { 0.0 } else { step })).collect()
    }

    fn compute_mean_stddev(drift: Drift, cells: &[Vec<(f64, f64)>]) -> f64 {
        let logs = cells.iter().map(|cell| Vec::from_iter(cell.iter().map(|block| block.1)));
        mean(logs.map(|logs| drift.compute_stddev(&logs)))
    }

    #[test]
    fn pooling_keeps_independent_noise_from_counting_as_drift() {
        let cells = Vec::from_iter((1..1000).map(|seed| create_cell(seed, 0.0)));
        let unpooled = compute_mean_stddev(Drift::default(), &cells);
        let pooled = compute_mean_stddev(Drift::from_cells(&cells), &cells);
        assert!(unpooled > 0.015 && pooled < unpooled / 2.0, "{unpooled} {pooled}");
    }

    #[test]
    fn cells_that_drift_independently_keep_their_drift_among_steady_cells() {
        let get_step = |seed: u64| if seed <= 40 { [0.6, -0.6][seed as usize % 2] } else { 0.0 };
        let cells = Vec::from_iter((1..200).map(|seed| create_cell(seed, get_step(seed))));
        let drift = Drift::from_cells(&cells);
        let drifting = compute_mean_stddev(drift, &cells[..40]);
        let steady = compute_mean_stddev(drift, &cells[40..]);
        assert!(drifting > 0.22 && steady < 0.04, "{drifting} {steady}");
    }
}
