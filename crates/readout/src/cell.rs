//! Numbers and sizes as people write them in a table's cell.

use record::units;

use crate::number::{Decimal, Literal, parse_literal};

/// Removes the surrounding spaces, quotes and Markdown emphasis. An asterisk that only follows a
/// word is part of the word, as in `A*`.
pub fn trim_cell(text: &str) -> &str {
    let is_padding = |c: char| c.is_whitespace() || matches!(c, '"' | '`' | '\u{feff}');
    let text = text.trim_matches(is_padding);
    if text.starts_with(char::is_alphabetic) {
        text
    } else {
        text.trim_matches(|c| is_padding(c) || c == '*')
    }
}

/// Parses the literal that a cell starts with, and returns the remaining text.
pub fn parse_leading(text: &str) -> Option<(Literal, &str)> {
    parse_literal(text, text.len()).map(|(literal, rest)| (literal, rest.trim_start()))
}

/// Parses the number and unit of a measurement, ignoring a deviation as in `12.4 ± 0.1 ms`.
pub fn parse_quantity(text: &str) -> Option<(Literal, &str)> {
    let (literal, rest) = parse_leading(text)?;
    if rest.is_empty() {
        return Some((literal, rest));
    }
    let (unit, deviation) =
        ["±", "+/-", "+-"].iter().find_map(|sign| rest.split_once(sign)).unwrap_or((rest, ""));
    let shared_unit = parse_leading(deviation.trim_start()).map_or("", |(_, unit)| unit);
    let unit = trim_cell(unit.trim_end_matches('('));
    Some((literal, if unit.is_empty() { shared_unit.trim_end_matches(')') } else { unit }))
}

/// Parses a positive size such as `1,000`, `64k`, `512x512` or `N=100`.
pub fn parse_size(text: &str, decimal: Decimal) -> Option<u64> {
    let parse_factor = |text: &str| match parse_leading(text.trim())? {
        (literal, "") => literal.to_integer(decimal).filter(|n| *n < 1e19).map(|n| n as u64),
        (_, rest) if rest.starts_with(char::is_numeric) => None,
        (literal, rest) => units::size(&format!("{}{rest}", literal.resolve(decimal).value)),
    };
    let mut factors = text.rsplit('=').next()?.split(['x', 'X', '×', '*']);
    let size = factors.try_fold(1_u64, |size, text| size.checked_mul(parse_factor(text)?));
    size.filter(|size| *size > 0)
}

/// Parses the leading number with a decimal point, which is enough to classify a column.
pub fn parse_approximate(text: &str) -> Option<f64> {
    parse_leading(text).map(|(literal, _)| literal.resolve(Decimal::Point).value)
}

/// Whether a cell marks a missing value.
pub fn is_missing(text: &str) -> bool {
    ["", "-", "--", "–", "—", "?", "nan", "na", "n/a", "#n/a", "null", "none"]
        .iter()
        .any(|marker| text.eq_ignore_ascii_case(marker))
}
