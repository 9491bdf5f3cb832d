//! Speedup against the problem size, with the regions, the caches and the prediction.

use analysis::{Cell, Estimate};

use super::{
    panel::Panel,
    thinning::{MAX_POINTS, is_wide, part},
};
use figure::{Axis, Colour, Figure, Layer, Point, Style};

use crate::view::CurveView;

const MAX_TEAMS: usize = 7;

pub(super) fn figure(panel: &Panel) -> Option<Figure> {
    if !panel.series.has_sizes() {
        return None;
    }
    let curves = panel.some_curves(MAX_TEAMS);
    let alone = curves.len() == 1;
    let mut layers = shades(&curves);
    layers.extend(panel.cache_marks().into_iter().flatten());
    let (mut lines, mut shown) = (Vec::new(), 0);
    for (index, view) in curves.iter().enumerate() {
        let (colour, p) = (Colour::Series(index), view.curve.processors);
        layers.push(Layer::Level { name: "linear, S = p".into(), colour: Colour::Grey, y: p });
        let cells = panel.some_cells(&view.cells);
        let point = |cell: &&Cell| Some(panel.point(cell.size? as f64, cell));
        lines.push(Layer::line(
            panel.team(view),
            colour,
            Style::Measured,
            cells.iter().filter_map(point),
        ));
        shown += cells.len();
        let predicted = predicted(view);
        if predicted.len() > 1 {
            let colour = if alone { Colour::Series(1) } else { colour };
            if !alone {
                layers.push(Layer::line("predicted", Colour::Grey, Style::Dashed, []));
            }
            layers.push(Layer::line(
                if alone { "predicted" } else { "" },
                colour,
                Style::Dashed,
                predicted,
            ));
        } else if alone {
            layers.extend(predicted_ranges(view));
        }
    }
    layers.extend(lines);

    let teams = panel.series.curves.iter().map(|view| view.curve.processors);
    let log = is_wide(teams, 4.0);
    let mut y = panel.speedup_axis(log);
    if log && !alone {
        y.ticks = curves.iter().map(|view| view.curve.processors).collect();
        let most = y.ticks[y.ticks.len() - 1];
        y.ticks.extend((1..8).map(|power| most * 2_f64.powi(power)));
        y.ticks.extend((0..8).map(|power| 0.1_f64.powi(power)));
    }
    let remarks = [panel.key(), part(shown, panel.cells().count(), "cells")];
    let figure = panel.figure("speedup against size", Axis::log("problem size N"), y, &remarks);
    Some(Figure { layers, ..figure })
}

/// The sizes at which any of the teams is superlinear. A region of one size is widened to show.
fn shades(curves: &[&CurveView]) -> Vec<Layer> {
    let regions = curves.iter().flat_map(|view| &view.regions);
    let mut ranges: Vec<_> = regions.filter_map(|r| r.from_size.zip(r.to_size)).collect();
    ranges.sort_unstable();
    ranges.dedup_by(|next, kept| {
        let overlaps = next.0 <= kept.1;
        if overlaps {
            kept.1 = kept.1.max(next.1);
        }
        overlaps
    });
    let name = if curves.len() == 1 { "superlinear" } else { "superlinear for some team" };
    let shade = |(from, to): (u64, u64)| {
        let slack = if from == to { 1.015 } else { 1.0 };
        let (from, to) = (from as f64 / slack, to as f64 * slack);
        Layer::Shade { name: name.to_owned(), colour: Colour::Highlight, from, to }
    };
    ranges.into_iter().take(MAX_POINTS).map(shade).collect()
}

/// The predicted speedup over the sizes that were measured.
fn predicted(view: &CurveView) -> Vec<Point> {
    let measured = view.cells[0].size..=view.cells[view.cells.len() - 1].size;
    let curve = view.predicted_cells.iter().map(|cell| (Some(cell.size), Some(cell.efficiency)));
    let at_cells = view.cells.iter().map(|cell| (cell.size, cell.details.predicted_efficiency));
    let known = curve.chain(at_cells).filter(|(size, _)| measured.contains(size));
    let mut points: Vec<(u64, f64)> = known.filter_map(|(size, e)| size.zip(e)).collect();
    points.sort_by_key(|point| point.0);
    points.dedup_by_key(|point| point.0);
    let speedup = |efficiency: f64| Estimate::point(efficiency * view.curve.processors);
    points
        .into_iter()
        .map(|(size, efficiency)| Point::new(size as f64, speedup(efficiency)))
        .collect()
}

/// Ranges with no predicted efficiency, as dashes along the linear line.
fn predicted_ranges(view: &CurveView) -> impl Iterator<Item = Layer> {
    view.predicted_regions.iter().map(|region| {
        let end = |size| Point::new(size as f64, Estimate::point(view.curve.processors));
        let ends = [region.from_size, region.to_size].map(end);
        Layer::line("predicted range of N", Colour::Series(1), Style::Dashed, ends)
    })
}
