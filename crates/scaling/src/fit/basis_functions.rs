//! A model has one or more forms, each linear in its coefficients.
//!
//! A form gives the time for the baseline's work, so in weak scaling that is T(p)/p.

use analysis::sizes::geometric;

use super::{data::Data, least_squares::Vector, results::Split, warnings::Note};
use crate::laws::two_levels::Observation;

/// The penalty of a form that selects a change point, since some change point always fits the noise.
pub const CHANGE_POINT_PENALTY: f64 = 4.0;
/// The maximum number of candidate change points.
pub const MAX_CHANGE_POINTS: usize = 256;

pub struct Model {
    pub name: &'static str,
    /// Empty where the model does not apply.
    pub forms: fn(&Data) -> Vec<Form>,
    pub can_exceed_p: bool,
    pub derived: &'static [Derived],
    pub algorithm_1: Option<PairwiseEstimate>,
}

type PairwiseEstimate = fn(&[Observation]) -> Option<[f64; 2]>;

impl Model {
    pub const fn new(name: &'static str, forms: fn(&Data) -> Vec<Form>) -> Self {
        Self { name, forms, can_exceed_p: false, derived: &[], algorithm_1: None }
    }
}

/// A parameter that is computed from the coefficients; left out where it is not finite.
pub struct Derived {
    pub name: &'static str,
    pub value: fn(&Vector) -> f64,
    pub range: (f64, f64),
}

pub struct Form {
    /// Of the coefficients. All but the first are reported, as fractions of the time at p = 1.
    pub names: &'static [&'static str],
    pub terms: Box<dyn Fn(Split) -> Vector>,
    /// The terms add up to the reciprocal of the time.
    pub gives_speed: bool,
    /// The one coefficient that may be negative.
    pub signed: Option<usize>,
    /// Values that this form fixes, such as an exponent.
    pub shape: Vec<(&'static str, f64)>,
    /// How many of those were searched for as freely as a coefficient.
    pub searched: u32,
    /// Added to its score beyond the penalty for its parameters, on the scale of chi-squared.
    pub penalty: f64,
    /// It explains a gain in efficiency, and nothing else.
    pub needs_gain: bool,
    pub note: Option<Note>,
}

impl Form {
    /// Terms beyond `names` are dropped.
    pub fn nested<const N: usize>(
        names: &'static [&'static str],
        terms: impl Fn(Split) -> [f64; N] + 'static,
    ) -> Self {
        let terms = Box::new(move |split| {
            let mut padded = Vector::default();
            padded[..names.len()].copy_from_slice(&terms(split)[..names.len()]);
            padded
        });
        Self {
            names,
            terms,
            gives_speed: false,
            signed: None,
            shape: Vec::new(),
            searched: 0,
            penalty: 0.0,
            needs_gain: false,
            note: None,
        }
    }

    pub fn new<const N: usize>(
        names: &'static [&'static str],
        terms: impl Fn(f64) -> [f64; N] + 'static,
    ) -> Self {
        Self::nested(names, move |split| terms(split.processors()))
    }

    /// Records a value that is one of a few that the law suggests.
    pub fn with(mut self, name: &'static str, value: f64) -> Self {
        self.shape.push((name, value));
        self
    }

    /// Records a value from a fine grid, which counts as a parameter.
    pub fn searching(mut self, name: &'static str, value: f64) -> Self {
        self.searched += 1;
        self.with(name, value)
    }

    pub fn with_penalty(mut self, penalty: f64) -> Self {
        self.penalty += penalty;
        self
    }

    pub fn terms(&self, split: Split) -> Vector {
        (self.terms)(split)
    }

    /// The time from the sum of the terms; it is its own inverse.
    pub fn time(&self, sum: f64) -> f64 {
        if self.gives_speed { 1.0 / sum } else { sum }
    }

    pub fn parameters(&self) -> f64 {
        self.names.len() as f64 + f64::from(self.searched)
    }
}

/// At most `max_length` of `values`, evenly spread, with both ends.
pub fn downsample(values: &[f64], max_length: usize) -> Vec<f64> {
    let kept = values.len().min(max_length);
    (0..kept).map(|index| values[index * (values.len() - 1) / (kept - 1).max(1)]).collect()
}

/// From the smallest count to just short of the most; none for observed loads.
pub fn log_spaced(data: &Data, steps: u32) -> impl Iterator<Item = f64> {
    let (from, to) = (data.min_count(), data.max_count());
    let ratio = (to / from).powf(1.0 / f64::from(steps));
    let steps = if data.is_fractional() { 0 } else { steps as usize };
    geometric(from, to, ratio).into_iter().take(steps)
}

/// Counts from which a change may hold. Between two measured counts, both ends of the gap are
/// tried, the later first, since the data cannot locate it more exactly. An observed load has no such count.
pub fn list_change_points(data: &Data) -> Vec<f64> {
    let counts = downsample(&data.counts, if data.is_fractional() { 0 } else { MAX_CHANGE_POINTS });
    let ends = |pair: &[f64]| [Some(pair[1]), Some(pair[0] + 1.0).filter(|&next| next < pair[1])];
    counts.windows(2).flat_map(ends).flatten().collect()
}
