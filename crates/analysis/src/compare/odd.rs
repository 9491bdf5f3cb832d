//! The node that stands apart from others of its CPU model.

use std::collections::BTreeMap;

use super::{
    Entry, LikeNodes, Odd, Outcome,
    grid::{self, Line},
    value::Value,
};

/// Of two that differ, neither is the odd one.
const LEAST_NODES: usize = 3;
/// The share of its cells in which an odd node differs one way. Slow memory shows only in the
/// largest sizes, so this is far below half.
const ODD_SHARE: f64 = 0.2;

pub fn like_nodes(runs: &[Entry], groups: &[Vec<Line>], tolerance: f64) -> Vec<LikeNodes> {
    let mut models: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (run, entry) in runs.iter().enumerate().filter(|(_, entry)| !entry.predicted) {
        if let Some(machine) = &entry.header.machine {
            models.entry(machine.cpu_identity()).or_default().push(run);
        }
    }
    let judge = |runs: Vec<usize>| {
        let ratios = against_median(&runs, groups);
        let odd = ratios.iter().filter_map(|(&run, ratios)| odd(run, ratios, tolerance)).collect();
        LikeNodes { runs, judged: ratios.len(), odd }
    };
    models.into_values().filter(|runs| runs.len() >= LEAST_NODES).map(judge).collect()
}

/// For each run, the team's and the baseline's rate in each cell over the median node's.
fn against_median(runs: &[usize], groups: &[Vec<Line>]) -> BTreeMap<usize, Vec<[Value; 2]>> {
    let mut ratios: BTreeMap<usize, Vec<[Value; 2]>> = BTreeMap::new();
    for group in groups {
        let mut by_layout: BTreeMap<_, Vec<&Line>> = BTreeMap::new();
        for line in group.iter().filter(|line| runs.contains(&line.run)) {
            by_layout.entry(line.curve().layout).or_default().push(line);
        }
        for lines in by_layout.values() {
            for size in grid::sizes(lines.iter().copied()) {
                let readings = lines.iter().filter_map(|line| Some((line.run, line.at(size)?)));
                let rates: Vec<_> = readings
                    .filter(|(_, reading)| !reading.interpolated && reading.values.rate.trusted)
                    .map(|(run, reading)| {
                        (run, [reading.values.rate, reading.values.baseline_rate])
                    })
                    .collect();
                if rates.len() < LEAST_NODES {
                    continue;
                }
                let median = [0, 1].map(|side| {
                    let mut values: Vec<Value> = rates.iter().map(|(_, both)| both[side]).collect();
                    values.sort_by(|a, b| a.centre.total_cmp(&b.centre));
                    values[values.len() / 2]
                });
                for (run, both) in rates {
                    ratios.entry(run).or_default().push([0, 1].map(|at| both[at].over(median[at])));
                }
            }
        }
    }
    ratios
}

fn odd(run: usize, ratios: &[[Value; 2]], tolerance: f64) -> Option<Odd> {
    let ways =
        [(1, Outcome::Higher), (1, Outcome::Lower), (0, Outcome::Higher), (0, Outcome::Lower)];
    let differing = ways.map(|(side, way)| {
        let values = ratios.iter().map(|both| both[side]);
        (side, Vec::from_iter(values.filter(|value| value.judged(tolerance).verdict == way)))
    });
    let (side, values) = differing.into_iter().max_by_key(|(_, values)| values.len())?;
    let (cells, differing) = (ratios.len(), values.len());
    let ratio = Value::mean(values.into_iter())?.judged(tolerance);
    (differing as f64 >= ODD_SHARE * cells as f64 && differing >= cells.min(2)).then_some(Odd {
        run,
        cells,
        differing,
        of_baseline: side == 1,
        ratio,
    })
}
