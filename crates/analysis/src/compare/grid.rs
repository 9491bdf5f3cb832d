//! Lines up the curves of runs whose series, teams and sizes need not be the same.

use std::collections::{BTreeMap, BTreeSet};

use record::Layout;

use super::{Entry, value::Reading};
use crate::{Cell, Curve};

/// One curve of one run.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub run: usize,
    pub entry: &'a Entry,
    /// At least one, in order of size.
    pub cells: &'a [Cell],
}

impl<'a> Line<'a> {
    pub fn curve(&self) -> &'a Curve {
        &self.cells[0].curve
    }

    pub fn at(&self, size: Option<u64>) -> Option<Reading> {
        Reading::at(self.entry, self.cells, size)
    }
}

/// The curves of each series and count of processors, in every run and layout. Rates in another
/// unit of work cannot be compared, so those form a group of their own.
pub fn groups(runs: &[Entry]) -> Vec<Vec<Line<'_>>> {
    let mut groups: BTreeMap<_, Vec<Line>> = BTreeMap::new();
    for (run, entry) in runs.iter().enumerate() {
        for cells in entry.cells.chunk_by(|a, b| a.curve == b.curve) {
            let curve = &cells[0].curve;
            let work = entry.series(&curve.series).map(|s| (&s.work_unit, s.scaling, s.metric));
            let team = (curve.processors.to_bits(), curve.threads, curve.ranks, curve.copies);
            groups.entry((&curve.series, work, team)).or_default().push(Line { run, entry, cells });
        }
    }
    groups.into_values().collect()
}

/// Every size that any of the lines has.
pub fn sizes<'a>(lines: impl IntoIterator<Item = &'a Line<'a>>) -> BTreeSet<Option<u64>> {
    lines.into_iter().flat_map(|line| line.cells).map(|cell| cell.size).collect()
}

/// The curve that two teams of a group both stand for, if they have a layout in common.
pub fn common(a: &Curve, b: &Curve) -> Option<Curve> {
    let layouts = |curve: &Curve| -> BTreeSet<Option<Layout>> {
        curve.coincides.iter().copied().map(Some).chain([curve.layout]).collect()
    };
    if a.host_caches.zip(b.host_caches).is_some_and(|(a, b)| a != b) {
        return None;
    }
    // A team that stands for both layouts under one cache is not the loose one that a host made.
    let made =
        |own: &Curve, other: &Curve| own.host_caches > Some(1) && !other.coincides.is_empty();
    if made(a, b) || made(b, a) {
        return None;
    }
    let mut both = (&layouts(a) & &layouts(b)).into_iter();
    Some(Curve { layout: both.next()?, coincides: both.flatten().collect(), ..a.clone() })
}
