//! Reads other people's timing files and logs into a [`record::Run`].
//!
//! Each format becomes a table with a row for each run. Every column that varies then gets a role,
//! or the file is refused with the options that resolve the ambiguity. Every row is used or listed
//! as skipped. This crate knows no clock, hwloc or perf.

mod baseline;
mod column_names;
mod column_roles;
mod embedded_numbers;
mod error;
mod files;
mod formats;
mod notes;
mod number;
mod options;
mod rows;
mod run_builder;
mod scaling;
mod skipped_rows;
mod table;
mod tidy;
mod timings;
mod validation;
mod value_parser;

use std::path::PathBuf;

pub use error::{FileError, ImportError, Limit, Result};
use notes::SkipReason;
pub use options::Options;
pub use readout::{Candidate, LogError};
use record::Run;
use skipped_rows::skip_dropped;

/// Reads files that together hold one set of runs. Their format is detected from the content.
pub fn read(paths: &[PathBuf], options: &Options) -> Result<Run, FileError> {
    let (name, table) = files::read_all(paths, options)?;
    let path = if let [path] = paths { path.clone() } else { PathBuf::from(&name) };
    convert(&name, table, options).map_err(|error| FileError { path, error })
}

/// Reads the content of one file called `name`.
pub fn parse(name: &str, bytes: &[u8], options: &Options) -> Result<Run> {
    convert(name, files::parse_file(name, bytes, true, options)?, options)
}

fn convert(name: &str, table: table::Table, options: &Options) -> Result<Run> {
    let sheet = column_roles::assign_roles(table, options)?;
    let mut notes = sheet.table.metadata.notes.clone();
    let series = rows::collect_series(&sheet, options, &mut notes).and_then(|mut series| {
        validation::check_metric(&series, name, &sheet, options)?;
        validation::check_repetitions(&series, &sheet, options)?;
        let mut used_rows = Vec::new();
        skip_dropped(&mut used_rows, &series, SkipReason::NoValue, &sheet, &mut notes);
        baseline::attach(&mut series, &sheet.table, options, &mut notes.remarks)?;
        skip_dropped(&mut used_rows, &series, SkipReason::UnusedBaseline, &sheet, &mut notes);
        let series =
            scaling::infer_scaling(series, name, &sheet.table, options, &mut notes.remarks)?;
        skip_dropped(&mut used_rows, &series, SkipReason::SingleCount, &sheet, &mut notes);
        validation::check_efficiency(&series, &sheet, options).map(|()| series)
    });
    let mut sentences =
        Vec::from_iter([sheet.describe()].into_iter().chain(notes.describe_skipped()));
    let series = series.map_err(|error| error.with_summary(sentences.join(" ")))?;
    sentences.splice(1..1, notes.remarks);
    Ok(run_builder::build_run(name, series, sheet.get_counted(), sentences))
}
