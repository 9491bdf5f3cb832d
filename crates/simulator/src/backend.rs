//! The simulated machine's samples and clock.

use std::collections::BTreeMap;

use measure::{
    Backend, BlockCallback, BlockObservations, BlockSetup, CoreSpeed, Error, IterationCounts,
    ObservedSample, Surroundings, ThreadDelays,
};
use rand::{RngExt, SeedableRng};
use record::{Counter, PageNodes, Placement, Reuse, Sample, Side, Variant};

use crate::{
    hierarchy::barrier_seconds,
    noise::NoiseProcess,
    simulation::{Fault, Simulation},
    truth::{Case, Truth},
};

const CYCLES_PER_SECOND: f64 = 3e9;
/// Waking a team, and each of its threads.
const WAKE_SECONDS: f64 = 1e-4;
const WAKE_SECONDS_PER_THREAD: f64 = 3e-6;
/// Setting up one byte of a side, and its first page fault.
const SETUP_SECONDS_PER_BYTE: f64 = 5e-11;
const FIRST_TOUCH_SECONDS_PER_BYTE: f64 = 1e-9;
/// The threads that can set up data at once before the memory bandwidth limits them.
const MAX_SETUP_PARALLELISM: f64 = 16.0;
/// The cost of a result check in iterations, and the blocks between two checks.
const CHECK_ITERATIONS: f64 = 3.0;
const CHECK_INTERVAL: u64 = 16;
/// The period of [`Fault::BackgroundLoad`].
const LOAD_PERIOD_SECONDS: f64 = 7.0;

pub struct SimulatedBackend<'a> {
    simulation: &'a Simulation,
    noise: NoiseProcess,
    elapsed_seconds: f64,
    /// The index in [`Simulation::placements`], and when the host leaves it.
    placement_index: usize,
    placement_end_seconds: f64,
    /// By NUMA node.
    touched_bytes: BTreeMap<u32, f64>,
}

/// One side of a block.
struct PreparedSide<'a> {
    case: Case<'a>,
    truth: Truth,
    slowdown: f64,
}

impl<'a> SimulatedBackend<'a> {
    pub fn new(simulation: &'a Simulation, seed: u64) -> Self {
        Self {
            simulation,
            noise: NoiseProcess::new(simulation.noise, SeedableRng::seed_from_u64(!seed)),
            elapsed_seconds: 0.0,
            // The first step moves on to the first placement.
            placement_index: simulation.placements.len().saturating_sub(1),
            placement_end_seconds: 0.0,
            touched_bytes: BTreeMap::new(),
        }
    }

    /// The load of other processes on the cores of `cpus`, in CPUs.
    fn get_background_load(&self, cpus: &[u32]) -> f64 {
        let now = self.elapsed_seconds;
        match self.simulation.fault {
            Fault::BackgroundLoad(fraction) => {
                f64::from((now / LOAD_PERIOD_SECONDS).fract() < fraction)
            }
            Fault::BusyCore { cpu, until } => f64::from(cpus.contains(&cpu) && now < until),
            Fault::Desktop(load) => load * cpus.len() as f64 / self.simulation.count_cores(),
            _ => 0.0,
        }
    }

    fn probe_placement(&self, cpus: &[u32]) -> Option<Placement> {
        let placement = self.simulation.placements.get(self.placement_index)?;
        (cpus.len() > 1).then(|| Placement {
            caches: placement.topology.caches_of(3, cpus).count() as u32,
            barrier_ns: (1e9 * barrier_seconds(cpus.len() as f64)) as u32,
            handover: if self.simulation.fault == Fault::VcpusShareCores { 0.01 } else { 0.3 },
            spilled: None,
        })
    }

    /// The factor by which SMT contention slows each thread of `case` in one sample.
    fn draw_smt_slowdowns(&mut self, case: &Case) -> Vec<f64> {
        let load = self.get_background_load(case.cpus);
        let random = &mut self.noise.random;
        let mut slowdowns = vec![1.0; case.cpus.len()];
        match self.simulation.fault {
            Fault::Desktop(_) if random.random_bool(load) => {
                slowdowns[random.random_range(0..case.cpus.len())] = 1.7;
            }
            Fault::VcpusShareCores if case.side == Side::Team => slowdowns.fill(1.9),
            Fault::SmtContention(pattern) => {
                let digit = pattern.as_bytes()[self.elapsed_seconds as usize % pattern.len()];
                let probability = f64::from(digit - b'0') / 9.0;
                for slowdown in &mut slowdowns {
                    if random.random_bool(probability) {
                        *slowdown = random.random_range(1.2..1.8);
                    }
                }
            }
            _ => {}
        }
        slowdowns
    }

    fn take_sample(
        &mut self,
        side: &mut PreparedSide<'a>,
        counts: IterationCounts,
    ) -> ObservedSample {
        if let Some(placement) = self.simulation.placements.get(self.placement_index)
            && !std::ptr::eq(&placement.topology, side.case.topology)
        {
            side.case.topology = &placement.topology;
            side.truth = (self.simulation.truth)(&side.case);
        }
        let PreparedSide { case, truth, .. } = &*side;
        let mut slowdown = side.slowdown;
        let thread_count = case.cpus.len();
        let timed = counts.timed as f64;
        let placement_before = self.probe_placement(case.cpus);
        let load = self.get_background_load(case.cpus);
        let mut waited_seconds = 0.0;
        match (self.simulation.fault, case.side) {
            (Fault::BackgroundLoad(_), Side::Baseline) if load > 0.0 => slowdown *= 1.6,
            (Fault::BusyCore { .. }, _) => waited_seconds = 3e-3 * load,
            _ => {}
        }
        let smt_slowdowns = self.draw_smt_slowdowns(case);
        slowdown *= smt_slowdowns.iter().copied().fold(1.0, f64::max);
        slowdown *= self.noise.draw_sample_factor(thread_count);
        if case.side == Side::Team {
            slowdown *= self.noise.get_drift_factor();
        }
        let instance_factor =
            if truth.random_instances { self.noise.draw_instance_factor(timed) } else { 1.0 };
        let running_seconds = timed * truth.seconds() * slowdown * instance_factor;
        waited_seconds += self.noise.draw_delay(running_seconds, thread_count);
        let seconds = running_seconds + waited_seconds;
        self.sleep(
            get_wake_seconds(thread_count) + seconds + counts.warmup as f64 * truth.seconds(),
        );
        let busy_ns =
            truth.thread_seconds.iter().map(|busy| (busy * slowdown * 1e9).round() as u64);
        let smt_probe = smt_slowdowns
            .iter()
            .map(|&slowdown| [(); 2].map(|()| self.noise.draw_smt_reading(slowdown)));
        let sample = Sample {
            side: case.side,
            passes: counts.timed,
            seconds,
            work: Some((truth.work * timed * instance_factor) as u64),
            own_ns: if thread_count > 1 { busy_ns.collect() } else { Vec::new() },
            smt_probe: smt_probe.collect(),
            counters: self.count_events(case, truth, timed, seconds),
            placements: placement_before
                .into_iter()
                .chain(self.probe_placement(case.cpus))
                .collect(),
            ..Sample::default()
        };
        let speed = CoreSpeed { chain_seconds: 1.0 / case.clock, wide_seconds: 1.0 / case.clock };
        let delays = vec![ThreadDelays { waited_seconds, ..ThreadDelays::default() }];
        ObservedSample { sample, delays, core_speeds: vec![[speed; 2]] }
    }

    /// The counts of a sample of `iteration_count` iterations that took `seconds`.
    fn count_events(
        &self,
        case: &Case,
        truth: &Truth,
        iteration_count: f64,
        seconds: f64,
    ) -> BTreeMap<Counter, Vec<u64>> {
        let thread_count = case.cpus.len();
        let get_misses = |level: usize| truth.misses[level] * iteration_count / thread_count as f64;
        let events =
            self.simulation.header.machine.iter().flat_map(|machine| &machine.counters.events);
        let counts = events.filter_map(|event| {
            let count = match event.counter {
                Counter::L1Misses => get_misses(0),
                Counter::L2Misses => get_misses(1),
                Counter::L3Misses => get_misses(2),
                Counter::Cycles => seconds * CYCLES_PER_SECOND * case.clock,
                _ => return None,
            };
            Some((event.counter, vec![count as u64; thread_count]))
        });
        counts.collect()
    }

    fn simulate_setup(&mut self, case: &Case, node: u32) {
        let is_cold = case.series.footprint.as_ref().is_some_and(|data| data.reuse == Reuse::Once);
        let ring_bytes =
            if is_cold { 4.0 * case.topology.total_capacity(case.cpus) as f64 } else { 0.0 };
        let bytes = match case.variant {
            Variant::Twin => 0.0,
            _ => case.series.bytes_at(Some(case.size as u64)).unwrap_or(0.0).max(ring_bytes),
        };
        let touched_bytes = self.touched_bytes.entry(node).or_default();
        let new_bytes = (2.0 * bytes - *touched_bytes).max(0.0);
        *touched_bytes += new_bytes;
        let seconds = SETUP_SECONDS_PER_BYTE * bytes + FIRST_TOUCH_SECONDS_PER_BYTE * new_bytes;
        let parallelism = (case.cpus.len() as f64).min(MAX_SETUP_PARALLELISM);
        self.sleep(get_wake_seconds(case.cpus.len()) + seconds / parallelism);
    }
}

fn get_wake_seconds(thread_count: usize) -> f64 {
    WAKE_SECONDS + WAKE_SECONDS_PER_THREAD * thread_count as f64
}

impl Backend for SimulatedBackend<'_> {
    fn get_elapsed_seconds(&self) -> f64 {
        self.elapsed_seconds
    }

    fn run_block(
        &mut self,
        setup: &BlockSetup,
        callback: &mut BlockCallback,
    ) -> Result<BlockObservations, Error> {
        let simulation = self.simulation;
        let cell = setup.request.cell;
        let team_cpus = &simulation.header.plan.teams[cell.team].cpus[..];
        let baseline_cpu = setup.baseline_cpu.and_then(|id| simulation.topology().cpu(id));
        let baseline_cpu = baseline_cpu.expect("a simulated team has CPUs");
        let node = baseline_cpu.node.unwrap_or(0);
        let is_remote = simulation.fault == Fault::RemoteBaseline && node != 0;
        let load_before = self.get_background_load(team_cpus);
        let cpus_by_side =
            [(Side::Baseline, std::slice::from_ref(&baseline_cpu.id)), (Side::Team, team_cpus)];
        let mut sides = cpus_by_side.map(|(side, cpus)| {
            let case = simulation.create_case(cell, setup.request.variant, side, cpus);
            self.simulate_setup(&case, node);
            let numa_factor = if side == Side::Baseline && is_remote { 1.7 } else { 1.0 };
            let slowdown = numa_factor * self.noise.draw_page_factor();
            PreparedSide { truth: (simulation.truth)(&case), case, slowdown }
        });
        callback(&mut |side, counts| Ok(self.take_sample(&mut sides[side as usize], counts)))?;
        if setup.index.is_multiple_of(CHECK_INTERVAL) {
            self.sleep(
                CHECK_ITERATIONS * sides.iter().map(|side| side.truth.seconds()).sum::<f64>(),
            );
        }
        let threads_per_core = if matches!(simulation.fault, Fault::Desktop(_)) { 2 } else { 1 };
        Ok(BlockObservations {
            background_load: Surroundings {
                other_cpus: load_before.max(self.get_background_load(team_cpus)),
                cpus: threads_per_core * team_cpus.len(),
                throttled: simulation.fault == Fault::Quota,
            },
            page_nodes: Some(PageNodes {
                baseline: BTreeMap::from([(if is_remote { 0 } else { node }, 4)]),
                remote: [4 * u32::from(is_remote), 0],
                ..PageNodes::default()
            }),
            speed_ratios: None,
        })
    }

    fn sleep(&mut self, seconds: f64) {
        self.elapsed_seconds += seconds;
        self.noise.advance(seconds);
        let placements = &self.simulation.placements;
        if !placements.is_empty() && self.elapsed_seconds > self.placement_end_seconds {
            self.placement_index = (self.placement_index + 1) % placements.len();
            let factor: f64 = self.noise.random.random_range(0.2..1.8);
            self.placement_end_seconds =
                self.elapsed_seconds + factor * placements[self.placement_index].mean_seconds;
        }
    }
}
