//! Readings that every real backend takes in the same way: background load, the last-level caches
//! that a team spans, and the cores' speeds.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Instant,
};

use machine::{Surroundings, Watch};
use record::{Machine, Placement, Plan, SpeedRatios};

use crate::{
    backend::BlockSetup,
    barrier::Barrier,
    core_probe::{
        compute_speed_ratios, has_real_cores, may_have_smt_siblings, measure_core_speeds,
        measure_loaded_speeds, to_smt_probe,
    },
    error::Error,
    idle_polling,
    llc_probe::LlcProbe,
    thread_pool::{PinnedThreadPool, get_worker_cpu_seconds},
};

/// How long a team's placement is cached. Probing it costs more than a short launch.
const PLACEMENT_CACHE_SECONDS: f64 = 0.02;

/// Where the timed work runs, which decides how its CPU time is told from the background load.
#[derive(Clone, Copy, PartialEq)]
enum Workload {
    WorkerThreads,
    ChildrenOnTeamCpus,
    ChildrenOnAnyCpu,
}

pub struct SystemMonitor<'a> {
    plan: &'a Plan,
    workload: Workload,
    load_monitor: Watch,
    /// The hardware threads of each allowed CPU's core.
    siblings_by_cpu: BTreeMap<u32, Vec<u32>>,
    has_real_cores: bool,
    pub(crate) may_have_smt_siblings: bool,
    cpu_quota: f64,
    was_throttled: bool,
    /// By team.
    last_run_times: Vec<Option<Instant>>,
    /// Keeps the worker threads alive between blocks.
    workers: Option<PinnedThreadPool>,
    pub(crate) llc_probe: Option<LlcProbe>,
    /// By team.
    cached_placements: Vec<Option<(Instant, Option<Placement>)>>,
}

impl<'a> SystemMonitor<'a> {
    /// For child processes. If `may_use_any_cpu`, they are not confined to their team's CPUs.
    pub fn for_children(plan: &'a Plan, machine: &Machine, may_use_any_cpu: bool) -> Self {
        let cpu_ids = machine.topology.cpus.iter().map(|cpu| cpu.id);
        Self {
            plan,
            workload: match may_use_any_cpu {
                true => Workload::ChildrenOnAnyCpu,
                false => Workload::ChildrenOnTeamCpus,
            },
            siblings_by_cpu: cpu_ids.map(|id| (id, machine::threads_of_core(id))).collect(),
            load_monitor: Watch::new(get_worker_cpu_seconds),
            has_real_cores: has_real_cores(machine),
            may_have_smt_siblings: may_have_smt_siblings(machine),
            cpu_quota: machine.cpu_quota.unwrap_or(f64::INFINITY),
            was_throttled: false,
            last_run_times: vec![None; plan.teams.len()],
            workers: None,
            llc_probe: LlcProbe::new(machine, plan),
            cached_placements: vec![None; plan.teams.len()],
        }
    }

    /// For this process's worker threads, which it starts and keeps alive.
    pub(crate) fn for_workers(plan: &'a Plan, machine: &Machine) -> Result<Self, Error> {
        let workers = Some(PinnedThreadPool::new(&plan.cpus())?);
        let workload = Workload::WorkerThreads;
        Ok(Self { workload, workers, ..Self::for_children(plan, machine, false) })
    }

    /// Returns whether the idle workers now poll. A guest that shows SMT siblings has whole cores
    /// anyway, and polling would use up a CPU quota.
    pub(crate) fn enable_idle_polling(&self) -> Result<bool, Error> {
        let shows_siblings = self.siblings_by_cpu.values().any(|siblings| siblings.len() > 1);
        let has_hidden_siblings = self.may_have_smt_siblings && !shows_siblings;
        match &self.workers {
            Some(workers)
                if has_hidden_siblings && self.cpu_quota >= workers.cpus().len() as f64 =>
            {
                idle_polling::enable_if_harmless(workers)
            }
            _ => Ok(false),
        }
    }

    /// The load on the cores of `block` since the last call, or in the last 0.2 s if that is longer.
    pub fn read_background_load(&mut self, block: &BlockSetup) -> Surroundings {
        let window_start = self.load_monitor.advance();
        let team_index = block.request.cell.team;
        self.last_run_times[team_index] = Some(Instant::now());
        let mut used_cpus: BTreeSet<u32> = block.baseline_cpu.into_iter().collect();
        // The children's CPU time is not known per CPU, so it is subtracted from the total of all
        // CPUs that they used in the window.
        let has_children = self.workload != Workload::WorkerThreads;
        for (index, last_run_time) in self.last_run_times.iter().enumerate() {
            if index == team_index || (has_children && *last_run_time >= Some(window_start)) {
                used_cpus.extend(&self.plan.teams[index].cpus);
            }
        }
        let is_used = |id| self.workload == Workload::ChildrenOnAnyCpu || used_cpus.contains(id);
        let cores = self.siblings_by_cpu.iter().filter(|(id, _)| is_used(*id));
        let monitored: BTreeSet<u32> = cores.flat_map(|(_, siblings)| siblings).copied().collect();
        let mut load = self.load_monitor.on(monitored);
        // Between two throttling periods, a team above the quota runs at a speed that cannot last.
        self.was_throttled |= load.throttled;
        let exceeds_quota = self.plan.teams[team_index].processors() > self.cpu_quota;
        load.throttled |= self.was_throttled && exceeds_quota;
        load
    }

    /// The last-level caches that a team spans. `None` on bare metal, or if the result is unclear.
    pub fn probe_placement(&mut self, team_index: usize) -> Result<Option<Placement>, Error> {
        if self.llc_probe.is_none() || self.workload == Workload::ChildrenOnAnyCpu {
            return Ok(None);
        }
        if let Some((timestamp, placement)) = self.cached_placements[team_index]
            && timestamp.elapsed().as_secs_f64() < PLACEMENT_CACHE_SECONDS
        {
            return Ok(placement);
        }
        let cpus = &self.plan.teams[team_index].cpus;
        let barrier = Barrier::new(cpus.len(), 0);
        let pool = self.get_pool(cpus)?;
        let probe = self.llc_probe.as_ref();
        let placement = pool.run_on_each(|thread| {
            probe?.measure_placement(thread, cpus, &mut barrier.get_handle(thread))
        })?[0];
        self.cached_placements[team_index] = Some((Instant::now(), placement));
        Ok(placement)
    }

    /// The value of [`record::Sample::smt_probe`] for an execution that has just ended on `cpus`.
    /// Both readings of a thread are taken now.
    pub fn probe_smt_contention(&mut self, cpus: &[u32]) -> Result<Vec<[f64; 2]>, Error> {
        if !self.may_have_smt_siblings || self.workload == Workload::ChildrenOnAnyCpu {
            return Ok(Vec::new());
        }
        Ok(to_smt_probe(&measure_core_speeds(&self.get_pool(cpus)?, 0.0)?))
    }

    /// The team's clock over the baseline's, after each side's cores were kept busy.
    pub fn measure_speed_ratios(
        &mut self,
        block: &BlockSetup,
    ) -> Result<Option<SpeedRatios>, Error> {
        let (Some(baseline_cpu), true) = (block.baseline_cpu, self.has_real_cores) else {
            return Ok(None);
        };
        let team_cpus = &self.plan.teams[block.request.cell.team].cpus;
        let baseline = measure_loaded_speeds(&self.get_pool(&[baseline_cpu])?)?;
        let team = measure_loaded_speeds(&self.get_pool(team_cpus)?)?;
        Ok(compute_speed_ratios(baseline.as_flattened(), team.as_flattened()))
    }

    fn get_pool(&mut self, cpus: &[u32]) -> Result<PinnedThreadPool, Error> {
        if self.workers.is_none() {
            self.workers = Some(PinnedThreadPool::new(&self.plan.cpus())?);
        }
        PinnedThreadPool::new(cpus)
    }
}
