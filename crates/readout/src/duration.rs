//! Durations of several components, such as `1m23.4s` and `1:23.4`.

use regex::regex;

use crate::number::{Decimal, Number, parse_literal};

/// Parses the `1m23.4s`, `1 h 2 min`, `1:23.4`, `01:02:03` or Slurm's `1-01:02:03` that `text`
/// starts with. Returns the seconds and the remaining text, or None for a single component.
pub fn parse_duration(text: &str) -> Option<(Number, &str)> {
    // Fast path: a plain number, or one with a unit of a second or less.
    let suffix = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.').trim_start();
    if !suffix.starts_with([':', '-', 'd', 'h', 'm']) || suffix.starts_with("ms") {
        return None;
    }
    let formats = [
        // Only the unit distinguishes h:mm from m:ss.
        regex!(r"^()([0-9]+):([0-5][0-9])() ?h(?:(?:ou)?rs?)?\b"),
        regex!(
            r"(?x)^(?:(?:([0-9]+)-)?([0-9]+):)?([0-9]+):([0-5][0-9](?:[.,][0-9]+)?)
              (?:\ ?(?:h|m|mins?|minutes|s|secs?|seconds)\b)?"
        ),
        regex!(
            r"(?x)^(?:([0-9.]+)\ ?d(?:ays?)?\ ?)?
              (?:([0-9.]+)\ ?h(?:(?:ou)?rs?)?\ ?)?
              (?:([0-9.]+)\ ?m(?:in(?:ute)?s?)?\ ?)?
              (?:([0-9]+(?:[.,][0-9]+)?)\ ?s(?:ec(?:ond)?s?)?)?\b"
        ),
    ];
    let captures = formats.iter().find_map(|format| format.captures(text))?;
    let groups = captures.iter().skip(1).zip([86400.0, 3600.0, 60.0, 1.0]);
    let components = groups.filter_map(|(group, seconds)| {
        let digits = group?.as_str();
        let decimal = if digits.contains(',') { Decimal::Comma } else { Decimal::Point };
        Some(parse_literal(digits, digits.len())?.0.resolve(decimal).scale(seconds))
    });
    let components: Vec<Number> = components.collect();
    let [_, .., last] = components[..] else { return None };
    let value = components.iter().map(|component| component.value).sum();
    Some((Number { value, ..last }, &text[captures[0].len()..]))
}
