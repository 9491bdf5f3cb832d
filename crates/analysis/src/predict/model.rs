//! E(N, p) from one thread's curve.
//!
//! A pass costs its compute time plus what each cache level's misses add. The one-thread curve
//! shows that addition against the footprint. A team pays each level's part at the bytes that
//! pass through one instance of that level: a share of the data for a private cache, all of it
//! for a shared one. It also waits for its slowest thread, which the scatter of the one-thread
//! times foretells.

use std::collections::BTreeMap;

use record::{Footprint, Side, Variant};

use crate::{
    block_grouping::{Arm, CellBlocks},
    caches::{Reach, miss_share},
    stats::{geometric_mean, interpolate, median, never_falling, slowest_factor},
};

/// A level's misses have all set in by this many times its capacity.
const FULLY_MISSING: f64 = 4.0;
/// Fewer sizes than this make no curve.
const LEAST_SIZES: usize = 6;

/// One thread at one size. Times are per unit of work.
struct Point {
    size: f64,
    compute: f64,
    memory: f64,
    pass_work: f64,
}

pub struct Model<'a> {
    points: Vec<Point>,
    footprint: &'a Footprint,
    reaches: Vec<Reach>,
    processors: f64,
    barrier_seconds: f64,
    /// The expected time of the slowest thread over that of a typical one.
    straggling: f64,
}

impl<'a> Model<'a> {
    /// Reads only the baseline's side of each cell.
    pub fn new(
        cells: &[&CellBlocks],
        footprint: &'a Footprint,
        reaches: Vec<Reach>,
        processors: f64,
        barrier: Option<f64>,
    ) -> Option<Self> {
        let mut by_size: BTreeMap<u64, Vec<&CellBlocks>> = BTreeMap::new();
        for cell in cells.iter().filter(|cell| cell.plain.timings.counts_work) {
            by_size.entry(cell.id.size?).or_default().push(cell);
        }
        let cost = |arm: &Arm| arm.timings.rate(Side::Baseline).value().recip();
        let least = cells.iter().map(|cell| cost(&cell.plain)).fold(f64::INFINITY, f64::min);
        let twins = by_size.iter().map(|(&size, cells)| {
            let twins = cells.iter().filter_map(|cell| cell.control(Variant::Twin));
            (size as f64, geometric_mean(twins.map(cost)))
        });
        let twins = Vec::from_iter(twins.filter(|twin| twin.1.is_finite()));
        let points = by_size.into_iter().map(|(size, cells)| {
            let total = geometric_mean(cells.iter().map(|cell| cost(&cell.plain)));
            let compute = interpolate(&twins, size as f64, |twin| *twin).unwrap_or(least);
            let pass = cells[0].plain.timings.pairs[0].baseline;
            Point {
                size: size as f64,
                compute,
                memory: total - compute,
                pass_work: pass.work / pass.passes,
            }
        });
        let mut points: Vec<Point> = points.collect();
        // More data never misses less. Noise, or a kernel that changes its loop, can make it look so.
        let rising = never_falling(points.iter().map(|point| point.memory));
        points.iter_mut().zip(rising).for_each(|(point, memory)| point.memory = memory);
        let scatters = cells
            .iter()
            .map(|cell| cell.plain.timings.baseline_scatter())
            .filter(|scatter| scatter.is_finite());
        let straggling = slowest_factor(median(scatters).unwrap_or(0.0), processors);
        (points.len() >= LEAST_SIZES).then_some(Self {
            points,
            footprint,
            reaches,
            processors,
            barrier_seconds: barrier.unwrap_or(0.0),
            straggling,
        })
    }

    /// The smallest and largest size that was timed.
    pub fn span(&self) -> (f64, f64) {
        (self.points[0].size, self.points[self.points.len() - 1].size)
    }

    fn at(&self, size: f64, value: fn(&Point) -> f64) -> f64 {
        interpolate(&self.points, size, |point| (point.size, value(point))).expect("it has points")
    }

    /// Time per unit of work that the team saves at each level.
    fn savings(&self, size: f64) -> impl Iterator<Item = (u8, f64)> {
        let memory = |bytes: f64| self.at(self.footprint.size_for(bytes), |point| point.memory);
        let end = |index: usize| match self.reaches.get(index + 1) {
            Some(next) => (FULLY_MISSING * self.reaches[index].bytes)
                .min((self.reaches[index].bytes * next.bytes).sqrt()),
            None => f64::INFINITY,
        };
        self.reaches.iter().enumerate().map(move |(index, reach)| {
            let start = index.checked_sub(1).map_or(0.0, end);
            let [alone, in_team] = [self.footprint.bytes(size), reach.load(self.footprint, size)]
                .map(|bytes| bytes.max(start).min(end(index)));
            (reach.level, if alone > in_team { memory(alone) - memory(in_team) } else { 0.0 })
        })
    }

    pub fn chief_level(&self, size: f64) -> u8 {
        self.savings(size).max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(level, _)| level)
    }

    /// `None` where the team's data lies in memory, whose contention one thread cannot show.
    pub fn efficiency(&self, size: f64) -> Option<f64> {
        let last = self.reaches.last()?;
        let serial = self.at(size, |point| point.compute + point.memory);
        let barrier = self.processors * self.barrier_seconds
            / self.at(size, |point| point.pass_work.ln()).exp();
        let saved: f64 = self.savings(size).map(|(_, saved)| saved).sum();
        let parallel = (serial - saved) * self.straggling + barrier;
        (miss_share(self.footprint, last.load(self.footprint, size), last.bytes) == 0.0
            && parallel > 0.0)
            .then_some(serial / parallel)
    }
}
