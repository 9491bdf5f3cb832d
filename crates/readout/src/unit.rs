//! The unit that follows a number.

use record::TimeUnit;

/// What a rate's prefix may stand before. In any other word, such as `Tokens/s`, it is a letter.
const COUNTED: [&str; 16] = [
    "", "b", "bps", "bit", "byte", "flop", "op", "hz", "lup", "up", "tep", "cell", "node", "item",
    "iter", "it",
];

/// The word that `text` starts with, past spaces and an opening bracket, and the rest.
pub fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim_start().trim_start_matches(['(', '[']);
    let end = text.find(|c: char| !c.is_alphabetic() && c != '/').unwrap_or(text.len());
    text.split_at(end)
}

/// Seconds in a unit of time, also in one such as `ms/step`.
pub fn parse_seconds(word: &str) -> Option<f64> {
    let word = word.split('/').next()?.to_lowercase();
    let singular = word.strip_suffix('s').filter(|rest| rest.chars().count() > 1).unwrap_or(&word);
    Some(match singular {
        "ps" => 1e-12,
        "ns" | "nsec" | "nanosec" | "nanosecond" | "nano" => 1e-9,
        "us" | "µs" | "μs" | "usec" | "µsec" | "μsec" | "microsec" | "microsecond" | "micro" => {
            1e-6
        }
        "ms" | "msec" | "millisec" | "millisecond" | "milli" => 1e-3,
        "s" | "sec" | "second" => 1.0,
        "m" | "min" | "minute" => 60.0,
        "h" | "hr" | "hour" => 3600.0,
        "day" => 86400.0,
        _ => return None,
    })
}

/// Parses a word that can only be a time unit. A single `m` may also be millions or metres.
pub fn parse_time_unit(word: &str) -> Option<TimeUnit> {
    if word.eq_ignore_ascii_case("m") || word.contains('/') {
        return None;
    }
    let seconds = parse_seconds(word)?;
    TimeUnit::ALL.iter().copied().find(|unit| unit.to_seconds(1.0) == seconds)
}

/// Such as `MB/s`, `ns/day` and `GFLOPS`, but not `hour/ns`.
pub fn is_rate(word: &str) -> bool {
    let word = word.to_lowercase();
    match word.rsplit_once('/') {
        Some((_, per)) => {
            parse_seconds(per).is_some_and(|seconds| seconds >= 1.0 || word.starts_with("ops/"))
        }
        None => ["flops", "fps", "bps", "hz", "lups"].iter().any(|end| word.ends_with(end)),
    }
}

/// The factor of a prefix such as `M` or `Gi`, and the unit without it.
pub fn split_prefix(word: &str) -> (f64, &str) {
    let power =
        word.chars().next().and_then(|first| "kMGTP".find(first).or((first == 'K').then_some(0)));
    let Some(power) = power else { return (1.0, word) };
    let splits = [(1024_f64, word[1..].strip_prefix('i')), (1000.0, Some(&word[1..]))];
    let split = splits.into_iter().find_map(|(base, rest)| {
        let counted = rest?.split('/').next()?.to_lowercase();
        let known =
            COUNTED.iter().any(|name| [&counted, counted.trim_end_matches('s')].contains(name));
        known.then_some((base.powi(power as i32 + 1), rest?))
    });
    split.unwrap_or((1.0, word))
}
