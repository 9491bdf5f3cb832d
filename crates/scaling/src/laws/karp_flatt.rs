use super::law::{Domain::Positive, Law, Parameter, Undefined};

pub const LAW: Law = Law {
    name: "karp-flatt",
    parameters: &[
        Parameter::new("speedup", "S", Positive),
        Parameter::new("scale", "k", Positive).or(1.0),
    ],
    plotted: &["serial"],
    results: |given| {
        let speedup = given.get("scale") * given.get("speedup");
        let serial = serial_fraction(speedup, given.processors)
            .ok_or_else(|| given.undefined(Undefined::OneProcessor))?;
        Ok(vec![("serial", serial), ("efficiency", speedup / given.processors)])
    },
};

/// Defined only for more than one processor.
pub fn serial_fraction(speedup: f64, processors: f64) -> Option<f64> {
    (processors > 1.0).then(|| (1.0 / speedup - 1.0 / processors) / (1.0 - 1.0 / processors))
}
