//! The usable blocks of one variant of one cell, reduced to what the ratios need.

use record::{Block, Scaling, Series, Side, Stage, Team};

use crate::{
    batch_variance::Drift,
    interval::{LogEstimate, MeanFactor, StandardError, compute_product_effects, worst_excess},
    stats::{mean, successive_scatter},
};

/// Fewer blocks than this give no label.
pub const LEAST_BLOCKS: usize = 8;
/// Half as many will do for a loss that is this many half-widths beyond the tolerance, if the
/// baseline takes so long that the rest would cost the user minutes.
const PLAIN_HALF_WIDTHS: f64 = 3.0;
const SLOW_SECONDS: f64 = 2.0;

/// The sum of one side's clean samples in one block.
#[derive(Debug, Clone, Copy)]
pub struct Total {
    pub seconds: f64,
    pub passes: f64,
    /// Where work is not counted, one per execution of the baseline's problem.
    pub work: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Pair {
    pub at: f64,
    pub stage: Stage,
    pub baseline: Total,
    pub team: Total,
}

/// What all cells of a run show of its drift.
#[derive(Debug, Clone, Copy, Default)]
pub struct CommonDrift {
    ratio: Drift,
    sides: [Drift; 2],
}

impl CommonDrift {
    pub fn from_cells<'a>(cells: impl Iterator<Item = &'a PairedTimes>) -> Self {
        let cells = Vec::from_iter(cells.filter(|cell| !cell.random_instances));
        let compute_drift = |sides: &[Side]| {
            let list_effects = |cell: &&PairedTimes| {
                let factors = sides.iter().map(|&side| cell.create_factor(side, Total::per_work));
                let effects = compute_product_effects(&Vec::from_iter(factors));
                cell.pairs.iter().map(|pair| pair.at).zip(effects).collect()
            };
            Drift::from_cells(&Vec::from_iter(cells.iter().map(list_effects)))
        };
        Self {
            ratio: compute_drift(Side::ALL),
            sides: [Side::Baseline, Side::Team].map(|side| compute_drift(&[side])),
        }
    }
}

#[derive(Debug, Clone)]
pub struct PairedTimes {
    pub pairs: Vec<Pair>,
    pub processors: f64,
    /// Whether the samples carry their work.
    pub counts_work: bool,
    /// Of a program's latest baseline; 0 for a kernel.
    pub baseline_wall_seconds: f64,
    pub common_drift: CommonDrift,
    /// Each side's worst excess in any layout, since a program's stall may strike in each.
    pub known_excess: [f64; 2],
    random_instances: bool,
    allows_for_drift: bool,
    /// Baseline problems that one execution of the team stands for.
    problems_per_pass: f64,
    /// Of each side's printed times: the finest that any of them shows.
    resolution_seconds: [Option<f64>; 2],
}

impl PairedTimes {
    pub fn new(series: &Series, team: &Team) -> Self {
        let processors = team.processors();
        let problems_per_pass =
            if series.scaling == Scaling::Weak { processors } else { f64::from(team.copies) };
        let random_instances = series.random_instances;
        Self {
            pairs: Vec::new(),
            processors,
            counts_work: false,
            baseline_wall_seconds: 0.0,
            common_drift: CommonDrift::default(),
            known_excess: [0.0; 2],
            random_instances,
            allows_for_drift: true,
            problems_per_pass,
            resolution_seconds: [None; 2],
        }
    }

    pub fn from_blocks(series: &Series, team: &Team, blocks: &[&Block]) -> Self {
        let mut timings = Self::new(series, team);
        blocks.iter().for_each(|block| timings.add(block));
        timings
    }

    pub fn add(&mut self, block: &Block) {
        let counts_work =
            block.samples.iter().all(|sample| sample.work.is_some_and(|work| work > 0));
        let total = |side, per_pass: f64| {
            let sum = |value: fn(&record::Sample) -> f64| block.clean(side).map(value).sum::<f64>();
            let passes = sum(|sample| sample.passes as f64);
            let work = if counts_work {
                sum(|sample| sample.work.unwrap_or(0) as f64)
            } else {
                passes * per_pass
            };
            (passes > 0.0).then(|| Total { seconds: sum(|sample| sample.seconds), passes, work })
        };
        let totals = total(Side::Baseline, 1.0).zip(total(Side::Team, self.problems_per_pass));
        if let Some((baseline, team)) = totals.filter(|_| block.is_usable()) {
            self.counts_work = counts_work;
            let used = block.clean(Side::Baseline).find_map(|sample| sample.program.as_ref());
            self.baseline_wall_seconds = used.map_or(0.0, |used| used.wall_seconds);
            for side in [Side::Baseline, Side::Team] {
                let printed = block
                    .clean(side)
                    .filter_map(|sample| sample.program.as_ref()?.resolution_seconds);
                let finest = &mut self.resolution_seconds[side as usize];
                *finest = printed.chain(*finest).reduce(f64::min);
            }
            self.pairs.push(Pair { at: block.at, stage: block.stage, baseline, team });
        }
    }

    /// The same blocks without the allowance for drift. That drift moves all cells of a
    /// sweep together, so it does not make one of them a false positive.
    pub fn within_sweep(&self) -> Self {
        Self { pairs: self.pairs.clone(), allows_for_drift: false, ..*self }
    }

    pub fn count_confirm_blocks(&self) -> usize {
        self.pairs.iter().filter(|pair| pair.stage == Stage::Confirm).count()
    }

    pub fn of_stage(&self, stage: Stage) -> Self {
        Self {
            pairs: self.pairs.iter().copied().filter(|pair| pair.stage == stage).collect(),
            ..*self
        }
    }

    /// The mean of `get_value` on the baseline over that on the team. A mean of the blocks' ratios
    /// would underweight the rare slow execution.
    pub fn estimate_ratio(&self, get_value: fn(&Total) -> f64) -> LogEstimate {
        let factors = [Side::Baseline, Side::Team].map(|side| self.create_factor(side, get_value));
        LogEstimate::from_means(&factors, self.allows_for_drift.then_some(self.common_drift.ratio))
    }

    /// One side's factor of a ratio of the baseline over the team.
    fn create_factor(&self, side: Side, get_value: fn(&Total) -> f64) -> MeanFactor {
        MeanFactor {
            times: self.each(side, get_value),
            exponent: if side == Side::Baseline { 1.0 } else { -1.0 },
            known_excess: self.known_excess[side as usize],
        }
    }

    pub fn worst_excess(&self, side: Side) -> f64 {
        worst_excess(&self.each(side, Total::per_work))
    }

    /// By speeds, equation 2 of Ristov et al., except that random instances are compared by time.
    pub fn speedup(&self) -> LogEstimate {
        if self.random_instances {
            self.estimate_ratio(Total::per_pass)
        } else {
            self.speedup_by_work()
        }
    }

    pub fn speedup_by_work(&self) -> LogEstimate {
        self.estimate_ratio(Total::per_work).widened(StandardError::bounded_by(self.coarseness()))
    }

    /// The most that the last digit of a program's timer can move ln S, whether it rounds or cuts
    /// off. A steady program is rounded the same way each time, so more blocks do not help.
    pub fn coarseness(&self) -> f64 {
        let share =
            |side: Side| Some(self.resolution_seconds[side as usize]? / self.pass_seconds(side));
        Side::ALL.iter().copied().filter_map(share).fold(0.0, f64::max)
    }

    pub fn is_slow_and_plainly_sublinear(&self, tolerance: f64) -> bool {
        let is_plain = |efficiency: LogEstimate| {
            efficiency.half_width().is_some_and(|half| {
                efficiency.centre + PLAIN_HALF_WIDTHS * half < (1.0 - tolerance).ln()
            })
        };
        2 * self.pairs.len() >= LEAST_BLOCKS
            && self.baseline_wall_seconds > SLOW_SECONDS
            && !self.random_instances
            && is_plain(self.efficiency())
    }

    pub fn efficiency(&self) -> LogEstimate {
        self.speedup().times(1.0 / self.processors)
    }

    /// The standard deviation of the effects on ln E of blocks that follow one another, which
    /// leaves out drift: the part of the noise that more blocks average away.
    pub fn compute_block_stddev(&self) -> f64 {
        let cost = if self.random_instances { Total::per_pass } else { Total::per_work };
        let factors = [Side::Baseline, Side::Team].map(|side| self.create_factor(side, cost));
        successive_scatter(&compute_product_effects(&factors))
    }

    /// The same for the logarithm of the baseline's time alone.
    pub fn baseline_scatter(&self) -> f64 {
        successive_scatter(&self.each(Side::Baseline, |total| total.per_work().ln()))
    }

    fn each(&self, side: Side, value: impl Fn(&Total) -> f64) -> Vec<f64> {
        self.pairs.iter().map(|pair| value(pair.side(side))).collect()
    }

    /// Work per second.
    pub fn rate(&self, side: Side) -> LogEstimate {
        let factor = MeanFactor { exponent: -1.0, ..self.create_factor(side, Total::per_work) };
        LogEstimate::from_means(&[factor], Some(self.common_drift.sides[side as usize]))
    }

    pub fn pass_seconds(&self, side: Side) -> f64 {
        mean(self.each(side, Total::per_pass))
    }

    /// One side's time for the whole problem, of which a pass may be a slice.
    pub fn problem_seconds(&self, side: Side, series: &Series, size: Option<u64>) -> f64 {
        let one_problem = self.counts_work && self.problems_per_pass == 1.0;
        match series.work.as_ref().zip(size).filter(|_| one_problem) {
            Some((work, size)) => work.at(size as f64) / self.rate(side).value(),
            None => self.pass_seconds(side),
        }
    }
}

impl Total {
    pub fn per_pass(&self) -> f64 {
        self.seconds / self.passes
    }

    fn per_work(&self) -> f64 {
        self.seconds / self.work
    }
}

impl Pair {
    pub fn side(&self, side: Side) -> &Total {
        if side == Side::Baseline { &self.baseline } else { &self.team }
    }
}
