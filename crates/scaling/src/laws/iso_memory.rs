use super::{
    amdahl, iso_time,
    law::{Domain::Positive, Law, Parameter},
};

pub const LAW: Law = Law {
    name: "iso-memory",
    parameters: &[
        iso_time::SIZE,
        Parameter::new("memory-exponent", "m", Positive).or(1.0),
        iso_time::WORK_EXPONENT,
        Parameter::SERIAL.or(0.0),
    ],
    plotted: &["size"],
    results: |given| {
        let growth = given.processors.powf(1.0 / given.get("memory-exponent"));
        let work = growth.powf(given.get("work-exponent"));
        let time = work * amdahl::time(given.get("serial"), given.processors);
        Ok(vec![("size", given.get("size") * growth), ("work_ratio", work), ("time_ratio", time)])
    },
};
