use std::path::PathBuf;

/// Of a topology file.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("hwloc cannot read this machine's topology: {0}")]
    Hwloc(String),
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    #[error("{} is not a topology that this hwloc reads; write one with `lstopo --of xml` (from hwloc 3, add `--export-xml-flags v2`)", .0.display())]
    NotATopology(PathBuf),
    #[error("{} is over the limit of {} MiB for a topology file", .0.display(), MAX_FILE_BYTES >> 20)]
    TopologyTooLarge(PathBuf),
    #[error(
        "hwloc describes another machine, so pinning would do nothing; unset HWLOC_XMLFILE and HWLOC_SYNTHETIC"
    )]
    ForeignTopology,
    #[error("{threads} threads were requested, but the {layout} layout has {}", if *max_threads == 0 { "no CPUs here; leave it out of --layouts".to_owned() } else { format!("at most {max_threads} here; lower --threads, or leave out --layouts") })]
    LayoutTooSmall { threads: u32, layout: record::Layout, max_threads: usize },
    #[error(
        "{threads} threads were requested, but the number of usable CPUs is {cpu_count}; lower --threads, or widen the affinity mask (taskset, or Slurm's --cpus-per-task)"
    )]
    TooFewCpus { threads: u32, cpu_count: usize },
    #[error("cannot pin a thread to CPU {0}; check the affinity mask and the cpuset")]
    Pin(u32),
    #[error("cannot map {} of memory: {cause}", record::units::bytes(*bytes as f64))]
    Map { bytes: usize, cause: std::io::Error },
    #[error("{} more do not fit in the memory that is free and allowed{}", record::units::bytes(*bytes as f64), node.map(|node| format!(" on NUMA node {node}")).unwrap_or_default())]
    NoRoom { bytes: usize, node: Option<u32> },
    #[error(
        "the system gave {got} pages where {asked} ones were asked for; see /sys/kernel/mm/transparent_hugepage/enabled"
    )]
    WrongPages { asked: record::Pages, got: record::Pages },
    #[error(
        "cannot start a thread: {0}; raise `ulimit -u` and `ulimit -v`, or the cgroup's pids.max"
    )]
    Thread(std::io::Error),
    #[error("cannot read /proc: {0}")]
    Proc(String),
}

impl From<procfs::ProcError> for Error {
    fn from(cause: procfs::ProcError) -> Self {
        Self::Proc(cause.to_string())
    }
}
