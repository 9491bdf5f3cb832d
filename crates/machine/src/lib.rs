//! The platform: hwloc's topology, layouts, pinning, pages, counters and evidence of disturbance.
//!
//! It reports facts, and knows nothing of sweeps or verdicts.

#[cfg(not(target_os = "linux"))]
compile_error!("superlin needs Linux: it pins threads and reads /proc, cgroups and perf events");

pub mod affinity;
mod chase;
mod claim;
mod core_speed;
pub mod counters;
mod delays;
mod describe;
mod error;
pub mod handover;
mod hwloc;
mod kinds;
mod layout;
mod limits;
mod neighbours;
mod pages;
mod sys;

pub use affinity::{current_cpu, pin};
pub use chase::Chase;
pub use claim::CpuClaim;
pub use core_speed::CoreSpeed;
pub use delays::{ThreadDelays, ThreadWatch};
pub use describe::{from_file, this_machine, without_counters};
pub use error::Error;
pub use hwloc::synthetic;
pub use layout::{Layouts, default_thread_counts};
pub use limits::{free_bytes, free_bytes_of_node, spare_address_space};
pub use neighbours::{
    BusyTime, CpuTimes, Surroundings, Watch, read_own_cpu_seconds, taken_cpus, thread_seconds,
};
pub use pages::{Draw, Pool};
pub use sys::{has_several_nodes, threads_of_core};
