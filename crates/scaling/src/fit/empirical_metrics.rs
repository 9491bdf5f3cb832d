//! What the timings say with no model: speedup, efficiency, overhead and Karp-Flatt.

use analysis::stats;

use super::{
    curves::{Curve, Point, work},
    data::{Data, Noise},
    results::{Forecast, Measured, ROUNDING, Trend},
};
use crate::laws::{amdahl, karp_flatt, speedup};

/// A change in Karp-Flatt of less than this fraction of its mean is no trend.
const MIN_RELATIVE_TREND: f64 = 0.15;

pub fn compute_points(curve: &Curve) -> Vec<Measured> {
    let base = curve.baseline_processors();
    let point = |point: &Point| {
        let at = Forecast {
            efficiency: point.efficiency,
            ..curve.build_forecast(point.split, point.seconds, point.speedup)
        };
        let (p, total_work_seconds) =
            (at.threads, curve.baseline_seconds * work(curve.series, at.threads));
        let overhead =
            speedup::overhead(total_work_seconds, total_work_seconds / at.speedup.estimate, p);
        let serial = |speedup: f64| karp_flatt::serial_fraction(speedup / base, p / base);
        Measured {
            samples: point.samples,
            label: point.label,
            overhead_seconds: if overhead.abs() < ROUNDING * total_work_seconds {
                0.0
            } else {
                overhead
            },
            karp_flatt: serial(1.0).map(|_| at.speedup.map(|s| serial(s).unwrap_or(f64::NAN))),
            at,
        }
    };
    curve.points.iter().map(point).collect()
}

/// Regresses Karp-Flatt on log p, allowing for the baseline's error that all points share.
pub fn classify_karp_flatt_trend(
    curve: &Curve,
    data: &Data,
    noise: &Noise,
    points: &[Measured],
) -> Option<Trend> {
    if data.superlinear_at.is_some() {
        return Some(Trend::Negative);
    }
    let serial = |point: &Measured| Some(point.karp_flatt?.estimate);
    let points: Vec<&Measured> = points.iter().filter(|point| serial(point).is_some()).collect();
    if points.len() < 2 || !data.is_one_curve() {
        return None;
    }
    // Weights follow from a steady fraction, so that the points which break with it keep theirs.
    let steady = stats::median(points.iter().filter_map(|point| serial(point)))?.max(0.0);
    let base = curve.baseline_processors();
    // The change of the serial fraction with log time.
    let gain = |p: f64| amdahl::time(steady, p / base) / (1.0 - base / p);
    let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
        let weighted = |point: &&Measured| {
            let p = point.at.threads;
            Some(point.samples as f64 / gain(p).powi(2) * term(p, serial(point)?))
        };
        points.iter().filter_map(weighted).sum()
    };
    let centre = sum(&|p, _| p.ln()) / sum(&|_, _| 1.0);
    let spread = sum(&|p, _| (p.ln() - centre).powi(2));
    let slope = sum(&|p, serial| (p.ln() - centre) * serial) / spread;
    let shared = sum(&|p, _| (p.ln() - centre) * gain(p)) / spread;
    let margin =
        (noise.allowance()? / spread).sqrt().hypot(shared * curve.margin(noise.allowance()));
    let change = slope * (data.max_count() / points[0].at.threads).ln();
    let mean = sum(&|_, serial| serial) / sum(&|_, _| 1.0);
    Some(if slope.abs() <= margin || change.abs() < MIN_RELATIVE_TREND * mean.abs() {
        Trend::Steady
    } else if slope > 0.0 {
        Trend::Rising
    } else {
        Trend::Falling
    })
}
