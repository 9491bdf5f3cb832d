//! One table of plain text, written for a terminal, a page, Markdown or LaTeX.

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, Width, presets};
use maud::{Html, html};

use crate::text::{self, WIDTH};

/// Cells are plain text; each format escapes them. A column with nothing in it is left out.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    /// Stands above the table in every format, such as the mark of a prediction.
    notice: Option<String>,
    columns: Vec<Column>,
    rows: Vec<Vec<String>>,
}

#[derive(Debug, Clone, PartialEq)]
struct Column {
    heading: String,
    numeric: bool,
}

impl Table {
    /// A heading that starts with `>` makes a column of numbers: right-aligned and never wrapped.
    pub fn new<T: AsRef<str>>(headings: impl IntoIterator<Item = T>) -> Self {
        let column = |heading: T| {
            let numeric = heading.as_ref().strip_prefix('>');
            let heading = text::clean(numeric.unwrap_or(heading.as_ref()));
            Column { heading, numeric: numeric.is_some() }
        };
        Self { columns: headings.into_iter().map(column).collect(), ..Self::default() }
    }

    pub fn with_notice(self, notice: Option<&str>) -> Self {
        Self { notice: notice.map(text::clean), ..self }
    }

    pub fn row<T: AsRef<str>>(&mut self, cells: impl IntoIterator<Item = T>) {
        let mut row: Vec<_> = cells.into_iter().map(|cell| text::clean(cell.as_ref())).collect();
        row.resize(self.columns.len(), String::new());
        self.rows.push(row);
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The columns that hold something, and the rows cut down to them.
    fn filled(&self) -> (Vec<&Column>, Vec<Vec<&str>>) {
        let used = |&at: &usize| self.is_empty() || self.rows.iter().any(|r| !r[at].is_empty());
        let kept: Vec<usize> = (0..self.columns.len()).filter(used).collect();
        let rows = self.rows.iter().map(|row| kept.iter().map(|&at| row[at].as_str()).collect());
        (kept.iter().map(|&at| &self.columns[at]).collect(), rows.collect())
    }

    /// Indented by two, at most [`WIDTH`] wide, and ending in a line break.
    pub fn terminal(&self) -> String {
        let (columns, rows) = self.filled();
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
        table.set_width(WIDTH as u16).set_header(columns.iter().map(|column| &column.heading));
        let longest_words = Vec::from_iter((0..columns.len()).map(|at| {
            let words = rows.iter().flat_map(|row| row[at].split(' '));
            words.map(textwrap::core::display_width).max().unwrap_or(0).min(WIDTH) as u16
        }));
        table.add_rows(rows);
        let widths = table.column_max_content_widths();
        let narrowest = |at: usize, most_for_words: u16| match columns[at].numeric {
            true => 2 + widths[at],
            false => 2 + longest_words[at].min(most_for_words),
        };
        let fit = |most_for_words: &u16| {
            (0..columns.len()).map(|at| usize::from(narrowest(at, *most_for_words))).sum::<usize>()
                <= WIDTH
        };
        // Numbers are the last to be broken, and words before them.
        let most_for_words = [30, 8].into_iter().find(fit);
        for (at, drawn) in table.column_iter_mut().enumerate() {
            drawn.set_padding((2, 0));
            if columns[at].numeric {
                drawn.set_cell_alignment(CellAlignment::Right);
            }
            if let Some(most) = most_for_words {
                drawn.set_constraint(match columns[at].numeric {
                    true => ColumnConstraint::ContentWidth,
                    false => ColumnConstraint::LowerBoundary(Width::Fixed(narrowest(at, most))),
                });
            }
        }
        let notice = self.notice.iter().map(|notice| text::wrap("  ", &format!("({notice})")));
        notice.chain([table.trim_fmt(), "\n".to_owned()]).collect()
    }

    pub fn html(&self) -> Html {
        let (columns, rows) = self.filled();
        let class = |column: &Column| column.numeric.then_some("n");
        html! {
            div.scroll { table {
                @if let Some(notice) = &self.notice { caption { (notice) } }
                thead { tr { @for column in &columns { th class=[class(column)] { (column.heading) } } } }
                tbody { @for row in rows {
                    tr { @for (cell, column) in row.iter().zip(&columns) { td class=[class(column)] { (cell) } } }
                } }
            } }
        }
    }

    pub fn markdown(&self) -> String {
        let (columns, rows) = self.filled();
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let rule = |column: &&Column| if column.numeric { "--:" } else { ":--" }.to_owned();
        let mut out: String =
            self.notice.iter().map(|notice| format!("**{}**\n\n", markdown(notice))).collect();
        out += &line(columns.iter().map(|column| markdown(&column.heading)).collect());
        out += &line(columns.iter().map(rule).collect());
        out.extend(rows.into_iter().map(|row| line(row.into_iter().map(markdown).collect())));
        out
    }

    /// A `tabular` in small type that needs no package, with `title` as its first row.
    pub fn latex(&self, title: &str) -> String {
        let (columns, rows) = self.filled();
        // The braces keep a leading `[` or `*` from being read as part of the `\\` before it.
        let line = |cells: Vec<String>| format!("{{}}{} \\\\\n", cells.join(" & "));
        let sides: String = columns.iter().map(|c| if c.numeric { 'r' } else { 'l' }).collect();
        let mut out = "\\noindent{\\footnotesize\\setlength{\\tabcolsep}{4pt}%\n".to_owned();
        out += &format!("\\begin{{tabular}}{{{sides}}}\n");
        for above in [&text::clean(title)].into_iter().chain(&self.notice) {
            out += &format!("\\multicolumn{{{}}}{{l}}{{{}}} \\\\\n", columns.len(), latex(above));
        }
        out += "\\hline\n";
        out += &line(columns.iter().map(|column| latex(&column.heading)).collect());
        out += "\\hline\n";
        out.extend(rows.into_iter().map(|row| line(row.into_iter().map(latex).collect())));
        out + "\\hline\n\\end{tabular}}\n"
    }
}

fn markdown(text: &str) -> String {
    let mut out = String::new();
    for (at, c) in text.char_indices() {
        // A bracket makes a link only with what follows it, so intervals stay readable.
        let links = c == '(' && text[..at].ends_with(']');
        if links || r"\`*_<>|&~$".contains(c) {
            out.push('\\');
        }
        out.push(c);
    }
    out
}

fn latex(text: &str) -> String {
    let escape = |(at, c): (usize, char)| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        '\\' => r"\textbackslash{}".to_owned(),
        '~' => r"\textasciitilde{}".to_owned(),
        '^' => r"\textasciicircum{}".to_owned(),
        '<' => r"\textless{}".to_owned(),
        '>' => r"\textgreater{}".to_owned(),
        '|' => r"\textbar{}".to_owned(),
        'µ' => r"$\mu$".to_owned(),
        '"' => r#"\texttt{"}"#.to_owned(),
        // TeX would join these with a neighbour, as it sets `--` as one dash.
        '`' | '\'' => format!("{{}}{c}{{}}"),
        '-' if text[at + 1..].starts_with('-') => "-{}".to_owned(),
        _ => c.to_string(),
    };
    text.char_indices().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(name: &str) -> Table {
        let mut table = Table::new(["name", "unused", ">S"]).with_notice(Some("Simulated"));
        table.row([name, "", "1.50 [1.40, 1.60]"]);
        table
    }

    #[test]
    fn a_long_name_wraps_and_numbers_do_not() {
        let text = table(&"long ".repeat(60)).terminal();
        assert!(text.lines().all(|line| line.len() <= WIDTH), "{text}");
        assert!(text.contains("1.50 [1.40, 1.60]") && !text.contains("unused"));
    }

    #[test]
    fn latex_joins_no_characters() {
        assert_eq!(latex("a-b ---x !` \""), r#"a-b -{}-{}-x !{}`{} \texttt{"}"#);
    }

    #[test]
    fn text_stays_text_and_the_notice_is_in_every_format() {
        let table = table("<b>|[a](b)\\x_%\n");
        let all = [table.html().into_string(), table.markdown(), table.latex(""), table.terminal()];
        assert!(all[0].contains("&lt;b&gt;"));
        assert!(all[1].contains(r"| \<b\>\|[a]\(b)\\x\_%  |"));
        assert!(all[2].contains(r"\textbar{}[a](b)\textbackslash{}x\_\% "));
        assert!(all.iter().all(|text| text.contains("Simulated")));
    }
}
