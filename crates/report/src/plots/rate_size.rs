//! How fast the baseline and the teams are against the problem size. A ratio cannot show whether
//! the team got faster or the baseline slower.

use std::collections::BTreeMap;

use analysis::{Cell, Estimate};
use record::{Metric, Scaling};

use super::{
    panel::Panel,
    thinning::{is_wide, part},
};
use figure::{Axis, Colour, Figure, Layer, Point, Style};

use crate::{text, view::SeriesView};

/// As in the plot of speedup, so that a team keeps its colour.
const MAX_TEAMS: usize = 7;
const THOUSANDS: [&str; 6] = ["", "10³ ", "10⁶ ", "10⁹ ", "10¹² ", "10¹⁵ "];

pub(super) fn figure(panel: &Panel) -> Option<Figure> {
    let series = panel.series;
    if !series.has_sizes() {
        return None;
    }
    let quantity = Quantity::of(series);
    let baselines = panel.some_cells(&baselines(panel));
    let points = baselines.into_iter().filter_map(|cell| {
        let (size, [_, speed]) = (cell.size?, series.speeds(cell));
        let tip = format!("N = {size}, baseline: {speed}");
        Some(Point { x: size as f64, y: quantity.sides(cell)[1], hollow: true, tip })
    });
    let mut layers = panel.cache_marks().unwrap_or_default();
    layers.push(Layer::line("baseline", Colour::Grey, Style::Measured, points));
    let mut shown = 0;
    for (index, view) in panel.some_curves(MAX_TEAMS).into_iter().enumerate() {
        let cells = panel.some_cells(&view.cells);
        let points = cells.iter().filter_map(|cell| {
            let [speed, _] = series.speeds(cell);
            let tip = format!("{}: {speed}", series.place(cell));
            Some(Point { y: quantity.sides(cell)[0], tip, ..panel.point(cell.size? as f64, cell) })
        });
        layers.push(Layer::line(panel.team(view), Colour::Series(index), Style::Measured, points));
        shown += cells.len();
    }

    // Every layout's plot has the same axis, so that they can be read side by side.
    let all = series.cells().flat_map(|cell| quantity.sides(cell)).map(|value| value.estimate);
    let (noun, label) = quantity.names();
    let mut y = match is_wide(all.clone(), 10.0) {
        true => Axis::log(label),
        false => Axis::linear(label).including(0.0),
    };
    y.include.extend(all);
    let remarks = [panel.key(), part(shown, panel.cells().count(), "cells")];
    let subject = format!("{noun} against size");
    Some(Figure { layers, ..panel.figure(&subject, Axis::log("problem size N"), y, &remarks) })
}

/// Each cell has its own timing of the baseline. At each size, the smallest team's is shown.
fn baselines<'a>(panel: &Panel<'a>) -> Vec<&'a Cell> {
    // Under weak scaling one size may stand for another baseline in each team.
    let teams = if panel.series.series.scaling == Scaling::Weak { 1 } else { usize::MAX };
    let mut by_size = BTreeMap::new();
    for &cell in panel.curves.iter().take(teams).flat_map(|view| &view.cells) {
        by_size.entry(cell.size).or_insert(cell);
    }
    by_size.into_values().collect()
}

enum Quantity {
    /// Work per second, in units of 1000 to the power `thousands`.
    Rate {
        unit: String,
        thousands: usize,
    },
    Stored(Metric),
}

impl Quantity {
    fn of(series: &SeriesView) -> Self {
        match (&series.series.work_unit, series.series.metric) {
            (Some(unit), Metric::Time) => {
                let most =
                    series.cells().map(|cell| cell.baseline_rate.estimate).fold(1.0, f64::max);
                let thousands = (most.log(1e3) as usize).min(THOUSANDS.len() - 1);
                Self::Rate { unit: text::shorten(unit, 20), thousands }
            }
            (_, metric) => Self::Stored(metric),
        }
    }

    /// Its name in the title and on the axis.
    fn names(&self) -> (&'static str, String) {
        match self {
            Self::Rate { unit, thousands } => {
                ("rate", format!("rate ({}{unit}/s)", THOUSANDS[*thousands]))
            }
            Self::Stored(Metric::Time) => ("time", "time (s)".into()),
            Self::Stored(Metric::UnitlessTime) => ("time", "time".into()),
            Self::Stored(Metric::Throughput) => ("throughput", "throughput".into()),
        }
    }

    /// The team's value and the baseline's. A time's interval is that of its rate, inverted.
    fn sides(&self, cell: &Cell) -> [Estimate; 2] {
        let value = |(rate, seconds): (Estimate, f64)| match self {
            Self::Rate { thousands, .. } => rate.map(|r| r / 1e3_f64.powi(*thousands as i32)),
            Self::Stored(Metric::Throughput) => rate.map(|r| r / rate.estimate / seconds),
            Self::Stored(_) => match rate.interval() {
                Some((low, high)) if low > 0.0 => {
                    let time = |r: f64| seconds * rate.estimate / r;
                    Estimate::within(seconds, time(high), time(low))
                }
                _ => Estimate::point(seconds),
            },
        };
        [(cell.rate, cell.seconds), (cell.baseline_rate, cell.baseline_seconds)].map(value)
    }
}
