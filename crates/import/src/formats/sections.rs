//! Gathers the headers, rows and prose of a typed or saved file into tables.

use crate::{
    ImportError, Limit, Result,
    column_names::{Kind, Summary, find_summary},
    embedded_numbers,
    error::sanitize,
    notes::SkipReason,
    table::{Column, Table, Tables},
};

/// Prose is only searched for a baseline, a unit and the kind of scaling.
const MAX_PROSE_LINES: usize = 200;

#[derive(Default)]
pub struct Sections {
    /// That of the last table.
    pub header: Vec<String>,
    /// Each table, with the heading of each of its blocks and the block's first row.
    tables: Vec<(Table, Vec<(usize, String)>)>,
    /// The heading of the rows to come.
    heading: Option<String>,
    prose: Vec<String>,
    /// The line of the last row, and the filled cells in the last row with a first cell.
    previous_row: (usize, usize),
    /// Why the rows of the current block are skipped.
    skip_reason: Option<SkipReason>,
}

impl Sections {
    /// Starts a table, unless the header only repeats the current one.
    pub fn start_table(&mut self, names: &[impl AsRef<str>]) -> Result<()> {
        let names: Vec<String> = names.iter().map(|name| name.as_ref().to_owned()).collect();
        if names != self.header {
            let columns = names.iter().map(|name| Column::new(name, None)).collect();
            self.tables.push((Table { columns, ..Table::default() }, Vec::new()));
            self.header = names;
        }
        Limit::Tables.check(self.tables.len()).and(Limit::Columns.check(self.header.len()))
    }

    pub fn add_prose(&mut self, text: &str) {
        self.prose.extend((self.prose.len() < MAX_PROSE_LINES).then(|| sanitize(text, 200)));
    }

    /// Prose that may say what the next rows have in common.
    pub fn add_heading(&mut self, text: &str) {
        let text = text.trim_matches(|c: char| c.is_whitespace() || "#-=*/%:\",;".contains(c));
        if !text.is_empty() {
            self.add_prose(text);
            self.heading = Some(sanitize(text, 100));
        }
    }

    /// Starts a block that has no heading of its own.
    pub fn start_block(&mut self) {
        let blocks = self.tables.last().map_or(0, |(_, blocks)| blocks.len());
        self.heading.get_or_insert_with(|| format!("block {}", blocks + 1));
    }

    pub fn skip_line(&mut self, reason: SkipReason, line: usize, text: &str) {
        if let Some((table, _)) = self.tables.last_mut() {
            table.metadata.notes.skip_line(reason, line, text);
        }
    }

    pub fn add_row(&mut self, line: usize, cells: &[&str]) -> Result<()> {
        let Some((table, blocks)) = self.tables.last_mut() else { return Ok(()) };
        let (count, width) = (cells.len(), self.header.len());
        if cells.iter().skip(width).any(|cell| !cell.is_empty()) {
            let remedy = "quote any cell that holds the separator, such as a decimal comma";
            let cause = format!("it has {count} cells under {width} columns; {remedy}");
            return Err(ImportError::at_line(line, cause));
        }
        let filled_count = cells.iter().filter(|cell| !cell.is_empty()).count();
        let (previous_line, labelled_count) = self.previous_row;
        let is_labelled = !cells[0].is_empty();
        self.previous_row = (line, if is_labelled { filled_count } else { labelled_count });
        if let Some(heading) = self.heading.take().or(blocks.is_empty().then(|| "block 1".into())) {
            // Speedups below the times that they were computed from.
            let is_derived = !blocks.is_empty() && find_summary(&heading) == Some(Summary::Derived);
            self.prose.retain(|line| !is_derived || *line != heading);
            self.skip_reason = is_derived.then_some(SkipReason::Summary);
            blocks.extend((!is_derived).then(|| (table.row_count(), heading)));
        }
        match self.skip_reason {
            Some(SkipReason::Misaligned) if is_labelled => self.skip_reason = None,
            // A narrower table below this one, in other columns.
            None if line > previous_line + 1
                && !is_labelled
                && filled_count + 1 < labelled_count =>
            {
                self.skip_reason = Some(SkipReason::Misaligned);
            }
            _ => {}
        }
        let Some(reason) = self.skip_reason else { return table.push(line, cells) };
        table.metadata.notes.skip_line(reason, line, cells.join(" ").trim());
        Ok(())
    }

    pub fn finish(self) -> Tables {
        let finish = |(mut table, blocks): (Table, Vec<(usize, String)>)| {
            table.metadata.prose.clone_from(&self.prose);
            if blocks.len() > 1 {
                // Headings that differ only in a number, such as `Length 2048`, give that number.
                let numbers: Option<Vec<_>> =
                    blocks.iter().map(|(_, text)| embedded_numbers::split(text)).collect();
                let numbers = numbers.filter(|all| {
                    all.iter().all(|(_, words)| !words.is_empty() && *words == all[0].1)
                });
                let column = match &numbers {
                    Some(all) => Column::parameter(&all[0].1),
                    None => Column::new("heading", Some(Kind::Unknown)),
                };
                let cell = |row| {
                    let block = blocks.partition_point(|(first, _)| *first <= row) - 1;
                    numbers.as_ref().map_or(blocks[block].1.clone(), |all| all[block].0.to_string())
                };
                table.columns.push(column.with_cells((0..table.row_count()).map(cell))?);
            }
            Ok(table)
        };
        self.tables.into_iter().map(finish).collect()
    }
}
