//! Watches an untimed execution through /proc: runnable threads, their masks, and memory.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    ffi::OsStr,
    path::PathBuf,
    time::{Duration, Instant},
};

use machine::affinity;
use procfs::process::{MMPermissions, MMapPath, Process};
use record::Profile;

use super::{pinning::MaskUsage, process_tree::Origin, watcher::Watcher};

/// Set to our process number, it finds the ranks that a daemon started for us.
pub const MARKER: &str = "SUPERLIN_LAUNCH";
/// What tells a rank its number, the most telling first: Slurm also sets its own for a launcher.
const RANK_VARIABLES: [&str; 4] = ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"];
const STEPS: usize = 80;
/// Fewer looks make no profile.
const LEAST_LOOKS: usize = 5;
/// Looks are this share of the time so far apart, and at least this many times their cost.
const GAP_SHARE: f64 = 0.005;
const GAP_COSTS: u32 = 4;

pub struct Profiler {
    has_ranks: bool,
    earlier_processes: HashSet<i32>,
    members: HashMap<i32, Member>,
    /// Seconds since the start, and runnable threads.
    looks: Vec<(f64, usize)>,
    next: Duration,
    peak_bytes: Option<u64>,
    cpu_count: usize,
    pub mask_usage: MaskUsage,
    /// The executables and shared libraries of its processes.
    pub mapped_files: HashSet<PathBuf>,
}

#[derive(Default)]
struct Member {
    detached: bool,
    poll_count: u32,
    /// Which of `RANK_VARIABLES`, and its value.
    rank: Option<(usize, u32)>,
    /// Each thread's mask when it was last runnable, and in how many looks it was.
    threads: HashMap<i32, (Vec<u32>, usize)>,
}

impl Profiler {
    /// Make it just before the launch.
    pub fn new(has_ranks: bool, cpu_count: usize) -> Self {
        Self {
            has_ranks,
            earlier_processes: list_process_ids().collect(),
            members: HashMap::new(),
            looks: Vec::new(),
            next: Duration::ZERO,
            peak_bytes: None,
            cpu_count,
            mask_usage: MaskUsage::default(),
            mapped_files: HashSet::new(),
        }
    }
}

impl Watcher for Profiler {
    fn poll(&mut self, elapsed: Duration) -> Duration {
        if elapsed < self.next {
            return self.next - elapsed;
        }
        let began = Instant::now();
        let mut runnable_masks = Vec::new();
        let mut resident = 0;
        let mut highest = 0;
        for pid in list_process_ids().filter(|pid| !self.earlier_processes.contains(pid)) {
            let Ok(process) = Process::new(pid) else { continue };
            let Ok(stat) = process.stat() else { continue };
            let environment = self.has_ranks.then(|| process.environ().ok()).flatten();
            let number = |name: &str| -> Option<u32> {
                environment.as_ref()?.get(OsStr::new(name))?.to_str()?.parse().ok()
            };
            let detached = match self.members.get(&pid).or(self.members.get(&stat.ppid)) {
                Some(known) => known.detached,
                None if stat.ppid as u32 == std::process::id() => match Origin::from_child(pid) {
                    Some(Origin::Execution) => false,
                    _ => continue,
                },
                None if number(MARKER) == Some(std::process::id())
                    && Origin::from_child(pid) != Some(Origin::Setup) =>
                {
                    true
                }
                None => continue,
            };
            let member = self.members.entry(pid).or_default();
            member.detached = detached;
            let thread_count = &mut self.mask_usage.max_thread_count;
            *thread_count = stat.num_threads.max(*thread_count);
            member.poll_count += 1;
            // The mappings are costly to read, and seldom change after the start.
            if member.poll_count > 2 && member.poll_count.is_power_of_two() {
                self.mapped_files.extend(list_mapped_code(&process));
            }
            let ranks = RANK_VARIABLES.iter().enumerate();
            let mut ranks = ranks.filter_map(|(kind, name)| Some((kind, number(name)?)));
            member.rank = ranks.next().or(member.rank).filter(|_| stat.comm != "srun");
            for task in process.tasks().into_iter().flatten().flatten() {
                if task.stat().is_ok_and(|stat| stat.state == 'R')
                    && let Some(mask) = affinity::of(task.tid)
                {
                    let seen = member.threads.entry(task.tid).or_default();
                    *seen = (mask.clone(), seen.1 + 1);
                    runnable_masks.push(mask);
                }
            }
            if let Ok(status) = process.status() {
                resident += status.vmrss.unwrap_or(0);
                highest = highest.max(status.vmhwm.unwrap_or(0));
            }
        }
        self.peak_bytes = self.peak_bytes.max(Some(1024 * resident.max(highest)));
        let previous_seconds = self.looks.last().map_or(0.0, |look| look.0);
        let seconds = elapsed.as_secs_f64();
        self.mask_usage.add(&runnable_masks, self.cpu_count, seconds - previous_seconds);
        self.looks.push((seconds, runnable_masks.len()));
        let gap = elapsed.mul_f64(GAP_SHARE).max(GAP_COSTS * began.elapsed());
        self.next = elapsed + began.elapsed() + gap;
        gap
    }
}

impl Profiler {
    pub fn finish(self, seconds: f64) -> Profile {
        let kind = self.members.values().filter_map(|member| Some(member.rank?.0)).min();
        let mut ranks: BTreeMap<u32, Vec<&Member>> = BTreeMap::new();
        for member in self.members.values() {
            if let Some((_, rank)) = member.rank.filter(|rank| Some(rank.0) == kind) {
                ranks.entry(rank).or_default().push(member);
            }
        }
        let enough = self.looks.len() >= LEAST_LOOKS;
        let rank_cpus = ranks.values().map(|members| working_cpus(members));
        Profile {
            seconds,
            runnable: if enough { in_steps(&self.looks, seconds) } else { Vec::new() },
            peak_bytes: self.peak_bytes.filter(|bytes| enough && *bytes > 0),
            cpus: working_cpus(&self.members.values().collect::<Vec<_>>()),
            rank_cpus: rank_cpus.filter(|cpus| !cpus.is_empty()).collect(),
            detached: self.members.values().any(|member| member.detached),
            ..Profile::default()
        }
    }
}

fn list_mapped_code(process: &Process) -> impl Iterator<Item = PathBuf> {
    process.maps().into_iter().flatten().filter_map(|map| match map.pathname {
        MMapPath::Path(path) if map.perms.contains(MMPermissions::EXECUTE) => Some(path),
        _ => None,
    })
}

pub fn list_process_ids() -> impl Iterator<Item = i32> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// A helper thread that seldom runs may have a wider mask than those that do the work.
fn working_cpus(members: &[&Member]) -> Vec<u32> {
    let threads = || members.iter().flat_map(|member| member.threads.values());
    let busiest = threads().map(|(_, looks)| *looks).max().unwrap_or(0);
    let working = threads().filter(|(_, looks)| 20 * looks >= busiest);
    working.flat_map(|(mask, _)| mask).copied().collect::<BTreeSet<_>>().into_iter().collect()
}

/// Means over equal steps, with each look standing for the time until the next.
fn in_steps(looks: &[(f64, usize)], seconds: f64) -> Vec<f64> {
    let steps = STEPS.min(looks.len());
    let width = seconds / steps as f64;
    let mean = |step: usize| {
        let (from, to) = (step as f64 * width, (step + 1) as f64 * width);
        let shares = looks.iter().enumerate().map(|(index, &(at, runnable))| {
            let start = if index == 0 { 0.0 } else { at };
            let end = looks.get(index + 1).map_or(seconds, |next| next.0);
            runnable as f64 * (end.min(to) - start.max(from)).max(0.0) / width
        });
        (100.0 * shares.sum::<f64>()).round() / 100.0
    };
    (0..steps).map(mean).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn uneven_looks_are_weighted_by_time() {
        let looks = [(0.1, 1), (0.2, 1), (0.5, 3), (3.0, 2)];
        assert_eq!(super::in_steps(&looks, 4.0), [2.0, 3.0, 3.0, 2.0]);
    }
}
