//! The cells for a paper. A `tabular` neither wraps nor breaks, so each one is kept within a page.

use analysis::Cell;

use crate::{
    cells, headline,
    table::Table,
    text,
    view::{self, SeriesView, View},
};

const MAX_ROWS: usize = 40;

/// One for each team along the sizes, or for each series along the teams.
pub(super) fn tables(view: &View) -> String {
    let mut tables = Vec::new();
    for series in view.timed() {
        let mut add = |title: String, cells: &[&Cell]| {
            tables.extend(cells.chunks(MAX_ROWS).map(|cells| table(series, cells).latex(&title)));
        };
        if series.has_sizes() {
            for team in &series.curves {
                add(format!("{} on {}", series.name(), text::placed_team(team.curve)), &team.cells);
            }
        } else {
            add(series.name(), &Vec::from_iter(series.cells()));
        }
    }
    tables.join("\n\\bigskip\n")
}

fn table(series: &SeriesView, cells: &[&Cell]) -> Table {
    let headings = ["team", ">N", ">baseline", ">parallel", ">speedup", ">efficiency", "label"];
    let mut table = Table::new(headings).with_notice(view::notice(series.run));
    for cell in cells {
        let [parallel, baseline] = series.speeds(cell);
        let label = match cell.explanation.cause {
            Some(_) => format!("{}: {}", cells::label(cell), headline::cause(&cell.explanation)),
            None => cells::label(cell),
        };
        table.row([
            if series.has_sizes() { String::new() } else { series.team(&cell.curve) },
            text::optional(cell.size),
            baseline,
            parallel,
            text::estimate(&cell.speedup),
            text::number(cell.efficiency.estimate),
            label,
        ]);
    }
    table
}
