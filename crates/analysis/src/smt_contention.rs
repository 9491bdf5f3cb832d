//! How much work on SMT siblings slowed the cores of a block.
//!
//! The probe's ratio has no absolute scale, and a run may start under contention. So every block is
//! compared with the lowest level that the whole run reached.

use std::collections::{BTreeMap, BTreeSet};

use record::{Block, Header, Layout, Sample, Side};

use crate::stats::mean;

/// Readings of an uncontended core agree within 2%. A sibling that slows the probe by 10% can slow a
/// kernel by 25%, since it takes cache too.
const SMT_SLOWDOWN_THRESHOLD: f64 = 1.05;
/// The reference is the lowest lower quartile of this many consecutive readings, so that a few false
/// readings cannot lower it.
const REFERENCE_WINDOW: usize = 32;

/// The factors by which SMT contention slowed the probe on each side.
#[derive(Debug, Clone, Copy)]
pub struct SmtSlowdown {
    pub baseline: f64,
    pub team: f64,
}

impl SmtSlowdown {
    pub fn is_contended(self) -> bool {
        self.baseline.max(self.team) > SMT_SLOWDOWN_THRESHOLD
    }

    pub fn compute_mean(slowdowns: &[Self]) -> Self {
        Self {
            baseline: mean(slowdowns.iter().map(|slowdown| slowdown.baseline)),
            team: mean(slowdowns.iter().map(|slowdown| slowdown.team)),
        }
    }
}

/// The shard and the kind of core.
type CoreClass = (u32, u32);

/// The probe's ratio on an uncontended core of each class that ran a baseline.
pub struct SmtReference<'a> {
    header: &'a Header,
    ratios: BTreeMap<CoreClass, f64>,
    /// The ratio for each thread, by shard and team. Empty where the threads are one another's
    /// siblings by design.
    team_ratios: BTreeMap<(u32, usize), Vec<Option<f64>>>,
}

impl<'a> SmtReference<'a> {
    pub fn from_blocks(header: &'a Header, blocks: &[Block]) -> Self {
        let mut reference = Self { header, ratios: BTreeMap::new(), team_ratios: BTreeMap::new() };
        let mut readings: BTreeMap<CoreClass, Vec<f64>> = BTreeMap::new();
        for block in blocks {
            let Some(class) = reference.get_class(block.node, block.baseline_cpu) else { continue };
            let class_readings = readings.entry(class).or_default();
            for sample in block.clean(Side::Baseline) {
                class_readings.extend(sample.smt_probe.as_flattened());
            }
            class_readings.extend(block.idle_look);
        }
        for (class, mut readings) in readings {
            let window_length = readings.len().clamp(1, REFERENCE_WINDOW);
            let quartiles = readings
                .chunks_exact_mut(window_length)
                .map(|window| *window.select_nth_unstable_by(window_length / 4, f64::total_cmp).1);
            reference.ratios.extend(quartiles.reduce(f64::min).map(|ratio| (class, ratio)));
        }
        let shard_teams =
            BTreeSet::from_iter(blocks.iter().map(|block| (block.node, block.cell.team)));
        for (shard, team_index) in shard_teams {
            let team = &header.plan.teams[team_index];
            let cpus = if team.layout == Some(Layout::Smt) { &[] } else { &team.cpus[..] };
            let ratios = cpus.iter().map(|&cpu| reference.get_ratio(shard, Some(cpu))).collect();
            reference.team_ratios.insert((shard, team_index), ratios);
        }
        reference
    }

    /// 1 for a side that has no readings. `block` is one of those that gave the reference.
    pub fn compute_slowdown(&self, block: &Block) -> SmtSlowdown {
        let baseline_ratio = self.get_ratio(block.node, block.baseline_cpu);
        // Format 2 stores only each sample's slowdown, against the reference at that time.
        let stored_ratio = block.idle_look.zip(baseline_ratio);
        let correction = stored_ratio.map_or(1.0, |(stored, current)| stored / current);
        let compute_side = |side, ratios: &[Option<f64>]| {
            let slowdowns = block.clean(side).map(|sample| {
                sample.shared_core.unwrap_or_else(|| compute_sample_slowdown(sample, ratios))
            });
            (correction * mean(slowdowns)).max(1.0)
        };
        SmtSlowdown {
            baseline: compute_side(Side::Baseline, &[baseline_ratio]),
            team: compute_side(Side::Team, &self.team_ratios[&(block.node, block.cell.team)]),
        }
    }

    fn get_class(&self, shard: u32, cpu: Option<u32>) -> Option<CoreClass> {
        Some((shard, self.header.machine.as_ref()?.topology.cpu(cpu?)?.kind))
    }

    fn get_ratio(&self, shard: u32, cpu: Option<u32>) -> Option<f64> {
        self.ratios.get(&self.get_class(shard, cpu)?).copied()
    }
}

/// A team runs at the pace of its slowest thread. But among hundreds of readings some are always high
/// by chance, so one thread decides only if both of its readings agree.
fn compute_sample_slowdown(sample: &Sample, reference_ratios: &[Option<f64>]) -> f64 {
    let mut slowest_thread = 1.0_f64;
    let threads = reference_ratios.iter().zip(&sample.smt_probe);
    let mean_slowdown = mean(threads.filter_map(|(&reference, &[before, after])| {
        slowest_thread = slowest_thread.max(before.min(after) / reference?);
        Some(before.midpoint(after) / reference?)
    }));
    slowest_thread.max(mean_slowdown)
}
