//! What a comparison says, as plain data. This is the JSON that users' scripts read, in which a
//! `run` is a position in `runs`.

use std::collections::BTreeMap;

use record::Header;
use serde::Serialize;

use super::{Measures, MissingCell, Outcome, Ratio};
use crate::{
    Cell, Curve, Estimate, Explanation, TimeLost, VariantRatios, Warning, probe::MissCost,
};

#[derive(Debug, Clone, Serialize)]
pub struct Comparison {
    /// A ratio within 1 ± this counts as equal.
    pub tolerance: f64,
    pub runs: Vec<Entry>,
    /// The first run that was measured, which the others are set against.
    pub reference: Option<usize>,

    /// One for each other measured run.
    pub summaries: Vec<Summary>,
    /// Every cell that another run has in common with the reference.
    pub cells: Vec<ComparedCell>,
    #[serde(skip)]
    pub unmatched_cells: Vec<MissingCell>,
    pub wins: Vec<Win>,
    pub like_nodes: Vec<LikeNodes>,
}

/// One run, or one topology that stands in for a run.
#[derive(Debug, Clone, Serialize)]
pub struct Entry {
    pub name: String,
    /// Nothing was measured: it has regions, and no rates.
    pub predicted: bool,
    #[serde(flatten)]
    pub header: Header,
    #[serde(rename = "too_disturbed_detail")]
    pub too_disturbed: Option<TimeLost>,
    #[serde(rename = "warnings_detail")]
    pub warnings: Vec<Warning>,
    /// Planned cells that were skipped or failed.
    pub unmeasured: usize,
    /// Those, and the cells of other shards.
    #[serde(skip)]
    pub missing: Vec<MissingCell>,
    pub variants: Vec<VariantRatios>,
    /// Only the superlinear ones.
    pub regions: Vec<ComparedRegion>,
    /// Empty without a probe.
    pub miss_costs: Vec<MissCost>,
    /// The run's own report has these.
    #[serde(skip)]
    pub cells: Vec<Cell>,
}

#[derive(Debug, Clone, Serialize)]
pub struct ComparedRegion {
    #[serde(flatten)]
    pub curve: Curve,
    pub predicted: bool,
    pub from_size: Option<u64>,
    pub to_size: Option<u64>,
    /// What one thread touches: its share of the split data, and all the shared data.
    pub from_bytes_per_core: Option<f64>,
    pub to_bytes_per_core: Option<f64>,
    pub peak_efficiency: Option<Estimate>,
    #[serde(flatten)]
    pub explanation: Explanation,
}

#[derive(Debug, Clone, Serialize)]
pub struct ComparedCell {
    pub run: usize,
    #[serde(flatten)]
    pub curve: Curve,
    pub size: Option<u64>,
    /// One of the two runs lacks this size, and has its value from the sizes around it.
    pub interpolated: bool,
    /// Whether any of the three ratios is higher or lower.
    pub differs: bool,
    pub values: Measures<Estimate>,
    pub reference_values: Measures<Estimate>,
    /// This run's values over the reference's.
    pub ratios: Measures<Ratio>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Summary {
    pub run: usize,
    pub cells: usize,
    pub interpolated: usize,
    pub differing: usize,
    /// Cells of either run that the other has no value for.
    pub unmatched: usize,
    pub verdicts: Measures<BTreeMap<Outcome, usize>>,
    pub series: Vec<SeriesSummary>,
}

#[derive(Debug, Clone, Serialize)]
pub struct SeriesSummary {
    pub series: String,
    pub cells: usize,
    pub differing: usize,
    /// Geometric means over the cells that have enough blocks, if there are any.
    pub ratios: Option<Measures<Ratio>>,
}

/// One layout on one machine.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Contender {
    pub run: usize,
    #[serde(flatten)]
    pub curve: Curve,
}

/// Neighbouring sizes at which the same teams, of one series and count, are shown to be faster.
#[derive(Debug, Clone, Serialize)]
pub struct Win {
    pub from_size: Option<u64>,
    pub to_size: Option<u64>,
    /// The fastest, and any that it is not shown to beat.
    pub ahead: Vec<Contender>,
    pub behind: Vec<Contender>,
    /// The fastest one's rate over the best of those behind, at the size where that is least.
    pub least_margin: Estimate,
    pub greatest_margin: Estimate,
    pub interpolated: bool,
}

/// Three or more runs on one CPU model.
#[derive(Debug, Clone, Serialize)]
pub struct LikeNodes {
    pub runs: Vec<usize>,
    /// Those that have cells to set beside two others'.
    pub judged: usize,
    /// Those that stand apart from the median. If they are half or more, there is no usual node.
    pub odd: Vec<Odd>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Odd {
    pub run: usize,
    pub cells: usize,
    /// Cells that differ from the median node's in the direction of `ratio`.
    pub differing: usize,
    /// Whether it is the baseline's rate that differs, more than the team's.
    pub of_baseline: bool,
    /// Its rate over the median node's, in those cells.
    pub ratio: Ratio,
}
