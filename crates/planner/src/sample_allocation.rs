//! Divides the remaining time among the cells, and gives each round its part.
//!
//! A cell stops at the plan's precision or with the budget, never because it has become significant.

use std::collections::BTreeMap;

use analysis::{LEAST_BLOCKS, block_grouping::CellBlocks};
use record::{CellId, Plan, Stage, Variant};

use crate::{
    control_selection::get_program_control_blocks,
    history::{Goal, History, VariantId},
};

/// The fraction of the remaining time that is allocated, since the costs are estimates.
const ALLOCATED_FRACTION: f64 = 0.97;
/// Beyond this many blocks, the between-batch variance sets an interval's width.
const MAX_BLOCKS: f64 = 400.0;
/// A program gets this many blocks if time allows, however low its variance. They include a stall
/// of one execution in 20 with a probability of 95%.
const PROGRAM_BLOCKS: f64 = 60.0;
/// Weights relative to that of other cells: of a cell with a gain, of a control at such a cell, and of
/// any other control.
const GAIN_WEIGHT: f64 = 2.5;
const CONTROL_WEIGHT: f64 = 0.6;
const MINOR_CONTROL_WEIGHT: f64 = 0.15;
/// The L1-resident control of a cell with no gain decides no cause, and only splits its time.
const MIN_MINOR_CONTROL_BLOCKS: usize = 3;
/// Limits on the standard deviation that weights a cell. Above them, one cell would take all the time
/// and still have a wide interval.
const MIN_STDDEV: f64 = 0.001;
const MAX_STDDEV: f64 = 0.15;
/// The blocks that a label in a rare vCPU placement needs are multiplied by at most this factor.
const MAX_PLACEMENT_FACTOR: f64 = 4.0;

/// What a variant's blocks are for, in the order of service when time is short.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    /// The label or the cause of a gain, or a program's first profile.
    Finding,
    Label,
    Control,
}

/// The blocks that one variant should get in the rest of the sweep.
struct Demand {
    id: VariantId,
    cost: f64,
    priority: Priority,
    /// Without these it has no result.
    required: f64,
    /// These, with the required ones, would bring it to the precision.
    desired: f64,
    /// Neyman's allocation: its standard deviation over the square root of its cost.
    weight: f64,
}

impl Demand {
    fn get_required_seconds(&self) -> f64 {
        self.required * self.cost
    }

    /// Its blocks where each variant gets `level` times its weight beyond the required ones.
    fn get_block_count(&self, level: f64) -> f64 {
        self.desired.min(self.required + level * self.weight).max(self.required)
    }
}

/// The block counts of the next of `remaining_rounds` rounds.
pub fn allocate_round(
    history: &mut History,
    cells: &[CellBlocks],
    remaining_seconds: f64,
    remaining_rounds: u32,
) -> Vec<(VariantId, usize)> {
    let mut placements: BTreeMap<CellId, Vec<&CellBlocks>> = BTreeMap::new();
    cells.iter().for_each(|cell| placements.entry(cell.id).or_default().push(cell));
    let ids = history.variants.keys().copied();
    let confirming = ids.filter(|&id| {
        history.get_stage(id) == Stage::Confirm && history.can_sample(id, remaining_seconds)
    });
    let mut demands =
        Vec::from_iter(confirming.map(|id| {
            compute_demand(history, id, placements.get(&id.0).map_or(&[], Vec::as_slice))
        }));
    let seconds = ALLOCATED_FRACTION * history.predict_usable_seconds(remaining_seconds);
    if history.goal != Goal::LabelEveryCell {
        retain_affordable(&mut demands, seconds);
    }
    let compute_seconds = |level: f64| {
        demands.iter().map(|demand| demand.get_block_count(level) * demand.cost).sum::<f64>()
    };
    // The search starts at 1, so it is for a multiple of the level.
    let level = 1e-6 * record::size_where(|scaled| compute_seconds(1e-6 * scaled), seconds);
    let counts = demands.iter().map(|demand| {
        let variant = history.get_or_insert(demand.id);
        // The other controls of a program depend on its first profile.
        let is_first_profile = demand.id.1 == Variant::Sampled && variant.usable_count == 0;
        let rounds = if is_first_profile { 1.0 } else { f64::from(remaining_rounds) };
        variant.credit += demand.get_block_count(level) / rounds;
        let count = variant.credit.floor();
        variant.credit -= count;
        (demand.id, count as usize)
    });
    counts.collect()
}

/// Drops the demands whose required blocks do not fit in `seconds`, the lowest priority first. The
/// first one stays, since `seconds` is only a prediction.
fn retain_affordable(demands: &mut Vec<Demand>, mut seconds: f64) {
    demands.sort_by(|a, b| {
        let by_cost = a.get_required_seconds().total_cmp(&b.get_required_seconds());
        a.priority.cmp(&b.priority).then(by_cost)
    });
    let mut is_first = true;
    demands.retain(|demand| {
        let required_seconds = demand.get_required_seconds();
        let fits =
            required_seconds == 0.0 || std::mem::take(&mut is_first) || required_seconds < seconds;
        if fits {
            seconds -= required_seconds;
        }
        fits
    });
}

/// `placements` has the cell once for each vCPU placement in which it was measured. The host chooses
/// the placement, so a block that one of them needs takes several attempts.
fn compute_demand(history: &History, id: VariantId, placements: &[&CellBlocks]) -> Demand {
    let (cell, variant) = id;
    let plan = history.plan;
    let cost = history.get_cost(id).max(1e-6);
    let block_count = history.variants[&id].usable_count as f64;
    let plain_count = history.variants.get(&(cell, Variant::Plain)).map_or(0, |v| v.usable_count);
    let priority = if variant == Variant::Plain { Priority::Label } else { Priority::Control };
    let mut demand = Demand { id, cost, priority, required: 0.0, desired: 0.0, weight: 0.0 };
    if let Some(count) = get_program_control_blocks(variant, plain_count) {
        demand.required = (count as f64 - block_count).max(0.0);
        if variant == Variant::Sampled && block_count == 0.0 {
            demand.priority = Priority::Finding;
            demand.required = 1.0;
        }
        return demand;
    }
    let mut missing_in_best_placement = LEAST_BLOCKS as f64;
    for placement in placements {
        let need = PlacementNeed::compute(plan, placement, variant);
        let attempts_per_block = plain_count as f64 / placement.plain.candidates.len() as f64;
        missing_in_best_placement = missing_in_best_placement.min(need.required);
        if need.has_gain && matches!(variant, Variant::Plain | Variant::Twin | Variant::Staggered) {
            demand.priority = Priority::Finding;
            let attempts = need.required * attempts_per_block.min(MAX_PLACEMENT_FACTOR);
            demand.required = demand.required.max(attempts);
        }
        demand.desired = demand.desired.max(need.desired.max(need.required) * attempts_per_block);
        demand.weight = demand.weight.max(need.weight / cost.sqrt());
    }
    let max_count = (MAX_BLOCKS - block_count).max(0.0);
    demand.required = demand.required.max(missing_in_best_placement).min(max_count);
    demand.desired = demand.desired.min(max_count);
    demand
}

/// The further blocks that one variant needs in one vCPU placement.
struct PlacementNeed {
    has_gain: bool,
    required: f64,
    desired: f64,
    weight: f64,
}

impl PlacementNeed {
    fn compute(plan: &Plan, cell: &CellBlocks, variant: Variant) -> Self {
        let has_gain = cell.plain.timings.efficiency().value() > 1.0 + plan.tolerance;
        let is_plain = variant == Variant::Plain;
        let min_count = if variant == Variant::Twin && !has_gain {
            MIN_MINOR_CONTROL_BLOCKS
        } else {
            LEAST_BLOCKS
        };
        let mut need = Self { has_gain, required: min_count as f64, desired: 0.0, weight: 0.0 };
        let arm = if is_plain { Some(&cell.plain) } else { cell.controls.get(&variant) };
        let Some(timings) = arm.map(|arm| &arm.timings) else { return need };
        // Only a gain is tested on its confirming blocks alone.
        let counted = if has_gain { timings.count_confirm_blocks() } else { timings.pairs.len() };
        need.required = match timings.is_slow_and_plainly_sublinear(plan.tolerance) {
            true => 0.0,
            false => min_count.saturating_sub(counted) as f64,
        };
        let efficiency = timings.efficiency();
        let Some(half_width) = efficiency.half_width() else { return need };
        // A control only has to show whether the cell's gain is gone.
        let precision = if is_plain { plan.precision } else { 2.0 * plan.precision };
        let block_count = timings.pairs.len() as f64;
        let min_desired = if plan.command().is_some() { PROGRAM_BLOCKS } else { 0.0 };
        need.desired =
            (block_count * (half_width / precision).powi(2)).max(min_desired) - block_count;
        let factor = match (is_plain, has_gain) {
            (true, true) => GAIN_WEIGHT,
            (true, false) => 1.0,
            (false, true) => CONTROL_WEIGHT,
            (false, false) => MINOR_CONTROL_WEIGHT,
        };
        need.weight = factor * timings.compute_block_stddev().clamp(MIN_STDDEV, MAX_STDDEV);
        need
    }
}
