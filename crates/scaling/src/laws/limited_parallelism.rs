use super::{
    amdahl,
    law::{Domain, Law, Parameter},
};

pub const LAW: Law = Law {
    name: "limited-parallelism",
    parameters: &[Parameter::SERIAL, Parameter::new("limit", "p_max", Domain::AtLeastOne)],
    plotted: &["speedup"],
    results: |given| {
        let time = time(given.get("serial"), given.get("limit"), given.processors);
        Ok(given.speedup(1.0 / time, &[]))
    },
};

/// T(p)/T(1).
pub fn time(serial: f64, limit: f64, processors: f64) -> f64 {
    amdahl::time(serial, processors.min(limit))
}
