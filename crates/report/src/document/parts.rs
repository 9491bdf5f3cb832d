use figure::Figure;
use maud::Html;

use crate::{table::Table, text::Statement};

/// The terminal shows no title, and of its sections' titles only those of series.
#[derive(Default)]
pub struct Document<'a> {
    pub title: String,
    pub subtitle: String,
    pub sections: Vec<Section<'a>>,
}

pub struct Section<'a> {
    pub title: String,
    /// Its position among the sections of series, which a page leaves out when it grows too large.
    pub series: Option<usize>,
    pub parts: Vec<Part<'a>>,
}

/// All text is plain, and may be users' text.
pub enum Part<'a> {
    /// What a reader must know before any figure.
    Alert(String),
    Headline(String),
    Finding(Finding),
    Paragraph(String),
    Remark(String),
    Statements(Vec<Statement>),
    /// A page folds a table that has a title, and starts with it `open` or not.
    Table {
        title: String,
        table: Table,
        remarks: Vec<String>,
        open: bool,
    },
    /// Only on a page, side by side.
    Figures(Vec<&'a Figure>),
    Drawing(Html),
}

/// One series' verdict.
pub struct Finding {
    pub series: usize,
    pub badge: &'static str,
    pub name: String,
    pub verdict: String,
    pub cause: Option<String>,
}

impl<'a> Section<'a> {
    pub fn new(title: &str, parts: impl IntoIterator<Item = Part<'a>>) -> Self {
        Self { title: title.to_owned(), series: None, parts: Vec::from_iter(parts) }
    }

    pub fn of_series(index: usize, name: &str, parts: Vec<Part<'a>>) -> Self {
        Self { series: Some(index), ..Self::new(name, parts) }
    }
}

impl Part<'_> {
    pub fn table(title: &str, table: Table) -> Self {
        Self::Table { title: title.to_owned(), table, remarks: Vec::new(), open: false }
    }
}

impl<'a> FromIterator<Part<'a>> for Document<'a> {
    fn from_iter<T: IntoIterator<Item = Part<'a>>>(parts: T) -> Self {
        Self { sections: vec![Section::new("", parts)], ..Self::default() }
    }
}
