//! Where the core time goes that a team loses or gains.

use analysis::{Cell, LossKind};

use super::{
    panel::Panel,
    thinning::{part, spread},
};
use figure::{Axis, Bar, Colour, Figure, Layer, Point, Style};

use crate::{
    statements::{loss_names, loss_text},
    text,
};

const MAX_BARS: usize = 10;

/// Along the sizes of the largest team that has a loss, or along the teams if there are no sizes.
pub(super) fn figure(panel: &Panel) -> Option<Figure> {
    let sized = panel.series.has_sizes();
    let losing = |cell: &&Cell| cell.details.loss.is_some();
    let largest = panel.curves.iter().rfind(|view| view.cells.iter().any(losing))?;
    let all: Vec<&Cell> = match sized {
        true => largest.cells.iter().copied().filter(losing).collect(),
        false => panel.cells().filter(losing).collect(),
    };
    let shown = spread(&all, if sized { MAX_BARS } else { 6 }, |_| false);
    let is_used = |at: &usize| {
        shown
            .iter()
            .flat_map(|cell| &cell.details.loss)
            .any(|loss| loss.shares()[*at].abs() >= 0.005)
    };
    let used = Vec::from_iter((0..loss_names().count()).filter(is_used));
    let (mut bars, mut totals) = (Vec::new(), Vec::new());
    for (column, (cell, loss)) in
        shown.iter().filter_map(|c| Some((c, c.details.loss.as_ref()?))).enumerate()
    {
        let tip = format!("{}\n{}", panel.tip(cell), loss_text(loss).unwrap_or_default());
        bars.push(Bar {
            column,
            values: used.iter().map(|&at| 100.0 * loss.shares()[at]).collect(),
            tip,
        });
        totals.push(Point::new(
            column as f64,
            cell.details
                .program
                .as_ref()
                .map_or(cell.efficiency, |program| {
                    program.wall_speedup.map(|s| s / cell.curve.processors)
                })
                .map(|e| (1.0 - e) * 100.0),
        ));
    }

    let team = |cell: &Cell| panel.team(panel.series.curve_of(cell));
    let names = shown.iter().map(|cell| if sized { text::optional(cell.size) } else { team(cell) });
    let x = Axis::categories(if sized { "problem size N" } else { "team" }, names.collect());
    let y = Axis::linear("core time lost (%)").including(0.0);
    let remarks = [sized.then(|| panel.team(largest)), part(shown.len(), all.len(), "cells")];
    let layers = vec![
        Layer::Bars {
            parts: loss_names()
                .enumerate()
                .filter(|(at, _)| used.contains(at))
                .map(|(at, name)| (name, colour(at)))
                .collect(),
            bars,
        },
        Layer::Level { name: String::new(), colour: Colour::Grey, y: 0.0 },
        Layer::line("net, 1 − E", Colour::Grey, Style::Points, totals),
    ];
    Some(Figure { layers, ..panel.figure("parts of the loss", x, y, &remarks) })
}

/// A kind of loss has one colour on all plots. The part after the kinds is the undivided one.
fn colour(part: usize) -> Colour {
    if part < LossKind::ALL.len() { Colour::Series(part) } else { Colour::Grey }
}
