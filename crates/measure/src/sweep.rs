//! The loop that carries out a planner's actions, and the samples of one block.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use record::{Action, Baseline, Block, CellId, Plan, Request, Side, Topology, Variant};

use crate::{
    backend::{Backend, BlockSetup, CoreSpeed, Sampler},
    calibration::Calibration,
    core_probe::compute_speed_ratios,
    error::Error,
    interference_checks::{detect_block_interference, detect_sample_interference},
};

/// A longer sleep is split, so that a request to stop is noticed.
const MAX_SLEEP_SECONDS: f64 = 0.1;

pub struct Sweep<'a> {
    pub plan: &'a Plan,
    pub topology: &'a Topology,
    pub backend: &'a mut dyn Backend,
    /// Setting it ends the sweep after the current sample.
    pub stop: &'a AtomicBool,
    /// The part of the budget that was spent before the first block.
    pub setup_seconds: f64,
}

/// The state of one variant of one cell.
#[derive(Default)]
struct CellState {
    block_count: u64,
    usable_block_count: u64,
    calibration: Option<Calibration>,
}

impl CellState {
    fn count_block(&mut self, block: &Block) {
        self.block_count += 1;
        self.usable_block_count += u64::from(block.is_usable());
    }
}

impl Sweep<'_> {
    /// Appends to `blocks` until `get_next_action`, which receives them and the elapsed seconds,
    /// returns [`Action::Done`]. Each new block first goes to `store_block`.
    pub fn run(
        mut self,
        blocks: &mut Vec<Block>,
        mut get_next_action: impl FnMut(&[Block], f64) -> Action,
        mut store_block: impl FnMut(&Block) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut states: HashMap<(CellId, Variant), CellState> = HashMap::new();
        for block in blocks.iter() {
            states.entry((block.cell, block.variant)).or_default().count_block(block);
        }
        let spent_seconds = blocks.last().map_or(0.0, |block| block.at) + self.setup_seconds;
        let origin = self.backend.get_elapsed_seconds() - spent_seconds;
        while !self.stop.load(Relaxed) {
            let request = match get_next_action(blocks, self.backend.get_elapsed_seconds() - origin)
            {
                Action::Sample(request) => request,
                Action::Sleep { seconds } => {
                    self.backend.sleep(seconds.min(MAX_SLEEP_SECONDS));
                    continue;
                }
                Action::Done => break,
            };
            let state = states.entry((request.cell, request.variant)).or_default();
            let start = self.backend.get_elapsed_seconds();
            let mut block = match self.measure_block(request, state, blocks.len() as u64) {
                Err(Error::Interrupted) => break,
                block => block?,
            };
            let end = self.backend.get_elapsed_seconds();
            block.at = round_to_microseconds(end - origin);
            block.cost = round_to_microseconds(end - start);
            store_block(&block)?;
            state.count_block(&block);
            blocks.push(block);
        }
        Ok(())
    }

    /// `block_index` counts all blocks of the run, and selects the stream of random numbers.
    fn measure_block(
        &mut self,
        request: Request,
        state: &mut CellState,
        block_index: u64,
    ) -> Result<Block, Error> {
        let Request { cell, variant, stage, .. } = request;
        let node = self.plan.shard.map_or(0, |shard| shard.index);
        let mut random = ChaCha8Rng::seed_from_u64(self.plan.seed);
        random.set_stream(u64::from(node) << 40 | block_index);
        let baseline_cpu = self.select_baseline_cpu(cell, state.block_count);
        let setup = BlockSetup {
            request,
            index: state.usable_block_count,
            seed: random.random(),
            baseline_cpu,
        };
        let mut block = Block { cell, variant, stage, node, baseline_cpu, ..Block::default() };
        if !self.backend.can_iterate() {
            state.calibration = Some(Calibration::SINGLE_EXECUTION);
        }
        let outcome = self.backend.run_block(&setup, &mut |sampler| {
            let sampler: &mut Sampler = &mut |side, counts| {
                if self.stop.load(Relaxed) {
                    Err(Error::Interrupted)
                } else {
                    sampler(side, counts)
                }
            };
            let calibration = match state.calibration {
                Some(calibration) => calibration,
                None => Calibration::from_pilot(sampler, self.plan, self.topology, request)?,
            };
            state.calibration = Some(calibration);
            take_samples(sampler, &calibration, &setup, random.random(), &mut block)
        });
        let observations = match outcome {
            Err(Error::CellFailed(failure)) => {
                return Ok(Block { failure: Some(failure), samples: Vec::new(), ..block });
            }
            outcome => outcome?,
        };
        block.disturbed = detect_block_interference(&observations).or(block.disturbed);
        block.page_nodes = observations.page_nodes;
        block.speed_ratios = block.speed_ratios.or(observations.speed_ratios);
        // A pilot that met interference gives too few iterations.
        if block.disturbed.is_some() && setup.index == 0 {
            state.calibration = None;
        }
        self.backend.on_block_recorded(&setup, &block);
        Ok(block)
    }

    /// The baseline rotates among the team's fastest cores that have local memory, so that one slow
    /// core cannot inflate the speedup. Discarded blocks count too, so a retry uses another core.
    fn select_baseline_cpu(&self, cell: CellId, block_count: u64) -> Option<u32> {
        if let Baseline::Cpu { cpu } = self.plan.series[cell.series].baseline {
            return Some(cpu);
        }
        let cpus = self.plan.teams[cell.team].cpus.iter().filter_map(|&id| self.topology.cpu(id));
        let get_rank = |cpu: &record::Cpu| (cpu.kind, cpu.node.is_none());
        let best_rank = cpus.clone().map(get_rank).min()?;
        let fastest = Vec::from_iter(cpus.filter(|cpu| get_rank(cpu) == best_rank));
        // Steps of the golden ratio spread a few blocks evenly over many cores.
        let position = (block_count as f64 * std::f64::consts::GOLDEN_RATIO).fract();
        Some(fastest[(position * fastest.len() as f64) as usize].id)
    }
}

fn round_to_microseconds(seconds: f64) -> f64 {
    (seconds * 1e6).round() / 1e6
}

/// The order is ABBA or BAAB, so that a linear drift favours neither side.
fn take_samples(
    sampler: &mut Sampler,
    calibration: &Calibration,
    setup: &BlockSetup,
    instance_seed: u64,
    block: &mut Block,
) -> Result<(), Error> {
    let mut core_speeds: [Vec<CoreSpeed>; 2] = Default::default();
    for pair_index in 0..calibration.pair_count {
        let first_instance = instance_seed.wrapping_add(pair_index << 40);
        let mut order = [Side::Baseline, Side::Team];
        order.rotate_left(((setup.index + pair_index) % 2) as usize);
        for side in order {
            for attempt in 0..=setup.request.max_sample_retries {
                let counts = calibration.get_iteration_counts(side, first_instance, attempt);
                let mut observed = sampler(side, counts)?;
                block.disturbed =
                    observed.sample.disturbed.or_else(|| detect_sample_interference(&observed));
                observed.sample.disturbed = block.disturbed;
                block.samples.push(observed.sample);
                if block.disturbed.is_none() {
                    core_speeds[side as usize].extend(observed.core_speeds.as_flattened());
                    break;
                }
            }
            if block.disturbed.is_some() {
                return Ok(());
            }
        }
    }
    let [baseline, team] = core_speeds;
    let chain_seconds = record::median(baseline.iter().map(|speed| speed.chain_seconds));
    block.chain_ns = chain_seconds.map(|seconds| (1e9 * seconds) as u32);
    block.speed_ratios = compute_speed_ratios(&baseline, &team);
    Ok(())
}
