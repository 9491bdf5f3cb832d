use super::law::{Domain, Law, Parameter};

pub const LAW: Law = Law {
    name: "granularity",
    parameters: &[
        Parameter::new("tasks", "m", Domain::AtLeastOne),
        Parameter::new("run", "R", Domain::Positive),
        Parameter::new("cost", "C", Domain::NotNegative),
    ],
    plotted: &["speedup"],
    results: |given| {
        let (tasks, run, cost) = (given.get("tasks"), given.get("run"), given.get("cost"));
        let time = time(tasks, run, cost, given.processors);
        let others = [("time", time), ("break_even_run", break_even_run(tasks, cost))];
        Ok(given.speedup(run * tasks / time, &others))
    },
};

/// Processors beyond the number of tasks stay idle.
pub fn time(tasks: f64, run: f64, cost: f64, processors: f64) -> f64 {
    let busy = processors.min(tasks);
    run * tasks / busy + cost / 2.0 * tasks * tasks * (1.0 - 1.0 / busy)
}

/// The computing time of a task above which more than one processor pays off.
pub fn break_even_run(tasks: f64, cost: f64) -> f64 {
    cost * tasks / 2.0
}
