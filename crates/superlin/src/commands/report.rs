use std::path::{Path, PathBuf};

use report::Export;

use crate::{
    input, options,
    output::{self, Printer},
    status::Status,
};

/// Label, explain and plot a saved run or a timing file
///
/// A run's report is made again from its raw samples, and written into its folder.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  superlin report results/20270104T120000Z-sweep --cells
  superlin report results/20270104T120000Z-sweep --format latex > table.tex
  superlin report times.csv")]
pub struct Args {
    /// A run folder, or a file of timings
    #[arg(value_name = "RUN|FILE", required = true)]
    paths: Vec<PathBuf>,
    /// An efficiency this close to 1 counts as linear [default: the run's, or 5%]
    #[arg(long, value_name = "SHARE", value_parser = options::share)]
    tolerance: Option<f64>,
    /// Also list every cell
    #[arg(long, conflicts_with_all = ["format", "json"])]
    cells: bool,
    /// Print only a table, and write no files: csv, markdown, latex or samples
    #[arg(long, value_name = "FORMAT", conflicts_with_all = ["out", "json"])]
    format: Option<Export>,
    /// A new or empty folder for the plots and the page [default: the run's, or under results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    import: import::Options,
}

pub fn run(args: Args, printer: Printer) -> anyhow::Result<Status> {
    let is_output = |directory: &&Path| {
        let resolved = directory.join(".").canonicalize().ok();
        args.out.as_ref().is_none_or(|out| out.canonicalize().ok() == resolved)
    };
    let run_directory = input::run_folder(&args.paths[0]).filter(is_output);
    let new_directory = (run_directory.is_none() && args.format.is_none())
        .then(|| output::select_directory(args.out.as_deref(), "report"))
        .transpose()?;
    let mut run = input::load_all(&args.paths, &args.import)?;
    run.header.plan.tolerance = args.tolerance.unwrap_or(run.header.plan.tolerance);
    let findings = analysis::analyse(&run);
    if let Some(format) = args.format {
        output::to_stdout(|stdout| report::export(&run, &findings, format, stdout))?;
        output::warn_of(&findings);
        if let record::Source::Imported { notes, .. } = &run.header.plan.source {
            notes.iter().map(|note| report::text::clean(note)).for_each(output::say);
        }
        return output::conclude(&run, &findings, None);
    }
    printer.findings(&run, &findings)?;
    if args.cells {
        output::print(&format!("\n{}", report::cells_table(&run, &findings)))?;
    }
    if let Some(destination) = new_directory {
        output::print_report_path(
            &destination.write_files(&report::render_files(&run, &findings))?,
        );
    }
    output::conclude(&run, &findings, run_directory)
}
