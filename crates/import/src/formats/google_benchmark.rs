//! Google Benchmark's `--benchmark_format=json` and `--benchmark_out`.

use std::collections::HashSet;

use readout::parse_time_unit;
use regex::regex;
use serde::Deserialize;
use serde_json::Value;

use super::json;
use crate::{
    ImportError, Options, Result,
    column_names::classify,
    error::quote,
    table::{Table, Tables},
};

/// Parts of a name that say how it was run, not what.
const SETTINGS: &str =
    "iterations repeats min_time min_warmup_time real_time manual_time process_time";

#[derive(Deserialize)]
struct Export {
    #[serde(default)]
    context: Value,
    benchmarks: Vec<Entry>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Entry {
    name: String,
    run_name: Option<String>,
    aggregate_name: Option<String>,
    /// The threads that the library itself started.
    threads: Option<f64>,
    /// A user's counter called `threads`.
    counted_threads: Option<f64>,
    real_time: Value,
    time_unit: String,
    #[serde(alias = "skip_message")]
    error_message: Option<String>,
}

/// The family and the numbers of a name in parts, such as `Sort`, `n:100`, `workers=4` and `8`.
pub fn split_arguments<'a>(
    parts: impl Iterator<Item = &'a str>,
) -> (String, Vec<(String, &'a str)>) {
    let (mut family, mut arguments) = (Vec::new(), Vec::new());
    for part in parts {
        let (key, value) = part.rsplit_once([':', '=', '-']).unwrap_or(("", part));
        if family.is_empty() || value.parse::<u64>().is_err() {
            family.push(part);
        } else {
            let is_new = !key.is_empty() && arguments.iter().all(|(known, _)| known != key);
            let key = if is_new { key.to_owned() } else { format!("arg{}", arguments.len() + 1) };
            arguments.push((key, value));
        }
    }
    (family.join("/"), arguments)
}

/// Before version 1.9 the library divided `real_time` by the threads that it started. Files
/// without a version are older than that.
fn is_divided_by_threads(context: &Value) -> Result<bool> {
    let version = context["library_version"].as_str().unwrap_or("1.0");
    let mut numbers = version.trim_start_matches('v').split('.').map(|part| part.parse().ok());
    match (numbers.next().flatten(), numbers.next().flatten()) {
        (Some(major @ 1_u32..), Some(minor)) => Ok((major, minor) < (1, 9)),
        _ => Err(ImportError::ambiguous(format!(
            "`library_version` is {}, and what `real_time` means with threads changed in 1.9; \
             write the library's version there, such as \"v1.9.1\"",
            quote(version)
        ))),
    }
}

pub fn read(text: &str, _: &Options) -> Option<Tables> {
    // The library writes its own `threads` as an integer, and counters as floats.
    let counter = regex!(r#""threads"(\s*:\s*\d+[.e])"#);
    json::has_keys(text, &["benchmarks"])
        .then(|| tabulate(json::parse(&counter.replace_all(text, "\"counted_threads\"$1"), 1)?))
}

fn tabulate(Export { context, benchmarks }: Export) -> Tables {
    let run_name = |entry: &Entry| entry.run_name.clone().unwrap_or_else(|| entry.name.clone());
    let repeated: HashSet<_> =
        benchmarks.iter().filter(|entry| entry.aggregate_name.is_none()).map(run_name).collect();
    let divided = benchmarks.iter().any(|entry| entry.threads > Some(1.0))
        && is_divided_by_threads(&context)?;
    let format = match divided {
        true => "Google Benchmark's JSON, with `real_time` times the threads as from version 1.9",
        false => "Google Benchmark's JSON",
    };
    let mut table = Table::from_tool(format, "benchmark", ["name", "real_time"]);
    for (location, entry) in (1..).zip(&benchmarks) {
        let (name, started) = (run_name(entry), entry.threads.unwrap_or(1.0));
        let is_redundant = |kind: &String| kind != "median" || repeated.contains(&name);
        if entry.aggregate_name.as_ref().is_some_and(is_redundant) {
            continue;
        }
        let is_setting =
            |part: &&str| SETTINGS.split(' ').any(|key| part.split(':').next() == Some(key));
        let (family, mut arguments) =
            split_arguments(name.split('/').filter(|part| !is_setting(part)));
        let time = json::to_cell(&entry.real_time).parse::<f64>().ok();
        let time = time.zip(parse_time_unit(&entry.time_unit));
        let seconds =
            time.map(|(time, unit)| unit.to_seconds(if divided { time * started } else { time }));
        let cell = match (&entry.error_message, seconds) {
            (None, Some(seconds)) => format!("{seconds:.16e} s"),
            (Some(message), _) => format!("failed: {message}"),
            (None, None) => "failed: no time or no unit".to_owned(),
        };
        table.push(location, &[&family, &cell])?;
        // The count has one column, whatever each benchmark calls it. The library's own comes last.
        let named = arguments.iter().rposition(|(key, _)| classify(key).is_count());
        let count = named
            .map(|index| arguments.remove(index).1.to_owned())
            .or(entry.counted_threads.map(|count| count.to_string()));
        let is_the_count = |value: &str| named.is_none() && count.as_deref() == Some(value);
        if let Some(index) = arguments.iter().rposition(|(_, value)| is_the_count(value)) {
            arguments.remove(index);
        }
        for (key, value) in arguments {
            table.set(if key == "threads" { "argument" } else { &key }, value)?;
        }
        count.map_or(Ok(()), |count| table.set("threads", &count))?;
        table.metadata.weak_series.extend((started > 1.0).then_some(family));
    }
    Ok(vec![table])
}
