//! The values of a program's `--param`, compared by adjacent blocks.

use record::Side;

use super::{Measures, bias::Bias, value::Value};
use crate::{
    Cell, VariantRatios,
    batch_variance::Drift,
    block_grouping::CellBlocks,
    interval::{LogEstimate, MeanFactor},
    paired_times::{Pair, PairedTimes},
};

/// `cells` are those of `all`.
pub(crate) fn against_first(
    all: &[CellBlocks],
    cells: &[Cell],
    tolerance: f64,
) -> Vec<VariantRatios> {
    // Blocks from two shards' nodes were not interleaved, whatever their timestamps say.
    let get_key = |cell: &CellBlocks| {
        let shard_index = cell.plain.blocks.first().map(|block| block.node);
        (cell.id.team, cell.team().host_caches, cell.id.size, shard_index)
    };
    let later_values = all
        .iter()
        .zip(cells)
        .filter(|(later, _)| later.id.series > 0 && later.series().param.is_some());
    let compared = later_values.filter_map(|(later, later_cell)| {
        let (first, first_cell) = all
            .iter()
            .zip(cells)
            .find(|(first, _)| first.id.series == 0 && get_key(first) == get_key(later))?;
        // Adjacent blocks share their SMT contention, so all of them count. Selecting the blocks of
        // each value apart would pair a contended block with an uncontended one.
        let [first_timings, later_timings] = [first, later].map(|cell| {
            PairedTimes::from_blocks(cell.series(), cell.team(), &cell.plain.candidates)
        });
        let pairs = pair_interleaved_blocks(&first_timings.pairs, &later_timings.pairs);
        pairs.first()?;
        let estimates = estimate_ratios(&pairs);
        let biases = Bias::from_cell(later_cell).zip(Bias::from_cell(first_cell));
        let ratios = Measures::from_fn(|index| {
            let bias =
                biases.map(|(later, first)| later.each()[index].divide(*first.each()[index]));
            Value::new(*estimates.each()[index], bias, pairs.len()).judged(tolerance)
        });
        Some(VariantRatios {
            curve: later_cell.curve.clone(),
            size: later_cell.size,
            against: first.series().name.clone(),
            pairs: pairs.len(),
            ratios,
        })
    });
    compared.collect()
}

/// The second block of each pair over the first.
fn estimate_ratios(pairs: &[[&Pair; 2]]) -> Measures<LogEstimate> {
    let list_factors = |side: Side, exponent: f64| {
        [(0, exponent), (1, -exponent)].map(|(index, exponent)| {
            MeanFactor::new(
                pairs.iter().map(|pair| pair[index].side(side).per_pass()).collect(),
                exponent,
            )
        })
    };
    let estimate =
        |factors: &[MeanFactor]| LogEstimate::from_means(factors, Some(Drift::default()));
    Measures {
        rate: estimate(&list_factors(Side::Team, 1.0)),
        baseline_rate: estimate(&list_factors(Side::Baseline, 1.0)),
        efficiency: estimate(
            [list_factors(Side::Team, 1.0), list_factors(Side::Baseline, -1.0)].as_flattened(),
        ),
    }
}

/// Blocks of the two values with no other block of theirs between them. A block whose partner was
/// discarded is left out.
fn pair_interleaved_blocks<'a>(first: &'a [Pair], later: &'a [Pair]) -> Vec<[&'a Pair; 2]> {
    let mut blocks = Vec::from_iter(
        first.iter().map(|block| (block, true)).chain(later.iter().map(|block| (block, false))),
    );
    blocks.sort_by(|a, b| a.0.at.total_cmp(&b.0.at));
    let mut pairs = Vec::new();
    let mut unpaired = None;
    for (block, is_first) in blocks {
        match unpaired.take() {
            Some((previous, was_first)) if was_first != is_first => {
                pairs.push(if is_first { [block, previous] } else { [previous, block] })
            }
            _ => unpaired = Some((block, is_first)),
        }
    }
    pairs
}
