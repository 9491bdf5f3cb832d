//! What the two CSV files share.

use std::io::{self, Write};

use record::Run;

use crate::text::{self, optional};

/// A row of CSV: each field with the name of its column.
pub type Fields = Vec<(&'static str, String)>;

/// Writes the names of `blank` and then the rows, keeping the kind of an I/O error, by which
/// callers know a closed pipe.
pub fn write_csv(
    out: impl Write,
    blank: Fields,
    rows: impl Iterator<Item = Fields>,
) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let names = blank.into_iter().map(|(name, _)| (name, name.to_owned())).collect();
    for row in std::iter::once(names).chain(rows) {
        let written = writer.write_record(row.iter().map(|(_, value)| value));
        written.map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => error.into(),
        })?;
    }
    writer.flush()
}

/// The columns that name a cell, which are the same in both CSV files so that they can be joined.
pub fn cell_fields(curve: &analysis::Curve, size: Option<u64>) -> Fields {
    vec![
        ("series", inert(&curve.series)),
        ("size", optional(size)),
        ("threads", curve.threads.to_string()),
        ("ranks", curve.ranks.to_string()),
        ("copies", curve.copies.to_string()),
        ("processors", curve.processors.to_string()),
        ("layout", optional(curve.layout)),
    ]
}

pub fn origin(run: &Run) -> String {
    let imported = crate::view::is_imported(run).then_some("imported");
    optional(run.header.machine.as_ref().map(|machine| machine.origin.name()).or(imported))
}

/// Users' text that a spreadsheet will not take for a formula.
pub fn inert(text: &str) -> String {
    let text = text::clean(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}
