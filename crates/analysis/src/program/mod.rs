//! What a user's program shows besides its speedup: both clocks, cores, memory and parallelism.

mod account;
mod findings;
mod flaws;
pub(crate) mod split;

use std::{collections::BTreeSet, mem::discriminant};

pub use findings::*;
pub(crate) use flaws::TimeBound;
use record::{Outlived, Profile, ProgramUse, Run, Scaling, Side, Topology, Variant};
pub use split::growth_of_work;

use crate::{
    Cell, Doubt, Estimate, Warning, block_grouping::CellBlocks, paired_times::PairedTimes,
    stats::mean,
};

/// One execution in twenty is slower than this share of them.
const SLOW_QUANTILE: f64 = 0.95;
/// The team must be this much faster or slower, or use this much more CPU, for p to have an effect.
const EFFECT: f64 = 1.1;

pub(crate) fn figures(measured: &CellBlocks) -> Option<Program> {
    let plan = &measured.header.plan;
    let command = plan.command()?;
    let team = measured.team();
    let (baseline, parallel) = (usage(measured, Side::Baseline)?, usage(measured, Side::Team)?);
    let speedup = measured.plain.timings.speedup().estimate();
    let same = (1.0 / EFFECT.powi(2)..EFFECT).contains(&speedup.estimate)
        && speedup.high.is_none_or(|high| high > 1.0 / EFFECT);
    let one_core = parallel.cores_used.is_some_and(|cores| cores < EFFECT);
    let profile = parallel.profile.as_ref();
    let outside = |profile: &Profile| profile.cpus.iter().any(|cpu| !team.cpus.contains(cpu));
    let direction = match (team.ranks, team.threads) {
        (1, _) => Direction::Vertical,
        (_, 1) => Direction::Horizontal,
        _ => Direction::Diagonal,
    };
    let masks = profile.map_or(&[][..], |profile| &profile.rank_cpus);
    let cores: Vec<_> = masks.iter().map(|mask| cores_of(mask, measured.topology())).collect();
    let mut program = Program {
        own_timer: command.timer.is_some(),
        wall_speedup: wall_speedup(measured),
        direction: plan.teams.iter().any(|team| team.ranks > 1).then_some(direction),
        team_size: measured.plain.samples(Side::Team).find_map(|s| s.program.as_ref()?.size),
        no_effect: team.copies == 1 && one_core && same,
        shares_cpus: crowded(&cores, team.threads),
        left_its_cpus: team.layout.is_some() && profile.is_some_and(outside),
        answer: measured.found_once(Side::Team, |used| used.answer),
        baseline,
        team: parallel,
        ..Program::default()
    };
    let prints_time = command.timer.is_some() && !command.timer_is_rate;
    let evidence = flaws::Evidence {
        program: &program,
        team,
        topology: measured.topology(),
        efficiency: measured.plain.timings.efficiency().estimate(),
        tolerance: plan.tolerance,
        prints_time,
        launched: team.layout.is_none(),
        same_problem: team.copies == 1 && measured.series().scaling == Scaling::Strong,
        unbound: cores.len() > 1 && cores.windows(2).all(|pair| pair[0] == pair[1]),
        instances_vary: measured.series().random_instances,
        coarseness: measured.plain.timings.coarseness(),
        tick_seconds: tick_seconds(measured).filter(|_| prints_time),
    };
    program.flaws = evidence.flaws();
    Some(program)
}

fn flaws(cell: &Cell) -> impl Iterator<Item = &Flaw> {
    cell.details.program.iter().flat_map(|program| &program.flaws)
}

/// Why the label that the times earn would say nothing about this program.
pub(crate) fn doubt(cell: &Cell) -> Option<Doubt> {
    flaws(cell)
        .find(|flaw| flaw.withholds)
        .map(|flaw| Doubt::FlawedTiming { flaw: flaw.kind.clone() })
}

/// Each kind of flaw once, for the first cell that shows it, and a skipped `copies` control.
pub(crate) fn warnings(run: &Run, cells: &[Cell]) -> Vec<Warning> {
    let (mut warnings, mut seen) = (Vec::new(), Vec::new());
    for (cell, flaw) in
        cells.iter().flat_map(|cell| flaws(cell).map(move |flaw| (cell, &flaw.kind)))
    {
        let kind = discriminant(flaw);
        if !seen.contains(&kind) {
            seen.push(kind);
            let shows = |cell: &&Cell| flaws(cell).any(|other| discriminant(&other.kind) == kind);
            let (size, processors, others) =
                (cell.size, cell.curve.processors, cells.iter().filter(shows).count() - 1);
            warnings.push(Warning::FlawedTiming { flaw: flaw.clone(), size, processors, others });
        }
    }
    let mut copies = run.blocks.iter().filter(|block| block.variant == Variant::Copies);
    let failure = copies.find_map(|block| block.failure.clone());
    warnings.extend(failure.map(|message| Warning::CopiesSkipped { message }));
    warnings
}

fn usage(measured: &CellBlocks, side: Side) -> Option<Usage> {
    let all: Vec<&ProgramUse> =
        measured.plain.samples(side).filter_map(|sample| sample.program.as_deref()).collect();
    all.first()?;
    let profile = measured.found_once(side, |used| used.profile.as_ref());
    let cpu_seconds: Option<f64> = all.iter().map(|used| used.cpu_seconds).sum();
    let peaks = all.iter().map(|used| used.peak_bytes);
    let runnable = profile.map(|profile| &profile.runnable).filter(|steps| !steps.is_empty());
    let outlived =
        |part: fn(Outlived) -> f64| mean(all.iter().map(|used| used.outlived.map_or(0.0, part)));
    let outlived =
        Outlived { seconds: outlived(|o| o.seconds), cpu_seconds: outlived(|o| o.cpu_seconds) };
    let sampled = measured.controls.get(&Variant::Sampled).into_iter();
    let sampling = sampled
        .flat_map(|arm| arm.samples(side))
        .find_map(|s| s.program.as_ref()?.sampling.as_ref());
    let slow = Slow {
        wall_seconds: slow(all.iter().map(|used| used.wall_seconds))?,
        timed_seconds: slow(measured.plain.samples(side).map(|sample| sample.seconds))?,
        cpu_seconds: slow(all.iter().filter_map(|used| used.cpu_seconds)),
    };
    Some(Usage {
        outlived: (outlived.seconds > 0.0).then_some(outlived),
        slow,
        delay_seconds: mean(all.iter().map(|used| used.delay_seconds)),
        page_faults: mean(all.iter().map(|used| used.page_faults as f64)),
        sleeps: mean(all.iter().map(|used| used.sleeps as f64)),
        working: sampling.map(|found| found.working.clone()).unwrap_or_default(),
        wall_seconds: mean(all.iter().map(|used| used.wall_seconds)),
        timed_seconds: measured.plain.timings.pass_seconds(side),
        cores_used: cpu_seconds.map(|cpu| cpu / all.iter().map(|u| u.wall_seconds).sum::<f64>()),
        peak_bytes: peaks.chain(profile.map(|profile| profile.peak_bytes)).max().flatten(),
        mean_parallelism: runnable.map(|steps| mean(steps.iter().copied())),
        profile: profile.cloned(),
        drained_bytes: all.iter().map(|used| used.drained_bytes).sum::<u64>() / all.len() as u64,
        left_running: all.iter().any(|used| used.left_running),
    })
}

fn tick_seconds(measured: &CellBlocks) -> Option<f64> {
    let samples = || Side::ALL.iter().flat_map(|&side| measured.plain.samples(side));
    let divides = |tick: &f64| {
        samples()
            .map(|sample| sample.seconds / tick)
            .all(|ticks| ticks > 0.5 && (ticks - ticks.round()).abs() < 1e-6)
    };
    [1.0, 0.1, 0.01, 0.001].into_iter().find(divides)
}

fn slow(times: impl Iterator<Item = f64>) -> Option<f64> {
    let mut times: Vec<f64> = times.collect();
    times.sort_by(f64::total_cmp);
    times.get((SLOW_QUANTILE * times.len() as f64) as usize).copied()
}

fn wall_speedup(measured: &CellBlocks) -> Estimate {
    let mut timings = PairedTimes::new(measured.series(), measured.team());
    for &block in &measured.plain.blocks {
        let mut block = block.clone();
        for sample in &mut block.samples {
            sample.seconds = sample.program.as_ref().map_or(sample.seconds, |u| u.wall_seconds);
            sample.program = None;
        }
        timings.add(&block);
    }
    timings.speedup().estimate()
}

/// SMT siblings count once. A CPU outside the topology counts as a core of its own.
fn cores_of(mask: &[u32], topology: Option<&Topology>) -> BTreeSet<Result<u32, u32>> {
    let core = |id: u32| topology.and_then(|all| all.cpu(id)).map(|cpu| cpu.core).ok_or(id);
    mask.iter().copied().map(core).collect()
}

/// Whether the ranks that are confined to some rank's cores have more threads than that.
fn crowded<T: Ord>(cores: &[BTreeSet<T>], threads: u32) -> bool {
    cores.iter().any(|own| {
        cores.iter().filter(|other| other.is_subset(own)).count() * threads as usize > own.len()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_are_crowded_only_where_threads_outnumber_their_cores() {
        // CPUs 4 to 7 are the siblings of 0 to 3.
        let cpu = |id| record::Cpu { id, core: id % 4, package: 0, node: None, kind: 0 };
        let topology = Topology { cpus: (0..8).map(cpu).collect(), caches: Vec::new() };
        let crowded = |masks: &[&[u32]], threads| {
            crowded(
                &Vec::from_iter(masks.iter().map(|mask| cores_of(mask, Some(&topology)))),
                threads,
            )
        };
        assert!(crowded(&[&[0]], 2) && crowded(&[&[0, 4]], 2));
        assert!(crowded(&[&[0], &[0]], 1) && crowded(&[&[0], &[4]], 1));
        assert!(crowded(&[&[0, 1, 2], &[0, 1, 2]], 2));
        assert!(!crowded(&[&[0, 1], &[0, 1]], 1));
        assert!(!crowded(&[&[0, 1, 4, 5], &[2, 3, 6, 7]], 2));
    }
}
