//! Sorts a team's blocks by the layout that a virtual machine's host really gave it.

use std::collections::BTreeMap;

use record::{Block, Disturbance, Header, Layout, Plan, Sample, Side, Team, Variant};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{caches::Reach, paired_times::LEAST_BLOCKS};

/// A layout with less than this share of a team's blocks gets no cells.
const LEAST_SHARE: f64 = 0.05;
/// A line that reaches another vCPU within this fraction of memory's time never left the core, so the
/// host runs the two as SMT siblings. That gave at most 0.03, and a shared L3 at least 0.15.
const MAX_SAME_CORE_HANDOVER: f64 = 0.06;

/// A team that was not always where the topology says.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HostLayouts {
    /// Its position in the plan.
    pub team: usize,
    /// The last-level caches that the topology says it spans.
    pub claimed_caches: u32,
    /// By their caches.
    pub found: Vec<FoundLayout>,
    /// Its samples were too long to sort, so its cells mix the layouts.
    pub mixed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FoundLayout {
    pub caches: u32,
    /// Of the team's blocks.
    pub share: f64,
    /// Otherwise it was met too seldom.
    pub has_cells: bool,
}

pub fn claimed_caches(header: &Header, team: usize) -> Option<u32> {
    let reaches = Reach::of(&header.machine.as_ref()?.topology, &header.plan.teams[team]);
    Some(reaches.last()?.instances as u32)
}

/// Why `block` cannot be used: the stored reason, or a vCPU placement that no cell stands for.
pub fn find_discard_reason(plan: &Plan, block: &Block) -> Option<Disturbance> {
    let mut placements = block.clean(Side::Team).flat_map(|sample| &sample.placements);
    let Some(first) = placements.clone().next() else { return block.disturbed };
    let shares_core = plan.teams[block.cell.team].layout != Some(Layout::Smt)
        && placements.clone().any(|placement| placement.handover < MAX_SAME_CORE_HANDOVER);
    // A sample too long for two probes to place it is kept, and makes its team's placements `mixed`.
    let has_migrated = placements.any(|placement| placement.caches != first.caches)
        && !block.clean(Side::Team).any(Sample::may_span_moves);
    let reason = shares_core.then_some(Disturbance::SharedCore);
    block.disturbed.or(reason).or(has_migrated.then_some(Disturbance::HostMoved))
}

/// The teams that were not always where the topology says.
pub fn find_placements(header: &Header, blocks: &[Block]) -> Vec<HostLayouts> {
    let mut teams: BTreeMap<usize, (BTreeMap<u32, f64>, bool)> = BTreeMap::new();
    let probed =
        blocks.iter().filter(|block| block.samples.iter().any(|s| !s.placements.is_empty()));
    for block in probed.filter(|block| find_discard_reason(&header.plan, block).is_none()) {
        let looks = block.caches_found().count() as f64;
        for caches in block.caches_found() {
            let (blocks, long) = teams.entry(block.cell.team).or_default();
            *blocks.entry(caches).or_default() += 1.0 / looks;
            *long |= block.clean(Side::Team).any(Sample::may_span_moves);
        }
    }
    let untrue = teams.into_iter().filter_map(|(team, (blocks, long))| {
        let claimed_caches = claimed_caches(header, team)?;
        let (all, most) =
            (blocks.values().sum::<f64>(), blocks.values().copied().fold(0.0, f64::max));
        let (least, mixed) = (
            (LEAST_SHARE * all).max(LEAST_BLOCKS as f64),
            long && most < (1.0 - LEAST_SHARE) * all,
        );
        let found = blocks.iter().map(|(&caches, &count)| FoundLayout {
            caches,
            share: count / all,
            has_cells: !mixed && count >= least.min(most),
        });
        let layouts = HostLayouts { team, claimed_caches, found: found.collect(), mixed };
        blocks.keys().any(|&caches| caches != claimed_caches).then_some(layouts)
    });
    untrue.collect()
}

impl HostLayouts {
    /// The `host_caches` of each layout that gets cells.
    pub fn with_cells(&self) -> Vec<Option<u32>> {
        let kept = self.found.iter().filter(|found| found.has_cells);
        let kept = Vec::from_iter(kept.map(|found| Some(found.caches)));
        if self.mixed || kept == [Some(self.claimed_caches)] { vec![None] } else { kept }
    }

    /// Those that a block of this team belongs to. A sampled execution serves every layout.
    pub fn of_block(&self, block: &Block) -> Vec<Option<u32>> {
        let mut layouts = self.with_cells();
        let serves_all = layouts.len() == 1 || block.variant == Variant::Sampled;
        let found = block.caches_found().next().filter(|_| !self.mixed);
        layouts.retain(|caches| {
            found.map_or(serves_all, |found| found == caches.unwrap_or(self.claimed_caches))
        });
        layouts
    }
}

/// A planned team as the host placed it. It keeps its layout's name where that tells it from
/// another planned team.
pub fn placed_team(header: &Header, team: usize, host_caches: Option<u32>) -> Team {
    let planned = &header.plan.teams[team];
    let Some(caches) = host_caches else { return planned.clone() };
    let is_alone = is_only_team_of(header, (planned.threads, planned.ranks, planned.copies));
    let layout = match planned.layout {
        Some(Layout::Tight | Layout::Loose) if is_alone => {
            Some(if caches == 1 { Layout::Tight } else { Layout::Loose })
        }
        other => other,
    };
    Team { layout, coincides: Vec::new(), host_caches, ..planned.clone() }
}

/// Whether no two planned teams have these threads, ranks and copies.
pub fn is_only_team_of(header: &Header, counts: (u32, u32, u32)) -> bool {
    let teams = header.plan.teams.iter();
    teams.filter(|team| (team.threads, team.ranks, team.copies) == counts).count() < 2
}
