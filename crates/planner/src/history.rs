//! The count and cost of each cell's blocks, and the backoff after discarded ones.

use std::collections::BTreeMap;

use analysis::{LEAST_BLOCKS, host_layouts::find_discard_reason};
use record::{Block, CellId, Plan, Side, Stage, Variant};

/// A cell's first blocks select it as a candidate for a superlinear label, and show its cost.
pub const EXPLORE_BLOCKS: usize = 3;
/// The blocks of both stages that a label needs.
pub const MIN_CELL_BLOCKS: usize = EXPLORE_BLOCKS + LEAST_BLOCKS;
/// The longest backoff, as a fraction of the budget.
const MAX_BACKOFF_FRACTION: f64 = 0.05;
/// This fraction of the budget counts as usable from the start, so that the first discarded block
/// does not predict that all will be.
const PRIOR_USABLE_FRACTION: f64 = 0.1;

/// When a sweep has enough blocks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// Each cell reaches the plan's precision, as far as the budget allows.
    WithinBudget,
    /// The same, but every planned cell gets the blocks for a label even if that exceeds the budget.
    LabelEveryCell,
    /// This many blocks of each planned cell and its controls, as far as the budget allows.
    BlockCount(usize),
}

/// One variant of one cell.
pub type VariantId = (CellId, Variant);

#[derive(Default)]
pub struct VariantHistory {
    pub usable_count: usize,
    pub has_failed: bool,
    /// The elapsed seconds from which the next block may be taken.
    pub retry_at: f64,
    /// One iteration of the baseline plus one of the team, in the latest usable block.
    pub iteration_seconds: f64,
    /// The fraction of a block that earlier rounds allocated and did not take.
    pub credit: f64,
    has_confirm_block: bool,
    consecutive_discards: i32,
    first_cost: f64,
    later_cost_sum: f64,
}

impl VariantHistory {
    /// Seconds per block. The first block also pays for the pilot and for page faults, so it counts
    /// only while there is no other.
    pub fn get_cost(&self) -> Option<f64> {
        match self.usable_count {
            0 => None,
            1 => Some(self.first_cost),
            count => Some(self.later_cost_sum / (count - 1) as f64),
        }
    }

    fn add_usable_block(&mut self, block: &Block) {
        if self.usable_count == 0 {
            self.first_cost = block.cost;
        } else {
            self.later_cost_sum += block.cost;
        }
        self.usable_count += 1;
        self.has_confirm_block |= block.stage == Stage::Confirm;
        self.consecutive_discards = 0;
        let first_samples = Side::ALL.iter().filter_map(|&side| block.clean(side).next());
        self.iteration_seconds = first_samples.map(|sample| sample.seconds_per_pass()).sum();
    }

    /// The first retry is immediate, and the delay then doubles.
    fn back_off(&mut self, block: &Block, budget_seconds: f64) {
        let delay = block.cost * (2_f64.powi(self.consecutive_discards) - 1.0);
        self.retry_at = block.at + delay.min(MAX_BACKOFF_FRACTION * budget_seconds);
        self.consecutive_discards += 1;
    }
}

pub struct History<'a> {
    pub plan: &'a Plan,
    pub goal: Goal,
    /// The variants that have been scheduled.
    pub variants: BTreeMap<VariantId, VariantHistory>,
    usable_seconds: f64,
    discarded_seconds: f64,
}

impl<'a> History<'a> {
    pub fn new(plan: &'a Plan, goal: Goal) -> Self {
        Self { plan, goal, variants: BTreeMap::new(), usable_seconds: 0.0, discarded_seconds: 0.0 }
    }

    /// Returns whether `block` gave a result, which is a timing or a failure.
    pub fn add_block(&mut self, block: &Block) -> bool {
        let is_discarded = find_discard_reason(self.plan, block).is_some();
        let budget_seconds = self.plan.budget_seconds;
        let variant = self.get_or_insert((block.cell, block.variant));
        if block.failure.is_some() {
            variant.has_failed = true;
        } else if is_discarded {
            variant.back_off(block, budget_seconds);
            self.discarded_seconds += block.cost;
        } else {
            variant.add_usable_block(block);
            self.usable_seconds += block.cost;
        }
        !is_discarded
    }

    pub fn get_or_insert(&mut self, id: VariantId) -> &mut VariantHistory {
        // Initial credits differ, so that the rare blocks of costly cells fall in different rounds.
        let credit = (self.variants.len() as f64 * std::f64::consts::GOLDEN_RATIO).fract();
        self.variants.entry(id).or_insert_with(|| VariantHistory { credit, ..Default::default() })
    }

    /// Whether a size between two cells of one curve has been scheduled. The curve of a rare vCPU
    /// placement has such gaps, and bisecting them would give sizes that no other sweep measures.
    pub fn has_size_between(&self, lower: CellId, upper: CellId) -> bool {
        let mut ids = self.variants.range((lower, Variant::Plain)..(upper, Variant::Plain));
        ids.any(|((cell, _), _)| *cell != lower)
    }

    /// The stage of the next block. A cell never returns to exploring.
    pub fn get_stage(&self, id: VariantId) -> Stage {
        let variant = &self.variants[&id];
        let is_exploring = id.1 == Variant::Plain
            && variant.usable_count < EXPLORE_BLOCKS
            && !variant.has_confirm_block;
        if is_exploring { Stage::Explore } else { Stage::Confirm }
    }

    /// Seconds per block: measured, or else those of the cell's plain variant, or else 0.
    pub fn get_cost(&self, (cell, variant): VariantId) -> f64 {
        let get_measured = |variant| self.variants.get(&(cell, variant))?.get_cost();
        get_measured(variant).or_else(|| get_measured(Variant::Plain)).unwrap_or(0.0)
    }

    /// Whether one more block of `id` may be taken with `remaining_seconds` of the budget.
    pub fn can_sample(&self, id: VariantId, remaining_seconds: f64) -> bool {
        let fits = self.goal == Goal::LabelEveryCell || self.get_cost(id) < remaining_seconds;
        fits && !self.variants[&id].has_failed
    }

    /// The part of `seconds` that will give usable blocks if interference continues at its rate.
    pub fn predict_usable_seconds(&self, seconds: f64) -> f64 {
        let usable = self.usable_seconds + PRIOR_USABLE_FRACTION * self.plan.budget_seconds;
        seconds * usable / (usable + self.discarded_seconds)
    }

    /// The seconds that the scheduled cells still need to reach [`MIN_CELL_BLOCKS`].
    pub fn compute_committed_seconds(&self) -> f64 {
        let cells = self.variants.iter().filter(|(id, _)| id.1 == Variant::Plain);
        let seconds = cells.filter(|(_, cell)| !cell.has_failed).map(|(_, cell)| {
            MIN_CELL_BLOCKS.saturating_sub(cell.usable_count) as f64
                * cell.get_cost().unwrap_or(0.0)
        });
        seconds.sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_backoff_doubles_up_to_its_limit_and_a_usable_block_resets_it() {
        let plan = Plan { budget_seconds: 100.0, ..Plan::default() };
        let mut history = History::new(&plan, Goal::WithinBudget);
        let discarded = Some(record::Disturbance::Preempted);
        let delays =
            [discarded, discarded, discarded, discarded, None, discarded].map(|disturbed| {
                history.add_block(&Block { cost: 1.0, disturbed, ..Block::default() });
                disturbed.map(|_| history.variants[&VariantId::default()].retry_at)
            });
        assert_eq!(delays, [Some(0.0), Some(1.0), Some(3.0), Some(5.0), None, Some(0.0)]);
    }
}
