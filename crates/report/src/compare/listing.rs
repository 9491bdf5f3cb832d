//! A table of a comparison with its title and remarks, whose rows may be cut short.

use analysis::compare::Entry;

use super::names::notice;
use crate::{document::Part, table::Table, text};

/// Longer tables start folded on a page.
const MOST_OPEN_ROWS: usize = 40;

pub struct Listing {
    pub title: String,
    pub headings: Vec<String>,
    pub rows: Vec<Vec<String>>,
    notice: Option<String>,
    remark: Option<String>,
}

impl Listing {
    /// `runs` are those that it shows.
    pub fn new<'a>(
        title: impl Into<String>,
        runs: impl IntoIterator<Item = &'a Entry>,
        headings: &[&str],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        let (headings, rows) = (headings.iter().map(|&h| h.into()).collect(), Vec::from_iter(rows));
        Self { title: title.into(), headings, rows, notice: notice(runs), remark: None }
    }

    pub fn remarking(self, remark: impl Into<String>) -> Self {
        Self { remark: Some(remark.into()).filter(|remark| !remark.is_empty()), ..self }
    }

    pub fn cut_to<'a>(self, limit: usize) -> Part<'a> {
        let mut table = Table::new(&self.headings).with_notice(self.notice.as_deref());
        self.rows.iter().take(limit).for_each(|row| table.row(row));
        let cut = (self.rows.len() > limit).then(|| {
            let rest = text::count(self.rows.len() - limit, "more row");
            format!("And {rest}: narrow with --series or --threads, or read the JSON.")
        });
        let (remarks, open) =
            (cut.into_iter().chain(self.remark).collect(), table.len() <= MOST_OPEN_ROWS);
        Part::Table { title: self.title, table, remarks, open }
    }
}
