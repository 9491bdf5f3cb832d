//! Small files of /sys and /proc.

use std::{path::Path, str::FromStr};

/// A one-line file, where it exists and parses.
pub fn value<T: FromStr>(path: impl AsRef<Path>) -> Option<T> {
    std::fs::read_to_string(path).ok()?.trim().parse().ok()
}

pub fn of_cpu<T: FromStr>(cpu: u32, file: &str) -> Option<T> {
    value(format!("/sys/devices/system/cpu/cpu{cpu}/{file}"))
}

/// A file such as `0-3,8`; empty where it does not exist.
pub fn cpu_list(path: impl AsRef<Path>) -> Vec<u32> {
    let range = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    value::<String>(path).unwrap_or_default().split(',').filter_map(range).flatten().collect()
}

/// The hardware threads of a CPU's core, also those that this process may not use.
pub fn threads_of_core(cpu: u32) -> Vec<u32> {
    let listed =
        cpu_list(format!("/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list"));
    if listed.is_empty() { vec![cpu] } else { listed }
}

/// Whether memory lies on more than one NUMA node, counting those that this process may not use.
pub fn has_several_nodes() -> bool {
    cpu_list("/sys/devices/system/node/has_memory").len() > 1
}
