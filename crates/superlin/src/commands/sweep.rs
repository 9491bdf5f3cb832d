use kernel::AnyKernel;
use measure::KernelBackend;
use planner::default_plan;
use record::{Baseline, Machine, Pages, Plan, Series, Source};

use crate::{
    idle,
    measuring::{Recording, show_plan},
    memory::Room,
    options::{Measuring, chosen_kernels},
    output::{self, Printer},
    probe,
    status::{Status, wrong_usage},
};

/// Measure built-in kernels over sizes, thread counts and layouts
///
/// By default the sizes lie around this machine's caches, and the budget is 55 s for each team of
/// threads, up to 9 minutes.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  superlin sweep
  superlin sweep matvec --sizes 64..4096 --threads 2,4 --budget 20s
  superlin sweep --resume results/20270104T120000Z-sweep")]
pub struct Args {
    /// Kernels to measure [default: all]
    #[arg(value_name = "KERNEL")]
    kernels: Vec<String>,
    #[command(flatten)]
    measuring: Measuring,
    /// Page size of both sides: small or huge [default: small]
    #[arg(long, value_name = "SIZE")]
    pages: Option<Pages>,
    /// Run the baseline on this CPU only, such as a slower kind of core
    #[arg(long, value_name = "CPU", conflicts_with = "like")]
    baseline_cpu: Option<u32>,
}

/// The probe takes some seconds, so shorter sweeps go without it.
const LEAST_PROBED_BUDGET: f64 = 30.0;

pub fn with_kernels(
    offered: Vec<Box<dyn AnyKernel>>,
    args: Args,
    printer: Printer,
) -> anyhow::Result<Status> {
    let (kernels, options) = (chosen_kernels(offered, &args.kernels)?, &args.measuring);
    let mut machine = machine::without_counters()?;
    let shaped = options.shapes_plan()
        || !args.kernels.is_empty()
        || args.pages.is_some()
        || args.baseline_cpu.is_some();
    let mut recording = match &options.resume {
        Some(folder) if options.dry_run => {
            return show_plan(&record::Run::open(folder)?.header.plan, printer);
        }
        None if options.dry_run => return show_plan(&plan(&kernels, &args, &machine)?, printer),
        Some(folder) => {
            let asked = shaped.then(|| plan(&kernels, &args, &machine)).transpose()?;
            let recording = Recording::resume(options, folder.clone(), &machine, asked)?;
            machine = recording.header.machine.clone().unwrap_or(machine);
            machine::counters::make_room(&mut machine, recording.header.plan.cpus().len());
            recording
        }
        None => {
            let plan = plan(&kernels, &args, &machine)?;
            Recording::start(options, "sweep", machine.clone(), plan, |header| {
                machine.counters = machine::counters::discover(&machine)?;
                machine::counters::make_room(&mut machine, header.plan.cpus().len());
                header.machine = Some(machine.clone());
                Ok(())
            })?
        }
    };
    let plan = recording.header.plan.clone();
    if plan.source != Source::Kernels {
        return Err(wrong_usage("that run is of a program; go on with `superlin run --resume`"));
    }
    let names: Vec<String> = plan.series.iter().map(|series| series.name.clone()).collect();
    let kernels = chosen_kernels(kernels, &names)?;
    // Counted misses become time only by the probe's cost of a miss.
    let is_needed = options.sizes.is_none()
        || recording.header.machine.iter().any(|machine| !machine.counters.events.is_empty());
    let with_caches = plan.budget_seconds >= LEAST_PROBED_BUDGET && is_needed;
    recording.probe(|header| probe::for_sweep(header, with_caches))?;
    recording.finish(&mut KernelBackend::new(&kernels, &plan, &machine)?, false, printer)
}

fn plan(kernels: &[Box<dyn AnyKernel>], args: &Args, machine: &Machine) -> anyhow::Result<Plan> {
    if let Some(folder) = &args.measuring.like {
        return like_stored(
            crate::like::plan(folder, &args.measuring, machine)?,
            kernels,
            args,
            machine,
        );
    }
    let taken_cpus = idle::taken_cpus(&args.measuring, machine)?;
    let teams = idle::teams(&args.measuring.placement, machine, &taken_cpus)?;
    let mut plan = args.measuring.plan(Plan {
        budget_seconds: default_plan::get_budget_seconds(teams.len()),
        teams,
        taken_cpus,
        refine: true,
        pages: args.pages.unwrap_or_default(),
        ..Plan::default()
    });
    let baseline = match args.baseline_cpu {
        Some(cpu) if machine.topology.cpu(cpu).is_none() => {
            return Err(wrong_usage(format!(
                "--baseline-cpu {cpu} is not among the CPUs that may be used; see `superlin machine`"
            )));
        }
        Some(cpu) => Baseline::Cpu { cpu },
        None => Baseline::OneThread,
    };
    let room = Room::for_plan(&plan, machine)?;
    plan.series = kernels.iter().map(|kernel| kernel.describe()).collect();
    match &args.measuring.sizes {
        Some(sizes) => plan.series.iter_mut().for_each(|series| {
            series.size_by_team = None;
            series.sizes = sizes.sizes(series.footprint.as_ref());
        }),
        None => default_plan::assign_sizes(&mut plan, &machine.topology),
    }
    for (kernel, series) in kernels.iter().zip(std::mem::take(&mut plan.series)) {
        match check_sizes(&**kernel, series, &args.measuring, &room) {
            Ok(series) => plan.series.push(Series { baseline: baseline.clone(), ..series }),
            // The other kernels of a default sweep can still run.
            Err(refusal)
                if args.kernels.is_empty()
                    && args.measuring.sizes.is_none()
                    && !plan.series.is_empty() =>
            {
                output::warn(refusal)
            }
            Err(refusal) => return Err(refusal),
        }
    }
    Ok(plan)
}

/// Only the named kernels, if any are.
fn like_stored(
    mut plan: Plan,
    kernels: &[Box<dyn AnyKernel>],
    args: &Args,
    machine: &Machine,
) -> anyhow::Result<Plan> {
    if plan.source != Source::Kernels {
        return Err(wrong_usage("that run is of a program; use `superlin run --like`"));
    }
    let offered = Vec::from_iter(kernels.iter().map(|kernel| kernel.describe()));
    let lacking =
        plan.series.iter().find(|stored| offered.iter().all(|own| own.name != stored.name));
    if let Some(stored) = lacking.filter(|_| args.kernels.is_empty()) {
        return Err(wrong_usage(format!(
            "that run has the kernel {:?}, which this build lacks; name those to measure",
            stored.name
        )));
    }
    let series = offered.into_iter().filter_map(|own| {
        let Series { sizes, size_by_team, max_size_by_team, baseline, .. } =
            plan.series.iter().find(|stored| stored.name == own.name)?.clone();
        Some(Series { sizes, size_by_team, max_size_by_team, baseline, ..own })
    });
    (plan.series, plan.pages) = (series.collect(), args.pages.unwrap_or(plan.pages));
    // The stored limits are by team, and this machine may have other teams.
    let has_stale_limits = |&index: &usize| {
        ![0, plan.teams.len()].contains(&plan.series[index].max_size_by_team.len())
    };
    let stale = Vec::from_iter((0..plan.series.len()).filter(has_stale_limits));
    default_plan::limit_sizes(&mut plan, &machine.topology, &stale);
    if plan.series.is_empty() {
        Err(wrong_usage("that run has none of these kernels"))
    } else {
        Ok(plan)
    }
}

/// A size that the user asked for must fit; a default one that does not is left out.
fn check_sizes(
    kernel: &dyn AnyKernel,
    mut series: Series,
    options: &Measuring,
    room: &Room,
) -> anyhow::Result<Series> {
    let mut sizes = std::mem::take(&mut series.sizes);
    let name = &series.name;
    let fits = |size: u64| match room.require(kernel, size) {
        _ if size > kernel.most_size() => {
            Err(format!("{name} takes sizes up to {}", kernel.most_size()))
        }
        outcome => outcome.map_err(|lack| format!("{name} at size {size} {lack}")),
    };
    if let Some(refusal) = sizes.iter().find_map(|&size| fits(size).err()) {
        sizes.retain(|&size| fits(size).is_ok());
        if options.sizes.is_some() {
            return Err(wrong_usage(format!("{refusal}; lower --sizes")));
        } else if sizes.is_empty() {
            return Err(wrong_usage(format!("{refusal}, so it cannot run; free memory")));
        }
        output::warn(format_args!(
            "{refusal}, so it and larger ones are left out; free memory to include them"
        ));
    }
    if sizes.is_empty() {
        return Err(wrong_usage(format!(
            "{name} declares neither sizes nor a footprint; give --sizes"
        )));
    }
    Ok(Series { sizes, ..series })
}
