//! The sizes that a sweep starts from. The planner adds more where labels change.

use std::collections::BTreeSet;

use record::{Footprint, Reuse, Series, Team, Topology};

/// Each level gets a footprint this many times its capacity: too much for one, and little for two.
const PAST_CAPACITY: f64 = 1.45;
/// Footprints for a machine that lists no caches.
const USUAL_CAPACITIES: [f64; 3] = [32e3, 1e6, 16e6];

/// The series' own sizes, or else sizes around the caches.
pub fn default(series: &Series, topology: &Topology, teams: &[Team]) -> Vec<u64> {
    let by_team = teams.iter().filter_map(|team| series.size_of_team(team.processors()));
    let own: BTreeSet<u64> = by_team.chain(series.sizes.iter().copied()).collect();
    if own.is_empty() { around_caches(series, topology, teams) } else { own.into_iter().collect() }
}

/// From below L1 to one size past all the cache that any team has, doubling the footprint.
fn around_caches(series: &Series, topology: &Topology, teams: &[Team]) -> Vec<u64> {
    let Some(footprint) = &series.footprint else { return Vec::new() };
    let core: Vec<u32> = teams.iter().flat_map(|team| &team.cpus).copied().take(1).collect();
    let mut capacities: Vec<f64> =
        topology.levels().into_iter().map(|level| topology.capacity(level, &core) as f64).collect();
    capacities.retain(|bytes| *bytes > 0.0);
    if capacities.is_empty() {
        capacities = USUAL_CAPACITIES.to_vec();
    }
    let all_cache =
        teams.iter().map(|team| topology.total_capacity(&team.cpus) as f64).fold(0.0, f64::max);
    let last = 2.0 * all_cache.max(capacities[capacities.len() - 1]);
    let anchors: Vec<f64> =
        capacities.iter().map(|bytes| PAST_CAPACITY * bytes).chain([last]).collect();
    let mut footprints = vec![anchors[0] / 2.5];
    for pair in anchors.windows(2) {
        footprints.extend(geometric(pair[0], pair[1], 2.0).into_iter().rev().skip(1).rev());
    }
    footprints.push(last);
    // Cold data meets no cache edge, so a few sizes do.
    let step = if footprint.reuse == Reuse::Once { 3 } else { 1 };
    let mut sizes: Vec<u64> = footprints
        .into_iter()
        .rev()
        .step_by(step)
        .map(|bytes| tidy(footprint.size_for(bytes)))
        .collect();
    if series.walks_columns {
        // One size that suffers from associativity, to show what padding does.
        sizes.push(
            (footprint.size_for(capacities[capacities.len().min(2) - 1]) as u64)
                .next_power_of_two(),
        );
    }
    sizes.sort_unstable();
    sizes.dedup();
    sizes
}

/// Footprints `step` apart, from well inside L1 to as much as any team's caches hold.
pub fn within_caches(series: &Series, topology: &Topology, teams: &[Team], step: f64) -> Vec<u64> {
    let least = topology.caches.iter().map(|cache| cache.bytes).min();
    let most = teams.iter().map(|team| topology.total_capacity(&team.cpus)).max();
    let Some(((least, most), footprint)) = least.zip(most).zip(series.footprint.as_ref()) else {
        return Vec::new();
    };
    let footprints = geometric(least as f64 / 3.0, most as f64, step);
    let mut sizes: Vec<u64> =
        footprints.into_iter().map(|bytes| tidy(footprint.size_for(bytes))).collect();
    sizes.dedup();
    sizes
}

/// Sizes from `first` to `last` that about double the footprint, or the size's square.
pub fn between(first: u64, last: u64, footprint: Option<&Footprint>) -> Vec<u64> {
    let growth = footprint.map(|footprint| {
        (footprint.bytes(2.0 * last as f64) / footprint.bytes(last as f64)).log2()
    });
    let step = 2_f64.powf(1.0 / growth.filter(|power| (0.5..=4.0).contains(power)).unwrap_or(2.0));
    let inner = geometric(first as f64, last as f64, step)
        .into_iter()
        .map(tidy)
        .filter(|size| (first + 1..last).contains(size));
    let mut sizes: Vec<u64> = std::iter::once(first).chain(inner).chain([last]).collect();
    sizes.dedup();
    sizes
}

/// Even steps of about `ratio`, both ends included.
pub fn geometric(first: f64, last: f64, ratio: f64) -> Vec<f64> {
    let steps = ((last / first).ln() / ratio.ln()).round().max(1.0);
    (0..=steps as u32).map(|step| first * (last / first).powf(f64::from(step) / steps)).collect()
}

/// A size within about 2% that splits evenly, and whose rows do not all meet in the same cache sets.
pub fn tidy(size: f64) -> u64 {
    let grain = match size {
        ..32.0 => 1,
        ..256.0 => 4,
        _ => 8,
    };
    let rounded = ((size / grain as f64).round() as u64).max(1) * grain;
    if rounded.is_multiple_of(64) { rounded + grain } else { rounded }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_keeps_its_ends_and_cannot_step_over_a_doubling() {
        let sizes = between(64, 4096, None);
        assert_eq!((sizes[0], sizes[sizes.len() - 1]), (64, 4096));
        assert!(
            sizes
                .windows(2)
                .all(|pair| pair[0] < pair[1] && pair[1] as f64 / (pair[0] as f64) < 1.5)
        );
        assert_eq!(between(5, 5, None), [5]);
    }
}
