//! The raw samples as tidy CSV, written as they are read.

use std::io::{self, Write};

use analysis::Curve;
use record::{Block, Counter, Run, Sample, Series, Side, Team};

use super::fields::{Fields, cell_fields, origin, write_csv};
use crate::text::optional;

pub(super) fn write(run: &Run, out: impl Write) -> io::Result<()> {
    let plan = &run.header.plan;
    let rows = run.blocks.iter().enumerate().flat_map(|(index, block)| {
        let (series, team) = (&plan.series[block.cell.series], &plan.teams[block.cell.team]);
        let shared = block_fields(run, series, team, index, block);
        block.samples.iter().map(move |sample| [shared.clone(), fields(block, sample)].concat())
    });
    let (block, sample) = (Block::default(), Sample::single(Side::Team, 1.0));
    let shared = block_fields(run, &Series::default(), &Team::of_threads(1), 0, &block);
    write_csv(out, [shared, fields(&block, &sample)].concat(), rows)
}

fn block_fields(run: &Run, series: &Series, team: &Team, index: usize, block: &Block) -> Fields {
    let mut fields = cell_fields(&Curve::new(series, team), block.cell.size);
    fields.extend([
        ("origin", origin(run)),
        ("metric", series.metric.to_string()),
        ("variant", block.variant.to_string()),
        ("stage", block.stage.to_string()),
        ("node", block.node.to_string()),
        ("block", index.to_string()),
        ("at_seconds", block.at.to_string()),
    ]);
    fields
}

fn fields(block: &Block, sample: &Sample) -> Fields {
    let disturbed = sample.disturbed.or(block.disturbed).map(|reason| reason.name());
    let count = |counter| optional(sample.counters.get(&counter).map(|c| c.iter().sum::<u64>()));
    let program = sample.program.as_deref();
    vec![
        ("side", sample.side.to_string()),
        ("passes", sample.passes.to_string()),
        ("seconds", sample.seconds.to_string()),
        ("seconds_per_pass", sample.seconds_per_pass().to_string()),
        ("work", optional(sample.work)),
        ("discarded", optional(disturbed.or(block.failure.as_ref().map(|_| "failed")))),
        ("cycles", count(Counter::Cycles)),
        ("instructions", count(Counter::Instructions)),
        ("l1_misses", count(Counter::L1Misses)),
        ("l2_misses", count(Counter::L2Misses)),
        ("l3_misses", count(Counter::L3Misses)),
        ("memory_stalls", count(Counter::MemoryStalls)),
        ("wall_seconds", optional(program.map(|used| used.wall_seconds))),
        ("cpu_seconds", optional(program.and_then(|used| used.cpu_seconds))),
        ("peak_bytes", optional(program.and_then(|used| used.peak_bytes))),
    ]
}
