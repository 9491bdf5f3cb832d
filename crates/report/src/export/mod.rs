//! Tables for other programs.

mod cells;
mod fields;
mod latex;
mod samples;

use std::io::{self, Write};

use analysis::Findings;
use record::{Run, named_enum};

use crate::view::View;

named_enum! {
    Export {
        /// A row for each cell, with every digit.
        Csv = "csv",
        Markdown = "markdown",
        Latex = "latex",
        /// CSV with a row for each raw sample, the discarded ones too.
        Samples = "samples",
    }
}

pub fn export(
    run: &Run,
    findings: &Findings,
    format: Export,
    mut out: impl Write,
) -> io::Result<()> {
    let view = || View::new(run, findings);
    match format {
        Export::Csv => cells::write(&view(), &mut out)?,
        Export::Markdown => {
            out.write_all(crate::cells::wide(&view().series).markdown().as_bytes())?
        }
        Export::Latex => out.write_all(latex::tables(&view()).as_bytes())?,
        Export::Samples => samples::write(run, &mut out)?,
    }
    out.flush()
}
