use super::{e_amdahl::PARALLEL, gustafson, law::Law};

pub const LAW: Law = Law {
    name: "e-gustafson",
    parameters: &[PARALLEL],
    plotted: &["speedup"],
    results: |given| Ok(given.speedup(speedup(&given.levels()?), &[])),
};

/// `levels` holds each level's parallel fraction and processors, the outermost first.
pub fn speedup(levels: &[(f64, f64)]) -> f64 {
    levels.iter().rfold(1.0, |inner, (parallel, p)| gustafson::speedup(1.0 - parallel, p * inner))
}
