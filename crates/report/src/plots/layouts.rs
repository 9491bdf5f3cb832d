//! The layouts of one count of threads on one plot, so that placement is all that differs.

use analysis::Cell;

use super::{panel::Panel, thinning::part};
use figure::{Axis, Colour, Figure, Layer, Point, Style};

use crate::{text, view::CurveView};

pub(super) fn figure(whole: &Panel) -> Option<Figure> {
    let panel = Panel { curves: rivals(whole)?, ..whole.clone() };
    let mut layers = Vec::new();
    // Each layout reaches its own number of caches.
    for &view in &panel.curves {
        let alone = Panel { curves: vec![view], ..whole.clone() };
        for mark in alone.cache_marks().into_iter().flatten() {
            if !layers.contains(&mark) {
                layers.push(mark);
            }
        }
    }
    layers.push(Layer::Level { name: "linear, E = 1".into(), colour: Colour::Grey, y: 1.0 });
    let mut shown = 0;
    for (index, view) in panel.curves.iter().enumerate() {
        let cells = panel.some_cells(&view.cells);
        let point = |cell: &&Cell| {
            Some(Point { y: cell.efficiency, ..panel.point(cell.size? as f64, cell) })
        };
        let (name, points) = (text::layouts(view.curve), cells.iter().filter_map(point));
        layers.push(Layer::line(name, Colour::Series(index), Style::Measured, points));
        shown += cells.len();
    }
    let subject = format!("layouts of {}", text::team(panel.curves[0].curve));
    let y = Axis::linear("efficiency E = S / p").including(0.0).including(1.0);
    let remarks = [panel.key(), part(shown, panel.cells().count(), "cells")];
    Some(Figure { layers, ..panel.figure(&subject, Axis::log("problem size N"), y, &remarks) })
}

/// Teams that differ only in layout: those of the peak's count if it has several, else the widest.
fn rivals<'a>(whole: &Panel<'a>) -> Option<Vec<&'a CurveView<'a>>> {
    let shape = |view: &CurveView| [view.curve.copies, view.curve.ranks, view.curve.threads];
    let placed = whole.curves.iter().filter(|v| v.curve.layout.is_some() && v.cells.len() > 1);
    let like = |team| Vec::from_iter(placed.clone().copied().filter(|view| shape(view) == team));
    let groups = placed.clone().map(|view| like(shape(view))).filter(|group| group.len() > 1);
    // Of equals the last is taken, and the curves are in order of their processors.
    groups.max_by_key(|group| group.iter().flat_map(|view| &view.cells).any(|c| whole.is_peak(c)))
}
