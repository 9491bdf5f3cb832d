//! Least squares in a few coefficients, some of which may not be negative.
//!
//! With at most four, trying each set of coefficients held at zero is exact and quick, and the
//! same sets give the exact ends of a confidence region that the bounds cut off.

use std::array::from_fn;

pub const MAX_TERMS: usize = 4;
pub type Vector = [f64; MAX_TERMS];
pub type Matrix = [Vector; MAX_TERMS];

/// A term with less than this fraction of its square left by the others cannot be distinguished from them.
const SINGULAR: f64 = 1e-12;

pub fn dot(a: &Vector, b: &Vector) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn multiply(matrix: &Matrix, vector: &Vector) -> Vector {
    matrix.map(|row| dot(&row, vector))
}

/// The sum of squares near `centre`: it changes by d'Hd - 2 g'd for a step d.
#[derive(Debug, Clone, Default)]
pub struct Quadratic {
    pub terms: usize,
    /// Which coefficients may be negative.
    pub signed: [bool; MAX_TERMS],
    pub centre: Vector,
    pub hessian: Matrix,
    pub gradient: Vector,
}

/// The minimum with some coefficients held at zero.
#[derive(Debug, Clone)]
pub struct Face {
    pub minimum: Vector,
    /// The change in the sum of squares from the centre.
    rise: f64,
    /// Of the Hessian, with zeros for the held coefficients.
    pub inverse: Matrix,
}

impl Quadratic {
    pub fn add(&mut self, slope: &Vector, residual: f64, weight: f64) {
        for (term, row) in self.hessian.iter_mut().enumerate() {
            *row = from_fn(|other| row[other] + weight * slope[term] * slope[other]);
            self.gradient[term] += weight * slope[term] * residual;
        }
    }

    /// `active_set` has a bit for each coefficient that stays at zero.
    pub fn face(&self, active_set: usize) -> Option<Face> {
        let free = |term: usize| term < self.terms && active_set >> term & 1 == 0;
        let mut inverse: Matrix =
            from_fn(|i| from_fn(|j| if free(i) && free(j) { self.hessian[i][j] } else { 0.0 }));
        // Gauss-Jordan in place; a positive definite matrix needs no pivoting.
        for term in (0..MAX_TERMS).filter(|&term| free(term)) {
            let pivot = std::mem::replace(&mut inverse[term][term], 1.0);
            if pivot.is_nan() || pivot <= SINGULAR * self.hessian[term][term] {
                return None;
            }
            let row = inverse[term].map(|value| value / pivot);
            for other in &mut inverse {
                let factor = std::mem::take(&mut other[term]);
                *other = from_fn(|j| other[j] - factor * row[j]);
            }
            inverse[term] = row;
        }
        let to_zero: Vector = from_fn(|term| if free(term) { 0.0 } else { -self.centre[term] });
        let pull = multiply(&self.hessian, &to_zero);
        let rest = multiply(&inverse, &from_fn(|term| self.gradient[term] - pull[term]));
        let step: Vector = from_fn(|term| to_zero[term] + rest[term]);
        let rise = dot(&step, &multiply(&self.hessian, &step)) - 2.0 * dot(&self.gradient, &step);
        Some(Face { minimum: from_fn(|term| self.centre[term] + step[term]), rise, inverse })
    }

    pub fn faces(&self) -> impl Iterator<Item = Face> {
        let fixes_signed =
            |active_set: usize| (0..self.terms).any(|i| self.signed[i] && active_set >> i & 1 == 1);
        (0..1 << self.terms)
            .filter(move |&active_set| !fixes_signed(active_set))
            .filter_map(|active_set| self.face(active_set))
    }

    fn allows(&self, coefficients: &Vector) -> bool {
        coefficients.iter().zip(self.signed).all(|(&value, signed)| signed || value >= 0.0)
    }

    /// None if the terms cannot be distinguished.
    pub fn minimum(&self) -> Option<Vector> {
        let unconstrained = self.face(0)?;
        if self.allows(&unconstrained.minimum) {
            return Some(unconstrained.minimum);
        }
        let allowed = self.faces().filter(|face| self.allows(&face.minimum));
        allowed.min_by(|a, b| a.rise.total_cmp(&b.rise)).map(|face| face.minimum)
    }

    /// The least and greatest `direction . coefficients` within `allowance` of the centre's sum.
    pub fn extremes(&self, faces: &[Face], direction: &Vector, allowance: f64) -> (f64, f64) {
        let centre = dot(direction, &self.centre);
        let (mut low, mut high) = (centre, centre);
        for face in faces.iter().filter(|face| face.rise <= allowance) {
            let towards = multiply(&face.inverse, direction);
            let spread = dot(direction, &towards);
            let step_length =
                if spread > 0.0 { ((allowance - face.rise) / spread).sqrt() } else { 0.0 };
            for step_length in [-step_length, step_length] {
                let end = from_fn(|term| face.minimum[term] + step_length * towards[term]);
                if self.allows(&end) {
                    let value = dot(direction, &end);
                    (low, high) = (low.min(value), high.max(value));
                }
            }
        }
        (low, high)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Fits a + b x to points at x = 0, 1, 2, starting from `centre`.
    fn line(values: [f64; 3], centre: Vector) -> Quadratic {
        let mut quadratic = Quadratic { terms: 2, centre, ..Quadratic::default() };
        for (x, value) in values.into_iter().enumerate() {
            let slope = [1.0, x as f64, 0.0, 0.0];
            quadratic.add(&slope, value - dot(&slope, &centre), 1.0);
        }
        quadratic
    }

    #[test]
    fn a_coefficient_that_would_be_negative_is_held_at_zero() {
        let [a, b, ..] = line([3.0, 2.0, 1.0], [0.5, 0.5, 0.0, 0.0]).minimum().unwrap();
        assert!((a - 2.0).abs() < 1e-12 && b == 0.0);
    }

    #[test]
    fn a_bound_cuts_off_the_region() {
        // The slope is 1 with variance 1/2, so an allowance of 8 reaches 2 to either side.
        let quadratic = line([5.0, 6.0, 7.0], [5.0, 1.0, 0.0, 0.0]);
        let faces: Vec<Face> = quadratic.faces().collect();
        let (low, high) = quadratic.extremes(&faces, &[0.0, 1.0, 0.0, 0.0], 8.0);
        assert!(low == 0.0 && (high - 3.0).abs() < 1e-12);
    }
}
