//! Turns a run's raw samples into findings: intervals, labels, regions, causes and predictions.
//!
//! It knows no clock, hwloc, perf or English, and the same run always gives the same findings.

mod analyse;
pub mod batch_variance;
pub mod block_grouping;
pub mod caches;
mod cause;
mod clock;
pub mod compare;
mod condition;
mod findings;
pub mod footprint;
pub mod host_layouts;
pub mod interval;
mod label;
mod loss;
mod loss_kind;
mod paired;
pub mod paired_times;
pub mod predict;
pub mod probe;
pub mod program;
mod reasons;
mod regions;
pub mod sizes;
pub mod smt_contention;
pub mod stats;
mod unpaired;

pub use analyse::analyse;
pub use findings::*;
pub use label::label;
pub use loss_kind::LossKind;
pub use paired::FAMILY_ERROR;
pub use paired_times::LEAST_BLOCKS;
pub use reasons::*;
