use std::path::PathBuf;

use record::Run;

use crate::{
    input,
    output::{self, Printer},
    status::{Status, wrong_usage},
};

/// Join the shards of a sweep into one run
///
/// The shards must be of one CPU model, build and plan, and each must be given once. They are only
/// read.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  superlin merge big/shard-* --out results/big")]
pub struct Args {
    /// The run folder of each shard
    #[arg(value_name = "SHARD", required = true)]
    shards: Vec<PathBuf>,
    /// A new or empty folder for the run [default: under results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Also take shards that were stopped or are still running, as far as they got
    #[arg(long)]
    unfinished: bool,
}

pub fn run(args: Args, printer: Printer) -> anyhow::Result<Status> {
    let destination = output::select_directory(args.out.as_deref(), "merge")?;
    let (mut shards, mut unfinished, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    for path in &args.shards {
        let folder = input::run_folder(path).unwrap_or(path);
        let run = Run::open(folder)?;
        if run.header.unfinished {
            unfinished.push(folder.display());
        }
        if let Some(cause) =
            analysis::analyse(&run).too_disturbed.as_ref().map(report::words::time_lost)
        {
            warnings.push(format!("{} was too disturbed: {cause}", folder.display()));
        }
        shards.push((folder.to_owned(), run));
    }
    let run = record::merge(shards).map_err(wrong_usage)?;
    if !unfinished.is_empty() {
        let problem = format!("{} did not finish", report::text::list(unfinished));
        if !args.unfinished {
            return Err(wrong_usage(format!(
                "{problem}; wait for the job or run it again, or pass --unfinished to take what is there"
            )));
        }
        warnings.push(format!("{problem}, so cells may be missing or unresolved"));
    }
    let findings = analysis::analyse(&run);
    let mut files = report::render_files(&run, &findings);
    files.extend(run.to_files());
    let directory = destination.write_files(&files)?;
    warnings.iter().for_each(output::warn);
    printer.findings(&run, &findings)?;
    output::print_report_path(&directory);
    output::conclude(&run, &findings, None)
}
