//! JMH's `-rf json` and `-rf csv`. Scores of all modes become operations per second.

use readout::{Decimal, parse_leading, parse_time_unit};
use serde_json::Value;

use super::json;
use crate::{
    Options, Result,
    notes::SkipReason,
    table::{Table, Tables},
};

pub fn read_json(text: &str, _: &Options) -> Option<Tables> {
    json::has_keys(text.trim_start().strip_prefix('[')?, &["primaryMetric"]).then(|| {
        let mut table = Table::from_tool("JMH's JSON", "result", ["benchmark", "ops/s"]);
        for (number, entry) in (1..).zip(json::parse::<Vec<Value>>(text, 1)?) {
            let metric = &entry["primaryMetric"];
            let forks = metric.get("rawData").filter(|forks| !forks[0].is_null());
            for score in
                json::as_list(forks.unwrap_or(&metric["score"])).iter().flat_map(json::as_list)
            {
                let values = [
                    &entry["benchmark"],
                    &entry["mode"],
                    &entry["threads"],
                    score,
                    &metric["scoreUnit"],
                ];
                push_score(
                    &mut table,
                    number,
                    values.map(json::to_cell).each_ref().map(String::as_str),
                )?;
                json::set_parameters(&mut table, &entry["params"])?;
            }
        }
        Ok(vec![table])
    })
}

/// Returns any other table unchanged.
pub fn convert_csv(csv: Table) -> Result<Table> {
    let columns = ["Benchmark", "Mode", "Threads", "Score", "Unit"].map(|name| csv.find(name));
    let [Some(name), Some(mode), Some(threads), Some(score), Some(unit)] = columns else {
        return Ok(csv);
    };
    let mut table = Table::from_tool("JMH's CSV", "line", ["benchmark", "ops/s"]);
    for (row, &(_, line)) in csv.locations.iter().enumerate() {
        let cells = [name, mode, threads, score, unit].map(|column| csv.columns[column].cell(row));
        // Secondary results, such as percentiles and profilers, follow a colon.
        if cells[0].contains(':') {
            table.metadata.notes.skip_line(SkipReason::Summary, line as usize, cells[0]);
            continue;
        }
        push_score(&mut table, line as usize, cells)?;
        for column in
            csv.columns.iter().filter(|column| column.name.to_lowercase().starts_with("param: "))
        {
            table.set(&column.name["param: ".len()..], column.cell(row))?;
        }
    }
    Ok(table)
}

/// A throughput is summed over the threads, and a time per operation is averaged over them.
fn push_score(table: &mut Table, line: usize, cells: [&str; 5]) -> Result<()> {
    let [name, mode, threads, score, unit] = cells;
    let compute_rate = || {
        // JMH writes the locale's decimal mark and never groups digits.
        let decimal = if score.contains(',') { Decimal::Comma } else { Decimal::Point };
        let score = parse_leading(score)?.0.resolve(decimal).value;
        let to_seconds = |unit: &str| Some(parse_time_unit(unit.trim())?.to_seconds(1.0));
        match unit.split_once('/')? {
            ("ops", period) => Some(score / to_seconds(period)?),
            (duration, _) => Some(threads.parse::<f64>().ok()? / (score * to_seconds(duration)?)),
        }
    };
    table.push(
        line,
        &[name, &compute_rate().map_or(format!("{score} {unit}?"), |rate| format!("{rate:.16e}"))],
    )?;
    table.set("mode", mode).and(table.set("nthreads", threads))
}
