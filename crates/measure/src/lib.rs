//! Takes samples: the pinned threads, the timed loop and the loop over blocks.
//!
//! It records readings, and discards a sample only on the operating system's evidence. It knows no
//! statistics, and never decides to retry a block, to sleep or to stop: a planner does.

mod backend;
mod barrier;
mod calibration;
mod core_probe;
mod error;
mod frequency_warmup;
mod idle_polling;
mod interference_checks;
mod kernel_backend;
mod llc_probe;
pub mod microbenchmarks;
mod sweep;
mod system_monitor;
mod thread_pool;
mod timed_loop;

pub use backend::*;
pub use barrier::{Barrier, BarrierHandle};
pub use core_probe::to_smt_probe;
pub use error::Error;
pub use kernel_backend::{KernelBackend, MAX_MEMORY_FRACTION};
pub use sweep::Sweep;
pub use system_monitor::SystemMonitor;
pub use thread_pool::PinnedThreadPool;
