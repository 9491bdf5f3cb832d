//! A run's value in one cell, and the verdict on the ratio of two.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::{Entry, Measures, Outcome, Ratio, bias::Bias};
use crate::{
    Cell, Estimate, Label,
    interval::{LogEstimate, StandardError},
    label,
    paired_times::LEAST_BLOCKS,
    stats::{mean, t_tail},
};

/// The half-width for what one size does on its own, such as splitting unevenly.
const ROUGHNESS: f64 = 0.04;
/// Sizes are too far apart to say anything between them if the footprint, or without one the
/// size's square, grows by more than this.
const WIDEST_GAP: f64 = 4.5;

/// A logarithm, with its random error and the bounds of its systematic error.
#[derive(Debug, Clone, Copy)]
pub struct Value {
    pub centre: f64,
    error: Option<StandardError>,
    bias: Bias,
    /// The logarithm of the factor by which work on sibling threads slowed its cores.
    shared: f64,
    /// Of a rate on a virtual machine.
    host_clock: Option<HostClock>,
    /// Whether it has the blocks that a label needs, and a bounded bias.
    pub trusted: bool,
}

/// A host lowers its clock as its other guests get busy.
#[derive(Debug, Clone, Copy)]
struct HostClock {
    hashed_cpu: u64,
    log_period: f64,
}

impl HostClock {
    fn of(run: &Entry, cell: &Cell) -> Option<Self> {
        let machine = run.header.machine.as_ref().filter(|machine| machine.virtual_machine)?;
        let hashed_cpu =
            BuildHasherDefault::<DefaultHasher>::new().hash_one(machine.cpu_identity());
        Some(Self { hashed_cpu, log_period: cell.details.chain_ns?.ln() })
    }

    /// Between two CPU models, a difference in clock is part of the answer.
    fn gap(self, other: Self) -> f64 {
        let is_alike = self.hashed_cpu == other.hashed_cpu;
        if is_alike { (self.log_period - other.log_period).abs() } else { 0.0 }
    }
}

impl Value {
    /// `bias` is `None` where it has no bound.
    pub fn new(estimate: LogEstimate, bias: Option<Bias>, block_count: usize) -> Self {
        Self {
            centre: estimate.centre,
            error: estimate.error,
            bias: bias.unwrap_or_default(),
            shared: 0.0,
            host_clock: None,
            trusted: estimate.error.is_some() && bias.is_some() && block_count >= LEAST_BLOCKS,
        }
    }

    /// The ratio of two independent values. A difference in SMT contention or in a host's clock
    /// counts as bias.
    pub fn over(self, other: Self) -> Self {
        let clocks = self.host_clock.zip(other.host_clock).map_or(0.0, |(a, b)| a.gap(b));
        let confounders = Bias::symmetric((self.shared - other.shared).abs() + clocks);
        Self {
            centre: self.centre - other.centre,
            // Welch's degrees of freedom would overstate what two short runs show of their drift.
            error: self.error.zip(other.error).map(|(a, b)| StandardError {
                size: a.size.hypot(b.size),
                degrees: a.degrees.min(b.degrees),
            }),
            bias: self.bias.divide(other.bias).multiply(confounders),
            shared: 0.0,
            host_clock: None,
            trusted: self.trusted && other.trusted,
        }
    }

    /// Of the trusted ones. Cells drift together, so the error is the mean of their errors.
    pub fn mean(values: impl Iterator<Item = Self>) -> Option<Self> {
        let values: Vec<Self> = values.filter(|value| value.trusted).collect();
        let errors = || values.iter().filter_map(|value| value.error);
        let total_bias = values.iter().map(|value| value.bias).reduce(Bias::multiply)?;
        Some(Self {
            centre: mean(values.iter().map(|value| value.centre)),
            error: Some(StandardError {
                size: mean(errors().map(|error| error.size)),
                degrees: mean(errors().map(|error| error.degrees.recip())).recip(),
            }),
            bias: total_bias.raise((values.len() as f64).recip()),
            shared: mean(values.iter().map(|value| value.shared)),
            host_clock: None,
            trusted: true,
        })
    }

    /// The 95% interval, extended by the bounds of the bias.
    pub fn estimate(self) -> Estimate {
        match self.error.map(StandardError::half_width) {
            Some(half_width) => Estimate::within(
                self.centre.exp(),
                (self.centre - half_width + self.bias.low).exp(),
                (self.centre + half_width + self.bias.high).exp(),
            ),
            None => Estimate::point(self.centre.exp()),
        }
    }

    /// The one-sided t test of "the value is at least 1", under the most favourable bias.
    fn compute_p_value_lower(self) -> f64 {
        let log_deficit = -(self.centre + self.bias.high);
        self.error.map_or(1.0, |error| t_tail(log_deficit / error.size, error.degrees))
    }

    /// The labels' rule, on the greater over the smaller, so that the runs' order does not matter.
    pub fn judged(self, tolerance: f64) -> Ratio {
        let ratio = self.estimate();
        let upward = if self.centre < 0.0 { ratio.map(f64::recip) } else { ratio };
        let verdict = match label(upward, tolerance) {
            _ if !self.trusted => Outcome::Unresolved,
            Label::Superlinear if self.centre > 0.0 => Outcome::Higher,
            Label::Superlinear => Outcome::Lower,
            Label::Linear => Outcome::Equal,
            Label::Sublinear | Label::Unresolved => Outcome::Unresolved,
        };
        let p_value_lower = self.compute_p_value_lower();
        Ratio { ratio, verdict, is_trusted: self.trusted, p_value_lower }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Reading {
    pub values: Measures<Value>,
    pub interpolated: bool,
}

impl Reading {
    /// From one curve's cells, in order of size. Nothing is extrapolated.
    pub fn at(run: &Entry, cells: &[Cell], size: Option<u64>) -> Option<Self> {
        let above = match cells.binary_search_by_key(&size, |cell| cell.size) {
            Ok(at) => return Some(Self { values: values(run, &cells[at]), interpolated: false }),
            Err(above) => above,
        };
        let (below, above) = (&cells[above.checked_sub(1)?], cells.get(above)?);
        let [from, size, to] = [below.size?, size?, above.size?].map(|size| size as f64);
        let gap = above.bytes.zip(below.bytes).map_or((to / from).powi(2), |(a, b)| a / b);
        // A column's conflicts in the cache come and go with single sizes.
        let jagged = run.series(&below.curve.series).is_some_and(|series| series.walks_columns)
            && [from, size, to].iter().any(|&size| (size as u64).is_multiple_of(32));
        if gap > WIDEST_GAP || jagged {
            return None;
        }
        let share = (size / from).ln() / (to / from).ln();
        let (low, high) = (values(run, below), values(run, above));
        // A cache's edge may lie anywhere in the gap, so the interval reaches both neighbours.
        let step = |at: usize| {
            (high.each()[at].centre - low.each()[at].centre).abs() * share.max(1.0 - share)
        };
        // Efficiency peaks where the baseline has taken that step and the team has not.
        let steps = [step(0), step(1), step(0) + step(1)];
        let values = Measures::from_fn(|at| {
            let (low, high) = (low.each()[at], high.each()[at]);
            let errors = low.error.zip(high.error);
            let wider_error =
                errors.map(|(a, b)| if a.half_width() > b.half_width() { a } else { b });
            let bias = low.bias.raise(1.0 - share).multiply(high.bias.raise(share));
            Value {
                centre: low.centre + share * (high.centre - low.centre),
                error: wider_error.map(|error| error.plus(StandardError::bounded_by(ROUGHNESS))),
                bias: bias.multiply(Bias::symmetric(steps[at])),
                shared: low.shared + share * (high.shared - low.shared),
                host_clock: low.host_clock,
                trusted: low.trusted && high.trusted,
            }
        });
        Some(Self { values, interpolated: true })
    }
}

fn values(run: &Entry, cell: &Cell) -> Measures<Value> {
    let log_estimates = cell.details.log_estimates.expect("the analysis sets them for every cell");
    let biases = Bias::from_cell(cell);
    let value = |index: usize| Value {
        shared: cell.details.shared_cores.map_or(0.0, f64::ln),
        ..Value::new(
            *log_estimates.each()[index],
            biases.map(|biases| *biases.each()[index]),
            cell.blocks,
        )
    };
    let Measures { rate, baseline_rate, efficiency } = Measures::from_fn(value);
    let host_clock = HostClock::of(run, cell);
    Measures {
        rate: Value { host_clock, ..rate },
        baseline_rate: Value { host_clock, ..baseline_rate },
        efficiency,
    }
}
