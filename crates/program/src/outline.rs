//! What a run folder, which may be published, shows of a command.
//!
//! No rule finds every secret in free text. So nothing is searched for: all is hidden but what is
//! known to be harmless.

use std::sync::LazyLock;

use record::{Command, HIDDEN};
use regex::Regex;

use crate::{fill::placeholders, named};

/// Options of launchers that say how the ranks were bound, and their values.
const BINDING_WORDS: [&str; 13] = [
    "-np",
    "--map-by",
    "-map-by",
    "--bind-to",
    "-bind-to",
    "core",
    "core:",
    "socket",
    "numa",
    "none",
    "slot:PE=",
    "--hint=nomultithread",
    "--cpu-bind=cores",
];
/// What the values of OpenMP's variables are made of, besides small numbers.
const SETTING_WORDS: [&str; 31] = [
    "true",
    "false",
    "close",
    "spread",
    "master",
    "primary",
    "threads",
    "cores",
    "sockets",
    "ll",
    "caches",
    "numa",
    "domains",
    "active",
    "passive",
    "static",
    "dynamic",
    "guided",
    "auto",
    "infinite",
    "compact",
    "scatter",
    "balanced",
    "granularity",
    "fine",
    "core",
    "none",
    "c",
    "s",
    "t",
    "k",
];

/// A one-letter option, or a number too short to be a PIN or an address.
static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(-[A-Za-z]?|-?([0-9]{1,3}|[0-9]\.[0-9]{1,2}|[0-9]e[0-9]))?$")
        .expect("the pattern is valid")
});

/// `name` is the program's in reports. A file's name shows only if it is that.
pub fn of(command: &Command, name: &str) -> Command {
    let hidden = |text: &Option<String>| text.as_ref().map(|text| word(text));
    let variables = command.environment.iter().map(|(name, value)| (name.clone(), setting(value)));
    let outline = Command {
        arguments: words(&command.arguments, name),
        baseline: command.baseline.as_ref().map(|arguments| words(arguments, name)),
        environment: variables.collect(),
        timer: command.timer.as_ref().map(|_| HIDDEN.to_owned()),
        work_from: command.work_from.as_ref().map(|_| HIDDEN.to_owned()),
        setup_once: hidden(&command.setup_once),
        setup: hidden(&command.setup),
        prepare: hidden(&command.prepare),
        check: hidden(&command.check),
        stdin: hidden(&command.stdin),
        // Spelled out, so that whoever adds a field decides whether it may be published.
        timer_is_rate: command.timer_is_rate,
        time_unit: command.time_unit,
        several: command.several,
        accepted_statuses: command.accepted_statuses.clone(),
        timeout_seconds: command.timeout_seconds,
        allows_copies: command.allows_copies,
        fingerprint: command.fingerprint.clone(),
        is_outline: false,
        sealed: None,
    };
    Command { is_outline: outline != *command, ..outline }
}

fn words(arguments: &[String], name: &str) -> Vec<String> {
    let chain = named::chain(arguments);
    let shown = arguments.iter().enumerate().map(|(at, argument)| match named::wrapper(argument) {
        Some(wrapper) if chain.contains(&at) => wrapper.to_owned(),
        _ if argument.strip_prefix("./") == Some(name) => argument.clone(),
        _ if named::file_name(argument) == name => name.to_owned(),
        _ => word(argument),
    });
    shown.collect()
}

/// Its placeholders, and what lies between them if that is harmless.
fn word(text: &str) -> String {
    let between = |text: &str| {
        if HARMLESS.is_match(text) || BINDING_WORDS.contains(&text) || text == "/" {
            text
        } else {
            HIDDEN
        }
        .to_owned()
    };
    let (mut shown, mut done) = (String::new(), 0);
    for (place, _) in placeholders(text) {
        shown = shown + &between(&text[done..place.start]) + &text[place.clone()];
        done = place.end;
    }
    shown + &between(&text[done..])
}

fn setting(value: &str) -> String {
    let lower = value.to_lowercase();
    let mut words = lower.split(|c: char| c.is_ascii_digit() || "{}(),:=_- ".contains(c));
    let mut numbers = lower.split(|c: char| !c.is_ascii_digit());
    let known = words.all(|word| word.is_empty() || SETTING_WORDS.contains(&word))
        && numbers.all(|number| number.trim_end_matches('0').len() <= 3);
    if known { value } else { HIDDEN }.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(line: &str) -> Command {
        of(
            &Command { arguments: line.split(' ').map(Into::into).collect(), ..Command::default() },
            "app",
        )
    }

    #[test]
    fn only_the_name_placeholders_and_harmless_words_show() {
        let line = "/opt/ann/mpirun -n {ranks} -H node7 --map-by slot:PE={threads} /home/ann/app 172 4821 10.0.0.1 -phunter2 --in={data}/x";
        assert_eq!(
            outline(line).arguments.join(" "),
            "mpirun -n {ranks} -H … --map-by slot:PE={threads} app 172 … … … …{data}…"
        );
        assert!(outline(line).is_outline && !outline("./app {size} 0.2").is_outline);
        assert_eq!(
            ["{0:4},{4:4}", "dynamic,64", "hunter2"].map(setting),
            ["{0:4},{4:4}", "dynamic,64", "…"]
        );
    }
}
