//! A comparison's findings and tables. A page adds the plots, the hierarchies and the methods.

use analysis::compare::Comparison;
use maud::html;

use super::{
    answer,
    names::name,
    plots::{self, Plots},
    tables,
};
use crate::{
    document::{Document, Part, Section},
    hierarchy::hierarchy,
    text,
};

const MOST_ROWS: usize = 40;
const MOST_ROWS_ON_PAGE: usize = 2000;

/// What `superlin compare` prints.
pub fn summary(comparison: &Comparison) -> String {
    let ratios = Some(tables::ratios(comparison)).filter(|table| !table.rows.is_empty());
    // Without two measured runs, the regions are all that there is to compare.
    let tables = ratios.map_or_else(|| tables::regions(comparison), |ratios| vec![ratios]);
    let rest = Part::Remark("--details gives the machines, rates, regions and winners.".to_owned());
    let tables = tables.into_iter().map(|table| table.cut_to(MOST_ROWS));
    Document::from_iter(findings(comparison).chain(tables).chain([rest])).terminal()
}

fn findings<'a>(comparison: &Comparison) -> impl Iterator<Item = Part<'a>> {
    let alerts = answer::alerts(comparison).into_iter().map(Part::Alert);
    alerts.chain(answer::findings(comparison).into_iter().map(Part::Headline))
}

pub fn details(comparison: &Comparison, with_cells: bool) -> String {
    document(comparison, MOST_ROWS, with_cells.then_some(usize::MAX)).terminal()
}

pub fn page(comparison: &Comparison, plots: &[Plots]) -> String {
    let cells = (!comparison.cells.is_empty()).then_some(MOST_ROWS_ON_PAGE);
    let mut document = document(comparison, MOST_ROWS_ON_PAGE, cells);
    let (shown, all) = (plots::shown(comparison), comparison.runs.len());
    let some = (shown.len() < all).then(|| format!(" They show {} of {all} runs.", shown.len()));
    document.sections[0].parts.push(Part::Remark(format!(
        "Plots show the largest of the teams that most runs have; --threads picks another.{}",
        some.unwrap_or_default()
    )));
    document.sections.extend(plots.iter().enumerate().map(|(at, (series, figures))| {
        Section::of_series(
            at,
            series,
            answer::of_series(comparison, series)
                .map(Part::Headline)
                .chain([Part::Figures(figures.iter().map(|plot| &plot.1).collect())])
                .collect(),
        )
    }));
    let hierarchies = html! {
        div.figures { @for run in &shown { @if let Some(machine) = &run.header.machine {
            div.scroll { h3 { (name(run)) } (hierarchy(machine, &run.header.plan.teams)) }
        } } }
    };
    document.sections.push(Section::new("Cache hierarchies", [Part::Drawing(hierarchies)]));
    document.sections.push(Section::new("Methods", [Part::Paragraph(answer::method(comparison))]));
    document.page()
}

fn document<'a>(
    comparison: &Comparison,
    most_rows: usize,
    most_cells: Option<usize>,
) -> Document<'a> {
    let tables = tables::all(comparison).into_iter().map(|table| table.cut_to(most_rows));
    let cells = most_cells.map(|most| tables::cells(comparison).cut_to(most));
    Document {
        title: format!("Comparison of {}", text::count(comparison.runs.len(), "run")),
        subtitle: text::first_few(comparison.runs.iter().map(name), 4, "other run"),
        sections: vec![
            Section::new("Findings", findings(comparison)),
            Section::new("Side by side", tables.chain(cells)),
        ],
    }
}
