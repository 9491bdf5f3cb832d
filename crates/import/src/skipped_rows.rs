//! Finds the rows that hold no timing of their own, and those that a later stage drops.

use std::collections::{HashMap, HashSet};

use crate::{
    column_names::{Summary, find_summary, is_failure, mentions, split_words},
    column_roles::{AnnotatedTable, ColumnRole},
    notes::{Notes, SkipReason},
    number::is_numeric,
    table::{Column, Table},
    timings::Timings,
};

/// Why a row is skipped, and the column that shows it.
pub type SkipCause = (SkipReason, usize);

/// Lists the rows that were in use and no longer are, so that no stage drops one silently.
pub fn skip_dropped(
    used_rows: &mut Vec<bool>,
    series: &[Timings],
    reason: SkipReason,
    sheet: &AnnotatedTable,
    notes: &mut Notes,
) {
    let mut is_used = vec![false; sheet.table.row_count()];
    let runs = series.iter().flat_map(|series| series.cells.values().chain(series.serial.values()));
    runs.flat_map(|runs| &runs.rows).for_each(|row| is_used[*row as usize] = true);
    let labels =
        [sheet.with_roles(&[ColumnRole::Series, ColumnRole::Size]), sheet.counts()].concat();
    for row in (0..used_rows.len()).filter(|row| used_rows[*row] && !is_used[*row]) {
        notes.skip(reason, || sheet.table.location(row), sheet.column(labels[0]).cell(row));
    }
    *used_rows = is_used;
}

/// The rows that summarise others, as the columns that number runs or name series show.
pub fn find_summaries(
    table: &Table,
    runs: &[usize],
    series: &[usize],
    keep_totals: bool,
) -> HashMap<usize, SkipCause> {
    let mut skipped = HashMap::new();
    for &column in runs.iter().chain(series).filter(|_| !table.metadata.is_from_tool) {
        let mut known = foldhash::HashMap::default();
        let cells = table.columns[column].cells().enumerate();
        let named = cells.filter(|(_, text)| text.starts_with(char::is_alphabetic));
        let kind =
            |(row, text)| Some((row, (*known.entry(text).or_insert_with(|| find_summary(text)))?));
        let found: Vec<(usize, Summary)> = named.filter_map(kind).collect();
        let everywhere = found.len() == table.row_count();
        let may_be_totals =
            (table.metadata.wide || found.len() == 1) && !keep_totals && !everywhere;
        // Where the single runs are not given, the best summary stands for them.
        let kept = found.iter().map(|(_, kind)| *kind).min().filter(|_| everywhere);
        for (&(row, kind), trailing_row) in found.iter().rev().zip((0..table.row_count()).rev()) {
            if Some(kind) != kept && (runs.contains(&column) || kind == Summary::Derived) {
                skipped.insert(row, (SkipReason::Summary, column));
            // A kernel may be called `sum` or `max`, but a spreadsheet's totals stand at its foot.
            } else if row == trailing_row && may_be_totals {
                skipped.insert(row, (SkipReason::Total, column));
            }
        }
    }
    skipped
}

/// The cells by which a column such as `State` or `exit code` marks a run as failed.
pub fn find_failures(column: &Column) -> HashSet<&str> {
    let codes = ["exit", "exitcode", "exitstatus", "exitval", "returncode", "retcode"];
    let is_code = codes.contains(&split_words(&column.name).concat().as_str());
    let is_state =
        mentions(&column.name, "status state outcome result") && !column.is_mostly(is_numeric);
    let mut texts: HashSet<&str> = column.filled().take_while(|_| is_code || is_state).collect();
    texts.retain(|text| {
        (is_code && text.contains(|c| ('1'..='9').contains(&c))) || is_failure(text)
    });
    texts
}
