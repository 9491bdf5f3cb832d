//! Warnings and notes about a fit. `report` formats each message, and the JSON gives its code.

use serde::Serialize;

use super::core_counts::Boundary;

/// What was left out.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(tag = "code", rename_all = "kebab-case")]
pub enum Warning {
    Copies,
    OneCount { lone: usize },
}

/// What speedup is measured against.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(tag = "code", rename_all = "kebab-case")]
pub enum BaselineKind {
    Fewest {
        processors: f64,
    },
    Separate {
        name: Option<String>,
    },
    /// The best law at a load of 1.
    #[default]
    Fitted,
}

/// Warnings about the reliability of the forecasts.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(tag = "code", rename_all = "kebab-case")]
pub enum FitWarning {
    OneCount,
    /// Too few counts for an interval.
    Untested {
        counts: usize,
    },
    Poor {
        error: f64,
    },
    StillRising,
    /// The time at the largest count is `ratio` times its forecast from the smaller counts.
    AbruptSlowdown {
        processors: f64,
        ratio: f64,
    },
    /// A forecast exceeds `processors`, the last count before `boundary`, and no measurement does.
    Boundary {
        boundary: Boundary,
        processors: f64,
    },
}

/// What limits one law's fit. The first three rule the law out.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(tag = "code", rename_all = "kebab-case")]
pub enum Note {
    Superlinear {
        processors: f64,
    },
    NegativeTime {
        processors: f64,
    },
    /// The law is about a gain in efficiency, and the curve shows none.
    NoGain,
    HeldAtZero {
        parameter: &'static str,
    },
    /// It cannot be distinguished from `twin`, or else from zero.
    Indistinct {
        parameter: &'static str,
        twin: Option<&'static str>,
    },
    FixedLatency,
    FittedOnThroughput,
    NoPairOfRuns,
}
