//! A setting that a log prints, and the run that each of its values belongs to.

use std::ops::Range;

use crate::{Match, Pattern};

pub struct Field {
    pub name: String,
    pub is_count: bool,
    /// The line and text of each match. A match in the log's path has line 0.
    pub matches: Vec<(usize, String)>,
    /// Whether it is printed after its run's measurement.
    pub follows: bool,
    /// The value for a run without a match of its own. If None, a match applies until the next.
    pub default: Option<&'static str>,
}

impl Field {
    pub fn new(name: &str, is_count: bool) -> Self {
        Self { name: name.into(), is_count, matches: Vec::new(), follows: false, default: None }
    }

    /// Searches `path`, and `text` if the path has no match.
    pub fn search(name: &str, pattern: &Pattern, path: &str, text: &str) -> Self {
        let mut field = Self::new(name, matches!(name, "threads" | "ranks" | "processors"));
        let mut lines = LineCounter::new(text);
        let locate = |found: Match| (lines.advance_to(found.at.start), found.text);
        field.matches = match pattern.matches(path.as_bytes()).last() {
            Some(found) => vec![(0, found.text)],
            None => pattern.matches(text.as_bytes()).map(locate).collect(),
        };
        for (_, text) in &mut field.matches {
            // A process grid, such as `2 x 4`.
            if field.is_count && text.contains([' ', 'x']) {
                let sides = text.split([' ', 'x']).filter(|side| !side.is_empty());
                if let Ok(count) = sides.map(str::parse::<f64>).product::<Result<f64, _>>() {
                    *text = count.to_string();
                }
            }
        }
        field
    }

    /// A field follows its runs if it is printed after both the first and the last measurement.
    pub fn infer_position(&mut self, first_line: usize, last_line: usize) {
        if let (None, Some(first), Some(last)) =
            (self.default, self.matches.first(), self.matches.last())
        {
            self.follows = first.0 > first_line && last.0 >= last_line;
        }
    }

    /// The index of the nearest match on the field's side of the measurement on `line`.
    pub fn find_match(&self, line: usize) -> Option<usize> {
        if self.follows {
            let index = self.matches.partition_point(|found| found.0 < line);
            (index < self.matches.len()).then_some(index)
        } else {
            self.matches.partition_point(|found| found.0 <= line).checked_sub(1)
        }
    }

    /// The same for a run. `own_lines` are those between the measurements of its neighbours.
    pub fn find_run_match(&self, line: usize, own_lines: Range<usize>) -> Option<usize> {
        let applies =
            |index: &usize| self.default.is_none() || own_lines.contains(&self.matches[*index].0);
        self.find_match(line).filter(applies)
    }
}

/// Converts increasing byte offsets to line numbers.
pub struct LineCounter<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text: text.as_bytes(), offset: 0, line: 1 }
    }

    pub fn advance_to(&mut self, offset: usize) -> usize {
        self.line += self.text[self.offset..offset].iter().filter(|byte| **byte == b'\n').count();
        self.offset = offset;
        self.line
    }
}
