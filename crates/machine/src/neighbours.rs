//! The time that other processes spend on some CPUs, and a cgroup's throttling.

use std::{
    collections::{BTreeMap, VecDeque},
    path::PathBuf,
    time::{Duration, Instant},
};

use nix::{
    sys::{
        resource::{Usage, UsageWho, getrusage},
        time::TimeValLike,
    },
    time::ClockId,
};
use procfs::{Current, LoadAverage};

use crate::limits;

/// /proc/stat counts in hundredths of a second, so a shorter window would see nothing.
const WINDOW: Duration = Duration::from_millis(200);
const READ_EVERY: Duration = Duration::from_millis(20);
/// A reading takes milliseconds on a large machine, so readings are this many times as far apart.
const READ_SPACING: u32 = 50;
/// Windows for which a CPU must stay over half busy to count as taken.
const TAKEN_WINDOWS: usize = 4;

/// What went on around a team lately.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Surroundings {
    /// CPUs' worth of time that other processes took, beyond the accounts' rounding.
    pub other_cpus: f64,
    /// How many CPUs were watched.
    pub cpus: usize,
    pub throttled: bool,
}

/// This process and the children that it has waited for do not count as others.
pub struct Watch {
    /// The CPU time of this process's thread that is pinned to a CPU.
    pinned_seconds: fn(u32) -> f64,
    cgroups: Vec<PathBuf>,
    /// The oldest is at least a window old, once there is one.
    readings: VecDeque<Accounts>,
    next_reading: Instant,
}

struct Accounts {
    cpu_times: CpuTimes,
    /// By CPU, of this process's thread that is pinned to it.
    pinned_seconds: BTreeMap<u32, f64>,
    /// Of children and unpinned threads, which may have run anywhere.
    own_unpinned_seconds: f64,
    throttles: u64,
}

/// One reading of /proc/stat.
#[derive(Clone)]
pub struct CpuTimes {
    timestamp: Instant,
    cpus: BTreeMap<u32, CpuAccount>,
}

#[derive(Clone, Copy)]
struct CpuAccount {
    /// Idle, stolen or in interrupts. Busy time is only sampled at ticks, so it is computed as the
    /// remainder.
    unused_seconds: f64,
    stolen_seconds: f64,
    listed_seconds: f64,
}

/// The bounds on the time for which some CPUs ran any task, given the kernel's rounding.
#[derive(Debug, Clone, Copy)]
pub struct BusyTime {
    pub min_seconds: f64,
    pub max_seconds: f64,
}

impl CpuTimes {
    /// It has no CPUs if /proc/stat is unreadable.
    pub fn read() -> Self {
        // procfs drops the CPUs' numbers, which matter when some are offline.
        let text = std::fs::read_to_string("/proc/stat").unwrap_or_default();
        let timestamp = Instant::now();
        let tick_seconds = 1.0 / procfs::ticks_per_second() as f64;
        let mut cpus = BTreeMap::new();
        for line in text.lines().skip(1).map_while(|line| line.strip_prefix("cpu")) {
            let fields: Vec<u64> = line.split(' ').map_while(|field| field.parse().ok()).collect();
            if let [id, user, nice, system, idle, iowait, irq, softirq, steal, ..] = fields[..] {
                let unused = idle + iowait + steal + irq + softirq;
                let account = CpuAccount {
                    unused_seconds: unused as f64 * tick_seconds,
                    stolen_seconds: steal as f64 * tick_seconds,
                    listed_seconds: (user + nice + system + unused) as f64 * tick_seconds,
                };
                cpus.insert(id as u32, account);
            }
        }
        Self { timestamp, cpus }
    }

    pub fn cpus(&self) -> impl Iterator<Item = u32> {
        self.cpus.keys().copied()
    }

    pub fn seconds_since(&self, earlier: &Self) -> f64 {
        (self.timestamp - earlier.timestamp).as_secs_f64()
    }

    /// The time for which the hypervisor ran something else on `cpus`, in whole ticks.
    pub fn stolen_seconds_since(&self, earlier: &Self, cpus: &[u32]) -> f64 {
        let accounts = cpus.iter().filter_map(|id| self.cpus.get(id).zip(earlier.cpus.get(id)));
        accounts.map(|(now, then)| now.stolen_seconds - then.stolen_seconds).sum()
    }

    /// Summed over `cpus`.
    pub fn busy_since(&self, earlier: &Self, cpus: impl IntoIterator<Item = u32>) -> BusyTime {
        let mut cpu_count = 0.0_f64;
        let mut unused_seconds = 0.0;
        let mut listed_seconds = 0.0;
        for id in cpus {
            cpu_count += 1.0;
            if let Some((now, then)) = self.cpus.get(&id).zip(earlier.cpus.get(&id)) {
                unused_seconds += now.unused_seconds - then.unused_seconds;
                listed_seconds += now.listed_seconds - then.listed_seconds;
            }
        }
        let total_seconds = cpu_count * self.seconds_since(earlier);
        // Some sandboxes show accounts that never advance.
        if listed_seconds <= total_seconds / 2.0 {
            return BusyTime { min_seconds: 0.0, max_seconds: total_seconds };
        }
        let busy_seconds = total_seconds - unused_seconds;
        let rounding_seconds = (1.0 + cpu_count.sqrt()) / procfs::ticks_per_second() as f64;
        BusyTime {
            min_seconds: (busy_seconds - rounding_seconds).max(0.0),
            max_seconds: (busy_seconds + rounding_seconds).clamp(0.0, total_seconds),
        }
    }
}

/// Of this process and the children that it has reaped.
pub fn read_own_cpu_seconds() -> f64 {
    let children = usage(UsageWho::RUSAGE_CHILDREN);
    let microseconds = (children.user_time() + children.system_time()).num_microseconds();
    cpu_clock(ClockId::CLOCK_PROCESS_CPUTIME_ID) + microseconds as f64 / 1e6
}

impl Watch {
    pub fn new(pinned_seconds: fn(u32) -> f64) -> Self {
        let (cgroups, readings) = (limits::throttling_cgroups(), VecDeque::new());
        let mut watch = Self { pinned_seconds, cgroups, readings, next_reading: Instant::now() };
        watch.advance();
        watch
    }

    /// Moves the window on. It covers the time since the last call, or a fifth of a second if that
    /// is longer. Returns its start.
    pub fn advance(&mut self) -> Instant {
        let now = Instant::now();
        if now >= self.next_reading {
            self.readings.push_back(self.read());
            self.next_reading = now + (READ_SPACING * now.elapsed()).clamp(READ_EVERY, WINDOW);
        }
        let last = self.readings.back().map_or(now, |last| last.cpu_times.timestamp);
        while self.readings.get(1).is_some_and(|next| last - next.cpu_times.timestamp >= WINDOW) {
            self.readings.pop_front();
        }
        self.readings.front().map_or(now, |first| first.cpu_times.timestamp)
    }

    /// Within the window. `cpus` must hold all those that this process's children used in it.
    pub fn on(
        &self,
        cpus: impl IntoIterator<Item = u32, IntoIter: ExactSizeIterator>,
    ) -> Surroundings {
        let cpus = cpus.into_iter();
        let ends = self.readings.front().zip(self.readings.back());
        ends.map_or_else(Surroundings::default, |(then, now)| Surroundings {
            cpus: cpus.len(),
            other_cpus: now.others_since(then, cpus),
            throttled: now.throttles > then.throttles,
        })
    }

    fn read(&self) -> Accounts {
        let cpu_times = CpuTimes::read();
        let own_seconds = read_own_cpu_seconds();
        let pinned_seconds =
            BTreeMap::from_iter(cpu_times.cpus().map(|id| (id, (self.pinned_seconds)(id))));
        let own_unpinned_seconds = own_seconds - pinned_seconds.values().sum::<f64>();
        let throttles = self.cgroups.iter().map(|folder| limits::times_throttled(folder)).sum();
        Accounts { cpu_times, pinned_seconds, own_unpinned_seconds, throttles }
    }
}

impl Accounts {
    fn others_since(&self, then: &Self, cpus: impl IntoIterator<Item = u32>) -> f64 {
        let cpus = Vec::from_iter(cpus);
        let own_seconds = |accounts: &Self| {
            let pinned_seconds = cpus.iter().filter_map(|id| accounts.pinned_seconds.get(id));
            accounts.own_unpinned_seconds + pinned_seconds.sum::<f64>()
        };
        let busy = self.cpu_times.busy_since(&then.cpu_times, cpus.iter().copied());
        let other_seconds = busy.min_seconds - (own_seconds(self) - own_seconds(then)).max(0.0);
        // With a single reading this is 0 / 0, which `max` turns into 0.
        (other_seconds / self.cpu_times.seconds_since(&then.cpu_times)).max(0.0)
    }
}

/// Those of `cpus` whose core other processes keep busy. It takes no time on an idle machine, and
/// up to a second on another.
pub fn taken_cpus(cpus: &[u32]) -> Vec<u32> {
    if LoadAverage::current().is_ok_and(|load| load.cur <= 1) {
        return Vec::new();
    }
    let (mut watch, mut taken) = (Watch::new(|_| 0.0), cpus.to_vec());
    for _ in 0..TAKEN_WINDOWS {
        if !taken.is_empty() {
            std::thread::sleep(WINDOW);
            watch.advance();
            taken.retain(|&cpu| watch.on(crate::sys::threads_of_core(cpu)).other_cpus > 0.5);
        }
    }
    taken
}

/// The CPU time of a thread of this process.
///
/// # Safety
/// The thread must not have been joined or detached.
pub unsafe fn thread_seconds(thread: libc::pthread_t) -> f64 {
    let mut clock = 0;
    // SAFETY: the caller vouches for the thread, and the call writes one clock's number.
    unsafe { libc::pthread_getcpuclockid(thread, &mut clock) };
    cpu_clock(ClockId::from_raw(clock))
}

pub fn usage(who: UsageWho) -> Usage {
    getrusage(who).expect("Linux keeps every process's accounts")
}

pub fn cpu_clock(clock: ClockId) -> f64 {
    Duration::from(clock.now().expect("Linux has the CPU clocks")).as_secs_f64()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_neighbour_counts_only_on_its_own_cpu() {
        let start = Instant::now();
        let accounts = |seconds: u64, unused: [f64; 3]| {
            let listed_seconds = seconds as f64;
            let account =
                |unused_seconds| CpuAccount { unused_seconds, stolen_seconds: 0.0, listed_seconds };
            let cpu_times = CpuTimes {
                timestamp: start + Duration::from_secs(seconds),
                cpus: (0..).zip(unused.map(account)).collect(),
            };
            let pinned_seconds = BTreeMap::new();
            Accounts { cpu_times, pinned_seconds, own_unpinned_seconds: 0.0, throttles: 0 }
        };
        let (then, now) = (accounts(0, [0.0; 3]), accounts(10, [10.0, 10.0, 2.0]));
        assert_eq!(now.others_since(&then, [0, 1]), 0.0);
        assert!((now.others_since(&then, [1, 2]) - 0.8).abs() < 0.01);
    }
}
