//! Speedup against the processors, beside the linear line.

use std::collections::{BTreeMap, BTreeSet};

use analysis::{Cell, Curve, Estimate};
use record::{Baseline, Scaling};

use super::{
    panel::Panel,
    thinning::{is_wide, part, spread},
};
use figure::{Axis, Colour, Figure, Layer, Point, Style};

use crate::text;

const MAX_LINES: usize = 5;

pub(super) fn figure(panel: &Panel) -> Option<Figure> {
    let all = lines(panel);
    // Sizes that were added for one team alone would be single points.
    let longest = all.iter().map(|(_, cells)| cells.len()).max()?;
    let sized = panel.series.has_sizes();
    // Every layout's plot keeps the peak's size, so that their colours mean the same.
    let has_peak = |(_, cells): &(String, Vec<&Cell>)| match panel.series.peak {
        Some(peak) if sized && panel.layout.is_some() => cells[0].size == peak.size,
        _ => cells.iter().any(|cell| panel.is_peak(cell)),
    };
    let full: Vec<_> =
        all.iter().filter(|l| !sized || l.1.len() * 2 > longest || has_peak(l)).collect();
    let shown = spread(&full, if sized { MAX_LINES } else { 12 }, has_peak);

    let counts = panel.cells().flat_map(|cell| [cell.baseline_processors, cell.curve.processors]);
    let log = is_wide(counts.clone(), 16.0);
    let (low, high) = (counts.clone().fold(f64::MAX, f64::min), counts.clone().fold(0.0, f64::max));
    let points = vec![(low / 2.0, low / 2.0), (high * 2.0, high * 2.0)];
    let mut layers =
        vec![Layer::Reference { name: "linear, S = p".into(), colour: Colour::Grey, points }];
    let mut drawn = 0;
    for (index, (name, cells)) in shown.into_iter().enumerate() {
        let cells = panel.some_cells(cells);
        let points = cells.iter().map(|cell| panel.point(cell.curve.processors, cell));
        let points = origin(panel, cells[0]).into_iter().chain(points);
        layers.push(Layer::line(name, Colour::Series(index), Style::Measured, points));
        drawn += cells.len();
    }

    let threads = panel.cells().all(|cell| f64::from(cell.curve.threads) == cell.curve.processors);
    let noun = if threads && !crate::view::is_imported(panel.series.run) {
        "threads"
    } else {
        "processors"
    };
    let label = format!("{noun} p");
    let mut x = if log { Axis::log(label) } else { Axis::linear(label) }.including(low);
    let ticks: BTreeSet<u64> = counts.map(f64::to_bits).collect();
    if ticks.len() <= 16 {
        x.ticks = ticks.into_iter().map(f64::from_bits).collect();
    }
    let remarks = [panel.key(), part(drawn, panel.cells().count(), "cells")];
    let figure =
        panel.figure(&format!("speedup against {noun}"), x, panel.speedup_axis(log), &remarks);
    Some(Figure { layers, ..figure })
}

/// The baseline, which lies on the linear line by definition unless it is another program.
fn origin(panel: &Panel, first: &Cell) -> Option<Point> {
    let p = first.baseline_processors;
    let same = !matches!(panel.series.series.baseline, Baseline::Separate { .. });
    let y = first.speedup.interval().map_or(Estimate::point(p), |_| Estimate::within(p, p, p));
    (same && p < first.curve.processors).then(|| Point { hollow: true, ..Point::new(p, y) })
}

/// Named lines, none of which has two cells at one p.
fn lines<'a>(panel: &Panel<'a>) -> Vec<(String, Vec<&'a Cell>)> {
    let any = |test: &dyn Fn(&Curve) -> bool| panel.curves.iter().any(|view| test(view.curve));
    let (ranks, copies) = (any(&|curve| curve.ranks > 1), any(&|curve| curve.copies > 1));
    let by_threads = (ranks || copies) && any(&|curve| curve.threads > 1);
    let by_layout = panel.layout.is_none() && any(&|c| c.layout != panel.curves[0].curve.layout);
    // Under weak scaling each p has its own size.
    let by_size = panel.series.has_sizes() || panel.series.series.scaling == Scaling::Strong;
    let mut lines: BTreeMap<_, Vec<&Cell>> = BTreeMap::new();
    for cell in panel.cells() {
        let curve = &cell.curve;
        let shape = (by_threads.then_some(curve.threads), (ranks && copies).then_some(curve.ranks));
        lines
            .entry((cell.size.filter(|_| by_size), curve.layout.filter(|_| by_layout), shape))
            .or_default()
            .push(cell);
    }
    let named = lines.into_iter().map(|((size, layout, (threads, ranks)), cells)| {
        let parts = [
            size.map(|size| format!("N = {size}")),
            layout.map(|layout| layout.to_string()),
            ranks.map(|ranks| text::count(ranks as usize, "rank")),
            threads.map(|threads| text::count(threads as usize, "thread") + " each"),
        ];
        let name = text::joined(parts.into_iter().flatten(), ", ");
        (name.unwrap_or_else(|| panel.series.name()), cells)
    });
    named.collect()
}
