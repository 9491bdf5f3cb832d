use super::{
    amdahl,
    law::{Domain::Positive, Law, Parameter},
};

pub(super) const SIZE: Parameter = Parameter::new("size", "n", Positive).or(1.0);
pub(super) const WORK_EXPONENT: Parameter = Parameter::new("work-exponent", "w", Positive).or(1.0);

pub const LAW: Law = Law {
    name: "iso-time",
    parameters: &[SIZE, WORK_EXPONENT, Parameter::SERIAL.or(0.0)],
    plotted: &["size"],
    results: |given| {
        let work = amdahl::speedup(given.get("serial"), given.processors);
        let size = given.get("size") * work.powf(1.0 / given.get("work-exponent"));
        Ok(vec![("size", size), ("work_ratio", work)])
    },
};
