//! Which planned sizes fit the budget, and which sizes to add between them.

use analysis::{block_grouping::CellBlocks, caches::conflict_level, interval::LogEstimate, sizes};
use record::{CellId, Reuse, Series, Variant};

use crate::history::{Goal, History, MIN_CELL_BLOCKS, VariantHistory};

/// The fractions of the remaining time that the minimum blocks of all cells may take: when a size
/// starts that is planned or lies in a large gain, and when any other does. The rest narrows the intervals and runs the controls.
const MAX_PLANNED_FRACTION: f64 = 0.8;
const MAX_REFINED_FRACTION: f64 = 0.45;
/// No size is added after this fraction of the budget, so its blocks still span much of the run.
const REFINEMENT_END_FRACTION: f64 = 0.5;
/// Of the cells that could start, those within this factor of the cheapest start together.
const COST_BAND: f64 = 2.0;
/// Two close sizes can show any growth through noise, so the exponent is limited.
const MAX_COST_EXPONENT: f64 = 3.0;
/// The iterations of both sides in a block whose iterations are longer than a sample.
const ITERATIONS_PER_LONG_BLOCK: f64 = 8.0;
/// A gap counts as a step where ln E changes by this much across it.
const MIN_STEP: f64 = 0.15;
/// A run of sizes above the tolerance is resolved finely if its peak exceeds the first efficiency.
/// Above the second it is a large gain, whose sizes may be costly and come before all others.
const MIN_FINE_PEAK: f64 = 1.15;
const MIN_LARGE_GAIN: f64 = 1.27;
/// Such a run gets at least this many sizes.
const MIN_REGION_SIZES: usize = 9;

/// How closely one part of a curve is sampled.
#[derive(Clone, Copy)]
struct Resolution {
    /// A gap is bisected if the working set grows by more than this factor across it. The factors lie
    /// between powers of the square root of 2, since the planned sizes double the working set.
    max_ratio: f64,
    /// The fraction of one curve's part of the budget that an added size's minimum blocks may take.
    max_cost_fraction: f64,
    is_in_large_gain: bool,
}

const EVERYWHERE: Resolution =
    Resolution { max_ratio: 1.68, max_cost_fraction: 0.015, is_in_large_gain: false };
const AT_GAIN_OR_STEP: Resolution =
    Resolution { max_ratio: 1.3, max_cost_fraction: 0.03, ..EVERYWHERE };
const AT_EDGE_OR_PEAK_RATIO: f64 = 1.13;
const IN_NARROW_REGION_RATIO: f64 = 1.05;
/// The `max_cost_fraction` in a large gain.
const MAX_COSTLY_FRACTION: f64 = 0.12;

/// The planned cells to start next. Each curve goes up from its smallest size, since the cost of one
/// size predicts that of the next.
pub fn select_planned_sizes(
    history: &History,
    planned_cells: &[CellId],
    remaining_seconds: f64,
) -> Vec<CellId> {
    let curves = planned_cells.chunk_by(|a, b| (a.series, a.team) == (b.series, b.team));
    let candidates = Vec::from_iter(curves.filter_map(|curve| find_next_size(history, curve)));
    let available_seconds = match history.goal {
        Goal::LabelEveryCell => f64::INFINITY,
        _ => MAX_PLANNED_FRACTION * history.predict_usable_seconds(remaining_seconds),
    };
    let mut cells = select_affordable(history, candidates, available_seconds);
    // The cost of a curve's first size is unknown, so a short budget starts few of them at once.
    cells.truncate(1 + history.variants.len());
    cells
}

/// A cell that could start.
struct Candidate {
    cell: CellId,
    /// The predicted seconds per block.
    cost: f64,
    /// The lowest starts first.
    rank: f64,
}

/// `None` while a smaller size of `curve` has no usable block.
fn find_next_size(history: &History, curve: &[CellId]) -> Option<Candidate> {
    let mut smaller: Vec<(CellId, &VariantHistory)> = Vec::new();
    for &cell in curve {
        match history.variants.get(&(cell, Variant::Plain)) {
            Some(started) if started.has_failed => {}
            Some(started) if started.usable_count == 0 => return None,
            Some(started) => smaller.push((cell, started)),
            None => {
                let cost = predict_cost(history, cell, &smaller);
                return Some(Candidate { cell, cost, rank: cost });
            }
        }
    }
    None
}

/// A block's cost is constant until one iteration is longer than a sample. It then grows as the
/// working set does, or else as it did between the last two of the `smaller` sizes.
fn predict_cost(history: &History, cell: CellId, smaller: &[(CellId, &VariantHistory)]) -> f64 {
    let Some(&(last_cell, last)) = smaller.last() else {
        let costs = history.variants.values().filter_map(VariantHistory::get_cost);
        return costs.reduce(f64::min).unwrap_or(0.0);
    };
    let series = &history.plan.series[cell.series];
    let size_ratio = |a: CellId, b: CellId| a.size.unwrap_or(1) as f64 / b.size.unwrap_or(1) as f64;
    let growth = match (series.bytes_at(cell.size).zip(series.bytes_at(last_cell.size)), smaller) {
        (Some((bytes, last_bytes)), _) => bytes / last_bytes,
        (None, &[.., (previous_cell, previous), _]) => {
            let time_ratio = last.iteration_seconds / previous.iteration_seconds;
            let exponent = time_ratio.log(size_ratio(last_cell, previous_cell));
            size_ratio(cell, last_cell).powf(exponent.clamp(0.0, MAX_COST_EXPONENT))
        }
        _ => 1.0,
    };
    let cost = last.get_cost().unwrap_or(0.0);
    cost.max(cost.min(ITERATIONS_PER_LONG_BLOCK * last.iteration_seconds) * growth)
}

/// The best-ranked candidates whose minimum blocks fit in `available_seconds`, beside those of the
/// cells that have started.
fn select_affordable(
    history: &History,
    mut candidates: Vec<Candidate>,
    available_seconds: f64,
) -> Vec<CellId> {
    let mut spare_seconds = available_seconds - history.compute_committed_seconds();
    candidates.sort_by(|a, b| a.rank.total_cmp(&b.rank));
    let mut selected: Vec<Candidate> = Vec::new();
    for candidate in candidates {
        if selected.first().is_some_and(|first| candidate.rank > COST_BAND * first.rank) {
            break;
        }
        let needed_seconds = MIN_CELL_BLOCKS as f64 * candidate.cost;
        if needed_seconds < spare_seconds {
            spare_seconds -= needed_seconds;
            selected.push(candidate);
        }
    }
    selected.into_iter().map(|candidate| candidate.cell).collect()
}

/// The midpoints of the gaps that are wider than their resolution. A gap is always bisected at the
/// same size, so repeated sweeps measure the same cells.
pub fn select_added_sizes(
    history: &History,
    cells: &[CellBlocks],
    remaining_seconds: f64,
) -> Vec<CellId> {
    let plan = history.plan;
    if !plan.refine || remaining_seconds < (1.0 - REFINEMENT_END_FRACTION) * plan.budget_seconds {
        return Vec::new();
    }
    let seconds_per_curve = plan.budget_seconds / (plan.series.len() * plan.teams.len()) as f64;
    let mut in_large_gains = Vec::new();
    let mut others = Vec::new();
    let curves = cells.chunk_by(CellBlocks::is_on_same_curve);
    for curve in curves.filter(|curve| depends_on_caches(curve[0].series())) {
        let efficiencies = Vec::from_iter(curve.iter().map(|cell| cell.plain.timings.efficiency()));
        let resolutions = select_resolutions(&efficiencies, plan.tolerance);
        for ([lower, upper], resolution) in curve.array_windows().zip(resolutions) {
            // A size with cache conflicts is an outlier, and no part of a region.
            let has_conflicts = |cell: &CellBlocks| conflict_level(cell.header, cell.id).is_some();
            let resolution =
                if has_conflicts(lower) || has_conflicts(upper) { EVERYWHERE } else { resolution };
            let Some((size, ratio)) = bisect_gap(lower, upper) else { continue };
            let cell = CellId { size: Some(size), ..lower.id };
            let cost = history.get_cost((upper.id, Variant::Plain));
            let excess = ratio.log(resolution.max_ratio);
            if excess > 1.0
                && MIN_CELL_BLOCKS as f64 * cost < resolution.max_cost_fraction * seconds_per_curve
                && !history.has_size_between(lower.id, upper.id)
            {
                let candidates =
                    if resolution.is_in_large_gain { &mut in_large_gains } else { &mut others };
                candidates.push(Candidate { cell, cost, rank: cost / excess });
            }
        }
    }
    let usable_seconds = history.predict_usable_seconds(remaining_seconds);
    let cells = select_affordable(history, in_large_gains, MAX_PLANNED_FRACTION * usable_seconds);
    if cells.is_empty() {
        return select_affordable(history, others, MAX_REFINED_FRACTION * usable_seconds);
    }
    cells
}

/// Otherwise its curve has no edges to locate.
fn depends_on_caches(series: &Series) -> bool {
    !series.random_instances
        && series.footprint.as_ref().is_none_or(|footprint| footprint.reuse != Reuse::Once)
}

/// The size between two cells, and the ratio of their working sets. Without a formula for the
/// working set, it is taken to grow with the square of the size.
fn bisect_gap(lower: &CellBlocks, upper: &CellBlocks) -> Option<(u64, f64)> {
    let (low, high) = lower.id.size.zip(upper.id.size)?;
    let series = lower.series();
    let ratio = match series.bytes_at(upper.id.size).zip(series.bytes_at(lower.id.size)) {
        Some((upper_bytes, lower_bytes)) => upper_bytes / lower_bytes,
        None => (high as f64 / low as f64).powi(2),
    };
    let midpoint = (low as f64 * high as f64).sqrt();
    let mut choices = [sizes::tidy(midpoint), midpoint.round() as u64].into_iter();
    Some((choices.find(|size| (low + 1..high).contains(size))?, ratio))
}

/// The resolution of each gap between the `efficiencies` of one curve.
fn select_resolutions(efficiencies: &[LogEstimate], tolerance: f64) -> Vec<Resolution> {
    let is_gain = |efficiency: &LogEstimate| efficiency.value() > 1.0 + tolerance;
    let mut resolutions = Vec::from_iter(efficiencies.array_windows().map(|[a, b]| {
        let step = a.over(*b);
        let is_step = step.half_width().is_some_and(|half| step.centre.abs() > half.max(MIN_STEP));
        if is_gain(a) || is_gain(b) || is_step { AT_GAIN_OR_STEP } else { EVERYWHERE }
    }));
    let mut start = 0;
    for run in efficiencies.chunk_by(|a, b| is_gain(a) == is_gain(b)) {
        let end = start + run.len();
        let peak =
            (start..end).max_by(|&a, &b| efficiencies[a].centre.total_cmp(&efficiencies[b].centre));
        // The first few blocks of a cell give a wide interval, so two cells that agree also count.
        let is_credible = run.iter().any(|efficiency| efficiency.estimate().low > Some(1.0))
            || run.iter().filter(|efficiency| efficiency.value() > MIN_LARGE_GAIN).count() > 1;
        if let Some(peak) = peak
            && efficiencies[peak].value() > MIN_FINE_PEAK.max(1.0 + tolerance)
            && is_credible
        {
            // Gap `index - 1` lies below cell `index`.
            for index in start.max(1)..=end.min(resolutions.len()) {
                let resolution = &mut resolutions[index - 1];
                if run.len() < MIN_REGION_SIZES {
                    resolution.max_ratio = IN_NARROW_REGION_RATIO;
                } else if [start, end, peak, peak + 1].contains(&index) {
                    resolution.max_ratio = AT_EDGE_OR_PEAK_RATIO;
                }
                if efficiencies[peak].value() > MIN_LARGE_GAIN {
                    resolution.max_cost_fraction = MAX_COSTLY_FRACTION;
                    resolution.is_in_large_gain = true;
                }
            }
        }
        start = end;
    }
    resolutions
}
