use super::law::{Domain::Positive, Law, Parameter};

pub const LAW: Law = Law {
    name: "speedup",
    parameters: &[
        Parameter::new("baseline", "T1", Positive),
        Parameter::new("time", "Tp", Positive),
        Parameter::new("scale", "k", Positive).or(1.0),
    ],
    plotted: &["efficiency"],
    results: |given| {
        let (baseline, time, scale) =
            (given.get("baseline"), given.get("time"), given.get("scale"));
        let overhead = overhead(scale * baseline, time, given.processors);
        Ok(given.speedup(scaled(baseline, time, scale), &[("overhead", overhead)]))
    },
};

/// The ratio of speeds, where the parallel run does `scale` times the baseline's work.
pub fn scaled(baseline: f64, time: f64, scale: f64) -> f64 {
    scale * baseline / time
}

/// Processor time spent beyond the baseline's; negative exactly when speedup is superlinear.
pub fn overhead(baseline: f64, time: f64, processors: f64) -> f64 {
    processors * time - baseline
}
