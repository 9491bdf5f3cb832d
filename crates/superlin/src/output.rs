//! Results go to stdout, and everything else to stderr.

use std::{
    io::{self, Write},
    path::Path,
    time::SystemTime,
};

use analysis::Findings;
use anyhow::Context;
use record::{OutputDirectory, OutputError, Run};

use crate::{status::Status, thread_pool::run_in_thread_pool};

#[derive(Clone, Copy, clap::Args)]
pub struct Printer {
    /// Print one JSON document in place of text
    #[arg(long, global = true)]
    pub json: bool,
    /// Print all that stands behind the one-screen answer
    #[arg(long, global = true)]
    pub details: bool,
}

impl Printer {
    /// Prints `document` or `text`, whichever was asked for.
    pub fn show(
        self,
        document: &impl serde::Serialize,
        text: impl FnOnce() -> String,
    ) -> anyhow::Result<()> {
        print(&if self.json { serde_json::to_string_pretty(document)? } else { text() })
    }

    pub fn findings(self, run: &Run, findings: &Findings) -> anyhow::Result<()> {
        print(&match self {
            Self { json: true, .. } => {
                warn_of(findings);
                report::json(run, findings)
            }
            Self { details: true, .. } => report::details(run, findings),
            _ => report::summary(run, findings),
        })
    }
}

pub fn print(text: &str) -> anyhow::Result<()> {
    to_stdout(|stdout| writeln!(stdout, "{}", text.trim_end()))
}

/// A reader that stops early, such as `head`, is no error.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut stdout = io::BufWriter::new(io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to stdout"),
    }
}

/// Progress, warnings and errors. A closed or full stderr must not end a sweep.
pub fn say(message: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

pub fn warn(message: impl std::fmt::Display) {
    say(format_args!("warning: {message}"));
}

/// For output that is no summary, and so has no place for them.
pub fn warn_of(findings: &Findings) {
    findings.warnings.iter().map(report::words::warning).for_each(warn);
}

/// Replaces the report in `run_directory` if there is one, and returns the run's exit status.
pub fn conclude(
    run: &Run,
    findings: &Findings,
    run_directory: Option<&Path>,
) -> anyhow::Result<Status> {
    if let Some(directory) = run_directory {
        run_in_thread_pool(|| report::write_folder(run, findings, directory))?;
        print_report_path(directory);
    }
    Ok(match (&findings.too_disturbed, findings.failed.is_empty()) {
        (_, false) => Status::Failed,
        (Some(_), _) => Status::TooDisturbed,
        _ => Status::Done,
    })
}

pub fn timestamp() -> String {
    humantime::format_rfc3339_seconds(SystemTime::now()).to_string()
}

pub fn print_report_path(directory: &Path) {
    let page = directory.join("report.html");
    say(format_args!("Wrote {}, with plots, CSV and JSON beside it.", page.display()));
}

/// The directory of `--out`, or else a new one under `results/`. It is checked, but not yet created.
pub fn select_directory(
    out_option: Option<&Path>,
    command_name: &str,
) -> Result<OutputDirectory, OutputError> {
    let directory = match out_option {
        Some(path) => OutputDirectory::New(path.to_owned()),
        None => {
            let name = format!("{}-{command_name}", timestamp().replace(['-', ':'], ""));
            OutputDirectory::Numbered(Path::new("results").join(name))
        }
    };
    directory.check_writable()?;
    Ok(directory)
}
