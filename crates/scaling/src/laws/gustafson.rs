use super::law::{Law, Parameter};

pub const LAW: Law = Law {
    name: "gustafson",
    parameters: &[Parameter::SERIAL],
    plotted: &["speedup"],
    results: |given| Ok(given.speedup(speedup(given.get("serial"), given.processors), &[])),
};

pub fn speedup(serial: f64, processors: f64) -> f64 {
    serial + (1.0 - serial) * processors
}
