//! Model-free forecasts, and the empirical prediction interval around any forecast.
//!
//! Every `rows` argument is sorted by processor count and has at least two distinct counts.

use analysis::stats;

use super::data::Row;

/// The last three counts each give a forecast if they lie within this factor of one another.
const MAX_MEDIAN_SPAN: f64 = 1.5;
/// A time above this multiple of its forecast from the smaller counts is an abrupt slowdown.
const ABRUPT_SLOWDOWN: f64 = 1.2;
/// Run-to-run variation at a measured count, as an equivalent distance in doublings.
const REPEAT_DOUBLINGS: f64 = 0.1;
/// The curvature assumed where it cannot be measured: near the median of the design curves.
pub const DEFAULT_CURVATURE: f64 = 0.25;
/// The curvature added for a forecast across a socket or node boundary.
pub const BOUNDARY_CURVATURE: f64 = 0.5;

/// Constants chosen on measured curves. `examples/forecasts.rs` scores and refits them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Calibration {
    /// The fraction of the log-log slope that is extrapolated where the time falls.
    pub falling: f64,
    /// The same where the time rises.
    pub rising: f64,
    /// The interval's half-width in log time, per unit of [`compute_error_scale`].
    pub faster: f64,
    /// Replaces `faster` on the slow side of a forecast outside the measured counts.
    pub slower: f64,
}

impl Default for Calibration {
    fn default() -> Self {
        Self { falling: 0.95, rising: 0.75, faster: 0.24, slower: 0.59 }
    }
}

/// The time on `p` processors.
pub fn forecast_time(rows: &[Row], p: f64, calibration: &Calibration) -> f64 {
    let last = rows.len() - 1;
    let forecast_from = |index: usize| extrapolate(&rows[..=index], p, calibration);
    if p <= rows[last].processors() {
        interpolate(rows, p)
    } else if last > 2 && rows[last].processors() <= MAX_MEDIAN_SPAN * rows[last - 2].processors() {
        // The median rejects one outlier.
        stats::median((last - 2..=last).map(forecast_from)).expect("there are three forecasts")
    } else {
        forecast_from(last)
    }
}

/// The last time over its forecast from the smaller counts, if that exceeds `ABRUPT_SLOWDOWN`.
pub fn detect_abrupt_slowdown(rows: &[Row], calibration: &Calibration) -> Option<f64> {
    let (last, earlier) = rows.split_last()?;
    let slope = compute_last_slope(earlier)?;
    let expected = apply_slope(earlier.last()?, slope, last.processors(), calibration);
    Some(last.time / expected).filter(|&ratio| ratio > ABRUPT_SLOWDOWN)
}

/// The absolute change in log-log slope between the last two doublings.
pub fn compute_curvature(rows: &[Row]) -> f64 {
    let previous = compute_slope(rows, rows[rows.len() - 1].processors() / 2.0);
    let slopes = previous.zip(compute_last_slope(rows));
    slopes.map_or(DEFAULT_CURVATURE, |(previous, last)| (previous - last).abs())
}

/// The scale of the error in log time, `doublings` away from the nearest measured count.
pub fn compute_error_scale(doublings: f64, curvature: f64) -> f64 {
    (doublings + REPEAT_DOUBLINGS) * (1.0 + curvature.min(1.0))
}

/// Continues from the last row. In measured curves an abrupt slowdown usually persists but does
/// not repeat, so that row sets the level and only half of the slope.
fn extrapolate(rows: &[Row], p: f64, calibration: &Calibration) -> f64 {
    let (last, earlier) = rows.split_last().expect("rows is not empty");
    let mut slopes = vec![compute_last_slope(rows).unwrap_or(0.0)];
    if detect_abrupt_slowdown(rows, calibration).is_some() {
        slopes.extend(compute_last_slope(earlier));
    }
    apply_slope(last, stats::mean(slopes), p, calibration)
}

/// A falling time follows Amdahl's law with `slope` over the doubling up to `start`, so the gain
/// diminishes. A rising time follows a power law.
fn apply_slope(start: &Row, slope: f64, p: f64, calibration: &Calibration) -> f64 {
    let growth = p / start.processors();
    if slope < 0.0 {
        return start.time * growth.powf(-calibration.rising * slope);
    }
    let serial = 2.0 - (calibration.falling * slope).exp2();
    start.time * crate::laws::amdahl::time(serial, growth)
}

fn compute_last_slope(rows: &[Row]) -> Option<f64> {
    compute_slope(rows, rows.last()?.processors())
}

/// The slope of log speedup against log p over the measured part of the doubling that ends at
/// `to`. It is clamped to [-1, 1], because neither superlinear speedup nor a collapse continues.
fn compute_slope(rows: &[Row], to: f64) -> Option<f64> {
    let from = rows[0].processors().max(to / 2.0);
    let log_speedup = || (interpolate(rows, from) / interpolate(rows, to)).ln();
    (from < to).then(|| (log_speedup() / (to / from).ln()).clamp(-1.0, 1.0))
}

/// Amdahl's law through the two rows adjacent to `p`; linear speedup below the smallest count.
fn interpolate(rows: &[Row], p: f64) -> f64 {
    match rows.partition_point(|row| row.processors() < p) {
        0 => rows[0].cost() / p,
        next => {
            let [below, above] = [&rows[next - 1], &rows[next]];
            let weight = (1.0 / p - 1.0 / above.processors())
                / (1.0 / below.processors() - 1.0 / above.processors());
            weight * below.time + (1.0 - weight) * above.time
        }
    }
}
