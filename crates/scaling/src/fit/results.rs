//! What `fit` says, as plain data. `report` adds the sentences, to text and JSON alike.

use std::collections::BTreeMap;

use record::{Counted, Layout, Metric, Scaling, named_enum};
use serde::{Serialize, Serializer};

use analysis::{Estimate, Label};

use super::warnings::{BaselineKind, FitWarning, Note, Warning};

/// Relative differences this small are rounding.
pub(super) const ROUNDING: f64 = 1e-9;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Fits {
    /// Sorted by series, layout and size.
    pub fits: Vec<Fit>,
    /// One for each series and layout that was timed at several sizes.
    pub sizes: Vec<SizeStudy>,
    #[serde(rename = "warning_codes")]
    pub warnings: Vec<Warning>,
}

/// The laws fitted to one curve of time against processors.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Fit {
    pub series: String,
    /// In weak scaling, the size on the smallest count.
    pub size: Option<u64>,
    pub layout: Option<Layout>,
    pub metric: Metric,
    pub scaling: Scaling,
    /// What `threads`, `cores` and `core_hours` count.
    pub counted: Counted,
    #[serde(rename = "baseline_code")]
    pub baseline: BaselineKind,
    /// Like every `seconds` here, it is in the source's own unit if `metric` is `unitless-time`,
    /// and the reciprocal of a throughput.
    pub baseline_seconds: f64,
    pub points: Vec<Measured>,
    pub karp_flatt: Option<Trend>,
    /// A program's largest measured loss, if that is not serial work. A law's serial term then
    /// only stands in for it.
    pub other_loss: Option<analysis::program::LossPart>,
    /// The law that describes the curve best; null with fewer than two processor counts.
    pub best: Option<&'static str>,
    /// Even that model misses the measured times, so the decision uses those alone.
    pub poor: bool,
    pub models: BTreeMap<&'static str, ModelFit>,
    pub basis: Basis,
    pub forecasts: Vec<Forecast>,
    pub decision: Option<Decision>,
    /// Processor counts that would help the fit most; empty if it needs none.
    pub measure_next: Vec<u64>,
    #[serde(rename = "note_codes")]
    pub notes: Vec<FitWarning>,
    /// Both the ranks and their threads vary.
    #[serde(skip)]
    pub nested: bool,
    /// Forecasts at many counts, for plots; sorted by threads first if `nested`.
    #[serde(skip)]
    pub curve: Vec<Forecast>,
}

named_enum! {
    /// What the forecasts and the advice rest on.
    #[derive(Default)]
    Basis {
        Law = "law",
        /// The measured times, with their last doubling extrapolated.
        #[default]
        Trend = "trend",
    }
}

/// How the processors divide into ranks and their threads.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Split {
    #[serde(serialize_with = "count")]
    pub ranks: f64,
    #[serde(serialize_with = "count")]
    pub threads: f64,
}

impl Split {
    pub const ONE: Self = Self { ranks: 1.0, threads: 1.0 };

    pub(super) fn new(ranks: u32, processors: f64) -> Self {
        Self { ranks: ranks.into(), threads: processors / f64::from(ranks) }
    }

    pub fn processors(self) -> f64 {
        self.ranks * self.threads
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Measured {
    #[serde(flatten)]
    pub at: Forecast,
    /// Repetitions, or blocks of a measured run.
    pub samples: usize,
    /// The cell's label in `report`; null for the baseline.
    pub label: Option<Label>,
    /// p T(p) - T(1), for the same work.
    pub overhead_seconds: f64,
    pub karp_flatt: Option<Estimate>,
}

/// Performance on one count of processors.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Forecast {
    /// p: all threads of all ranks, or a load.
    #[serde(serialize_with = "count")]
    pub threads: f64,
    pub split: Split,
    pub seconds: Estimate,
    /// The best law's time, with the interval that holds if that law is the true one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds_within_model: Option<Estimate>,
    /// Only where the source gave throughput.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub throughput: Option<Estimate>,
    /// The scaled speedup in weak scaling.
    pub speedup: Estimate,
    pub efficiency: Estimate,
    /// Outside the counts that were measured.
    pub extrapolated: bool,
}

named_enum! {
    /// How the Karp-Flatt serial fraction changes with p.
    Trend {
        Steady = "steady",
        Rising = "rising",
        Falling = "falling",
        Negative = "negative",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct ModelFit {
    /// Costs are fractions of the time on one processor, `t1`; for throughput that is 1/`gamma`.
    #[serde(flatten)]
    pub parameters: BTreeMap<&'static str, Estimate>,
    pub verdict: Verdict,
    /// Root mean square of the relative errors at the measured counts.
    pub error: Option<f64>,
    /// The same at counts that were left out of the fit.
    pub cross_validation_error: Option<f64>,
    /// The fractions of ranks and of threads by Tang's Algorithm 1, for the two-level laws.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub algorithm_1: Option<[f64; 2]>,
    #[serde(rename = "note_codes")]
    pub notes: Vec<Note>,
}

named_enum! {
    #[derive(Default)]
    Verdict {
        Best = "best",
        /// The data do not rule it out.
        Plausible = "plausible",
        /// Another model fits clearly better, or as well with less.
        Worse = "worse",
        /// The law cannot take the data's shape.
        CannotFit = "cannot-fit",
        #[default]
        TooFewPoints = "too-few-points",
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Goal {
    pub min_efficiency: Option<f64>,
    pub deadline_seconds: Option<f64>,
    /// Of one core-hour.
    pub price: Option<f64>,
}

named_enum! {
    Rule {
        Fastest = "fastest",
        Largest = "largest",
        Cheapest = "cheapest",
        /// The least cost x time.
        BestValue = "best-value",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Decision {
    pub goal: Goal,
    /// Which of the runs that meet the goal is chosen.
    #[serde(rename = "rule_code")]
    pub rule: Rule,
    /// If false, no count meets the goal and the choice is the one that comes nearest.
    pub met: bool,
    #[serde(flatten)]
    pub choice: Choice,
    /// The best count that meets the goal over its whole interval, if the choice does not.
    pub safe: Option<Choice>,
    pub cheapest: Choice,
    pub fastest: Choice,
    /// The most cores that were considered.
    pub searched_to: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Choice {
    pub cores: u64,
    #[serde(flatten)]
    pub forecast: Forecast,
    /// Null unless the times have a unit.
    pub core_hours: Option<Estimate>,
    pub cost: Option<Estimate>,
}

/// How the size must grow with the processors, interpolated between measured sizes.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SizeStudy {
    pub series: String,
    pub layout: Option<Layout>,
    pub counted: Counted,
    /// What isoefficiency holds.
    pub efficiency: f64,
    /// Iso-time and iso-memory start from this size on the smallest count.
    pub reference_size: u64,
    /// If false, the footprint is unknown and memory is taken to grow as the size.
    pub footprint_known: bool,
    /// k in: the isoefficiency size grows as p^k.
    pub isoefficiency_exponent: Option<f64>,
    pub rows: Vec<SizeRow>,
}

/// A size is null where it lies outside those measured.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SizeRow {
    #[serde(serialize_with = "count")]
    pub threads: f64,
    /// The least size that reaches the efficiency.
    pub isoefficiency_size: Option<f64>,
    /// Even the smallest measured size reaches it.
    pub efficient_from_smallest: bool,
    pub iso_time_size: Option<f64>,
    pub iso_memory_size: f64,
    /// The time at that size, over the time at the start.
    pub iso_memory_time_ratio: Option<f64>,
    /// The measured size with the highest efficiency.
    pub best_size: u64,
    pub best_efficiency: f64,
    /// In the series' unit of work if it declares its work, else in size.
    pub best_work_per_core: f64,
}

/// Writes 64 and not 64.0, which typed readers refuse as an integer.
fn count<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if value.fract() == 0.0 {
        serializer.serialize_u64(*value as u64)
    } else {
        serializer.serialize_f64(*value)
    }
}
