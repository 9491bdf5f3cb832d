//! The budget and the sizes of a sweep for which the user gives none.

use analysis::{caches::Reach, sizes};
use record::{Plan, Reuse, Series, Team, Topology};

use crate::history::MIN_CELL_BLOCKS;

const SECONDS_PER_TEAM: f64 = 55.0;
/// With the last block and the report, the sweep then ends within nine minutes.
const MAX_BUDGET_SECONDS: f64 = 535.0;
/// The fraction of the default budget that the minimum blocks of the planned cells take at the
/// nominal cost. A machine at a third of the nominal speed still measures them all.
const PLANNED_FRACTION: f64 = 0.25;
/// A curve ends at its first size that loads each of the team's caches with this multiple of the
/// capacity. A virtual machine's host may give the team twice the cache that the topology shows.
const MAX_CACHE_LOAD: f64 = 2.0;

/// The nominal cost of a block, which is that of a Xeon (Skylake-SP) guest: a constant, and a number
/// of iterations at one core's memory bandwidth.
const BLOCK_OVERHEAD_SECONDS: f64 = 3e-3;
const BYTES_PER_SECOND: f64 = 8e9;
const ITERATIONS_PER_BLOCK: f64 = 5.0;
/// Data in the last-level cache gets more iterations as warm-up, up to a limit in seconds.
const LLC_ITERATIONS_PER_BLOCK: f64 = 48.0;
const MAX_LLC_BLOCK_SECONDS: f64 = 0.035;
/// A walk down a matrix column loads a cache line for each element.
const COLUMN_WALK_FACTOR: f64 = 8.0;

pub fn get_budget_seconds(team_count: usize) -> f64 {
    (SECONDS_PER_TEAM * team_count as f64).min(MAX_BUDGET_SECONDS)
}

/// Gives default sizes to each series of `plan`. A series that declares its own keeps them. The others
/// get sizes around the caches, up to a limit for each team that makes the plan fit its default budget.
pub fn assign_sizes(plan: &mut Plan, topology: &Topology) {
    let mut adjustable = Vec::new();
    for (index, series) in plan.series.iter_mut().enumerate() {
        if series.sizes.is_empty() && series.size_by_team.is_none() {
            adjustable.push(index);
        }
        series.sizes = sizes::default(series, topology, &plan.teams);
    }
    limit_sizes(plan, topology, &adjustable);
}

/// Sets `max_size_by_team` of the series with the given indices, dropping the costliest cells first.
pub fn limit_sizes(plan: &mut Plan, topology: &Topology, series_indices: &[usize]) {
    let mut cells = Vec::new();
    for (team_index, team) in plan.teams.iter().enumerate() {
        let caches = Reach::of(topology, team);
        for &series_index in series_indices {
            let series = &plan.series[series_index];
            for &size in list_useful_sizes(series, &caches) {
                cells.push((
                    estimate_block_seconds(series, team, size),
                    series_index,
                    team_index,
                    size,
                ));
            }
        }
    }
    cells.sort_by(|a, b| a.0.total_cmp(&b.0));
    for &index in series_indices {
        let series = &mut plan.series[index];
        series.max_size_by_team =
            vec![series.sizes.first().copied().unwrap_or(0); plan.teams.len()];
    }
    let mut spare_seconds = PLANNED_FRACTION * get_budget_seconds(plan.teams.len());
    for (block_seconds, series_index, team_index, size) in cells {
        spare_seconds -= MIN_CELL_BLOCKS as f64 * block_seconds;
        if spare_seconds < 0.0 {
            break;
        }
        let max_size = &mut plan.series[series_index].max_size_by_team[team_index];
        *max_size = size.max(*max_size);
    }
    for &index in series_indices {
        let series = &mut plan.series[index];
        let max_size = series.max_size_by_team.iter().copied().max();
        series.sizes.retain(|&size| Some(size) <= max_size);
    }
}

/// The sizes up to the first at which no cache of the team can give a gain.
fn list_useful_sizes<'a>(series: &'a Series, caches: &[Reach]) -> &'a [u64] {
    let Some(footprint) = &series.footprint else { return &series.sizes };
    let overflows_all = |&size: &u64| {
        let overflows =
            |cache: &Reach| cache.load(footprint, size as f64) >= MAX_CACHE_LOAD * cache.bytes;
        !caches.is_empty() && caches.iter().all(overflows)
    };
    let last_index = series.sizes.iter().position(overflows_all);
    last_index.map_or(&series.sizes, |index| &series.sizes[..=index])
}

fn estimate_block_seconds(series: &Series, team: &Team, size: u64) -> f64 {
    let Some(footprint) = &series.footprint else { return BLOCK_OVERHEAD_SECONDS };
    // Where the data is reused within an iteration, the baseline reads the shared part once for each
    // thread of the team.
    let shared_reads = if footprint.reuse == Reuse::WithinPass { team.processors() } else { 1.0 };
    let bytes = footprint.split.at(size as f64) + shared_reads * footprint.shared.at(size as f64);
    let line_factor = if series.walks_columns { COLUMN_WALK_FACTOR } else { 1.0 };
    let iteration_seconds = line_factor * bytes / BYTES_PER_SECOND;
    let llc_seconds = match footprint.reuse {
        Reuse::EveryPass => {
            (LLC_ITERATIONS_PER_BLOCK * iteration_seconds).min(MAX_LLC_BLOCK_SECONDS)
        }
        _ => 0.0,
    };
    BLOCK_OVERHEAD_SECONDS + llc_seconds.max(ITERATIONS_PER_BLOCK * iteration_seconds)
}
