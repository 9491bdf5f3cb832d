use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use analysis::{
    Curve,
    compare::{GateVerdict, Guarded, Subject},
};
use machine::Layouts;
use record::{Header, Layout, Machine, Origin, Plan, Run, Series, Team};

use crate::{
    input,
    options::{self, Numbers},
    output::{self, Printer},
    status::{Status, wrong_usage},
};

/// Set machines, builds or days side by side
///
/// Every run is compared with the first. An hwloc XML file stands in for a machine that you do not
/// have; its regions are predicted, and marked so.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  superlin compare results/intel results/amd
  superlin compare results/amd xeon.xml --series matvec
  superlin compare nodes/*/
  superlin compare results/main results/branch --fail-on efficiency,rate")]
pub struct Args {
    /// Run folders, or topology files from `lstopo --of xml`; or with --fail-on one run with --param
    #[arg(value_name = "RUN|FILE", required = true)]
    paths: Vec<PathBuf>,
    /// A ratio this close to 1 counts as equal, and such an efficiency as linear
    #[arg(long, value_name = "SHARE", value_parser = options::share, default_value = "5%")]
    tolerance: f64,
    /// Only these kernels or programs [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    series: Vec<String>,
    /// Only these thread counts [default: all; for a topology file, those of the runs]
    #[arg(long, value_name = "LIST")]
    threads: Option<Numbers>,
    /// Exit with 4 if efficiency or rate is shown to be lower, and with 3 if a loss is not ruled out
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    fail_on: Vec<Guarded>,
    /// Also list every cell
    #[arg(long, conflicts_with = "json")]
    cells: bool,
    /// A new or empty folder for the page and the plots [default: under results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the comparison, and write no files
    #[arg(long, conflicts_with = "out")]
    no_report: bool,
}

pub fn run(args: Args, printer: Printer) -> anyhow::Result<Status> {
    let destination = (!args.no_report && args.paths.len() > 1)
        .then(|| output::select_directory(args.out.as_deref(), "compare"))
        .transpose()?;
    let subjects = subjects(&args)?;
    let has_variants = |only: &Subject| {
        only.header.plan.series.iter().filter(|series| series.param.is_some()).count() > 1
    };
    if subjects.len() < 2 && (args.fail_on.is_empty() || !subjects.iter().all(has_variants)) {
        return Err(wrong_usage(
            "give two or more runs, or --fail-on and one run that was made with --param",
        ));
    }
    let out = args.out.as_ref().map(std::path::absolute).transpose()?.unwrap_or_default();
    let reference = out.ancestors().any(|path| path.ends_with("results/reference"));
    let mut machines = subjects.iter().filter_map(|subject| subject.header.machine.as_ref());
    if reference && machines.any(|machine| machine.origin != Origin::Measured) {
        return Err(wrong_usage("results/reference holds only measurements; choose another --out"));
    }
    let comparison = analysis::compare::compare(subjects, args.tolerance);
    let gate = args.fail_on.first().map(|_| analysis::compare::gate(&comparison, &args.fail_on));
    let verdict = gate.as_ref().map(|gate| report::compare::gate_summary(gate, args.tolerance));
    output::print(&match printer.json {
        true => report::compare::json(&comparison, gate.as_ref()),
        false if comparison.runs.len() == 1 => verdict.unwrap_or_default(),
        false if printer.details || args.cells => {
            report::compare::details(&comparison, args.cells) + &verdict.unwrap_or_default()
        }
        false => report::compare::summary(&comparison) + &verdict.unwrap_or_default(),
    })?;
    if let Some(destination) = destination {
        let files = report::compare::render_files(&comparison, gate.as_ref());
        let page = destination.write_files(&files)?.join("compare.html");
        output::say(format_args!("Wrote {}, with plots and JSON beside it.", page.display()));
    }
    let disturbed = comparison.runs.iter().filter(|run| run.too_disturbed.is_some()).count();
    let hopeless = disturbed > 0 && comparison.runs.len() - disturbed < 2;
    Ok(match gate.map(|gate| gate.verdict) {
        Some(GateVerdict::Regressed) => Status::Regressed,
        Some(GateVerdict::Undecided) => Status::TooDisturbed,
        _ if hopeless => Status::TooDisturbed,
        _ => Status::Done,
    })
}

/// In the order given. The runs are read first, since they say what to predict.
fn subjects(args: &Args) -> anyhow::Result<Vec<Subject>> {
    let paths: Vec<&Path> =
        args.paths.iter().map(|path| input::run_folder(path).unwrap_or(path)).collect();
    let (mut subjects, mut files) = (Vec::new(), Vec::new());
    for (at, (path, name)) in paths.iter().zip(names(&paths)?).enumerate() {
        if path.is_file() {
            files.push((at, name.trim_end_matches(".xml").to_owned(), topology(path)?));
        } else {
            let mut run = Run::open(path)?;
            run.header.plan.tolerance = args.tolerance;
            subjects.push(Subject::measured(name, run));
        }
    }
    let plans = || subjects.iter().map(|subject| &subject.header.plan);
    let mut series: Vec<Series> = plans().flat_map(|plan| plan.series.clone()).collect();
    if subjects.is_empty() {
        series.extend(kernels::all().iter().map(|kernel| kernel.describe()));
    }
    let mut known = BTreeSet::new();
    series.retain(|series| known.insert(series.name.clone()));
    if let Some(unknown) = args.series.iter().find(|name| !known.contains(*name)) {
        let known = report::text::clean(&report::text::list(known));
        return Err(wrong_usage(format!("--series: no run has {unknown:?}; there are {known}")));
    }
    let asked = args.threads.as_ref().map(Numbers::counts);
    let measured: Vec<Team> = plans().flat_map(|plan| plan.teams.clone()).collect();
    for (at, name, machine) in files {
        let teams = teams(&machine, &measured, asked.as_deref())?;
        let plan = Plan { series: series.clone(), teams, ..Plan::default() };
        let header = Header { machine: Some(machine), ..Header::new(plan) };
        subjects.insert(at, Subject::predicted(name, header));
    }
    let teams = || subjects.iter().flat_map(|subject| &subject.header.plan.teams);
    if asked.as_ref().is_some_and(|asked| !teams().any(|team| asked.contains(&team.threads))) {
        let counts = report::text::list(BTreeSet::from_iter(teams().map(|team| team.threads)));
        return Err(wrong_usage(format!(
            "--threads: no run has such a team; choose from [{counts}]"
        )));
    }
    let wanted = |curve: &Curve| {
        (args.series.is_empty() || args.series.contains(&curve.series))
            && asked.as_ref().is_none_or(|asked| asked.contains(&curve.threads))
    };
    subjects.iter_mut().for_each(|subject| subject.retain(wanted));
    Ok(subjects)
}

fn topology(file: &Path) -> anyhow::Result<Machine> {
    machine::from_file(file).map_err(|error| match file.extension() {
        Some(extension) if extension == "xml" => error.into(),
        _ => wrong_usage(format!(
            "{} is neither a run folder nor a topology from `lstopo --of xml`; for a file of \
             timings use `superlin report`",
            file.display()
        )),
    })
}

/// A topology's teams: of the sizes asked for or measured, as far as it has the cores.
fn teams(machine: &Machine, measured: &[Team], asked: Option<&[u32]>) -> anyhow::Result<Vec<Team>> {
    let layouts = Layouts::new(&machine.topology);
    let mut counts: BTreeSet<u32> = match asked {
        Some(asked) => asked.iter().copied().collect(),
        None => measured.iter().map(|team| team.threads).collect(),
    };
    counts
        .retain(|&count| (2..=layouts.get_max_threads(Layout::Tight)).contains(&(count as usize)));
    let counts = Vec::from_iter(counts);
    let counts = Some(counts.as_slice()).filter(|counts| !counts.is_empty());
    Ok(layouts.teams(&[Layout::Tight, Layout::Loose], counts)?)
}

/// The last parts of the paths, as few as tell them apart, since the page may be published.
fn names(paths: &[&Path]) -> anyhow::Result<Vec<String>> {
    let mut whole: Vec<PathBuf> = Vec::new();
    for path in paths {
        let shown = path.display();
        let real = path.canonicalize().map_err(|cause| {
            anyhow::anyhow!("cannot read {shown}: {cause}; give a run folder or a topology file")
        })?;
        if whole.contains(&real) {
            return Err(wrong_usage(format!("{shown} is given twice; give each run once")));
        }
        whole.push(real);
    }
    let name = |path: &PathBuf| {
        let parts = Vec::from_iter(path);
        let mut tails = (0..parts.len()).rev().map(|from| PathBuf::from_iter(&parts[from..]));
        let unique = tails.find(|tail| whole.iter().filter(|p| p.ends_with(tail)).count() == 1);
        unique.as_ref().unwrap_or(path).display().to_string()
    };
    Ok(whole.iter().map(name).collect())
}
