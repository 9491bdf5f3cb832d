//! Refuses a reading that the numbers themselves contradict.

use record::{Metric, Scaling};

use crate::{
    ImportError, Options, Result,
    column_names::{Kind, classify, is_rate, mentions},
    column_roles::{AnnotatedTable, ColumnRole},
    error::quote,
    options::is_keyword,
    timings::{Runs, Timings},
};

/// The slow quartile of repetitions over the fast one stays below this.
const MAX_QUARTILE_RATIO: f64 = 1.5;
/// The same where a column with no role differs between them.
const MAX_RATIO_WITH_UNUSED_COLUMN: f64 = 1.2;
/// Spinning threads that share a core reach 5e-6, and a cache or a lucky search about 10.
const POSSIBLE_EFFICIENCY: std::ops::Range<f64> = 1e-6..30.0;

/// Rows of one series, size and count must look like repetitions, in at least half of the cells.
pub fn check_repetitions(
    series: &[Timings],
    sheet: &AnnotatedTable,
    options: &Options,
) -> Result<()> {
    let pools_all = is_keyword(options.series_column.first(), "none");
    if options.as_read || sheet.table.metadata.is_from_tool || pools_all {
        return Ok(());
    }
    let unused = &sheet.possible_parameters;
    let limit = if unused.is_empty() { MAX_QUARTILE_RATIO } else { MAX_RATIO_WITH_UNUSED_COLUMN };
    // One cold run among three or more does not count.
    let spread = |runs: &Runs| {
        let (mut times, count) = (runs.times.clone(), runs.times.len());
        let mut ranked = |rank| *times.select_nth_unstable_by(rank, f64::total_cmp).1;
        ranked(count - 1 - (count + 1) / 4) / ranked(count / 4)
    };
    let cells =
        series.iter().flat_map(|timings| &timings.cells).filter(|(_, runs)| runs.times.len() > 1);
    let (unlike, alike): (Vec<_>, Vec<_>) =
        cells.map(|(key, runs)| (key.1, spread(runs))).partition(|(_, spread)| *spread > limit);
    let Some((team, spread)) = unlike.first().filter(|_| unlike.len() > alike.len()) else {
        return Ok(());
    };
    let differing = match sheet.table.format_names(unused) {
        none if none.is_empty() => "no column tells them apart".to_owned(),
        names => format!("they differ in {names}"),
    };
    Err(ImportError::ambiguous(format!(
        "the rows at p = {} differ by a factor of {spread:.1}, so they are hardly repetitions, and \
         {differing}; name the count, size or series that differs, or give --as-read if they are",
        team.count()
    )))
}

/// Bare numbers that nothing calls times may be speedups, efficiencies or rates.
pub fn check_metric(
    series: &[Timings],
    file: &str,
    sheet: &AnnotatedTable,
    options: &Options,
) -> Result<()> {
    let texts = || sheet.table.metadata.prose.iter().map(String::as_str).chain([file]);
    let is_named = !options.time_column.is_empty()
        || matches!(classify(&sheet.column(sheet.values()[0]).name), Kind::Time(_))
        || texts().any(|text| mentions(text, "time timing runtime"));
    let starts_at_one = |timings: &Timings| {
        timings.curves().iter().all(|curve| timings.cells[&curve[0]].geometric_mean() == 1.0)
    };
    let sign = match texts().find(|text| mentions(text, "speedup efficiency") || is_rate(text)) {
        _ if is_named || series[0].metric != Metric::UnitlessTime => return Ok(()),
        Some(title) => quote(title),
        None if series.iter().all(starts_at_one) => "a first value of exactly 1".to_owned(),
        None => return Ok(()),
    };
    Err(ImportError::ambiguous(format!(
        "{sign} suggests that the values are not times; give --time-unit if they are, \
         --higher-is-better for throughputs or --speedups for speedups"
    )))
}

pub fn check_efficiency(
    series: &[Timings],
    sheet: &AnnotatedTable,
    options: &Options,
) -> Result<()> {
    let is_exempt = options.as_read || sheet.table.metadata.is_from_tool;
    for timings in if is_exempt { &[] } else { series } {
        let weak = timings.scaling == Scaling::Weak;
        let cost = |count: f64, runs: &Runs| runs.geometric_mean() * if weak { 1.0 } else { count };
        let curves = timings.curves();
        for curve in if weak { vec![curves.concat()] } else { curves } {
            let first = cost(curve[0].1.count(), &timings.cells[&curve[0]]);
            let baseline = timings.get_serial_runs(curve[0].0).map_or(first, Runs::geometric_mean);
            if sheet.roles.contains(&Some(ColumnRole::Speedup))
                && curve[0].1.count() > 4.0
                && baseline < first / 4.0
            {
                let question = "the first speedup is under a quarter of its count, so it may not be against one \
                    processor; give --baseline `none` to measure against the first row, or --as-read if it is";
                return Err(ImportError::suggesting(question, "--baseline none"));
            }
            let mut all = curve
                .iter()
                .map(|key| (key.1.count(), baseline / cost(key.1.count(), &timings.cells[key])));
            if let Some((count, efficiency)) = all.find(|(_, e)| !POSSIBLE_EFFICIENCY.contains(e)) {
                return Err(ImportError::ambiguous(format!(
                    "{} would have an efficiency of {efficiency:.1e} at p = {count}, which no real \
                     program has; check the columns and units, or give --as-read if it is so",
                    timings.describe()
                )));
            }
        }
    }
    Ok(())
}
