//! Parses numbers, durations and units, in a table's cells and in a program's output.
//!
//! It knows text and units, and nothing of processes or files. A [`Pattern`] finds text, a
//! [`Reader`] makes a [`Measurement`] of each match, and [`Figures`] aggregates several.
//! [`read_log`] finds the runs in a whole log.
//!
//! ```
//! use record::{Several, TimeUnit};
//! use superlin_readout::{Figures, Quantity, Reader};
//!
//! let reader = Reader::new(r"step: (\S+)", Quantity::Time(TimeUnit::Seconds)).unwrap();
//! let mut steps = Figures::default();
//! steps.extend(reader.figures(b"step: 500 ms\nstep: 1.5 s\n"));
//! assert_eq!(steps.one(reader.quantity(), Some(Several::Sum), &[]).unwrap().value, 2.0);
//! ```

mod aggregation;
mod candidates;
mod cell;
mod duration;
mod log;
mod measurement;
mod number;
mod pattern;
mod unit;

pub use aggregation::{Figures, NoFigure};
pub use candidates::{Candidate, find_candidates, make_excerpt};
pub use cell::{
    is_missing, parse_approximate, parse_leading, parse_quantity, parse_size, trim_cell,
};
pub use duration::parse_duration;
pub use log::{Log, LogError, LogFormat, LogPatterns, RunValue, read_log};
pub use measurement::{Measurement, ParseFailure, Quantity, Reader, Unreadable};
pub use number::{Decimal, DecimalEvidence, Literal, Number};
pub use pattern::{Match, Pattern, PatternError};
pub use unit::parse_time_unit;
