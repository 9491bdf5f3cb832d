//! Efficiency over the problem size and the teams.

use std::collections::BTreeMap;

use analysis::{Cell, Curve, Label, Missing};

use super::{
    panel::Panel,
    thinning::{MAX_POINTS, part, spread},
};
use figure::{Axis, Figure, Layer, Tile};

use crate::{text, view};

const MAX_ROWS: usize = 20;

/// A planned cell.
#[derive(Clone, Copy)]
enum Entry<'a> {
    Timed(&'a Cell),
    Untimed(&'static str, &'a Missing),
}

/// A team's entries by size.
type Row<'a> = (&'a Curve, BTreeMap<u64, Entry<'a>>);

pub(super) fn figure(panel: &Panel) -> Option<Figure> {
    if !panel.series.has_sizes() {
        return None;
    }
    let is_peak = |entry: &Entry| matches!(entry, Entry::Timed(cell) if panel.is_peak(cell));
    let all = rows(panel);
    let shown = spread(&Vec::from_iter(&all), MAX_ROWS, |row| row.1.values().any(is_peak));
    let mut tiles = Vec::new();
    for (row, (_, entries)) in shown.iter().enumerate() {
        let entries = spread(&Vec::from_iter(entries), MAX_POINTS, |(_, entry)| is_peak(entry));
        let sizes = Vec::from_iter(entries.iter().map(|(size, _)| **size as f64));
        for (at, (_, entry)) in entries.into_iter().enumerate() {
            let (from, to) = stretch(&sizes, at);
            tiles.push(Tile { from, to, row, ..tile(panel, *entry) });
        }
    }
    let planned = all.iter().map(|row| row.1.len()).sum();
    let remarks = [Some("dot: superlinear".to_owned()), part(tiles.len(), planned, "cells")];
    let y = Axis::categories("", shown.iter().map(|row| panel.team_of(row.0)).collect());
    let mut figure = panel.figure("efficiency", Axis::log("problem size N"), y, &remarks);
    figure.layers.push(Layer::HeatMap { name: "efficiency E = S / p".to_owned(), tiles });
    figure.layers.extend(panel.cache_marks().into_iter().flatten());
    Some(figure)
}

/// A team with no timing at all has a row too.
fn rows<'a>(panel: &Panel<'a>) -> Vec<Row<'a>> {
    let untimed = panel.missing.iter();
    let untimed = untimed.map(|&(why, cell)| (&cell.curve, cell.size, Entry::Untimed(why, cell)));
    let timed = panel.cells().map(|cell| (&cell.curve, cell.size, Entry::Timed(cell)));
    let mut rows: BTreeMap<_, Row> = BTreeMap::new();
    for (curve, size, entry) in untimed.chain(timed) {
        let row = rows.entry(view::team_key(curve)).or_insert((curve, BTreeMap::new()));
        row.1.extend(size.map(|size| (size, entry)));
    }
    rows.into_values().collect()
}

/// Not yet placed.
fn tile(panel: &Panel, entry: Entry) -> Tile {
    match entry {
        Entry::Timed(cell) => Tile {
            ratio: Some(cell.efficiency.estimate),
            dotted: cell.label == Label::Superlinear,
            tip: panel.tip(cell),
            ..Tile::default()
        },
        Entry::Untimed(why, cell) => {
            let (size, team) = (text::optional(cell.size), panel.series.team(&cell.curve));
            let reason = text::shorten(&crate::words::absence(&cell.reason), 200);
            Tile { tip: format!("N = {size} on {team}: {why}\n{reason}"), ..Tile::default() }
        }
    }
}

/// A cell's stretch of N: halfway, on a log axis, to its neighbours.
fn stretch(sizes: &[f64], at: usize) -> (f64, f64) {
    let size = sizes[at];
    let below = at.checked_sub(1).map(|at| (size / sizes[at]).sqrt());
    let above = sizes.get(at + 1).map(|next| (next / size).sqrt());
    let edge = |other: Option<f64>| other.unwrap_or(1.1).min(1.5);
    (size / below.unwrap_or(edge(above)), size * above.unwrap_or(edge(below)))
}
