//! Reshapes a series whose work grows with the processors.

use std::collections::BTreeSet;

use record::{Formula, Metric, Scaling};

use super::size_pattern::{self, SizePattern};
use crate::{
    ImportError, Result,
    timings::{Key, Timings},
};

pub fn describe(pattern: &SizePattern) -> String {
    let reason = match pattern {
        SizePattern::Proportional { power, .. } => {
            let power = ["", " squared, taken as the work,", " cubed, taken as the work,"]
                [*power as usize - 1];
            format!("the size{power} grows in proportion to the processors")
        }
        SizePattern::Repeated => "every processor is taken to do the same work".to_owned(),
        SizePattern::Changing => {
            "the work is taken to grow in proportion to the processors".to_owned()
        }
    };
    format!("Read as weak scaling: {reason}.")
}

/// A weak series has one baseline, so each amount of work per processor gets its own series.
pub fn split(mut timings: Timings, pattern: SizePattern) -> Vec<Timings> {
    let per_processor = matches!(pattern, SizePattern::Repeated);
    let groups = match pattern {
        SizePattern::Proportional { groups, .. } => groups,
        SizePattern::Repeated => timings.curves(),
        SizePattern::Changing => vec![timings.curves().concat()],
    };
    let (several, mut cells) = (groups.len() > 1, std::mem::take(&mut timings.cells));
    let serials = std::mem::take(&mut timings.serial);
    let split = |mut group: Vec<Key>| {
        group.sort_by_key(|(_, team)| *team);
        let (size, index) = (group[0].0, if per_processor { 1.0 } else { group[0].1.count() });
        let mut part = Timings { scaling: Scaling::Weak, ..timings.clone() };
        let share = if index == 1.0 { "each".to_owned() } else { format!("on {index}") };
        part.labels.extend(size.filter(|_| several).map(|size| format!("size {size} {share}")));
        // The serial program must have solved one processor's share.
        let serial =
            serials.get(&size).filter(|_| index == 1.0).or(serials.get(&None).filter(|_| !several));
        part.serial.extend(serial.map(|runs| (None, runs.clone())));
        let moved =
            |key: &Key| Some(((key.0.filter(|_| !per_processor), key.1), cells.remove(key)?));
        part.cells = group.iter().filter_map(moved).collect();
        // A rate that rises with the processors counts the work of all of them.
        let is_total = part.metric == Metric::Throughput
            && size_pattern::has_decrease(&size_pattern::times(&part, &part.curves().concat()));
        if is_total { to_total_rate(part, |_| 1.0) } else { part }
    };
    groups.into_iter().map(split).collect()
}

/// Compares runs of all sizes by the work that they do in a second.
pub fn normalize_by_work(timings: Timings, work: &Formula) -> Result<Timings> {
    let amount = |size: Option<u64>| size.map_or(f64::NAN, |size| work.at(size as f64));
    let mut sizes = timings.cells.keys().map(|key| &key.0).chain(timings.serial.keys());
    let teams: BTreeSet<_> = timings.cells.keys().map(|key| key.1).collect();
    let fits = teams.len() == timings.cells.len() && timings.metric != Metric::Throughput;
    if !fits || !sizes.all(|size| (1e-30..1e30).contains(&amount(*size))) {
        return Err(ImportError::ambiguous(
            "--work needs times, and for each count one size whose work is above 0",
        ));
    }
    Ok(to_total_rate(timings, amount))
}

/// The ideal of such a rate is p times the first whatever the size, which the record calls strong.
fn to_total_rate(timings: Timings, work: impl Fn(Option<u64>) -> f64) -> Timings {
    let Timings { labels, serial_name, cells, serial, .. } = timings;
    let mut rates =
        Timings { labels, serial_name, metric: Metric::Throughput, ..Timings::default() };
    let cells = cells.into_iter().map(|((size, team), runs)| (size, Some(team), runs));
    for (size, team, mut runs) in
        cells.chain(serial.into_iter().map(|(size, runs)| (size, None, runs)))
    {
        runs.times.iter_mut().for_each(|time| *time /= work(size));

        let merged = rates.get_runs_mut(None, team);
        runs.times.append(&mut merged.times);
        runs.rows.append(&mut merged.rows);
        *merged = runs;
    }
    rates
}
