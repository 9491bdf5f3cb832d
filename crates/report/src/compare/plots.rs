//! The runs' curves and regions, overlaid.

use std::collections::{BTreeMap, BTreeSet};

use analysis::{
    Cell, Curve, Label,
    compare::{Comparison, Entry},
};
use record::Layout;

use super::{
    names::{name, notice},
    tables::speed,
};
use figure::{Axis, Colour, Figure, Layer, Point, Style};

use crate::{plots::MAX_SERIES, text};

/// As many as there are colours.
pub const MOST_RUNS: usize = 8;

/// A series' figures, each with the end of its file name.
pub type Plots = (String, Vec<(String, Figure)>);

/// The runs to draw: the odd ones, and then the first.
pub fn shown(comparison: &Comparison) -> Vec<&Entry> {
    let odd = comparison.like_nodes.iter().flat_map(|nodes| &nodes.odd).map(|odd| odd.run);
    let mut runs = BTreeSet::new();
    for run in comparison.reference.into_iter().chain(odd).chain(0..comparison.runs.len()) {
        if runs.len() < MOST_RUNS {
            runs.insert(run);
        }
    }
    runs.into_iter().map(|run| &comparison.runs[run]).collect()
}

fn curves(run: &Entry) -> impl Iterator<Item = &Curve> {
    run.cells.iter().map(|cell| &cell.curve).chain(run.regions.iter().map(|region| &region.curve))
}

/// For each series, the largest of the teams that most runs have, in each layout.
pub fn by_series(comparison: &Comparison) -> Vec<Plots> {
    let runs = shown(comparison);
    let mut teams: BTreeMap<&String, BTreeMap<_, BTreeSet<usize>>> = BTreeMap::new();
    for (at, run) in runs.iter().enumerate() {
        for curve in curves(run) {
            teams.entry(&curve.series).or_default().entry(count(curve)).or_default().insert(at);
        }
    }
    let plots = teams.into_iter().take(MAX_SERIES).filter_map(|(series, teams)| {
        let (team, _) = teams.into_iter().max_by_key(|(_, runs)| runs.len())?;
        let all = runs.iter().flat_map(|run| curves(run));
        let chosen = all.filter(|curve| &curve.series == series && count(curve) == team);
        let layouts: BTreeMap<Option<Layout>, _> = chosen.map(|c| (c.layout, c)).collect();
        let figures =
            layouts.into_values().flat_map(|curve| Panel { runs: &runs, curve }.figures());
        Some((series.clone(), Vec::from_iter(figures))).filter(|(_, figures)| !figures.is_empty())
    });
    plots.collect()
}

fn count(curve: &Curve) -> (u64, [u32; 3]) {
    (curve.processors.to_bits(), [curve.copies, curve.ranks, curve.threads])
}

/// One series, count and layout.
struct Panel<'a> {
    runs: &'a [&'a Entry],
    curve: &'a Curve,
}

/// Where a size of a run's curve lies along x.
type Place = fn(&Entry, &Curve, Option<u64>) -> Option<f64>;

const BY_SIZE: (Place, &str) = (|_, _, size| Some(size? as f64), "problem size N");
const BY_BYTES: (Place, &str) =
    (|run, curve, size| Some(run.bytes_per_core(curve, size)? / 1024.0), "KiB per core");

impl Panel<'_> {
    fn holds(&self, curve: &Curve) -> bool {
        let layout = self.curve.layout;
        curve.series == self.curve.series
            && count(curve) == count(self.curve)
            && (curve.layout == layout || layout.is_some_and(|l| curve.coincides.contains(&l)))
    }

    fn figures(&self) -> Vec<(String, Figure)> {
        let layout = self.curve.layout.map(|layout| format!("-{layout}")).unwrap_or_default();
        let figures = [
            ("rate", self.rates("team's rate", |cell| cell.rate)),
            ("baseline-rate", self.rates("baseline's rate", |cell| cell.baseline_rate)),
            ("efficiency-size", self.regions("size", BY_SIZE)),
            ("efficiency-bytes", self.regions("bytes per core", BY_BYTES)),
        ];
        figures
            .into_iter()
            .filter_map(|(kind, figure)| Some((format!("{kind}{layout}"), figure?)))
            .collect()
    }

    fn figure(
        &self,
        subject: &str,
        axes: [Axis; 2],
        drawn: Vec<(&Entry, Layer)>,
    ) -> Option<Figure> {
        let title = format!("{}: {subject}", text::shorten(&self.curve.series, 30));
        let layout = self.curve.layout.map(|layout| format!(", {layout}")).unwrap_or_default();
        let measured = drawn.iter().any(|(run, _)| !run.predicted);
        let key = if measured { " · filled: superlinear · 95% intervals" } else { "" };
        let [x, y] = axes;
        (!drawn.is_empty()).then(|| Figure {
            subtitle: format!("{}{layout}{key}", text::team(self.curve)),
            notice: notice(drawn.iter().map(|(run, _)| *run)),
            layers: drawn.into_iter().map(|(_, layer)| layer).collect(),
            ..Figure::new(title, x, y)
        })
    }

    fn lines(&self, place: Place, y: impl Fn(&Cell) -> analysis::Estimate) -> Vec<(&Entry, Layer)> {
        let lines = self.runs.iter().enumerate().filter_map(|(at, &run)| {
            let points =
                run.cells.iter().filter(|cell| self.holds(&cell.curve)).filter_map(|cell| {
                    let tip = format!(
                        "{}, N = {}: {}\nE {}\n{}, baseline {}",
                        name(run),
                        cell.size?,
                        cell.label,
                        text::estimate(&cell.efficiency),
                        speed(run, &cell.curve, cell.rate.estimate),
                        speed(run, &cell.curve, cell.baseline_rate.estimate),
                    );
                    let (x, hollow) =
                        (place(run, &cell.curve, cell.size)?, cell.label != Label::Superlinear);
                    Some(Point { x, y: y(cell), hollow, tip })
                });
            let points = Some(Vec::from_iter(points)).filter(|points| !points.is_empty())?;
            Some((run, Layer::line(name(run), Colour::Series(at), Style::Measured, points)))
        });
        lines.collect()
    }

    fn rates(&self, subject: &str, rate: fn(&Cell) -> analysis::Estimate) -> Option<Figure> {
        let unit =
            |run: &Entry| run.series(&self.curve.series).map(|series| series.work_unit.clone());
        let first = self.runs.iter().find_map(|run| unit(run))?;
        let cells = self.runs.iter().flat_map(|run| &run.cells);
        let rates = cells.filter(|cell| self.holds(&cell.curve)).map(|cell| rate(cell).estimate);
        let greatest = rates.fold(0.0, f64::max);
        let prefixes = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
        let (size, prefix) = prefixes.into_iter().find(|p| p.0 <= greatest).unwrap_or((1.0, ""));
        let (scale, label) = match &first {
            Some(unit) => (1.0 / size, format!("{prefix}{}/s", text::shorten(unit, 20))),
            None => (1.0, "executions/s".to_owned()),
        };
        let mut lines = self.lines(BY_SIZE.0, |cell| rate(cell).map(|rate| rate * scale));
        lines.retain(|(run, _)| unit(run).as_ref() == Some(&first));
        self.figure(subject, [Axis::log(BY_SIZE.1), Axis::linear(label).including(0.0)], lines)
    }

    /// A prediction from a topology has no efficiency, so its regions are ranges: shaded behind
    /// the measured curves, or where there are none, in a row for each machine.
    fn regions(&self, against: &str, (place, label): (Place, &str)) -> Option<Figure> {
        let lines = self.lines(place, |cell| cell.efficiency);
        let (mut x, mut drawn) = (Axis::log(label), Vec::new());
        for (at, &run) in self.runs.iter().enumerate().filter(|(_, run)| run.predicted) {
            for region in run.regions.iter().filter(|region| self.holds(&region.curve)) {
                let ends =
                    [region.from_size, region.to_size].map(|size| place(run, &region.curve, size));
                let [Some(from), Some(to)] = ends else { continue };
                x.include.extend([from, to]);
                let (name, colour) = (name(run), Colour::Series(at));
                let ends = [from, to].map(|x| Point::new(x, analysis::Estimate::point(at as f64)));
                drawn.push((
                    run,
                    match lines.is_empty() {
                        true => Layer::line(name, colour, Style::Dashed, ends),
                        false => Layer::Shade { name, colour, from, to },
                    },
                ));
            }
        }
        if lines.is_empty() {
            let rows = self.runs.iter().map(|run| text::shorten(&run.name, 18)).collect();
            let subject = format!("superlinear regions against {against}");
            return self.figure(&subject, [x, Axis::categories("", rows)], drawn);
        }
        drawn.extend(lines);
        let y = Axis::linear("efficiency E").including(0.0).including(1.0);
        let mut figure = self.figure(&format!("efficiency against {against}"), [x, y], drawn)?;
        figure.layers.push(Layer::Level { name: "linear".into(), colour: Colour::Grey, y: 1.0 });
        Some(figure)
    }
}
