//! Regions along the size, for a fixed team.

use std::ops::Range;

use super::curve_shape::{CurvePoint, is_close, locate_edge, locate_peak, smooth_efficiencies};
use crate::{
    findings::{Cell, Estimate, Label, Region},
    label::label,
    reasons::Doubt,
};

/// `cells` are sorted by curve and size.
pub fn find_size_regions(cells: &[Cell], tolerance: f64) -> Vec<Region> {
    let mut regions = Vec::new();
    for curve in cells.chunk_by(|a, b| a.curve == b.curve) {
        let smoothed = smooth_efficiencies(curve);
        let labels = assign_region_labels(curve, &smoothed, tolerance);
        for range in list_runs(&labels) {
            let mut region = summarise(&curve[range.clone()], labels[range.start]);
            if region.label == Label::Superlinear {
                locate_features(&mut region, curve, &smoothed, tolerance);
                region.parts = split_by_cache_level(&curve[range]);
            }
            regions.push(region);
        }
    }
    regions
}

/// The index ranges of equal consecutive values.
fn list_runs<T: PartialEq>(values: &[T]) -> Vec<Range<usize>> {
    let mut end = 0;
    let runs = values.chunk_by(PartialEq::eq).map(|run| {
        end += run.len();
        end - run.len()..end
    });
    runs.collect()
}

/// Each cell's own label, except that a superlinear region extends along the curve.
///
/// It starts from cells that are superlinear by their own test, so the chance of a false region stays
/// that of a false label. It ends at the last size where the smoothed curve is superlinear.
fn assign_region_labels(
    cells: &[Cell],
    smoothed: &[Option<Estimate>],
    tolerance: f64,
) -> Vec<Label> {
    let is_superlinear = |index: &usize| cells[*index].label == Label::Superlinear;
    let may_join = Vec::from_iter((0..cells.len()).map(|index| {
        let cell = &cells[index];
        let efficiency = smoothed[index].unwrap_or(cell.efficiency);
        is_superlinear(&index)
            || (lacks_only_samples(cell) && efficiency.estimate > 1.0 + tolerance)
            || is_contended_within_gain(cells, index)
    }));
    let is_supported = |index: &usize| {
        is_superlinear(index)
            || smoothed[*index].is_some_and(|value| label(value, tolerance) == Label::Superlinear)
    };
    let mut labels = Vec::from_iter(cells.iter().map(|cell| cell.label));
    for run in list_runs(&may_join) {
        if run.clone().any(|index| is_superlinear(&index))
            && let Some(first) = run.clone().find(is_supported)
            && let Some(last) = run.clone().rfind(is_supported)
        {
            labels[first..=last].fill(Label::Superlinear);
        }
    }
    labels
}

/// Whether `cell` is unresolved for a reason that its neighbours' samples can make up for.
fn lacks_only_samples(cell: &Cell) -> bool {
    matches!(
        cell.doubt,
        Some(
            Doubt::TooWide
                | Doubt::Unconfirmed
                | Doubt::FewBlocks { .. }
                | Doubt::SeldomLayout { .. }
        )
    )
}

/// Whether the cell at `index` was measured under SMT contention, between uncontended cells that are
/// superlinear and close to each other. It then says nothing against their curve.
fn is_contended_within_gain(cells: &[Cell], index: usize) -> bool {
    let smaller = cells[..index].iter().rfind(|cell| !cell.is_contended());
    let larger = cells[index..].iter().find(|cell| !cell.is_contended());
    cells[index].is_contended()
        && smaller.zip(larger).is_some_and(|(a, b)| {
            a.label == Label::Superlinear && b.label == Label::Superlinear && is_close(a, b)
        })
}

/// At least one of `cells` has `label`.
fn summarise(cells: &[Cell], label: Label) -> Region {
    let direction = if label == Label::Sublinear { -1.0 } else { 1.0 };
    let get_height = |cell: &Cell| direction * cell.efficiency.estimate;
    let labelled = cells.iter().filter(|cell| cell.label == label);
    let peak = labelled.max_by(|a, b| get_height(a).total_cmp(&get_height(b)));
    let peak = peak.expect("a region contains a cell with its label");
    Region {
        curve: peak.curve.clone(),
        label,
        from_size: cells[0].size,
        to_size: cells[cells.len() - 1].size,
        cells: cells.len(),
        contended_cells: cells.iter().filter(|cell| cell.is_contended()).count(),
        peak_size: peak.size,
        peak_speedup: peak.speedup,
        peak_efficiency: peak.efficiency,
        explanation: peak.explanation.clone(),
        ..Region::default()
    }
}

/// Sets the edges and the peak of a superlinear `region` of `curve`. The edges are those of the peak's
/// stratum.
fn locate_features(
    region: &mut Region,
    curve: &[Cell],
    smoothed: &[Option<Estimate>],
    tolerance: f64,
) {
    let peak_index = curve.partition_point(|cell| cell.size < region.peak_size);
    let points = curve.iter().zip(smoothed).map(|(cell, smoothed)| match cell.label {
        // A cell with a label has enough samples of its own.
        Label::Unresolved => (cell, smoothed.unwrap_or(cell.efficiency)),
        _ => (cell, cell.efficiency),
    });
    let mut points: Vec<CurvePoint> = points.collect();
    points.retain(|(cell, _)| cell.is_contended() == curve[peak_index].is_contended());
    let peak_point = points.partition_point(|(cell, _)| cell.size < region.peak_size);
    region.to_edge = locate_edge(&points[peak_point..], 1.0 + tolerance);
    points[..=peak_point].reverse();
    region.from_edge = locate_edge(&points[..=peak_point], 1.0 + tolerance);
    region.located_peak_size = locate_peak(curve, peak_index);
}

/// One part for each cache level that the explanations of `cells` name; none if they name fewer than
/// two. A cell that names no level belongs to the part before it.
fn split_by_cache_level(cells: &[Cell]) -> Vec<Region> {
    let named_levels = cells.iter().map(|cell| cell.explanation.get_cache_level());
    let mut current = named_levels.clone().flatten().next();
    let levels = Vec::from_iter(named_levels.map(|level| {
        current = level.or(current);
        current
    }));
    match &list_runs(&levels)[..] {
        [_] => Vec::new(),
        runs => runs.iter().map(|run| summarise(&cells[run.clone()], Label::Superlinear)).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Cells from N = 1000 in steps of `step`, each with its efficiency and its relative half-width.
    fn create_cells(step: f64, values: &[(f64, f64)]) -> Vec<Cell> {
        let cells = (0..).zip(values).map(|(index, &(estimate, half_width))| {
            let factor = 1.0 + half_width;
            let efficiency = Estimate::within(estimate, estimate / factor, estimate * factor);
            let label = label(efficiency, 0.05);
            Cell {
                size: Some((1000.0 * step.powi(index)).round() as u64),
                efficiency,
                label,
                doubt: (label == Label::Unresolved).then_some(Doubt::TooWide),
                ..Cell::default()
            }
        });
        cells.collect()
    }

    fn find_gains(cells: &[Cell]) -> Vec<Region> {
        let mut regions = find_size_regions(cells, 0.05);
        regions.retain(|region| region.label == Label::Superlinear);
        regions
    }

    fn list_cell_counts(cells: &[Cell]) -> Vec<usize> {
        find_gains(cells).iter().map(|region| region.cells).collect()
    }

    const LINEAR: (f64, f64) = (1.0, 0.02);
    const GAIN: (f64, f64) = (1.4, 0.05);

    #[test]
    fn distant_sizes_join_a_region_only_between_superlinear_cells() {
        let wide = (1.2, 0.5);
        let cells = create_cells(2.0, &[wide, GAIN, wide, GAIN, (1.0, 0.5), GAIN, wide]);
        assert_eq!(list_cell_counts(&cells), [3, 1]);
        assert!(find_gains(&cells).iter().all(|region| region.from_edge.is_none()));
    }

    #[test]
    fn neighbours_bridge_a_noisy_or_contended_cell_but_not_a_resolved_one() {
        let create = |dip| create_cells(1.1, &[LINEAR, GAIN, GAIN, dip, GAIN, GAIN, LINEAR]);
        assert_eq!(list_cell_counts(&create((0.95, 0.4))), [5]);
        let mut cells = create(LINEAR);
        assert_eq!(list_cell_counts(&cells), [2, 2]);
        cells[3].details.shared_cores = Some(1.5);
        assert_eq!(list_cell_counts(&cells), [5]);
    }

    #[test]
    fn the_curve_is_not_smoothed_across_strata_or_a_conflict_size() {
        let cells = create_cells(1.1, &[LINEAR, GAIN, (1.2, 0.25), (1.2, 0.25), (1.0, 0.25)]);
        assert_eq!(list_cell_counts(&cells), [3]);
        let mut contended = cells.clone();
        contended[3].details.shared_cores = Some(1.5);
        let mut conflicting = cells;
        conflicting[1].details.conflict_level = Some(2);
        conflicting[4].details.conflict_level = Some(2);
        assert_eq!([contended, conflicting].map(|cells| list_cell_counts(&cells)), [[1], [1]]);
    }

    #[test]
    fn unresolved_cells_extend_a_region_but_never_start_one() {
        let wide = (1.2, 0.25);
        let create = |first| create_cells(1.1, &[LINEAR, first, wide, wide, wide, LINEAR]);
        assert_eq!(list_cell_counts(&create(GAIN)), [4]);
        assert!(list_cell_counts(&create(wide)).is_empty());
    }

    #[test]
    fn the_edges_and_the_peak_of_a_known_curve_are_located_between_its_sizes() {
        let truth = |size: f64| 2.0 * (-4.0 * (size / 1700.0).ln().powi(2)).exp();
        let values =
            Vec::from_iter((0..13).map(|index| (truth(1000.0 * 1.1_f64.powi(index)), 0.02)));
        let [region] = &find_gains(&create_cells(1.1, &values))[..] else { panic!() };
        let edge_factor = ((2.0_f64 / 1.05).ln() / 4.0).sqrt().exp();
        for (found, expected) in [
            (region.from_edge, 1700.0 / edge_factor),
            (region.located_peak_size, 1700.0),
            (region.to_edge, 1700.0 * edge_factor),
        ] {
            let found = found.unwrap();
            let (low, high) = found.interval().unwrap();
            assert!((found.estimate / expected - 1.0).abs() < 0.005, "{found:?} {expected}");
            assert!(low < expected && expected < high && high / low < 1.35, "{found:?}");
        }
    }

    #[test]
    fn a_region_that_spans_two_cache_levels_has_a_part_for_each() {
        let mut cells = create_cells(1.5, &[GAIN, (2.0, 0.05), GAIN, GAIN, (1.6, 0.05)]);
        for (cell, level) in cells.iter_mut().zip([None, Some(2), None, Some(3), Some(3)]) {
            cell.explanation.cause_level = level;
        }
        let parts = find_gains(&cells).remove(0).parts;
        let found = parts.iter().map(|part| (part.cells, part.explanation.cause_level));
        assert_eq!(Vec::from_iter(found), [(3, Some(2)), (2, Some(3))]);
    }
}
