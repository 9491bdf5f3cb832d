use std::path::PathBuf;

use record::{OutputDirectory, OutputError};
use report::fit::messages;
use scaling::fit::{self, FitError, Goal};

use crate::{
    input,
    options::{self, Numbers},
    output::{self, Printer},
    status::{Status, wrong_usage},
};

/// Fit scaling laws to a run or a timing file, forecast, and say how many cores to ask for
#[derive(clap::Args)]
#[command(after_help = "Examples:
  superlin fit times.csv --predict 64,128
  superlin fit times.csv --min-efficiency 80%
  superlin fit times.csv --deadline 2h --price 0.04")]
pub struct Args {
    /// A run folder, or files of timings
    #[arg(value_name = "RUN|FILE", required = true)]
    paths: Vec<PathBuf>,
    /// Processor counts to forecast, such as 64,128 or 32..1024
    #[arg(long, value_name = "LIST")]
    predict: Vec<Numbers>,
    /// Ask for the fastest run that is at least this efficient [default with no other goal: 70%]
    #[arg(long, value_name = "SHARE", value_parser = efficiency)]
    min_efficiency: Option<f64>,
    /// Ask for the cheapest run that ends within this time, such as 90s or 2h
    #[arg(long, value_name = "TIME", value_parser = options::seconds)]
    deadline: Option<f64>,
    /// The price of one core-hour, or node-hour; with no other goal, ask for the least cost x time
    #[arg(long, value_name = "NUMBER", value_parser = price)]
    price: Option<f64>,
    /// Fit only this series; may be repeated
    #[arg(long, value_name = "NAME")]
    series: Vec<String>,
    /// Fit only these sizes
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    size: Vec<u64>,
    /// An hwloc XML file (from `lstopo --of xml`) of the measured machine [default: the run's own]
    #[arg(long, value_name = "FILE")]
    topology: Option<PathBuf>,
    #[command(flatten)]
    plots: PlotFolder,
    #[command(flatten)]
    import: import::Options,
}

/// Where `fit` and `law` put their plots.
#[derive(clap::Args)]
pub struct PlotFolder {
    /// A new or empty folder for the plots [default: under results/; none with --json]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write no plots
    #[arg(long, conflicts_with = "out")]
    no_plot: bool,
}

impl PlotFolder {
    /// `None` if no plots are to be written.
    pub fn select_directory(
        &self,
        command_name: &str,
        printer: Printer,
    ) -> Result<Option<OutputDirectory>, OutputError> {
        let writes_plots = self.out.is_some() || !(self.no_plot || printer.json);
        writes_plots
            .then(|| output::select_directory(self.out.as_deref(), command_name))
            .transpose()
    }
}

/// Above 100% is allowed, since speedup can be superlinear; a bare 70 would be a slip.
fn efficiency(text: &str) -> Result<f64, String> {
    let max_value = if text.contains('%') { 10.0 } else { 2.0 };
    let value = options::fraction(text).filter(|&value| value > 0.0 && value <= max_value);
    value.ok_or("expected an efficiency such as 70% or 0.7".to_owned())
}

fn price(text: &str) -> Result<f64, String> {
    let price = text.trim().parse().ok().filter(|&price: &f64| price > 0.0 && price.is_finite());
    price.ok_or("expected a number above 0 with no currency, such as 0.04".to_owned())
}

pub fn run(args: Args, printer: Printer) -> anyhow::Result<Status> {
    let predict: Vec<f64> = args.predict.iter().flat_map(Numbers::counts).map(f64::from).collect();
    if predict.iter().any(|&count| count > scaling::laws::MAX_PROCESSORS) {
        return Err(wrong_usage("--predict takes counts up to 10 million"));
    }
    let destination = args.plots.select_directory("fit", printer)?;
    let run = input::load_all(&args.paths, &args.import)?;
    let machine = args.topology.as_deref().map(machine::from_file).transpose()?;
    let topology = machine.map(|machine| machine.topology);
    let Args { min_efficiency, deadline: deadline_seconds, price, series, size: sizes, .. } = args;
    let goal = Goal { min_efficiency, deadline_seconds, price };
    let options =
        fit::Options { predict, goal, series, sizes, topology, ..fit::Options::default() };
    let fits = match fit::fit(&run, &options) {
        Err(error @ FitError::NoTimings) => {
            anyhow::bail!("{}: {}", args.paths[0].display(), messages::format_error(&error))
        }
        outcome => outcome.map_err(|error| wrong_usage(messages::format_error(&error)))?,
    };
    output::print(&if printer.json {
        messages::json(&fits)
    } else {
        report::fit::summary(&run, &fits)
    })?;
    fits.warnings.iter().map(messages::warning).for_each(output::warn);
    if let Some(destination) = destination
        && let files @ [_, ..] = &report::fit::render_plots(&fits)[..]
    {
        output::say(format_args!("Wrote plots to {}.", destination.write_files(files)?.display()));
    }
    Ok(Status::Done)
}
