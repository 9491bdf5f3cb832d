//! Forecasts at any count: from the best law if the data confirm it, and otherwise from the trend.

use std::collections::BTreeSet;

use super::{
    core_counts::{Boundary, CoreCounts},
    curves::{Curve, work},
    data::{Data, Row},
    extrapolation::{self, BOUNDARY_CURVATURE, Calibration, DEFAULT_CURVATURE},
    model_selection::Selection,
    results::{Basis, Forecast, Split},
    warnings::FitWarning,
};
use analysis::{Estimate, sizes::geometric};

/// The ratio of neighbouring counts along a plotted curve.
const CURVE_STEP: f64 = 1.07;
/// The same for each number of threads; laws of two levels have no steps to trace.
const NESTED_STEP: f64 = 1.3;
/// A plot reaches at least this far beyond the largest measured count.
const MIN_PLOT_EXTENT: f64 = 4.0;
/// A law predicts the last time if that is at most this multiple of the law's forecast from the
/// smaller counts. It is strict because the law was selected with the last time included.
const MAX_REFIT_RATIO: f64 = 1.05;

pub struct Forecaster<'a> {
    pub data: &'a Data,
    pub selection: &'a Selection,
    pub curve: &'a Curve<'a>,
    pub core_counts: Option<CoreCounts>,
    calibration: Calibration,
    /// The ratio by which the last time exceeds every forecast from the smaller counts.
    abrupt_slowdown: Option<f64>,
}

impl<'a> Forecaster<'a> {
    pub fn new(
        curve: &'a Curve,
        data: &'a Data,
        selection: &'a Selection,
        core_counts: Option<CoreCounts>,
        calibration: Calibration,
    ) -> Self {
        let is_predicted_by_law = || {
            let ratio = selection.best().compute_last_row_ratio(data);
            selection.is_confirmed && ratio.is_some_and(|ratio| ratio <= MAX_REFIT_RATIO)
        };
        let abrupt_slowdown = if data.is_one_curve() && !is_predicted_by_law() {
            extrapolation::detect_abrupt_slowdown(&data.rows, &calibration)
        } else {
            None
        };
        Self { data, selection, curve, core_counts, calibration, abrupt_slowdown }
    }

    /// A law that fits an abrupt slowdown has a parameter that depends on the last count alone,
    /// so it is not used.
    pub fn basis(&self) -> Basis {
        let is_confirmed = self.selection.is_confirmed && self.abrupt_slowdown.is_none();
        if is_confirmed || !self.data.is_one_curve() { Basis::Law } else { Basis::Trend }
    }

    /// What qualifies the forecasts up to `p` processors.
    pub fn list_warnings(&self, p: f64) -> Vec<FitWarning> {
        let processors = self.data.max_count();
        let slowdown =
            self.abrupt_slowdown.map(|ratio| FitWarning::AbruptSlowdown { processors, ratio });
        let boundaries = self.list_crossed_boundaries(p).into_iter();
        let boundaries =
            boundaries.map(|(boundary, processors)| FitWarning::Boundary { boundary, processors });
        slowdown.into_iter().chain(boundaries).collect()
    }

    fn list_crossed_boundaries(&self, p: f64) -> Vec<(Boundary, f64)> {
        self.core_counts.map_or_default(|counts| counts.list_crossed(self.data.max_count(), p))
    }

    /// The fastest whole split of `processors`, if there is one.
    pub fn best_split(&self, processors: f64) -> Option<Split> {
        let is_integral =
            |split: &Split| split.ranks.fract() == 0.0 && split.threads.fract() == 0.0;
        let time = |split: &Split| self.selection.best().time(*split);
        let splits = self.data.splits(processors).into_iter().filter(is_integral);
        splits.min_by(|a, b| time(a).total_cmp(&time(b)))
    }

    pub fn forecast_count(&self, processors: f64) -> Forecast {
        self.forecast_split(
            self.best_split(processors).unwrap_or_else(|| self.data.splits(processors)[0]),
        )
    }

    /// Without the interval, which costs far more.
    pub fn estimate(&self, split: Split) -> Forecast {
        self.derive_forecast(split, Estimate::point(self.time(split)))
    }

    pub fn forecast_split(&self, split: Split) -> Forecast {
        let (data, best, time) = (self.data, self.selection.best(), self.time(split));
        if !data.allows_intervals() {
            return self.estimate(split);
        }
        let forecast = |time: f64, (low, high): (f64, f64)| {
            let time = Estimate::within(time, low.max(self.floor(split)).min(time), high.max(time));
            self.derive_forecast(split, time)
        };
        let model_interval =
            self.selection.noise.allowance().map(|allowance| best.time_range(split, allowance));
        let model_interval = model_interval.filter(|(_, high)| high.is_finite());
        let within_noise = match (self.basis(), model_interval) {
            (Basis::Law, None) => return self.estimate(split),
            (Basis::Law, Some(model_interval)) => model_interval,
            (Basis::Trend, _) => {
                (time / data.compute_repetition_margin(), time * data.compute_repetition_margin())
            }
        };
        let p = split.processors();
        let mut bounds =
            [within_noise, self.compute_empirical_interval(p, time)].map(<[f64; 2]>::from).concat();
        if data.is_one_curve() && p > data.max_count() {
            let forecast_from = |rows| extrapolation::forecast_time(rows, p, &self.calibration);
            // Real curves depart from a law as often as from a trend.
            bounds.push(forecast_from(&data.rows));
            if self.abrupt_slowdown.is_some() {
                // The last count may be an outlier, so include the fast end without it.
                let scale = extrapolation::compute_error_scale((p / data.max_count()).log2(), 0.0);
                let without_last = forecast_from(&data.rows[..data.rows.len() - 1]);
                bounds.push(without_last * (-self.calibration.faster * scale).exp());
            }
        }
        bounds.sort_by(f64::total_cmp);
        Forecast {
            seconds_within_model: model_interval
                .map(|model_interval| forecast(self.evaluate_law(split), model_interval).seconds),
            ..forecast(time, (bounds[0], bounds[bounds.len() - 1]))
        }
    }

    /// The interval around `time` that the forecast errors on measured curves require.
    fn compute_empirical_interval(&self, p: f64, time: f64) -> (f64, f64) {
        let data = self.data;
        let is_extrapolated = !(data.min_count()..=data.max_count()).contains(&p);
        if !is_extrapolated && self.basis() == Basis::Law {
            return (time, time);
        }
        let mut curvature = if data.is_one_curve() {
            extrapolation::compute_curvature(&data.rows)
        } else {
            DEFAULT_CURVATURE
        };
        // SMT shifts the estimate. A socket or node can change the slope in either direction.
        if self.list_crossed_boundaries(p).iter().any(|&(boundary, _)| boundary != Boundary::Smt) {
            curvature += BOUNDARY_CURVATURE;
        }
        let doublings = data.counts.iter().map(|count| (p / count).log2().abs());
        let scale =
            extrapolation::compute_error_scale(doublings.fold(f64::MAX, f64::min), curvature);
        let Calibration { faster, slower, .. } = self.calibration;
        let slower = if is_extrapolated { slower } else { faster };
        (time * (-faster * scale).exp(), time * (slower * scale).exp())
    }

    /// Everything that follows from `time`, the reciprocal of a speedup.
    fn derive_forecast(&self, split: Split, time: Estimate) -> Forecast {
        let (Self { curve, data, .. }, p) = (self, split.processors());
        let seconds = time.map(|time| time * curve.baseline_seconds * work(curve.series, p));
        let margin = curve.margin(self.selection.noise.allowance());
        let widen = |end: f64| (end / time.estimate).ln().hypot(margin).exp();
        let estimate = time.estimate.recip();
        let low = time.high.map(|end| estimate / widen(end));
        let speedup = Estimate { estimate, low, high: time.low.map(|end| estimate * widen(end)) };
        let beyond = |count: fn(Split) -> f64| {
            let measured = || data.rows.iter().map(|row| count(row.split));
            measured().all(|value| value < count(split))
                || measured().all(|value| value > count(split))
        };
        let extrapolated = beyond(Split::processors)
            || data.nested && (beyond(|split| split.ranks) || beyond(|split| split.threads));
        Forecast { extrapolated, ..curve.build_forecast(split, seconds, speedup) }
    }

    fn time(&self, mut split: Split) -> f64 {
        let [max_measured, p] = [self.data.max_count(), split.processors()];
        // Beyond the measured counts, an SMT sibling counts as a fraction of a processor.
        if let Some(counts) = self.core_counts
            && p > max_measured
        {
            let cores_per_processor = |p| counts.to_effective_cores(p) / p;
            split.threads *= cores_per_processor(p) / cores_per_processor(max_measured);
        }
        match self.basis() {
            Basis::Law => self.evaluate_law(split),
            Basis::Trend => {
                extrapolation::forecast_time(&self.data.rows, split.processors(), &self.calibration)
            }
        }
    }

    fn evaluate_law(&self, split: Split) -> f64 {
        self.selection.best().time(split).max(self.floor(split))
    }

    /// A negative sigma can take a time towards zero. Nothing is forecast to be more than twice
    /// as efficient as the best that was measured.
    fn floor(&self, split: Split) -> f64 {
        let min_cost = self.data.rows.iter().map(Row::cost).fold(f64::MAX, f64::min);
        min_cost / 2.0 / split.processors().max(self.data.min_count())
    }

    /// Forecasts from the smallest measured count to beyond `max_requested`; where ranks and threads
    /// both vary, for each measured number of threads in turn.
    pub fn sample_curve(&self, max_requested: f64) -> Vec<Forecast> {
        let data = self.data;
        let to = max_requested.max(MIN_PLOT_EXTENT * data.max_count());
        if data.nested {
            let line = |threads: f64| {
                let ranks = round_distinct(geometric(
                    (data.min_count() / threads).ceil(),
                    to / threads,
                    NESTED_STEP,
                ));
                ranks.into_iter().map(move |ranks| self.forecast_split(Split { ranks, threads }))
            };
            return data.threads_per_rank().into_iter().flat_map(line).collect();
        }
        let mut counts: Vec<f64> =
            [geometric(data.min_count(), to, CURVE_STEP), vec![data.max_count()]].concat();
        counts.sort_by(f64::total_cmp);
        if !data.is_fractional() {
            counts = round_distinct(counts.into_iter().chain(data.counts.iter().copied()));
            counts.retain(|&count| self.best_split(count).is_some());
        }
        counts.into_iter().map(|count| self.forecast_count(count)).collect()
    }
}

/// Rounded, rising and distinct.
fn round_distinct(counts: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let counts: BTreeSet<u64> = counts.into_iter().map(|count| count.round() as u64).collect();
    counts.into_iter().map(|count| count as f64).collect()
}
