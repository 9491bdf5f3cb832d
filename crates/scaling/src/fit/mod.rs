//! Fits scaling laws to a run's times, forecasts from them, and says how many cores to ask for.

mod basis_functions;
mod candidate;
mod core_counts;
mod curves;
mod data;
mod empirical_metrics;
mod extrapolation;
mod forecast;
mod isoefficiency;
mod least_squares;
mod model_selection;
mod models;
mod options;
mod parameter_intervals;
mod recommendation;
mod results;
mod warnings;

pub use core_counts::Boundary;
pub use extrapolation::Calibration;
pub use options::{FitError, Options};
use rayon::prelude::*;
use record::Run;
pub use results::*;
pub use warnings::*;

use self::{core_counts::CoreCounts, curves::Curve, data::Data, forecast::Forecaster};

/// One fit for each series, size and layout, from the cells that `report` shows.
pub fn fit(run: &Run, options: &Options) -> Result<Fits, FitError> {
    let findings = analysis::analyse(run);
    let (curves, lone) = curves::build_curves(run, &findings.cells);
    let mut curves = options.select_curves(run, curves)?;
    let fit = |curve| fit_curve(run, curve, findings.tolerance, options);
    let fits: Vec<Fit> = curves.par_iter_mut().map(fit).collect();
    let target = options.goal.min_efficiency.unwrap_or(recommendation::DEFAULT_EFFICIENCY);
    let sizes = curves
        .chunk_by(|a, b| (&a.series.name, a.layout) == (&b.series.name, b.layout))
        .filter_map(|curves| isoefficiency::study_sizes(curves, target))
        .collect();
    let has_copies = run.header.plan.teams.iter().any(|team| team.copies > 1);
    let warnings =
        [has_copies.then_some(Warning::Copies), (lone > 0).then_some(Warning::OneCount { lone })];
    Ok(Fits { fits, sizes, warnings: warnings.into_iter().flatten().collect() })
}

fn fit_curve(run: &Run, curve: &mut Curve, tolerance: f64, options: &Options) -> Fit {
    let mut data = Data::new(curve, tolerance);
    let mut selection = model_selection::select_model(&data);
    // No one observation of a load is steady enough to be the baseline.
    if data.is_fractional()
        && let (Some(first), BaselineKind::Fewest { .. }) = (&selection, &curve.baseline_kind)
        && let time @ f64::MIN_POSITIVE.. = first.best().time(Split::ONE)
    {
        let allowance = first.noise.allowance().unwrap_or(0.0);
        curve.rebase(time, first.best().time_range(Split::ONE, allowance).1);
        data = Data::new(curve, tolerance);
        selection = model_selection::select_model(&data);
    }
    let mut fit = Fit {
        series: curve.series.name.clone(),
        size: curve.size,
        layout: curve.layout,
        metric: curve.series.metric,
        scaling: curve.series.scaling,
        baseline: curve.baseline_kind.clone(),
        baseline_seconds: curve.baseline_seconds,
        points: empirical_metrics::compute_points(curve),
        counted: curve.series.counted,
        nested: data.nested,
        other_loss: curve.other_loss.clone(),
        ..Fit::default()
    };
    let Some(selection) = selection else {
        fit.notes.push(FitWarning::OneCount);
        fit.measure_next = recommendation::measure_next(&data, None);
        return fit;
    };
    let stored_topology = run.header.machine.as_ref().map(|machine| &machine.topology);
    let core_counts = match options.topology.as_ref().or(stored_topology) {
        Some(topology) if !data.is_fractional() => {
            CoreCounts::from_topology(topology, &run.header.plan.teams, curve)
        }
        _ => None,
    };
    let forecaster = Forecaster::new(curve, &data, &selection, core_counts, options.calibration);
    fit.basis = forecaster.basis();
    fit.best = Some(selection.best().model.name);
    fit.poor = selection.is_poor(&data);
    fit.models = parameter_intervals::describe_models(&data, &selection, &fit.points);
    fit.notes = parameter_intervals::list_warnings(&data, &selection);
    fit.karp_flatt =
        empirical_metrics::classify_karp_flatt_trend(curve, &data, &selection.noise, &fit.points);
    fit.forecasts = options.predict.iter().map(|&p| forecaster.forecast_count(p)).collect();
    let decision = recommendation::recommend(&forecaster, &fit.points, options);
    let requested = fit.forecasts.iter().chain([&decision.choice.forecast]);
    let furthest = requested.max_by(|a, b| a.threads.total_cmp(&b.threads));
    fit.measure_next = recommendation::measure_next(&data, furthest);
    let max_forecast_count = furthest.map_or(0.0, |forecast| forecast.threads);
    fit.notes.extend(forecaster.list_warnings(max_forecast_count));
    fit.curve = forecaster.sample_curve(max_forecast_count);
    fit.decision = Some(decision);
    fit
}
