//! Opens what `report` and `fit` are given.

use std::path::{Path, PathBuf};

use import::{Candidate, ImportError, LogError};
use record::{
    Run,
    text::{clean, shorten},
};

use crate::{output::say, status::wrong_usage};

/// A run folder, or timing files and logs that together hold one set of runs.
pub fn load_all(paths: &[PathBuf], options: &import::Options) -> anyhow::Result<Run> {
    match paths.iter().find_map(|path| run_folder(path)) {
        Some(folder) if paths.len() == 1 => Ok(Run::open(folder)?),
        Some(folder) => Err(wrong_usage(format!(
            "{} is a folder, and only files are read together; `superlin merge` joins runs",
            clean(&folder.to_string_lossy())
        ))),
        None => import::read(paths, options).map_err(suggest_command),
    }
}

/// Prints the candidate lines of a refusal, and ends it with the user's command plus the options
/// that it asks for.
fn suggest_command(error: import::FileError) -> anyhow::Error {
    let (options, candidates) = match &error.error {
        ImportError::Ambiguous { options, candidates, .. } => (options.clone(), &candidates[..]),
        ImportError::Log(LogError::SeveralMatches(..)) => ("--matches WHICH".to_owned(), &[][..]),
        ImportError::NoTimings(candidates) => (list_placeholders(candidates), &candidates[..]),
        _ => return error.into(),
    };
    if !candidates.is_empty() {
        say("Lines that may hold the values, each with the option that reads it:");
    }
    for Candidate { line, option, pattern, time_unit } in candidates {
        let unit = time_unit.map(|unit| format!(" --time-unit {unit}")).unwrap_or_default();
        let option = record::command_line(&[(*option).to_owned(), pattern.clone()]);
        say(format_args!("  {}\n      {}{unit}", shorten(line, 96), clean(&option)));
    }
    if options.is_empty() {
        return error.into();
    }
    let typed = std::env::args_os().map(|word| clean(&word.to_string_lossy()));
    let words: Vec<String> = typed.chain(options.split_whitespace().map(String::from)).collect();
    let has_placeholder = options.contains(char::is_uppercase);
    let lead = if has_placeholder { "Fill in the capitals and run" } else { "If that is so, run" };
    anyhow::anyhow!("{error} {lead}: {}", record::command_line(&words))
}

/// The options of the first count and the first measurement among `candidates`, unless the user
/// gave them. Only the user can tell which line is right, so no pattern is filled in.
fn list_placeholders(candidates: &[Candidate]) -> String {
    let count = candidates.iter().find(|c| matches!(c.option, "--threads-from" | "--ranks-from"));
    let measurement = candidates.iter().find(|candidate| candidate.is_measurement());
    let options = [measurement.map_or("--time", |c| c.option), count.map_or("", |c| c.option)];
    let is_given = |option: &str| {
        std::env::args_os().any(|word| word.to_string_lossy().split('=').next() == Some(option))
    };
    let missing = options.into_iter().filter(|option| !option.is_empty() && !is_given(option));
    let placeholders = missing.map(|option| format!("{option} PATTERN"));
    if candidates.is_empty() { String::new() } else { Vec::from_iter(placeholders).join(" ") }
}

/// The folder itself, or the one that holds a run's own file.
pub fn run_folder(path: &Path) -> Option<&Path> {
    let own_file = path.ends_with(record::HEADER_FILE) || path.ends_with(record::BLOCKS_FILE);
    let beside =
        path.parent().filter(|folder| own_file && folder.join(record::BLOCKS_FILE).exists());
    beside.or(path.is_dir().then_some(path))
}
