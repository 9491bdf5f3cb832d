use super::law::{
    Domain::{Any, Fraction, NotNegative, Positive},
    Law, Parameter, Undefined,
};

pub const LAW: Law = Law {
    name: "isoefficiency",
    parameters: &[
        Parameter::new("efficiency", "E", Fraction),
        Parameter::new("overhead", "c", Positive),
        Parameter::new("exponent", "a", Any).or(1.0),
        Parameter::new("log-exponent", "b", NotNegative).or(1.0),
        Parameter::new("unit-time", "t_c", Positive).or(1.0),
    ],
    plotted: &["work"],
    results: |given| {
        let (p, efficiency) = (given.processors, given.get("efficiency"));
        if efficiency == 1.0 {
            return Err(given.undefined(Undefined::PerfectEfficiency));
        }
        let growth = p.powf(given.get("exponent")) * p.log2().powf(given.get("log-exponent"));
        let overhead = given.get("overhead") * growth;
        let work = work(efficiency, overhead, given.get("unit-time"));
        Ok(vec![("work", work), ("work_per_processor", work / p), ("overhead", overhead)])
    },
};

pub fn work(efficiency: f64, overhead: f64, unit_time: f64) -> f64 {
    efficiency / (1.0 - efficiency) * overhead / unit_time
}
