//! Scaling laws, their fits to a run's estimates, forecasts and advice.
//!
//! It knows no clock, hwloc or perf, and holds no sentence for users: `report` words its codes.

pub mod fit;
pub mod laws;
