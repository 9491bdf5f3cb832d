//! An axis fitted to its data: where values fall, and its ticks.

use plotters::coord::{ranged1d::Ranged, types::RangedCoordf64};

use crate::{Axis, Scale};
use record::text;

pub struct Fitted<'a> {
    axis: &'a Axis,
    pub low: f64,
    pub high: f64,
}

impl<'a> Fitted<'a> {
    pub fn new(axis: &'a Axis, data: impl Iterator<Item = f64>) -> Self {
        let unfitted = Self { axis, low: 1.0, high: 1.0 };
        let (low, high) = match &axis.scale {
            Scale::Categories(names) => (-0.5, names.len().max(1) as f64 - 0.5),
            _ => unfitted.padded(data.chain(axis.include.iter().copied())),
        };
        Self { axis, low, high }
    }

    fn padded(&self, data: impl Iterator<Item = f64>) -> (f64, f64) {
        let ends = data.filter(|&value| self.shows(value)).map(|value| self.warp(value));
        let ends = ends.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = ends.unwrap_or((0.0, 1.0));
        let flat = high - low <= 1e-9 * high.abs();
        let pad = if flat { 0.1 * high.abs().max(1.0) } else { 0.04 * (high - low) };
        match self.axis.scale {
            Scale::Log => ((low - pad).exp(), (high + pad).exp()),
            _ => (if low == 0.0 { low } else { low - pad }, high + pad),
        }
    }

    pub fn shows(&self, value: f64) -> bool {
        value.abs() < 1e100 && (value > 1e-100 || self.axis.scale != Scale::Log)
    }

    fn warp(&self, value: f64) -> f64 {
        if self.axis.scale == Scale::Log { value.max(1e-100).ln() } else { value }
    }

    /// 0 at the low end and 1 at the high end.
    pub fn share(&self, value: f64) -> f64 {
        (self.warp(value) - self.warp(self.low)) / (self.warp(self.high) - self.warp(self.low))
    }

    pub fn holds(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    pub fn has_grid(&self) -> bool {
        !matches!(self.axis.scale, Scale::Categories(_))
    }

    /// Each tick's share of the axis, and its label.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let mut values = match &self.axis.scale {
            Scale::Categories(names) => {
                let tick =
                    |(at, name): (usize, &String)| (self.share(at as f64), text::shorten(name, 28));
                return names.iter().enumerate().map(tick).collect();
            }
            _ if !self.axis.ticks.is_empty() => self.axis.ticks.clone(),
            Scale::Log if self.high / self.low > 6.0 => self.log_ticks(),
            _ => RangedCoordf64::from(self.low..self.high).key_points(9),
        };
        values.sort_by(f64::total_cmp);
        values.dedup();
        let held = values.into_iter().filter(|&value| self.holds(value));
        held.map(|value| (self.share(value), label(value))).collect()
    }

    fn log_ticks(&self) -> Vec<f64> {
        let steps: &[f64] = if self.high / self.low > 3e3 { &[1.0] } else { &[1.0, 2.0, 5.0] };
        let decades = self.low.log10().floor() as i32..=self.high.log10().ceil() as i32;
        decades.flat_map(|decade| steps.iter().map(move |s| s * 10f64.powi(decade))).collect()
    }
}

fn label(value: f64) -> String {
    // Single precision drops the rounding errors that stepping leaves.
    match value as f32 {
        0.0 => "0".to_owned(),
        value if (1e-3..1e6).contains(&value.abs()) => value.to_string(),
        value => format!("{value:e}"),
    }
}
