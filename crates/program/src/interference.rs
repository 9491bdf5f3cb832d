//! The delay that other processes caused an execution, and whether its sample is kept.
//!
//! No single kernel statistic is that delay. The run-queue delay includes the program's own
//! oversubscription, and other processes' CPU time includes what they ran on CPUs that the program
//! did not need. Each is an upper bound, so the delay is the smallest of them. The time that a
//! hypervisor steals is added.

use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    time::{Duration, Instant},
};

use machine::{BusyTime, CpuTimes};
use nix::{time::clock_getcpuclockid, unistd::Pid};
use procfs::process::Process;
use record::{Disturbance, Machine};

use crate::profile::list_process_ids;

/// An execution counts as delayed above this fraction of its wall time, and above the minimum,
/// which covers the kernel's housekeeping after any launch.
const MAX_DELAY_FRACTION: f64 = 0.02;
const MIN_DELAY_SECONDS: f64 = 0.3e-3;
/// The load is persistent if it has delayed this fraction of at least so many executions on as
/// many CPUs. A retry is then unlikely to do better, so delayed samples are kept with their delay.
const PERSISTENT_FRACTION: f64 = 0.8;
const MIN_PERSISTENT_COUNT: u32 = 6;
/// A sample is never kept with a larger delay, as a fraction of its wall time. A process that
/// competes for one CPU throughout causes 0.5.
const MAX_KEPT_FRACTION: f64 = 0.45;
/// The system's daemons and kernel threads grow with the number of CPUs.
const MAX_KEPT_FRACTION_PER_CPU: f64 = 0.01;
/// A busy SMT sibling takes at most this fraction of a core's throughput.
const SIBLING_SLOWDOWN: f64 = 0.5;
/// /proc/stat counts in ticks of 10 ms, so loads that only it shows are averaged over this time.
const WINDOW_SECONDS: f64 = 0.5;
/// A snapshot takes milliseconds, so one this recent also serves the next execution.
const MAX_SNAPSHOT_AGE: Duration = Duration::from_millis(1);
/// In CPUs. Interrupt handling and idle transitions leave up to this much unattributed.
const MIN_UNATTRIBUTED_LOAD: f64 = 0.1;
/// After other processes were active, threads are polled for so many executions.
const POLLED_EXECUTION_COUNT: u32 = 20;
/// A process is named once it has delayed so many executions, and this fraction of all.
const MIN_NAMED_COUNT: u32 = 3;
const MIN_NAMED_FRACTION: f64 = 0.1;
const MAX_NAMED_PROCESSES: usize = 3;

/// What an execution used.
pub struct ExecutionUsage<'a> {
    pub cpus: &'a [u32],
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    /// Summed over its threads, where that was observed.
    pub run_queue_seconds: Option<f64>,
}

impl ExecutionUsage<'_> {
    /// The time for which its CPUs did not run it.
    fn unused_seconds(&self) -> f64 {
        (self.cpus.len() as f64 * self.wall_seconds - self.cpu_seconds).max(0.0)
    }
}

/// An execution's delay, where it is above the limit.
pub struct Delay {
    pub seconds: f64,
    /// Why to discard the sample. `None` if the load is persistent and moderate, so that the
    /// analysis bounds its effect instead.
    pub disturbance: Option<Disturbance>,
}

/// What used most CPU time during several delayed executions. It is private to this machine's
/// users, so it must not be stored.
pub struct Interferer {
    /// Its ID and name. `None` for processes that are short-lived or in another PID namespace.
    pub process: Option<(i32, String)>,
    /// In CPUs, on average during those executions.
    pub load: f64,
}

#[derive(Clone)]
struct Snapshot {
    finished: Instant,
    cpu_times: CpuTimes,
    /// Of this process and the children that it has reaped.
    own_seconds: f64,
    /// Of the other processes on the monitored CPUs, since the first snapshot.
    attributed_seconds: f64,
}

#[derive(Default)]
struct DelayCounts {
    execution_count: u32,
    delayed_count: u32,
}

impl DelayCounts {
    /// Counts an execution on `cpu_count` CPUs, and returns whether its sample is kept.
    fn add_execution(&mut self, delay_seconds: f64, wall_seconds: f64, cpu_count: usize) -> bool {
        self.execution_count += 1;
        if !exceeds_limit(delay_seconds, wall_seconds) {
            return true;
        }
        self.delayed_count += 1;
        let is_persistent = self.execution_count >= MIN_PERSISTENT_COUNT
            && f64::from(self.delayed_count)
                >= PERSISTENT_FRACTION * f64::from(self.execution_count);
        let max_fraction = MAX_KEPT_FRACTION + MAX_KEPT_FRACTION_PER_CPU * cpu_count as f64;
        is_persistent && delay_seconds <= max_fraction * wall_seconds
    }
}

fn exceeds_limit(delay_seconds: f64, wall_seconds: f64) -> bool {
    delay_seconds > MIN_DELAY_SECONDS.max(MAX_DELAY_FRACTION * wall_seconds)
}

/// What other processes did during one execution.
struct BackgroundTime {
    /// Their CPU seconds on all monitored CPUs.
    total_seconds: f64,
    /// At most this many of them were on the execution's CPUs.
    max_local_seconds: f64,
    /// The time for which the SMT siblings of those CPUs were busy.
    sibling_seconds: f64,
}

impl BackgroundTime {
    fn compute_delay_seconds(&self, usage: &ExecutionUsage) -> f64 {
        let bounds = [self.total_seconds, self.max_local_seconds, usage.unused_seconds()];
        let preempted_seconds = bounds
            .into_iter()
            .chain(usage.run_queue_seconds)
            .fold(f64::INFINITY, f64::min)
            .max(0.0);
        let sibling_seconds = self.sibling_seconds.min(self.total_seconds - preempted_seconds);
        preempted_seconds + SIBLING_SLOWDOWN * sibling_seconds
    }
}

pub struct InterferenceMonitor {
    /// The hardware threads of each allowed CPU's core. All of them are monitored.
    core_threads: HashMap<u32, Vec<u32>>,
    monitored_cpus: BTreeSet<u32>,
    /// The CPU time of every other process at the latest snapshot.
    process_seconds: HashMap<i32, f64>,
    /// The oldest is at least [`WINDOW_SECONDS`] old, once there is one.
    snapshots: VecDeque<Snapshot>,
    /// By the number of CPUs, since a load may delay only the executions that leave none idle.
    delay_counts: HashMap<usize, DelayCounts>,
    /// By process name: the delayed executions in which it used most CPU time, and the sum of its
    /// loads in them.
    blame_totals: HashMap<Option<String>, (u32, f64)>,
    named_processes: BTreeSet<Option<String>>,
    remaining_polled_count: u32,
    /// Those that the user has not been told of.
    pub new_interferers: Vec<Interferer>,
}

impl InterferenceMonitor {
    pub fn new(machine: &Machine) -> Self {
        let cpus = machine.topology.cpus.iter();
        let core_threads =
            HashMap::from_iter(cpus.map(|cpu| (cpu.id, machine::threads_of_core(cpu.id))));
        Self {
            monitored_cpus: core_threads.values().flatten().copied().collect(),
            core_threads,
            process_seconds: HashMap::new(),
            snapshots: VecDeque::new(),
            delay_counts: HashMap::new(),
            blame_totals: HashMap::new(),
            named_processes: BTreeSet::new(),
            remaining_polled_count: 0,
            new_interferers: Vec::new(),
        }
    }

    /// Whether to poll the threads of an execution that keeps `busy_cpu_count` CPUs busy. That
    /// needs a spare CPU, and tells nothing on an idle machine.
    pub fn should_poll_threads(&self, busy_cpu_count: usize) -> bool {
        self.remaining_polled_count > 0 && busy_cpu_count < self.core_threads.len()
    }

    /// Call it just before a launch, and then [`Self::finish_execution`].
    pub fn start_execution(&mut self) {
        if self.snapshots.back().is_none_or(|last| last.finished.elapsed() > MAX_SNAPSHOT_AGE) {
            self.take_snapshot();
        }
    }

    /// Returns the other process that used most CPU time since the previous snapshot, with its
    /// seconds.
    fn take_snapshot(&mut self) -> Option<(i32, f64)> {
        let previous_seconds = std::mem::replace(&mut self.process_seconds, read_process_seconds());
        let used_seconds = self.process_seconds.iter().map(|(pid, seconds)| {
            (*pid, (seconds - previous_seconds.get(pid).unwrap_or(&0.0)).max(0.0))
        });
        let cpu_times = CpuTimes::read();
        let attributed_seconds = self.snapshots.back().map_or(0.0, |previous| {
            // A process's CPU time does not say where it ran, so only the part counts that the
            // unmonitored CPUs cannot account for.
            let unmonitored = cpu_times.cpus().filter(|cpu| !self.monitored_cpus.contains(cpu));
            let elsewhere = cpu_times.busy_since(&previous.cpu_times, unmonitored);
            let total_seconds: f64 = used_seconds.clone().map(|(_, seconds)| seconds).sum();
            previous.attributed_seconds + (total_seconds - elsewhere.max_seconds).max(0.0)
        });
        while self
            .snapshots
            .get(1)
            .is_some_and(|next| cpu_times.seconds_since(&next.cpu_times) >= WINDOW_SECONDS)
        {
            self.snapshots.pop_front();
        }
        let own_seconds = machine::read_own_cpu_seconds();
        let finished = Instant::now();
        self.snapshots.push_back(Snapshot { finished, cpu_times, own_seconds, attributed_seconds });
        used_seconds.max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// `None` if the execution was not delayed.
    pub fn finish_execution(&mut self, usage: &ExecutionUsage) -> Option<Delay> {
        let start = self.snapshots.back()?.clone();
        let busiest_process = self.take_snapshot();
        let (background, unattributed_seconds) = self.measure_background(&start, usage)?;
        self.remaining_polled_count = if exceeds_limit(background.total_seconds, usage.wall_seconds)
        {
            POLLED_EXECUTION_COUNT
        } else {
            self.remaining_polled_count.saturating_sub(1)
        };
        let process_seconds = background.compute_delay_seconds(usage);
        let end_times = &self.snapshots.back()?.cpu_times;
        let stolen_seconds = end_times.stolen_seconds_since(&start.cpu_times, usage.cpus);
        // Time that was stolen while the program ran on no CPU was some other task's.
        let stolen_seconds = stolen_seconds.min(usage.unused_seconds()).min(usage.cpu_seconds);
        let seconds = process_seconds + stolen_seconds;
        let counts = self.delay_counts.entry(usage.cpus.len()).or_default();
        let is_kept = counts.add_execution(seconds, usage.wall_seconds, usage.cpus.len());
        if !exceeds_limit(seconds, usage.wall_seconds) {
            return None;
        }
        let cause = if stolen_seconds > process_seconds {
            Disturbance::Stolen
        } else {
            let (pid, used_seconds) = match busiest_process {
                Some((pid, used)) if used > unattributed_seconds => (Some(pid), used),
                _ => (None, unattributed_seconds),
            };
            self.blame_process(pid, used_seconds / usage.wall_seconds);
            Disturbance::Neighbour
        };
        Some(Delay { seconds, disturbance: (!is_kept).then_some(cause) })
    }

    /// From `start` to the latest snapshot. It also returns the part of the total that no visible
    /// process accounts for.
    fn measure_background(
        &self,
        start: &Snapshot,
        usage: &ExecutionUsage,
    ) -> Option<(BackgroundTime, f64)> {
        let oldest = self.snapshots.front()?;
        let end = self.snapshots.back()?;
        let window_seconds = end.cpu_times.seconds_since(&oldest.cpu_times);
        let busy_in_window = |cpus: &BTreeSet<u32>| -> BusyTime {
            end.cpu_times.busy_since(&oldest.cpu_times, cpus.iter().copied())
        };
        let explained_seconds = end.own_seconds - oldest.own_seconds + end.attributed_seconds
            - oldest.attributed_seconds;
        let busy = busy_in_window(&self.monitored_cpus);
        let to_load = |busy_seconds: f64| (busy_seconds - explained_seconds) / window_seconds;
        let unattributed_seconds = if to_load(busy.min_seconds) > MIN_UNATTRIBUTED_LOAD {
            to_load(busy.max_seconds) * usage.wall_seconds
        } else {
            0.0
        };
        let threads = usage.cpus.iter().filter_map(|cpu| self.core_threads.get(cpu)).flatten();
        let siblings = threads.copied().filter(|cpu| !usage.cpus.contains(cpu)).collect();
        let local = end.cpu_times.busy_since(&start.cpu_times, usage.cpus.iter().copied());
        let background = BackgroundTime {
            total_seconds: end.attributed_seconds - start.attributed_seconds + unattributed_seconds,
            max_local_seconds: local.max_seconds - usage.cpu_seconds,
            sibling_seconds: busy_in_window(&siblings).min_seconds / window_seconds
                * usage.wall_seconds,
        };
        Some((background, unattributed_seconds))
    }

    fn blame_process(&mut self, pid: Option<i32>, load: f64) {
        let process = pid.and_then(|pid| Some((pid, Process::new(pid).ok()?.stat().ok()?.comm)));
        let name = process.as_ref().map(|(_, name)| name.clone());
        let (count, load_sum) = self.blame_totals.entry(name.clone()).or_default();
        *count += 1;
        *load_sum += load;
        let execution_count: u32 = self.delay_counts.values().map(|all| all.execution_count).sum();
        if *count >= MIN_NAMED_COUNT
            && f64::from(*count) >= MIN_NAMED_FRACTION * f64::from(execution_count)
            && self.named_processes.len() < MAX_NAMED_PROCESSES
            && self.named_processes.insert(name)
        {
            self.new_interferers.push(Interferer { process, load: *load_sum / f64::from(*count) });
        }
    }
}

/// The CPU clock of a process has nanosecond resolution, and needs no permission.
fn read_process_seconds() -> HashMap<i32, f64> {
    let other_pids = list_process_ids().filter(|&pid| pid as u32 != std::process::id());
    other_pids
        .filter_map(|pid| {
            let time = clock_getcpuclockid(Pid::from_raw(pid)).ok()?.now().ok()?;
            Some((pid, Duration::from(time).as_secs_f64()))
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For an execution of 1 s on two CPUs.
    fn compute_delay(
        cpu_seconds: f64,
        run_queue_seconds: Option<f64>,
        [total_seconds, max_local_seconds, sibling_seconds]: [f64; 3],
    ) -> f64 {
        let usage =
            ExecutionUsage { cpus: &[0, 1], wall_seconds: 1.0, cpu_seconds, run_queue_seconds };
        BackgroundTime { total_seconds, max_local_seconds, sibling_seconds }
            .compute_delay_seconds(&usage)
    }

    #[test]
    fn oversubscription_is_no_interference() {
        assert_eq!(compute_delay(1.5, Some(6.0), [0.0, 0.5, 0.0]), 0.0);
        // The load ran on other CPUs.
        assert_eq!(compute_delay(2.0, Some(6.0), [0.5, 0.5, 0.0]), 0.0);
        assert_eq!(compute_delay(1.5, Some(6.0), [0.5, 0.0, 0.0]), 0.0);
    }

    #[test]
    fn load_counts_only_as_far_as_threads_waited() {
        assert_eq!(compute_delay(1.0, Some(0.0), [0.5, 0.5, 0.0]), 0.0);
        assert_eq!(compute_delay(1.0, Some(0.25), [0.5, 0.5, 0.0]), 0.25);
        assert_eq!(compute_delay(1.0, None, [0.5, 0.5, 0.0]), 0.5);
    }

    #[test]
    fn load_on_smt_siblings_counts_half() {
        assert_eq!(compute_delay(2.0, Some(0.0), [0.5, 0.0, 0.5]), 0.25);
        // The siblings were busy with an earlier execution.
        assert_eq!(compute_delay(2.0, Some(0.0), [0.0, 0.0, 0.5]), 0.0);
    }

    #[test]
    fn delayed_samples_are_kept_only_under_persistent_moderate_load() {
        let count_kept = |delays: &[f64]| {
            let mut counts = DelayCounts::default();
            let is_kept = |seconds: &&f64| counts.add_execution(**seconds, 1.0, 2);
            delays.iter().filter(is_kept).filter(|seconds| **seconds > 0.0).count()
        };
        assert_eq!(count_kept(&[0.3; 20]), 15);
        assert_eq!(count_kept(&[0.6; 20]), 0);
        assert_eq!(count_kept(&[[0.0; 20], [0.3; 20]].concat()), 0);
        assert_eq!(count_kept(&[0.0, 0.3].repeat(20)), 0);
    }
}
