use super::law::{
    Domain::{AtLeastOne, Positive},
    Law, Parameter,
};

pub const LAW: Law = Law {
    name: "multiprogramming",
    parameters: &[
        Parameter::new("efficiency", "E", Positive),
        Parameter::new("slowdown", "d", Positive).or(1.0),
        Parameter::new("mix-cores", "c", AtLeastOne).or(1.0),
        Parameter::new("mix-efficiency", "E_c", Positive).or(1.0),
    ],
    plotted: &["one_job", "side_by_side", "mix"],
    results: |given| {
        let (p, slowdown) = (given.processors, given.get("slowdown"));
        let mix = throughput(p, given.get("mix-cores"), given.get("mix-efficiency"), slowdown);
        Ok(vec![
            ("one_job", throughput(p, p, given.get("efficiency"), slowdown)),
            ("side_by_side", throughput(p, 1.0, 1.0, slowdown)),
            ("mix", mix),
        ])
    },
};

/// Jobs finished in the time that one takes on one core. A job that runs alone is not slowed.
pub fn throughput(processors: f64, cores_per_job: f64, efficiency: f64, slowdown: f64) -> f64 {
    let jobs = (processors / cores_per_job).floor();
    jobs * cores_per_job * efficiency / if jobs > 1.0 { slowdown } else { 1.0 }
}
