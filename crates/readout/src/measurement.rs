//! One match as a time, a rate or a count.

use std::ops::Range;

use record::TimeUnit;

use crate::{
    duration::parse_duration,
    number::{Number, parse_literal},
    pattern::{Match, Pattern, PatternError},
    unit,
};

const MAX_SHOWN_CHARACTERS: usize = 40;
/// What may close a figure within the user's group, as in `(0.5 s).`
const PUNCTUATION: [char; 9] = [',', ';', '.', ')', ']', '}', '"', '\'', ' '];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quantity {
    /// With the unit of a number that names none.
    Time(TimeUnit),
    /// Anything per unit of time.
    Rate,
    /// A plain number, such as threads or a size.
    Count,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Measurement {
    /// Seconds, a rate in `unit`, or a count. It is finite, and may be 0.
    pub value: f64,
    /// The value of one unit in the last printed digit, in the value's unit.
    pub resolution: f64,
    /// A rate's unit without its prefix, such as `B/s`. Rates of different units do not compare.
    pub unit: Option<String>,
    /// Of the pattern's group, in bytes of the text that was searched.
    pub at: Range<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum ParseFailure {
    #[error("is no number such as 1.25")]
    NoNumber,
    #[error("has a unit that is none of ns, us, ms, s, min and h")]
    UnknownUnit,
    #[error("is a rate and no time; use --rate")]
    IsRate,
    #[error("is a time and no rate; use --time")]
    IsTime,
}

/// A match that is not what was asked for.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("`{text}` {fault}")]
pub struct Unreadable {
    /// The start of the match. It is the program's text, and so not fit to publish.
    pub text: String,
    pub at: Range<usize>,
    pub fault: ParseFailure,
}

#[derive(Debug, Clone)]
pub struct Reader {
    pattern: Pattern,
    quantity: Quantity,
}

impl Reader {
    pub fn new(pattern: &str, quantity: Quantity) -> Result<Self, PatternError> {
        Ok(Self::from_pattern(Pattern::new(pattern)?, quantity))
    }

    pub fn from_pattern(pattern: Pattern, quantity: Quantity) -> Self {
        Self { pattern, quantity }
    }

    pub fn quantity(&self) -> Quantity {
        self.quantity
    }

    /// Every match, in the order of the text.
    pub fn figures<'a>(
        &'a self,
        text: &'a [u8],
    ) -> impl Iterator<Item = Result<Measurement, Unreadable>> + 'a {
        self.pattern.matches(text).map(|found| self.quantity.parse(found))
    }
}

impl Quantity {
    /// Parses a match. The unit may be inside the group or directly after it.
    pub fn parse(self, found: Match) -> Result<Measurement, Unreadable> {
        let group = found.text.trim_start().trim_start_matches('+');
        let group_length = group.trim_end_matches(PUNCTUATION).len();
        // A count may be part of a name such as `run-4.8.log`, so the text after it is ignored.
        let mut line = group.to_owned() + if self == Self::Count { "" } else { &found.after };
        // A comma outside the group separates columns.
        line.truncate(line[group_length..].find(',').map_or(line.len(), |i| group_length + i));
        let trailing = line.len() - group_length;
        let literal = parse_literal(&line, group_length).filter(|_| !line.starts_with(['-', '−']));
        let number = literal.and_then(|(literal, rest)| Some((literal.to_number()?, rest)));
        let read = number.ok_or(ParseFailure::NoNumber).and_then(|(number, rest)| match self {
            Self::Time(default_unit) => match parse_duration(&line) {
                Some((seconds, rest)) if rest.len() <= trailing => Ok((seconds, None)),
                _ => Ok((convert_time(number, rest, trailing, default_unit)?, None)),
            },
            Self::Rate => convert_rate(number, rest, trailing),
            Self::Count if rest.len() > trailing => Err(ParseFailure::NoNumber),
            Self::Count => Ok((number, None)),
        });
        match read {
            Ok((Number { value, resolution }, unit)) if (value + resolution).is_finite() => {
                Ok(Measurement { value, resolution, unit, at: found.at })
            }
            other => Err(Unreadable {
                text: found.text.chars().take(MAX_SHOWN_CHARACTERS).collect(),
                at: found.at,
                fault: other.err().unwrap_or(ParseFailure::NoNumber),
            }),
        }
    }
}

/// Applies the unit that `rest` starts with. The last `trailing` bytes of `rest` are outside the
/// user's group, and may be unrelated text.
fn convert_time(
    number: Number,
    rest: &str,
    trailing: usize,
    default_unit: TimeUnit,
) -> Result<Number, ParseFailure> {
    let (word, after) = unit::split_word(rest);
    match parse_unit(word, after) {
        _ if unit::is_rate(word) => Err(ParseFailure::IsRate),
        Some(seconds) => Ok(number.scale(seconds)),
        None if rest.len() <= trailing => Ok(number.scale(default_unit.to_seconds(1.0))),
        None if word.is_empty() => Err(ParseFailure::NoNumber),
        None => Err(ParseFailure::UnknownUnit),
    }
}

/// The seconds in the time unit `word`. In `mean 0.5 min 0.4` and `t=0.5 h=0.1`, the word is the
/// label of the next number and no unit.
fn parse_unit(word: &str, after: &str) -> Option<f64> {
    let seconds = unit::parse_seconds(word)?;
    let number_follows = after.trim_start().starts_with(|c: char| c.is_ascii_digit() || c == ':');
    let is_label = after.starts_with('_')
        || after.trim_start().starts_with('=')
        || (seconds > 1.0 && number_follows);
    (!is_label).then_some(seconds)
}

fn convert_rate(
    number: Number,
    rest: &str,
    trailing: usize,
) -> Result<(Number, Option<String>), ParseFailure> {
    let (word, after) = unit::split_word(rest);
    let (factor, unit) = unit::split_prefix(word);
    if unit::is_rate(word) || factor > 1.0 {
        Ok((number.scale(factor), Some(unit.to_owned()).filter(|unit| !unit.is_empty())))
    } else if parse_unit(word, after).is_some() {
        Err(ParseFailure::IsTime)
    } else if word.is_empty() && rest.len() > trailing {
        Err(ParseFailure::NoNumber)
    } else {
        // An unknown word is kept as the unit, so that a change between executions is detected.
        Ok((number, Some(word.to_owned()).filter(|word| !word.is_empty())))
    }
}
