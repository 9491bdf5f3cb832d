//! The teams of a series that share a plot, and what all kinds of plot say of them.

use std::collections::BTreeSet;

use analysis::{Cell, Curve, Findings, Missing};
use record::{Layout, Scaling, size_where};

use super::thinning::{MAX_POINTS, spread};
use figure::{Axis, Figure, Layer, Point};

use crate::{
    cells, headline, text,
    view::{self, CurveView, SeriesView},
};

/// Up to this many teams share a plot, whatever their layouts.
const MAX_MIXED_TEAMS: usize = 4;

#[derive(Clone)]
pub struct Panel<'a> {
    pub series: &'a SeriesView<'a>,
    /// `None` where all layouts are shown together.
    pub layout: Option<Layout>,
    pub curves: Vec<&'a CurveView<'a>>,
    /// The planned cells that have no timing, each with `skipped` or `failed`.
    pub missing: Vec<(&'static str, &'a Missing)>,
}

/// One panel for each layout, unless the teams are few.
pub fn panels<'a>(whole: &Panel<'a>) -> Vec<Panel<'a>> {
    let layouts: BTreeSet<_> = whole.curves.iter().map(|view| view.curve.layout).collect();
    if whole.curves.len() <= MAX_MIXED_TEAMS || layouts.len() == 1 || layouts.contains(&None) {
        return vec![whole.clone()];
    }
    let panel = |layout: Option<Layout>| {
        let stands_for = |curve: &Curve| {
            curve.layout == layout || curve.coincides.iter().any(|&l| Some(l) == layout)
        };
        let mut panel = Panel { layout, ..whole.clone() };
        panel.curves.retain(|view| stands_for(view.curve));
        panel.missing.retain(|(_, cell)| stands_for(&cell.curve));
        panel
    };
    layouts.into_iter().map(panel).collect()
}

impl<'a> Panel<'a> {
    pub fn whole(series: &'a SeriesView, findings: &'a Findings) -> Self {
        let skipped = findings.skipped.iter().map(|cell| ("skipped", cell));
        let missing = skipped.chain(findings.failed.iter().map(|cell| ("failed", cell)));
        let missing = missing.filter(|(_, cell)| cell.curve.series == series.series.name).collect();
        Self { series, layout: None, curves: series.curves.iter().collect(), missing }
    }

    /// An empty figure that names the series, the machine and where the numbers come from.
    pub fn figure(&self, subject: &str, x: Axis, y: Axis, remarks: &[Option<String>]) -> Figure {
        let layout = self.layout.map(|layout| format!(", {layout} layout")).unwrap_or_default();
        let title = format!("{}: {subject}{layout}", text::shorten(&self.series.series.name, 34));
        let machine =
            self.series.run.header.machine.as_ref().map(|m| text::shorten(&m.cpu_model, 44));
        let parts = machine.iter().chain(remarks.iter().flatten()).filter(|part| !part.is_empty());
        Figure {
            subtitle: parts.map(String::as_str).collect::<Vec<_>>().join(" · "),
            notice: view::notice(self.series.run).map(str::to_owned),
            ..Figure::new(title, x, y)
        }
    }

    pub fn team(&self, view: &CurveView) -> String {
        self.team_of(view.curve)
    }

    pub fn team_of(&self, curve: &Curve) -> String {
        if self.layout.is_some() { text::team(curve) } else { self.series.team(curve) }
    }

    pub fn cells(&self) -> impl Iterator<Item = &'a Cell> + Clone {
        self.curves.iter().flat_map(|view| view.cells.iter().copied())
    }

    /// The same for every panel of the series, so that they can be read side by side.
    pub fn speedup_axis(&self, log: bool) -> Axis {
        let weak = self.series.series.scaling == Scaling::Weak;
        let label = if weak { "scaled speedup S" } else { "speedup S" };
        let ideals = self.series.curves.iter().map(|view| view.curve.processors);
        let include = self.series.cells().map(|cell| cell.speedup.estimate).chain(ideals).collect();
        match log {
            true => Axis { include, ..Axis::log(label) },
            false => Axis { include, ..Axis::linear(label) }.including(0.0),
        }
    }

    /// Where the data fill one core's caches, and those of the largest team if it has more.
    pub fn cache_marks(&self) -> Option<Vec<Layer>> {
        let header = &self.series.run.header;
        let (topology, footprint) =
            (&header.machine.as_ref()?.topology, self.series.series.footprint.as_ref()?);
        let largest = self.curves.last()?.curve;
        let is_planned = |team: &&record::Team| {
            team.processors() == largest.processors
                && (largest.host_caches.is_some() || team.layout == largest.layout)
        };
        let mut team = header.plan.teams.iter().find(is_planned)?.clone();
        team.host_caches = largest.host_caches;
        if team.cpus.is_empty() {
            team.cpus.push(topology.cpus.first()?.id);
        }
        let mut marks = Vec::new();
        for reach in analysis::caches::Reach::of(topology, &team) {
            let (level, count) = (reach.level, reach.instances);
            marks.push((format!("L{level}"), footprint.size_for(reach.bytes)));
            if count > 1 {
                marks.push((
                    format!("{count} × L{level}"),
                    size_where(|size| reach.load(footprint, size), reach.bytes),
                ));
            }
        }
        // Where every thread reads all the data, more caches hold no more of it.
        marks.dedup_by(|team, one| (team.1 / one.1 - 1.0).abs() < 0.02);
        let marks = marks.into_iter().filter(|(_, size)| *size > 1.5);
        Some(marks.map(|(label, x)| Layer::Mark { label, x }).collect())
    }

    /// A cell's numbers, for hovering.
    pub fn tip(&self, cell: &Cell) -> String {
        let series = self.series;
        let [team, baseline] = series.speeds(cell);
        let lines = [
            format!("{}: {}", series.place(cell), cells::label(cell)),
            format!(
                "S {}, E {}",
                text::estimate(&cell.speedup),
                text::number(cell.efficiency.estimate)
            ),
            format!("{team}, baseline {baseline}"),
            headline::cause(&cell.explanation),
        ];
        lines.join("\n").trim_end().to_owned()
    }

    pub fn point(&self, x: f64, cell: &Cell) -> Point {
        let hollow = cell.label != analysis::Label::Superlinear;
        Point { x, y: cell.speedup, hollow, tip: self.tip(cell) }
    }

    /// How to read the markers and bands.
    pub fn key(&self) -> Option<String> {
        let bands = self.cells().any(|cell| cell.speedup.interval().is_some());
        let intervals = if bands { "95% intervals" } else { "no intervals" };
        Some(format!("filled: superlinear · {intervals}"))
    }

    /// About `limit` of the teams, with the peak's.
    pub fn some_curves(&self, limit: usize) -> Vec<&'a CurveView<'a>> {
        spread(&self.curves, limit, |view| view.cells.iter().any(|cell| self.is_peak(cell)))
    }

    /// As many as a line has room for, with the peak.
    pub fn some_cells<'c>(&self, cells: &[&'c Cell]) -> Vec<&'c Cell> {
        spread(cells, MAX_POINTS, |cell| self.is_peak(cell))
    }

    pub fn is_peak(&self, cell: &Cell) -> bool {
        self.series.peak.is_some_and(|peak| std::ptr::eq(peak, cell))
    }
}
