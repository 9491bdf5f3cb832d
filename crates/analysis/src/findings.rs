//! What an analysis says, as plain data. This is the JSON that users' scripts read.

use std::collections::BTreeMap;

pub use record::Estimate;
use record::{Counter, Disturbance, Layout, Variant, named_enum};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    compare::{Measures, Ratio},
    reasons::{Absence, Doubt, Evidence, NearCapacity, TimeLost, Warning},
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Findings {
    /// Sorted by series, team and size.
    pub cells: Vec<Cell>,
    /// Neighbouring cells with one label, along the size for a fixed team.
    pub regions: Vec<Region>,
    /// The same along the processors for a fixed size and layout.
    pub thread_regions: Vec<ThreadRegion>,
    /// Regions that are superlinear only at equal clock. Their figures are those at equal clock.
    #[serde(default)]
    pub regions_hidden_by_clock: Vec<Region>,
    /// Teams that a virtual machine's host did not always put where the topology says.
    #[serde(default)]
    pub host_layouts: Vec<crate::host_layouts::HostLayouts>,
    /// Each later value of a program's `--param` over the first.
    #[serde(default)]
    pub variants: Vec<VariantRatios>,
    /// Made without any parallel timing of the series.
    pub prediction: Option<Prediction>,
    /// The tolerance d that the labels used.
    pub tolerance: f64,
    /// Why nothing can be concluded. Every cell is then unresolved.
    #[serde(rename = "too_disturbed_detail")]
    pub too_disturbed: Option<TimeLost>,
    /// Samples that the estimates rest on.
    pub samples_used: usize,
    /// Samples set aside, by the evidence against them.
    pub samples_discarded: BTreeMap<Disturbance, usize>,
    /// Planned cells with no timing, such as those that did not fit the budget.
    pub skipped: Vec<Missing>,
    /// Cells whose program failed.
    pub failed: Vec<Missing>,
    /// Things that weaken the result.
    #[serde(rename = "warnings_detail")]
    pub warnings: Vec<Warning>,
}

/// One value of a program's `--param` over the first, from executions that took turns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct VariantRatios {
    #[serde(flatten)]
    pub curve: Curve,
    pub size: Option<u64>,
    /// The first value's series.
    pub against: String,
    pub pairs: usize,
    pub ratios: Measures<Ratio>,
}

/// Which curve of speedup against size something belongs to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Curve {
    pub series: String,
    /// Threads of each rank or copy.
    pub threads: u32,
    pub ranks: u32,
    pub copies: u32,
    /// p: the product of the three counts, or a fractional load.
    pub processors: f64,
    pub layout: Option<Layout>,
    /// Other layouts that this curve stands for.
    pub coincides: Vec<Layout>,
    /// Where a virtual machine's host chose the layout: the last-level caches that the team spanned.
    pub host_caches: Option<u32>,
}

impl Curve {
    pub fn new(series: &record::Series, team: &record::Team) -> Self {
        Self {
            series: series.name.clone(),
            threads: team.threads,
            ranks: team.ranks,
            copies: team.copies,
            processors: team.processors(),
            layout: team.layout,
            coincides: team.coincides.clone(),
            host_caches: team.host_caches,
        }
    }
}

named_enum! {
    #[derive(Default)]
    Label {
        Superlinear = "superlinear",
        Linear = "linear",
        Sublinear = "sublinear",
        #[default]
        Unresolved = "unresolved",
    }
}

named_enum! {
    Cause {
        LessWork = "less-work",
        SharedCache = "shared-cache",
        MoreCache = "more-cache",
        MemoryOther = "memory-other",
        Heterogeneous = "heterogeneous",
        Unexplained = "unexplained",
    }
}

/// Why something is superlinear. All null for anything else.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Explanation {
    pub cause: Option<Cause>,
    /// The cache level of a `more-cache` cause.
    pub cause_level: Option<u8>,
    /// The cause is inferred from sizes alone, since its control was not run or did not show it.
    pub cause_is_likely: bool,
    #[serde(rename = "evidence_detail")]
    pub evidence: Option<Evidence>,
}

impl Explanation {
    /// Set where the gain has no known cause, and lies near the capacity of the last-level cache.
    pub fn get_near_capacity(&self) -> Option<&NearCapacity> {
        self.evidence.as_ref()?.near_capacity.as_ref()
    }

    /// The cache level that causes the gain, or near whose capacity it lies.
    pub fn get_cache_level(&self) -> Option<u8> {
        self.cause_level.or(self.get_near_capacity().map(|near| near.level))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cell {
    #[serde(flatten)]
    pub curve: Curve,
    pub size: Option<u64>,
    /// The whole footprint.
    pub bytes: Option<f64>,
    /// The team's time for the whole problem, also where a slice of it was timed.
    pub seconds: f64,
    pub baseline_seconds: f64,
    /// More than 1 where a table starts above one processor. That row counts as E = 1.
    pub baseline_processors: f64,
    /// Units of the series' work per second; executions per second if it counts no work.
    pub rate: Estimate,
    pub baseline_rate: Estimate,
    pub speedup: Estimate,
    pub efficiency: Estimate,
    pub label: Label,
    /// Sublinear, and slower than the baseline over its whole interval.
    pub slowdown: bool,
    /// Why the label is `unresolved`.
    #[serde(rename = "doubt_detail")]
    pub doubt: Option<Doubt>,
    /// Independent units behind the interval: blocks, or a table's repetitions.
    pub blocks: usize,
    #[serde(flatten)]
    pub explanation: Explanation,
    #[serde(flatten)]
    pub details: Details,
}

impl Cell {
    /// Whether it was measured under SMT contention.
    pub fn is_contended(&self) -> bool {
        self.details.shared_cores.is_some()
    }
}

/// What only a cell that superlin timed can have. All null for a table's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Details {
    /// Where the two sides do different work.
    pub by_work: Option<ByWork>,
    pub condition: Option<Condition>,
    /// Null where nothing was counted; the machine's record says why.
    pub counters: Option<Vec<Counted>>,
    pub controls: Vec<Control>,
    /// For a kernel's sublinear cell, and for any cell of a program.
    pub loss: Option<Loss>,
    /// The team's clock over the baseline's.
    pub clock_ratio: Option<f64>,
    /// The baseline's clock, as the time of a fixed chain of instructions. Only comparisons need it.
    #[serde(skip)]
    pub chain_ns: Option<f64>,
    /// The rates and the efficiency with their standard errors and degrees of freedom, which
    /// comparisons need. A table's cell has them too.
    #[serde(skip)]
    pub log_estimates: Option<Measures<crate::interval::LogEstimate>>,
    /// Derived, not timed: E if the team's cores had kept the baseline's clock. It errs towards E.
    pub efficiency_at_equal_clock: Option<Estimate>,
    /// Set if it was measured under SMT contention: the factor by which that slowed the probe on the
    /// team's cores.
    pub shared_cores: Option<f64>,
    /// For unequal cores: S over the sum of their speeds relative to the baseline's core.
    pub speed_weighted_efficiency: Option<f64>,
    /// The cache level in which a column of this size overloads a few sets.
    pub conflict_level: Option<u8>,
    /// For a program: where its time goes, the largest first.
    pub functions: Vec<crate::program::Function>,
    /// For a user's program.
    pub program: Option<crate::program::Program>,
    /// Predicted, not measured.
    pub predicted_efficiency: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ByWork {
    /// The ratio of speeds: work per second of the team over that of the baseline.
    pub speedup: Estimate,
    pub efficiency: Estimate,
    pub label: Label,
    /// The baseline's work over the team's: the efficiency by counted work alone.
    pub work_ratio: Estimate,
}

/// MC_s > p MC_p + epsilon CC_p, for the whole problem. With MC = T - CC this restates S > p, so
/// it says where a gain came from and does not test the label.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Condition {
    pub cc_s: f64,
    pub mc_s: f64,
    pub cc_p: f64,
    pub mc_p: f64,
    pub epsilon: f64,
    pub epsilon_low: Option<f64>,
    pub epsilon_high: Option<f64>,
    /// MC_s.
    pub left: f64,
    /// p MC_p + epsilon CC_p.
    pub right: f64,
    pub unit: ConditionUnit,
    pub source: Variant,
    pub verdict: Verdict,
    /// MC_s from counted misses times the probe's miss costs, which owes nothing to the twin.
    pub counted_mc_s: Option<f64>,
    pub counted_mc_p: Option<f64>,
}

named_enum! {
    ConditionUnit {
        Cycles = "cycles",
        Seconds = "seconds",
    }
}

named_enum! {
    Verdict {
        Holds = "holds",
        Fails = "fails",
        /// The whole interval of epsilon lies outside 0..=p.
        NotApplicable = "not-applicable",
    }
}

/// One counter, summed over threads, per unit of work.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Counted {
    pub counter: Counter,
    pub event: String,
    pub baseline: f64,
    pub team: f64,
}

/// The cell with one cause removed. For `library`, `speedup` is the absolute speedup.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Control {
    pub variant: Variant,
    pub speedup: Estimate,
    pub efficiency: Estimate,
    pub rate: Estimate,
    pub baseline_rate: Estimate,
}

/// Shares of the team's core time, which sum to 1 - E. A negative one is a gain.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Loss {
    pub serial: f64,
    pub imbalance: f64,
    pub synchronisation: f64,
    pub communication: f64,
    pub kernel: f64,
    pub memory: f64,
    pub extra_work: f64,
    pub clock: f64,
    /// Parts that could not be told apart; `program.losses` says which.
    pub undivided: f64,
}

impl Loss {
    /// In the order of [`crate::LossKind::ALL`], and then what is undivided.
    pub fn shares(&self) -> [f64; 9] {
        [
            self.serial,
            self.imbalance,
            self.synchronisation,
            self.communication,
            self.kernel,
            self.memory,
            self.extra_work,
            self.clock,
            self.undivided,
        ]
    }

    pub fn of_shares(
        [
            serial,
            imbalance,
            synchronisation,
            communication,
            kernel,
            memory,
            extra_work,
            clock,
            undivided,
        ]: [f64; 9],
    ) -> Self {
        Self {
            serial,
            imbalance,
            synchronisation,
            communication,
            kernel,
            memory,
            extra_work,
            clock,
            undivided,
        }
    }
}

/// Consecutive sizes of one curve that share a label. A superlinear region also includes the
/// unresolved sizes that the curve through their neighbours supports.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Region {
    #[serde(flatten)]
    pub curve: Curve,
    pub label: Label,
    /// The first and last measured size.
    pub from_size: Option<u64>,
    pub to_size: Option<u64>,
    /// Of a superlinear region: the sizes at which the curve crosses 1 + d. Null where the curve ends
    /// first, or its cells there are too far apart, of two strata or at a conflict size.
    pub from_edge: Option<Estimate>,
    pub to_edge: Option<Estimate>,
    pub cells: usize,
    /// The cells that were measured under SMT contention.
    #[serde(default)]
    pub contended_cells: usize,
    /// The cell whose efficiency is furthest from 1 in the label's direction.
    pub peak_size: Option<u64>,
    pub peak_speedup: Estimate,
    pub peak_efficiency: Estimate,
    /// Of a superlinear region: the size of the curve's maximum, between the measured sizes.
    pub located_peak_size: Option<Estimate>,
    /// That of the peak.
    #[serde(flatten)]
    pub explanation: Explanation,
    /// Of a superlinear region that spans cache levels: one part for each, with its own peak and cause.
    #[serde(default)]
    pub parts: Vec<Region>,
}

impl Region {
    /// Its parts, or itself if it has none.
    pub fn list_parts(&self) -> &[Self] {
        if self.parts.is_empty() { std::slice::from_ref(self) } else { &self.parts }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ThreadRegion {
    pub series: String,
    pub size: Option<u64>,
    pub layout: Option<Layout>,
    pub label: Label,
    pub from_threads: f64,
    pub to_threads: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Missing {
    #[serde(flatten)]
    pub curve: Curve,
    pub size: Option<u64>,
    #[serde(rename = "reason_detail")]
    pub reason: Absence,
}

/// Nothing in here is a measurement, except the fields named `measured_`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Prediction {
    pub basis: Basis,
    pub regions: Vec<PredictedRegion>,
    /// E(N, p); empty if the basis is the topology alone.
    pub cells: Vec<PredictedCell>,
    /// The median of |predicted E / measured E - 1| over the cells in predicted regions.
    pub median_error: Option<f64>,
}

named_enum! {
    Basis {
        /// Cache sizes as hwloc claims them.
        Topology = "topology",
        /// Those and the series' measured one-thread curve.
        OneThreadCurve = "one-thread-curve",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PredictedRegion {
    #[serde(flatten)]
    pub curve: Curve,
    pub label: Label,
    /// The cache level that the team has more of.
    pub level: u8,
    pub from_size: u64,
    pub to_size: u64,
    pub peak_efficiency: Option<f64>,
    /// The edges of the measured superlinear region that overlaps this one most.
    pub measured_from_size: Option<u64>,
    pub measured_to_size: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PredictedCell {
    #[serde(flatten)]
    pub curve: Curve,
    pub size: u64,
    pub efficiency: f64,
}
