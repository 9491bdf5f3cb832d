use super::law::{
    Domain::{Any, NotNegative, Positive},
    Law, Parameter,
};

pub const LAW: Law = Law {
    name: "communication",
    parameters: &[
        Parameter::new("work", "W", Positive),
        Parameter::new("serial-time", "T_s", NotNegative).or(0.0),
        Parameter::new("messages", "k0", NotNegative).or(1.0),
        Parameter::new("latency", "L", NotNegative).or(0.0),
        Parameter::new("latency-exponent", "a", Any).or(0.0),
        Parameter::new("bytes", "k1", NotNegative).or(0.0),
        Parameter::new("bandwidth", "B", Positive).or(1.0),
        Parameter::new("bandwidth-exponent", "b", Any).or(-0.5),
    ],
    plotted: &["speedup"],
    results: |given| {
        let costs = [
            given.get("work"),
            given.get("serial-time"),
            given.get("messages") * given.get("latency"),
            given.get("bytes") / given.get("bandwidth"),
        ];
        let (a, b) = (given.get("latency-exponent"), given.get("bandwidth-exponent"));
        let growth = terms(a, b, given.processors);
        let parts: [f64; 4] = std::array::from_fn(|term| costs[term] * growth[term]);
        let time = parts.iter().sum();
        let others = [("time", time), ("latency_time", parts[2]), ("bandwidth_time", parts[3])];
        Ok(given.speedup((costs[0] + costs[1]) / time, &others))
    },
};

/// What multiplies W, T_s, k0 latency and k1/bandwidth. With a = 0 the middle two are the same.
pub fn terms(latency_exponent: f64, bandwidth_exponent: f64, processors: f64) -> [f64; 4] {
    [1.0 / processors, 1.0, processors.powf(latency_exponent), processors.powf(bandwidth_exponent)]
}
