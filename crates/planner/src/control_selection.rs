//! Which controls run at which cells.

use analysis::{LEAST_BLOCKS, block_grouping::CellBlocks, caches::conflict_level};
use record::{CellId, Plan, Scaling, Side, Variant, median};

use crate::history::{History, VariantId};

/// A control that times a whole problem runs only where one takes at most this fraction of the budget.
const MAX_WHOLE_PROBLEM_FRACTION: f64 = 0.0002;
/// The fraction of the budget that the controls which decide no cause may take together.
const MAX_OPTIONAL_FRACTION: f64 = 0.04;
/// A shorter execution gives the profiler too few samples.
const MIN_PROFILED_SECONDS: f64 = 0.02;

/// The block count of a program's control, which keeps all its controls within 30% of the cell's
/// time. `None` for the other variants.
pub fn get_program_control_blocks(variant: Variant, plain_count: usize) -> Option<usize> {
    let (plain_per_control, min_count) = match variant {
        Variant::Sampled => (7, 1),
        Variant::Copies => (12, 2),
        Variant::Share => (8, 3),
        _ => return None,
    };
    Some((plain_count / plain_per_control).clamp(min_count, 3 * LEAST_BLOCKS))
}

/// The controls that the current estimates call for, which may already be scheduled.
pub fn select_controls(history: &History, cells: &[CellBlocks]) -> Vec<VariantId> {
    let plan = history.plan;
    let mut required = Vec::new();
    let mut optional = Vec::new();
    for curve in cells.chunk_by(CellBlocks::is_on_same_curve) {
        for &variant in &curve[0].series().controls {
            let needing = curve.iter().filter(|cell| is_required(plan, cell, variant));
            required.extend(needing.map(|cell| (cell.id, variant)));
            let cells = select_optional_cells(history, curve, variant);
            optional.extend(cells.into_iter().map(|cell| (cell, variant)));
        }
    }
    optional.sort_by(|a, b| history.get_cost(*a).total_cmp(&history.get_cost(*b)));
    let mut spare_seconds = MAX_OPTIONAL_FRACTION * plan.budget_seconds;
    required.extend(optional.into_iter().take_while(|&id| {
        spare_seconds -= LEAST_BLOCKS as f64 * history.get_cost(id);
        spare_seconds > 0.0
    }));
    required
}

/// Whether the cause of the cell's gain or overhead depends on `variant`.
fn is_required(plan: &Plan, cell: &CellBlocks, variant: Variant) -> bool {
    let efficiency = || cell.plain.timings.efficiency().value();
    match variant {
        Variant::Twin => true,
        Variant::Sampled => cell.plain.timings.baseline_wall_seconds > MIN_PROFILED_SECONDS,
        Variant::Copies => efficiency() < 1.0 - plan.tolerance && has_work_inflation(plan, cell),
        Variant::Share => efficiency() > 1.0 + plan.tolerance && cell.series().footprint.is_some(),
        Variant::Staggered => efficiency() > 1.0 + plan.tolerance,
        _ => false,
    }
}

/// The cells of `curve` at which `variant` is informative, although no cause depends on it.
fn select_optional_cells(history: &History, curve: &[CellBlocks], variant: Variant) -> Vec<CellId> {
    let selected = match variant {
        Variant::Padded => {
            let has_conflicts = |cell: &&CellBlocks| conflict_level(cell.header, cell.id).is_some();
            return curve.iter().filter(has_conflicts).map(|cell| cell.id).collect();
        }
        Variant::Staggered | Variant::PrivateCopy => find_largest_in_llc(curve),
        // The estimated peak moves from round to round, and the control stays where it started.
        Variant::Stealing | Variant::Library | Variant::Whole => curve
            .iter()
            .find(|cell| history.variants.contains_key(&(cell.id, variant)))
            .or_else(|| find_affordable_peak(history.plan, curve)),
        _ => None,
    };
    Vec::from_iter(selected.map(|cell| cell.id))
}

fn find_affordable_peak<'a, 'b>(
    plan: &Plan,
    curve: &'a [CellBlocks<'b>],
) -> Option<&'a CellBlocks<'b>> {
    let max_seconds = MAX_WHOLE_PROBLEM_FRACTION * plan.budget_seconds;
    let affordable =
        curve.iter().filter(|cell| cell.problem_seconds(&cell.plain, Side::Baseline) < max_seconds);
    let get_log_efficiency = |cell: &CellBlocks| cell.plain.timings.efficiency().centre;
    affordable.max_by(|a, b| get_log_efficiency(a).total_cmp(&get_log_efficiency(b)))
}

/// The largest cell whose data fits in one last-level cache, where sharing it matters most.
fn find_largest_in_llc<'a, 'b>(curve: &'a [CellBlocks<'b>]) -> Option<&'a CellBlocks<'b>> {
    let topology = curve[0].topology()?;
    let capacity = topology.capacity(*topology.levels().last()?, curve[0].team().cpus.get(..1)?);
    let fits = |bytes: f64| bytes <= capacity as f64;
    curve.iter().rfind(|cell| cell.series().bytes_at(cell.id.size).is_some_and(fits))
}

/// Whether the team spends more time in the program's own code than the baseline does. Concurrent
/// copies show whether the hardware causes that.
fn has_work_inflation(plan: &Plan, cell: &CellBlocks) -> bool {
    let profiled = cell.controls.get(&Variant::Sampled).into_iter().flat_map(|arm| &arm.candidates);
    let growths = profiled.filter_map(|block| analysis::program::growth_of_work(block));
    let is_weak = cell.series().scaling == Scaling::Weak;
    let problem_count = if is_weak { cell.team().processors() } else { 1.0 };
    cell.team().copies == 1
        && median(growths).is_some_and(|growth| growth / problem_count > 1.0 + plan.tolerance)
}
