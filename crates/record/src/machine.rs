use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Topology, named_enum};

/// The hardware and system of a run. Run folders get published, so nothing here names the host
/// or the user.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Machine {
    pub cpu_model: String,
    /// As CPUID gives it, such as `GenuineIntel` or `AuthenticAMD`, or `Arm`; empty where unknown.
    pub vendor: String,
    pub family: Option<u32>,
    pub model: Option<u32>,
    pub origin: Origin,
    pub virtual_machine: bool,
    pub os_release: Option<String>,
    /// The cpufreq governor, where the system has one.
    pub governor: Option<String>,
    /// The cgroup's CPU quota, in CPUs.
    pub cpu_quota: Option<f64>,
    /// Of a small page and of a huge one.
    pub page_bytes: Option<[u64; 2]>,
    pub topology: Topology,
    pub counters: CounterSet,
}

impl Machine {
    /// Parts of one family and model differ in clock, and a guest's name may be as vague as `AMD EPYC`.
    pub fn cpu_identity(&self) -> (&str, Option<u32>, Option<u32>) {
        (&self.cpu_model, self.family, self.model)
    }
}

named_enum! {
    /// Where a machine's figures come from. Anything but `measured` must be marked in reports.
    #[derive(Default)]
    Origin {
        #[default]
        Measured = "measured",
        TopologyFile = "topology-file",
        Simulated = "simulated",
        Emulated = "emulated",
    }
}

impl Origin {
    /// Whether superlin ran on the machine, and so knows its limits.
    pub fn is_a_host(self) -> bool {
        matches!(self, Self::Measured | Self::Emulated)
    }
}

named_enum! {
    /// What is counted. Each means the same on every vendor.
    Counter {
        Cycles = "cycles",
        Instructions = "instructions",
        /// Lines brought into the L1 data cache.
        L1Misses = "l1-misses",
        /// Lines brought into L2.
        L2Misses = "l2-misses",
        /// Lines or loads that memory served.
        L3Misses = "l3-misses",
        /// Cycles stalled on a load.
        MemoryStalls = "memory-stalls",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CounterSet {
    /// Counters that passed their trial on a known loop.
    pub events: Vec<Event>,
    pub absent: Vec<AbsentCounters>,
    /// Software clocks stood in for every event, so the counts say nothing of the hardware.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stand_ins: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Event {
    pub counter: Counter,
    /// The event as `perf stat -e` takes it; a sum of events is joined by `+`.
    pub name: String,
}

/// Counters that are missing for one reason.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AbsentCounters {
    pub counters: Vec<Counter>,
    pub reason: String,
}

/// The program that took the samples.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Build {
    pub version: String,
    pub compiler: String,
    pub optimised: bool,
    /// The vector instructions chosen at run time, such as `AVX-512`.
    pub vector: String,
    /// A hash of the executable, which tells two builds of one version apart.
    pub fingerprint: String,
}
