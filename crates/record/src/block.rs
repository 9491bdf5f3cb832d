use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Counter, ProgramUse, Side, Variant, is_default, named_enum};

/// One (series, size, team). `series` and `team` are positions in the plan.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
pub struct CellId {
    pub series: usize,
    pub team: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
}

/// What a planner asks for: one block of one variant of one cell.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Request {
    pub cell: CellId,
    pub variant: Variant,
    pub stage: Stage,
    /// How often a discarded sample is repeated before the whole block is discarded.
    pub max_sample_retries: u32,
}

/// What a planner tells the sweep to do next.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Action {
    Sample(Request),
    Sleep { seconds: f64 },
    Done,
}

/// A few samples of each side in balanced order on one draw of pages: the independent unit.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Block {
    pub cell: CellId,
    #[serde(skip_serializing_if = "is_default")]
    pub variant: Variant,
    #[serde(skip_serializing_if = "is_default")]
    pub stage: Stage,
    /// Which shard's node took it; 0 in a run that is not sharded.
    #[serde(skip_serializing_if = "is_default")]
    pub node: u32,
    /// Seconds of the sweep that had passed at the block's end, pauses between resumes aside.
    pub at: f64,
    /// Seconds that the block took, with set-up and checks.
    pub cost: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline_cpu: Option<u32>,
    /// Where each side's pages lay; only on machines with several NUMA nodes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page_nodes: Option<PageNodes>,
    #[serde(rename = "pace", skip_serializing_if = "Option::is_none")]
    pub speed_ratios: Option<SpeedRatios>,
    /// Nanoseconds of a fixed chain of instructions on the baseline's core, which show its clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chain_ns: Option<u32>,
    /// Only in format 2: the SMT probe's ratio that was then taken for an uncontended core's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idle_look: Option<f64>,
    /// Why the whole block cannot be used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disturbed: Option<Disturbance>,
    /// Why the cell gives no timing at all, such as a program's exit status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// Of imported times: one unit in the last printed digit as a fraction of the time, by side.
    #[serde(skip_serializing_if = "is_default")]
    pub resolutions: [f64; 2],
    pub samples: Vec<Sample>,
}

impl Block {
    pub fn is_usable(&self) -> bool {
        self.disturbed.is_none() && self.failure.is_none()
    }

    /// Why the cell has no result. A control that fails takes only itself away.
    pub fn cell_failure(&self) -> Option<&str> {
        self.failure.as_deref().filter(|_| self.variant == Variant::Plain)
    }

    /// The last-level caches that each look around the team's clean samples found.
    pub fn caches_found(&self) -> impl Iterator<Item = u32> {
        self.clean(Side::Team).flat_map(|sample| &sample.placements).map(|found| found.caches)
    }

    /// One side's samples that nothing disturbed.
    pub fn clean(&self, side: Side) -> impl Iterator<Item = &Sample> + Clone {
        self.samples.iter().filter(move |sample| sample.side == side && sample.disturbed.is_none())
    }
}

named_enum! {
    #[derive(Default)]
    Stage {
        /// Finds the candidates for a superlinear label.
        Explore = "explore",
        /// Taken after the candidates were fixed, so it can test them.
        #[default]
        Confirm = "confirm",
    }
}

/// One timing, from a common start to the last thread's finish.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sample {
    pub side: Side,
    pub passes: u64,
    /// For all passes together.
    pub seconds: f64,
    /// Units of work done in all passes by all threads, where they were counted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub work: Option<u64>,
    /// Each thread's own nanoseconds in one pass, without its wait at the barrier.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub own_ns: Vec<u64>,
    /// Each thread's counts over all passes. A counter that was not read is absent.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub counters: BTreeMap<Counter, Vec<u64>>,
    /// Why counters that were due are absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uncounted: Option<String>,
    /// On a virtual machine: the clear ones of the looks just before and after a team's sample.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub placements: Vec<Placement>,
    /// For each thread, just before and just after the sample: the time of a loop that fills the
    /// core over that of a loop that does not. Work on an SMT sibling raises it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub smt_probe: Vec<[f64; 2]>,
    /// Only in format 2: the SMT probe's highest ratio over the block's `idle_look`, if above 1.05.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shared_core: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<Box<ProgramUse>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disturbed: Option<Disturbance>,
}

/// Hosts move CPUs every few seconds, so two looks say little about a longer sample between them.
const LONGEST_PLACED_SECONDS: f64 = 1.0;

impl Sample {
    pub fn may_span_moves(&self) -> bool {
        self.program.as_ref().map_or(self.seconds, |used| used.wall_seconds)
            > LONGEST_PLACED_SECONDS
    }

    /// One execution that took `seconds`.
    pub fn single(side: Side, seconds: f64) -> Self {
        Self { side, passes: 1, seconds, ..Self::default() }
    }

    pub fn seconds_per_pass(&self) -> f64 {
        self.seconds / self.passes as f64
    }

    /// The slowest thread's own time as a share of a pass, where the threads' times were kept.
    pub fn slowest_share(&self) -> Option<f64> {
        Some(*self.own_ns.iter().max()? as f64 / (1e9 * self.seconds_per_pass()))
    }
}

/// Where the host had put a team's CPUs at one moment.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Placement {
    /// The last-level caches that the team spanned.
    pub caches: u32,
    /// A line's time from one core to another over its time from memory, for the slowest pair.
    pub handover: f64,
    /// Where that was too slow to tell: the same for lines that the writer had spilled into its
    /// last-level cache, for the least clear pair.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spilled: Option<f64>,
    pub barrier_ns: u32,
}

/// Sampled pages of each side, counted by NUMA node.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PageNodes {
    pub baseline: BTreeMap<u32, u32>,
    pub team: BTreeMap<u32, u32>,
    /// Of the baseline's and of the team's: those that lay away from their thread's node.
    #[serde(default, skip_serializing_if = "is_default")]
    pub remote: [u32; 2],
}

/// The team's cores, all busy, against the baseline's core alone, on loops that touch no memory.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SpeedRatios {
    /// Speed of a chain of dependent instructions: the ratio of clocks.
    pub clock: f64,
    /// Speed of independent instructions, which halves when two CPUs share a core.
    pub issue: f64,
}

impl SpeedRatios {
    /// What is left of the issue ratio once the clocks are taken out.
    pub fn issue_per_clock(self) -> f64 {
        self.issue / self.clock
    }
}

named_enum! {
    /// Evidence against a sample. Its duration is never evidence. Only formats 1 and 2 store
    /// `busy-sibling` and `clock-ramp`. The analysis derives `shared-core` and `host-moved`.
    Disturbance {
        Preempted = "preempted",
        Stolen = "stolen",
        Throttled = "throttled",
        Neighbour = "neighbour",
        Interrupts = "interrupts",
        BusySibling = "busy-sibling",
        ClockRamp = "clock-ramp",
        Migrated = "migrated",
        RemotePages = "remote-pages",
        SharedCore = "shared-core",
        Suspended = "suspended",
        HostMoved = "host-moved",
    }
}
