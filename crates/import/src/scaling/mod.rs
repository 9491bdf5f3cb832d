//! Tells weak scaling from strong, and refuses where the file does not show which it is.

mod size_pattern;
mod weak;

use std::collections::BTreeSet;

use record::{
    Metric,
    Scaling::{self, Strong, Weak},
};

use self::size_pattern::{SizePattern, has_decrease};
use crate::{
    ImportError, Limit, Options, Result, column_names::mentions, error::sanitize, table::Table,
    timings::Timings,
};

pub fn infer_scaling(
    mut series: Vec<Timings>,
    file: &str,
    table: &Table,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Timings>> {
    drop_single_counts(&mut series)?;
    let metadata = &table.metadata;
    let prose = metadata.prose.iter().filter(|line| mentions(line, "scaling scalability"));
    let texts = prose.chain(&metadata.files).chain([&metadata.directory]).map(String::as_str);
    let file_hint = find_hint(texts.chain([file]));
    let file_decreases = size_pattern::is_majority_decreasing(&Vec::from_iter(
        series.iter().flat_map(size_pattern::curves),
    ));
    let (mut resolved, mut remarks) = (Vec::new(), BTreeSet::new());
    for mut timings in series {
        if timings.name().is_empty() {
            timings.labels.push(get_default_name(table, file));
        }
        if let Some(work) = &options.work {
            remarks.insert("Compared the runs by their work per time.".to_owned());
            resolved.push(weak::normalize_by_work(timings, work)?);
            continue;
        }
        let labels = timings.labels.iter().map(String::as_str);
        let is_weak = labels.clone().any(|label| table.metadata.weak_series.contains(label));
        let own_hint = is_weak.then_some(Weak).or(find_hint(labels));
        let expected = options.scaling.or(own_hint).or(file_hint);
        let (pattern, curves) =
            (size_pattern::detect(&timings, expected), size_pattern::curves(&timings));
        let has_decreased = match &pattern {
            SizePattern::Proportional { groups, .. } => {
                groups.iter().any(|group| has_decrease(&size_pattern::times(&timings, group)))
            }
            SizePattern::Repeated if own_hint.is_some() => {
                size_pattern::is_majority_decreasing(&curves)
            }
            _ => file_decreases,
        };
        // The other series' falling times say nothing of one that has neither a size nor a fall.
        let is_flat = !table.metadata.is_from_tool
            && timings.cells.keys().all(|key| key.0.is_none())
            && curves.iter().any(|curve| !has_decrease(curve) && !has_decrease(&curve[1..]));
        let is_rate = timings.metric == Metric::Throughput;
        let decided = match (&pattern, expected) {
            _ if options.scaling == Some(Weak) => Ok(Weak),
            (SizePattern::Repeated, Some(Strong)) => Ok(Strong),
            (SizePattern::Repeated, None) if is_rate || (has_decreased && !is_flat) => Ok(Strong),
            (SizePattern::Repeated, None) if has_decreased => Err(FLAT_AMONG_FALLING),
            (SizePattern::Repeated, None) => Err(FLAT),
            (SizePattern::Changing, _) | (_, Some(Strong)) => Err(OWN_SIZES),
            // Under weak scaling a time stays or rises, and a total rate rises.
            _ if has_decreased == is_rate => Ok(Weak),
            (SizePattern::Repeated, _) => Err(NOT_AS_NAMED),
            _ => Err(NOT_AS_SIZED),
        };
        // No command is suggested, because these options would also accept misread values.
        let ask =
            |question| ImportError::ambiguous(format!("in {}, {question}", timings.describe()));
        if decided.map_err(ask)? == Weak {
            remarks.insert(weak::describe(&pattern));
            resolved.extend(weak::split(timings, pattern));
        } else {
            remarks.insert("Read as strong scaling: the problem stays the same.".into());
            // One size's serial time must never serve another.
            let sizes = timings.curves();
            let is_covered = |size| {
                timings.serial.contains_key(&size)
                    || (sizes.len() == 1 && timings.serial.contains_key(&None))
            };
            if !timings.serial.is_empty() && !sizes.iter().all(|curve| is_covered(curve[0].0)) {
                remarks.insert("Did not use serial times where some size has none.".into());
                timings.serial.clear();
            }
            let get_key = |size| if timings.serial.contains_key(&size) { size } else { None };
            let used_keys = BTreeSet::from_iter(sizes.iter().map(|curve| get_key(curve[0].0)));
            timings.serial.retain(|size, _| used_keys.contains(size));
            // A size with one team and no serial time has no speedup.
            for curve in sizes.iter().filter(|curve| curve.len() == 1 && timings.serial.is_empty())
            {
                timings.cells.remove(&curve[0]);
            }
            resolved.push(timings);
        }
        Limit::Series.check(resolved.len())?;
    }
    notes.extend(remarks);
    drop_single_counts(&mut resolved)?;
    Ok(resolved)
}

const FLAT: &str = "the times do not fall as processors are added; give --scaling `weak` if the \
    problem grows with them, `strong` if it does not, \
    --higher-is-better if these are throughputs, or --speedups";
const FLAT_AMONG_FALLING: &str = "the times do not fall as those of other series do; put `weak` in \
    its name if its problem grows with the processors, or give --scaling `strong`";
const OWN_SIZES: &str = "each processor count has its own size, and the work may not grow as the \
    count does; give --work with the work at size n, such as n or n^3, or --size-column `none` if \
    the problem stays the same";
const NOT_AS_NAMED: &str = "the file suggests weak scaling, but the values do not; give --scaling \
    `strong` if the processors share one problem, or `weak` if not";
const NOT_AS_SIZED: &str = "the size suggests weak scaling, but the values do not; give --scaling \
    `weak` if the work grows in proportion to the processors, or --size-column `none` if it stays the same";

/// The name of a file's only series.
fn get_default_name(table: &Table, file: &str) -> String {
    let names =
        ["series", "name", "benchmark", "command", "region", "kernel", "program", "job name"];
    let column = names.iter().find_map(|name| table.find(name)).map(|index| &table.columns[index]);
    let name = column.filter(|column| !column.varies()).and_then(|column| column.filled().next());
    sanitize(name.unwrap_or(file.rsplit_once('.').map_or(file, |(stem, _)| stem)), 200)
}

/// The kind of scaling that some text names, unless the other is named too.
fn find_hint<'a>(texts: impl Iterator<Item = &'a str> + Clone) -> Option<Scaling> {
    let named = |word| texts.clone().any(|text| mentions(text, word));
    let weak = named("weak weakscaling");
    (named("strong strongscaling") != weak).then_some(if weak { Weak } else { Strong })
}

fn drop_single_counts(series: &mut Vec<Timings>) -> Result<()> {
    let total = series.len();
    series.retain(|timings| {
        let mut teams = timings.cells.keys().map(|(_, team)| team);
        let first = teams.next();
        first.is_some() && (!timings.serial.is_empty() || teams.any(|team| Some(team) != first))
    });
    if series.is_empty() {
        let remedy = match total {
            1 => "time a second count, or give a serial time with --baseline",
            _ => "if all rows did the same work, give --series-column `none`",
        };
        let question = format!("no series has timings at two processor counts; {remedy}");
        return Err(ImportError::ambiguous(question));
    }
    Ok(())
}
