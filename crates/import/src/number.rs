//! The cell tests that depend on the names of counts and rates.

use readout::{
    Decimal, parse_duration, parse_leading, parse_quantity, parse_size, parse_time_unit,
};
use record::units;

use crate::column_names::{is_count_label, is_rate};

/// Parses the processors in `4`, `4.0`, `np=4` or `4 threads`. A load may be `fractional`.
pub fn parse_count(text: &str, decimal: Decimal, fractional: bool) -> Option<f64> {
    let (label, digits) = text.split_at(text.find(|c: char| c.is_ascii_digit() || c == '.')?);
    let (literal, rest) = parse_leading(digits)?;
    let is_label = |words: &str| words.is_empty() || is_count_label(words);
    let value = if fractional { None } else { literal.to_integer(decimal) };
    (is_label(label) && is_label(rest)).then(|| value.unwrap_or(literal.resolve(decimal).value))
}

pub fn is_count(text: &str) -> bool {
    parse_count(text, Decimal::Point, false).is_some()
}

/// Whether a cell is data, as opposed to a name or a sentence.
pub fn is_numeric(text: &str) -> bool {
    let is_unit = |unit: &str| {
        matches!(units::prefix(unit).1, "" | "B" | "x" | "%")
            || parse_time_unit(unit).is_some()
            || (!unit.contains(|c: char| c.is_ascii_digit()) && is_rate(unit))
    };
    parse_quantity(text).is_some_and(|(_, unit)| is_unit(unit))
        || is_count(text)
        || parse_size(text, Decimal::Point).is_some()
        || parse_duration(text).is_some_and(|(_, rest)| rest.is_empty())
}
