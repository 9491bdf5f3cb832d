//! Aggregates all the matches in one output, in bounded memory.

use record::Several;

use crate::measurement::{Measurement, Quantity, Unreadable};

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum NoFigure {
    #[error("the pattern matches nothing")]
    NoMatch,
    #[error(transparent)]
    Unreadable(Unreadable),
    #[error("the rates have different units")]
    MixedUnits,
    #[error("the figure is 0; print more digits")]
    Zero,
    #[error(
        "the pattern matches {0} times, and these may be steps, phases or ranks; make it match one line, or choose with --matches sum, mean, slowest, first or last"
    )]
    Ambiguous(usize),
}

/// Fill it by `extend`, in the order of the text.
#[derive(Debug, Clone, Default)]
pub struct Figures {
    summary: Option<Summary>,
    fault: Option<NoFigure>,
}

#[derive(Debug, Clone)]
struct Summary {
    count: usize,
    first: Measurement,
    last: Measurement,
    min: Measurement,
    max: Measurement,
    sum: Measurement,
}

impl Extend<Result<Measurement, Unreadable>> for Figures {
    fn extend<I: IntoIterator<Item = Result<Measurement, Unreadable>>>(&mut self, figures: I) {
        for measurement in figures {
            self.append(match measurement {
                Ok(measurement) => Self { summary: Some(Summary::new(measurement)), fault: None },
                Err(cause) => Self { summary: None, fault: Some(NoFigure::Unreadable(cause)) },
            });
        }
    }
}

impl Figures {
    pub fn count(&self) -> usize {
        self.summary.as_ref().map_or(0, |summary| summary.count)
    }

    /// Adds the matches of a text that follows.
    pub fn append(&mut self, later: Self) {
        self.fault = self.fault.take().or(later.fault);
        match (&mut self.summary, later.summary) {
            (Some(summary), Some(later)) if summary.first.unit != later.first.unit => {
                self.fault.get_or_insert(NoFigure::MixedUnits);
            }
            (Some(summary), Some(later)) => summary.append(later),
            (None, later) => self.summary = later,
            (_, None) => {}
        }
    }

    /// The figure that stands for the output; it is above 0.
    ///
    /// With no choice made, several times count as the slowest only if there is one for each
    /// worker: `workers` holds the numbers of ranks and of threads that ran. Several rates are
    /// always ambiguous, since each may be one rank's or that of all.
    pub fn one(
        &self,
        quantity: Quantity,
        aggregation: Option<Several>,
        workers: &[usize],
    ) -> Result<Measurement, NoFigure> {
        if let Some(fault) = &self.fault {
            return Err(fault.clone());
        }
        let summary = self.summary.as_ref().ok_or(NoFigure::NoMatch)?;
        let per_worker = matches!(quantity, Quantity::Time(_)) && workers.contains(&summary.count);
        let one_count = quantity == Quantity::Count && summary.min.value == summary.max.value;
        let default = (summary.count == 1 || per_worker || one_count).then_some(Several::Slowest);
        let measurement = match aggregation.or(default).ok_or(NoFigure::Ambiguous(summary.count))? {
            Several::First => summary.first.clone(),
            Several::Last => summary.last.clone(),
            Several::Slowest if quantity == Quantity::Rate => summary.min.clone(),
            Several::Slowest => summary.max.clone(),
            Several::Sum => summary.total(1.0),
            Several::Mean => summary.total(1.0 / summary.count as f64),
        };
        if measurement.value.is_normal() { Ok(measurement) } else { Err(NoFigure::Zero) }
    }
}

impl Summary {
    fn new(measurement: Measurement) -> Self {
        let [first, last, min, max] = std::array::from_fn(|_| measurement.clone());
        Self { count: 1, first, last, min, max, sum: measurement }
    }

    fn append(&mut self, later: Self) {
        self.count += later.count;
        self.last = later.last;
        if later.min.value < self.min.value {
            self.min = later.min;
        }
        if later.max.value > self.max.value {
            self.max = later.max;
        }
        self.sum.value += later.sum.value;
        self.sum.resolution += later.sum.resolution;
    }

    /// Like steps are all rounded the same way, so their errors add up.
    fn total(&self, factor: f64) -> Measurement {
        let Measurement { value, resolution, .. } = self.sum;
        Measurement { value: factor * value, resolution: factor * resolution, ..self.sum.clone() }
    }
}
