//! Kernels on this machine's cores.

use std::{sync::Mutex, time::Instant};

use kernel::{AnyKernel, Problem, Schedule, Setup};
use machine::Pool;
use record::{Counter, Machine, PageNodes, Plan, Request, Side, Variant};

use crate::{
    backend::{Backend, BlockCallback, BlockObservations, BlockSetup},
    error::Error,
    frequency_warmup::FrequencyWarmup,
    system_monitor::SystemMonitor,
    thread_pool::{PinnedThreadPool, lock},
    timed_loop::{Instruments, PreparedSide},
};

/// The fraction of the free memory that a sweep may hold, however many blocks it takes.
pub const MAX_MEMORY_FRACTION: f64 = 0.75;
/// A result check costs several iterations, so only a cell's first block and every
/// `CHECK_INTERVAL`-th has one.
const CHECK_INTERVAL: u64 = 16;

pub struct KernelBackend<'a> {
    /// One per series of the plan.
    kernels: &'a [Box<dyn AnyKernel>],
    plan: &'a Plan,
    machine: &'a Machine,
    /// By team. Summing them walks every cache, which is too slow for each thread of each block.
    cache_bytes: Vec<u64>,
    allowed_bytes: f64,
    pool: Pool,
    monitor: SystemMonitor<'a>,
    counter_groups: Vec<Vec<Counter>>,
    has_several_nodes: bool,
    frequency_warmup: Option<FrequencyWarmup>,
    start_time: Instant,
}

impl<'a> KernelBackend<'a> {
    pub fn new(
        kernels: &'a [Box<dyn AnyKernel>],
        plan: &'a Plan,
        machine: &'a Machine,
    ) -> Result<Self, Error> {
        // First, since the workers' stacks count towards a limit on the address space.
        let monitor = SystemMonitor::for_workers(plan, machine)?;
        // A core that polls keeps its frequency.
        let is_polling = monitor.enable_idle_polling()?;
        let frequency_warmup =
            if is_polling { None } else { FrequencyWarmup::for_machine(machine) };
        let allowed_bytes = MAX_MEMORY_FRACTION * machine::free_bytes()? as f64;
        let topology = &machine.topology;
        Ok(Self {
            kernels,
            plan,
            machine,
            cache_bytes: plan
                .teams
                .iter()
                .map(|team| topology.total_capacity(&team.cpus))
                .collect(),
            allowed_bytes,
            pool: Pool::new(plan.pages, allowed_bytes as usize),
            monitor,
            counter_groups: machine::counters::groups(machine),
            has_several_nodes: machine::has_several_nodes(),
            frequency_warmup,
            start_time: Instant::now(),
        })
    }

    /// Runs `create` with the set-up of one side as `cpu` sees it, and counts the nodes of its pages.
    fn with_setup<T>(
        &self,
        block: &BlockSetup,
        side: Side,
        cpu: u32,
        nodes: &Mutex<PageNodes>,
        create: impl FnOnce(&Setup) -> T,
    ) -> T {
        let request = block.request;
        let topology = &self.machine.topology;
        let team = &self.plan.teams[request.cell.team];
        let has_one_part = side == Side::Baseline || self.get_schedule(block) == Schedule::Rayon;
        let node = topology.cpu(cpu).and_then(|cpu| cpu.node).filter(|_| self.has_several_nodes);
        let team_cache_bytes = self.cache_bytes[request.cell.team];
        let side_cache_bytes = match side {
            Side::Baseline => topology.total_capacity(&[cpu]),
            Side::Team => team_cache_bytes,
        };
        let draw = self.pool.draw(node, side_cache_bytes);
        let created = create(&Setup {
            size: request.cell.size.unwrap_or(0) as usize,
            parts: if has_one_part { 1 } else { team.cpus.len() },
            team_threads: team.cpus.len(),
            team_cache_bytes,
            side,
            variant: request.variant,
            memory: &draw,
        });
        if self.has_several_nodes {
            let page_nodes = draw.page_nodes();
            let PageNodes { baseline, team, remote } = &mut *lock(nodes);
            let counts = if side == Side::Baseline { baseline } else { team };
            for page_node in page_nodes {
                *counts.entry(page_node).or_default() += 1;
                remote[side as usize] += u32::from(node.is_some_and(|node| node != page_node));
            }
        }
        created
    }

    fn get_schedule(&self, block: &BlockSetup) -> Schedule {
        self.kernels[block.request.cell.series].schedule_of(block.request.variant)
    }

    fn prepare_side<'p>(
        &self,
        block: &BlockSetup,
        side: Side,
        team: &'p PinnedThreadPool,
        problem: &'p dyn Problem,
        nodes: &Mutex<PageNodes>,
    ) -> Result<PreparedSide<'p>, Error> {
        let schedule = self.get_schedule(block);
        let workers = run_on_parts(team, schedule, |thread| {
            let cpu = team.cpus()[thread];
            Mutex::new(
                self.with_setup(block, side, cpu, nodes, |setup| problem.worker(setup, thread)),
            )
        })?;
        Ok(PreparedSide { side, pool: team, schedule, workers, last_pass: None })
    }

    fn check_results(&self, block: &BlockSetup, side: &PreparedSide) -> Result<(), Error> {
        let Some(last) = side.last_pass else { return Ok(()) };
        let checks =
            run_on_parts(side.pool, side.schedule, |thread| side.lock_worker(thread).check(last))?;
        checks.into_iter().collect::<Result<(), _>>().map_err(|cause| Error::WrongAnswer {
            series: self.plan.series[block.request.cell.series].name.clone(),
            size: block.request.cell.size.unwrap_or(0) as usize,
            threads: side.pool.cpus().len(),
            cause,
        })
    }

    fn sample_block(
        &self,
        block: &BlockSetup,
        callback: &mut BlockCallback,
    ) -> Result<PageNodes, Error> {
        let cell = block.request.cell;
        let nodes = Mutex::default();
        let cpus = &self.plan.teams[cell.team].cpus;
        let teams = [
            PinnedThreadPool::new(&[block.baseline_cpu.unwrap_or(cpus[0])])?,
            PinnedThreadPool::new(cpus)?,
        ];
        let create_problem = |side: Side| {
            let team = &teams[side as usize];
            let kernel = &self.kernels[cell.series];
            let create = |_| {
                self.with_setup(block, side, team.cpus()[0], &nodes, |setup| kernel.problem(setup))
            };
            match self.get_schedule(block) {
                Schedule::Static => team.run_on_first(|| create(0)),
                Schedule::Rayon => Ok(run_on_parts(team, Schedule::Rayon, create)?.remove(0)),
            }
        };
        let problems = [create_problem(Side::Baseline)?, create_problem(Side::Team)?];
        let prepare = |side: Side| {
            self.prepare_side(block, side, &teams[side as usize], &*problems[side as usize], &nodes)
        };
        let mut sides = [prepare(Side::Baseline)?, prepare(Side::Team)?];
        let instruments = Instruments {
            machine: self.machine,
            counters: block.select_counters(&self.counter_groups),
            llc_probe: self.monitor.llc_probe.as_ref(),
            frequency_warmup: self.frequency_warmup,
            records_smt_probe: self.monitor.may_have_smt_siblings,
        };
        callback(&mut |side, counts| {
            sides[side as usize].take_sample(counts, instruments, block.seed)
        })?;
        if block.index.is_multiple_of(CHECK_INTERVAL) && block.request.variant != Variant::Twin {
            sides.iter().try_for_each(|side| self.check_results(block, side))?;
        }
        Ok(std::mem::take(&mut lock(&nodes)))
    }
}

/// Runs `job` on the thread of each part. Rayon's one part has the rest of its team as a pool.
fn run_on_parts<T: Send>(
    team: &PinnedThreadPool,
    schedule: Schedule,
    job: impl Fn(usize) -> T + Sync,
) -> Result<Vec<T>, Error> {
    if schedule == Schedule::Static {
        return team.run_on_each(job);
    }
    let results = team
        .run_in_rayon_pool(|| rayon::broadcast(|thread| (thread.index() == 0).then(|| job(0))))?;
    Ok(results.into_iter().flatten().collect())
}

impl Backend for KernelBackend<'_> {
    fn get_elapsed_seconds(&self) -> f64 {
        self.start_time.elapsed().as_secs_f64()
    }

    fn run_block(
        &mut self,
        block: &BlockSetup,
        callback: &mut BlockCallback,
    ) -> Result<BlockObservations, Error> {
        let Request { cell, variant, .. } = block.request;
        let team = &self.plan.teams[cell.team].cpus;
        let size = cell.size.unwrap_or(0) as usize;
        let side_bytes = self.kernels[cell.series].memory_of(size, self.cache_bytes[cell.team]);
        let needed_bytes = Pool::bytes_needed(side_bytes * count_mean_copies(variant, team.len()));
        if needed_bytes > self.allowed_bytes {
            return Err(Error::CellFailed(format!(
                "it needs {} of memory",
                record::units::bytes(needed_bytes)
            )));
        }
        self.pool.start_block(block.seed);
        let page_nodes = self.sample_block(block, callback).map_err(|error| match error {
            Error::Machine(cause @ machine::Error::NoRoom { .. }) => {
                Error::CellFailed(cause.to_string())
            }
            other => other,
        })?;
        let page_nodes = self.has_several_nodes.then_some(page_nodes);
        Ok(BlockObservations {
            background_load: self.monitor.read_background_load(block),
            page_nodes,
            ..BlockObservations::default()
        })
    }
}

/// Copies of the data that a side holds, on average over the two.
fn count_mean_copies(variant: Variant, threads: usize) -> f64 {
    if variant == Variant::PrivateCopy { (threads + 1) as f64 / 2.0 } else { 1.0 }
}
