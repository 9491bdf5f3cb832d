//! The output of `go test -bench . -cpu 1,2,4`, and benchstat's summary of it.

use std::collections::HashSet;

use regex::regex;

use super::google_benchmark::split_arguments;
use crate::{
    Options,
    table::{Table, Tables},
};

pub fn read(text: &str, _: &Options) -> Option<Tables> {
    regex!(r" (?:ns|time|sec)/op\b").find(text)?;
    // Each result's line, name, time, package, and column in benchstat's table.
    let mut results = Vec::new();
    let mut package = "";
    let mut column_count = 0;
    for (line, text) in (1..).zip(text.lines()) {
        let name = text.split_whitespace().next().unwrap_or_default();
        if let Some(found) = regex!(r"^Benchmark\S*\s+\d+\s+(\S+ ns)/op").captures(text) {
            results.push((line, name, found[1].to_owned(), package, 0));
        } else if let Some(path) = text.strip_prefix("pkg: ") {
            package = path;
        } else if let Some(inputs) = text.strip_prefix(r"name \ time/op") {
            column_count = inputs.split_whitespace().count();
        } else if text.contains('│') || name == "name" {
            column_count = regex!(r" (?:time|sec)/op\b").find_iter(text).count();
        } else if column_count > 0 && !regex!(r"^(?:geomean|\[Geo)").is_match(text) {
            let times = Vec::from_iter(regex!(r" ([\d.]+[nµm]?)s? +±").captures_iter(text));
            // A row with a blank cell does not show which input each time belongs to.
            let suffix = if times.len() == column_count { "s" } else { "s in an unknown column" };
            results.extend(
                (1..)
                    .zip(times)
                    .map(|(n, time)| (line, name, time[1].to_owned() + suffix, package, n)),
            );
        }
    }
    let split_suffix = |name: &'_ str| regex!(r"-\d+$").find(name).map(|suffix| suffix.start());
    let stems: HashSet<_> =
        results.iter().filter_map(|r| Some(&r.1[..split_suffix(r.1)?])).collect();
    let mut table = Table::from_tool("Go benchmarks", "line", ["name", "time"]);
    let added = results.iter().try_for_each(|(line, name, time, package, column)| {
        // Go adds no suffix for one CPU, so `Get/size-8` beside `Get/size-8-2` is a whole name.
        let suffix = split_suffix(name).filter(|_| !stems.contains(name));
        let (name, cpus) =
            suffix.map_or((*name, "1"), |start| (&name[..start], &name[start + 1..]));
        let (family, mut arguments) = split_arguments(name.split('/'));
        let column = column.to_string();
        arguments.extend(
            [("GOMAXPROCS", cpus), ("pkg", package), ("input", &column)]
                .map(|(k, v)| (k.into(), v)),
        );
        table.push(*line, &[&family, time])?;
        arguments.iter().try_for_each(|(name, value)| table.set(name, value))
    });
    (!results.is_empty()).then(|| added.map(|()| vec![table]))
}
