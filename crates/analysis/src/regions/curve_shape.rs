//! The efficiency curve through one team's cells: its smoothed values, its edges and its peak.

use crate::findings::{Cell, Estimate};

/// Two cells are neighbours if their working sets, or else their sizes squared, are within this
/// ratio. A cache's edge can lie between cells that are further apart.
const MAX_NEIGHBOUR_RATIO: f64 = 2.3;
/// The standard deviation of the median of three normal values, over that of one.
const MEDIAN_STDDEV_RATIO: f64 = 0.67;

/// Whether `a` and `b` can support each other. A size with cache conflicts and a
/// cell of another stratum do not lie on the curve of the cells around them.
fn are_neighbours(a: &Cell, b: &Cell) -> bool {
    is_close(a, b)
        && a.is_contended() == b.is_contended()
        && [a, b].iter().all(|cell| cell.details.conflict_level.is_none())
}

pub fn is_close(a: &Cell, b: &Cell) -> bool {
    let size_ratio = a.size.zip(b.size).map(|(a, b)| (b as f64 / a as f64).powi(2));
    let ratio = a.bytes.zip(b.bytes).map(|(a, b)| b / a).or(size_ratio);
    ratio.is_some_and(|ratio| ratio.max(ratio.recip()) <= MAX_NEIGHBOUR_RATIO)
}

/// The median of each cell and its two neighbours; `None` for a cell that lacks one. A median removes
/// a single outlier, and leaves a slope where it is, however steep.
pub fn smooth_efficiencies(cells: &[Cell]) -> Vec<Option<Estimate>> {
    let smooth = |index: usize| {
        let window @ [left, middle, right] = cells.get(index.checked_sub(1)?..)?.first_chunk()?;
        if !(are_neighbours(left, middle) && are_neighbours(middle, right)) {
            return None;
        }
        let median = record::median(window.iter().map(|cell| cell.efficiency.estimate))?;
        let widths =
            window.iter().map(|cell| cell.efficiency.interval().map(|(low, high)| high / low));
        let width = record::median(widths.collect::<Option<Vec<f64>>>()?)?;
        let factor = width.powf(MEDIAN_STDDEV_RATIO / 2.0);
        Some(Estimate::within(median, median / factor, median * factor))
    };
    (0..cells.len()).map(smooth).collect()
}

/// A cell with the value of the curve at its size.
pub type CurvePoint<'a> = (&'a Cell, Estimate);

/// The size at which the curve falls to `threshold`. `points` go outwards from the region's peak.
///
/// The estimate is interpolated in ln N. Its interval runs from the last size that is significantly
/// above `threshold` to the first that is significantly below, or else to the end of the curve.
/// `None` if the curve ends first, or crosses `threshold` between cells that are no neighbours.
pub fn locate_edge(points: &[CurvePoint], threshold: f64) -> Option<Estimate> {
    let outside = points.iter().position(|(_, value)| value.estimate <= threshold)?;
    let [(inner_cell, inner), (outer_cell, outer)] =
        *points.get(outside.checked_sub(1)?..)?.first_chunk()?;
    if !are_neighbours(inner_cell, outer_cell) {
        return None;
    }
    let fraction = (inner.estimate / threshold).log(inner.estimate / outer.estimate);
    let inner_size = inner_cell.size? as f64;
    let size = inner_size * (outer_cell.size? as f64 / inner_size).powf(fraction);
    let above = points[..outside].iter().rfind(|(_, value)| value.low > Some(threshold));
    let below = points[outside..].iter().find(|(_, value)| value.is_below(threshold));
    to_size_estimate(size, [above.unwrap_or(&points[0]).0, below.or(points.last())?.0])
}

/// The vertex of the parabola, in ln N and ln E, through the cell at `peak_index` and the two beside
/// it. Its interval reaches the nearest sizes whose E is significantly lower, or the curve's ends.
pub fn locate_peak(cells: &[Cell], peak_index: usize) -> Option<Estimate> {
    let window @ [left, peak, right] = cells.get(peak_index.checked_sub(1)?..)?.first_chunk()?;
    if !(are_neighbours(left, peak) && are_neighbours(peak, right)) {
        return None;
    }
    let [x0, x1, x2] = [left.size?, peak.size?, right.size?].map(|size| (size as f64).ln());
    let [y0, y1, y2] = window.each_ref().map(|cell| cell.efficiency.estimate.ln());
    // A parabola has the slope of a chord at that chord's midpoint.
    let rising_slope = (y1 - y0).max(0.0) / (x1 - x0);
    let falling_slope = (y1 - y2).max(0.0) / (x2 - x1);
    let fraction = rising_slope / (rising_slope + falling_slope);
    let size = (x0.midpoint(x1) + fraction * (x2 - x0) / 2.0).exp();
    let peak_error = (peak.efficiency.estimate / peak.efficiency.low?).ln();
    let is_lower = |cell: &&Cell| {
        let error = cell.efficiency.high.map_or(0.0, |high| (high / cell.efficiency.estimate).ln());
        y1 - cell.efficiency.estimate.ln() > error.hypot(peak_error)
    };
    let smaller = cells[..peak_index].iter().rfind(is_lower).or(cells.first())?;
    let larger = cells[peak_index..].iter().find(is_lower).or(cells.last())?;
    to_size_estimate(size, [smaller, larger])
}

fn to_size_estimate(size: f64, [a, b]: [&Cell; 2]) -> Option<Estimate> {
    let [a, b] = [a.size?, b.size?].map(|size| size as f64);
    size.is_finite().then(|| Estimate::within(size, a.min(b), a.max(b)))
}
