//! Arranges the analysis's cells as curves of time against processors.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use analysis::{Cell, Estimate, Label, LossKind, program::LossPart, stats};
use record::{Baseline, Layout, Metric, Run, Scaling, Series, Side, Source, Team};

use super::{
    results::{Forecast, Split},
    warnings::BaselineKind,
};

/// One cell, or the baseline that the cells share.
#[derive(Debug, Clone, Copy)]
pub struct Point {
    pub split: Split,
    pub seconds: Estimate,
    pub speedup: Estimate,
    pub efficiency: Estimate,
    /// None for the baseline.
    pub label: Option<Label>,
    pub samples: usize,
    /// Of the logarithm of one sample, as the cell's interval implies it.
    pub variance: Option<f64>,
}

/// One series at one size and layout.
#[derive(Debug)]
pub struct Curve<'a> {
    pub series: &'a Series,
    pub size: Option<u64>,
    pub layout: Option<Layout>,
    /// Never empty; sorted by processors.
    pub points: Vec<Point>,
    pub baseline_kind: BaselineKind,
    /// The baseline's problem on one processor.
    pub baseline_seconds: f64,
    /// The largest part of the largest team's loss, if it was measured and is not serial work.
    pub other_loss: Option<LossPart>,
    /// Half the width of the interval of its logarithm.
    baseline_margin: Option<f64>,
}

/// How many of the baseline's problems a run on `processors` solves.
pub fn work(series: &Series, processors: f64) -> f64 {
    if series.scaling == Scaling::Weak { processors } else { 1.0 }
}

/// The curves, and how many of a table's have a single count and so no cell.
pub fn build_curves<'a>(run: &'a Run, cells: &[Cell]) -> (Vec<Curve<'a>>, usize) {
    let plan = &run.header.plan;
    let is_table = matches!(plan.source, Source::Imported { .. });
    // In a weak table the size grows along the curve.
    let problem = |series: usize, size: Option<u64>| {
        (series, size.filter(|_| !is_table || plan.series[series].scaling == Scaling::Strong))
    };
    let index: HashMap<&str, usize> =
        plan.series.iter().enumerate().map(|(index, series)| (&*series.name, index)).collect();
    let mut problems: BTreeMap<_, (Vec<&Cell>, Vec<Row>)> = BTreeMap::new();
    for cell in cells.iter().filter(|cell| cell.curve.copies == 1) {
        problems.entry(problem(index[&*cell.curve.series], cell.size)).or_default().0.push(cell);
    }
    for block in run.blocks.iter().filter(|_| is_table) {
        let (id, samples) = (block.cell, block.clean(Side::Team).count());
        let row = Row { team: &plan.teams[id.team], size: id.size, samples };
        problems.entry(problem(id.series, id.size)).or_default().1.push(row);
    }
    let lone = problems.values().filter(|(cells, _)| cells.is_empty()).count();
    let mut curves = Vec::new();
    for ((series, _), (cells, rows)) in &problems {
        let parallel = cells.iter().filter(|cell| cell.curve.processors != 1.0);
        let mut layouts: BTreeSet<_> = parallel.map(|cell| cell.curve.layout).collect();
        if layouts.is_empty() && !cells.is_empty() {
            layouts.insert(None);
        }
        for layout in layouts {
            let belongs_to_curve = |Cell { curve, .. }: &&Cell| {
                curve.layout == layout
                    || curve.processors == 1.0
                    || layout.is_some_and(|layout| curve.coincides.contains(&layout))
            };
            let cells: Vec<&Cell> = cells.iter().copied().filter(belongs_to_curve).collect();
            curves.push((series, Curve::new(&plan.series[*series], layout, &cells, rows)));
        }
    }
    curves.sort_by_key(|(series, curve)| (*series, curve.layout, curve.size));
    (curves.into_iter().map(|(_, curve)| curve).collect(), lone)
}

/// A table's timings of one team. Those that serve as the baseline have no cell.
struct Row<'a> {
    team: &'a Team,
    size: Option<u64>,
    samples: usize,
}

impl<'a> Curve<'a> {
    /// A measured run has no `rows`: each of its cells was timed in pairs with the baseline.
    fn new(series: &'a Series, layout: Option<Layout>, cells: &[&Cell], rows: &[Row]) -> Self {
        let (first, paired) = (cells[0], rows.is_empty());
        let point = |cell: &&Cell| Point {
            split: Split::new(cell.curve.ranks, cell.curve.processors),
            seconds: seconds(cell.seconds, cell.rate),
            speedup: cell.speedup,
            efficiency: cell.efficiency,
            label: Some(cell.label),
            samples: cell.blocks,
            variance: variance(if paired { cell.speedup } else { cell.rate }, cell.blocks),
        };
        let mut points: Vec<Point> = cells.iter().map(point).collect();
        let is_cell = |split| points.iter().any(|point| point.split == split);
        let row = (rows.iter().filter(|row| row.team.processors() == first.baseline_processors))
            .map(|row| (Split::new(row.team.ranks, row.team.processors()), row))
            .find(|(split, _)| !is_cell(*split));
        let baseline_kind = match (&series.baseline, row) {
            (Baseline::Separate { name }, _) => BaselineKind::Separate { name: Some(name.clone()) },
            (_, None) if !paired => BaselineKind::Separate { name: None },
            _ => BaselineKind::Fewest { processors: first.baseline_processors },
        };
        let time = stats::geometric_mean(cells.iter().map(|cell| cell.baseline_seconds));
        let (split, samples) =
            row.map_or((Split::ONE, first.blocks), |(split, row)| (split, row.samples));
        let processors = split.processors();
        if matches!(baseline_kind, BaselineKind::Fewest { .. }) && !is_cell(split) {
            points.push(Point {
                split,
                seconds: seconds(time, first.baseline_rate),
                speedup: Estimate::point(processors),
                efficiency: Estimate::point(1.0),
                label: None,
                samples,
                variance: variance(first.baseline_rate, samples).filter(|_| !paired),
            });
        }
        let order =
            |point: &Point| (point.split.processors().to_bits(), point.split.threads as u64);
        points.sort_by_key(order);
        let programs = cells
            .iter()
            .filter(|cell| cell.label == Label::Sublinear)
            .filter_map(|cell| cell.details.program.as_ref());
        let largest = programs.filter_map(|program| program.losses.first()).next_back();
        Self {
            series,
            size: row.map_or(first.size, |(_, row)| row.size),
            layout,
            points,
            baseline_kind,
            baseline_seconds: time * processors / work(series, processors),
            other_loss: largest
                .filter(|part| {
                    part.share.low > Some(0.0) && !part.kinds.contains(&LossKind::Serial)
                })
                .cloned(),
            baseline_margin: if paired { Some(0.0) } else { margin(first.baseline_rate) },
        }
    }

    /// Takes `time`, the reciprocal of a speedup, as the baseline in place of a measured one.
    pub fn rebase(&mut self, time: f64, high: f64) {
        for point in &mut self.points {
            point.speedup = point.speedup.map(|value| value * time);
            point.efficiency = point.efficiency.map(|value| value * time);
        }
        self.baseline_seconds *= time;
        (self.baseline_kind, self.baseline_margin) =
            (BaselineKind::Fitted, Some((high / time).ln()));
    }

    /// The baseline's. A single timing is as uncertain as the `allowance` of the fit says.
    pub fn margin(&self, allowance: Option<f64>) -> f64 {
        self.baseline_margin.or(allowance.map(f64::sqrt)).unwrap_or(0.0)
    }

    pub fn baseline_processors(&self) -> f64 {
        if let BaselineKind::Fewest { processors } = self.baseline_kind { processors } else { 1.0 }
    }

    pub fn build_forecast(&self, split: Split, seconds: Estimate, speedup: Estimate) -> Forecast {
        Forecast {
            threads: split.processors(),
            split,
            seconds,
            seconds_within_model: None,
            throughput: (self.series.metric == Metric::Throughput).then(|| seconds.map(f64::recip)),
            speedup,
            efficiency: speedup.map(|speedup| speedup / split.processors()),
            extrapolated: false,
        }
    }
}

fn seconds(seconds: f64, rate: Estimate) -> Estimate {
    rate.map(|end| seconds * (rate.estimate / end))
}

fn margin(value: Estimate) -> Option<f64> {
    value.interval().map(|(low, high)| (high / low).ln() / 2.0)
}

fn variance(mean: Estimate, samples: usize) -> Option<f64> {
    let error = margin(mean).filter(|_| samples > 1)? / stats::t_95(samples as f64 - 1.0);
    Some(error * error * samples as f64)
}
