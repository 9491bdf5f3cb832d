//! How runs are named, and marked where they were not measured.

use std::collections::{BTreeMap, BTreeSet};

use analysis::compare::{Comparison, Entry, Outcome, Ratio};
use record::Origin;

use crate::text;

/// A run's name, which says so wherever it stands if the run was not measured.
pub fn name(run: &Entry) -> String {
    let mark = match run.header.machine.as_ref().map(|machine| machine.origin) {
        _ if run.predicted => " (predicted)",
        Some(Origin::Simulated) => " (simulated)",
        Some(Origin::Emulated) => " (emulated)",
        _ if run.too_disturbed.is_some() => " (disturbed)",
        _ => "",
    };
    text::shorten(&run.name, 40) + mark
}

/// The mark for a table or plot of these runs.
pub fn notice<'a>(runs: impl IntoIterator<Item = &'a Entry>) -> Option<String> {
    let mut marked = BTreeMap::<_, BTreeSet<_>>::new();
    for run in runs {
        if let Some(notice) = run.header.machine.as_ref().and_then(text::origin_notice) {
            marked.entry(notice).or_default().insert(text::shorten(&run.name, 30));
        }
    }
    let notices = marked.into_iter().map(|(notice, names)| {
        format!("{notice}: {}", text::first_few(names.into_iter(), 2, "other"))
    });
    text::joined(notices, "; ")
}

pub fn measured(comparison: &Comparison) -> impl Iterator<Item = &Entry> {
    comparison.runs.iter().filter(|run| !run.predicted)
}

pub fn names(comparison: &Comparison, runs: &[usize]) -> String {
    text::first_few(runs.iter().map(|&run| name(&comparison.runs[run])), 4, "other run")
}

pub fn judged(ratio: &Ratio) -> String {
    let sign = match ratio.verdict {
        Outcome::Higher => '+',
        Outcome::Lower => '-',
        Outcome::Equal => '=',
        Outcome::Unresolved => '?',
    };
    format!("{} {sign}", text::estimate_with(&ratio.ratio, |value| format!("{value:.2}")))
}

pub const SIGNS: &str = "+ higher, - lower, = equal, ? unresolved";
