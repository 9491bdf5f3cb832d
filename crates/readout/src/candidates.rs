//! Suggests patterns for an unknown log. The user chooses among them; none is applied implicitly.

use std::{collections::BTreeMap, ops::RangeInclusive};

use record::TimeUnit;
use regex::regex;

use crate::{parse_approximate, parse_duration, unit};

const MAX_CANDIDATES: usize = 5;
const MAX_COUNT: f64 = 1e6;
const MAX_LINE_BYTES: usize = 300;
/// The maximum length of the text before a number that a pattern includes.
const MAX_PREFIX_BYTES: usize = 40;
/// Settings are near the start of a log, and results near its end.
const EXCERPT_BYTES: usize = 64 << 10;

/// A line of a log, and the option that reads one of its numbers.
#[derive(Debug, Clone, PartialEq)]
pub struct Candidate {
    /// The part of the line around the number. It is not sanitized.
    pub line: String,
    /// Such as `--time` or `--threads-from`.
    pub option: &'static str,
    pub pattern: String,
    /// The unit that precedes the number, as in `Time (ms): 12`.
    pub time_unit: Option<TimeUnit>,
}

impl Candidate {
    pub fn is_measurement(&self) -> bool {
        matches!(self.option, "--time" | "--rate")
    }
}

/// The first and last lines of `text`, which are the only ones searched for candidates.
pub fn make_excerpt(text: &str) -> String {
    let (head, rest) = text.split_at(text.floor_char_boundary(EXCERPT_BYTES));
    match rest.len().checked_sub(EXCERPT_BYTES) {
        Some(skipped) => format!("{head}\n{}", &rest[rest.floor_char_boundary(skipped)..]),
        None => text.to_owned(),
    }
}

/// What a number may be, from the most to the least likely of its group.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Threads,
    Ranks,
    Size,
    TotalTime,
    NamedTime,
    /// It has a time unit, but its label does not say `time`.
    Duration,
    Rate,
    PartialTime,
    /// An unlabelled fraction at the end of a line, suggested only if nothing else is.
    LastNumber,
}

impl Kind {
    fn get_option(self) -> &'static str {
        match self {
            Self::Threads => "--threads-from",
            Self::Ranks => "--ranks-from",
            Self::Size => "--size-from",
            Self::Rate => "--rate",
            _ => "--time",
        }
    }
}

/// The numbers that one pattern matches.
struct Occurrences {
    candidate: Candidate,
    kind: Kind,
    first_line: usize,
    min: f64,
    max: f64,
}

/// The most likely processor counts and size, then the most likely times and rates.
pub fn find_candidates(text: &str, include_measurements: bool) -> Vec<Candidate> {
    let all = collect_occurrences(&make_excerpt(text));
    let select = |kinds: RangeInclusive<Kind>| {
        Vec::from_iter(all.iter().filter(|found| kinds.contains(&found.kind)))
    };
    // Numbers from 0 identify workers, and no job has millions of them.
    let mut counts = select(Kind::Threads..=Kind::Ranks);
    counts.retain(|found| found.min > 0.0 && found.max <= MAX_COUNT);
    let mut sizes = select(Kind::Size..=Kind::Size);
    for settings in [&mut counts, &mut sizes] {
        settings.sort_by_key(|found| (found.min == found.max, found.first_line));
    }
    let mut measurements = select(Kind::TotalTime..=Kind::PartialTime);
    if measurements.is_empty() {
        measurements = select(Kind::LastNumber..=Kind::LastNumber);
    }
    measurements.retain(|found| include_measurements && found.max > 0.0);
    // A total is larger than its parts.
    measurements.sort_by(|a, b| a.kind.cmp(&b.kind).then(b.max.total_cmp(&a.max)));
    counts.truncate(if measurements.is_empty() { MAX_CANDIDATES - 1 } else { 2 });
    sizes.truncate(1);
    let ranked = [counts, sizes, measurements].concat();
    ranked.iter().take(MAX_CANDIDATES).map(|found| found.candidate.clone()).collect()
}

fn collect_occurrences(text: &str) -> Vec<Occurrences> {
    let mut by_pattern = BTreeMap::new();
    let lines = text.lines().map(str::trim).filter(|line| line.len() < MAX_LINE_BYTES);
    for (first_line, line) in lines.enumerate() {
        for number in regex!(r"[0-9]+(?:(?:[.,:_m-]|[eE][-+]?)[0-9]+)*").find_iter(line) {
            let before = &line[..number.start()];
            let after = &line[number.end()..];
            let Some((kind, is_named_after)) = classify(before, number.as_str(), after) else {
                continue;
            };
            let option = kind.get_option();
            let pattern = match kind {
                Kind::LastNumber => build_last_number_pattern(line),
                _ => build_pattern(option, before, is_named_after.then_some(after)),
            };
            let duration = parse_duration(number.as_str()).map(|(seconds, _)| seconds.value);
            let value = duration.or(parse_approximate(number.as_str())).unwrap_or(0.0);
            let found = by_pattern.entry(pattern.clone()).or_insert_with(|| {
                let key_unit =
                    before.split(|c: char| !c.is_alphabetic()).rfind(|word| !word.is_empty());
                // Seconds are the default, and `min` is as likely the minimum.
                let time_unit = key_unit.and_then(unit::parse_time_unit).filter(|unit| {
                    option == "--time" && ![TimeUnit::Seconds, TimeUnit::Minutes].contains(unit)
                });
                let start = line.floor_char_boundary(number.start().saturating_sub(60));
                let line = line[start..line.floor_char_boundary(start + 90)].to_owned();
                let candidate = Candidate { line, option, pattern, time_unit };
                Occurrences { candidate, kind, first_line, min: value, max: value }
            });
            found.min = found.min.min(value);
            found.max = found.max.max(value);
        }
    }
    by_pattern.into_values().collect()
}

/// The kind of a number, and whether the word after the number identifies it.
fn classify(before: &str, digits: &str, after: &str) -> Option<(Kind, bool)> {
    let is_date = digits.contains('_')
        || regex!(r"[0-9]-").is_match(digits)
        || regex!(r"^-[A-Z]\w\w-").is_match(after);
    if is_date || regex!(r"[0-9]T$|[0-9][+:]$").is_match(before) {
        return None;
    }
    let key = before.rsplit([',', ';', '|']).next().unwrap_or_default().to_lowercase();
    if let Some(setting) = classify_setting(&key, after)
        && digits.bytes().all(|byte| byte.is_ascii_digit())
    {
        return Some(setting);
    }
    let (word, rest) = unit::split_word(after.trim_start().trim_start_matches("elapsed"));
    let has_time_unit = unit::parse_time_unit(word).is_some() && !rest.starts_with(['=', '_']);
    let is_labelled = regex!(r"(?:[:=]|\b(?:took|is|was|in|time|elapsed|real))\s*$").is_match(&key);
    let is_time_key = regex!(r"time\b|time_|elapsed|took|wall|duration|\breal\b").is_match(&key);
    let is_partial =
        regex!(r"cpu|user|sys|init|setup|start|\bread|load|comm|wait|deviation|std|remaining")
            .is_match(&key);
    let is_rate_key = regex!(r"\brate|throughput|bandwidth").is_match(&key);
    let kind = if unit::is_rate(word) || (is_labelled && is_rate_key) {
        Kind::Rate
    } else if !has_time_unit && !(is_time_key && is_labelled) {
        let is_last =
            after.is_empty() && digits.contains('.') && before.starts_with(char::is_alphabetic);
        is_last.then_some(Kind::LastNumber)?
    } else if is_partial {
        Kind::PartialTime
    } else if regex!(r"total|wall|elapsed|\breal\b").is_match(&key) {
        Kind::TotalTime
    } else if is_time_key {
        Kind::NamedTime
    } else {
        Kind::Duration
    };
    Some((kind, has_time_unit || unit::is_rate(word)))
}

/// The same for an integer that may be a count or a size. `key` is the text before it.
fn classify_setting(key: &str, after: &str) -> Option<(Kind, bool)> {
    let count_before = regex!(
        r"(?x)(threads?|ranks?|proc\w*|\bnp|cores|cpus|tasks|workers|nodes|\s-[tj])
          (?:[\ _](?:count|used|is|num))?[\s:=)]*$"
    );
    let count_after = regex!(
        r"(?ix)^[\ -]?(?:(?:mpi|openmp|omp)\ )?
          (thread|rank|proc|core|cpu|task|worker|node)[a-z()]*(?:$|[^\s:=a-z]|\s+[^\s:=]|:)"
    );
    // In `from rank 3` and `bytes per thread: 8`, the number is no count.
    let is_other = regex!(r"\b(?:from|by|on|to|per|across|each) \w+[\s:=]*$").is_match(key);
    let after_match = count_after.captures(after).map(|found| (found[1].to_lowercase(), true));
    let before_match = count_before.captures(key).map(|found| (found[1].to_owned(), false));
    let before_match = if is_other { None } else { before_match };
    let is_keyed = key.trim_end().ends_with([':', '=']);
    match if is_keyed { before_match.or(after_match) } else { after_match.or(before_match) } {
        Some((name, is_named_after)) if regex!("^(?:rank|proc|np|task|node)").is_match(&name) => {
            Some((Kind::Ranks, is_named_after))
        }
        Some((_, is_named_after)) => Some((Kind::Threads, is_named_after)),
        None => regex!(r"(?:size|\bn|length|elements|dimension)[\s:=]*$")
            .is_match(key)
            .then_some((Kind::Size, false)),
    }
}

/// `after` is given if the word after the number identifies it.
fn build_pattern(option: &str, before: &str, after: Option<&str>) -> String {
    let field = before.rsplit([',', ';', '|']).next().unwrap_or_default();
    let start = field.ceil_char_boundary(field.len().saturating_sub(MAX_PREFIX_BYTES));
    let prefix = match field[start..].split_once(' ') {
        Some((_, whole_words)) if start > 0 => whole_words,
        _ => &field[start..],
    };
    let anchor = if prefix.len() == before.len() { r"^\s*" } else { "" };
    let is_measurement = !option.ends_with("-from");
    // A measurement's unit may change between runs, so it is matched only where nothing else is.
    let suffix = after.filter(|_| !is_measurement || !prefix.contains(char::is_alphabetic));
    let suffix = suffix.and_then(|after| regex!(r"^\W*\w+").find(after)).map(|word| word.as_str());
    let group = match (is_measurement, suffix) {
        (false, _) => r"(\d+)",
        (true, None) => r"([\d.,]+)",
        (true, Some(_)) => r"([\d.,:eE+-]+)",
    };
    let suffix = suffix.map(|word| if is_measurement { word } else { trim_plural(word) });
    format!(
        "{anchor}{}{group}{}",
        generalize(prefix.trim_start()),
        generalize(suffix.unwrap_or(""))
    )
}

fn trim_plural(word: &str) -> &str {
    word.strip_suffix("ses").map_or(word.trim_end_matches('s'), |_| &word[..word.len() - 2])
}

fn build_last_number_pattern(line: &str) -> String {
    format!(r"^\s*{}\s(?:.*\s)?(\S+)\s*$", generalize(line.split_whitespace().next().unwrap_or("")))
}

/// Escapes `text` so that its numbers, spacing and plurals may differ between runs.
fn generalize(text: &str) -> String {
    let tokens = regex!(
        r"([0-9][0-9.]*(?:[-_:][0-9]+)*)|(\s\s+|[^\S ])|((?i)threads?\b)|^-|[\\.+*?()|\[\]{}^$]"
    );
    let escaped = tokens.replace_all(text, |token: &regex::Captures| {
        match (1..=3).find(|group| token.get(*group).is_some()) {
            Some(1) if token[0].contains(['-', '_', ':']) => r"\S+".to_owned(),
            Some(1) => r"[\d.]+".to_owned(),
            Some(2) => r"\s+".to_owned(),
            Some(_) => format!("{}s?", token[0].trim_end_matches(['s', 'S'])).replace("Ds", "DS"),
            None => regex::escape(&token[0]),
        }
    });
    // Right-aligned numbers have varying padding.
    match escaped.strip_suffix(' ').or(escaped.strip_suffix(r"\s+")) {
        Some(unpadded) => format!(r"{unpadded}\s*"),
        None if escaped.ends_with([':', '=']) => format!(r"{escaped}\s*"),
        None => escaped.into_owned(),
    }
}
