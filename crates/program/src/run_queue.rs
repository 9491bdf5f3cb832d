//! The time that an execution's threads spent runnable, but waiting for a CPU.
//!
//! The kernel discards a thread's statistics when it exits. Only those of a job's main thread can
//! be read afterwards, so the other threads must be polled.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use procfs::process::{Process, Task};

use crate::{
    process_tree::{self, Origin},
    watcher::Watcher,
};

const MIN_POLL_INTERVAL: Duration = Duration::from_millis(1);
/// Polls are at least this many times their cost apart.
const POLL_COST_FACTOR: u32 = 30;
/// The observed threads must account for this fraction of the CPU time to stand for all threads.
const MIN_COVERAGE: f64 = 0.9;

#[derive(Default)]
pub struct RunQueueMonitor {
    /// By thread ID: the nanoseconds on a CPU, and those on a run queue.
    threads: HashMap<i32, (u64, u64)>,
    next_poll: Duration,
}

impl RunQueueMonitor {
    fn read_thread(&mut self, task: &Task) {
        if let Ok(times) = task.schedstat() {
            self.threads.insert(task.tid, (times.sum_exec_runtime, times.run_delay));
        }
    }

    /// Reads the remaining threads of a process, which may have exited but must not be reaped yet.
    pub fn read_process(&mut self, pid: i32) {
        let tasks = Process::new(pid).and_then(|process| process.tasks());
        tasks.into_iter().flatten().flatten().for_each(|task| self.read_thread(&task));
    }

    /// The delay of all threads, which ran for `cpu_seconds`. `None` if too few were observed.
    pub fn estimate_delay_seconds(&self, cpu_seconds: f64) -> Option<f64> {
        let run_seconds = self.threads.values().map(|times| times.0).sum::<u64>() as f64 / 1e9;
        let delay_seconds = self.threads.values().map(|times| times.1).sum::<u64>() as f64 / 1e9;
        let coverage = run_seconds / cpu_seconds;
        (coverage >= MIN_COVERAGE).then(|| delay_seconds / coverage.min(1.0))
    }
}

impl Watcher for RunQueueMonitor {
    fn poll(&mut self, elapsed: Duration) -> Duration {
        if elapsed < self.next_poll {
            return self.next_poll - elapsed;
        }
        let started = Instant::now();
        for pid in process_tree::list_processes(Origin::Execution) {
            self.read_process(pid);
        }
        let interval = MIN_POLL_INTERVAL.max(POLL_COST_FACTOR * started.elapsed());
        self.next_poll = elapsed + interval;
        interval
    }
}
