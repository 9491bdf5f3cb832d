//! What the system and the cgroups, version 1 or 2, allow this process.

use std::path::{Path, PathBuf};

use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit, setrlimit};
use procfs::{Current, Meminfo, process::Process};

use crate::{Error, sys};

/// The share of a node's memory that the kernel keeps free, with a margin.
const NODE_RESERVE: f64 = 0.06;

/// Bytes that can be allocated without swapping, or meeting the limit of a cgroup or `ulimit`.
pub fn free_bytes() -> Result<u64, Error> {
    let (system, status) = (Meminfo::current()?, Process::myself()?.status()?);
    let of_cgroups = cgroup_folders("memory").into_iter().filter_map(|folder| memory_left(&folder));
    let used = [(Resource::RLIMIT_AS, status.vmsize), (Resource::RLIMIT_DATA, status.vmdata)];
    let of_ulimit = used
        .into_iter()
        .filter_map(|(resource, kib)| Some(getrlimit(resource).ok()?.0.saturating_sub(kib? << 10)));
    let of_cpuset = status.mems_allowed_list.and_then(|ranges| {
        ranges.into_iter().flat_map(|(first, last)| first..=last).map(free_bytes_of_node).sum()
    });
    let allowed = of_cgroups.chain(of_ulimit).chain(of_cpuset);
    Ok(allowed.fold(system.mem_available.unwrap_or(system.mem_free), u64::min))
}

/// What one NUMA node has free, or can reclaim from cached files.
pub fn free_bytes_of_node(node: u32) -> Option<u64> {
    reclaimable(&sys::value::<String>(format!("/sys/devices/system/node/node{node}/meminfo"))?)
}

fn reclaimable(meminfo: &str) -> Option<u64> {
    let bytes = |key: &str| {
        let (_, rest) = meminfo.split_once(&format!(" {key}:"))?;
        Some(rest.split_whitespace().next()?.parse::<u64>().ok()? << 10)
    };
    let free: Option<u64> =
        ["MemFree", "Active(file)", "Inactive(file)"].map(bytes).into_iter().sum();
    Some(free?.saturating_sub((NODE_RESERVE * bytes("MemTotal")? as f64) as u64))
}

/// Call it before starting many threads. glibc reserves 64 MiB of addresses for each one's heap,
/// which would use up a `ulimit -v`.
pub fn spare_address_space() {
    #[cfg(target_env = "gnu")]
    if getrlimit(Resource::RLIMIT_AS).is_ok_and(|(limit, _)| limit != RLIM_INFINITY) {
        // SAFETY: it only sets an option of the allocator.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
}

/// Raises the limit on open files as far towards `wanted` as it may, and returns it.
pub fn allow_descriptors(wanted: u64) -> u64 {
    let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) else { return wanted };
    let raised = wanted.clamp(soft, hard);
    setrlimit(Resource::RLIMIT_NOFILE, raised, hard).map_or(soft, |()| raised)
}

/// The tightest CPU quota, in CPUs.
pub fn cpu_quota() -> Option<f64> {
    cgroup_folders("cpu").iter().filter_map(|folder| quota(folder)).reduce(f64::min)
}

/// The cgroups whose quota can stop this process.
pub fn throttling_cgroups() -> Vec<PathBuf> {
    cgroup_folders("cpu").into_iter().filter(|folder| quota(folder).is_some()).collect()
}

pub fn times_throttled(folder: &Path) -> u64 {
    statistic(&folder.join("cpu.stat"), "nr_throttled").unwrap_or(0)
}

fn memory_left(folder: &Path) -> Option<u64> {
    let number = |name| sys::value::<u64>(folder.join(name));
    let limit = ["memory.max", "memory.high", "memory.limit_in_bytes"]
        .into_iter()
        .filter_map(number)
        .min()?;
    let used = number("memory.current").or_else(|| number("memory.usage_in_bytes"))?;
    // Cached files give way when memory is needed. Version 1 counts those of children under `total_`.
    let stat = |key: &str| statistic(&folder.join("memory.stat"), key);
    let cached = ["inactive_file", "active_file"]
        .map(|key| stat(&format!("total_{key}")).or_else(|| stat(key)).unwrap_or(0));
    Some(limit.saturating_sub(used.saturating_sub(cached.iter().sum())))
}

fn quota(folder: &Path) -> Option<f64> {
    let read = |name| sys::value::<String>(folder.join(name));
    let text = read("cpu.max").or_else(|| {
        Some(format!("{} {}", read("cpu.cfs_quota_us")?, read("cpu.cfs_period_us")?))
    })?;
    let (quota, period) = text.split_once(' ')?;
    Some(quota.parse::<u64>().ok()? as f64 / period.parse::<u64>().ok()? as f64)
}

fn statistic(file: &Path, key: &str) -> Option<u64> {
    sys::value::<String>(file)?
        .lines()
        .find_map(|line| line.strip_prefix(key)?.strip_prefix(' ')?.parse().ok())
}

/// This process's cgroup and its ancestors, since the limit of any of them binds.
fn cgroup_folders(controller: &str) -> Vec<PathBuf> {
    let Ok((groups, mounts)) =
        Process::myself().and_then(|me| Ok((me.cgroups()?, me.mountinfo()?)))
    else {
        return Vec::new();
    };
    let mut folders = Vec::new();
    for (group, mount) in
        groups.0.iter().flat_map(|group| mounts.iter().map(move |mount| (group, mount)))
    {
        let matches = match mount.fs_type.as_str() {
            "cgroup2" => group.hierarchy == 0,
            "cgroup" => {
                mount.super_options.contains_key(controller)
                    && group.controllers.iter().any(|c| c == controller)
            }
            _ => false,
        };
        if let Some(inside) =
            Path::new(&group.pathname).strip_prefix(&mount.root).ok().filter(|_| matches)
        {
            folders.extend(inside.ancestors().map(|path| mount.mount_point.join(path)));
        }
    }
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cgroup(files: &[(&str, &str)]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        files
            .iter()
            .for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        folder
    }

    #[test]
    fn a_node_that_is_full_of_cached_files_has_room() {
        let meminfo = "Node 1 MemTotal: 1000 kB\nNode 1 MemFree:   10 kB\nNode 1 Active: 900 kB\n\
                       Node 1 Active(file): 300 kB\nNode 1 Inactive(file): 250 kB\n";
        assert_eq!(reclaimable(meminfo), Some(500 << 10));
    }

    #[test]
    fn both_cgroup_versions_give_their_limits() {
        let stat = ("memory.stat", "anon 5\ninactive_file 100\n");
        let two = cgroup(&[
            ("memory.max", "1000\n"),
            ("memory.current", "300\n"),
            stat,
            ("cpu.max", "50000 100000\n"),
        ]);
        assert_eq!((memory_left(two.path()), quota(two.path())), (Some(800), Some(0.5)));
        let one = cgroup(&[
            ("memory.limit_in_bytes", "1000"),
            ("memory.usage_in_bytes", "300"),
            ("memory.stat", "inactive_file 0\ntotal_inactive_file 50\n"),
            ("cpu.cfs_quota_us", "150000"),
            ("cpu.cfs_period_us", "100000"),
        ]);
        assert_eq!((memory_left(one.path()), quota(one.path())), (Some(750), Some(1.5)));
        let open =
            cgroup(&[("memory.max", "max"), ("memory.current", "300"), ("cpu.max", "max 100000")]);
        assert_eq!((memory_left(open.path()), quota(open.path())), (None, None));
    }
}
