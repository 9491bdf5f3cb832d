//! Gives every column that varies a role, or asks for all that is unclear at once.

mod annotated_table;
mod measurement_columns;
mod parameters;
mod processor_columns;

pub use annotated_table::{AnnotatedTable, ColumnRole};
use readout::{find_candidates, parse_time_unit};

use crate::{
    ImportError, Options, Result,
    column_names::{Kind, is_rate, mentions},
    skipped_rows,
    table::Table,
};

pub fn assign_roles(table: Table, options: &Options) -> Result<AnnotatedTable> {
    let mut sheet = AnnotatedTable::new(table);
    sheet.assign_named(ColumnRole::Threads, &options.threads_column)?;
    sheet.assign_named(ColumnRole::Ranks, &options.ranks_column)?;
    sheet.assign_named(ColumnRole::Load, &options.load_column)?;
    sheet.assign_named(ColumnRole::Size, &options.size_column)?;
    sheet.assign_named(ColumnRole::Series, &options.series_column)?;
    sheet.assign_named(ColumnRole::Ignored, &options.ignore_column)?;
    // A wide table's named columns are one column by now.
    if !sheet.table.metadata.wide {
        sheet.assign_named(ColumnRole::Time, &options.time_column)?;
        sheet.assign_named(ColumnRole::Throughput, &options.throughput_column)?;
    }
    let baseline = options.baseline.as_ref().and_then(|name| sheet.table.find(name));
    sheet.assign(ColumnRole::Baseline, baseline.as_slice());

    for index in sheet.unassigned(|kind| !kind.is_measurement()) {
        let column = sheet.column(index);
        let is_unit = |text: &str| parse_time_unit(text).is_some() || is_rate(text);
        if !skipped_rows::find_failures(column).is_empty() {
            sheet.assign(ColumnRole::Outcome, &[index]);
        } else if mentions(&column.name, "unit") && column.is_mostly(is_unit) {
            sheet.assign(ColumnRole::Unit, &[index]);
        }
    }
    sheet.assign(ColumnRole::WorkerIndex, &sheet.unassigned(|kind| kind == Kind::WorkerIndex));
    processor_columns::assign_counts(&mut sheet);
    measurement_columns::assign_measurements(&mut sheet, options);
    parameters::assign_parameters(&mut sheet, options)?;
    if sheet.questions.is_empty() {
        return Ok(sheet);
    }
    let (questions, options): (Vec<_>, Vec<_>) = sheet.questions.drain(..).unzip();
    let message = format!("{}. {}", questions.join("; also, "), sheet.describe());
    let excerpt = sheet.table.metadata.log_excerpt.as_ref().filter(|_| sheet.counts().is_empty());
    let candidates = excerpt.map(|text| find_candidates(text, false)).unwrap_or_default();
    Err(ImportError::Ambiguous { message, options: options.join(" "), candidates })
}

/// Ranks a file's tables: one with times or rates, before one with speedups, before any other.
pub fn rank_table(table: Result<Table>) -> [bool; 3] {
    let Ok(sheet) = table.map(AnnotatedTable::new) else { return [true, true, false] };
    let has = |test: fn(Kind) -> bool| !sheet.unassigned(test).is_empty();
    let timed = has(|kind| matches!(kind, Kind::Time(_) | Kind::Throughput));
    [has(Kind::is_count), timed, has(Kind::is_measurement) && !timed]
}
