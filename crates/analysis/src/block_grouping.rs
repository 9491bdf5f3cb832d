//! Groups a measured run's blocks by cell, variant and stratum. The planner, the report and the
//! comparisons all estimate a cell from this grouping.
//!
//! A block's stratum has two parts. Each vCPU placement is another machine, and gets its own cells.
//! Within a cell, blocks under SMT contention count only if the others are too few for a label.

use std::collections::{BTreeMap, BTreeSet};

use record::{
    Block, CellId, Header, ProgramUse, Run, Sample, Series, Side, Team, Topology, Variant,
};

use crate::{
    host_layouts::{self, find_discard_reason},
    paired_times::{CommonDrift, LEAST_BLOCKS, PairedTimes},
    smt_contention::{SmtReference, SmtSlowdown},
};

/// One variant of one cell, in one vCPU placement.
pub struct Arm<'a> {
    pub timings: PairedTimes,
    /// The blocks behind `timings`.
    pub blocks: Vec<&'a Block>,
    /// All usable blocks, with or without SMT contention.
    pub candidates: Vec<&'a Block>,
    /// The mean over `blocks`, if they were measured under SMT contention.
    pub smt_slowdown: Option<SmtSlowdown>,
}

impl<'a> Arm<'a> {
    fn new(
        series: &Series,
        team: &Team,
        candidates: Vec<&'a Block>,
        reference: &SmtReference,
    ) -> Self {
        let mut selected = Vec::from_iter(
            candidates.iter().map(|&block| (block, reference.compute_slowdown(block))),
        );
        let uncontended = selected.iter().filter(|(_, slowdown)| !slowdown.is_contended());
        if uncontended.count() >= LEAST_BLOCKS {
            selected.retain(|(_, slowdown)| !slowdown.is_contended());
        }
        let (blocks, slowdowns): (Vec<_>, Vec<_>) = selected.into_iter().unzip();
        let slowdown = SmtSlowdown::compute_mean(&slowdowns);
        Self {
            timings: PairedTimes::from_blocks(series, team, &blocks),
            blocks,
            candidates,
            smt_slowdown: slowdown.is_contended().then_some(slowdown),
        }
    }

    /// The two sides of `share` solve problems of different sizes.
    pub fn speedup(&self, variant: Variant) -> crate::interval::LogEstimate {
        if variant == Variant::Share {
            self.timings.speedup_by_work()
        } else {
            self.timings.speedup()
        }
    }

    pub fn samples(&self, side: Side) -> impl Iterator<Item = &'a Sample> + Clone {
        self.blocks.iter().flat_map(move |block| block.clean(side))
    }
}

/// A cell with at least one usable block of the plain variant.
pub struct CellBlocks<'a> {
    pub id: CellId,
    pub header: &'a Header,
    /// As the host placed it.
    team: Team,
    pub plain: Arm<'a>,
    pub controls: BTreeMap<Variant, Arm<'a>>,
    /// A program's usable plain blocks, wherever the host put them.
    in_any_layout: Vec<&'a Block>,
}

impl<'a> CellBlocks<'a> {
    pub fn all(run: &'a Run) -> Vec<Self> {
        Self::from_blocks(&run.header, &run.blocks)
    }

    /// Sorted by series, team, vCPU placement and size. A cell whose program ever failed is left out.
    pub fn from_blocks(header: &'a Header, blocks: &'a [Block]) -> Vec<Self> {
        let placements = host_layouts::find_placements(header, blocks);
        let reference = SmtReference::from_blocks(header, blocks);
        let failures = blocks.iter().filter(|block| block.cell_failure().is_some());
        let failed_cells = BTreeSet::from_iter(failures.map(|block| block.cell));
        let mut groups: BTreeMap<_, BTreeMap<Variant, Vec<&Block>>> = BTreeMap::new();
        let mut in_any_layout: BTreeMap<CellId, Vec<&Block>> = BTreeMap::new();
        for block in blocks {
            let is_usable =
                block.failure.is_none() && find_discard_reason(&header.plan, block).is_none();
            if !is_usable || failed_cells.contains(&block.cell) {
                continue;
            }
            let CellId { series, team, size } = block.cell;
            if block.variant == Variant::Plain && header.plan.command().is_some() {
                in_any_layout.entry(block.cell).or_default().push(block);
            }
            let moved = placements.iter().find(|placements| placements.team == team);
            for llc_count in moved.map_or(vec![None], |placements| placements.of_block(block)) {
                let variants = groups.entry((series, team, llc_count, size)).or_default();
                variants.entry(block.variant).or_default().push(block);
            }
        }
        let mut cells = Vec::new();
        for ((series_index, team_index, llc_count, size), variants) in groups {
            let id = CellId { series: series_index, team: team_index, size };
            let series = &header.plan.series[series_index];
            let team = host_layouts::placed_team(header, team_index, llc_count);
            let mut controls =
                BTreeMap::from_iter(variants.into_iter().map(|(variant, blocks)| {
                    (variant, Arm::new(series, &team, blocks, &reference))
                }));
            controls.retain(|_, arm| !arm.timings.pairs.is_empty());
            let Some(mut plain) = controls.remove(&Variant::Plain) else { continue };
            // A program's validity warnings and stalls do not depend on the stratum that showed them.
            let in_any_layout = in_any_layout.get(&id).cloned().unwrap_or_default();
            let unstratified = PairedTimes::from_blocks(series, &team, &in_any_layout);
            plain.timings.known_excess =
                [Side::Baseline, Side::Team].map(|side| unstratified.worst_excess(side));
            cells.push(Self { id, header, team, plain, controls, in_any_layout });
        }
        let drift = CommonDrift::from_cells(cells.iter().map(|cell| &cell.plain.timings));
        for cell in &mut cells {
            let arms = cell.controls.values_mut().chain([&mut cell.plain]);
            arms.for_each(|arm| arm.timings.common_drift = drift);
        }
        cells
    }

    /// Whether the two differ only in their size.
    pub fn is_on_same_curve(&self, other: &Self) -> bool {
        let get_curve = |cell: &Self| (cell.id.series, cell.id.team, cell.team.host_caches);
        get_curve(self) == get_curve(other)
    }

    pub fn series(&self) -> &'a Series {
        &self.header.plan.series[self.id.series]
    }

    /// What one execution showed of the program, which holds in every layout.
    pub fn found_once<T>(
        &self,
        side: Side,
        find: impl Fn(&'a ProgramUse) -> Option<T>,
    ) -> Option<T> {
        self.in_any_layout
            .iter()
            .flat_map(|block| block.clean(side))
            .find_map(|sample| find(sample.program.as_ref()?))
    }

    pub fn team(&self) -> &Team {
        &self.team
    }

    pub fn topology(&self) -> Option<&'a Topology> {
        self.header.machine.as_ref().map(|machine| &machine.topology)
    }

    /// A control with enough blocks for an interval.
    pub fn control(&self, variant: Variant) -> Option<&Arm<'a>> {
        self.controls.get(&variant).filter(|arm| arm.timings.pairs.len() > 1)
    }

    pub fn problem_seconds(&self, arm: &Arm, side: Side) -> f64 {
        arm.timings.problem_seconds(side, self.series(), self.id.size)
    }
}
