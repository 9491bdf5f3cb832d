use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Formula, FormulaError, is_default, named_enum, size_where};

/// One thing that is timed: a kernel, a command, or one series of an imported table.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Series {
    pub name: String,
    /// What it does and what N counts, in a few words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    /// It has no cause for a gain, so a superlinear label on it would show the method to be wrong.
    #[serde(skip_serializing_if = "is_default")]
    pub is_control: bool,
    /// What a sample's `work` counts, such as `flop` or `node`.
    pub work_unit: Option<String>,
    /// Work of the whole problem, where the size fixes it.
    pub work: Option<Formula>,
    pub footprint: Option<Footprint>,
    /// The footprint was fitted to a program's measured memory, and not declared.
    #[serde(skip_serializing_if = "is_default")]
    pub footprint_is_inferred: bool,
    /// What stands for `{param}` in the program's command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub param: Option<String>,
    /// Controls that can be run besides the plain variant.
    pub controls: Vec<Variant>,
    /// The two sides do different work, as on a new problem that every pass draws. Speedup is
    /// then the ratio of summed times over the same instances.
    pub random_instances: bool,
    /// A pass walks down the columns of an N x N matrix of 8-byte numbers, so some sizes
    /// overload a few cache sets.
    pub walks_columns: bool,
    pub scaling: Scaling,
    pub metric: Metric,
    /// What p counts.
    #[serde(skip_serializing_if = "is_default")]
    pub counted: Counted,
    pub baseline: Baseline,
    /// For each size, the baseline's standard deviation over its mean, where a table states it in
    /// place of the single runs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub baseline_scatter: Vec<(Option<u64>, f64)>,
    /// Sizes to start from; empty if the series has no size.
    pub sizes: Vec<u64>,
    /// Gives each team one size in place of all `sizes`. Here `n` is the team's processors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size_by_team: Option<Formula>,
    /// The largest of `sizes` that each team of the plan measures; empty if all teams measure all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub max_size_by_team: Vec<u64>,
}

impl Series {
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub fn size_of_team(&self, processors: f64) -> Option<u64> {
        Some(self.size_by_team.as_ref()?.at(processors).round() as u64)
    }

    pub fn bytes_at(&self, size: Option<u64>) -> Option<f64> {
        Some(self.footprint.as_ref()?.bytes(size? as f64))
    }
}

/// The bytes that a pass touches.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Footprint {
    /// Divided among the threads.
    pub split: Formula,
    /// Read in full by every thread.
    pub shared: Formula,
    pub reuse: Reuse,
}

impl Footprint {
    pub fn new(split: &str, shared: &str, reuse: Reuse) -> Result<Self, FormulaError> {
        Ok(Self { split: split.parse()?, shared: shared.parse()?, reuse })
    }

    pub fn bytes(&self, size: f64) -> f64 {
        self.bytes_of_share(size, 1.0)
    }

    /// Bytes touched by the threads that do `share` of the work, such as those under one cache.
    pub fn bytes_of_share(&self, size: f64, share: f64) -> f64 {
        self.split.at(size) * share + self.shared.at(size)
    }

    /// The size whose whole footprint is `bytes`.
    pub fn size_for(&self, bytes: f64) -> f64 {
        size_where(|size| self.bytes(size), bytes)
    }
}

named_enum! {
    /// How often an element is used while it could stay cached: c in Ristov et al.
    Reuse {
        /// c = 1: every pass reads cold data.
        Once = "once",
        /// c is the number of passes, as in an iterative solver.
        EveryPass = "every-pass",
        /// c = N within one pass.
        WithinPass = "within-pass",
    }
}

named_enum! {
    #[derive(Default)]
    Side {
        Baseline = "baseline",
        #[default]
        Team = "team",
    }
}

named_enum! {
    /// The kernel itself, or a control that removes one cause from it.
    #[derive(Default)]
    Variant {
        #[default]
        Plain = "plain",
        /// The same instructions with every operand folded into half of L1.
        Twin = "twin",
        /// Thread t starts at t/p of the shared operand, so that no thread fetches for another.
        Staggered = "staggered",
        /// Each thread has its own copy of the shared operand.
        PrivateCopy = "private-copy",
        /// Rows are padded so that a column spreads over all cache sets.
        Padded = "padded",
        /// Rayon's work stealing in place of the static split.
        Stealing = "stealing",
        /// The baseline is a tuned library, which gives the absolute speedup.
        Library = "library",
        /// The whole problem, where the plain variant times a slice of it.
        Whole = "whole",
/// A program's executions under the sampler, whose times count for nothing.
Sampled = "sampled",
/// The team's CPUs each run a program's baseline, which leaves what the hardware costs.
Copies = "copies",
/// A program's baseline gets the size whose footprint is one thread's share.
Share = "share",
    }
}

named_enum! {
    #[derive(Default)]
    Scaling {
        /// Both sides solve the same problem.
        #[default]
        Strong = "strong",
        /// The work grows in proportion to the processors, so the ideal time stays the same.
        Weak = "weak",
    }
}

named_enum! {
    /// What the source reported. A throughput is stored as its reciprocal in `seconds`.
    #[derive(Default)]
    Metric {
        #[default]
        Time = "time",
        /// Times whose unit the source does not give: ratios hold, and no unit may be shown.
        UnitlessTime = "unitless-time",
        Throughput = "throughput",
    }
}

named_enum! {
    /// What a series' count counts, so that reports and advice can call it that.
    #[derive(Default)]
    Counted {
        /// Cores, threads or ranks.
        #[default]
        Processors = "processors",
        Nodes = "nodes",
        Gpus = "gpus",
    }
}

impl Counted {
    /// The singular, as in `node-hours`. None for processors, which the team names more exactly.
    pub const fn noun(self) -> Option<&'static str> {
        match self {
            Self::Processors => None,
            Self::Nodes => Some("node"),
            Self::Gpus => Some("GPU"),
        }
    }
}

/// What speedup is measured against.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", tag = "kind")]
pub enum Baseline {
    /// The same code on one thread, taking turns among the team's fastest cores.
    #[default]
    OneThread,
    /// The same code on one CPU that the user named.
    Cpu { cpu: u32 },
    /// Another program, or a table's separate serial timing.
    Separate { name: String },
    /// A table's row with the fewest processors, taken as perfectly efficient.
    FewestProcessors,
}
