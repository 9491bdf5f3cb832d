//! The queue of blocks, which is filled in rounds, and the timeout.

use std::collections::{BTreeMap, VecDeque};

use analysis::block_grouping::CellBlocks;
use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use record::{Action, Block, CellId, Header, Request, Stage, Variant};

use crate::{
    control_selection::select_controls,
    history::{Goal, History, VariantId},
    sample_allocation::allocate_round,
    size_selection::{select_added_sizes, select_planned_sizes},
};

/// The rounds over which each cell's confirming blocks are spread.
const ROUND_COUNT: u32 = 16;
/// Further rounds, which repeat while time remains and some interval is wider than the precision.
const EXTRA_ROUND_COUNT: u32 = 2;
/// The sweep stops after this fraction of the budget without a usable block, within these limits.
const TIMEOUT_FRACTION: f64 = 0.3;
const MIN_TIMEOUT_SECONDS: f64 = 5.0;
const MAX_TIMEOUT_SECONDS: f64 = 60.0;
/// One block of a slow program can exceed the timeout, so it also takes this many.
const MIN_TIMEOUT_BLOCKS: usize = 8;
/// A sample is discarded if any thread is delayed, which grows likelier with the thread count. At
/// 0.8% per thread, these retries leave under 1% of the samples without a valid attempt up to
/// p = 256.
const MIN_SAMPLE_RETRIES: u32 = 2;
const THREADS_PER_SAMPLE_RETRY: u32 = 8;

pub struct Planner<'a> {
    header: &'a Header,
    history: History<'a>,
    /// The planned cells, by series, team and size.
    planned_cells: Vec<CellId>,
    queue: VecDeque<VariantId>,
    random: ChaCha8Rng,
    remaining_rounds: u32,
    observed_count: usize,
    /// The elapsed seconds and the block count at the last usable block, or at the first call.
    last_progress: Option<(f64, usize)>,
}

impl<'a> Planner<'a> {
    pub fn new(header: &'a Header, goal: Goal) -> Self {
        Self {
            header,
            history: History::new(&header.plan, goal),
            planned_cells: header.plan.cells(),
            queue: VecDeque::new(),
            random: ChaCha8Rng::seed_from_u64(header.plan.seed),
            remaining_rounds: ROUND_COUNT,
            observed_count: 0,
            last_progress: None,
        }
    }

    /// `blocks` are all blocks of the run so far, and each call must extend those of the last.
    pub fn get_next_action(&mut self, blocks: &[Block], elapsed_seconds: f64) -> Action {
        let new_blocks = &blocks[self.observed_count..];
        self.observed_count = blocks.len();
        let result_count = new_blocks.iter().filter(|block| self.history.add_block(block)).count();
        if self.last_progress.is_none() || result_count > 0 {
            self.last_progress = Some((elapsed_seconds, blocks.len()));
        }
        if self.has_timed_out(elapsed_seconds) {
            return Action::Done;
        }
        let remaining_seconds = self.header.plan.budget_seconds - elapsed_seconds;
        loop {
            while let Some(id) = self.queue.pop_front() {
                let is_due = self.history.variants[&id].retry_at <= elapsed_seconds;
                if is_due && self.history.can_sample(id, remaining_seconds) {
                    return Action::Sample(self.create_request(id));
                }
            }
            if let Some(action) = self.fill_queue(blocks, elapsed_seconds) {
                return action;
            }
        }
    }

    /// The estimates that the next round is planned by. The report computes them in the same way.
    pub fn estimate_cells<'b>(&self, blocks: &'b [Block]) -> Vec<CellBlocks<'b>>
    where
        'a: 'b,
    {
        CellBlocks::from_blocks(self.header, blocks)
    }

    fn has_timed_out(&self, elapsed_seconds: f64) -> bool {
        let timeout_seconds = (TIMEOUT_FRACTION * self.header.plan.budget_seconds)
            .clamp(MIN_TIMEOUT_SECONDS, MAX_TIMEOUT_SECONDS);
        self.last_progress.is_some_and(|(seconds, block_count)| {
            elapsed_seconds - seconds > timeout_seconds
                && self.observed_count - block_count >= MIN_TIMEOUT_BLOCKS
        })
    }

    fn create_request(&self, id @ (cell, variant): VariantId) -> Request {
        let plan = &self.header.plan;
        let extra_retries = match plan.command() {
            // A program's sample is a whole execution, which costs as much as a new block.
            Some(_) => 0,
            None => plan.teams[cell.team].threads / THREADS_PER_SAMPLE_RETRY,
        };
        let max_sample_retries = MIN_SAMPLE_RETRIES + extra_retries;
        Request { cell, variant, stage: self.history.get_stage(id), max_sample_retries }
    }

    /// Returns the action to take if no block is due.
    fn fill_queue(&mut self, blocks: &[Block], elapsed_seconds: f64) -> Option<Action> {
        let remaining_seconds = self.header.plan.budget_seconds - elapsed_seconds;
        let mut deferred_until = f64::INFINITY;
        let mut enqueue_due = |planner: &mut Self, mut counts: Vec<(VariantId, usize)>| {
            counts.retain(|&(id, count)| {
                let retry_at = planner.history.get_or_insert(id).retry_at;
                let is_needed = count > 0 && planner.history.can_sample(id, remaining_seconds);
                if is_needed && retry_at > elapsed_seconds {
                    deferred_until = deferred_until.min(retry_at);
                }
                is_needed && retry_at <= elapsed_seconds
            });
            planner.enqueue(counts);
            !planner.queue.is_empty()
        };
        if let Goal::BlockCount(block_count) = self.history.goal {
            if enqueue_due(self, self.list_variants_below(block_count)) {
                return None;
            }
        } else {
            if enqueue_due(self, self.list_exploring_cells(remaining_seconds)) {
                return None;
            }
            let cells = self.estimate_cells(blocks);
            let added_cells = select_added_sizes(&self.history, &cells, remaining_seconds);
            // The rounds start once the curves have their shape. Later sizes join a round.
            let has_added_cells = enqueue_due(self, with_one_block(added_cells));
            if has_added_cells && self.remaining_rounds == ROUND_COUNT {
                return None;
            }
            for id in select_controls(&self.history, &cells) {
                self.history.get_or_insert(id);
            }
            // A round can be empty while the credits are below one block. After the last, none is.
            loop {
                let rounds = self.remaining_rounds;
                self.remaining_rounds = if rounds > 1 { rounds - 1 } else { EXTRA_ROUND_COUNT };
                let counts = allocate_round(&mut self.history, &cells, remaining_seconds, rounds);
                if enqueue_due(self, counts) {
                    return None;
                }
                if rounds == 1 {
                    break;
                }
            }
        }
        let seconds = deferred_until - elapsed_seconds;
        let ignores_budget = self.history.goal == Goal::LabelEveryCell;
        let is_in_time = seconds.is_finite() && (ignores_budget || seconds < remaining_seconds);
        // A sleep that is too short to advance the clock would never end.
        Some(if is_in_time { Action::Sleep { seconds: seconds.max(1e-6) } } else { Action::Done })
    }

    /// One block of each cell that is in its first stage, or that starts it now.
    fn list_exploring_cells(&self, remaining_seconds: f64) -> Vec<(VariantId, usize)> {
        let scheduled = self.history.variants.keys().copied();
        let exploring = scheduled.filter(|&id| self.history.get_stage(id) == Stage::Explore);
        let new_cells = select_planned_sizes(&self.history, &self.planned_cells, remaining_seconds);
        with_one_block(exploring.map(|(cell, _)| cell).chain(new_cells))
    }

    /// One block of each planned cell and control that has fewer than `block_count`.
    fn list_variants_below(&self, block_count: usize) -> Vec<(VariantId, usize)> {
        let ids = self.planned_cells.iter().flat_map(|&cell| {
            let controls = &self.header.plan.series[cell.series].controls;
            [&Variant::Plain].into_iter().chain(controls).map(move |&variant| (cell, variant))
        });
        let is_complete = |id: &VariantId| {
            self.history.variants.get(id).is_some_and(|variant| variant.usable_count >= block_count)
        };
        ids.filter(|id| !is_complete(id)).map(|id| (id, 1)).collect()
    }

    /// Interleaves the blocks of one round in random order. The values of a
    /// `--param` are compared by adjacent blocks, so they form one group with one count.
    fn enqueue(&mut self, counts: Vec<(VariantId, usize)>) {
        let series = &self.header.plan.series;
        let mut groups: BTreeMap<Vec<VariantId>, usize> = BTreeMap::new();
        for ((cell, variant), count) in counts {
            let members = if variant == Variant::Plain && series[cell.series].param.is_some() {
                (0..series.len()).map(|series| (CellId { series, ..cell }, variant)).collect()
            } else {
                vec![(cell, variant)]
            };
            let group_count = groups.entry(members).or_default();
            *group_count = count.max(*group_count);
        }
        // The round is cut into equal parts for each group, with a block at a random point of each.
        let mut slots = Vec::new();
        for (members, &count) in &groups {
            let positions =
                (0..count).map(|index| (index as f64 + self.random.random::<f64>()) / count as f64);
            slots.extend(positions.map(|position| (position, members)));
        }
        slots.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, members) in slots {
            let mut members = members.clone();
            members.shuffle(&mut self.random);
            for id in members {
                self.history.get_or_insert(id);
                self.queue.push_back(id);
            }
        }
    }
}

fn with_one_block(cells: impl IntoIterator<Item = CellId>) -> Vec<(VariantId, usize)> {
    cells.into_iter().map(|cell| ((cell, Variant::Plain), 1)).collect()
}
