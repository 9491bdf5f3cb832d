//! The time or rate that a program prints, as seconds.

use readout::{Figures, NoFigure, PatternError, Quantity, Reader};
use record::{Command, Several};

use crate::Failure;

/// Of the command's `--time` or `--rate`.
pub fn reader(command: &Command) -> Result<Option<Reader>, PatternError> {
    let quantity =
        if command.timer_is_rate { Quantity::Rate } else { Quantity::Time(command.time_unit) };
    command.timer.as_ref().map(|pattern| Reader::new(pattern, quantity)).transpose()
}

/// Of the command's `--work-from`.
pub fn work_reader(command: &Command) -> Result<Option<Reader>, PatternError> {
    command.work_from.as_ref().map(|pattern| Reader::new(pattern, Quantity::Count)).transpose()
}

/// `output` is shown if there is no figure.
pub fn work(figures: &Figures, several: Option<Several>, output: &str) -> Result<u64, Failure> {
    match figures.one(Quantity::Count, several, &[]) {
        Ok(figure) => Ok(figure.value.round().max(1.0) as u64),
        Err(NoFigure::Unreadable(found)) => {
            Err(Failure::showing("printed a match of --work-from that is no number", found.text))
        }
        Err(cause) => {
            Err(Failure::showing(format!("gave no figure for --work-from: {cause}"), output))
        }
    }
}

pub struct Timer {
    pub reader: Reader,
    several: Option<Several>,
    /// Of the first rate, which all others must share.
    unit: Option<Option<String>>,
}

/// A rate counts as the time of one of its units.
#[derive(Clone, Copy)]
pub struct Printed {
    pub seconds: f64,
    pub resolution_seconds: f64,
}

impl Timer {
    pub fn new(command: &Command) -> Result<Option<Self>, PatternError> {
        Ok(reader(command)?.map(|reader| Self { reader, several: command.several, unit: None }))
    }

    /// `workers` are the numbers of ranks and of all threads. `output` is shown if there is none.
    pub fn read(
        &mut self,
        figures: &Figures,
        workers: &[usize],
        output: &str,
    ) -> Result<Printed, Failure> {
        let quantity = self.reader.quantity();
        let option = if quantity == Quantity::Rate { "--rate" } else { "--time" };
        let figure = figures.one(quantity, self.several, workers).and_then(|figure| {
            let same = *self.unit.get_or_insert_with(|| figure.unit.clone()) == figure.unit;
            if same { Ok(figure) } else { Err(NoFigure::MixedUnits) }
        });
        let figure = figure.map_err(|cause| match cause {
            NoFigure::NoMatch => {
                Failure::showing(format!("printed nothing that {option} matches"), output)
            }
            NoFigure::Unreadable(found) => Failure::showing(
                format!("printed a match of {option} that {}", found.fault),
                found.text,
            ),
            cause => Failure::showing(format!("gave no figure for {option}: {cause}"), output),
        })?;
        let seconds = if quantity == Quantity::Rate { figure.value.recip() } else { figure.value };
        Ok(Printed { seconds, resolution_seconds: seconds * figure.resolution / figure.value })
    }
}
