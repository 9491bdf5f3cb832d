//! How many iterations make a sample, and how many samples a block.

use record::{Plan, Request, Reuse, Side, Topology, Variant};

use crate::{
    backend::{IterationCounts, Sampler},
    error::Error,
};

/// The duration of a sample. Samples that are close in time share most of their noise, so many short
/// blocks give a narrower interval than a few long ones.
const MAX_SAMPLE_SECONDS: f64 = 0.5e-3;
/// The chance that some thread is interrupted grows with the duration times the thread count, so a
/// large team takes shorter samples. The shortest is still 1,000 times the cost of a clock read.
const MAX_SAMPLE_THREAD_SECONDS: f64 = 8e-3;
const MIN_SAMPLE_SECONDS: f64 = 0.125e-3;
/// The warm-up covers the core's switch to wide vector units. A cache with adaptive replacement
/// also needs several iterations, unless one alone takes `LONG_ITERATION_SECONDS`.
const WARMUP_SECONDS: f64 = 0.125e-3;
const MIN_WARMUP_ITERATIONS: u64 = 3;
const LONG_ITERATION_SECONDS: f64 = 0.01;
/// A last-level cache keeps the data of earlier blocks, and evicts it only after this many
/// iterations. Long iterations are limited by the baseline's time for them.
const LLC_WARMUP_ITERATIONS: u64 = 32;
const MAX_LLC_WARMUP_SECONDS: f64 = 0.025;
const LLC_WARMUP_PER_TIMED_ITERATION: u64 = 4;
/// The times of random instances have a large variance, so their samples are longer.
const MIN_RANDOM_INSTANCES: u64 = 16;
const RANDOM_SAMPLE_SECONDS: f64 = 3e-3;
/// Setting up cold data takes far longer than a sample, so a block takes more samples of it.
const COLD_DATA_PAIR_COUNT: u64 = 8;

/// The iteration counts of one variant of one cell.
#[derive(Debug, Clone, Copy)]
pub struct Calibration {
    /// By side.
    counts: [IterationCounts; 2],
    /// The number of samples of each side in a block.
    pub pair_count: u64,
    /// The warm-up of a sample's first attempt. A retry finds the cache warm.
    llc_warmup_iterations: u64,
}

impl Calibration {
    /// For a backend whose samples are whole executions.
    pub const SINGLE_EXECUTION: Self = {
        let once = IterationCounts { warmup: 0, timed: 1, first_instance: 0 };
        Self { counts: [once; 2], pair_count: 1, llc_warmup_iterations: 0 }
    };

    /// Times a few iterations of each side of `request`.
    pub fn from_pilot(
        sampler: &mut Sampler,
        plan: &Plan,
        topology: &Topology,
        request: Request,
    ) -> Result<Self, Error> {
        let series = &plan.series[request.cell.series];
        if series.random_instances {
            return Self::for_random_instances(sampler);
        }
        let cpus = &plan.teams[request.cell.team].cpus;
        let sample_seconds = (MAX_SAMPLE_THREAD_SECONDS / cpus.len() as f64)
            .clamp(MIN_SAMPLE_SECONDS, MAX_SAMPLE_SECONDS);
        let (baseline, iteration_seconds) = run_pilot(sampler, Side::Baseline, sample_seconds, 1)?;
        let (team, _) = run_pilot(sampler, Side::Team, sample_seconds, 1)?;
        let is_long = iteration_seconds > sample_seconds;
        let pair_count = if is_long { 1 } else { 2 };
        let mut calibration =
            Self { counts: [baseline, team], pair_count, llc_warmup_iterations: 0 };
        let reuse = series.footprint.as_ref().map(|footprint| footprint.reuse);
        let is_in_llc = |bytes| relies_on_llc(bytes, cpus, topology);
        match reuse {
            _ if request.variant == Variant::Twin => {
                // Its few lines return to L1 within microseconds.
                if is_long {
                    calibration.counts.iter_mut().for_each(|counts| counts.warmup = 0);
                }
            }
            Some(Reuse::Once) if !is_long => calibration.pair_count = COLD_DATA_PAIR_COUNT,
            Some(Reuse::EveryPass) if series.bytes_at(request.cell.size).is_some_and(is_in_llc) => {
                calibration.add_llc_warmup(iteration_seconds);
            }
            _ => {}
        }
        Ok(calibration)
    }

    /// Both sides run the same instances, and so the same number of them.
    fn for_random_instances(sampler: &mut Sampler) -> Result<Self, Error> {
        let (counts, iteration_seconds) =
            run_pilot(sampler, Side::Baseline, RANDOM_SAMPLE_SECONDS, MIN_RANDOM_INSTANCES)?;
        let is_long = iteration_seconds > RANDOM_SAMPLE_SECONDS;
        let warmup = if is_long { 1 } else { MIN_WARMUP_ITERATIONS };
        Ok(Self {
            counts: [IterationCounts { warmup, ..counts }; 2],
            pair_count: if is_long { 1 } else { 2 },
            llc_warmup_iterations: 0,
        })
    }

    /// Both sides get the same count, or the faster one would have the warmer cache. Each side
    /// evicts the other's data, so a block has one longer sample of each.
    fn add_llc_warmup(&mut self, baseline_iteration_seconds: f64) {
        let affordable = (MAX_LLC_WARMUP_SECONDS / baseline_iteration_seconds) as u64;
        self.llc_warmup_iterations = LLC_WARMUP_ITERATIONS.min(affordable);
        let min_timed = self.llc_warmup_iterations / LLC_WARMUP_PER_TIMED_ITERATION;
        for counts in &mut self.counts {
            counts.timed = (2 * counts.timed - 1).max(min_timed);
        }
        self.pair_count = 1;
    }

    /// `attempt` is 0 unless the sample is a retry.
    pub fn get_iteration_counts(
        &self,
        side: Side,
        first_instance: u64,
        attempt: u32,
    ) -> IterationCounts {
        let mut counts = IterationCounts { first_instance, ..self.counts[side as usize] };
        if attempt == 0 {
            counts.warmup = counts.warmup.max(self.llc_warmup_iterations);
        }
        counts
    }
}

/// Whether `bytes` exceed half of a core's private cache, and the caches of `cpus` could hold a
/// quarter of them. A host may give a team more cache than its topology shows.
fn relies_on_llc(bytes: f64, cpus: &[u32], topology: &Topology) -> bool {
    let private_level = topology.levels().into_iter().rev().nth(1);
    let private_bytes = private_level.map_or(0, |level| topology.capacity(level, &cpus[..1]));
    (private_bytes as f64 / 2.0..4.0 * topology.total_capacity(cpus) as f64).contains(&bytes)
}

/// Returns the counts that fill `sample_seconds`, and the seconds of one iteration.
fn run_pilot(
    sampler: &mut Sampler,
    side: Side,
    sample_seconds: f64,
    min_timed: u64,
) -> Result<(IterationCounts, f64), Error> {
    let mut counts = IterationCounts { warmup: 0, timed: min_timed, first_instance: 0 };
    let mut iteration_seconds = f64::INFINITY;
    loop {
        // A cold cache or interference can only slow a pilot, so the minimum counts.
        let measured_seconds = sampler(side, counts)?.sample.seconds_per_pass().max(1e-9);
        iteration_seconds = iteration_seconds.min(measured_seconds);
        let timed = ((sample_seconds / iteration_seconds).round() as u64).max(min_timed);
        if iteration_seconds > LONG_ITERATION_SECONDS {
            return Ok((IterationCounts { warmup: 1, timed, ..counts }, iteration_seconds));
        }
        let warmup = MIN_WARMUP_ITERATIONS.max((WARMUP_SECONDS / iteration_seconds) as u64);
        if counts.warmup > 0 && timed <= 8 * counts.timed {
            return Ok((IterationCounts { warmup, timed, ..counts }, iteration_seconds));
        }
        counts = IterationCounts { warmup: 1, timed: (timed / 4).max(min_timed), ..counts };
    }
}
