//! Decides what a sweep does next: sample a cell, sleep or stop. It knows no clock and no English.
//!
//! Its decisions follow from the blocks, so a resumed sweep needs no other state. It estimates cells
//! with the same code as the report.

mod control_selection;
pub mod default_plan;
mod history;
mod sample_allocation;
mod scheduler;
mod size_selection;

pub use history::Goal;
pub use scheduler::Planner;
