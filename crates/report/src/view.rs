//! The findings grouped by series and team, as every output walks them.

use std::collections::HashMap;

use analysis::{
    Cell, Curve, Findings, Label, PredictedCell, PredictedRegion, Region, ThreadRegion,
};
use record::{Layout, Machine, Metric, Run, Series, Team, units};

use crate::text;

pub(crate) struct View<'a> {
    pub run: &'a Run,
    pub findings: &'a Findings,
    /// The superlinear ones first and those with no timing last, otherwise in the plan's order.
    pub series: Vec<SeriesView<'a>>,
}

pub(crate) struct SeriesView<'a> {
    pub run: &'a Run,
    pub series: &'a Series,
    /// By processors.
    pub curves: Vec<CurveView<'a>>,
    /// The superlinear cell with the highest efficiency.
    pub peak: Option<&'a Cell>,
    /// Only the superlinear ones.
    pub thread_regions: Vec<&'a ThreadRegion>,
    /// Superlinear only at equal clock.
    pub hidden_regions: Vec<&'a Region>,
    /// Cells that were asked for, and were skipped or failed.
    pub unmeasured: usize,
    has_sizes: bool,
    has_layouts: bool,
}

/// One team of a series. It has at least one cell.
pub(crate) struct CurveView<'a> {
    pub curve: &'a Curve,
    /// By size.
    pub cells: Vec<&'a Cell>,
    /// Only the superlinear ones.
    pub regions: Vec<&'a Region>,
    pub predicted_cells: Vec<&'a PredictedCell>,
    pub predicted_regions: Vec<&'a PredictedRegion>,
}

/// What tells a series' curves apart, in the order in which they are shown.
pub(crate) type TeamKey = (u64, Option<Layout>, [u32; 4]);

pub(crate) fn team_key(curve: &Curve) -> TeamKey {
    // The bits of positive numbers sort as the numbers do.
    (
        curve.processors.to_bits(),
        curve.layout,
        [curve.copies, curve.ranks, curve.threads, curve.host_caches.unwrap_or(0)],
    )
}

/// A planned team in the form that cells have it.
pub(crate) fn curve(team: &Team) -> Curve {
    Curve::new(&Series::default(), team)
}

impl<'a> View<'a> {
    pub fn new(run: &'a Run, findings: &'a Findings) -> Self {
        let key = |curve: &'a Curve| (curve.series.as_str(), team_key(curve));
        let mut curves: HashMap<_, CurveView> = HashMap::new();
        for cell in &findings.cells {
            let view =
                curves.entry(key(&cell.curve)).or_insert_with(|| CurveView::new(&cell.curve));
            view.cells.push(cell);
        }
        for region in findings.regions.iter().filter(|region| region.label == Label::Superlinear) {
            curves.entry(key(&region.curve)).and_modify(|view| view.regions.push(region));
        }
        for cell in findings.prediction.iter().flat_map(|prediction| &prediction.cells) {
            curves.entry(key(&cell.curve)).and_modify(|view| view.predicted_cells.push(cell));
        }
        for region in findings.prediction.iter().flat_map(|prediction| &prediction.regions) {
            curves.entry(key(&region.curve)).and_modify(|view| view.predicted_regions.push(region));
        }
        let mut by_name: HashMap<&str, Vec<CurveView>> = HashMap::new();
        for ((name, _), view) in curves {
            by_name.entry(name).or_default().push(view);
        }
        let mut along_p: HashMap<&str, Vec<&ThreadRegion>> = HashMap::new();
        for region in findings.thread_regions.iter().filter(|r| r.label == Label::Superlinear) {
            along_p.entry(&region.series).or_default().push(region);
        }
        let view = |series: &'a Series| {
            let curves = by_name.remove(series.name.as_str()).unwrap_or_default();
            let thread_regions = along_p.remove(series.name.as_str()).unwrap_or_default();
            let hidden = findings.regions_hidden_by_clock.iter();
            let hidden_regions =
                hidden.filter(|region| region.curve.series == series.name).collect();
            let missing = findings.skipped.iter().chain(&findings.failed);
            let unmeasured = missing.filter(|cell| cell.curve.series == series.name).count();
            SeriesView {
                thread_regions,
                hidden_regions,
                unmeasured,
                ..SeriesView::new(run, series, curves)
            }
        };
        let mut series: Vec<_> = run.header.plan.series.iter().map(view).collect();
        series.sort_by_key(|series| (series.peak.is_none(), series.curves.is_empty()));
        Self { run, findings, series }
    }

    /// The series that have cells.
    pub fn timed(&self) -> &[SeriesView<'a>] {
        &self.series[..self.series.partition_point(|series| !series.curves.is_empty())]
    }

    pub fn machine(&self) -> Option<&'a Machine> {
        self.run.header.machine.as_ref()
    }

    pub fn notice(&self) -> Option<&'static str> {
        notice(self.run)
    }
}

pub(crate) fn notice(run: &Run) -> Option<&'static str> {
    run.header.machine.as_ref().and_then(text::origin_notice)
}

pub(crate) fn is_imported(run: &Run) -> bool {
    run.header.plan.is_imported()
}

/// The cell with the greatest `key`.
pub(crate) fn greatest<'a>(
    cells: impl Iterator<Item = &'a Cell>,
    key: impl Fn(&Cell) -> f64,
) -> Option<&'a Cell> {
    cells.max_by(|a, b| key(a).total_cmp(&key(b)))
}

fn peak<'a>(cells: impl Iterator<Item = &'a Cell>) -> Option<&'a Cell> {
    greatest(cells.filter(|cell| cell.label == Label::Superlinear), |cell| cell.efficiency.estimate)
}

impl<'a> SeriesView<'a> {
    fn new(run: &'a Run, series: &'a Series, mut curves: Vec<CurveView<'a>>) -> Self {
        curves.sort_by_key(|view| team_key(view.curve));
        for view in &mut curves {
            view.cells.sort_by_key(|cell| cell.size);
            view.predicted_cells.sort_by_key(|cell| cell.size);
        }
        let cells = || curves.iter().flat_map(|view| view.cells.iter().copied());
        Self {
            run,
            series,
            peak: peak(cells()),
            thread_regions: Vec::new(),
            hidden_regions: Vec::new(),
            unmeasured: 0,
            has_sizes: curves.iter().any(|view| view.cells.len() > 1),
            has_layouts: curves.iter().any(|view| {
                view.curve.layout != curves[0].curve.layout || view.curve.host_caches.is_some()
            }),
            curves,
        }
    }

    pub fn name(&self) -> String {
        text::shorten(&self.series.name, 60)
    }

    pub fn cells(&self) -> impl Iterator<Item = &'a Cell> + Clone {
        self.curves.iter().flat_map(|view| view.cells.iter().copied())
    }

    /// The unresolved cells that may be superlinear: by their interval, or on cores of their own.
    pub fn open_cells(&self) -> usize {
        let limit = 1.0 + self.run.header.plan.tolerance;
        let is_open = |cell: &&Cell| {
            let slowed = cell.details.shared_cores.unwrap_or(1.0);
            cell.label == Label::Unresolved
                && cell.efficiency.high.is_none_or(|high| high * slowed > limit)
        };
        self.cells().filter(is_open).count()
    }

    /// The cell to tell of: the peak, or else the one with the greatest speedup.
    pub fn focus(&self) -> Option<&'a Cell> {
        self.peak.or_else(|| greatest(self.cells(), |cell| cell.speedup.estimate))
    }

    pub fn curve_of(&self, cell: &Cell) -> &CurveView<'a> {
        let before = |view: &CurveView| team_key(view.curve) < team_key(&cell.curve);
        &self.curves[self.curves.partition_point(before)]
    }

    /// Whether some team was timed at several sizes.
    pub fn has_sizes(&self) -> bool {
        self.has_sizes
    }

    /// Such as `2 threads` or `8 nodes`, with the layout where the plan has several.
    pub fn team(&self, curve: &Curve) -> String {
        match self.series.counted.noun() {
            Some(noun) => text::count(curve.processors as usize, noun),
            None if self.has_layouts => text::placed_team(curve),
            None => text::team(curve),
        }
    }

    /// Such as `N = 496 on 2 threads`.
    pub fn place(&self, cell: &Cell) -> String {
        let size = cell.size.map(|size| format!("N = {size} on ")).unwrap_or_default();
        size + &self.team(&cell.curve)
    }

    /// The same to follow a figure: `at N = 496 on 2 threads`, or `on 2 threads`.
    pub fn at(&self, cell: &Cell) -> String {
        format!("{} {}", if cell.size.is_some() { "at" } else { "on" }, self.place(cell))
    }

    /// A stored time in the terms of its source.
    pub fn time(&self, seconds: f64) -> String {
        match self.series.metric {
            Metric::Time => units::seconds(seconds),
            Metric::UnitlessTime => text::number(seconds),
            Metric::Throughput => text::number(1.0 / seconds),
        }
    }

    /// Work per second, where the series counts work.
    pub fn rate(&self, per_second: f64) -> Option<String> {
        let unit = self.series.work_unit.as_ref().filter(|_| self.series.metric == Metric::Time);
        unit.map(|unit| units::rate(per_second, &text::shorten(unit, 20)))
    }

    /// How fast the team and the baseline are in absolute terms.
    pub fn speeds(&self, cell: &Cell) -> [String; 2] {
        let sides = [(cell.rate, cell.seconds), (cell.baseline_rate, cell.baseline_seconds)];
        sides.map(|(rate, seconds)| {
            self.rate(rate.estimate).unwrap_or_else(|| match self.series.metric {
                Metric::Time => self.time(seconds),
                Metric::UnitlessTime => format!("time {}", self.time(seconds)),
                Metric::Throughput => format!("throughput {}", self.time(seconds)),
            })
        })
    }
}

impl<'a> CurveView<'a> {
    fn new(curve: &'a Curve) -> Self {
        let (predicted_cells, predicted_regions) = (Vec::new(), Vec::new());
        Self { curve, cells: Vec::new(), regions: Vec::new(), predicted_cells, predicted_regions }
    }

    pub fn peak(&self) -> Option<&'a Cell> {
        peak(self.cells.iter().copied())
    }

    /// The sizes of the superlinear region around a cell, such as `380..690`.
    pub fn sizes_around(&self, cell: &Cell) -> Option<String> {
        let holds = |region: &&&Region| (region.from_size..=region.to_size).contains(&cell.size);
        let around = self.regions.iter().find(holds).and_then(|region| region_sizes(region));
        around.or(cell.size.map(|size| size.to_string()))
    }
}

pub(crate) fn region_sizes(region: &Region) -> Option<String> {
    Some(text::span(region.from_size?, region.to_size?))
}
