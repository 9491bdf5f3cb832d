use super::law::{Domain, Law, Parameter, Undefined};

pub const LAW: Law = Law {
    name: "usl",
    parameters: &[
        Parameter::new("sigma", "sigma", Domain::Any),
        Parameter::new("kappa", "kappa", Domain::NotNegative).or(0.0),
    ],
    plotted: &["speedup"],
    results: |given| {
        let (sigma, kappa) = (given.get("sigma"), given.get("kappa"));
        let speedup = speedup(sigma, kappa, given.processors)
            .ok_or_else(|| given.undefined(Undefined::NoPositiveTime))?;
        let marks =
            [("peak_at", peak(sigma, kappa)), ("superlinear_to", superlinear_to(sigma, kappa))];
        let marks: Vec<_> = marks.into_iter().filter_map(|(name, p)| Some((name, p?))).collect();
        Ok(given.speedup(speedup, &marks))
    },
};

/// T(p)/T(1) is the sum of these, times 1, sigma and kappa.
pub fn terms(processors: f64) -> [f64; 3] {
    [1.0 / processors, 1.0 - 1.0 / processors, processors - 1.0]
}

/// None where a negative sigma leaves no positive time.
pub fn speedup(sigma: f64, kappa: f64, processors: f64) -> Option<f64> {
    let [ideal, contention, coherency] = terms(processors);
    let time = ideal + sigma * contention + kappa * coherency;
    (time > 0.0).then(|| 1.0 / time)
}

/// The p with the least time.
pub fn peak(sigma: f64, kappa: f64) -> Option<f64> {
    (kappa > 0.0 && sigma < 1.0).then(|| ((1.0 - sigma) / kappa).sqrt())
}

/// The p at which a superlinear speedup falls back to linear.
pub fn superlinear_to(sigma: f64, kappa: f64) -> Option<f64> {
    (kappa > 0.0 && -sigma > kappa).then(|| -sigma / kappa)
}
