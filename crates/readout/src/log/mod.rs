//! Extracts the runs of a log by the user's patterns, a known format's patterns, or a fixed list
//! of keys. No other number in a log is ever read.

mod field;
mod key_value;
mod known_formats;

use record::{Several, text::shorten};

pub use self::known_formats::LogFormat;
use self::{
    field::{Field, LineCounter},
    known_formats::{DEFAULT, LOG_FORMATS},
};
use crate::{Figures, Measurement, NoFigure, Pattern, PatternError, Quantity, Reader};

#[derive(Debug, thiserror::Error)]
pub enum LogError {
    #[error("the pattern '{}' is not usable: {}", shorten(.0, 60), .1)]
    InvalidPattern(String, PatternError),
    #[error("in the run at line {0}, {1}.")]
    SeveralMatches(usize, NoFigure),
}

/// The user's patterns.
pub struct LogPatterns<'a> {
    /// If given, no known format's patterns are applied.
    pub measurement: Option<(&'a str, Quantity)>,
    pub aggregation: Option<Several>,
    /// Each field's name and pattern. These replace the format's fields of the same name.
    pub fields: Vec<(&'a str, &'a str)>,
    /// Other logs hold the other runs, so this one may be a single run with no count in it.
    pub is_one_of_many: bool,
}

pub enum RunValue {
    Measured(Measurement),
    /// The text after a key, which is parsed like a table's cell, or the reason for no value.
    Text(String),
}

pub struct Log {
    /// None for a log of `key: value` lines.
    pub format: Option<&'static LogFormat>,
    /// `time`, `rate`, or the measurement's key.
    pub value_name: String,
    /// Each run's last measured line, and its value.
    pub runs: Vec<(usize, RunValue)>,
    /// Each field's name, and its value in each run.
    pub fields: Vec<(String, Vec<String>)>,
    /// The line and text of each processor count that no measurement belongs to.
    pub unfinished: Vec<(usize, String)>,
}

/// Returns None if `patterns` has no measurement and `text` is no known log.
pub fn read_log(path: &str, text: &str, patterns: &LogPatterns) -> Result<Option<Log>, LogError> {
    let format = match patterns.measurement {
        Some(_) => Some(&DEFAULT),
        None => LOG_FORMATS.iter().find(|format| format.is_match(text)),
    };
    let Some(format) = format else {
        let Some((values, mut fields)) = key_value::parse_fields(text) else { return Ok(None) };
        add_user_fields(&mut fields, path, text, patterns)?;
        infer_positions(&mut fields, &values.matches);
        let runs = values.matches.into_iter().map(|(line, text)| (line, RunValue::Text(text)));
        return Ok(Some(build_log(None, values.name, runs.collect(), &fields)));
    };
    let mut fields = Vec::new();
    for (follows, specifications) in [(true, format.after), (false, format.before)] {
        for [name, pattern, default] in specifications {
            let field = Field::search(name, &compile(pattern)?, "", text);
            fields.push(Field { follows, default: Some(default), ..field });
        }
    }
    add_user_fields(&mut fields, path, text, patterns)?;
    let (pattern, quantity) = patterns.measurement.unwrap_or((format.measurement, format.quantity));
    let runs = find_runs(
        &Reader::from_pattern(compile(pattern)?, quantity),
        text,
        &mut fields,
        format,
        patterns,
    )?;
    let value_name = if quantity == Quantity::Rate { "rate" } else { "time" };
    let mut log = build_log(Some(format), value_name.into(), runs, &fields);
    if let [(_, totals), (_, factors), ..] = &mut log.fields[..]
        && format.has_total_count
        && fields[..2].iter().all(|field| field.is_count && field.default.is_some())
    {
        for (total, factor) in totals.iter_mut().zip(factors) {
            let quotient =
                total.parse::<f64>().and_then(|total| Ok(total / factor.parse::<f64>()?));
            *total = quotient.unwrap_or(1.0).to_string();
        }
    }
    Ok(Some(log))
}

fn compile(pattern: &str) -> Result<Pattern, LogError> {
    Pattern::new(pattern).map_err(|cause| LogError::InvalidPattern(pattern.into(), cause))
}

fn add_user_fields(
    fields: &mut Vec<Field>,
    path: &str,
    text: &str,
    patterns: &LogPatterns,
) -> Result<(), LogError> {
    for (name, pattern) in &patterns.fields {
        let field = Field::search(name, &compile(pattern)?, path, text);
        // Only threads and ranks multiply each other, so any other count is replaced too.
        let is_factor = |known: &Field| matches!(&known.name[..], "threads" | "ranks");
        fields.retain(|known| {
            known.name != *name && (!field.is_count || !known.is_count || is_factor(known))
        });
        fields.push(field);
    }
    Ok(())
}

fn infer_positions<T>(fields: &mut [Field], measurements: &[(usize, T)]) {
    if let (Some(first), Some(last)) = (measurements.first(), measurements.last()) {
        fields.iter_mut().for_each(|field| field.infer_position(first.0, last.0));
    }
}

/// Where a run may print several measurements, it lasts until any field is printed again.
fn find_runs(
    reader: &Reader,
    text: &str,
    fields: &mut [Field],
    format: &LogFormat,
    patterns: &LogPatterns,
) -> Result<Vec<(usize, RunValue)>, LogError> {
    let mut lines = LineCounter::new(text);
    let measurements = Vec::from_iter(reader.figures(text.as_bytes()).map(|result| {
        let offset = result.as_ref().map_or_else(|bad| bad.at.start, |good| good.at.start);
        (lines.advance_to(offset), result)
    }));
    infer_positions(fields, &measurements);
    // A single log without any field lacks its counts, which is the error to report first.
    let is_delimited =
        patterns.is_one_of_many || fields.iter().any(|field| !field.matches.is_empty());
    let is_aggregated = is_delimited
        && (format.is_aggregated
            || patterns.measurement.is_some()
            || patterns.aggregation.is_some());
    let is_same_run = |a, b| fields.iter().all(|field| field.find_match(a) == field.find_match(b));
    let aggregation = patterns.aggregation.or(format.aggregation);
    let mut runs = Vec::new();
    for run in measurements.chunk_by(|a, b| is_aggregated && is_same_run(a.0, b.0)) {
        let line = run[run.len() - 1].0;
        let mut figures = Figures::default();
        figures.extend(run.iter().map(|(_, result)| result.clone()));
        let counts = fields.iter().filter(|field| field.is_count && run.len() > 1);
        let workers =
            counts.filter_map(|field| field.matches[field.find_match(line)?].1.parse().ok());
        let value = match figures.one(reader.quantity(), aggregation, &Vec::from_iter(workers)) {
            Ok(measurement) => RunValue::Measured(measurement),
            Err(cause @ NoFigure::Ambiguous(_)) => {
                return Err(LogError::SeveralMatches(run[0].0, cause));
            }
            Err(NoFigure::Unreadable(found)) => {
                RunValue::Text(format!("unreadable: {}", found.text))
            }
            Err(cause) => RunValue::Text(cause.to_string()),
        };
        runs.push((line, value));
    }
    Ok(runs)
}

fn build_log(
    format: Option<&'static LogFormat>,
    value_name: String,
    runs: Vec<(usize, RunValue)>,
    fields: &[Field],
) -> Log {
    let find_matches = |field: &Field| {
        let find = |run: usize| {
            let start = run.checked_sub(1).map_or(0, |previous| runs[previous].0 + 1);
            field.find_run_match(
                runs[run].0,
                start..runs.get(run + 1).map_or(usize::MAX, |next| next.0),
            )
        };
        Vec::from_iter((0..runs.len()).map(find))
    };
    let list_values = |field: &Field| {
        let get_text = |index: Option<usize>| {
            index
                .map_or(field.default.unwrap_or_default(), |index| &field.matches[index].1)
                .to_owned()
        };
        (field.name.clone(), find_matches(field).into_iter().map(get_text).collect())
    };
    let mut unfinished = Vec::new();
    if let Some(count) = fields.iter().find(|field| field.is_count && !field.matches.is_empty()) {
        let mut matches = Vec::from_iter(count.matches.iter().map(|found| (found, false)));
        find_matches(count).into_iter().flatten().for_each(|index| matches[index].1 = true);
        // A run may print its count several times.
        let repeats = matches.chunk_by(|(a, _), (b, _)| a.1 == b.1);
        let unused = repeats.filter(|repeats| repeats.iter().all(|(_, is_used)| !is_used));
        unfinished.extend(unused.map(|repeats| repeats[0].0.clone()));
    }
    Log { format, value_name, fields: fields.iter().map(list_values).collect(), runs, unfinished }
}
