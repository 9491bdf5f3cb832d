//! Gives each series the separate serial baseline that the file or an option holds for it.

use readout::{Decimal, parse_quantity, parse_time_unit};
use record::Metric;
use regex::regex;

use crate::{
    ImportError, Limit, Options, Result,
    column_names::{split_words, strip_serial_words},
    error::{format_list, quote},
    options::is_keyword,
    table::Table,
    timings::{Runs, Timings},
};

/// A serial program that takes this many times as long as one processor is no fair baseline.
const MAX_BASELINE_RATIO: f64 = 1.25;

pub fn attach(
    series: &mut Vec<Timings>,
    table: &Table,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<()> {
    let (requested, mut stated) = (options.baseline.as_ref(), None);
    match requested.or(table.metadata.reference.as_ref()) {
        _ if is_keyword(requested, "none") => {
            series.iter_mut().for_each(|timings| timings.serial.clear())
        }
        Some(column) if requested.is_some() && table.find(column).is_some() => {}
        Some(name) => {
            let found = distribute_serial(series, |_, label| {
                label.eq_ignore_ascii_case(name).then(Vec::new)
            })?;
            stated = requested.filter(|_| !found).cloned();
        }
        None => {
            let alone = |timings: &Timings| timings.cells.keys().all(|(_, p)| p.count() == 1.0);
            distribute_serial(series, |timings, label| {
                strip_serial_words(label).filter(|_| alone(timings))
            })?;
            if series.iter().all(|timings| timings.serial.is_empty()) {
                stated = find_serial_time(table)?;
            }
        }
    }
    if let Some(text) = stated {
        let runs = Runs::from_time(parse_baseline(&text, series[0].metric, options)?);
        notes.push(format!("Read {} as the serial program's measurement.", quote(&text)));
        series.iter_mut().for_each(|timings| timings.serial = [(None, runs.clone())].into());
    }
    let slow = series.iter_mut().filter(|_| requested.is_none()).filter_map(drop_slow_baseline);
    notes.extend(slow.collect::<Vec<_>>().into_iter().take(3));
    Ok(())
}

/// Speedups are against a serial run of speedup 1, unless the file's own first row is that run.
pub fn add_unit_baseline(timings: &mut Timings) {
    let curves = timings.curves();
    if curves.iter().any(|curve| timings.cells[&curve[0]].geometric_mean() != 1.0) {
        timings.serial = curves.iter().map(|curve| (curve[0].0, Runs::from_time(1.0))).collect();
        timings.serial_name = "speedup of 1".to_owned();
    }
}

/// No program is superlinear on one processor, so that run is then the best serial one.
fn drop_slow_baseline(timings: &mut Timings) -> Option<String> {
    let ones = timings.cells.iter().filter(|((_, team), _)| team.count() == 1.0);
    let pairs = ones.filter_map(|((size, _), one)| Some((timings.get_serial_runs(*size)?, one)));
    let ratios =
        pairs.map(|(serial, one)| (serial.geometric_mean() / one.geometric_mean(), serial.cv));
    let (slow, fair): (Vec<_>, Vec<_>) = ratios.partition(|(ratio, _)| *ratio > MAX_BASELINE_RATIO);
    let (ratio, cv) = slow.first().filter(|_| slow.len() > fair.len())?;
    let cv = cv.map(|share| format!(", and scatters by {:.0}% of its mean", 100.0 * share));
    timings.serial.clear();
    Some(format!(
        "Warning: the baseline {} takes {ratio:.2} times as long as one processor{}. One processor \
         is used in its place; --baseline keeps it.",
        quote(&timings.serial_name),
        cv.unwrap_or_default()
    ))
}

/// Gives each serial series to those that its other labels and words fit best: `fill_serial` goes
/// to `fill_pool`. `rest` returns those words, for a label that marks a serial series.
fn distribute_serial(
    series: &mut Vec<Timings>,
    rest: impl Fn(&Timings, &str) -> Option<Vec<String>>,
) -> Result<bool> {
    let mark = |timings: &Timings| {
        timings
            .labels
            .iter()
            .enumerate()
            .find_map(|(index, label)| Some((index, rest(timings, label)?)))
    };
    if series.iter().all(|timings| mark(timings).is_some()) {
        return Ok(false);
    }
    let serials = series.extract_if(.., |timings| mark(timings).is_some());
    let mut serials: Vec<_> = serials.filter_map(|serial| Some((mark(&serial)?, serial))).collect();
    for (_, serial) in &mut serials {
        // Cells come in rising order, so each size keeps its fewest processors.
        for ((size, _), runs) in std::mem::take(&mut serial.cells) {
            serial.serial.entry(size).or_insert(runs);
        }
    }
    let mut copied = 0;
    for timings in series {
        let is_match = |((index, words), serial): &&((usize, Vec<String>), Timings)| {
            let same =
                |i: usize| i == *index || ["", &timings.labels[i]].contains(&&*serial.labels[i]);
            (0..serial.labels.len()).all(same)
                && words.iter().all(|word| split_words(&timings.labels[*index]).contains(word))
        };
        let mut matching = Vec::from_iter(serials.iter().filter(is_match));
        matching.sort_by_key(|((_, words), _)| words.len());
        let Some(((index, words), serial)) = matching.pop() else { continue };
        if let Some((_, other)) =
            matching.pop().filter(|((_, others), _)| others.len() == words.len())
        {
            let remedy = "name one with --baseline, or `none`";
            let question =
                format!("{} is not the only serial series; {remedy}", quote(&other.name()));
            return Err(ImportError::suggesting(question, "--baseline SERIES"));
        }
        copied += serial.serial.values().map(|runs| runs.times.len()).sum::<usize>();
        Limit::Timings.check(copied)?;
        (timings.serial, timings.serial_name) =
            (serial.serial.clone(), serial.labels[*index].clone());
    }
    Ok(!serials.is_empty())
}

/// The time in a sentence such as `Serial baseline: **12.180 s**`.
fn find_serial_time(table: &Table) -> Result<Option<String>> {
    let statement = regex!(
        r"(?x)^[-*>\ ]*(?:serial|sequential)(?:\ (?:baseline|time|runtime|run|version|code))*
          [*\ ]*[:=][*`\ ]*([0-9][0-9.,]*\ ?[a-zµμ]*)"
    );
    let stated = table.metadata.prose.iter().filter_map(|line| {
        let time = statement.captures(&line.to_lowercase())?[1].trim().to_owned();
        let (_, unit) = parse_quantity(&time)?;
        (unit.is_empty() || parse_time_unit(unit).is_some()).then_some(time)
    });
    let mut stated: std::collections::BTreeSet<String> = stated.collect();
    if stated.len() > 1 {
        let times = format_list(stated.iter().map(|time| quote(time)));
        let question = format!(
            "the text gives several serial times ({times}); give one to --baseline, or `none`"
        );
        return Err(ImportError::suggesting(question, "--baseline TIME"));
    }
    Ok(stated.pop_first())
}

/// A baseline outside the table, which must be comparable with the table's values.
fn parse_baseline(text: &str, metric: Metric, options: &Options) -> Result<f64> {
    let unknown = "is no column, series or positive time; give --baseline one of these, or `none`";
    let seconds = parse_quantity(text.trim()).ok_or(unknown).and_then(|(number, suffix)| {
        let value = number.resolve(options.decimal.unwrap_or(Decimal::Point)).value;
        let unit = parse_time_unit(suffix);
        match (metric, unit.or(options.time_unit)) {
            _ if number.to_number().is_none() && options.decimal.is_none() => {
                Err("may be a fraction or thousands; say which with --decimal")
            }
            _ if (unit.is_none() && !suffix.is_empty()) || !(1e-20..1e20).contains(&value) => {
                Err(unknown)
            }
            (Metric::Time, Some(unit)) => Ok(unit.to_seconds(value)),
            (Metric::UnitlessTime, None) => Ok(value),
            (Metric::Throughput, _) if unit.is_none() => Ok(1.0 / value),
            (Metric::Time, None) => Err("has no unit; give it with one, as in --baseline 12.2s"),
            (Metric::UnitlessTime, _) => {
                Err("has a unit, but the table has none; give --time-unit")
            }
            (Metric::Throughput, _) => Err("is no throughput; give --baseline a number, or `none`"),
        }
    });
    seconds.map_err(|cause| ImportError::ambiguous(format!("the baseline {} {cause}", quote(text))))
}
