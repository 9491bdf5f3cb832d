//! A made-up node whose rates drift between runs, within a run and from block to block.

use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use record::*;

pub const SIZES: [u64; 12] = [48, 68, 96, 136, 192, 272, 384, 544, 768, 1088, 1536, 2176];
/// The share of a drift that is left after a round of 2 s, as if it lasted for 20 s.
const KEPT: f64 = 0.9;
const L2: f64 = 1_310_720.0;

pub fn header(sizes: &[u64]) -> Header {
    let series = |name| Series {
        work_unit: Some("flop".into()),
        footprint: Footprint::new("8*n^2", "0", Reuse::EveryPass).ok(),
        sizes: sizes.into(),
        ..Series::named(name)
    };
    let team = Team { coincides: vec![Layout::Loose], ..Team::pinned(Layout::Tight, vec![0, 1]) };
    let cache = |level, bytes, cpus| Cache { level, bytes, line_bytes: 64, ways: None, cpus };
    let topology = Topology {
        cpus: (0..2).map(|id| Cpu { id, core: id, package: 0, node: None, kind: 0 }).collect(),
        caches: vec![
            cache(2, L2 as u64, vec![0]),
            cache(2, L2 as u64, vec![1]),
            cache(3, 32 << 20, vec![0, 1]),
        ],
    };
    let (cpu_model, origin) = ("Made-up".into(), Origin::Simulated);
    let series = vec![series("matvec"), series("stencil")];
    Header {
        machine: Some(Machine { cpu_model, origin, topology, ..Machine::default() }),
        build: Some(Build { optimised: true, vector: "AVX2".into(), ..Build::default() }),
        ..Header::new(Plan { series, teams: vec![team], ..Plan::default() })
    }
}

/// A standard normal value, by the Box-Muller transform.
pub fn draw_normal(random: &mut ChaCha8Rng) -> f64 {
    let radius = (-2.0 * (1.0 - random.random::<f64>()).ln()).sqrt();
    radius * (TAU * random.random::<f64>()).cos()
}

/// On a quiet node.
pub fn sweep(header: Header, seed: u64) -> Run {
    noisy_sweep(header, seed, 1.0)
}

/// Standard deviations, each times `noise`: 2% between blocks, a drift of 1% in the clock, and
/// another of 1.5% for data beyond L2.
pub fn noisy_sweep(header: Header, seed: u64, noise: f64) -> Run {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut normal = |deviation: f64| noise * deviation * draw_normal(&mut random);
    let (mut clock, mut neighbours, mut blocks) = (normal(0.01), normal(0.015), Vec::new());
    for round in 0..24 {
        clock = KEPT * clock + normal(0.01) * (1.0 - KEPT * KEPT).sqrt();
        neighbours = KEPT * neighbours + normal(0.015) * (1.0 - KEPT * KEPT).sqrt();
        for cell in header.plan.cells() {
            let bytes = 8.0 * (cell.size.unwrap() as f64).powi(2);
            let mut sample = |side, threads: f64| {
                let missing = 1.0 / (1.0 + (threads * L2 / bytes).powi(8));
                let drift = (clock + missing * neighbours + normal(0.02)).exp();
                let seconds = 1e-3 * (1.0 + missing) * drift / threads;
                Sample { work: Some(10_000_000), ..Sample::single(side, seconds) }
            };
            blocks.push(Block {
                cell,
                stage: if round < 3 { Stage::Explore } else { Stage::Confirm },
                node: header.plan.shard.map_or(0, |shard| shard.index),
                at: 2.0 * f64::from(round),
                samples: vec![sample(Side::Baseline, 1.0), sample(Side::Team, 2.0)],
                ..Block::default()
            });
        }
    }
    Run { header, blocks }
}

pub fn usual(seed: u64) -> Run {
    sweep(header(&SIZES), seed)
}

/// The run with the chosen samples taking `factor` times as long.
pub fn slowed(mut run: Run, factor: f64, chosen: impl Fn(CellId, Side) -> bool) -> Run {
    for block in &mut run.blocks {
        for sample in block.samples.iter_mut().filter(|sample| chosen(block.cell, sample.side)) {
            sample.seconds *= factor;
        }
    }
    run
}

pub fn shard(index: u32, count: u32) -> Run {
    let mut header = header(&SIZES);
    (header.plan.shard, header.plan.seed) = (Some(Shard { index, count }), index.into());
    sweep(header, index.into())
}
