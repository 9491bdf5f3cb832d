use std::{fmt, io, path::PathBuf};

use readout::{Candidate, LogError};
use record::text::clean;

pub type Result<T, E = ImportError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[error("{}: {error}", clean(&path.to_string_lossy()))]
pub struct FileError {
    pub path: PathBuf,
    pub error: ImportError,
}

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("cannot read it: {0}")]
    Io(io::Error),
    #[error("it has more than {0}, which is the limit; split it or keep fewer rows")]
    TooLarge(Limit),
    #[error("line {line} is not UTF-8 text; save the file as CSV in UTF-8")]
    NotText { line: usize },
    /// With the lines that may hold timings, if it is a log.
    #[error(
        "no timings found; expected a table of processor counts and times, or a known format; for \
         any other log, give patterns such as --time 'took (\\S+)' --threads-from '(\\d+) threads'."
    )]
    NoTimings(Vec<Candidate>),
    #[error(transparent)]
    Log(#[from] LogError),
    /// The file breaks the rules of its own format.
    #[error("line {line}: {cause}")]
    Malformed { line: usize, cause: String },
    /// The file can be read in several ways, or not as the options request.
    #[error("{message}")]
    Ambiguous {
        /// The causes with their remedies, and how the columns were read.
        message: String,
        /// What to add to the command. An upper-case word is a placeholder.
        options: String,
        /// The lines of a log that may hold the processor count.
        candidates: Vec<Candidate>,
    },
}

impl ImportError {
    pub(crate) fn ambiguous(question: impl fmt::Display) -> Self {
        Self::suggesting(question, "")
    }

    pub(crate) fn suggesting(question: impl fmt::Display, options: &str) -> Self {
        Self::Ambiguous {
            message: format!("{question}."),
            options: options.into(),
            candidates: Vec::new(),
        }
    }

    pub(crate) fn with_summary(mut self, summary: String) -> Self {
        if let Self::Ambiguous { message, .. } = &mut self {
            *message += &format!(" {summary}");
        }
        self
    }

    pub(crate) fn at_line(line: usize, cause: impl fmt::Display) -> Self {
        Self::Malformed { line, cause: sanitize(&cause.to_string(), 200) }
    }
}

/// The bounds that keep time and memory linear in the file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    Bytes,
    Tables,
    Columns,
    Cells,
    Timings,
    Series,
}

impl Limit {
    pub const fn max(self) -> usize {
        match self {
            Self::Bytes => 256 << 20,
            Self::Tables | Self::Columns => 1000,
            Self::Cells => 50_000_000,
            Self::Timings => 5_000_000,
            Self::Series => 10_000,
        }
    }

    pub(crate) fn check(self, count: usize) -> Result<(), ImportError> {
        if count > self.max() { Err(ImportError::TooLarge(self)) } else { Ok(()) }
    }

    pub(crate) fn check_table(rows: usize, columns: usize) -> Result<(), ImportError> {
        Self::Columns.check(columns)?;
        Self::Timings.check(rows).and(Self::Cells.check(rows * columns))
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bytes => write!(f, "{} MiB of text", self.max() >> 20),
            things => write!(f, "{} {}", self.max(), format!("{things:?}").to_lowercase()),
        }
    }
}

/// Returns `text` on one line of at most `max_length` characters, without control characters.
pub(crate) fn sanitize(text: &str, max_length: usize) -> String {
    let end = text.char_indices().nth(max_length).map(|(offset, _)| offset);
    end.map_or_else(|| clean(text), |end| clean(&text[..end]) + "…")
}

pub(crate) fn quote(text: &str) -> String {
    format!("`{}`", sanitize(text, 40))
}

/// The first few items, and how many more there are.
pub(crate) fn format_list(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(8).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
