//! Reads a table's rows into series.

use foldhash::HashMap;
use readout::{Decimal, parse_size};
use unicode_normalization::UnicodeNormalization;

use crate::{
    ImportError, Limit, Options, Result, baseline,
    column_names::{Kind, is_serial},
    column_roles::{AnnotatedTable, ColumnRole},
    error::sanitize,
    notes::{Notes, SkipReason},
    number::parse_count,
    skipped_rows::{self, SkipCause},
    timings::{Processors, Timings},
    value_parser::ValueParser,
};

struct RowParser<'a> {
    sheet: &'a AnnotatedTable,
    counts: Vec<usize>,
    sizes: Vec<usize>,
    labels: Vec<usize>,
    decimal: Decimal,
}

impl RowParser<'_> {
    /// None for a separate serial program.
    fn parse_team(&self, row: usize) -> Result<Option<Processors>, SkipCause> {
        let table = &self.sheet.table;
        let [mut threads, mut ranks] = [1.0; 2];
        for &index in &self.counts {
            let text = table.columns[index].cell(row);
            let is_load = self.sheet.roles[index] == Some(ColumnRole::Load);
            let count = parse_count(text, self.decimal, is_load);
            match count.filter(|count| *count > 0.0 && (is_load || count.fract() == 0.0)) {
                Some(count) if self.sheet.roles[index] == Some(ColumnRole::Ranks) => ranks *= count,
                Some(count) => threads *= count,
                None if table.metadata.is_from_tool && text.is_empty() => return Ok(None),
                None if table.columns.iter().any(|c| is_serial(c.cell(row))) => return Ok(None),
                None => return Err((SkipReason::NoCount, index)),
            }
        }
        Processors::new(threads, ranks).map(Some).ok_or((SkipReason::NoCount, self.counts[0]))
    }

    fn parse_size(&self, row: usize) -> Result<Option<u64>, SkipCause> {
        self.sizes.iter().try_fold(None, |size: Option<u64>, &index| {
            match self.sheet.column(index).cell(row) {
                // Benchmarks and logs need not all have the same parameters.
                "" if self.sheet.column(index).kind.is_some() => Ok(size),
                text => {
                    let product = parse_size(text, self.decimal)
                        .and_then(|n| n.checked_mul(size.unwrap_or(1)));
                    product.map(Some).ok_or((SkipReason::NoSize, index))
                }
            }
        })
    }

    /// The parts of a series' name. A bare number gets its column's name.
    fn format_labels(&self, row: usize, value: Option<&str>) -> Vec<String> {
        let label = |index: &usize| match self.sheet.column(*index).cell(row) {
            text if text.parse::<f64>().is_ok() => {
                format!("{}={text}", self.sheet.column(*index).name)
            }
            text => text.to_owned(),
        };
        let labels = self.labels.iter().map(label).chain(value.map(str::to_owned));
        labels.map(|label| sanitize(&label, 200)).collect()
    }
}

pub fn collect_series(
    sheet: &AnnotatedTable,
    options: &Options,
    notes: &mut Notes,
) -> Result<Vec<Timings>> {
    let table = &sheet.table;
    let values = sheet.values();
    let baseline = sheet.with_roles(&[ColumnRole::Baseline]).pop();
    let serial_name = baseline.map_or("serial", |index| &sheet.column(index).name);
    let mut parser = ValueParser::new(sheet, options);
    let [sizes, labels] =
        [ColumnRole::Size, ColumnRole::Series].map(|role| sheet.with_roles(&[role]));
    let rows =
        RowParser { sheet, counts: sheet.counts(), sizes, labels, decimal: parser.decimal() };
    let runs = sheet.unassigned(|kind| kind == Kind::Repetition);
    let mut excluded =
        skipped_rows::find_summaries(table, &runs, &rows.labels, !options.series_column.is_empty());
    for index in sheet.with_roles(&[ColumnRole::Outcome]) {
        let failed = skipped_rows::find_failures(sheet.column(index));
        let rows =
            (0..table.row_count()).filter(|row| failed.contains(sheet.column(index).cell(*row)));
        excluded.extend(rows.map(|row| (row, (SkipReason::Failed, index))));
    }
    let mut series = Vec::<Timings>::new();
    let mut skip = |row, (reason, column): SkipCause| {
        notes.skip(reason, || table.location(row), sheet.column(column).cell(row))
    };
    let worker_column = sheet.with_roles(&[ColumnRole::WorkerIndex]).pop();
    let mut run_counts = HashMap::default();
    let (mut positions, mut spellings, mut key) =
        (HashMap::<Vec<&str>, usize>::default(), HashMap::default(), Vec::new());
    Limit::Timings.check(table.row_count() * values.len())?;
    for row in 0..table.row_count() {
        let setting = || Ok((rows.parse_team(row)?, rows.parse_size(row)?));
        let setting = excluded.get(&row).map_or_else(setting, |why| Err(*why));
        let Ok((team, size)) = setting.map_err(|cause| skip(row, cause)) else {
            continue;
        };
        for &value in &values {
            let Some(time) = parser.parse_seconds(row, value)? else {
                skip(row, (SkipReason::NoValue, value));
                continue;
            };
            let name = (values.len() > 1).then_some(sheet.column(value).name.as_str());
            key.clear();
            key.extend(rows.labels.iter().map(|index| sheet.column(*index).cell(row)).chain(name));
            let position = positions.get(&key).copied().unwrap_or_else(|| {
                // People type one name in several ways, and tools do not.
                let normalize = |label: &&str| match table.metadata.is_from_tool {
                    true => (*label).to_owned(),
                    false => {
                        String::from_iter(label.trim_end_matches(['.', '\0']).nfkc()).to_lowercase()
                    }
                };
                let spelling = Vec::from_iter(key.iter().map(normalize));
                let position = *spellings.entry(spelling).or_insert(series.len());
                if position == series.len() {
                    let labels = rows.format_labels(row, name);
                    series.push(Timings {
                        labels,
                        serial_name: serial_name.into(),
                        ..Timings::default()
                    });
                }
                positions.insert(key.clone(), position);
                position
            });
            Limit::Series.check(series.len())?;
            let runs = series[position].get_runs_mut(size, team);
            parser.record(runs, time, row, value);
            // A run lasts as long as its slowest worker. A worker's nth row is of the nth run.
            if let Some(worker) = worker_column.map(|column| sheet.column(column).cell(row)) {
                let run: &mut usize = run_counts.entry((position, size, team, worker)).or_default();
                if *run + 1 < runs.times.len() {
                    runs.times.pop();
                    runs.times[*run] = runs.times[*run].max(time.value);
                }
                *run += 1;
            }
            if let Some(column) = baseline
                && let Some(serial) = parser.parse_seconds(row, column)?
            {
                parser.record(series[position].get_runs_mut(size, None), serial, row, column);
            }
        }
    }

    let (metric, unit_note) = parser.finish()?;
    if series.is_empty() || 2 * notes.count_skipped(SkipReason::NoCount) > table.row_count() {
        return Err(ImportError::ambiguous("too few rows can be used"));
    }
    notes.remarks.push(unit_note);
    let joined = "Joined series whose names differ only in case or a final period.";
    notes.remarks.extend((positions.len() > series.len()).then(|| joined.into()));
    for timings in &mut series {
        timings.metric = metric;
        timings.refine_resolutions();
        // One serial time that was copied down a column is still one measurement.
        for runs in timings.serial.values_mut().filter(|_| baseline.is_some()) {
            runs.times.sort_by(f64::total_cmp);
            runs.times.dedup();
        }
        if sheet.roles[values[0]] == Some(ColumnRole::Speedup) {
            baseline::add_unit_baseline(timings);
        }
    }
    Ok(series)
}
