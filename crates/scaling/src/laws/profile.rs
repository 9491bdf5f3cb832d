use super::{
    amdahl,
    law::{Domain, Law, Parameter, Undefined},
};

pub const LAW: Law = Law {
    name: "profile",
    parameters: &[
        Parameter::new("degrees", "d", Domain::AtLeastOne).list(),
        Parameter::new("durations", "t", Domain::Positive).list(),
    ],
    plotted: &["speedup", "bound"],
    results: |given| {
        let (degrees, durations) = (given.list("degrees"), given.list("durations"));
        if degrees.len() != durations.len() {
            return Err(given.undefined(Undefined::UnequalLists));
        }
        let profile = Profile(degrees.iter().copied().zip(durations.iter().copied()).collect());
        let p = given.processors;
        let others =
            [("bound", profile.bound(p)), ("mean_parallelism", profile.mean_parallelism())];
        Ok(given.speedup(profile.time(1.0) / profile.time(p), &others))
    },
};

/// Each phase's degree of parallelism, and its duration on unlimited processors.
#[derive(Debug, Clone)]
pub struct Profile(pub Vec<(f64, f64)>);

impl Profile {
    /// Takes a phase's work to divide evenly among the processors that it can use.
    pub fn time(&self, processors: f64) -> f64 {
        self.0.iter().map(|(degree, duration)| degree * duration / degree.min(processors)).sum()
    }

    pub fn mean_parallelism(&self) -> f64 {
        self.time(1.0) / self.time(f64::INFINITY)
    }

    pub fn bound(&self, processors: f64) -> f64 {
        let serial: f64 = self.0.iter().filter(|phase| phase.0 == 1.0).map(|phase| phase.1).sum();
        self.mean_parallelism().min(amdahl::speedup(serial / self.time(1.0), processors))
    }
}
