//! What the JSON formats share.

use regex::regex;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use crate::{
    ImportError, Options, Result,
    table::{Table, Tables},
};

pub fn has_keys(text: &str, keys: &[&str]) -> bool {
    text.trim_start().starts_with('{')
        && keys.iter().all(|key| text.contains(&format!("\"{key}\"")))
}

/// `line` is where the text starts in its file.
pub fn parse<T: DeserializeOwned>(text: &str, line: usize) -> Result<T> {
    // Python and Google Benchmark write these as bare words, which JSON forbids.
    let not_finite = regex!(r"([:\[,] *)-?(?:NaN|Infinity)");
    serde_json::from_str(&not_finite.replace_all(text, "${1}null")).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        ImportError::at_line(line - 1 + error.line(), format!("{cause}; export the file again"))
    })
}

/// A value as the text of a cell. hyperfine 2 wraps each in an object.
pub fn to_cell(value: &Value) -> String {
    let value = value.get("value").unwrap_or(value);
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// The elements of an array, or else the value itself.
pub fn as_list(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Sets each member of `object` as a parameter of the table's last row.
pub fn set_parameters(table: &mut Table, object: &Value) -> Result<()> {
    let mut members = object.as_object().into_iter().flatten();
    members.try_for_each(|(name, value)| table.set(name, &to_cell(value)))
}

pub fn refuse(text: &str, _: &Options) -> Option<Tables> {
    let question = "this JSON has no known format; save the timings as CSV";
    let is_json = has_keys(text.strip_prefix('[').unwrap_or(text), &[]);
    if !is_json
        && regex!(r#"(?s)\n[{\[].*"(?:results|benchmarks|measurements|primaryMetric)""#)
            .is_match(text)
    {
        let cause = "text stands before the JSON; keep the JSON alone";
        return Some(Err(ImportError::at_line(1, cause)));
    }
    is_json.then(|| parse::<IgnoredAny>(text, 1).and(Err(ImportError::ambiguous(question))))
}
