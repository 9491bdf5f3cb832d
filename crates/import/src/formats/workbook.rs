//! Excel and OpenDocument workbooks. Each sheet is read as its CSV would be.

use std::io::{Cursor, Read};

use calamine::{Data, DataRef, Reader, Sheets};
use regex::regex;

use super::{delimiter::Delimiter, text};
use crate::{ImportError, Limit, Result, table::Tables};

/// A ZIP archive, or the compound file of an old `.xls`.
pub fn is_match(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0")
}

fn describe_error(error: impl std::fmt::Display) -> ImportError {
    ImportError::ambiguous(format!("it is no workbook that can be read ({error}); save it as CSV"))
}

pub fn read(bytes: &[u8]) -> Tables {
    check_ods_size(bytes)?;
    let mut workbook =
        calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(describe_error)?;
    let mut tables = Vec::new();
    for name in workbook.sheet_names() {
        let mut cells = Vec::new();
        let mut byte_count = 0;
        let mut add_cell = |(row, column): (u32, u32), data: &Data| {
            let text = format_cell(data);
            byte_count += text.len();
            cells.push((row as usize, column as usize, text));
            Limit::Bytes
                .check(byte_count)
                .and(Limit::check_table(row as usize + 1, column as usize + 1))
        };
        match &mut workbook {
            // `worksheet_range` would allocate every empty cell between two distant ones.
            Sheets::Xlsx(xlsx) => {
                let Ok(mut reader) = xlsx.worksheet_cells_reader(&name) else { continue };
                while let Some(cell) = reader.next_cell().map_err(describe_error)? {
                    if *cell.get_value() != DataRef::Empty {
                        add_cell(cell.get_position(), &cell.get_value().clone().into())?;
                    }
                }
            }
            other => {
                let range = other.worksheet_range(&name).map_err(describe_error)?;
                let (top, left) = range.start().unwrap_or_default();
                range.used_cells().try_for_each(|(row, column, data)| {
                    add_cell((top + row as u32, left + column as u32), data)
                })?;
            }
        }
        for mut table in text::read(&format_csv(cells)?, Delimiter::Byte(b','), true, false)? {
            table.metadata.prose.push(name.clone());
            tables.push(table);
        }
        Limit::Tables.check(tables.len())?;
    }
    Ok(tables)
}

/// calamine expands the repeated rows and cells of an `.ods` file when it opens the file.
fn check_ods_size(bytes: &[u8]) -> Result<()> {
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) else { return Ok(()) };
    let Ok(content) = archive.by_name("content.xml") else { return Ok(()) };
    let mut xml = String::new();
    content.take(Limit::Bytes.max() as u64 + 1).read_to_string(&mut xml).map_err(describe_error)?;
    let count_repeats = |element: &str| {
        let found = regex!(r#"^[^>]*-repeated\s*=\s*["']\+?([0-9]+)"#).captures(element);
        found.map_or(1.0, |found| found[1].parse().unwrap_or(f64::INFINITY))
    };
    let mut expanded_bytes = xml.len() as f64;
    for sheet in regex!(r"<table:table[\s>]").split(&xml) {
        let [mut row_count, mut height, mut width] = [0.0_f64; 3];
        for row in sheet.split("<table:table-row").skip(1) {
            let row_repeats = count_repeats(row);
            let mut column_count = 0.0;
            row_count += row_repeats;
            for cell in regex!(r"<table:(?:covered-)?table-cell").split(row).skip(1) {
                column_count += count_repeats(cell);
                if regex!("^[^>]*(?:value|formula)").is_match(cell) {
                    expanded_bytes += (row_repeats * count_repeats(cell) - 1.0) * cell.len() as f64;
                    [height, width] = [row_count, width.max(column_count)];
                }
            }
        }
        expanded_bytes += height * width * size_of::<Data>() as f64;
    }
    Limit::Bytes.check(expanded_bytes as usize)
}

fn format_csv(mut cells: Vec<(usize, usize, String)>) -> Result<String> {
    cells.sort_unstable();
    let columns = || cells.iter().map(|cell| cell.1);
    let left = columns().min().unwrap_or(0);
    let width = columns().max().unwrap_or(0) + 1 - left;
    let mut csv = String::new();
    let mut line_count = 0;
    for row in cells.chunk_by(|a, b| a.0 == b.0) {
        let mut texts = vec![""; width];
        row.iter().for_each(|(_, column, text)| texts[column - left] = text);
        csv += &("\n".repeat(row[0].0 - line_count) + &texts.join(",") + "\n");
        line_count = row[0].0 + 1;
        Limit::Bytes.check(csv.len())?;
    }
    Ok(csv)
}

fn format_cell(data: &Data) -> String {
    match data {
        // Excel stores a time such as 0:01:23 in days, and OpenDocument as PT00H01M23S.
        Data::DateTime(days) if days.is_duration() || days.as_f64() < 1.0 => {
            format!("{} s", (days.as_f64() * 86400e3).round() / 1e3)
        }
        Data::DurationIso(time) => time.trim_start_matches("PT").to_lowercase(),
        Data::String(text) => format!("\"{}\"", text.replace(['"', '\n', '\r'], " ")),
        other => other.to_string(),
    }
}
