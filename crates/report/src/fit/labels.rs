//! Labels for a fit, its processor counts and its measurements.

use analysis::Estimate;
use record::{Metric, Scaling, units};
use scaling::fit::{Fit, Split};

use crate::text;

/// Such as `matvec, size 496, tight`.
pub fn name(fit: &Fit) -> String {
    let parts = [
        Some(text::shorten(&fit.series, 60)),
        fit.size.map(|size| format!("size {size}")),
        fit.layout.map(|layout| layout.to_string()),
        (fit.scaling == Scaling::Weak).then(|| "weak scaling".to_owned()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// Such as `8`, or `8 (4 x 2)` where the fit has several ranks of several threads.
pub fn processors(fit: &Fit, split: Split) -> String {
    let count =
        |count: f64| if count.fract() == 0.0 { count.to_string() } else { text::number(count) };
    let some = |level: fn(Split) -> f64| fit.points.iter().any(|point| level(point.at.split) > 1.0);
    if some(|split| split.ranks) && some(|split| split.threads) {
        format!("{} ({} x {})", count(split.processors()), count(split.ranks), count(split.threads))
    } else {
        count(split.processors())
    }
}

pub fn is_load(fit: &Fit) -> bool {
    fit.points.iter().any(|point| point.at.threads.fract() != 0.0)
}

/// What one of p is: a core, unless the source counts nodes or GPUs.
pub fn unit(fit: &Fit) -> &'static str {
    fit.counted.noun().unwrap_or("core")
}

/// What the source measured.
pub fn quantity(fit: &Fit) -> &'static str {
    if fit.metric == Metric::Throughput { "throughput" } else { "time" }
}

/// A time in the source's terms: with its unit, without one, or as throughput.
pub fn format_measurement(fit: &Fit, seconds: Estimate) -> String {
    match fit.metric {
        Metric::Time => text::estimate_with(&seconds, units::seconds),
        Metric::UnitlessTime => text::estimate(&seconds),
        Metric::Throughput => text::estimate(&seconds.map(f64::recip)),
    }
}

/// The estimate alone.
pub fn without_interval(value: Estimate) -> Estimate {
    Estimate::point(value.estimate)
}
