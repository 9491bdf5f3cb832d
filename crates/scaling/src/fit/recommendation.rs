//! How many cores to ask for, and what to measure next.

use record::Metric;

use super::{
    core_counts::CoreCounts,
    data::Data,
    forecast::Forecaster,
    options::Options,
    results::{Choice, Decision, Forecast, Goal, Measured, ROUNDING, Rule},
};

/// The efficiency to hold where the user names no goal.
pub const DEFAULT_EFFICIENCY: f64 = 0.7;
/// Counts are considered up to the first of these multiples of the largest that was measured, or
/// to the size of the machine, and on towards the second where a forecast was asked for there.
const SEARCH_RANGE: (f64, f64) = (2.0, 4.0);
/// With fewer counts than this, nothing beyond them is recommended.
const COUNTS_TO_EXTRAPOLATE: usize = 4;
/// With fewer counts than this, more are asked for.
const TARGET_DISTINCT_COUNTS: usize = 5;
/// A forecast whose ends differ by more than this factor calls for another measurement.
const MAX_INTERVAL_RATIO: f64 = 1.5;

/// What to make as small as possible.
type Objective = fn(&Forecast) -> f64;
const FASTEST: Objective = |forecast| 1.0 / forecast.speedup.estimate;
const CHEAPEST: Objective = |forecast| 1.0 / forecast.efficiency.estimate;
const BEST_VALUE: Objective = |forecast| FASTEST(forecast) * CHEAPEST(forecast);

pub fn recommend(forecaster: &Forecaster, points: &[Measured], options: &Options) -> Decision {
    let data = forecaster.data;
    let mut goal = options.goal;
    if goal == Goal::default() {
        goal.min_efficiency = Some(DEFAULT_EFFICIENCY);
    }
    let modelled = !forecaster.selection.is_poor(data);
    let candidates: Vec<Forecast> = if modelled {
        let splits = list_candidate_counts(forecaster, options)
            .filter_map(|count| forecaster.best_split(count));
        splits.map(|split| forecaster.estimate(split)).collect()
    } else {
        points.iter().map(|point| point.at.clone()).collect()
    };
    let with_interval = |forecast: &Forecast| {
        if modelled { forecaster.forecast_split(forecast.split) } else { forecast.clone() }
    };
    let choice = |forecast: &Forecast| {
        let forecast = with_interval(forecast);
        let core_hours = (data.metric == Metric::Time)
            .then(|| forecast.seconds.map(|seconds| seconds * forecast.threads / 3600.0));
        let cost =
            core_hours.zip(goal.price).map(|(hours, price)| hours.map(|hours| hours * price));
        Choice { cores: forecast.threads as u64, forecast, core_hours, cost }
    };
    // 1 or less where the goal is met.
    let shortfall = |efficiency: f64, seconds: f64| {
        let slow = goal.deadline_seconds.map_or(0.0, |deadline| seconds / deadline);
        slow.max(goal.min_efficiency.unwrap_or(0.0) / efficiency) - ROUNDING
    };
    let expected =
        |forecast: &Forecast| shortfall(forecast.efficiency.estimate, forecast.seconds.estimate);
    let is_safe = |forecast: &Forecast| {
        let Forecast { efficiency, seconds, .. } = with_interval(forecast);
        let min_efficiency = efficiency.low.unwrap_or(efficiency.estimate);
        shortfall(min_efficiency, seconds.high.unwrap_or(seconds.estimate)) <= 1.0
    };
    let (objective, rule) = match (goal.deadline_seconds, goal.min_efficiency) {
        (None, None) => (BEST_VALUE, Rule::BestValue),
        _ if data.weak => (FASTEST, Rule::Largest),
        (Some(_), _) => (CHEAPEST, Rule::Cheapest),
        (None, _) => (FASTEST, Rule::Fastest),
    };
    let mut meeting: Vec<&Forecast> =
        candidates.iter().filter(|forecast| expected(forecast) <= 1.0).collect();
    meeting.sort_by_key(|forecast| (objective(forecast).ln() / ROUNDING).round() as i64);
    let find_min = |key: &dyn Fn(&Forecast) -> f64| {
        let better =
            |best, next| if key(next) < key(best) * (1.0 - ROUNDING) { next } else { best };
        candidates.iter().fold(&candidates[0], better)
    };
    let chosen = meeting.first().copied().unwrap_or_else(|| find_min(&expected));
    let safe = meeting
        .iter()
        .find(|forecast| is_safe(forecast))
        .filter(|forecast| forecast.split != chosen.split);
    Decision {
        goal,
        rule,
        met: !meeting.is_empty(),
        choice: choice(chosen),
        safe: safe.map(|forecast| choice(forecast)),
        cheapest: choice(find_min(&CHEAPEST)),
        fastest: choice(find_min(&FASTEST)),
        searched_to: candidates[candidates.len() - 1].threads as u64,
    }
}

/// Whole counts to choose from, a thousandth apart once they are large.
fn list_candidate_counts(forecaster: &Forecaster, options: &Options) -> impl Iterator<Item = f64> {
    let data = forecaster.data;
    let max_requested = options.predict.iter().copied().fold(0.0, f64::max);
    let available = forecaster.core_counts.map_or(f64::INFINITY, CoreCounts::max_processors);
    let default_limit = available.clamp(data.max_count(), SEARCH_RANGE.0 * data.max_count());
    let furthest = max_requested.clamp(default_limit, SEARCH_RANGE.1 * data.max_count());
    let last =
        if data.counts.len() < COUNTS_TO_EXTRAPOLATE { data.max_count() } else { furthest }.ceil();
    // Counts that were all multiples of a node, or of the threads of a rank, stay so.
    let count_gcd = data.count_gcd.unwrap_or(1.0);
    let first = (data.min_count() / count_gcd).ceil() * count_gcd;
    let next = move |p: &f64| Some(p + count_gcd * (p / count_gcd / 1000.0).ceil());
    std::iter::successors(Some(first), next).take_while(move |&p| p < last).chain([last])
}

/// The ratio of the ends of a forecast's interval.
fn compute_interval_ratio(forecast: &Forecast) -> f64 {
    forecast.seconds.interval().map_or(f64::INFINITY, |(low, high)| high / low)
}

/// Doubles the largest count while there are too few, or while `requested` is too uncertain.
pub fn measure_next(data: &Data, requested: Option<&Forecast>) -> Vec<u64> {
    let uncertain = requested.is_some_and(|forecast| {
        forecast.threads > data.max_count() && compute_interval_ratio(forecast) > MAX_INTERVAL_RATIO
    });
    let missing =
        TARGET_DISTINCT_COUNTS.saturating_sub(data.counts.len()).max(usize::from(uncertain));
    // Counts below the largest come first, since the machine is known to have them.
    let doubled = std::iter::successors(Some(data.min_count().ceil()), |p| Some(2.0 * p));
    let gaps = doubled
        .take_while(|&p| p < data.max_count() && data.counts.len() < TARGET_DISTINCT_COUNTS)
        .filter(|p| !data.counts.contains(p));
    let beyond = std::iter::successors(Some(2.0 * data.max_count().ceil()), |p| Some(2.0 * p));
    gaps.chain(beyond).take(missing).map(|p| p as u64).collect()
}
