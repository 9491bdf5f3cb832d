//! Finds the header of a text table below its titles and settings.

use std::ops::ControlFlow;

use readout::{Decimal, is_missing, parse_size, parse_time_unit};

use super::delimiter::{Delimiter, is_comment};
use crate::{
    Limit, Result,
    column_names::{
        Kind, classify, find_count, find_unit, is_count_label, is_rate, mentions_size, split_words,
    },
    embedded_numbers,
    number::is_numeric,
};

/// The header is looked for in this many lines.
const MAX_PREAMBLE_LINES: usize = 2000;

struct Line {
    number: usize,
    text: String,
    cells: Vec<String>,
}

impl Line {
    fn is_data(&self) -> bool {
        let numbers = self.cells.iter().filter(|cell| is_numeric(cell)).count();
        let gaps = self.cells.iter().filter(|cell| !cell.is_empty() && is_missing(cell)).count();
        // A count with an unusable time beside it is a row too.
        let starts_row = matches!(&self.cells[..], [first, second] if first.parse::<u32>().is_ok()
            && !is_data_name(second) && find_count(second).is_none());
        !is_comment(&self.text) && numbers > 0 && (numbers + gaps > 1 || starts_row)
    }

    /// The line's cells if it could be the header of `width` columns.
    fn as_header(&self, delimiter: Delimiter, width: usize) -> Option<Vec<String>> {
        let mut cells = self.cells.clone();
        if is_comment(&self.text) || !matches!(delimiter, Delimiter::Byte(_)) {
            // A lone `#` before a separator is the header of row numbers.
            let text = self.text.trim_start_matches(['#', '%', '/']);
            cells = delimiter.split_into(text, width).into_iter().map(str::to_owned).collect();
        }
        let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
        let fits = cells.len() == width || matches!(delimiter, Delimiter::Byte(_));
        // A sentence such as `2 runs on 4 nodes` mixes numbers and words, and a header does not.
        let numbers = cells.iter().filter(|cell| is_numeric(cell)).count();
        let uniform = numbers == 0 || (numbers + 1 == cells.len() && !is_numeric(&cells[0]));
        let known = uniform && cells.iter().any(|cell| is_data_name(cell));
        (fits && filled > 1 && (known || !is_comment(&self.text))).then_some(cells)
    }

    /// Such as `size, 1, 2, 4` or `np=1, np=2`.
    fn is_header_of_numbers(&self) -> bool {
        // A time such as 26.463 would pass for a size in thousands.
        let whole =
            self.cells.iter().filter(|cell| cell.parse::<f64>().unwrap_or(0.0) % 1.0 == 0.0);
        let numbers: Vec<_> = whole.filter_map(|cell| parse_size(cell, Decimal::Point)).collect();
        let rising = numbers.len() > 1 && numbers.is_sorted_by(|a, b| a < b);
        let labels = self.cells.iter().filter_map(|cell| Some(embedded_numbers::split(cell)?.1));
        let labels =
            Vec::from_iter(labels.filter(|words| is_count_label(words) || mentions_size(words)));
        (rising && !is_numeric(&self.cells[0]))
            || labels.windows(2).any(|two| two[1].starts_with(two[0].as_str()))
    }
}

pub fn is_data_name(name: &str) -> bool {
    let kind = classify(name);
    kind.is_count() || kind.is_measurement() || kind == Kind::Size
}

/// Whether cells name both a count and a measurement.
pub fn is_complete_header(cells: &[impl AsRef<str>]) -> bool {
    let kinds = || cells.iter().map(|cell| classify(cell.as_ref()));
    kinds().any(Kind::is_count) && kinds().any(Kind::is_measurement)
}

/// A row under the header that holds only units.
fn is_units(cells: &[String]) -> bool {
    let is_unit = |cell: &String| {
        let words = split_words(cell);
        matches!(&words[..], [word] if parse_time_unit(word).is_some())
            || (cell.contains('/') && is_rate(cell))
    };
    let is_count = |cell: &String| classify(cell).is_count();
    let bracketed = cells.iter().all(|cell| cell.is_empty() || cell.starts_with(['(', '[']));
    cells.iter().any(is_unit) && (bracketed || !cells.iter().any(is_count))
}

/// Tells columns of one name apart by the merged cells above them, such as `gcc,,clang,`.
fn qualify_duplicates(header: &mut [String], above: &[String]) {
    if above.iter().filter(|cell| !cell.is_empty()).count() < 2 {
        return;
    }
    let (names, mut group) = (header.to_vec(), "");
    for (column, name) in header.iter_mut().enumerate() {
        group = above.get(column).filter(|cell| !cell.is_empty()).map_or(group, String::as_str);
        let repeats = names.iter().filter(|other| *other == name).count() > 1;
        if repeats && !name.is_empty() && !matches!(classify(name), Kind::Count(_) | Kind::Size) {
            *name = format!("{group} {name}").trim().to_owned();
        }
    }
}

/// The header, if there is one, and the lines that it takes up or the first row.
pub struct HeaderLocation {
    pub header: Option<Vec<String>>,
    pub width: usize,
    pub first_line: usize,
    pub last_line: usize,
}

pub fn find(text: &str, delimiter: Delimiter) -> Result<Option<HeaderLocation>> {
    let mut lines = Vec::new();
    delimiter.for_each_line(text, |number, text, cells| {
        Limit::Columns.check(cells.len())?;
        let cells = cells.iter().map(|cell| (*cell).to_owned()).collect();
        lines.push(Line { number, text: text.to_owned(), cells });
        let enough = lines.len() == MAX_PREAMBLE_LINES;
        Ok(if enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok(find_in_lines(&lines, delimiter))
}

fn find_in_lines(lines: &[Line], delimiter: Delimiter) -> Option<HeaderLocation> {
    let whole_header = |line: &Line| {
        !is_comment(&line.text) && delimiter != Delimiter::Spaces && is_complete_header(&line.cells)
    };
    // Rows of settings may hold numbers too, so the data start where two rows agree in width.
    let named = lines.iter().take(50).position(|line| !line.is_data() && whole_header(line));
    let data: Vec<usize> =
        (named.unwrap_or(0)..lines.len()).filter(|i| lines[*i].is_data()).collect();
    let agree = |two: &&[usize]| lines[two[0]].cells.len() == lines[two[1]].cells.len();
    let agreeing = data.windows(2).find(agree).map(|two| two[0]);
    let first = agreeing.or(data.first().copied())?;
    let row = &lines[first];
    let mut width = row.cells.len();
    if delimiter == Delimiter::Spaces && row.text.contains("  ") {
        let aligned = row.text.split("  ").filter(|cell| !cell.trim().is_empty()).count();
        let has_header = |line: &Line| line.as_header(delimiter, aligned).is_some();
        let labelled = row.cells.iter().any(|cell| !is_numeric(cell));
        width =
            if labelled && lines[..first].last().is_some_and(has_header) { aligned } else { width };
    }
    let above = (0..first).rev().filter(|index| !lines[*index].is_data());
    let candidates = above.filter_map(|i| Some((i, lines[i].as_header(delimiter, width)?)));
    let candidates: Vec<_> = candidates.collect();
    let found = candidates.iter().find(|(_, cells)| is_complete_header(cells));
    let is_known = |cells: &[String]| cells.iter().any(|cell| find_count(cell).is_some());
    let fills =
        |cells: &[String]| cells.iter().filter(|cell| !cell.is_empty()).count() + 1 >= width;
    let found = found.or_else(|| {
        let mut names = candidates.iter().filter(|(_, cells)| !is_units(cells));
        // With no other line above it, `n, seconds` is the header itself.
        (names.next().or(candidates.first()))
            .filter(|(_, cells)| !row.is_header_of_numbers() || is_known(cells) && fills(cells))
    });
    let locate = |header, first: &Line, last_line| {
        Some(HeaderLocation { header, width, first_line: first.number, last_line })
    };
    match found {
        Some((index, cells)) => {
            let (mut header, below) = (cells.clone(), &lines[index + 1]);
            if let (Some(above), Delimiter::Byte(_)) = (lines[..*index].last(), delimiter) {
                qualify_duplicates(&mut header, &above.cells);
            }
            if below.is_data() || below.cells.len() > header.len() || !is_units(&below.cells) {
                return locate(Some(header), &lines[*index], lines[*index].number);
            }
            // Spaces leave no empty cell, so a short row of units cannot be matched to columns.
            if below.cells.len() == header.len() || delimiter != Delimiter::Spaces {
                for (name, unit) in header.iter_mut().zip(&below.cells) {
                    if is_units(std::slice::from_ref(unit)) && find_unit(name).is_none() {
                        *name = format!("{name} ({})", unit.trim_matches(['(', ')', '[', ']']));
                    }
                }
            }
            locate(Some(header), &lines[*index], below.number)
        }
        None if row.is_header_of_numbers() => locate(Some(row.cells.clone()), row, row.number),
        None => {
            let filled = |i: &usize| lines[*i].cells.iter().rposition(|cell| !cell.is_empty());
            let used = data.iter().filter_map(filled).max().map_or(width, |last| last + 1);
            Some(HeaderLocation { width: width.min(used), ..locate(None, &lines[data[0]], 0)? })
        }
    }
}
