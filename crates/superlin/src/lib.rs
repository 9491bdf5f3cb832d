//! Finds where a parallel loop's speedup is superlinear, and why.
//!
//! This crate is the command line, and the front that your own `cargo bench` calls. It wires the
//! other crates together and holds no method of its own.
//!
//! Implement [`Kernel`], or wrap a closure with [`rayon_closure`], and call [`bench()`] from a
//! benchmark with `harness = false`:
//!
//! ```no_run
#![doc = include_str!("../examples/own_kernel.rs")]
//! ```

mod cli;
mod closure;
mod commands;
mod idle;
mod input;
mod like;
mod measuring;
mod memory;
mod options;
mod output;
mod placement;
mod probe;
mod progress;
mod status;
mod stop;
mod thread_pool;

pub use cli::{bench, command_line};
pub use closure::rayon_closure;
pub use kernel::{
    AnyKernel, Footprint, Heap, Input, Kernel, Memory, Output, Pass, Reuse, Schedule, Series,
    Setup, Side, Variant,
};
pub use kernels::all as built_in_kernels;
