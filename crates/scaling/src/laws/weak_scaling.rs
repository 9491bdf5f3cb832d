use super::{
    amdahl, gustafson,
    law::{Domain, Law, Parameter},
};

pub const LAW: Law = Law {
    name: "weak-scaling",
    parameters: &[Parameter::SERIAL, Parameter::new("exponent", "a", Domain::NotNegative)],
    plotted: &["speedup", "parallel_work_speedup"],
    results: |given| {
        let (serial, exponent, p) = (given.get("serial"), given.get("exponent"), given.processors);
        let others = [
            ("parallel_work_speedup", parallel_work_speedup(serial, exponent, p)),
            ("time", time(serial, exponent, p)),
        ];
        Ok(given.speedup(speedup(serial, exponent, p), &others))
    },
};

/// T(p)/T(1).
pub fn time(serial: f64, exponent: f64, processors: f64) -> f64 {
    amdahl::time(serial, processors.powf(1.0 - exponent))
}

pub fn speedup(serial: f64, exponent: f64, processors: f64) -> f64 {
    gustafson::speedup(serial, processors.powf(exponent)) / time(serial, exponent, processors)
}

pub fn parallel_work_speedup(serial: f64, exponent: f64, processors: f64) -> f64 {
    processors.powf(exponent) / time(serial, exponent, processors)
}
