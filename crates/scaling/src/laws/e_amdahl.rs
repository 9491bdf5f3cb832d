use super::{Domain, Law, Parameter, SPEEDUP_PLOT, amdahl};

pub(super) const PARALLEL: Parameter = Parameter::new(
    "parallel",
    "F",
    "Parallel fraction of each level, the outermost first; give --threads as 4x2",
    Domain::Fraction,
)
.list();

pub const LAW: Law = Law {
    name: "e-amdahl",
    about: "Amdahl's law for nested levels, such as ranks x threads",
    formula: "s(i) = 1/(1 - F_i + F_i/(p_i s(i+1))), with s = 1 below the last level",
    parameters: &[PARALLEL],
    plotted: SPEEDUP_PLOT,
    results: |given| Ok(given.speedup(speedup(&given.levels()?), &[])),
};

/// `levels` holds each level's parallel fraction and processors, the outermost first.
pub fn speedup(levels: &[(f64, f64)]) -> f64 {
    levels.iter().rfold(1.0, |inner, (parallel, p)| amdahl::speedup(1.0 - parallel, p * inner))
}
