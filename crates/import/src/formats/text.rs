//! Tables whose cells are separated by commas, semicolons, tabs, bars or spaces.

use std::ops::ControlFlow;

use readout::Decimal;

use super::{
    delimiter::{Delimiter, is_comment},
    header_detection::{self, is_complete_header, is_data_name},
    sections::Sections,
};
use crate::{
    Result,
    notes::SkipReason,
    number::{is_count, is_numeric},
    table::{Table, Tables},
};

/// Returns no table if the text is a log. `has_column_option` says that the user expects a table.
pub fn read(
    text: &str,
    delimiter: Delimiter,
    is_only_file: bool,
    has_column_option: bool,
) -> Tables {
    let Some(location) = header_detection::find(text, delimiter)? else { return Ok(Vec::new()) };
    let headerless = location.header.is_none();
    let mut sections = Sections::default();
    let generate_names = || (1..=location.width).map(|number| format!("column {number}")).collect();
    sections.start_table(&location.header.clone().unwrap_or_else(generate_names))?;
    let [mut previous_line, mut title_count, mut body_count] = [usize::MAX, 0, 0];
    let mut follows_comment = false;
    delimiter.for_each_line(text, |number, line, cells| {
        let gap = (number - 1).saturating_sub(std::mem::replace(&mut previous_line, number));
        title_count += usize::from(number < location.first_line && !is_comment(line));
        if number < location.first_line && follows_comment && !is_comment(line) {
            sections.add_prose(line);
        } else if number < location.first_line || (number > location.last_line && is_comment(line))
        {
            sections.add_heading(line);
            follows_comment = is_comment(line);
        } else if number > location.last_line {
            body_count += 1;
            // gnuplot starts a new data set after two empty lines.
            if headerless && gap > 1 {
                sections.start_block();
            }
            add_line(&mut sections, delimiter, number, line, cells)?;
        }
        Ok(ControlFlow::Continue(()))
    })?;
    let mut tables = sections.finish()?;
    let row_count: usize = tables.iter().map(Table::row_count).sum();
    let other_count = title_count + body_count - row_count;
    let is_aligned = !matches!(delimiter, Delimiter::Byte(_));
    let is_label = |cell: &str| {
        (is_aligned || cell.contains([':', '=']))
            && cell.starts_with(char::is_alphabetic)
            && !is_count(cell)
    };
    let labels =
        Vec::from_iter(tables[0].columns.iter().filter(|column| column.is_mostly(is_label)));
    // The words of a repeated sentence, or `key=value` pairs.
    let words = labels.iter().filter(|column| !column.varies() || column.cell(0).contains('='));
    let has_known_name =
        tables[0].columns.iter().any(|c| is_data_name(&c.name) || is_count(&c.name));
    // A table without a count column takes its count from the path, so it must be the whole file.
    let resembles_log = (!is_only_file && (title_count > 2 || body_count > row_count))
        || (headerless && other_count > 3.max(row_count / 2))
        || ((headerless || !has_known_name) && !labels.is_empty())
        || words.count() > 1
        || body_count > 2 * row_count;
    if !has_complete_header(&tables[0])
        && (3 * row_count < body_count || (resembles_log && !has_column_option))
    {
        return Ok(Vec::new());
    }
    tables[0].metadata.headerless = headerless;
    for table in &mut tables {
        table.metadata.default_decimal =
            (delimiter == Delimiter::Byte(b';')).then_some(Decimal::Comma);
    }
    Ok(tables)
}

/// Whether the header names a count and a measurement, and is no sentence with numbers.
pub fn has_complete_header(table: &Table) -> bool {
    let names = Vec::from_iter(table.columns.iter().map(|column| &column.name));
    is_complete_header(&names)
        && !names.iter().any(|name| name.starts_with(char::is_numeric) && is_numeric(name))
}

/// Adds a line below the first header as a header, a heading or a row.
fn add_line(
    sections: &mut Sections,
    delimiter: Delimiter,
    number: usize,
    line: &str,
    cells: &[&str],
) -> Result<()> {
    let width = sections.header.len();
    if sections.header.iter().eq(cells) {
        return Ok(());
    }
    let is_aligned = !matches!(delimiter, Delimiter::Byte(_));
    let resplit = (is_aligned && cells.len() != width).then(|| delimiter.split_into(line, width));
    let cells = resplit.as_deref().unwrap_or(cells);
    let is_ragged = is_aligned && cells.len() != width;
    let starts_with_digit = |cell: &&str| cell.starts_with(|c: char| c.is_ascii_digit());
    let numeric_cells = || cells.iter().filter(|cell| is_numeric(cell));
    let has_number = cells.iter().any(starts_with_digit) || numeric_cells().next().is_some();
    let is_single_cell = cells.iter().filter(|cell| !cell.is_empty()).count() == 1;
    if !has_number && !is_ragged && is_complete_header(cells) {
        sections.start_table(cells)?;
    } else if is_ragged
        && (cells.first().is_some_and(starts_with_digit) || numeric_cells().count() > 1)
    {
        sections.skip_line(SkipReason::Misaligned, number, line);
    } else if is_ragged
        || (is_single_cell && !cells.iter().any(starts_with_digit))
        || (is_aligned && !has_number)
    {
        sections.add_heading(line);
    } else {
        sections.add_row(number, cells)?;
    }
    Ok(())
}
