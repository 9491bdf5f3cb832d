//! pytest-benchmark's `--benchmark-json` and `--benchmark-save`.

use serde_json::Value;

use super::json;
use crate::{
    Options,
    table::{Table, Tables},
};

pub fn read(text: &str, _: &Options) -> Option<Tables> {
    json::has_keys(text, &["machine_info", "benchmarks"]).then(|| {
        let export: Value = json::parse(text, 1)?;
        let mut table =
            Table::from_tool("pytest-benchmark's JSON", "benchmark", ["benchmark", "time (s)"]);
        for (number, entry) in (1..).zip(json::as_list(&export["benchmarks"])) {
            let name = json::to_cell(entry.get("fullname").unwrap_or(&entry["name"]));
            for time in json::as_list(entry["stats"].get("data").unwrap_or(&entry["stats"]["mean"]))
            {
                table.push(
                    number,
                    &[name.split('[').next().unwrap_or(&name), &json::to_cell(time)],
                )?;
                json::set_parameters(&mut table, &entry["params"])?;
            }
        }
        Ok(vec![table])
    })
}
