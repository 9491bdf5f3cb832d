//! The built-in kernels on a cache hierarchy. The costs are those of the reference run's CPU.

use record::{Reuse, Side, Variant};

use crate::truth::{Case, Truth};

const COMPUTE_SECONDS_PER_LINE: f64 = 0.25e-9;
/// What a line costs more when it misses L1, L2 and L3.
const MISS_SECONDS: [f64; 3] = [0.25e-9, 0.5e-9, 3e-9];
/// The least time between two lines from one L3, and from one node's memory.
const L3_SECONDS_PER_LINE: f64 = 0.16e-9;
const NODE_SECONDS_PER_LINE: f64 = 0.3e-9;
/// How sharply misses set in around a cache's capacity.
const SHARPNESS: f64 = 10.0;
/// The naive product is scalar, and walks down columns.
const SCALAR_SECONDS_PER_LINE: f64 = 4e-9;
const SEARCH_SECONDS_PER_NODE: f64 = 1.6e-9;

pub(crate) fn barrier_seconds(threads: f64) -> f64 {
    1e-7 * threads.log2()
}

/// A pass streams the footprint once, or once for each row of a product's slice.
pub fn cache_bound(case: &Case) -> Truth {
    let Some(footprint) = &case.series.footprint else { return search(case) };
    let (split, shared, threads) =
        (footprint.split.at(case.size), footprint.shared.at(case.size), case.cpus.len() as f64);
    let rows = |slice: f64| {
        if case.variant == Variant::Whole { case.size } else { slice.ceil().min(case.size) }
    };
    let (team, square) = (case.team.processors(), case.size.powi(2));
    let (laps, compute) = match case.series.name.as_str() {
        "matmul" => (rows(team * (2_f64.powi(17) / square).ceil()), SCALAR_SECONDS_PER_LINE),
        "matmul-columns" => (rows(team * 2_f64.powi(20) / square), COMPUTE_SECONDS_PER_LINE),
        _ => (1.0, COMPUTE_SECONDS_PER_LINE),
    };
    let lines = laps * (split + shared) / 64.0;
    let work = case.series.work.iter().fold(16.0 * lines, |most, w| most.min(w.at(case.size)));
    let mut truth = Truth { barrier_seconds: barrier_seconds(threads), work, ..Truth::default() };
    let team = case.cpus.iter().filter_map(|&id| case.topology.cpu(id));
    let mut seconds = vec![compute / case.clock; case.cpus.len()];
    for cache in case.topology.caches.iter().filter(|_| case.variant != Variant::Twin) {
        let under = |id: &u32| case.cpus.binary_search(id).ok();
        let users: Vec<usize> = cache.cpus.iter().filter_map(under).collect();
        let Some(first) = users.first().and_then(|&at| case.topology.cpu(case.cpus[at])) else {
            continue;
        };
        let room = cache.bytes as f64 / (split * users.len() as f64 / threads + shared);
        let missing =
            if footprint.reuse == Reuse::Once { 1.0 } else { 1.0 / (1.0 + room.powf(SHARPNESS)) };
        let level = usize::from(cache.level) - 1;
        let cost = match level {
            0 => MISS_SECONDS[0] / case.clock,
            1 => {
                let l3 = case.topology.caches_of(3, std::slice::from_ref(&first.id)).next();
                let rivals = l3.map_or(1, |l3| l3.cpus.iter().filter_map(under).count());
                MISS_SECONDS[1].max(L3_SECONDS_PER_LINE * rivals as f64)
            }
            _ => {
                let rivals = team.clone().filter(|cpu| cpu.node == first.node).count();
                MISS_SECONDS[2].max(NODE_SECONDS_PER_LINE * rivals as f64)
            }
        };
        users.iter().for_each(|&at| seconds[at] += missing * cost);
        truth.misses[level] += missing * lines * users.len() as f64 / threads;
    }
    truth.thread_seconds = seconds.into_iter().map(|seconds| seconds * lines / threads).collect();
    truth
}

/// The first of 16 solutions lies a 17th of the way in, with two nodes for each leaf.
fn search(case: &Case) -> Truth {
    let gains = case.side == Side::Team && case.series.name == "search";
    let (threads, work) = (case.cpus.len() as f64, 2.0 * case.size / 17.0);
    let work = if case.series.name == "search" { 4.75 * work } else { work };
    let work = if gains { work / 4.75 } else { work };
    Truth {
        thread_seconds: vec![
            SEARCH_SECONDS_PER_NODE * work / threads / case.clock;
            case.cpus.len()
        ],
        // Telling the others to stop costs as much again.
        barrier_seconds: 2.0 * barrier_seconds(threads),
        work,
        random_instances: true,
        ..Truth::default()
    }
}
