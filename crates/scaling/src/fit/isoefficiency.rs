//! Isoefficiency, iso-time, iso-memory and the best work per core, from several measured sizes.

use std::collections::BTreeMap;

use record::Scaling;

use super::{
    curves::Curve,
    results::{ROUNDING, SizeRow, SizeStudy},
};
use crate::laws::isoefficiency;

#[derive(Debug, Clone, Copy)]
struct SizeMeasurement {
    size: f64,
    seconds: f64,
    efficiency: f64,
}

/// `curves` share a series and a layout, and rise in size. None unless there are two sizes of a fixed problem.
pub fn study_sizes(curves: &[Curve], target: f64) -> Option<SizeStudy> {
    let series = Some(curves[0].series).filter(|series| series.scaling == Scaling::Strong)?;
    // Positive floats sort as their bits do.
    let mut by_count: BTreeMap<u64, Vec<SizeMeasurement>> = BTreeMap::new();
    for curve in curves {
        let Some(size) = curve.size else { continue };
        for splits in curve.points.chunk_by(|a, b| a.split.processors() == b.split.processors()) {
            let fastest =
                splits.iter().min_by(|a, b| a.seconds.estimate.total_cmp(&b.seconds.estimate))?;
            let (seconds, efficiency) = (fastest.seconds.estimate, fastest.efficiency.estimate);
            let cell = SizeMeasurement { size: size as f64, seconds, efficiency };
            by_count.entry(fastest.split.processors().to_bits()).or_default().push(cell);
        }
    }
    let (min_count, base) = by_count.pop_first()?;
    let (min_count, reference) = (f64::from_bits(min_count), base[0]);
    let row = |(count, cells): (&u64, &Vec<SizeMeasurement>)| {
        let threads = f64::from_bits(*count);
        let growth = threads / min_count;
        let iso_memory_size = match &series.footprint {
            Some(footprint) => footprint.size_for(footprint.bytes(reference.size) * growth),
            None => reference.size * growth,
        };
        let best = cells.iter().max_by(|a, b| a.efficiency.total_cmp(&b.efficiency))?;
        let work = series.work.as_ref().map_or(best.size, |work| work.at(best.size));
        (cells.len() >= 2).then(|| SizeRow {
            threads,
            isoefficiency_size: find_isoefficiency_size(cells, target),
            efficient_from_smallest: cells[0].efficiency >= target - ROUNDING,
            iso_time_size: interpolate_log_log(
                cells,
                |cell| (cell.seconds, cell.size),
                reference.seconds,
            ),
            iso_memory_size,
            iso_memory_time_ratio: interpolate_log_log(
                cells,
                |cell| (cell.size, cell.seconds / reference.seconds),
                iso_memory_size,
            ),
            best_size: best.size as u64,
            best_efficiency: best.efficiency,
            best_work_per_core: work / threads,
        })
    };
    let rows: Vec<SizeRow> = by_count.iter().filter_map(row).collect();
    let isoefficiency_points: Vec<(f64, f64)> =
        rows.iter().filter_map(|row| Some((row.threads, row.isoefficiency_size?))).collect();
    let isoefficiency_exponent = match isoefficiency_points[..] {
        [first, .., last] => Some((last.1 / first.1).ln() / (last.0 / first.0).ln()),
        _ => None,
    };
    (!rows.is_empty()).then(|| SizeStudy {
        series: series.name.clone(),
        layout: curves[0].layout,
        counted: series.counted,
        efficiency: target,
        reference_size: reference.size as u64,
        footprint_known: series.footprint.is_some(),
        isoefficiency_exponent,
        rows,
    })
}

/// The y at which x first rises through `x`, taking y to be a power of x between neighbours.
fn interpolate_log_log(
    cells: &[SizeMeasurement],
    pair: impl Fn(&SizeMeasurement) -> (f64, f64),
    x: f64,
) -> Option<f64> {
    cells.windows(2).find_map(|cells| {
        let ((x0, y0), (x1, y1)) = (pair(&cells[0]), pair(&cells[1]));
        let fraction = (x / x0).ln() / (x1 / x0).ln();
        (x1 > x0 && (-1e-6..=1.0 + 1e-6).contains(&fraction)).then(|| y0 * (y1 / y0).powf(fraction))
    })
}

fn find_isoefficiency_size(cells: &[SizeMeasurement], target: f64) -> Option<f64> {
    let first = cells.iter().position(|cell| cell.efficiency >= target - ROUNDING)?;
    let around = &cells[first.checked_sub(1)?..=first];
    // Work per unit of overhead is a power of the size; it exists only below E = 1.
    let sublinear = around[1].efficiency < 1.0;
    let scale = |efficiency| {
        if sublinear { isoefficiency::work(efficiency, 1.0, 1.0) } else { efficiency }
    };
    interpolate_log_log(around, |cell| (scale(cell.efficiency), cell.size), scale(target))
}
