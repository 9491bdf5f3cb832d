use record::{Series, Side, Team, Topology, Variant};

/// One side of one block.
pub struct Case<'a> {
    pub topology: &'a Topology,
    pub series: &'a Series,
    pub team: &'a Team,
    pub size: f64,
    pub variant: Variant,
    pub side: Side,
    /// The team's CPUs, or the baseline's one.
    pub cpus: &'a [u32],
    /// Over that of one busy core.
    pub clock: f64,
}

/// One pass without noise.
#[derive(Clone, Default)]
pub struct Truth {
    /// Each thread's own time.
    pub thread_seconds: Vec<f64>,
    pub barrier_seconds: f64,
    pub work: f64,
    /// Lines that miss L1, L2 and L3, over all threads.
    pub misses: [f64; 3],
    /// The times and the work are means over instances that scatter.
    pub random_instances: bool,
}

impl Truth {
    /// A pass of 20 µs on one thread, with the given efficiency on the team at equal clock.
    pub fn with_efficiency(case: &Case, efficiency: f64) -> Self {
        let seconds =
            if case.side == Side::Team { 2e-5 / efficiency / case.cpus.len() as f64 } else { 2e-5 };
        Self {
            thread_seconds: vec![seconds / case.clock; case.cpus.len()],
            work: 1e5,
            ..Self::default()
        }
    }

    pub fn seconds(&self) -> f64 {
        self.thread_seconds.iter().copied().fold(0.0, f64::max) + self.barrier_seconds
    }
}
