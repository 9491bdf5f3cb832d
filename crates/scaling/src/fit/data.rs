//! A curve as the fit sees it: normalised times with weights, and their noise.

use analysis::{Label, label, stats};
use record::{Metric, Scaling};
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use super::{
    curves::{Curve, Point},
    results::Split,
};

/// More points than this are merged with their neighbours.
const MAX_ROWS: usize = 512;
/// A cell's variance is pulled towards the pooled one as by this many more repetitions.
const POOLING: f64 = 16.0;
/// Exact data are taken to have this relative noise, so that rounding never picks a model.
pub const MIN_NOISE: f64 = 1e-6;
/// The chance of calling a true model a misfit.
const MISFIT_LEVEL: f64 = 0.01;

#[derive(Debug, Clone, Copy)]
pub struct Row {
    pub split: Split,
    /// For the baseline's work, in `Data::unit`: the reciprocal of the speedup.
    pub time: f64,
    /// The repetitions, corrected for the cell's own noise.
    pub weight: f64,
}

impl Row {
    pub fn processors(&self) -> f64 {
        self.split.processors()
    }

    /// Processor time, which perfect scaling holds constant.
    pub fn cost(&self) -> f64 {
        self.time * self.processors()
    }
}

/// What least squares are taken of.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scale {
    LogTime,
    /// As is usual for the USL. Residuals are in units of this typical throughput.
    Throughput(f64),
}

#[derive(Debug, Clone)]
pub struct Data {
    /// Sorted by processors.
    pub rows: Vec<Row>,
    /// The distinct processor counts, ascending.
    pub counts: Vec<f64>,
    /// The baseline's seconds on one processor.
    pub unit: f64,
    /// The first count that is superlinear, also against the curve's own start.
    pub superlinear_at: Option<f64>,
    /// By more than the tolerance, from some count to the next.
    pub efficiency_rises: bool,
    pub scale: Scale,
    pub metric: Metric,
    pub weak: bool,
    /// Both the ranks and their threads vary.
    pub nested: bool,
    /// The most processors that divide every count; none for loads that are not whole.
    pub count_gcd: Option<f64>,
    /// Variance among repetitions, which no model can explain.
    pub pure_error: Noise,
}

/// The variance of one timing's residual, and the degrees of freedom behind it.
#[derive(Debug, Clone, Copy)]
pub struct Noise {
    pub variance: f64,
    pub degrees_of_freedom: f64,
    /// The residuals are larger than the variance among repetitions allows.
    pub misfit: bool,
    /// Student's two-sided 95% point; none without freedom.
    pub t: Option<f64>,
}

impl Noise {
    pub fn new(sum_of_squares: f64, degrees_of_freedom: f64) -> Self {
        let t = (degrees_of_freedom >= 1.0).then(|| stats::t_95(degrees_of_freedom));
        let variance = (sum_of_squares / degrees_of_freedom.max(1.0)).max(MIN_NOISE.powi(2));
        Self { variance, degrees_of_freedom, misfit: false, t }
    }

    /// One point's own variance, steadied by this pooled one.
    fn shrink_point_variance(&self, point: &Point) -> f64 {
        let (sum_of_squares, degrees_of_freedom) = compute_pure_error(point);
        let borrowed = (self.degrees_of_freedom - degrees_of_freedom).clamp(0.0, POOLING);
        Self::new(sum_of_squares + borrowed * self.variance, degrees_of_freedom + borrowed).variance
    }

    /// The rise in the sum of squares that bounds a 95% interval.
    pub fn allowance(&self) -> Option<f64> {
        self.t.map(|t| t * t * self.variance)
    }
}

impl Data {
    pub fn new(curve: &Curve, tolerance: f64) -> Self {
        let (series, points) = (curve.series, &curve.points);
        let weak = series.scaling == Scaling::Weak;
        let (sum_of_squares, degrees_of_freedom) = points
            .iter()
            .map(compute_pure_error)
            .fold((0.0, 0.0), |sum, value| (sum.0 + value.0, sum.1 + value.1));
        let pure_error = Noise::new(sum_of_squares, degrees_of_freedom);
        let row = |point: &Point| Row {
            split: point.split,
            time: point.speedup.estimate.recip(),
            weight: point.samples as f64 * pure_error.variance
                / pure_error.shrink_point_variance(point),
        };
        let mut rows: Vec<Row> = points.iter().map(row).collect();
        let varies = |count: fn(&Row) -> f64| rows.iter().any(|row| count(row) != count(&rows[0]));
        let nested = varies(|row| row.split.ranks) && varies(|row| row.split.threads);
        let whole = |row: &Row| Some(row.processors()).filter(|count| count.fract() == 0.0);
        let count_gcd =
            rows.iter().try_fold(0.0, |count_gcd, row| Some(gcd(count_gcd, whole(row)?)));
        if rows.len() > MAX_ROWS && !nested {
            rows = merge_rows(&rows);
        }
        let mut counts: Vec<f64> = rows.iter().map(|row| row.processors()).collect();
        counts.dedup();
        let efficiency_rises =
            rows.windows(2).any(|pair| pair[0].cost() > pair[1].cost() * (1.0 + tolerance));
        let superlinear_at = count_gcd.and_then(|_| superlinear_at(points, tolerance));
        let (unit, metric) = (curve.baseline_seconds, series.metric);
        Self {
            rows,
            counts,
            unit,
            superlinear_at,
            efficiency_rises,
            scale: Scale::LogTime,
            metric,
            weak,
            nested,
            count_gcd,
            pure_error,
        }
    }

    /// The same rows on the scale of throughput, if they are single readings of one.
    pub fn as_throughput(&self) -> Option<Self> {
        let typical = stats::mean(self.rows.iter().map(|row| row.time.powi(-2))).sqrt();
        let repeated = self.pure_error.degrees_of_freedom >= self.rows.len() as f64;
        (self.metric == Metric::Throughput && !self.weak && !repeated)
            .then(|| Self { scale: Scale::Throughput(typical), ..self.clone() })
    }

    pub fn min_count(&self) -> f64 {
        self.counts[0]
    }

    pub fn max_count(&self) -> f64 {
        self.counts[self.counts.len() - 1]
    }

    pub fn second_largest_count(&self) -> f64 {
        self.counts[self.counts.len().saturating_sub(2)]
    }

    /// Any law passes through two counts, and they show no bend.
    pub fn allows_intervals(&self) -> bool {
        self.rows.len() > 2
    }

    /// Ranks x threads are several curves, and observed loads are a cloud.
    pub fn is_one_curve(&self) -> bool {
        !self.nested && !self.is_fractional()
    }

    /// Loads that were observed, where processor counts are set.
    pub fn is_fractional(&self) -> bool {
        self.count_gcd.is_none()
    }

    /// The factor within which the repetitions place a typical row's time; 1 without any.
    pub fn compute_repetition_margin(&self) -> f64 {
        let weight = stats::mean(self.rows.iter().map(|row| row.weight));
        (self.pure_error.allowance().unwrap_or(0.0) / weight).sqrt().exp()
    }

    /// The noise if a model with `parameters` that leaves `sum_of_squares` is the right one.
    pub fn noise(&self, sum_of_squares: f64, parameters: f64) -> Noise {
        let degrees_of_freedom = (self.rows.len() as f64 - parameters).max(0.0);
        let pure_error = &self.pure_error;
        if pure_error.degrees_of_freedom == 0.0 || self.scale != Scale::LogTime {
            return Noise::new(sum_of_squares, degrees_of_freedom);
        }
        let ratio = sum_of_squares / degrees_of_freedom / pure_error.variance;
        let misfit = degrees_of_freedom >= 1.0
            && FisherSnedecor::new(degrees_of_freedom, pure_error.degrees_of_freedom)
                .is_ok_and(|f| ratio.is_infinite() || f.sf(ratio) < MISFIT_LEVEL);
        if misfit {
            Noise { misfit, ..Noise::new(sum_of_squares, degrees_of_freedom) }
        } else {
            Noise::new(
                sum_of_squares + pure_error.variance * pure_error.degrees_of_freedom,
                degrees_of_freedom + pure_error.degrees_of_freedom,
            )
        }
    }

    /// The ways to run on `processors` that keep to the measured threads of a rank.
    pub fn splits(&self, processors: f64) -> Vec<Split> {
        let ranks = self.rows[0].split.ranks;
        if self.rows.iter().all(|row| row.split.ranks == ranks) {
            return vec![Split { ranks, threads: processors / ranks }];
        }
        let split = |threads| Split { ranks: processors / threads, threads };
        self.threads_per_rank().into_iter().map(split).collect()
    }

    /// Those that were measured, ascending.
    pub fn threads_per_rank(&self) -> Vec<f64> {
        let mut threads: Vec<f64> = self.rows.iter().map(|row| row.split.threads).collect();
        threads.sort_by(f64::total_cmp);
        threads.dedup();
        threads
    }
}

/// The sum of squared deviations among a point's samples, and its degrees of freedom.
fn compute_pure_error(point: &Point) -> (f64, f64) {
    let degrees_of_freedom = point.samples as f64 - 1.0;
    point
        .variance
        .map_or((0.0, 0.0), |variance| (variance * degrees_of_freedom, degrees_of_freedom))
}

/// A slow separate baseline lifts every efficiency alike, and says nothing of the curve's law.
fn superlinear_at(points: &[Point], tolerance: f64) -> Option<f64> {
    let start = points[0].efficiency.estimate.max(1.0);
    let is_superlinear = |point: &&Point| {
        point.label == Some(Label::Superlinear)
            && label(point.efficiency.map(|value| value / start), tolerance) == Label::Superlinear
    };
    points.iter().find(is_superlinear).map(|point| point.split.processors())
}

fn gcd(a: f64, b: f64) -> f64 {
    if b == 0.0 { a } else { gcd(b, a % b) }
}

/// Averages rows within narrow bands of log p, over which every law is nearly straight.
fn merge_rows(rows: &[Row]) -> Vec<Row> {
    let log_p = |row: &Row| row.processors().ln();
    let width = (log_p(&rows[rows.len() - 1]) - log_p(&rows[0])) / MAX_ROWS as f64;
    let band = |row: &Row| ((log_p(row) - log_p(&rows[0])) / width) as usize;
    let merge = |rows: &[Row]| {
        let weight: f64 = rows.iter().map(|row| row.weight).sum();
        let mean = |value: fn(&Row) -> f64| {
            let first = value(&rows[0]);
            let logs = rows.iter().map(|row| row.weight * (value(row) / first).ln());
            first * (logs.sum::<f64>() / weight).exp()
        };
        let (ranks, threads) = (mean(|row| row.split.ranks), mean(|row| row.split.threads));
        Row { split: Split { ranks, threads }, time: mean(|row| row.time), weight }
    };
    rows.chunk_by(|a, b| band(a) == band(b)).map(merge).collect()
}
