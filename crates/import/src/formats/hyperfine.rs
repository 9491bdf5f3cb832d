//! hyperfine's JSON, CSV and Markdown exports, of versions 1 and 2.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value;

use super::json;
use crate::{
    Options, Result,
    column_names::{Kind, Preference, find_unit, split_words},
    embedded_numbers,
    notes::SkipReason,
    table::{Table, Tables},
};

#[derive(Deserialize)]
struct Export {
    results: Vec<Outcome>,
}

/// One command at one setting of the parameters.
#[derive(Deserialize, Default)]
#[serde(default)]
struct Outcome {
    #[serde(rename = "command")]
    text: String,
    name: Option<String>,
    parameters: BTreeMap<String, Value>,
    /// Version 2 has these, and version 1 the three that follow.
    measurements: Vec<Value>,
    mean: Value,
    times: Vec<Value>,
    exit_codes: Vec<Value>,
}

impl Outcome {
    fn runs(&self) -> Vec<String> {
        let new =
            self.measurements.iter().map(|run| (&run["time_wall_clock"], run.get("exit_code")));
        let old = self.times.iter().enumerate().map(|(run, time)| (time, self.exit_codes.get(run)));
        let only_mean =
            (self.times.is_empty() && self.measurements.is_empty()).then_some((&self.mean, None));
        // A run that a signal ended has `null`.
        let cell = |(time, code): (&Value, Option<&Value>)| match code.map(json::to_cell) {
            Some(code) if code.parse() != Ok(0.0) => format!("exit code {code}"),
            _ => json::to_cell(time),
        };
        new.chain(old).chain(only_mean).map(cell).collect()
    }
}

pub fn read(text: &str, _: &Options) -> Option<Tables> {
    json::has_keys(text, &["results", "command"]).then(|| {
        let table = Table::from_tool("hyperfine's JSON", "result", ["command", "time (s)"]);
        Ok(vec![tabulate(table, (1..).zip(json::parse::<Export>(text, 1)?.results).collect())?])
    })
}

/// Returns any table that is not hyperfine's CSV or Markdown unchanged.
pub fn convert_table(saved: Table, options: &Options) -> Result<Table> {
    let find =
        |name: &str| saved.find(name).or_else(|| saved.find(&format!("time_wall_clock_{name}")));
    let has_all = |names: [&str; 2]| names.iter().all(|name| find(name).is_some());
    let is_export = has_all(["stddev", "median"]) || has_all(["max", "relative"]);
    let (Some(command), Some(mean), true) = (find("command"), find("mean"), is_export) else {
        return Ok(saved);
    };
    let value =
        &saved.columns[options.time_column.first().map_or(Ok(mean), |name| saved.require(name))?];
    let outcome = |row| {
        let named = saved.columns.iter().filter_map(|column| {
            let (prefix, name) = column.name.split_at_checked("parameter_".len())?;
            (split_words(prefix) == ["parameter"])
                .then(|| (name.to_owned(), column.cell(row).into()))
        });
        let header_unit = find_unit(&value.name).unwrap_or_default().name();
        let unit = find("unit").map_or(header_unit, |unit| saved.columns[unit].cell(row));
        let text = saved.columns[command].cell(row).to_owned();
        let mean = format!("{} {unit}", value.cell(row)).into();
        let outcome = Outcome { text, mean, parameters: named.collect(), ..Outcome::default() };
        (saved.locations[row].1 as usize, outcome)
    };
    let mut outcomes: Vec<_> = (0..saved.row_count()).map(outcome).collect();
    let format = "hyperfine's table, which lacks the single runs of its JSON";
    let mut table = Table::from_tool(format, "line", ["command", &value.name]);
    // A spreadsheet may have added a row of totals.
    if let Some((line, total)) = outcomes.pop_if(|last| last.1.text.eq_ignore_ascii_case("total")) {
        table.metadata.notes.skip_line(SkipReason::Summary, line, &total.text);
    }
    table.metadata.default_decimal = saved.metadata.default_decimal;
    tabulate(table, outcomes)
}

fn tabulate(mut table: Table, mut outcomes: Vec<(usize, Outcome)>) -> Result<Table> {
    table.columns[1].kind = Some(Kind::Time(Preference::Whole));
    for (_, outcome) in &mut outcomes {
        outcome.text = outcome.name.take().unwrap_or(std::mem::take(&mut outcome.text));
    }
    let is_scan = outcomes.iter().any(|(_, outcome)| !outcome.parameters.is_empty());
    // `--reference` runs first, and has no parameters.
    let reference = outcomes.first().filter(|(_, first)| is_scan && first.parameters.is_empty());
    table.metadata.reference = reference.map(|(_, first)| first.text.clone());
    // The export has each command with its parameters filled in. Every setting runs the commands
    // in the same order, so the nth result of a setting belongs to the nth command.
    let (mut seen, mut commands) = (HashMap::new(), BTreeMap::<_, Vec<_>>::new());
    for (location, outcome) in &outcomes {
        let nth = seen.entry(&outcome.parameters).and_modify(|nth| *nth += 1).or_insert(1);
        let key = (outcome.parameters.is_empty(), *nth);
        commands.entry(key).or_default().push((*location, outcome));
    }
    let mut taken = HashSet::new();
    for ((_, nth), runs) in commands {
        let mut texts: Vec<String> = runs.iter().map(|(_, run)| run.text.clone()).collect();
        for name in runs[0].1.parameters.keys() {
            let get_value = |run: &Outcome| run.parameters.get(name).map(json::to_cell);
            let values =
                Vec::from_iter(runs.iter().map(|run| get_value(run.1).unwrap_or_default()));
            let pairs = texts.iter().zip(&values).map(|(text, value)| (&text[..], &value[..]));
            texts = embedded_numbers::mask(pairs, name).unwrap_or(texts);
        }
        let name = texts.pop().unwrap_or_default();
        let name =
            if taken.insert(name.clone()) { name } else { format!("{name} (command {nth})") };
        for (location, outcome) in runs {
            for cell in outcome.runs() {
                table.push(location, &[&name, &cell])?;
                for (name, value) in &outcome.parameters {
                    table.set(name, &json::to_cell(value))?;
                }
            }
        }
    }
    // Commands that were typed out, as in `make -j 1` and `make -j 2`, are a scan too.
    if !is_scan {
        let (forms, numbers) = embedded_numbers::scan(&table.columns[0])?;
        table.columns[0] = forms;
        table.columns.extend(numbers);
    }
    Ok(table)
}
