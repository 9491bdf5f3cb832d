//! A run's findings first, then what stands behind each, then its notes. A page adds the plots, the
//! tables, the machine and the methods.

use analysis::{Findings, Label};
use record::{Run, Source};

use crate::{
    cells,
    document::{Document, Finding, Part, Section},
    headline::{headline, regions_table, verdict},
    hierarchy::hierarchy,
    machine,
    methods::methods,
    notes,
    plots::{self, Plot},
    series_tables, statements, text,
    view::{SeriesView, View},
};

/// How much the terminal shows.
const MAX_FINDINGS: usize = 40;
const MAX_DETAILED: usize = 12;
const MAX_REGION_ROWS: usize = 8;
const MAX_TEAMS: usize = 40;
const MAX_FINDINGS_ON_PAGE: usize = 200;

/// The answer on one screen.
pub fn summary(run: &Run, findings: &Findings) -> String {
    crate::brief::terminal(&View::new(run, findings))
}

/// All that stands behind it.
pub fn details(run: &Run, findings: &Findings) -> String {
    let view = View::new(run, findings);
    let timed = view.timed();
    let mut document =
        document(&view, MAX_FINDINGS, timed.iter().take(MAX_DETAILED).map(brief_table));
    if timed.len() > MAX_DETAILED {
        let rest = format!(
            "Details of {} more series are in the JSON and CSV.",
            timed.len() - MAX_DETAILED
        );
        document.sections.insert(1 + MAX_DETAILED, Section::new("", [Part::Remark(rest)]));
    }
    document.terminal()
}

/// `plots` are those of the first series.
pub(crate) fn page(view: &View, plots: &[Vec<Plot>]) -> String {
    let details = view.timed().iter().zip(plots).map(|(series, plots)| {
        // Plots of one kind stay together, so that tight stands beside loose.
        let split = plots.iter().any(|plot| plot.name != plot.kind);
        let rows = plots.chunk_by(move |a, b| !split || a.kind == b.kind);
        let figures = rows.map(|row| Part::Figures(row.iter().map(|plot| &plot.figure).collect()));
        figures.chain(series_tables::all(series)).collect()
    });
    let mut document = document(view, MAX_FINDINGS_ON_PAGE, details);

    document.sections[0].parts.extend(plots::omission(view).map(Part::Remark));
    for (section, series) in document.sections[1..].iter_mut().zip(view.timed()).take(plots.len()) {
        section.parts.insert(0, Part::Headline(headline(series)));
    }
    let header = &view.run.header;
    document.sections.extend(view.machine().map(|machine| {
        let above = [
            Part::Drawing(hierarchy(machine, &header.plan.teams)),
            Part::Remark(
                "Each column is a CPU. The rows below the caches mark each team's CPUs.".into(),
            ),
        ];
        let mut parts = machine::parts(machine, &header.plan.teams, header.probe.as_ref());
        parts.splice(1..1, above);
        Section::new("Machine", parts)
    }));
    document.sections.push(Section::new("Methods", [Part::Paragraph(methods(view))]));
    document.page()
}

/// The first series each get a section, which ends with their `details`.
fn document<'a>(
    view: &View,
    most_findings: usize,
    details: impl Iterator<Item = Vec<Part<'a>>>,
) -> Document<'a> {
    let (shown, rest) = view.series.split_at(view.series.len().min(most_findings));
    let superlinear =
        |all: &[SeriesView]| all.iter().filter(|series| series.peak.is_some()).count();
    let more = (!rest.is_empty()).then(|| {
        Part::Remark(format!(
            "and {} more series, {} of them superlinear",
            rest.len(),
            superlinear(rest)
        ))
    });
    let findings =
        notes::alerts(view).map(Part::Alert).chain(shown.iter().enumerate().map(finding));
    let warnings = view.findings.warnings.iter().take(most_findings);
    let warnings =
        warnings.map(|warning| Part::Alert(format!("Warning: {}", crate::words::warning(warning))));
    let variants = crate::program::variants(view).map(|(title, table)| Part::Table {
        title,
        table,
        remarks: Vec::new(),
        open: true,
    });
    let mut sections =
        vec![Section::new("Findings", findings.chain(more).chain(warnings).chain(variants))];
    for (index, (series, mut parts)) in view.timed().iter().zip(details).enumerate() {
        parts.insert(0, Part::Statements(statements::statements(series)));
        sections.push(Section::of_series(index, &series.series.name, parts));
    }
    sections.push(Section::new("Notes", [Part::Statements(notes::notes(view))]));

    let header = &view.run.header;
    let subject = match (&header.plan.source, view.machine()) {
        (Source::Imported { file, .. }, _) => format!(" in {file}"),
        (_, Some(machine)) if !machine.cpu_model.is_empty() => format!(" on {}", machine.cpu_model),
        _ => String::new(),
    };
    let verdict = match view.findings.too_disturbed {
        Some(_) => "Too disturbed to conclude".to_owned(),
        None => {
            format!("{} of {} series superlinear", superlinear(&view.series), view.series.len())
        }
    };
    let cells = text::count(view.findings.cells.len(), "cell");
    let parts = [view.notice(), Some(&verdict), Some(&cells), header.started.as_deref()];
    let subtitle = parts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
    Document { title: format!("Speedup{subject}"), subtitle, sections }
}

fn finding<'a>((index, series): (usize, &SeriesView)) -> Part<'a> {
    let badge = match series.peak {
        Some(_) => "superlinear",
        None if series.cells().all(|cell| cell.label == Label::Unresolved) => "unresolved",
        None => "none found",
    };
    let loss = crate::program::explained(series)
        .into_iter()
        .flat_map(|cell| crate::program::why(series, cell));
    let cause = series
        .peak
        .and_then(statements::cause)
        .or(text::joined(loss.take(2).map(|(_, text)| text), ": "));
    Part::Finding(Finding {
        series: index,
        badge,
        name: series.name(),
        verdict: verdict(series),
        cause,
    })
}

fn brief_table<'a>(series: &SeriesView) -> Vec<Part<'a>> {
    let (teams, regions) =
        (series.curves.len(), series.curves.iter().flat_map(|curve| &curve.regions));
    let functions =
        crate::program::explained(series).map(|cell| crate::program::functions(cell, usize::MAX));
    if let Some(functions) = functions.filter(|table| !table.is_empty()) {
        vec![Part::table("", cells::narrow(series)), Part::table("", functions)]
    } else if teams > MAX_TEAMS {
        vec![Part::Remark(format!("Its {teams} teams are in the JSON and CSV."))]
    } else if !series.has_sizes() && teams > 1 {
        vec![Part::table("", cells::narrow(series))]
    } else if regions.count() > 1 {
        vec![Part::table("", regions_table(series, MAX_REGION_ROWS))]
    } else {
        Vec::new()
    }
}
