//! Finds what separates a table's cells, and splits its lines.

use std::ops::ControlFlow;

use readout::{parse_time_unit, trim_cell};

use crate::{ImportError, Result, number::is_numeric};

/// Enough lines to get past a long preamble.
const SAMPLE_LINES: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delimiter {
    Byte(u8),
    /// As many tabs as align the columns.
    Tabs,
    Spaces,
}

/// A line that only draws a rule, or is empty.
pub fn is_rule(line: &str) -> bool {
    line.chars().all(|c| c.is_whitespace() || "-=+|:_─━┼".contains(c))
}

pub fn is_comment(text: &str) -> bool {
    // Spreadsheet errors such as #N/A are cells.
    let is_error = text.starts_with("#N/A") || text.starts_with("#DIV/0!");
    (text.starts_with(['#', '%']) || text.starts_with("//")) && !is_error
}

impl Delimiter {
    /// The first separator that gives about as many rows of numbers as the best one.
    pub fn detect(text: &str) -> Self {
        let lines = text.lines().filter(|line| !is_rule(line) && !is_comment(line.trim_start()));
        let sample: Vec<&str> =
            lines.take(SAMPLE_LINES).map(|line| &line[..line.floor_char_boundary(4000)]).collect();
        let candidates = b"\t;|,".map(Self::Byte).into_iter().chain([Self::Spaces]);
        let score = |delimiter: Self| {
            let numbers = |line: &str| {
                delimiter.split(line).into_iter().filter(|cell| is_numeric(cell)).take(2).count()
            };
            (delimiter, sample.iter().filter(|line| numbers(line) == 2).count())
        };
        let scores: Vec<_> = candidates.map(score).collect();
        let best = scores.iter().map(|(_, rows)| *rows).max().unwrap_or(0);
        match scores.into_iter().find(|(_, rows)| 2 * rows > best) {
            Some((Self::Byte(b'\t'), _)) if tabs_align(&sample) => Self::Tabs,
            Some((delimiter, _)) => delimiter,
            None => Self::Byte(b','),
        }
    }

    /// Splits one line, in which quotes protect nothing.
    pub fn split(self, line: &str) -> Vec<&str> {
        match self {
            Self::Byte(byte) => line.split(char::from(byte)).map(trim_cell).collect(),
            Self::Tabs => line.split('\t').map(trim_cell).filter(|cell| !cell.is_empty()).collect(),
            Self::Spaces => split_at_spaces(line),
        }
    }

    /// Splits a line into `width` cells if there is a way: aligned cells may hold single spaces.
    pub fn split_into(self, line: &str, width: usize) -> Vec<&str> {
        let cells = self.split(line);
        if cells.len() == width || matches!(self, Self::Byte(_)) {
            return cells;
        }
        let wide = line.split('\t').flat_map(|part| part.split("  ")).map(trim_cell);
        let wide = wide.filter(|cell| !cell.is_empty()).collect();
        let narrow = line.split_whitespace().map(trim_cell).collect();
        [wide, narrow].into_iter().find(|cells: &Vec<_>| cells.len() == width).unwrap_or(cells)
    }

    /// Calls `visit` with the number, text and cells of each line that is not empty.
    pub fn for_each_line(
        self,
        text: &str,
        mut visit: impl FnMut(usize, &str, &[&str]) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let Self::Byte(byte) = self else {
            for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !is_rule(line)) {
                if visit(number, line.trim(), &self.split(line))?.is_break() {
                    break;
                }
            }
            return Ok(());
        };
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(byte)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let (mut record, mut start) = (csv::StringRecord::new(), 0);
        let failed = |error: csv::Error| {
            ImportError::at_line(error.position().map_or(1, |index| index.line() as usize), error)
        };
        while reader.read_record(&mut record).map_err(failed)? {
            let end = reader.position().byte() as usize;
            let line = text.get(start..end).unwrap_or_default().trim();
            let number = (reader.position().line() as usize).saturating_sub(1);
            start = end;
            if line.contains('\n') && line.matches('"').count() % 2 == 1 {
                let opened = number.saturating_sub(line.matches('\n').count());
                return Err(ImportError::at_line(
                    opened,
                    "a quote is never closed; close or remove it",
                ));
            }
            let cells: Vec<&str> = record.iter().map(trim_cell).collect();
            if !cells.iter().all(|cell| is_rule(cell)) && visit(number, line, &cells)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

/// Whether lines differ in their number of tabs but not of cells.
fn tabs_align(sample: &[&str]) -> bool {
    let pattern =
        |line: &&str| (line.trim_end().split('\t').count(), Delimiter::Tabs.split(line).len());
    let shapes: Vec<_> = sample.iter().map(pattern).filter(|(_, cells)| *cells > 1).collect();
    let gapped = sample.iter().any(|line| line.trim().contains("\t\t") || line.starts_with('\t'));
    gapped
        && shapes.windows(2).any(|two| two[0].0 != two[1].0)
        && shapes.windows(2).all(|two| two[0].1 == two[1].1)
}

/// Splits at spaces, but keeps a unit or a spread with what it follows: `Time (s)`, `12 ± 1 ms`.
fn split_at_spaces(line: &str) -> Vec<&str> {
    let mut spans: Vec<(usize, usize)> = Vec::new();
    let (mut start, mut before) = (0, "");
    for word in line.split([' ', '\t']) {
        let end = start + word.len();
        if !word.is_empty() {
            let is_unit = || {
                before.ends_with(|c: char| c.is_ascii_digit())
                    && word.starts_with(char::is_alphabetic)
                    && (parse_time_unit(word).is_some() || word.ends_with("/s"))
            };
            let is_spread = [word, before].iter().any(|word| matches!(*word, "±" | "+/-"));
            match spans.last_mut() {
                Some(span) if word.starts_with(['(', '[']) || is_spread || is_unit() => {
                    span.1 = end
                }
                _ => spans.push((start, end)),
            }
            before = word;
        }
        start = end + 1;
    }
    spans.into_iter().map(|(start, end)| trim_cell(&line[start..end])).collect()
}
