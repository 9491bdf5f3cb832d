//! Each model's parameters with their intervals, and what a reader must be told about the fit.

use std::{array::from_fn, collections::BTreeMap};

use record::Metric;

use super::{
    candidate::Candidate,
    data::Data,
    least_squares::{Vector, dot},
    model_selection::{Entry, Selection},
    models::MODELS,
    results::{Measured, ModelFit, Split, Verdict},
    warnings::{FitWarning, Note},
};
use crate::laws::two_levels::Observation;
use analysis::Estimate;

/// Two coefficients whose errors correlate this strongly can stand in for each other.
const CONFOUNDED: f64 = 0.95;

pub fn describe_models(
    data: &Data,
    selection: &Selection,
    points: &[Measured],
) -> BTreeMap<&'static str, ModelFit> {
    let observe = |point: &Measured| {
        let Split { ranks, threads } = point.at.split;
        Observation { ranks, threads, speedup: point.at.speedup.estimate }
    };
    let mut models = BTreeMap::new();
    for model in MODELS {
        let is_model = |entry: &&Entry| entry.candidates[0].model.name == model.name;
        let mut fit = match selection.entries.iter().find(is_model) {
            Some(entry) => describe_fit(data, selection, entry),
            None if (model.forms)(data).is_empty() => continue,
            None => ModelFit::default(),
        };
        if let Some(algorithm) = model.algorithm_1 {
            fit.algorithm_1 = algorithm(&points.iter().map(observe).collect::<Vec<_>>());
            fit.notes.extend(fit.algorithm_1.is_none().then_some(Note::NoPairOfRuns));
        }
        models.insert(model.name, fit);
    }
    models
}

fn describe_fit(data: &Data, selection: &Selection, entry: &Entry) -> ModelFit {
    let candidate = &entry.candidates[0];
    let model = candidate.model;
    // The USL's published parameters come from least squares on throughput.
    let throughput_fit = data.as_throughput().filter(|_| model.name == "usl").and_then(|data| {
        let mut forms = (model.forms)(&data).into_iter();
        let form = forms.find(|form| form.signed == candidate.form.signed)?;
        Some((Candidate::fit(model, form, &data)?, data))
    });
    let (shown, scaled) =
        throughput_fit.as_ref().map_or((candidate, data), |(other_fit, data)| (other_fit, data));
    let allowance = scaled.noise(shown.sum_of_squares, shown.form.parameters()).allowance();
    let mut parameters = parameters(data, shown, allowance);
    // Other shapes that fit about as well widen every interval.
    let kind = |Candidate { form, .. }: &Candidate| (form.names, form.searched, form.signed);
    for other in entry.candidates[1..].iter().filter(|other| kind(other) == kind(shown)) {
        let remaining_allowance =
            allowance.map(|all| all + shown.sum_of_squares - other.sum_of_squares);
        if remaining_allowance.is_some_and(|remaining_allowance| remaining_allowance >= 0.0) {
            for (name, other_fit) in self::parameters(data, other, remaining_allowance) {
                parameters.entry(name).and_modify(|kept| {
                    kept.low = kept.low.zip(other_fit.low).map(|(a, b)| a.min(b));
                    kept.high = kept.high.zip(other_fit.high).map(|(a, b)| a.max(b));
                });
            }
        }
    }
    let verdict = if model.name == selection.best().model.name {
        Verdict::Best
    } else if entry.rejection_reason.is_some() {
        Verdict::CannotFit
    } else if selection.is_plausible(entry) {
        Verdict::Plausible
    } else {
        Verdict::Worse
    };
    let mut notes: Vec<Note> =
        entry.rejection_reason.into_iter().chain(list_active_bounds(shown)).collect();
    if verdict <= Verdict::Plausible {
        notes.extend(list_unidentified(shown, &parameters));
    }
    notes.extend(throughput_fit.is_some().then_some(Note::FittedOnThroughput));
    ModelFit {
        notes,
        parameters,
        verdict,
        error: Some(candidate.error(data)),
        cross_validation_error: candidate.validation_error(data),
        algorithm_1: None,
    }
}

fn parameters(
    data: &Data,
    candidate: &Candidate,
    allowance: Option<f64>,
) -> BTreeMap<&'static str, Estimate> {
    let (form, centre) = (&candidate.form, candidate.coefficients());
    let size = centre.iter().fold(0.0, |size, value| value.abs().max(size));
    // The interval is the region's extent along the function's gradient.
    let estimate = |value: &dyn Fn(&Vector) -> f64, (min, max): (f64, f64)| {
        let slope: Vector = from_fn(|term| {
            let mut moved = *centre;
            let step = 1e-6 * centre[term].abs().max(1e-4 * size);
            moved[term] += step;
            (value(&moved) - value(centre)) / step
        });
        let estimate = value(centre);
        let Some(allowance) = allowance.filter(|_| slope.iter().all(|slope| slope.is_finite()))
        else {
            return Estimate::point(estimate);
        };
        let (low, high) = candidate.extremes(&slope, allowance);
        let end = |end: f64| (estimate + end - dot(&slope, centre)).max(min).min(max);
        Estimate::within(estimate, end(low), end(high))
    };
    let at_one = form.terms(Split::ONE);
    let t1 = |coefficients: &Vector| form.time(dot(&at_one, coefficients)) * data.unit;
    let mut all = BTreeMap::new();
    match data.metric {
        Metric::Throughput => all.insert("gamma", estimate(&|c| 1.0 / t1(c), (0.0, f64::MAX))),
        _ => all.insert("t1", estimate(&t1, (0.0, f64::MAX))),
    };
    for (term, name) in form.names.iter().enumerate().skip(1) {
        let min = if form.signed == Some(term) { f64::MIN } else { 0.0 };
        let range = (min, if at_one[term] == 1.0 { 1.0 } else { f64::MAX });
        let mut fraction = estimate(&|c| c[term] / dot(&at_one, c), range);
        // The gradient is inexact, so ask the region itself whether it reaches zero.
        let only = from_fn(|other| f64::from(other == term));
        if min == 0.0 && allowance.is_some_and(|all| candidate.extremes(&only, all).0 <= 0.0) {
            fraction.low = fraction.low.map(|_| 0.0);
        }
        all.insert(name, fraction);
    }
    for derived in candidate.model.derived {
        all.insert(derived.name, estimate(&derived.value, derived.range));
    }
    for &(name, value) in &form.shape {
        all.insert(
            name,
            allowance.map_or(Estimate::point(value), |_| Estimate::within(value, value, value)),
        );
    }
    all.retain(|_, value| value.estimate.is_finite());
    all
}

/// Coefficients that were stopped at their bound.
fn list_active_bounds(candidate: &Candidate) -> impl Iterator<Item = Note> {
    let unconstrained = candidate.quadratic.face(0).map_or(Vector::default(), |face| face.minimum);
    let is_held =
        move |term: usize| candidate.coefficients()[term] == 0.0 && unconstrained[term] < -1e-9;
    let names = candidate.form.names.iter().enumerate().filter(move |&(term, _)| is_held(term));
    names.map(|(_, parameter)| Note::HeldAtZero { parameter })
}

/// Coefficients that are not identifiable from the data.
fn list_unidentified(candidate: &Candidate, parameters: &BTreeMap<&str, Estimate>) -> Vec<Note> {
    let names = candidate.form.names;
    let Some(unconstrained) = candidate.quadratic.face(0) else { return Vec::new() };
    let correlation = |a: usize, b: usize| {
        (unconstrained.inverse[a][b]
            / (unconstrained.inverse[a][a] * unconstrained.inverse[b][b]).sqrt())
        .abs()
    };
    let may_be_zero = |term: usize| {
        let interval = parameters.get(names[term]).and_then(Estimate::interval);
        candidate.coefficients()[term] != 0.0
            && interval.is_some_and(|(low, high)| low <= 0.0 && high >= 0.0)
    };
    let to_note = |term: usize| {
        let twin =
            (1..names.len()).find(|&other| other != term && correlation(term, other) > CONFOUNDED);
        let is_reported = twin.is_some_and(|twin| twin < term && may_be_zero(twin));
        let (parameter, twin) = (names[term], twin.map(|twin| names[twin]));
        (may_be_zero(term) && !is_reported).then_some(Note::Indistinct { parameter, twin })
    };
    (0..names.len()).filter_map(to_note).chain(candidate.form.note).collect()
}

/// Warnings about the reliability of the forecasts.
pub fn list_warnings(data: &Data, selection: &Selection) -> Vec<FitWarning> {
    let is_rising =
        matches!(data.rows[..], [.., before, last] if last.cost() < 0.9 * before.cost());
    let warnings = [
        (!data.allows_intervals(), FitWarning::Untested { counts: data.rows.len() }),
        (selection.is_poor(data), FitWarning::Poor { error: selection.best().error(data) }),
        (is_rising && data.is_one_curve(), FitWarning::StillRising),
    ];
    warnings.into_iter().filter_map(|(applies, warning)| applies.then_some(warning)).collect()
}
