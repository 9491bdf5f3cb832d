//! The file formats, each of which turns a file into tables.

mod delimiter;
mod divan;
mod extrap;
mod go;
mod google_benchmark;
mod header_detection;
mod hyperfine;
mod jmh;
mod json;
mod log;
mod markdown;
mod pytest;
mod sacct;
mod sections;
mod text;
mod workbook;

use std::borrow::Cow;

use regex::regex;

use self::delimiter::Delimiter;
use crate::{ImportError, Options, table::Tables};

/// The first reader that recognises a text reads it. Any other text is a table or a log.
const TOOL_READERS: &[fn(&str, &Options) -> Option<Tables>] = &[
    pytest::read,
    google_benchmark::read,
    hyperfine::read,
    jmh::read_json,
    extrap::read,
    json::refuse,
    go::read,
    divan::read,
];

/// `is_only_file` is false for one of many files, which may hold a single run.
pub fn read_tables(path: &str, bytes: &[u8], is_only_file: bool, options: &Options) -> Tables {
    if workbook::is_match(bytes) {
        return workbook::read(bytes);
    }
    let (text, _, has_invalid_bytes) = encoding_rs::UTF_8.decode(bytes);
    // Output that was saved from a terminal has colour escapes.
    let mut text = regex!(r"\x1b\[[0-9;]*m").replace_all(&text, "");
    if text.contains('\r') || !text.ends_with('\n') {
        text = Cow::Owned(text.replace("\r\n", "\n").replace('\r', "\n") + "\n");
    }
    // East Asian input methods type digits and their point at full width.
    let narrow = |c| if let '．'..='９' = c { (c as u32 - 0xfee0) as u8 as char } else { c };
    if !text.is_ascii() {
        text = text.chars().map(narrow).collect();
    }
    // In a table, a no-break space may group digits.
    let log_text = regex!("\u{a0}").replace_all(&text, " ");
    let timer_log = match log::read(path, &log_text, is_only_file, options)? {
        Some(log) if !log.metadata.log_format.is_some_and(|format| format.is_timer) => {
            return Ok(vec![log]);
        }
        timer_log => timer_log,
    };
    if let Some(tables) = TOOL_READERS.iter().find_map(|read| read(&log_text, options)) {
        return tables;
    }
    let delimited = sacct::insert_delimiters(&text);
    let text = delimited.as_deref().unwrap_or(&text);
    let tables = match markdown::is_match(text) {
        _ if options.list_field_patterns().next().is_some() => Ok(Vec::new()),
        true => markdown::read(text),
        false => text::read(text, Delimiter::detect(text), is_only_file, options.names_a_column()),
    };
    let is_named = tables.iter().flatten().any(text::has_complete_header);
    if let Some(log) = timer_log.filter(|_| !is_named) {
        return Ok(vec![log]);
    }
    let is_log = tables.as_ref().is_ok_and(Vec::is_empty);
    let candidates = if is_log { readout::find_candidates(&log_text, true) } else { Vec::new() };
    if has_invalid_bytes && candidates.is_empty() {
        let line = 1 + text.lines().take_while(|line| !line.contains('\u{fffd}')).count();
        return Err(ImportError::NotText { line });
    } else if is_log {
        return Err(ImportError::NoTimings(candidates));
    }
    let convert =
        |table| sacct::select_runs(jmh::convert_csv(hyperfine::convert_table(table, options)?)?);
    tables?.into_iter().map(convert).collect()
}
