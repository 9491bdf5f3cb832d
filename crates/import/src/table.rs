//! The plain table that every format is turned into.

use std::collections::HashSet;

use readout::{Decimal, LogFormat, parse_approximate};

use crate::{
    ImportError, Limit, Result,
    column_names::{Kind, classify, classify_parameter, split_words},
    error::{format_list, quote, sanitize},
    notes::Notes,
};

pub type Tables = Result<Vec<Table>>;

/// All cells share one string, so that a row costs no allocation. Those past the end are empty.
#[derive(Debug, Default, Clone)]
pub struct Column {
    pub name: String,
    /// What the format knows the column to be, whatever it is called.
    pub kind: Option<Kind>,
    text: String,
    ends: Vec<u32>,
}

impl Column {
    pub fn new(name: &str, kind: Option<Kind>) -> Self {
        Self { name: sanitize(name, 200), kind, ..Self::default() }
    }

    pub fn parameter(name: &str) -> Self {
        Self::new(name, Some(classify_parameter(name)))
    }

    /// A column like this one, with other cells.
    pub fn with_cells(&self, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut column = Self::new(&self.name, self.kind);
        cells.into_iter().enumerate().try_for_each(|(row, cell)| column.set(row, cell.as_ref()))?;
        Ok(column)
    }

    /// Rows are set in rising order.
    pub fn set(&mut self, row: usize, cell: &str) -> Result<()> {
        self.ends.resize(row, self.text.len() as u32);
        self.text.push_str(cell);
        self.ends.push(self.text.len() as u32);
        Limit::Bytes.check(self.text.len())
    }

    pub fn cell(&self, row: usize) -> &str {
        let Some(&end) = self.ends.get(row) else { return "" };
        &self.text[row.checked_sub(1).map_or(0, |above| self.ends[above]) as usize..end as usize]
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.ends.len()).map(|row| self.cell(row))
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> + Clone {
        self.cells().filter(|cell| !cell.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn varies(&self) -> bool {
        let mut cells = self.filled();
        cells.next().is_some_and(|first| cells.any(|cell| cell != first))
    }

    pub fn equals(&self, other: &Self) -> bool {
        self.filled().eq(other.filled())
    }

    /// Whether at least half of the first cells pass `test`, empty ones aside.
    pub fn is_mostly(&self, test: impl Fn(&str) -> bool) -> bool {
        let passed = self.filled().take(1000).filter(|cell| test(cell)).count();
        passed > 0 && 2 * passed >= self.filled().take(1000).count()
    }

    /// The last number over the first, or 1 if there are not two.
    pub fn compute_growth(&self) -> f64 {
        let mut numbers = self.filled().filter_map(parse_approximate);
        numbers.next().zip(numbers.last()).map_or(1.0, |(first, last)| last / first)
    }

    pub fn effective_kind(&self) -> Kind {
        self.kind.unwrap_or_else(|| classify(&self.name))
    }
}

#[derive(Debug, Default, Clone)]
pub struct Table {
    pub columns: Vec<Column>,
    /// Each row's file and line.
    pub locations: Vec<(u32, u32)>,
    pub metadata: Metadata,
}

#[derive(Debug, Default, Clone)]
pub struct Metadata {
    /// What the file's rows are called, if not lines.
    pub entry: Option<&'static str>,
    /// Where there are several files: their paths relative to `directory`.
    pub files: Vec<String>,
    pub directory: String,
    /// The header was made up, as `column 1` and so on.
    pub headerless: bool,
    /// The file had a column for each count.
    pub wide: bool,
    /// A benchmarking tool wrote it, so names are exact and all settings are given.
    pub is_from_tool: bool,
    /// The patterns that read it, if it is a log.
    pub log_format: Option<&'static LogFormat>,
    /// Patterns found all its counts, so none is taken from a path.
    pub has_all_counts: bool,
    /// Of a log: the text in which to search for candidates if it has no count.
    pub log_excerpt: Option<String>,
    /// Series in which every thread does the whole work.
    pub weak_series: HashSet<String>,
    /// The series that the tool was told to compare the others with.
    pub reference: Option<String>,
    /// The decimal mark that the table's separator implies.
    pub default_decimal: Option<Decimal>,
    /// Titles, comments and sentences around the rows.
    pub prose: Vec<String>,
    pub notes: Notes,
}

impl Table {
    /// A tool's table, whose rows begin with the series and the value.
    pub fn from_tool(format: &str, entry: &'static str, [series, value]: [&str; 2]) -> Self {
        let columns = vec![Column::new(series, Some(Kind::Series)), Column::new(value, None)];
        let mut metadata =
            Metadata { entry: Some(entry), is_from_tool: true, ..Metadata::default() };
        metadata.notes.remarks.push(format!("Read as {format}."));
        Self { columns, metadata, locations: Vec::new() }
    }

    /// Adds a row, from the first column on.
    pub fn push(&mut self, line: usize, cells: &[&str]) -> Result<()> {
        let row = self.row_count();
        self.columns.iter_mut().zip(cells).try_for_each(|(column, cell)| column.set(row, cell))?;
        self.locations.push((0, line as u32));
        Limit::check_table(self.row_count(), self.columns.len())
    }

    /// Sets a parameter of the last row.
    pub fn set(&mut self, name: &str, cell: &str) -> Result<()> {
        let row = self.row_count() - 1;
        self.get_or_add_column(name, || Column::parameter(name))?.set(row, cell)
    }

    /// Adds the rows of another table, under the columns of the same names.
    pub fn append(&mut self, other: &Self) -> Result<()> {
        let first = self.row_count();
        Limit::check_table(first + other.row_count(), self.columns.len().max(other.columns.len()))?;
        for from in other.columns.iter().filter(|column| !column.is_empty()) {
            let to = self.get_or_add_column(&from.name, || Column::new(&from.name, from.kind))?;
            if to.ends.len() > first {
                let name = quote(&to.name);
                return Err(ImportError::ambiguous(format!("{name} names two columns")));
            }
            (first..).zip(from.cells()).try_for_each(|(row, cell)| to.set(row, cell))?;
        }
        self.locations.extend(&other.locations);
        Ok(())
    }

    /// Appends the table of the file at `file_index`, with its metadata.
    pub fn merge(&mut self, mut other: Self, file_index: usize, name: &str) -> Result<()> {
        other.locations.iter_mut().for_each(|location| location.0 = file_index as u32);
        self.append(&other)?;
        let Metadata { mut notes, prose, weak_series, .. } =
            std::mem::replace(&mut self.metadata, other.metadata);
        notes.merge(std::mem::take(&mut self.metadata.notes), name);
        self.metadata.notes = notes;
        self.metadata.prose.splice(..0, prose);
        self.metadata.weak_series.extend(weak_series);
        Ok(())
    }

    fn get_or_add_column(&mut self, name: &str, new: impl Fn() -> Column) -> Result<&mut Column> {
        let known = self.columns.iter().position(|column| column.name == name);
        self.columns.extend(known.is_none().then(new));
        Limit::check_table(self.row_count(), self.columns.len())?;
        let last = self.columns.len() - 1;
        Ok(&mut self.columns[known.unwrap_or(last)])
    }

    /// Keeps these rows, each as often as it is listed.
    pub fn select(&mut self, rows: &[usize]) -> Result<()> {
        Limit::check_table(rows.len(), self.columns.iter().filter(|c| !c.is_empty()).count())?;
        for column in self.columns.iter_mut().filter(|column| !column.is_empty()) {
            *column = column.with_cells(rows.iter().map(|row| column.cell(*row)))?;
        }
        self.locations = rows.iter().map(|row| self.locations[*row]).collect();
        Ok(())
    }

    pub fn row_count(&self) -> usize {
        self.locations.len()
    }

    /// Such as `line 12`.
    pub fn location(&self, row: usize) -> String {
        let (file, line) = self.locations[row];
        let file =
            self.metadata.files.get(file as usize).map(|file| format!(" of {}", quote(file)));
        format!("{} {line}{}", self.metadata.entry.unwrap_or("line"), file.unwrap_or_default())
    }

    /// The columns' names, for a message.
    pub fn format_names(&self, columns: &[usize]) -> String {
        format_list(columns.iter().map(|column| match self.columns[*column].name.as_str() {
            "" => format!("column {}", column + 1),
            name => quote(name),
        }))
    }

    /// The column of that name, in any letter case and with or without its unit.
    pub fn find(&self, name: &str) -> Option<usize> {
        let requested = split_words(name);
        let same = |header: &str| !requested.is_empty() && split_words(header) == requested;
        let find = |test: &dyn Fn(&str) -> bool| self.columns.iter().position(|c| test(&c.name));
        find(&|header| header == name.trim())
            .or_else(|| find(&same))
            .or_else(|| find(&|header| header.split(['(', '[']).next().is_some_and(same)))
    }

    /// The column that an option gives by name or number.
    pub fn require(&self, name: &str) -> Result<usize> {
        let all: Vec<usize> = (0..self.columns.len()).collect();
        let numbered = all.iter().copied().find(|column| name.trim().parse() == Ok(column + 1));
        self.find(name).or(numbered).ok_or_else(|| {
            let (name, all) = (quote(name), self.format_names(&all));
            ImportError::ambiguous(format!("there is no column {name}; give one of {all}"))
        })
    }
}
