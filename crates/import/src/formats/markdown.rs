//! Markdown tables, also amid prose.

use readout::trim_cell;

use super::{delimiter::is_rule, sections::Sections};
use crate::table::Tables;

pub fn is_match(text: &str) -> bool {
    text.contains('|') && text.lines().zip(text.lines().skip(1)).any(|(a, b)| is_header(a, b))
}

fn is_header(line: &str, next: &str) -> bool {
    next.contains('|') && next.contains('-') && is_rule(next) && line.contains('|')
}

fn cells(line: &str) -> Vec<&str> {
    let line = line.strip_prefix('|').unwrap_or(line);
    line.strip_suffix('|').unwrap_or(line).split('|').map(trim_cell).collect()
}

pub fn read(text: &str) -> Tables {
    let text = text.replace("\\|", "¦");
    let mut sections = Sections::default();
    let mut lines = (1..).zip(text.lines().map(str::trim)).peekable();
    let (mut in_table, mut has_rows) = (false, false);
    while let Some((number, line)) = lines.next() {
        let ruled = lines.peek().is_some_and(|(_, next)| is_header(line, next));
        if is_rule(line) {
            in_table &= !line.is_empty();
        } else if ruled && !in_table {
            sections.start_table(&cells(line))?;
            if has_rows {
                sections.start_block();
            }
            in_table = true;
        } else if line.contains('|') && (in_table || line.starts_with('|')) {
            sections.add_row(number, &cells(line))?;
            has_rows = true;
        } else if line.starts_with(['#', '*']) || line.ends_with(':') {
            sections.add_heading(line);
            in_table = false;
        } else {
            sections.add_prose(line);
            in_table = false;
        }
    }
    sections.finish()
}
