use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A value with its 95% interval. The ends are null where the data allow no interval.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Estimate {
    pub estimate: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl Estimate {
    /// With all of its interval, if it has one.
    pub fn is_below(&self, limit: f64) -> bool {
        self.high.unwrap_or(self.estimate) < limit
    }

    pub fn point(estimate: f64) -> Self {
        Self { estimate, low: None, high: None }
    }

    pub fn within(estimate: f64, low: f64, high: f64) -> Self {
        Self { estimate, low: Some(low), high: Some(high) }
    }

    pub fn interval(&self) -> Option<(f64, f64)> {
        self.low.zip(self.high)
    }

    /// Applies a function that only rises or only falls.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let estimate = function(self.estimate);
        match self.interval().map(|(low, high)| (function(low), function(high))) {
            Some((a, b)) => Self::within(estimate, a.min(b), a.max(b)),
            None => Self::point(estimate),
        }
    }
}
