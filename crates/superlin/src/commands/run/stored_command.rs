//! A command on its way into a run directory, and back out of it for `--resume` or `--like`.

use std::{
    collections::BTreeSet,
    io::IsTerminal,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use program::{
    fill::{self, PlannedValues},
    identity, named, outline, seal,
};
use record::{BLOCKS_FILE, Command, HEADER_FILE, Plan, Run, command_line};

use crate::{output, status::wrong_usage};

fn list_param_values(plan: &Plan) -> Vec<String> {
    plan.series.iter().filter_map(|series| series.param.clone()).collect()
}

/// What a run directory stores: the command or its redacted form, with the whole of it sealed.
pub fn seal_command(command: &Command, plan: &Plan, is_published: bool) -> Command {
    let visible =
        if is_published { command.clone() } else { outline::of(command, &plan.series[0].name) };
    let key = seal::key_file().and_then(|file| seal::Key::read_or_make(&file));
    if let Err(cause) = &key
        && visible.is_outline
    {
        output::warn(format_args!(
            "--resume will not work, as there is no key to keep the command private with: {cause}; set XDG_STATE_HOME to a writable directory"
        ));
    }
    Command { sealed: key.ok().map(|key| key.seal(command, &list_param_values(plan))), ..visible }
}

/// The whole command of a stored run.
pub struct StoredCommand {
    pub command: Command,
    param_values: Vec<String>,
    /// This user's key sealed both the command and the values of `--param`.
    is_authentic: bool,
}

impl StoredCommand {
    /// `stored` is the command in `plan`.
    pub fn open(stored: &Command, plan: &Plan) -> Result<Self, String> {
        let param_values = list_param_values(plan);
        let key_file = seal::key_file();
        let key = key_file.as_ref().ok().and_then(|file| seal::Key::read(file).ok());
        let unseal = |values| key.as_ref()?.open(stored.sealed.as_ref()?, values);
        let authentic = unseal(&param_values);
        let is_authentic = authentic.is_some();
        // The seal of a format 2 run does not cover the values.
        let command = match authentic.or_else(|| unseal(&[])) {
            Some(command) => command,
            None if !stored.is_outline => Command { sealed: None, ..stored.clone() },
            None if stored.sealed.is_none() => return Err("its command was not kept".to_owned()),
            None => {
                let file = key_file.map_err(|cause| cause.to_string())?;
                let file = file.display();
                return Err(format!("its command is private, and {file} is not the key to it"));
            }
        };
        if command.arguments.is_empty() || command.baseline.as_ref().is_some_and(Vec::is_empty) {
            return Err("the run names no program".to_owned());
        }
        Ok(Self { command, param_values, is_authentic })
    }

    /// Prints everything in it that decides what runs.
    fn show(&self) {
        let command = &self.command;
        let lines = [
            ("--setup-once", command.setup_once.clone()),
            ("--setup", command.setup.clone()),
            ("--prepare", command.prepare.clone()),
            ("--baseline", command.baseline.as_deref().map(command_line)),
            ("--check", command.check.clone()),
            ("--stdin", command.stdin.clone()),
            ("--allow-copies", command.allows_copies.then(String::new)),
            ("{param}", (!self.param_values.is_empty()).then(|| command_line(&self.param_values))),
            ("command", Some(command_line(&command.arguments))),
        ];
        output::say("The stored run starts:");
        for (name, text) in lines {
            let Some(text) = text else { continue };
            let text = report::text::clean(&text.replace('\n', "\\n"));
            output::say(format_args!("  {name:<14} {text}"));
        }
    }

    /// Shows the command. Unless this user stored it, running it needs `--yes` or a confirmation.
    pub fn confirm(&self, has_yes: bool) -> anyhow::Result<()> {
        self.show();
        if self.is_authentic || has_yes {
            return Ok(());
        }
        if !(std::io::stdin().is_terminal() && std::io::stderr().is_terminal()) {
            return Err(wrong_usage(
                "you did not store this command, and there is no terminal to confirm it; read it, and give --yes to run it",
            ));
        }
        output::say("You did not store this command. Run it? [y/N]");
        let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
        let is_confirmed = ["y", "yes"].contains(&answer.trim().to_lowercase().as_str());
        anyhow::ensure!(is_confirmed, "nothing was run");
        Ok(())
    }

    /// An error if resuming would add samples of another program to the run.
    pub fn check_unchanged(&self, run: &Run, directory: &Path) -> Result<(), String> {
        let command = &self.command;
        if command.fingerprint != identity::compute_fingerprint(command, &run.header.plan) {
            Err("the program's file has changed".to_owned())
        } else if let Some(file) = find_modified_file(command, run, directory) {
            Err(format!("{} has changed", report::text::clean(&file.to_string_lossy())))
        } else if command.environment != program::environment() {
            Err("the OpenMP variables differ from those of the run".to_owned())
        } else {
            Ok(())
        }
    }
}

fn read_modified_time(file: &Path) -> Option<SystemTime> {
    file.metadata().and_then(|file| file.modified()).ok()
}

fn estimate_end_time(run: &Run, directory: &Path) -> Option<SystemTime> {
    let header_time = read_modified_time(&directory.join(HEADER_FILE))?;
    let log_time = read_modified_time(&directory.join(BLOCKS_FILE))?;
    if run.header.unfinished && log_time > header_time {
        // A run that was killed had an execution under way, which went on by itself.
        let max_cost = run.blocks.iter().map(|block| block.cost).fold(0.0, f64::max);
        log_time.checked_add(Duration::try_from_secs_f64(2.0 * max_cost).ok()?)
    } else {
        Some(header_time.max(log_time))
    }
}

/// A file that the command names, that the fingerprint does not cover, and that was written after
/// the run. A hash would not do, since some of these files are the program's own output.
fn find_modified_file(command: &Command, run: &Run, directory: &Path) -> Option<PathBuf> {
    let end_time = Some(estimate_end_time(run, directory)?);
    let plan = &run.header.plan;
    let mut texts = BTreeSet::new();
    for (_, values) in PlannedValues::new(plan).iter() {
        texts.extend(fill::texts(command).filter_map(|text| values.fill(text).ok()));
    }
    let code_files = identity::list_code_files(command, plan);
    named::files(&texts).into_iter().find(|file| {
        if code_files.contains(file) {
            command.fingerprint.is_none() && identity::read_change_time(file) > end_time
        } else {
            read_modified_time(file) > end_time
        }
    })
}
