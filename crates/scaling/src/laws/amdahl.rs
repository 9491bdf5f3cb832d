use super::law::{Law, Parameter};

pub const LAW: Law = Law {
    name: "amdahl",
    parameters: &[Parameter::SERIAL],
    plotted: &["speedup"],
    results: |given| {
        let serial = given.get("serial");
        let limit = (serial > 0.0).then(|| ("limit", 1.0 / serial));
        Ok(given.speedup(speedup(serial, given.processors), limit.as_slice()))
    },
};

/// T(p)/T(1).
pub fn time(serial: f64, processors: f64) -> f64 {
    serial + (1.0 - serial) / processors
}

pub fn speedup(serial: f64, processors: f64) -> f64 {
    1.0 / time(serial, processors)
}
