//! Converts the runs of a log to a table.

use readout::{LogPatterns, Quantity, RunValue};

use crate::{
    ImportError, Options, Result,
    column_names::{Kind, classify},
    notes::SkipReason,
    table::{Column, Table},
};

/// Returns None if the options give no `--time` or `--rate` and the text is no known log.
pub fn read(
    path: &str,
    text: &str,
    is_only_file: bool,
    options: &Options,
) -> Result<Option<Table>> {
    let time_unit = options.time_unit.unwrap_or_default();
    let time = options.time.as_deref().map(|pattern| (pattern, Quantity::Time(time_unit)));
    let patterns = LogPatterns {
        measurement: time.or(options.rate.as_deref().map(|pattern| (pattern, Quantity::Rate))),
        aggregation: options.matches,
        fields: options.list_field_patterns().collect(),
        is_one_of_many: !is_only_file,
    };
    let Some(log) = readout::read_log(path, text, &patterns)? else { return Ok(None) };
    if log.runs.is_empty() {
        return Err(ImportError::NoTimings(readout::find_candidates(text, true)));
    }
    let name = log.format.map_or("a log of `key: value` lines", |format| format.name);
    let mut table = Table::from_tool(name, "line", ["measure", &log.value_name]);
    table.columns[1].kind = Some(classify(&log.value_name));
    table.columns.push(Column::new("resolution", Some(Kind::Resolution)));
    let suffix = if log.value_name == "time" { "s" } else { "" };
    for (line, value) in &log.runs {
        match value {
            RunValue::Text(text) => table.push(*line, &["", text])?,
            RunValue::Measured(found) => {
                let resolution = format!("{:e}", found.resolution / found.value);
                let unit = found.unit.as_deref().unwrap_or_default();
                table.push(*line, &[unit, &format!("{:e}{suffix}", found.value), &resolution])?;
            }
        }
    }
    for (name, cells) in &log.fields {
        table.columns.push(Column::new(name, Some(classify(name))).with_cells(cells)?);
    }
    for (line, count) in &log.unfinished {
        table.metadata.notes.skip_line(SkipReason::Unfinished, *line, count);
    }
    table.metadata.is_from_tool = log.format.is_some_and(|format| format.is_from_tool);
    table.metadata.has_all_counts =
        log.format.is_some() || options.threads_from.is_some() || options.ranks_from.is_some();
    table.metadata.log_format = log.format;
    table.metadata.log_excerpt = Some(readout::make_excerpt(text));
    Ok(Some(table))
}
