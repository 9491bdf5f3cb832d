mod command;
mod notices;
mod stored_command;
mod teams;

use std::path::Path;

use analysis::sizes::tidy;
use program::{
    CommandRig,
    fill::{mentions, texts},
    identity, named, weak_size,
};
use record::{
    Baseline, Command, Footprint, Formula, Machine, Metric, Plan, Reuse, Scaling, Series, Source,
    Variant,
};

use self::stored_command::StoredCommand;
use crate::{
    measuring::{Recording, show_plan},
    options::{Measuring, Numbers},
    output::Printer,
    status::{Status, wrong_usage},
    stop::STOP,
};

/// Measure your own program over sizes, threads, ranks or copies
///
/// {threads}, {size}, {ranks}, {copy} and {seed} in COMMAND are filled in, as are arithmetic such as
/// {size/ranks}, {tmp}, a directory that is empty for each execution, and {data}, one that lasts for
/// the run. No shell is involved. The program is confined to its CPUs, and
/// OMP_NUM_THREADS and its like are set.
///
/// Without --budget a run takes 25 s, or as long as a label for every cell needs.
#[derive(clap::Args)]
#[command(after_help = r"Examples:
  superlin run --stdin big.txt -- sort --parallel={threads}
  superlin run --sizes 64..2048 --time 'solve time: (\S+)' --bytes '16*n^2' -- ./jacobi {size}
  superlin run --ranks 1,2 --threads 1,2 -- mpirun -n {ranks} --map-by slot:PE={threads} ./app
  superlin run --copies 1,2 --threads 1,2 -- ./app")]
pub struct Args {
    #[command(flatten)]
    measuring: Measuring,
    /// With --like or --resume, run a command that another user stored without asking
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    program: command::Program,
    #[command(flatten)]
    grid: teams::Grid,
    #[command(flatten)]
    problem: Problem,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "The problem")]
struct Problem {
    /// What to call the program in reports [default: its file's name]
    #[arg(long)]
    name: Option<String>,
    /// Bytes that the threads divide among them and reuse, as a formula of the size: 16*n^2
    #[arg(long, value_name = "FORMULA", requires = "sizes")]
    bytes: Option<Formula>,
    /// Further bytes that every thread reads in full
    #[arg(long, value_name = "FORMULA", requires = "bytes")]
    shared_bytes: Option<Formula>,
    /// Operations in the timed part, as a formula of the size: 2*n^3
    #[arg(long, value_name = "FORMULA", requires = "sizes")]
    work: Option<Formula>,
    /// Weak scaling: p processors get the size with p times the --work, or else p times the size
    #[arg(long, requires = "sizes", conflicts_with = "copies")]
    weak: bool,
}

const DEFAULT_BUDGET_SECONDS: f64 = 25.0;
/// Footprints, in capacities of one cache, that two such caches hold.
const OVERFLOWS: [f64; 2] = [1.35, 1.6];
/// No further size is tried for its memory once this share of the budget is spent.
const INFERRING_SHARE: f64 = 0.1;
/// A sample's work is a 64-bit count.
const MOST_WORK: f64 = 1e19;

pub fn run(args: Args, printer: Printer) -> anyhow::Result<Status> {
    let options = &args.measuring;
    let machine = machine::this_machine()?;
    let (mut recording, command) = match &options.resume {
        Some(directory) if options.dry_run => {
            return show_plan(&record::Run::open(directory)?.header.plan, printer);
        }
        Some(directory) => resume_run(&args, directory, &machine)?,
        None => {
            let (plan, command) = plan(&args, &machine)?;
            if options.dry_run {
                return show_plan(&with_command(plan, command), printer);
            }
            let stored =
                stored_command::seal_command(&command, &plan, args.program.publish_command);
            let plan = with_command(plan, stored);
            (Recording::start(options, "run", machine.clone(), plan, |_| Ok(()))?, command)
        }
    };
    let plan = recording.header.plan.clone();
    let completes = options.budget.is_none();
    let mut notices = notices::Notices::new(&plan, completes);
    let mut listener = |event: program::Event| notices.hear(event);
    let mut rig = CommandRig::new(&plan, &command, &machine, &STOP, &mut listener)?;
    let series = &plan.series[0];
    // Shards must agree on their sizes.
    if options.resume.is_none()
        && options.like.is_none()
        && plan.shard.is_none()
        && series.footprint.is_none()
        && series.sizes.len() > 2
    {
        rig.footprint = infer_footprint(&mut rig, &plan);
        for series in recording.header.plan.series.iter_mut().filter(|_| rig.footprint.is_some()) {
            (series.footprint, series.footprint_is_inferred) = (rig.footprint.clone(), true);
            if let Some(given) = &options.sizes {
                series.sizes.extend(overflowing(given, series.footprint.as_ref(), &machine));
                series.sizes.sort_unstable();
                series.sizes.dedup();
            }
        }
        recording.store_header()?;
    }
    recording.finish(&mut rig, completes, printer)
}

fn resume_run(
    args: &Args,
    directory: &Path,
    machine: &Machine,
) -> anyhow::Result<(Recording, Command)> {
    let refuse = |reason: String| wrong_usage(format!("cannot resume: {reason}; start a new run"));
    let run = record::Run::open(directory)?;
    let stored_plan = &run.header.plan;
    let stored = stored_plan.command().ok_or_else(|| {
        wrong_usage("that run is not of a program; use `superlin sweep --resume`")
    })?;
    let whole = StoredCommand::open(stored, stored_plan).map_err(refuse)?;
    whole.check_unchanged(&run, directory).map_err(refuse)?;
    let has_plan_options = args.measuring.shapes_plan()
        || args.program != Default::default()
        || args.grid != Default::default()
        || args.problem != Default::default();
    let requested_plan = if has_plan_options {
        // The user typed the command, so it needs no confirmation.
        let (mut plan, command) = plan(args, machine)?;
        if command != whole.command {
            return Err(refuse("these options give another command than the run's".to_owned()));
        }
        restore_inferred_footprints(&mut plan, stored_plan);
        Some(with_command(plan, stored.clone()))
    } else {
        whole.confirm(args.yes)?;
        None
    };
    let recording = Recording::resume(&args.measuring, directory.into(), machine, requested_plan)?;
    Ok((recording, whole.command))
}

/// Adds what the stored run inferred after its plan was made, so that the two plans compare equal.
fn restore_inferred_footprints(requested_plan: &mut Plan, stored_plan: &Plan) {
    for (requested, stored) in requested_plan.series.iter_mut().zip(&stored_plan.series) {
        if stored.footprint_is_inferred
            && requested.footprint.is_none()
            && requested.sizes.iter().all(|size| stored.sizes.contains(size))
        {
            requested.sizes = stored.sizes.clone();
            requested.footprint = stored.footprint.clone();
            requested.footprint_is_inferred = true;
        }
    }
}

/// Sets what follows from the command.
fn for_command(series: Series, command: &Command) -> Series {
    let counts_work = series.work.is_some() || command.work_from.is_some();
    // A launcher would bind every copy to the same core.
    let copies = !mentions(&command.arguments, "ranks");
    // Times at two sizes compare only per unit of work.
    let share = series.scaling == Scaling::Strong && (counts_work || command.timer_is_rate);
    let controls = [(Variant::Sampled, true), (Variant::Copies, copies), (Variant::Share, share)];
    Series {
        work_unit: counts_work.then(|| "op".to_owned()),
        random_instances: command.work_from.is_some() || mentions(texts(command), "seed"),
        controls: controls
            .into_iter()
            .filter_map(|(variant, can_run)| can_run.then_some(variant))
            .collect(),
        metric: if command.timer_is_rate { Metric::Throughput } else { Metric::Time },
        baseline: Baseline::OneThread,
        ..series
    }
}

/// From the baseline's first executions, smallest first, which every size needs anyway.
fn infer_footprint(rig: &mut CommandRig, plan: &Plan) -> Option<Footprint> {
    let (mut peaks, mut spent) = (Vec::new(), 0.0);
    for &size in &plan.series[0].sizes {
        let (bytes, seconds) = rig.try_size(size)?;
        peaks.extend((bytes > 0).then_some((size, bytes)));
        spent += seconds;
        if spent > INFERRING_SHARE * plan.budget_seconds {
            break;
        }
    }
    analysis::footprint::infer(&peaks)
}

/// Puts a command, or its outline, in the places where a plan shows it.
fn with_command(mut plan: Plan, command: Command) -> Plan {
    if let Some(arguments) = &command.baseline {
        let baseline = Baseline::Separate { name: record::command_line(arguments) };
        plan.series.iter_mut().for_each(|series| series.baseline = baseline.clone());
    }
    Plan { source: Source::Command(Box::new(command)), ..plan }
}

fn for_each_value(series: Series, program: &command::Program) -> Vec<Series> {
    let Some(param) = &program.param else { return vec![series] };
    let name = |value| format!("{}={value}", param.name);
    param
        .values
        .iter()
        .map(|value| Series { name: name(value), param: Some(value.clone()), ..series.clone() })
        .collect()
}

/// With the stored command, unless another is given.
fn like_stored(args: &Args, mut plan: Plan) -> anyhow::Result<(Plan, Command)> {
    let stored = plan
        .command()
        .ok_or_else(|| wrong_usage("that run is not of a program; use `superlin sweep --like`"))?
        .clone();
    if args.grid != Default::default() || args.problem != Default::default() {
        return Err(wrong_usage(
            "--like takes the counts and the problem from the stored run; leave those options out",
        ));
    }
    let command = if args.program.is_given() {
        args.program.command()?
    } else {
        let whole = StoredCommand::open(&stored, &plan).map_err(|cause| {
            wrong_usage(format!(
                "--like: {cause}; give the command after --, or make the run with --publish-command"
            ))
        })?;
        whole.confirm(args.yes || args.measuring.dry_run)?;
        Command { environment: program::environment(), ..whole.command }
    };
    let first = plan.series.first().ok_or_else(|| wrong_usage("that run has no series"))?.clone();
    command::check_placeholders(
        &command,
        !first.sizes.is_empty(),
        plan.teams.iter().any(|team| team.layout.is_none()),
    )?;
    if args.program.is_given() {
        plan.series = for_each_value(Series { param: None, ..first }, &args.program);
    }
    plan.series = plan.series.into_iter().map(|series| for_command(series, &command)).collect();
    Ok((plan, command))
}

/// The command is apart from the plan, which may be published.
fn plan(args: &Args, machine: &Machine) -> anyhow::Result<(Plan, Command)> {
    let options = &args.measuring;
    let (plan, mut command) = match &options.like {
        Some(directory) => like_stored(args, crate::like::plan(directory, options, machine)?)?,
        None => plan_from_options(args, machine)?,
    };
    command::check_values(&command, &plan)?;
    command.allows_copies |= args.program.allow_copies;
    command.fingerprint = identity::compute_fingerprint(&command, &plan);
    Ok((plan, command))
}

fn plan_from_options(args: &Args, machine: &Machine) -> anyhow::Result<(Plan, Command)> {
    let options = &args.measuring;
    let problem = &args.problem;
    let command = args.program.command()?;
    command::check_placeholders(&command, options.sizes.is_some(), args.grid.ranks.is_some())?;
    let teams = args.grid.teams(&options.placement, &command, machine)?;
    let none = "0".parse()?;
    let footprint = problem.bytes.clone().map(|split| Footprint {
        split,
        shared: problem.shared_bytes.clone().unwrap_or(none),
        reuse: Reuse::EveryPass,
    });
    let series = Series {
        name: problem.name.clone().unwrap_or_else(|| named::program_name(&command.arguments)),

        work: problem.work.clone(),
        sizes: options
            .sizes
            .iter()
            .flat_map(|given| sizes(given, footprint.as_ref(), machine))
            .collect(),
        footprint,
        scaling: if problem.weak { Scaling::Weak } else { Scaling::Strong },
        ..Series::default()
    };
    let series = for_command(series, &command);
    let most = teams.iter().map(record::Team::processors).fold(1.0, f64::max);
    series.sizes.iter().try_for_each(|&size| problem.check_formulas(size, most))?;
    let plan = options.plan(Plan {
        source: Source::Command(Box::default()),
        series: for_each_value(series, &args.program),
        teams,
        budget_seconds: DEFAULT_BUDGET_SECONDS,
        ..Plan::default()
    });
    Ok((plan, command))
}

/// A range also gets the sizes that just overflow each cache, where a narrow region would peak.
fn sizes(given: &Numbers, footprint: Option<&Footprint>, machine: &Machine) -> Vec<u64> {
    let mut sizes = given.sizes(footprint);
    sizes.extend(overflowing(given, footprint, machine));
    sizes.sort_unstable();
    sizes.dedup();
    sizes
}

fn overflowing(given: &Numbers, footprint: Option<&Footprint>, machine: &Machine) -> Vec<u64> {
    let caches = footprint.into_iter().flat_map(|footprint| {
        machine.topology.caches.iter().map(move |cache| (footprint, cache.bytes as f64))
    });
    let sizes = caches.flat_map(|(footprint, bytes)| {
        OVERFLOWS.map(|factor| tidy(footprint.size_for(factor * bytes)))
    });
    sizes.filter(|size| given.contains(*size)).collect()
}

impl Problem {
    fn check_formulas(&self, size: u64, processors: f64) -> anyhow::Result<()> {
        let formulas = [
            ("--bytes", &self.bytes, 0.0),
            ("--shared-bytes", &self.shared_bytes, 0.0),
            ("--work", &self.work, 1.0),
        ];
        for (option, formula, least) in formulas {
            let value = formula.as_ref().map_or(least, |formula| formula.at(size as f64));
            if !(least..MOST_WORK / processors).contains(&value) {
                return Err(wrong_usage(format!(
                    "{option} is {value:e} at size {size}; it must lie between {least} and {:.0e}",
                    MOST_WORK / processors
                )));
            }
        }
        let grows = |work: &Formula| {
            let grown = weak_size(Some(work), size, processors);
            grown > size && work.at(grown as f64) > work.at(size as f64)
        };
        if self.weak && !self.work.as_ref().is_none_or(grows) {
            return Err(wrong_usage(format!(
                "--weak finds no size with {processors} times the --work of size {size}; give a formula that grows with n, or larger sizes"
            )));
        }
        Ok(())
    }
}
