//! The systematic error that validity warnings allow in a compared value.

use record::Side;

use super::Measures;
use crate::{
    Cell, Doubt,
    program::{Flaw, TimeBound},
};

/// Bounds on the logarithm of the true value over the measured one.
#[derive(Debug, Clone, Copy, Default)]
pub struct Bias {
    pub low: f64,
    pub high: f64,
    /// The correction for superlin's own overhead, at its maximum. The same unknown fraction of it
    /// applies to both values of a ratio, so only their difference widens the ratio.
    overhead: f64,
}

impl Bias {
    pub fn symmetric(half_width: f64) -> Self {
        Self { low: -half_width, high: half_width, overhead: 0.0 }
    }

    /// `None` if the cell's timing cannot be compared at all.
    pub fn from_cell(cell: &Cell) -> Option<Measures<Self>> {
        if cell.doubt == Some(Doubt::RunDisturbed) || find_invalidating_warning(cell).is_some() {
            return None;
        }
        let [baseline_rate, rate] = [Side::Baseline, Side::Team].map(|side| {
            let bounds = list_time_bounds(cell, side).filter_map(|(_, bound)| bound);
            bounds.map(Self::from_time_bound).fold(Self::default(), Self::multiply)
        });
        Some(Measures { rate, baseline_rate, efficiency: rate.multiply(baseline_rate.invert()) })
    }

    /// The bias of a rate, which is the reciprocal of the time.
    fn from_time_bound(bound: TimeBound) -> Self {
        let time_bias = match bound {
            TimeBound::Overhead(fraction) => {
                Self { overhead: (-fraction).ln_1p(), ..Self::default() }
            }
            TimeBound::Factors(low, high) => Self { low: low.ln(), high: high.ln(), overhead: 0.0 },
        };
        time_bias.invert()
    }

    /// The bias of a product of two values.
    pub fn multiply(self, other: Self) -> Self {
        Self {
            low: self.low + other.low,
            high: self.high + other.high,
            overhead: self.overhead + other.overhead,
        }
    }

    fn invert(self) -> Self {
        Self { low: -self.high, high: -self.low, overhead: -self.overhead }
    }

    /// The bias of the ratio of two builds' or runs' values, with the overhead folded into the bounds.
    pub fn divide(self, other: Self) -> Self {
        let Self { low, high, overhead } = self.multiply(other.invert());
        Self { low: low + overhead.min(0.0), high: high + overhead.max(0.0), overhead: 0.0 }
    }

    /// The bias of the value to the power of a non-negative `exponent`.
    pub fn raise(self, exponent: f64) -> Self {
        Self {
            low: self.low * exponent,
            high: self.high * exponent,
            overhead: self.overhead * exponent,
        }
    }
}

fn list_time_bounds(cell: &Cell, side: Side) -> impl Iterator<Item = (&Flaw, Option<TimeBound>)> {
    cell.details.program.iter().flat_map(move |program| {
        program.flaws.iter().map(move |flaw| (flaw, flaw.kind.get_time_bound(program, side)))
    })
}

/// A warning that withholds the cell's label, and whose effect on the time has no bound.
pub fn find_invalidating_warning(cell: &Cell) -> Option<&Flaw> {
    list_time_bounds(cell, Side::Team)
        .find_map(|(flaw, bound)| (flaw.withholds && bound.is_none()).then_some(flaw))
}

/// A warning whose bound widens the cell's ratios.
pub fn find_widening_warning(cell: &Cell) -> Option<&Flaw> {
    let mut bounds = Side::ALL.iter().flat_map(|&side| list_time_bounds(cell, side));
    bounds.find_map(|(flaw, bound)| (bound? != TimeBound::EXACT).then_some(flaw))
}
