//! Extra-P's text, JSON and JSON Lines input formats.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;

use super::json;
use crate::{
    ImportError, Limit, Options, Result,
    column_names::classify,
    error::{format_list, quote},
    table::{Table, Tables},
};

/// A table for each metric, of which one is read.
#[derive(Default)]
struct Metrics(BTreeMap<String, Table>);

impl Metrics {
    fn add(
        &mut self,
        line: usize,
        [metric, region]: [&str; 2],
        values: &[String],
        names: &[String],
        point: &[String],
    ) -> Result<()> {
        if names.len() != point.len() {
            let cause = format!("each point needs {} values, one for each parameter", names.len());
            return Err(ImportError::at_line(line, cause));
        }
        Limit::Tables.check(self.0.len())?;
        let metric = if metric.is_empty() { "time" } else { metric };
        let new = || Table::from_tool("Extra-P's input", "line", ["region", metric]);
        let table = self.0.entry(metric.to_owned()).or_insert_with(new);
        values.iter().try_for_each(|value| {
            table.push(line, &[region, value])?;
            names.iter().zip(point).try_for_each(|(name, value)| table.set(name, value))
        })
    }
}

pub fn read(text: &str, options: &Options) -> Option<Tables> {
    let keywords: BTreeSet<_> = statements(text).take(20).map(|(_, keyword, _)| keyword).collect();
    let read = match () {
        () if keywords.contains("PARAMETER") && keywords.contains("POINTS") => read_text,
        () if json::has_keys(text.trim_start().lines().next()?, &["params"]) => read_json_lines,
        () if json::has_keys(text, &["parameters", "measurements"])
            && !text.contains("callpath_id") =>
        {
            read_json
        }
        () => return None,
    };
    let mut metrics = Metrics::default();
    Some(read(text, &mut metrics).and_then(|()| choose(metrics.0, options)))
}

/// The metric that the options name, or `time`, or else the only one that is a time or a rate.
fn choose(mut tables: BTreeMap<String, Table>, options: &Options) -> Tables {
    let all = format_list(tables.keys().map(|metric| quote(metric)));
    let requested = options.time_column.iter().chain(&options.throughput_column).next();
    let requested = requested.map(String::as_str).or(tables.contains_key("time").then_some("time"));
    tables.retain(|metric, _| match requested {
        Some(requested) => metric.eq_ignore_ascii_case(requested),
        None => classify(metric).is_measurement(),
    });
    if tables.len() == 1 || all.is_empty() {
        return Ok(tables.into_values().collect());
    }
    let question = format!(
        "cannot tell which of the metrics {all} to read; name one with --time-column or --throughput-column"
    );
    Err(ImportError::suggesting(question, "--time-column METRIC"))
}

/// Each line that is neither empty nor a comment, as its number, keyword and the rest.
fn statements(text: &str) -> impl Iterator<Item = (usize, String, &str)> {
    let lines = (1..).zip(text.lines().map(str::trim));
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).map(|(number, line)| {
        let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        (number, keyword.to_ascii_uppercase(), rest.trim())
    })
}

fn read_text(text: &str, metrics: &mut Metrics) -> Result<()> {
    let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    let (mut names, mut coordinates) = (Vec::new(), Vec::new());
    let (mut metric, mut region, mut lines, mut last_data) = ("", "", 0, 0);
    for (line, keyword, rest) in statements(text).chain([(0, "REGION".to_owned(), "")]) {
        let mut points = coordinates.chunks(names.len().max(1));
        match keyword.as_str() {
            "PARAMETER" if coordinates.is_empty() => names.extend(words(rest)),
            "POINTS" => coordinates.extend(words(&rest.replace(['(', ')'], " "))),
            // DATA lines are matched to points by order, so a missing one would shift the others.
            "METRIC" | "REGION" if lines != 0 && lines != points.len() => {
                let cause = format!(
                    "the region has {lines} DATA lines for {} POINTS; give one for each",
                    points.len()
                );
                return Err(ImportError::at_line(last_data, cause));
            }
            "METRIC" => (metric, lines) = (rest, 0),
            "REGION" => (region, lines) = (rest, 0),
            "DATA" => {
                if let Some(point) = points.nth(lines) {
                    metrics.add(line, [metric, region], &words(rest), &names, point)?;
                }
                (lines, last_data) = (lines + 1, line);
            }
            _ => {
                let cause = "expected PARAMETER, then POINTS, METRIC, REGION or DATA";
                return Err(ImportError::at_line(
                    line,
                    format!("{cause}, not {}", quote(&keyword)),
                ));
            }
        }
    }
    Ok(())
}

/// One value, or a list of them.
fn cells(value: &Value) -> Vec<String> {
    json::as_list(value).iter().map(json::to_cell).collect()
}

fn read_json(text: &str, metrics: &mut Metrics) -> Result<()> {
    #[derive(Deserialize)]
    struct Input {
        parameters: Vec<String>,
        measurements: BTreeMap<String, BTreeMap<String, Vec<Value>>>,
    }
    let Input { parameters, measurements } = json::parse(text, 1)?;
    for (region, entries_by_metric) in &measurements {
        for (metric, entries) in entries_by_metric {
            for entry in entries {
                metrics.add(
                    1,
                    [metric, region],
                    &cells(&entry["values"]),
                    &parameters,
                    &cells(&entry["point"]),
                )?;
            }
        }
    }
    Ok(())
}

fn read_json_lines(text: &str, metrics: &mut Metrics) -> Result<()> {
    for (line, text) in (1..).zip(text.lines()).filter(|(_, text)| !text.trim().is_empty()) {
        let entry: Value = json::parse(text, line)?;
        let parameters = entry["params"].as_object().into_iter().flatten();
        let (names, point): (Vec<_>, Vec<_>) =
            parameters.map(|(name, value)| (name.clone(), json::to_cell(value))).unzip();
        let [metric, region] = ["metric", "callpath"].map(|key| entry[key].as_str().unwrap_or(""));
        metrics.add(line, [metric, region], &cells(&entry["value"]), &names, &point)?;
    }
    Ok(())
}
