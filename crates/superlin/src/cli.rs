//! From arguments to an exit status.

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use kernel::AnyKernel;

use crate::{
    commands::{Command, sweep},
    output::Printer,
    status::Status,
};

/// Finds where parallel speedup is superlinear, shows why, and says how many cores to ask for.
#[derive(Parser)]
#[command(name = "superlin", version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    printer: Printer,
}

const EXAMPLES: &str = "Examples:
  superlin sweep                        every built-in kernel, around this machine's caches
  superlin run --threads 2,4 -- ./app   the same verdict for your own program
  superlin fit times.csv --predict 64   scaling laws on timings that you already have

Exit status: 0 done, 1 failed, 2 wrong usage, 3 too disturbed to conclude,
4 a regression under compare --fail-on.";

/// Sweeps this benchmark's kernels, as `superlin sweep` does.
#[derive(Parser)]
#[command(max_term_width = 100)]
struct Bench {
    #[command(flatten)]
    sweep: sweep::Args,
    #[command(flatten)]
    printer: Printer,
    #[arg(long, hide = true)]
    bench: bool,
}

/// The `superlin` program.
pub fn command_line() -> ExitCode {
    finish(|cli: Cli| cli.command.run(cli.printer, Cli::command))
}

/// The `main` of a benchmark with `harness = false`: sweeps `kernels`, prints the findings and
/// stores the run under `results/`.
///
/// It takes the options of `superlin sweep`, as in `cargo bench -- --sizes 64..4096`. Under
/// `cargo test`, which does not pass `--bench`, it measures nothing.
pub fn bench(kernels: Vec<Box<dyn AnyKernel>>) -> ExitCode {
    if !std::env::args_os().any(|argument| argument == "--bench") {
        crate::output::say("Nothing was measured: run this with `cargo bench`, or pass --bench.");
        return ExitCode::SUCCESS;
    }
    finish(|bench: Bench| sweep::with_kernels(kernels, bench.sweep, bench.printer))
}

fn finish<P: Parser>(run: impl FnOnce(P) -> anyhow::Result<Status>) -> ExitCode {
    let (status, message) = match P::try_parse().map(run) {
        Ok(Ok(status)) => return ExitCode::from(status as u8),
        Ok(Err(error)) => (Status::of(&error), format!("error: {error:#}")),
        Err(help) if !help.to_string().starts_with("error:") => help.exit(),
        // The cause and clap's tip, without the usage that follows them.
        Err(error) => {
            let text = error.to_string();
            let paragraphs = text
                .split("\n\n")
                .take_while(|part| !part.starts_with("Usage:") && !part.starts_with("For more"));
            (Status::WrongUsage, paragraphs.map(str::trim).collect::<Vec<_>>().join("; "))
        }
    };
    crate::output::say(message.lines().map(str::trim).collect::<Vec<_>>().join(" "));
    ExitCode::from(status as u8)
}
