//! Tables with a row for each cell.

use analysis::{Cell, Findings};
use record::{Metric, Run};

use crate::{
    headline,
    table::Table,
    text,
    view::{self, SeriesView, View},
};

/// Every cell, as one terminal table for each series.
pub fn cells_table(run: &Run, findings: &Findings) -> String {
    let view = View::new(run, findings);
    let timed = view.timed().iter();
    let tables =
        timed.map(|series| text::wrap("", &series.series.name) + &narrow(series).terminal());
    let disturbed = crate::notes::disturbed(findings).map(|reason| text::wrap("", &reason));
    disturbed.into_iter().chain(tables).collect::<Vec<_>>().join("\n")
}

/// The label, with what qualifies it.
pub(crate) fn label(cell: &Cell) -> String {
    let marks = [
        cell.slowdown.then(|| "slowdown".to_owned()),
        cell.efficiency.interval().is_none().then(|| "no interval".to_owned()),
        cell.details.conflict_level.map(|level| format!("L{level} conflict")),
    ];
    match text::joined(marks.into_iter().flatten(), ", ") {
        Some(marks) => format!("{} ({marks})", cell.label),
        None => cell.label.to_string(),
    }
}

pub(crate) fn time_heading(all: &[SeriesView]) -> &'static str {
    match all.iter().filter(|series| series.series.metric == Metric::Throughput).count() {
        0 => ">time",
        count if count == all.len() => ">throughput",
        _ => ">time or throughput",
    }
}

/// The columns that fit a terminal.
pub(crate) fn narrow(series: &SeriesView) -> Table {
    let time = time_heading(std::slice::from_ref(series));
    let headings = ["team", ">N", time, ">speedup", ">efficiency", "label"];
    let mut table = Table::new(headings).with_notice(view::notice(series.run));
    for cell in series.cells() {
        table.row([
            series.team(&cell.curve),
            text::optional(cell.size),
            series.time(cell.seconds),
            text::estimate(&cell.speedup),
            text::number(cell.efficiency.estimate),
            label(cell),
        ]);
    }
    table
}

/// The columns for a page. The series is named only if there are several.
pub(crate) fn wide(all: &[SeriesView]) -> Table {
    let time = time_heading(all);
    let headings = [
        "series",
        "team",
        "layout",
        ">N",
        ">baseline",
        time,
        ">baseline rate",
        ">speedup",
        ">efficiency",
        "label",
        "cause or doubt",
    ];
    let notice = all.first().and_then(|series| view::notice(series.run));
    let mut table = Table::new(headings).with_notice(notice);
    for (series, cell) in all.iter().flat_map(|series| series.cells().map(move |c| (series, c))) {
        table.row([
            if all.len() > 1 { series.series.name.clone() } else { String::new() },
            text::team(&cell.curve),
            text::layouts(&cell.curve),
            text::optional(cell.size),
            series.time(cell.baseline_seconds),
            series.time(cell.seconds),
            series.rate(cell.baseline_rate.estimate).unwrap_or_default(),
            text::estimate(&cell.speedup),
            text::estimate(&cell.efficiency),
            label(cell),
            cell.doubt
                .as_ref()
                .map_or_else(|| headline::cause(&cell.explanation), crate::words::doubt),
        ]);
    }
    table
}
