//! Numbers, names and paragraphs as people read them.

use std::collections::HashSet;

use analysis::{Curve, Estimate};
pub use record::text::{clean, shorten};
use record::{Machine, Origin, units::three_digits};

/// No line for the terminal is longer.
pub const WIDTH: usize = 100;

/// A cleaned paragraph that ends in a line break. Its first line starts with `lead`, and the
/// others are indented as far.
pub fn wrap(lead: &str, text: &str) -> String {
    fill(lead, &" ".repeat(textwrap::core::display_width(lead)), text)
}

/// The same for an item of a list: only the lines after the first are indented.
pub fn hanging(text: &str) -> String {
    fill("", "    ", text)
}

/// A label and its sentence.
pub(crate) type Statement = (&'static str, String);

fn fill(lead: &str, indent: &str, text: &str) -> String {
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(lead)
        .subsequent_indent(indent)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let mut joined = String::new();
    for word in clean(text).split_whitespace() {
        if !joined.is_empty() {
            joined.push(if belongs_with(&joined, word) { '\u{a0}' } else { ' ' });
        }
        joined += word;
    }
    textwrap::fill(&joined, options).replace('\u{a0}', " ") + "\n"
}

/// Keeps an interval, an equation or a quantity on one line.
fn belongs_with(before: &str, word: &str) -> bool {
    let unit = word.trim_end_matches([',', ';', ':', '.', ')']);
    let is_unit =
        matches!(unit, "ns" | "µs" | "ms" | "s") || unit.ends_with("iB") || unit.ends_with("/s");
    is_unit || word == "=" || before.ends_with('=') || word.starts_with('[') || word.contains(']')
}

/// Three significant digits, with an exponent only for the very small and the very large.
pub fn number(value: f64) -> String {
    if value == 0.0 || (1e-4..1e9).contains(&value.abs()) {
        three_digits(value)
    } else {
        format!("{value:.2e}")
    }
}

/// Such as `3.50 [3.42, 3.58]`, or `3.50` where there is no interval.
pub fn estimate(value: &Estimate) -> String {
    estimate_with(value, number)
}

pub fn estimate_with(value: &Estimate, format: impl Fn(f64) -> String) -> String {
    let middle = format(value.estimate);
    match value.interval() {
        Some((low, high)) => format!("{middle} [{}, {}]", format(low), format(high)),
        None => middle,
    }
}

/// A share such as 0.052 as `5.2%`.
pub fn percent(share: f64) -> String {
    let digits = format!("{:.1}", share * 100.0);
    format!("{}%", digits.trim_end_matches(".0"))
}

/// Such as `1 cell` or `3 cells`.
pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Such as `a, b and c`.
pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The parts with `separator` between them, if there are any.
pub fn joined(parts: impl IntoIterator<Item = String>, separator: &str) -> Option<String> {
    parts.into_iter().reduce(|all, part| all + separator + &part)
}

/// Nothing where the value is unknown.
pub fn optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Such as `a, b and 7 other cells`.
pub fn first_few<T: ToString>(
    items: impl ExactSizeIterator<Item = T>,
    limit: usize,
    noun: &str,
) -> String {
    let rest = (items.len() > limit).then(|| count(items.len() - limit, noun));
    list(items.take(limit).map(|item| item.to_string()).chain(rest))
}

/// Such as `380..690`, or `380` where the ends are the same.
pub fn span<T: PartialEq + std::fmt::Display>(from: T, to: T) -> String {
    if from == to { from.to_string() } else { format!("{from}..{to}") }
}

/// Increasing CPU numbers as `taskset` takes them, such as `0-3,8`.
pub fn cpu_list(cpus: &[u32]) -> String {
    let mut cpus = cpus.to_vec();
    cpus.sort_unstable();
    let runs = cpus.chunk_by(|a, b| a + 1 == *b);
    let runs = runs.map(|run| span(run[0], run[run.len() - 1]).replace("..", "-"));
    runs.collect::<Vec<_>>().join(",")
}

/// A curve's processors, such as `2 threads`, `4 ranks x 2 threads` or `load 1.5`.
pub fn team(curve: &Curve) -> String {
    let counts = [(curve.copies, "copies"), (curve.ranks, "ranks"), (curve.threads, "threads")];
    if counts.iter().map(|(count, _)| f64::from(*count)).product::<f64>() != curve.processors {
        return format!("load {}", curve.processors);
    }
    let parts = counts.iter().filter(|(count, _)| *count > 1);
    let parts: Vec<String> = parts.map(|(count, noun)| format!("{count} {noun}")).collect();
    if parts.is_empty() { "1 processor".to_owned() } else { parts.join(" x ") }
}

/// Such as `tight`, or `tight = loose` where they coincide; empty for an unknown placement.
pub fn layouts(curve: &Curve) -> String {
    let names = curve.layout.iter().chain(&curve.coincides).map(|layout| layout.name());
    let names = names.collect::<Vec<_>>().join(" = ");
    match curve.host_caches {
        Some(caches) if caches > 1 && f64::from(caches) < curve.processors => {
            format!("{names} on {caches} caches")
        }
        _ => names,
    }
}

/// Such as `2 threads (tight)`.
pub fn placed_team(curve: &Curve) -> String {
    match curve.layout {
        Some(_) => format!("{} ({})", team(curve), layouts(curve)),
        None => team(curve),
    }
}

/// The mark that every table and plot of a machine must carry, unless it was measured.
pub fn origin_notice(machine: &Machine) -> Option<&'static str> {
    match machine.origin {
        Origin::Measured => None,
        Origin::TopologyFile => Some("Predicted from a topology file, not measured"),
        Origin::Simulated => Some("Simulated, not measured"),
        Origin::Emulated => Some("Timed on an emulator, which says nothing about a real CPU"),
    }
}

/// Makes file names from users' text that are safe, and distinct even where case is ignored.
#[derive(Debug, Default)]
pub struct FileNames(HashSet<String>);

impl FileNames {
    pub fn stem(&mut self, name: &str) -> String {
        let lower = name.to_ascii_lowercase();
        let words = lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty());
        let mut base = words.collect::<Vec<_>>().join("-");
        base.truncate(60);
        let base = if base.is_empty() { "series" } else { base.trim_end_matches('-') };
        let mut stem = base.to_owned();
        for number in 2.. {
            if self.0.insert(stem.clone()) {
                break;
            }
            stem = format!("{base}-{number}");
        }
        stem
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn file_names_are_safe_and_distinct() {
        let mut names = FileNames::default();
        let stems = ["../A b", "a/B", "a-b-2", "行列", ""].map(|name| names.stem(name));
        assert_eq!(stems, ["a-b", "a-b-2", "a-b-2-2", "series", "series-2"]);
    }

    #[test]
    fn paragraphs_are_clean_and_narrow() {
        let text = wrap("- ", &format!("\x1b[2J{} N = 5", "行".repeat(120)));
        assert!(!text.contains('\x1b') && text.ends_with("N = 5\n"));
        assert!(text.lines().all(|line| textwrap::core::display_width(line) <= WIDTH));
    }

    #[test]
    fn phrases_read_well() {
        assert_eq!(estimate(&Estimate::within(3.5, 3.42, 3.581)), "3.50 [3.42, 3.58]");
        assert_eq!(cpu_list(&[8, 0, 1, 2, 10, 11]), "0-2,8,10-11");
        assert_eq!(list([2, 4, 8]), "2, 4 and 8");
        assert_eq!(shorten("abcdefghij", 5), "ab…ij");
        assert_eq!([percent(0.05), percent(0.0523), percent(1.0)], ["5%", "5.2%", "100%"]);
        let curve = Curve { threads: 2, ranks: 4, copies: 1, processors: 8.0, ..Curve::default() };
        assert_eq!(team(&curve), "4 ranks x 2 threads");
        assert_eq!(team(&Curve { processors: 1.5, ..curve }), "load 1.5");
    }
}
