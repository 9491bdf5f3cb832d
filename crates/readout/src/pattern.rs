//! A user's regular expression, and where it matches.

use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};

/// More than any number with its unit takes, so that a long line costs no more than a short one.
const AFTER_BYTES: usize = 64;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum PatternError {
    #[error(r"{0}; write a pattern such as 'solve time: (\S+)'")]
    Syntax(String),
    #[error(r"it has no group; put brackets around the figure, as in 'solve time: (\S+)'")]
    NoGroup,
}

/// `^` and `$` match at the ends of each line.
#[derive(Debug, Clone)]
pub struct Pattern(Regex);

/// The first group of one match.
#[derive(Debug, Clone, PartialEq)]
pub struct Match {
    /// In bytes of the text that was searched.
    pub at: Range<usize>,
    pub text: String,
    /// The start of what follows on its line.
    pub after: String,
}

impl Pattern {
    pub fn new(pattern: &str) -> Result<Self, PatternError> {
        let built = RegexBuilder::new(pattern).multi_line(true).crlf(true).build();
        let regex = built.map_err(|cause| {
            let cause = cause.to_string();
            PatternError::Syntax(cause.lines().last().unwrap_or("").replace("error: ", ""))
        })?;
        if regex.captures_len() < 2 { Err(PatternError::NoGroup) } else { Ok(Self(regex)) }
    }

    /// Of alternatives such as `a=(\S+)|b=(\S+)`, the group that took part counts.
    pub fn matches<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Match> + 'a {
        let groups = self.0.captures_iter(text);
        groups.filter_map(|groups| groups.iter().skip(1).flatten().next()).map(|group| {
            let after = &text[group.end()..text.len().min(group.end() + AFTER_BYTES)];
            let after = after.split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
            let [text, after] = [group.as_bytes(), after].map(String::from_utf8_lossy);
            Match { at: group.range(), text: text.into(), after: after.into() }
        })
    }
}
