//! The options of `fit`, and the errors from validating them against a run.

use std::collections::BTreeSet;

use record::{Metric, Run, Topology};

use super::{curves::Curve, extrapolation::Calibration, results::Goal};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options {
    /// Processor counts to forecast.
    pub predict: Vec<f64>,
    pub goal: Goal,
    /// Only these series; all if empty.
    pub series: Vec<String>,
    /// Only these sizes; all if empty.
    pub sizes: Vec<u64>,
    /// The machine that was measured; replaces the topology that the run stores.
    pub topology: Option<Topology>,
    pub calibration: Calibration,
}

#[derive(Debug, PartialEq)]
pub enum FitError {
    UnknownSeries {
        name: String,
        known: Vec<String>,
    },
    UnknownSize {
        size: u64,
        known: BTreeSet<u64>,
    },
    NoTimings,
    /// A deadline, or else a price, was given for a series that has no seconds.
    NeedsSeconds {
        deadline: bool,
        series: String,
        metric: Metric,
    },
}

impl Options {
    /// The curves that were asked for.
    pub(super) fn select_curves<'a>(
        &self,
        run: &Run,
        mut curves: Vec<Curve<'a>>,
    ) -> Result<Vec<Curve<'a>>, FitError> {
        let known: Vec<String> = run.header.plan.series.iter().map(|s| s.name.clone()).collect();
        if let Some(name) = self.series.iter().find(|name| !known.contains(name)) {
            return Err(FitError::UnknownSeries { name: name.clone(), known });
        }
        curves.retain(|curve| self.series.is_empty() || self.series.contains(&curve.series.name));
        if curves.is_empty() {
            return Err(FitError::NoTimings);
        }
        let known: BTreeSet<u64> = curves.iter().filter_map(|curve| curve.size).collect();
        if let Some(&size) = self.sizes.iter().find(|size| !known.contains(size)) {
            return Err(FitError::UnknownSize { size, known });
        }
        if !self.sizes.is_empty() {
            curves.retain(|curve| curve.size.is_some_and(|size| self.sizes.contains(&size)));
        }
        let deadline = self.goal.deadline_seconds.is_some();
        match curves.iter().map(|curve| curve.series).find(|series| series.metric != Metric::Time) {
            Some(series) if deadline || self.goal.price.is_some() => {
                let (metric, series) = (series.metric, series.name.clone());
                Err(FitError::NeedsSeconds { deadline, series, metric })
            }
            _ => Ok(curves),
        }
    }
}
