//! One file per command.

mod compare;
mod fit;
mod generate;
mod law;
mod machine;
mod merge;
mod predict;
mod report;
mod run;
pub mod sweep;

use crate::{output::Printer, status::Status, thread_pool::run_in_thread_pool};

#[derive(clap::Subcommand)]
pub enum Command {
    Sweep(sweep::Args),
    Run(Box<run::Args>),
    Report(report::Args),
    Fit(fit::Args),
    Compare(compare::Args),
    Merge(merge::Args),
    Predict(predict::Args),
    Machine(machine::Args),
    Generate(generate::Args),
    Law(law::Args),
}

impl Command {
    /// `program` describes the whole command line.
    pub fn run(self, printer: Printer, program: fn() -> clap::Command) -> anyhow::Result<Status> {
        match self {
            Self::Sweep(args) => sweep::with_kernels(kernels::all(), args, printer),
            Self::Run(args) => run::run(*args, printer),
            Self::Report(args) => run_in_thread_pool(|| report::run(args, printer)),
            Self::Fit(args) => run_in_thread_pool(|| fit::run(args, printer)),
            Self::Compare(args) => run_in_thread_pool(|| compare::run(args, printer)),
            Self::Merge(args) => run_in_thread_pool(|| merge::run(args, printer)),
            Self::Law(args) => law::run(args, printer),
            Self::Predict(args) => predict::run(args, printer),
            Self::Generate(args) => generate::run(args, program()),
            Self::Machine(args) => machine::run(args, printer),
        }
    }
}
