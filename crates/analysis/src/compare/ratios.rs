//! The ratio of two runs' or variants' values, with its verdict.

use record::{Estimate, named_enum};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

named_enum! {
    Outcome {
        Higher = "higher",
        Lower = "lower",
        /// Shown to be within the tolerance.
        Equal = "equal",
        /// Neither a difference nor its absence was shown.
        Unresolved = "unresolved",
    }
}

impl Outcome {
    pub fn differs(self) -> bool {
        matches!(self, Self::Higher | Self::Lower)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ratio {
    #[serde(flatten)]
    pub ratio: Estimate,
    pub verdict: Outcome,
    /// Both values have the timings that a verdict needs.
    pub is_trusted: bool,
    /// The one-sided p-value against "the ratio is at least 1", before any correction for
    /// multiple comparisons.
    pub p_value_lower: f64,
}

/// Something about each of the three things that are compared.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Measures<T> {
    /// The team's.
    pub rate: T,
    pub baseline_rate: T,
    pub efficiency: T,
}

impl<T> Measures<T> {
    pub fn each(&self) -> [&T; 3] {
        [&self.rate, &self.baseline_rate, &self.efficiency]
    }

    /// From each one's position in [`Self::each`].
    pub(super) fn from_fn(value: impl Fn(usize) -> T) -> Self {
        Self { rate: value(0), baseline_rate: value(1), efficiency: value(2) }
    }
}
