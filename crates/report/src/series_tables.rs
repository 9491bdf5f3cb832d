//! The tables of one series' section of the page.

use std::collections::HashSet;

use analysis::Cell;

use crate::{
    cells,
    document::Part,
    headline, prediction, statements,
    table::Table,
    text::{self, estimate, number},
    view::{self, SeriesView},
};

/// A longer table is left to the CSV.
const MAX_ROWS: usize = 600;

pub(crate) fn all<'a>(series: &SeriesView) -> Vec<Part<'a>> {
    let notice = view::notice(series.run);
    let predicted = series.curves.iter().flat_map(|view| view.predicted_regions.iter().copied());
    let tables = [
        ("Superlinear regions", headline::regions_table(series, usize::MAX), ""),
        (
            "Functions",
            crate::program::explained(series)
                .map(|cell| crate::program::functions(cell, usize::MAX))
                .unwrap_or_default(),
            crate::program::FUNCTIONS_NOTE,
        ),
        ("MC/CC", conditions(series), CONDITION_NOTE),
        ("Controls", controls(series), "Each control removes one possible cause from the cell."),
        ("Counters", counters(series), "Summed over threads, per unit of work."),
        ("Clocks, cores and memory", crate::program::table(series), crate::program::TABLE_NOTE),
        ("Predicted regions", prediction::table(predicted, notice, true), ""),
        ("All cells", cells::wide(std::slice::from_ref(series)), ""),
    ];
    let part = |(title, table, note): (&str, Table, &str)| {
        let title = format!("{title} ({})", table.len());
        let (table, note) = match table.len() {
            ..=MAX_ROWS => (table.with_notice(notice), note),
            _ => (Table::default(), "Too many to list here: see report.json."),
        };
        let remarks = Vec::from_iter((!note.is_empty()).then(|| note.to_owned()));
        Part::Table { title, table, remarks, open: false }
    };
    tables.into_iter().filter(|(_, table, _)| !table.is_empty()).map(part).collect()
}

const CONDITION_NOTE: &str = "Speedup is superlinear when MC_s > p MC_p + e CC_p. CC is the \
    compute time of the twin that stays in L1, and MC is the rest. So the condition restates \
    S > p: it shows where a gain came from, and does not test the label.";

/// Every cell of a small sweep; in a large one, the peaks of the regions.
fn notable<'a>(series: &SeriesView<'a>) -> Vec<&'a Cell> {
    let few = series.cells().count() <= 80;
    let of_curve = |view: &view::CurveView<'a>| {
        let peaks: HashSet<_> = view.regions.iter().map(|region| region.peak_size).collect();
        let peak = |cell: &Cell| peaks.contains(&cell.size);
        let special =
            |cell: &Cell| cell.details.controls.iter().any(|c| c.variant != record::Variant::Twin);
        view.cells
            .iter()
            .copied()
            .filter(|cell| few || peak(cell) || special(cell))
            .collect::<Vec<_>>()
    };
    series.curves.iter().flat_map(of_curve).collect()
}

/// A table whose first columns name the cell.
fn by_cell<const N: usize>(
    series: &SeriesView,
    headings: [&str; N],
    rows: impl Fn(&Cell) -> Vec<[String; N]>,
) -> Table {
    let mut table = Table::new(["team", ">N"].into_iter().chain(headings));
    for cell in notable(series) {
        for row in rows(cell) {
            table.row([series.team(&cell.curve), text::optional(cell.size)].into_iter().chain(row));
        }
    }
    table
}

fn conditions(series: &SeriesView) -> Table {
    let headings = [
        ">CC_s",
        ">CC_p",
        ">MC_p",
        ">e",
        ">MC_s",
        ">p MC_p + e CC_p",
        "condition",
        ">counted MC_s",
        ">counted MC_p",
        "unit",
    ];
    by_cell(series, headings, |cell| {
        let row = |condition: &analysis::Condition| {
            let term = |value| statements::term(condition, value);
            let cycles = condition.unit == analysis::ConditionUnit::Cycles;
            [
                term(condition.cc_s),
                term(condition.cc_p),
                term(condition.mc_p),
                statements::epsilon(condition),
                term(condition.left),
                term(condition.right),
                condition.verdict.to_string(),
                condition.counted_mc_s.map(term).unwrap_or_default(),
                condition.counted_mc_p.map(term).unwrap_or_default(),
                if cycles { "cycles" } else { "" }.to_owned(),
            ]
        };
        cell.details.condition.iter().map(row).collect()
    })
}

fn controls(series: &SeriesView) -> Table {
    let headings =
        [">plain efficiency", "control", ">efficiency", ">speedup", ">its baseline", "meaning"];
    by_cell(series, headings, |cell| {
        let row = |control: &analysis::Control| {
            [
                estimate(&cell.efficiency),
                control.variant.to_string(),
                estimate(&control.efficiency),
                estimate(&control.speedup),
                series.rate(control.baseline_rate.estimate).unwrap_or_default(),
                crate::words::control(control.variant).to_owned(),
            ]
        };
        cell.details.controls.iter().map(row).collect()
    })
}

fn counters(series: &SeriesView) -> Table {
    by_cell(series, ["counter", ">baseline", ">team", "event"], |cell| {
        let row = |count: &analysis::Counted| {
            [
                count.counter.to_string(),
                number(count.baseline),
                number(count.team),
                count.event.clone(),
            ]
        };
        cell.details.counters.iter().flatten().map(row).collect()
    })
}
