//! Why a cell has no label, no timing or a gain, and what weakens a run. `report` words them, and
//! each `code` is stable in the JSON.

use record::{Disturbance, Variant};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::program::FlawKind;

/// Why a cell is unresolved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", tag = "code")]
pub enum Doubt {
    RunDisturbed,
    FewBlocks {
        blocks: usize,
    },
    /// Too few blocks, in a layout that a virtual machine's host gave only part of the time.
    SeldomLayout {
        blocks: usize,
    },
    TooWide,
    /// It looked superlinear, but the blocks that were taken to test that did not agree.
    Unconfirmed,
    FasterClock {
        ratio: f64,
    },
    /// SMT contention slowed one side more than the other, by enough to change the label.
    SharedCores,
    FlawedTiming {
        flaw: FlawKind,
    },
    /// A table's cell fails the test over all cells.
    Lucky,
    /// Fractional loads come from watching a system, and such rows scatter beyond any tolerance.
    Observed,
    /// The baseline's standard deviation over its mean could explain the result.
    BaselineScatters {
        share: f64,
    },
    /// The parallel program on one processor beats the serial one by about as much.
    SlowBaseline,
    /// The whole curve is above the line, as one slow timing of the baseline would put it.
    OneBaselineTiming {
        baseline: f64,
    },
    /// The gain is within the scatter of the curve.
    OneTiming {
        baseline: f64,
        team: f64,
    },
}

/// Why a planned cell has no timing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", tag = "code")]
pub enum Absence {
    StayedDisturbed {
        disturbance: Disturbance,
    },
    RunDisturbed,
    NoTime,
    /// `message` is the one that the run stored.
    Failed {
        message: String,
    },
}

/// The time that went into blocks which could not be used.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TimeLost {
    pub share: f64,
    /// The disturbance that took most.
    #[serde(rename = "code")]
    pub chiefly: Disturbance,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", tag = "code")]
pub enum Warning {
    TimeLost {
        lost: TimeLost,
    },
    /// `shared` of the `cells` were measured under SMT contention.
    SharedCores {
        shared: usize,
        cells: usize,
    },
    /// The host moved the CPUs, and the samples were too long to sort by layout.
    MixedLayouts,
    /// `message` is the first one that the run stored.
    CountersFailed {
        samples: usize,
        message: String,
    },
    FewBlocks {
        short: usize,
        cells: usize,
    },
    OtherClock {
        ratio: f64,
    },
    Unoptimised,
    /// `message` is the first one that the run stored.
    NotSampled {
        message: String,
    },
    /// `message` is the first reason that the run stored.
    CopiesSkipped {
        message: String,
    },
    /// At the first cell that shows it, and at so many `others`.
    FlawedTiming {
        flaw: FlawKind,
        size: Option<u64>,
        processors: f64,
        others: usize,
    },
}

/// What the cause of a gain rests on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    /// The cell's own.
    pub efficiency: f64,
    #[serde(flatten)]
    pub experiment: Experiment,
    /// Null where no cache's capacity is near the footprint.
    pub capacity: Option<Capacity>,
    /// No capacity explains the gain, and the threads read the same data under one last-level cache.
    pub shares_cache: bool,
    /// Set where no cause is known, and the working set is near the capacity of the last-level cache.
    pub near_capacity: Option<NearCapacity>,
}

/// A gain near the capacity of a cache that the whole team shares, and so has no more of.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NearCapacity {
    pub level: u8,
    /// As the probe measured it, or else as the topology gives it.
    pub capacity_bytes: f64,
    /// Predicted from the baseline's curve: the efficiency if the other cores' private caches add to
    /// that capacity, as under a non-inclusive cache. Null without a smaller size to give the slope.
    pub efficiency_from_private_caches: Option<f64>,
}

/// In each, `to` is the efficiency with the cause taken away.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", tag = "code")]
pub enum Experiment {
    PerWork {
        work_ratio: f64,
        unit: Option<String>,
        to: f64,
    },
    WeightedCores {
        to: f64,
    },
    /// The same cell in a layout whose threads share fewer caches.
    SeparateCaches {
        to: f64,
    },
    GainRemoved {
        control: Variant,
        to: f64,
    },
    WithinNoise {
        control: Variant,
        to: f64,
    },
    GainKept {
        control: Variant,
        to: f64,
    },
    NoControl,
}

/// A footprint against a cache level of which the team has more than the baseline.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Capacity {
    pub level: u8,
    pub bytes: f64,
    pub instances: usize,
    pub overflows_one: bool,
    pub fits_all: bool,
}
