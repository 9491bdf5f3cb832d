use std::collections::BTreeMap;

use clap::{Arg, ArgMatches, Command, FromArgMatches};
use report::law::{Evaluation, LawHelp, format_error};
use scaling::laws::{self, LAWS, Law, Parameter};

use super::fit::PlotFolder;
use crate::{
    options::{self, Numbers},
    output::{self, Printer},
    status::{Status, wrong_usage},
};

/// Each law is a subcommand, with its parameters as options.
pub struct Args {
    law: &'static Law,
    parameters: BTreeMap<String, Vec<f64>>,
    shared: Shared,
}

#[derive(clap::Args)]
struct Shared {
    /// p, such as 64, 2,4,8 or 1..256; or processors at each level, such as 4x2 [default: 1..64]
    #[arg(long, visible_alias = "processors", value_name = "LIST", value_delimiter = ',', value_parser = counts)]
    threads: Vec<Counts>,
    #[command(flatten)]
    plots: PlotFolder,
}

/// One or more settings of the processors at each level.
type Counts = Vec<Vec<f64>>;

fn counts(text: &str) -> Result<Counts, String> {
    if text.contains("..") {
        let counts = text.parse::<Numbers>()?.counts();
        return Ok(counts.into_iter().map(|count| vec![count.into()]).collect());
    }
    let levels: Result<_, _> = text.split(['x', 'X']).map(|count| count.trim().parse()).collect();
    Ok(vec![levels.map_err(|_| "expected a count such as 64, 1..256 or 4x2")?])
}

fn option(law_help: &LawHelp, parameter: &Parameter) -> Arg {
    let about = law_help.option(parameter.name);
    let help = match parameter.default {
        Some(default) => format!("{about} [default: {default}]"),
        None => about.to_owned(),
    };
    Arg::new(parameter.name)
        .long(parameter.name)
        .value_name(parameter.symbol)
        .help(help)
        .required(parameter.default.is_none())
        .value_delimiter(parameter.list.then_some(','))
        .allow_hyphen_values(true)
        .value_parser(|text: &str| {
            options::fraction(text).ok_or("expected a number such as 0.05 or 5%")
        })
}

impl clap::Args for Args {
    fn augment_args(command: Command) -> Command {
        let subcommand = |law: &Law| {
            let law_help = LawHelp::from_law(law);
            let options = law.parameters.iter().map(|parameter| option(law_help, parameter));
            let command = Command::new(law.name).args(options);
            Shared::augment_args(command).about(law_help.about).after_help(law_help.formula)
        };
        command
            .about("Evaluate and plot one scaling law for given parameters")
            .after_help("Example:\n  superlin law amdahl --serial 5% --threads 16,64")
            .subcommands(LAWS.iter().map(subcommand))
            .subcommand_value_name("NAME")
            .subcommand_help_heading("Laws")
            .subcommand_required(true)
            .arg_required_else_help(true)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Args {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let (name, matches) = matches.subcommand().expect("a law is required");
        let law = laws::find_by_name(name).expect("every subcommand is a law");
        let given = |parameter: &Parameter| {
            Some((parameter.name.to_owned(), matches.get_many(parameter.name)?.copied().collect()))
        };
        let parameters = law.parameters.iter().filter_map(given).collect();
        Ok(Self { law, parameters, shared: Shared::from_arg_matches(matches)? })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

pub fn run(args: Args, printer: Printer) -> anyhow::Result<Status> {
    let destination = args.shared.plots.select_directory("law", printer)?;
    let evaluation = Evaluation::new(args.law, args.parameters, &args.shared.threads.concat())
        .map_err(|error| wrong_usage(format_error(&error)))?;
    output::print(&if printer.json { evaluation.json() } else { evaluation.summary() })?;
    if let Some(destination) = destination {
        let files = report::render_plot(&evaluation.figure(), args.law.name);
        let png = destination.write_files(&files)?.join(&files[1].path);
        output::say(format_args!("Wrote {}, with an SVG beside it.", png.display()));
    }
    Ok(Status::Done)
}
