use super::law::{Domain::Positive, Law, Parameter, Undefined};

pub const LAW: Law = Law {
    name: "queues",
    parameters: &[
        Parameter::new("arrivals", "l", Positive),
        Parameter::new("service", "m", Positive).or(1.0),
    ],
    plotted: &["separate", "shared", "faster"],
    results: |given| {
        let (k, arrivals, service) =
            (given.processors, given.get("arrivals"), given.get("service"));
        if arrivals >= service {
            return Err(given.undefined(Undefined::Overloaded));
        }
        if k.fract() != 0.0 {
            return Err(given.undefined(Undefined::FractionalProcessors));
        }
        let separate = 1.0 / (service - arrivals);
        let shared = 1.0 / service + erlang_c(k as u32, k * arrivals / service) * separate / k;
        let faster = separate / k;
        Ok(vec![
            ("separate", separate),
            ("shared", shared),
            ("faster", faster),
            ("jobs_separate", k * arrivals * separate),
            ("jobs_shared", k * arrivals * shared),
            ("jobs_faster", k * arrivals * faster),
        ])
    },
};

/// The chance that a job must wait, by Erlang B's recurrence, which needs no factorial.
pub fn erlang_c(servers: u32, offered_load: f64) -> f64 {
    let blocked = (1..=servers)
        .fold(1.0, |b, server| offered_load * b / (f64::from(server) + offered_load * b));
    blocked / (1.0 - offered_load / f64::from(servers) * (1.0 - blocked))
}
