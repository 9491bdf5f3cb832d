//! Short, fixed measurements that are not stored as runs of their own.

use std::{
    collections::BTreeSet,
    sync::atomic::Ordering::Relaxed,
    time::{Duration, Instant},
};

use kernel::AnyKernel;
use machine::Layouts;
use measure::{KernelBackend, PinnedThreadPool, Sweep};
use planner::{Goal, Planner};
use record::{
    Block, Header, Layout, Machine, Plan, Probe, ProbedLevel, Run, Series, Team, Variant,
};

use crate::{
    memory::Room,
    options::chosen_kernels,
    output,
    progress::Progress,
    status::{Refusal, Status},
    stop::STOP,
};

const BLOCK_COUNT: usize = 3;
/// The budget of a probe that is no part of a sweep. Only the planner's timeout ends it early.
const UNLIMITED_SECONDS: f64 = 3600.0;
const BARRIERS_SECONDS: f64 = 8.0;
/// The most of a sweep's budget that goes to the caches, and to the barriers.
const CACHES_SHARE: f64 = 0.15;
const BARRIERS_SHARE: f64 = 0.03;

/// The caches as two neighbouring cores find them, and the barrier of each of `teams`.
pub fn machine(machine: &Machine, teams: &[Team]) -> anyhow::Result<Probe> {
    let levels = caches(machine, UNLIMITED_SECONDS, &mut |_| ())?;
    Ok(Probe { levels, barrier_seconds: barriers(machine, teams, BARRIERS_SECONDS)? })
}

/// The same within a sweep's budget. The barriers alone take milliseconds, and a prediction without
/// them is wrong at small sizes.
pub fn for_sweep(header: &Header, with_caches: bool) -> anyhow::Result<Probe> {
    let (plan, machine) = (&header.plan, header.machine.as_ref().expect("a sweep has a machine"));
    let idle = Machine { topology: machine.topology.without(&plan.taken_cpus), ..machine.clone() };
    let probed = if idle.topology.cpus.len() > 1 { &idle } else { machine };
    let mut progress = Progress::new(plan.budget_seconds);
    let show = &mut |block: &Block| progress.show(block.at, || "probing the caches".to_owned());
    let levels = with_caches.then(|| caches(probed, CACHES_SHARE * plan.budget_seconds, show));
    drop(progress);
    let levels = levels.transpose().unwrap_or_else(|cause| {
        if !STOP.load(Relaxed) {
            output::warn(format_args!("the caches were not probed: {cause}"));
        }
        None
    });
    let barrier_seconds = barriers(machine, &plan.teams, BARRIERS_SHARE * plan.budget_seconds)?;
    Ok(Probe { levels: levels.unwrap_or_default(), barrier_seconds })
}

fn caches(
    machine: &Machine,
    seconds: f64,
    show: &mut dyn FnMut(&Block),
) -> anyhow::Result<Vec<ProbedLevel>> {
    let layouts = Layouts::new(&machine.topology);
    let pair = layouts.cpus(Layout::Tight, layouts.get_max_threads(Layout::Tight).min(2) as u32)?;
    let stream = chosen_kernels(kernels::all(), &["dot-reused".to_owned()])?;
    let mut header =
        brief(machine, vec![Series { controls: Vec::new(), ..stream[0].describe() }], pair.clone());
    let footprints = analysis::probe::footprints(&header);
    let series = &mut header.plan.series[0];
    let sizes = series
        .footprint
        .iter()
        .flat_map(|footprint| footprints.iter().map(|bytes| footprint.size_for(*bytes)));
    series.sizes = sizes.map(analysis::sizes::tidy).collect();
    let run = measure_briefly(seconds, &stream, header, show)?;
    let pair = PinnedThreadPool::new(&pair)?;
    let plateaus = analysis::probe::plateaus(&run.header);
    let latencies = plateaus
        .iter()
        .map(|bytes| measure::microbenchmarks::measure_load_latency(&pair, *bytes as u64));
    let latencies: Vec<f64> = latencies.collect::<Result<_, _>>()?;
    let caches =
        plateaus.iter().take(plateaus.len().saturating_sub(1)).filter(|_| pair.cpus().len() > 1);
    let handovers: Vec<f64> = caches
        .map(|bytes| measure::microbenchmarks::measure_transfer_latency(&pair, *bytes as u64))
        .collect::<Result<_, _>>()?;
    Ok(analysis::probe::levels(&run, &latencies, &handovers))
}

fn barriers(machine: &Machine, teams: &[Team], seconds: f64) -> Result<Vec<f64>, measure::Error> {
    let each = Duration::from_secs_f64(seconds / teams.len().max(1) as f64);
    let teams: Vec<_> =
        teams.iter().map(|team| PinnedThreadPool::new(&team.cpus)).collect::<Result<_, _>>()?;
    let cost = |team| {
        measure::microbenchmarks::measure_barrier_seconds(team, machine, Instant::now() + each)
    };
    teams.iter().take_while(|_| !STOP.load(Relaxed)).map(cost).collect()
}

/// The header for timing `series` on one team.
pub fn brief(machine: &Machine, series: Vec<Series>, cpus: Vec<u32>) -> Header {
    let teams = vec![Team::pinned(Layout::Tight, cpus)];
    let plan = Plan { series, teams, ..Plan::default() };
    Header { machine: Some(machine.clone()), ..Header::new(plan) }
}

/// Times every cell of `header`, and its L1-resident control if it has one.
pub fn few_blocks_each(kernels: &[Box<dyn AnyKernel>], header: Header) -> anyhow::Result<Run> {
    measure_briefly(UNLIMITED_SECONDS, kernels, header, &mut |_| ())
}

/// If `budget_seconds` end first, one block of each cell is enough.
fn measure_briefly(
    budget_seconds: f64,
    kernels: &[Box<dyn AnyKernel>],
    mut header: Header,
    on_block: &mut dyn FnMut(&Block),
) -> anyhow::Result<Run> {
    header.plan.budget_seconds = budget_seconds;
    for series in &mut header.plan.series {
        series.controls.retain(|variant| *variant == Variant::Twin);
    }
    let plan = &header.plan;
    let machine = header.machine.as_ref().expect("the header of a probe has a machine");
    let room = Room::for_plan(plan, machine)?;
    for cell in plan.cells() {
        room.require(&*kernels[cell.series], cell.size.unwrap_or(0))
            .map_err(|lack| anyhow::anyhow!("streaming past the caches {lack}"))?;
    }
    let mut planner = Planner::new(&header, Goal::BlockCount(BLOCK_COUNT));
    let backend = &mut KernelBackend::new(kernels, plan, machine)?;
    let mut blocks = Vec::new();
    Sweep { plan, topology: &machine.topology, backend, stop: &STOP, setup_seconds: 0.0 }.run(
        &mut blocks,
        |blocks, seconds| planner.get_next_action(blocks, seconds),
        |block| {
            on_block(block);
            Ok(())
        },
    )?;
    let usable = blocks.iter().filter(|block| block.is_usable() && block.variant == Variant::Plain);
    let is_complete =
        BTreeSet::from_iter(usable.map(|block| block.cell)).len() == plan.cells().len();
    match blocks.last().and_then(|block| block.disturbed) {
        _ if is_complete && !STOP.load(Relaxed) => Ok(Run { header, blocks }),
        Some(reason) => Err(Refusal(
            Status::TooDisturbed,
            format!("too disturbed: {}", report::words::disturbance(reason)),
        )
        .into()),
        None => anyhow::bail!("the probe did not fit in its part of the budget; raise --budget"),
    }
}
