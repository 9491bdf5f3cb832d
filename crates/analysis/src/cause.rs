//! Why a cell is superlinear. A cause is shown by a control that removes it.

use record::{Baseline, Reuse, Side, Variant};

use crate::{
    Capacity, Cause, Cell, Estimate, Evidence, Experiment, Explanation, NearCapacity,
    block_grouping::CellBlocks,
    caches::Reach,
    stats::{interpolate, mean},
};

/// Random pages make a cache start to miss below its capacity, and adaptive replacement keeps part
/// of the data well above it. Within this factor, capacity still explains a gain.
const NEAR: f64 = 2.0;

pub fn explain(measured: &CellBlocks, cell: &Cell, all: &[CellBlocks]) -> Explanation {
    let (mut experiment, capacity) = (experiment(measured, cell), more_cache(measured));
    let is_named = matches!(
        experiment,
        Experiment::PerWork { .. }
            | Experiment::WeightedCores { .. }
            | Experiment::GainRemoved { control: Variant::Staggered, .. }
    );
    if capacity.is_none() && !is_named {
        experiment = on_separate_caches(measured, cell, all).unwrap_or(experiment);
    }
    let shares_cache = capacity.is_none() && reads_the_same_under_one_cache(measured);
    let (cause, cause_is_likely) = match (&experiment, capacity) {
        (Experiment::PerWork { .. }, _) => (Cause::LessWork, false),
        (Experiment::WeightedCores { .. }, _) => (Cause::Heterogeneous, false),
        (
            Experiment::GainRemoved { control: Variant::Staggered, .. }
            | Experiment::SeparateCaches { .. },
            _,
        ) => (Cause::SharedCache, false),
        (Experiment::GainRemoved { .. }, Some(_)) => (Cause::MoreCache, false),
        // Each thread's own caches and TLB hold what the baseline's do, so little else is left.
        (Experiment::GainRemoved { .. } | Experiment::WithinNoise { .. }, None) if shares_cache => {
            (Cause::SharedCache, true)
        }
        (Experiment::GainRemoved { .. }, None) => (Cause::MemoryOther, false),
        (Experiment::WithinNoise { .. }, None) => (Cause::MemoryOther, true),
        (Experiment::GainKept { .. }, _) | (_, None) => (Cause::Unexplained, false),
        (_, Some(_)) => (Cause::MoreCache, true),
    };
    let capacity = capacity.filter(|_| cause == Cause::MoreCache);
    let is_unknown = matches!(cause, Cause::MemoryOther | Cause::Unexplained);
    let near_capacity = if is_unknown { find_near_capacity(measured, all) } else { None };
    Explanation {
        cause: Some(cause),
        cause_level: capacity.map(|capacity| capacity.level),
        cause_is_likely,
        evidence: Some(Evidence {
            efficiency: cell.efficiency.estimate,
            experiment,
            capacity,
            shares_cache,
            near_capacity,
        }),
    }
}

/// The first that removes the gain, or else what the control for memory showed.
fn experiment(measured: &CellBlocks, cell: &Cell) -> Experiment {
    let efficiency = |variant| {
        measured
            .control(variant)
            .map(|arm| arm.speedup(variant).times(arm.timings.processors.recip()).estimate())
    };
    let losing = |control: Estimate| loses(cell.efficiency, control).then_some(control.estimate);
    let removed =
        |control| Some(Experiment::GainRemoved { control, to: losing(efficiency(control)?)? });
    let per_work = cell.details.by_work.as_ref().and_then(|work| {
        let (work_ratio, unit) = (work.work_ratio.estimate, measured.series().work_unit.clone());
        Some(Experiment::PerWork { work_ratio, unit, to: losing(work.efficiency)? })
    });
    let named = matches!(measured.series().baseline, Baseline::Cpu { .. });
    let weighted = cell.details.speed_weighted_efficiency.filter(|_| named).map(Estimate::point);
    let control = if measured.series().controls.contains(&Variant::Share) {
        Variant::Share
    } else {
        Variant::Twin
    };
    per_work
        .or_else(|| removed(Variant::Staggered))
        .or_else(|| removed(control))
        .or(weighted.and_then(losing).map(|to| Experiment::WeightedCores { to }))
        .unwrap_or(match efficiency(control).map(|found| found.estimate) {
            None => Experiment::NoControl,
            Some(to) if halves_gain(cell.efficiency.estimate, to) => {
                Experiment::WithinNoise { control, to }
            }
            Some(to) => Experiment::GainKept { control, to },
        })
}

/// Threads that mostly read the same data can fetch it for one another only under one cache.
fn on_separate_caches(
    measured: &CellBlocks,
    cell: &Cell,
    all: &[CellBlocks],
) -> Option<Experiment> {
    let place = |cell: &CellBlocks| (cell.id.series, cell.id.size, cell.team().threads);
    let apart = all.iter().find(|other| {
        place(other) == place(measured) && last_caches(other) > last_caches(measured)
    })?;
    let control = apart.plain.timings.efficiency().estimate();
    (reads_the_same_under_one_cache(measured)
        && control.high.is_some()
        && loses(cell.efficiency, control))
    .then_some(Experiment::SeparateCaches { to: control.estimate })
}

fn last_caches(measured: &CellBlocks) -> Option<usize> {
    Some(Reach::of(measured.topology()?, measured.team()).last()?.instances)
}

/// Whether most of the data is shared, and some threads share a last-level cache.
fn reads_the_same_under_one_cache(measured: &CellBlocks) -> bool {
    let data = measured.series().footprint.as_ref().zip(measured.id.size);
    data.is_some_and(|(data, size)| data.shared.at(size as f64) > data.split.at(size as f64))
        && last_caches(measured).is_some_and(|caches| caches < measured.team().threads as usize)
}

fn halves_gain(plain: f64, control: f64) -> bool {
    plain - control >= (plain - 1.0) / 2.0
}

/// Whether a control removes at least half of the gain, by more than the two intervals allow.
fn loses(plain: Estimate, control: Estimate) -> bool {
    let below = plain.estimate - plain.low.unwrap_or(plain.estimate);
    let above = control.high.unwrap_or(control.estimate) - control.estimate;
    halves_gain(plain.estimate, control.estimate)
        && plain.estimate - control.estimate > below.hypot(above)
}

/// The level of which the team has more, if the footprint is near or between the two capacities.
fn more_cache(measured: &CellBlocks) -> Option<Capacity> {
    // Copies and weak scaling give every core as much data as the baseline's has.
    if measured.team().copies > 1 || measured.series().scaling == record::Scaling::Weak {
        return None;
    }
    let (footprint, size) = (measured.series().footprint.as_ref()?, measured.id.size? as f64);
    let bytes = footprint.bytes(size);
    let distance = |reach: &Reach| {
        (get_usable_bytes(measured, reach) / bytes).max(reach.load(footprint, size) / reach.bytes)
    };
    let levels = Reach::of(measured.topology()?, measured.team()).into_iter().rev();
    let near = levels.filter(|reach| reach.relieves(footprint, size) && distance(reach) <= NEAR);
    // Where the data lies between the capacities of two levels, the outer one saves more.
    let reach = near.min_by(|a, b| distance(a).max(1.0).total_cmp(&distance(b).max(1.0)))?;
    Some(Capacity {
        level: reach.level,
        bytes,
        instances: reach.instances,
        overflows_one: bytes > reach.bytes,
        fits_all: reach.load(footprint, size) <= reach.bytes,
    })
}

/// Other guests may leave a core only part of a cache, as the probe then shows.
fn get_usable_bytes(measured: &CellBlocks, cache: &Reach) -> f64 {
    let mut levels = measured.header.probe.iter().flat_map(|probe| &probe.levels);
    let probed = levels.find(|probed| probed.level == Some(cache.level));
    let measured_bytes = probed.and_then(|probed| probed.measured_bytes);
    measured_bytes.map_or(cache.bytes, |bytes| cache.bytes.min(bytes as f64))
}

/// Set if the whole team shares one last-level cache, whose capacity is near the working set.
fn find_near_capacity(measured: &CellBlocks, all: &[CellBlocks]) -> Option<NearCapacity> {
    let caches = Reach::of(measured.topology()?, measured.team());
    let [.., private, shared] = &caches[..] else { return None };
    let bytes = measured.series().bytes_at(measured.id.size)?;
    let capacity_bytes = get_usable_bytes(measured, shared);
    let is_near = (capacity_bytes / NEAR..=NEAR * shared.bytes).contains(&bytes);
    let is_reused = measured.series().footprint.as_ref()?.reuse != Reuse::Once;
    if shared.instances > 1 || !is_near || !is_reused {
        return None;
    }
    // The team then behaves as the baseline would on a working set that is smaller by `extra_bytes`.
    let extra_bytes = (private.instances - 1) as f64 * private.bytes;
    let curve = all.iter().filter(|cell| cell.is_on_same_curve(measured));
    let rates = Vec::from_iter(curve.filter_map(|cell| {
        Some((
            cell.series().bytes_at(cell.id.size)?,
            cell.plain.timings.rate(Side::Baseline).centre,
        ))
    }));
    let has_smaller_size = rates.first().is_some_and(|first| first.0 < bytes);
    let [rate, smaller_rate] =
        [bytes, bytes - extra_bytes].map(|bytes| interpolate(&rates, bytes, |point| *point));
    let gain = smaller_rate.zip(rate).map(|(smaller_rate, rate)| (smaller_rate - rate).exp());
    Some(NearCapacity {
        level: shared.level,
        capacity_bytes,
        efficiency_from_private_caches: if has_smaller_size { gain } else { None },
    })
}

/// Whether the team's cores and the baseline's are all of one kind.
pub fn has_like_cores(measured: &CellBlocks) -> bool {
    let kind = |id: &u32| Some(measured.topology()?.cpu(*id)?.kind);
    let baseline = measured.plain.blocks.first().and_then(|block| block.baseline_cpu);
    baseline.is_none_or(|cpu| measured.team().cpus.iter().all(|id| kind(id) == kind(&cpu)))
}

/// For a team whose cores differ from one another or from the baseline's: the sum of their speeds
/// relative to the baseline's core. The twin gives these free of cache effects.
pub fn summed_core_speeds(measured: &CellBlocks) -> Option<f64> {
    let cpus = (!has_like_cores(measured)).then_some(&measured.team().cpus)?;
    let arm = measured.control(Variant::Twin)?;
    let share_ns = 1e9 * arm.timings.pass_seconds(Side::Baseline) / cpus.len() as f64;
    let own_ns = |thread| {
        mean(
            arm.samples(Side::Team)
                .filter_map(|sample| sample.own_ns.get(thread))
                .map(|ns: &u64| *ns as f64),
        )
    };
    Some((0..cpus.len()).map(|thread| share_ns / own_ns(thread)).sum())
        .filter(|sum: &f64| sum.is_finite())
}
