//! The processes that descend from a launch, however they detach themselves, and no others.
//!
//! This process is a subreaper, so orphans become its children. That includes the orphans of
//! processes that it did not start, as after `agent & exec superlin`, and the parent ID then no
//! longer shows where a process came from. So each launch passes a marker to its descendants: the
//! soft `RLIMIT_LOCKS`, which Linux does not enforce, and which survives `fork`, `execve`, `setsid`
//! and a cleared environment.

use std::{
    sync::{LazyLock, Mutex, MutexGuard, Once, PoisonError},
    time::{Duration, Instant},
};

use nix::{
    sys::{
        prctl,
        signal::{Signal, kill},
    },
    unistd::{Pid, getpgid},
};
use procfs::process::Process;
use record::Outlived;

use crate::wait::{self, ChildEvent};

/// A launcher needs this long after SIGTERM to end its ranks on other nodes.
const GRACE_PERIOD: Duration = Duration::from_secs(2);
/// A process that is stuck in the kernel is not waited for longer.
const KILL_TIMEOUT: Duration = Duration::from_secs(5);
/// Helpers that end with their parent, such as Python's resource tracker, are gone by then.
const LINGER_TIMEOUT: Duration = Duration::from_millis(50);
const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// What started a process, which decides how long it may live.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Origin {
    /// The program, `--prepare` or `--check`: until that launch ends.
    #[default]
    Execution,
    /// `--setup` or `--setup-once`: until the run ends.
    Setup,
}

const ORIGINS: [Origin; 2] = [Origin::Execution, Origin::Setup];

/// Indexed by [`Origin`]. They contain our process ID, to differ from those of another superlin.
static MARKERS: LazyLock<[libc::rlimit; 2]> = LazyLock::new(|| {
    let rlim_max = read_lock_limit(0).map_or(libc::RLIM_INFINITY, |limit| limit.rlim_max);
    ORIGINS.map(|origin| {
        let marker = (1 << 30) + 2 * libc::rlim_t::from(std::process::id());
        libc::rlimit { rlim_cur: (marker + origin as libc::rlim_t) % rlim_max.max(1), rlim_max }
    })
});

/// The process groups of the current execution. They identify a job that resets its resource
/// limits, as `su` does.
static JOB_GROUPS: Mutex<Vec<i32>> = Mutex::new(Vec::new());

pub fn lock_job_groups() -> MutexGuard<'static, Vec<i32>> {
    JOB_GROUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn read_lock_limit(pid: i32) -> Option<libc::rlimit> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the call writes one `rlimit`, and sets none.
    let status = unsafe { libc::prlimit(pid, libc::RLIMIT_LOCKS, std::ptr::null(), &mut limit) };
    (status == 0).then_some(limit)
}

impl Origin {
    /// The `RLIMIT_LOCKS` that a new child must set.
    pub fn marker(self) -> libc::rlimit {
        MARKERS[self as usize]
    }

    /// `None` for a child of this process that descends from no launch.
    pub fn from_child(pid: i32) -> Option<Self> {
        let marker = read_lock_limit(pid).map(|limit| limit.rlim_cur);
        ORIGINS.into_iter().find(|origin| Some(origin.marker().rlim_cur) == marker).or_else(|| {
            let group = getpgid(Some(Pid::from_raw(pid))).ok()?.as_raw();
            lock_job_groups().contains(&group).then_some(Self::Execution)
        })
    }
}

/// Makes orphans our children, so that none escapes, and kills the launched ones at exit.
pub fn adopt_orphans() {
    extern "C" fn kill_at_exit() {
        ORIGINS.into_iter().for_each(kill_all);
    }
    static REGISTRATION: Once = Once::new();
    REGISTRATION.call_once(|| {
        let _ = prctl::set_child_subreaper(true);
        // SAFETY: `kill_at_exit` is a static function.
        unsafe { libc::atexit(kill_at_exit) };
    });
}

fn list_children(pid: i32) -> impl Iterator<Item = i32> {
    let tasks = Process::new(pid).and_then(|process| process.tasks()).into_iter().flatten();
    tasks.flatten().flat_map(|task| task.children().unwrap_or_default()).map(|pid| pid as i32)
}

/// The IDs of all processes of this origin.
pub fn list_processes(origin: Origin) -> Vec<i32> {
    let children = list_children(std::process::id() as i32);
    let mut pids = Vec::from_iter(children.filter(|&pid| Origin::from_child(pid) == Some(origin)));
    let mut index = 0;
    while let Some(&parent) = pids.get(index) {
        pids.extend(list_children(parent));
        index += 1;
    }
    pids
}

/// Whether a signal has stopped a process of the current execution.
pub fn is_any_stopped() -> bool {
    let read_state = |pid| Some(Process::new(pid).ok()?.stat().ok()?.state);
    list_processes(Origin::Execution).into_iter().any(|pid| read_state(pid) == Some('T'))
}

/// Reaps the children that have exited, and returns the CPU seconds of those of `origin`.
fn reap_children(origin: Origin) -> f64 {
    let mut cpu_seconds = 0.0;
    while let Some(ChildEvent::Exited(pid) | ChildEvent::Trapped(pid)) = wait::peek_child() {
        let has_origin = Origin::from_child(pid) == Some(origin);
        if let Ok((_, usage)) = wait::wait(pid)
            && has_origin
        {
            cpu_seconds += usage.cpu_seconds;
        }
    }
    cpu_seconds
}

fn send_signal(signal: Signal, pids: &[i32]) {
    for &pid in pids {
        // It may have exited since it was listed.
        let _ = kill(Pid::from_raw(pid), signal);
    }
}

/// Waits for the processes of one origin.
struct Reaper {
    origin: Origin,
    /// Of those that it has reaped, over their whole lives.
    cpu_seconds: f64,
}

impl Reaper {
    fn new(origin: Origin) -> Self {
        Self { origin, cpu_seconds: 0.0 }
    }

    fn list_survivors(&mut self) -> Vec<i32> {
        self.cpu_seconds += reap_children(self.origin);
        if wait::has_children() { list_processes(self.origin) } else { Vec::new() }
    }

    /// Whether all exit within `timeout`. The survivors get `signal` at every poll.
    fn wait_for_exit(&mut self, timeout: Duration, signal: Option<Signal>) -> bool {
        let started = Instant::now();
        loop {
            let survivors = self.list_survivors();
            if survivors.is_empty() || started.elapsed() > timeout {
                return survivors.is_empty();
            }
            signal.inspect(|&signal| send_signal(signal, &survivors));
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    fn terminate(&mut self) {
        send_signal(Signal::SIGTERM, &self.list_survivors());
        if !self.wait_for_exit(GRACE_PERIOD, None) {
            self.wait_for_exit(KILL_TIMEOUT, Some(Signal::SIGKILL));
        }
    }
}

pub fn kill_all(origin: Origin) {
    Reaper::new(origin).wait_for_exit(KILL_TIMEOUT, Some(Signal::SIGKILL));
}

/// Sends SIGTERM to every process of this origin, and SIGKILL after the grace period.
pub fn terminate_all(origin: Origin) {
    Reaper::new(origin).terminate();
}

/// Processes of an execution that were still running when its jobs had exited.
pub struct Orphans {
    pub outlived: Outlived,
    /// They did not exit within [`LINGER_TIMEOUT`].
    pub were_terminated: bool,
}

/// Call it as soon as the jobs have been reaped.
pub fn terminate_orphans(jobs_exited: Instant) -> Option<Orphans> {
    Reaper::new(Origin::Execution).list_survivors().first()?;
    let mut reaper = Reaper::new(Origin::Execution);
    let were_terminated = !reaper.wait_for_exit(LINGER_TIMEOUT, None);
    let seconds = jobs_exited.elapsed().as_secs_f64();
    if were_terminated {
        reaper.terminate();
    }
    let outlived = Outlived { seconds, cpu_seconds: reaper.cpu_seconds };
    Some(Orphans { outlived, were_terminated })
}
