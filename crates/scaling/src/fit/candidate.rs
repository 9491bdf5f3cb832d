//! One form of one model, fitted by Gauss-Newton steps.

use std::{array::from_fn, cell::OnceCell};

use super::{
    basis_functions::{Form, Model},
    data::{Data, Row, Scale},
    least_squares::{Face, Quadratic, Vector, dot},
    results::Split,
};
use crate::laws::MAX_PROCESSORS;

const MAX_STEPS: usize = 60;
const MAX_HALVINGS: usize = 20;
/// A step that gains less than this fraction of the sum of squares is the last.
const CONVERGED: f64 = 1e-12;
/// With more rows than this, a fold leaves out several.
const MAX_FOLDS: usize = 20;

pub struct Candidate {
    pub model: &'static Model,
    pub form: Form,
    /// Weighted squared residuals.
    pub sum_of_squares: f64,
    /// Centred on the fitted coefficients.
    pub quadratic: Quadratic,
    faces: OnceCell<Vec<Face>>,
}

impl Candidate {
    pub fn fit(model: &'static Model, form: Form, data: &Data) -> Option<Self> {
        let (sum_of_squares, quadratic) =
            Problem::new(&form, data.scale, data.rows.iter()).solve()?;
        Some(Self { model, form, sum_of_squares, quadratic, faces: OnceCell::new() })
    }

    pub fn coefficients(&self) -> &Vector {
        &self.quadratic.centre
    }

    pub fn time(&self, split: Split) -> f64 {
        self.form.time(dot(&self.form.terms(split), self.coefficients()))
    }

    /// The range of `direction . coefficients` over fits at most `allowance` worse than this one.
    pub fn extremes(&self, direction: &Vector, allowance: f64) -> (f64, f64) {
        let faces = self.faces.get_or_init(|| self.quadratic.faces().collect());
        self.quadratic.extremes(faces, direction, allowance)
    }

    pub fn time_range(&self, split: Split, allowance: f64) -> (f64, f64) {
        let (low, high) = self.extremes(&self.form.terms(split), allowance);
        let (a, b) = (self.form.time(low), self.form.time(high));
        (a.min(b), a.max(b))
    }

    /// The first count at which a negative coefficient leaves no time.
    pub fn find_nonpositive_time(&self) -> Option<f64> {
        if self.coefficients().iter().all(|&coefficient| coefficient >= 0.0) {
            return None;
        }
        std::iter::successors(Some(1.0_f64), |p| Some((p * 1.02).ceil()))
            .take_while(|&p| p <= MAX_PROCESSORS)
            .find(|&threads| self.time(Split { ranks: 1.0, threads }) <= 0.0)
    }

    /// Root mean square of the relative residuals.
    pub fn error(&self, data: &Data) -> f64 {
        (self.sum_of_squares / data.rows.iter().map(|row| row.weight).sum::<f64>()).sqrt()
    }

    /// The last row's time over its forecast by this form, refitted to the other rows.
    pub fn compute_last_row_ratio(&self, data: &Data) -> Option<f64> {
        let (last, earlier) = data.rows.split_last()?;
        let (_, refitted) = Problem::new(&self.form, data.scale, earlier.iter()).solve()?;
        Some(last.time / self.form.time(dot(&self.form.terms(last.split), &refitted.centre)))
    }

    /// `error` on rows that were left out of the fit, with the shape kept. A fold without which
    /// the terms cannot be distinguished has no error to give.
    pub fn validation_error(&self, data: &Data) -> Option<f64> {
        let folds = data.rows.len().min(MAX_FOLDS);
        let mean_weight = data.rows.iter().map(|row| row.weight).sum::<f64>() / folds as f64;
        let error = |fold: usize| {
            let part = |left_out: bool| {
                let rows = data.rows.iter().enumerate();
                let rows = rows.filter(move |(index, _)| (index % folds == fold) == left_out);
                Problem::new(&self.form, data.scale, rows.map(|(_, row)| row))
            };
            let (_, trained) = part(false).solve()?;
            // A forecast with no positive time counts as wholly wrong.
            Some(
                part(true)
                    .around(trained.centre)
                    .map_or(1.0, |(sum_of_squares, _)| sum_of_squares / mean_weight),
            )
        };
        let errors: Vec<f64> = (0..folds).filter_map(error).collect();
        (errors.len() >= 2).then(|| analysis::stats::mean(errors).sqrt())
    }
}

struct Problem<'a> {
    form: &'a Form,
    scale: Scale,
    rows: Vec<(Vector, &'a Row)>,
}

impl<'a> Problem<'a> {
    fn new(form: &'a Form, scale: Scale, rows: impl Iterator<Item = &'a Row>) -> Self {
        Self { form, scale, rows: rows.map(|row| (form.terms(row.split), row)).collect() }
    }

    fn empty(&self, centre: Vector) -> Quadratic {
        let signed = from_fn(|term| self.form.signed == Some(term));
        Quadratic { terms: self.form.names.len(), signed, centre, ..Quadratic::default() }
    }

    /// The sum of squares and its shape at `centre`; none if a time is not positive there.
    fn around(&self, centre: Vector) -> Option<(f64, Quadratic)> {
        let (mut sum_of_squares, mut quadratic) = (0.0, self.empty(centre));
        for (terms, row) in &self.rows {
            let sum = dot(terms, &centre);
            if sum <= 0.0 {
                return None;
            }
            let time = self.form.time(sum);
            let log_slope = if self.form.gives_speed { -1.0 / sum } else { 1.0 / sum };
            let (residual, slope) = match self.scale {
                Scale::LogTime => ((row.time / time).ln(), log_slope),
                Scale::Throughput(typical) => {
                    ((1.0 / row.time - 1.0 / time) / typical, -log_slope / time / typical)
                }
            };
            sum_of_squares += row.weight * residual * residual;
            quadratic.add(&terms.map(|term| term * slope), residual, row.weight);
        }
        sum_of_squares.is_finite().then_some((sum_of_squares, quadratic))
    }

    fn solve(&self) -> Option<(f64, Quadratic)> {
        // Relative errors are linear in the coefficients, and nearly the same as log errors.
        let mut relative = self.empty(Vector::default());
        for (terms, row) in &self.rows {
            relative.add(&terms.map(|term| term / self.form.time(row.time)), 1.0, row.weight);
        }
        let mut best =
            self.around(relative.minimum()?).or_else(|| self.around([1.0, 0.0, 0.0, 0.0]))?;
        for _ in 0..MAX_STEPS {
            let (sum_of_squares, quadratic) = &best;
            let Some(target) = quadratic.minimum() else { break };
            let enough = CONVERGED * sum_of_squares;
            let step: Vector = from_fn(|term| target[term] - quadratic.centre[term]);
            if dot(&step, &quadratic.gradient) <= enough {
                break;
            }
            let better = (0..MAX_HALVINGS).find_map(|halvings| {
                let short = 1.0 - 0.5_f64.powi(halvings as i32);
                let next = self.around(from_fn(|term| target[term] - short * step[term]));
                next.filter(|next| next.0 < *sum_of_squares)
            });
            let Some(better) = better else { break };
            best = better;
        }
        Some(best)
    }
}
