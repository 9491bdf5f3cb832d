//! Chooses the law that describes a curve best, and judges whether the curve follows it.

use std::collections::BTreeMap;

use analysis::stats;

use super::{
    basis_functions::Model,
    candidate::Candidate,
    data::{Data, Noise, Row},
    models::MODELS,
    warnings::Note,
};

/// Scores are on the scale of chi-squared with one degree of freedom; this is its 95% point.
const CHI_SQUARED: f64 = 3.841;
/// What a parameter must gain. On simulated laws, Akaike's 2 admits needless ones to Amdahl's law,
/// and 4 hides a real cost of the USL's.
const PENALTY: f64 = 3.0;
/// The noise that ranks laws where no count is left over to show it.
const DEFAULT_NOISE: f64 = 0.04;
/// A law with a relative error below this is confirmed, whatever the noise.
const EXACT_FIT_ERROR: f64 = 0.002;
/// A law with a larger error is never confirmed: that much noise would admit any law.
const MAX_FIT_ERROR: f64 = 0.03;
/// Without repetitions, residuals count as noise only with this many counts for each parameter.
const COUNTS_PER_PARAMETER: f64 = 1.6;
/// They also need this ratio of successive-difference to RMS error, which is 1 for white noise.
const MIN_SUCCESSIVE_DIFFERENCE_RATIO: f64 = 0.7;

pub struct Selection {
    /// The best model first.
    pub entries: Vec<Entry>,
    pub noise: Noise,
    /// The curve follows the best law.
    pub is_confirmed: bool,
}

pub struct Entry {
    /// One for each of the model's forms, the best first.
    pub candidates: Vec<Candidate>,
    /// Why the law cannot explain the curve, however well it fits.
    pub rejection_reason: Option<Note>,
    /// Lower is better.
    score: f64,
}

impl Selection {
    pub fn best(&self) -> &Candidate {
        &self.entries[0].candidates[0]
    }

    pub fn is_plausible(&self, entry: &Entry) -> bool {
        entry.score <= self.entries[0].score + CHI_SQUARED
    }

    /// Whether even the best model misses the measured times by more than their noise.
    pub fn is_poor(&self, data: &Data) -> bool {
        let limit = if self.noise.misfit { MAX_FIT_ERROR } else { 0.1 };
        let noisy = data.pure_error.degrees_of_freedom > 0.0 && !self.noise.misfit;
        self.best().error(data) > limit && !noisy && !data.is_fractional()
    }
}

/// None with fewer than two processor counts.
pub fn select_model(data: &Data) -> Option<Selection> {
    let fit = |model: &'static Model| -> Vec<Candidate> {
        let forms = (model.forms)(data).into_iter();
        let forms =
            forms.filter(|form| data.counts.len() >= 2 && form.names.len() <= data.rows.len());
        forms.filter_map(|form| Candidate::fit(model, form, data)).collect()
    };
    let models: Vec<Vec<Candidate>> = MODELS.iter().map(fit).collect();
    let noise = estimate_common_noise(data, models.iter().flatten())?;
    let allowance = noise.allowance().unwrap_or(CHI_SQUARED * DEFAULT_NOISE.powi(2));
    let score = |Candidate { sum_of_squares, form, .. }: &Candidate| {
        CHI_SQUARED * sum_of_squares / allowance + PENALTY * form.parameters() + form.penalty
    };
    let entry = |mut candidates: Vec<Candidate>| {
        // Forms that differ only between two measured counts tie up to rounding; the first wins.
        candidates.sort_by_cached_key(|candidate| {
            (lacks_gain(candidate, data), (score(candidate).ln() * 1e9).round() as i64)
        });
        let best = candidates.first()?;
        Some(Entry {
            rejection_reason: find_rejection_reason(best, data),
            score: score(best),
            candidates,
        })
    };
    let mut entries: Vec<Entry> = models.into_iter().filter_map(entry).collect();
    entries.sort_by_key(|entry| (entry.rejection_reason.is_some(), entry.score.to_bits()));
    let is_confirmed =
        entries[0].rejection_reason.is_none() && is_confirmed(&entries[0].candidates[0], data);
    Some(Selection { entries, noise, is_confirmed })
}

fn find_rejection_reason(candidate: &Candidate, data: &Data) -> Option<Note> {
    match data.superlinear_at {
        Some(processors) if !candidate.model.can_exceed_p => Some(Note::Superlinear { processors }),
        _ if lacks_gain(candidate, data) => Some(Note::NoGain),
        _ => candidate.find_nonpositive_time().map(|processors| Note::NegativeTime { processors }),
    }
}

/// Where no cell is superlinear, a gain must show between two counts and account for them all.
fn lacks_gain(candidate: &Candidate, data: &Data) -> bool {
    candidate.form.needs_gain
        && data.superlinear_at.is_none()
        && !(data.efficiency_rises && is_confirmed(candidate, data))
}

/// Whether the law had counts to spare on which it could have failed, and did not.
fn is_confirmed(candidate: &Candidate, data: &Data) -> bool {
    let parameters = candidate.form.parameters();
    let (rows, spare) = (data.rows.len() as f64, data.rows.len() as f64 - parameters);
    let residual_error = candidate.error(data) * (rows / spare).sqrt();
    let is_noise = if data.pure_error.degrees_of_freedom > 0.0 {
        !data.noise(candidate.sum_of_squares, parameters).misfit
    } else {
        let residual = |row: &Row| (row.time / candidate.time(row.split)).ln();
        let residuals: Vec<f64> = data.rows.iter().map(residual).collect();
        rows >= COUNTS_PER_PARAMETER * parameters
            && stats::successive_scatter(&residuals)
                > MIN_SUCCESSIVE_DIFFERENCE_RATIO * candidate.error(data)
    };
    spare >= 1.0 && residual_error < if is_noise { MAX_FIT_ERROR } else { EXACT_FIT_ERROR }
}

/// The noise under the candidate that bounds it most tightly, counting its degrees of freedom.
fn estimate_common_noise<'a>(
    data: &Data,
    candidates: impl Iterator<Item = &'a Candidate>,
) -> Option<Noise> {
    let mut min_by_parameter_count: BTreeMap<usize, f64> = BTreeMap::new();
    for candidate in candidates.filter(|candidate| candidate.find_nonpositive_time().is_none()) {
        let sum_of_squares =
            min_by_parameter_count.entry(candidate.form.parameters() as usize).or_insert(f64::MAX);
        *sum_of_squares = sum_of_squares.min(candidate.sum_of_squares);
    }
    let tested = min_by_parameter_count.keys().any(|&parameters| parameters < data.rows.len());
    let bound = |noise: &Noise| noise.allowance().unwrap_or(f64::INFINITY);
    (min_by_parameter_count.into_iter())
        .filter(|&(parameters, _)| !tested || parameters < data.rows.len())
        .map(|(parameters, sum_of_squares)| data.noise(sum_of_squares, parameters as f64))
        .min_by(|a, b| bound(a).total_cmp(&bound(b)))
}
