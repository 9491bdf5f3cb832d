//! Ranges of sizes, or of thread counts, that share a label.

mod along_size;
mod along_threads;
mod curve_shape;

pub use along_size::find_size_regions;
pub use along_threads::find_thread_regions;
