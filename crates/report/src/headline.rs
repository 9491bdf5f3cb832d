//! A series' finding in one sentence, and its superlinear regions as a table.

use std::collections::BTreeSet;

use analysis::{Cell, Explanation, Label, Region};

use crate::{
    table::Table,
    text,
    view::{self, CurveView, SeriesView, region_sizes},
};

/// Such as `matvec is superlinear on 2 threads for N = 380..690, peak efficiency 1.75 [1.71, 1.79]`.
pub(crate) fn headline(series: &SeriesView) -> String {
    format!("{} {}", series.name(), verdict(series))
}

/// The headline without the name.
pub(crate) fn verdict(series: &SeriesView) -> String {
    let missing = series.unmeasured;
    let sentence = match series.peak {
        Some(peak) => superlinear(series, peak),
        None => not_superlinear(series, missing > 0),
    };
    match (missing, series.cells().count()) {
        (0, _) | (_, 0) => sentence,
        (missing, measured) => {
            format!("{sentence}; {missing} of {} cases not measured", missing + measured)
        }
    }
}

fn superlinear(series: &SeriesView, peak: &Cell) -> String {
    let curve = series.curve_of(peak);
    let sizes = curve.sizes_around(peak).map(|sizes| format!(" for N = {sizes}"));
    let mut sentence = format!(
        "is superlinear on {}{}, peak efficiency {}",
        series.team(&peak.curve),
        sizes.unwrap_or_default(),
        text::estimate(&peak.efficiency)
    );
    if peak.speedup.interval().is_none() {
        sentence += " (no interval)";
    }
    if peak.details.by_work.as_ref().is_some_and(|work| work.label != Label::Superlinear) {
        sentence += ", by time only";
    }
    let gaining = Vec::from_iter(series.curves.iter().filter(|curve| curve.peak().is_some()));
    let counts = gaining.iter().map(|view| view.curve.processors.to_bits());
    match (BTreeSet::from_iter(counts).len() - 1, gaining.len() - 1) {
        (0, 0) => sentence,
        (0, teams) => format!("{sentence}; also in {}", text::count(teams, "other layout")),
        (counts, _) => format!("{sentence}; also on {}", text::count(counts, "other count")),
    }
}

/// From the lowest to the highest.
pub(crate) fn efficiency_range(series: &SeriesView) -> Option<String> {
    let is_seldom =
        |cell: &&analysis::Cell| matches!(cell.doubt, Some(analysis::Doubt::SeldomLayout { .. }));
    let keeps_all = series.cells().all(|cell| is_seldom(&cell));
    let efficiencies = || {
        series
            .cells()
            .filter(|cell| keeps_all || !is_seldom(cell))
            .map(|cell| cell.efficiency.estimate)
    };
    Some(text::span(
        text::number(efficiencies().reduce(f64::min)?),
        text::number(efficiencies().reduce(f64::max)?),
    ))
}

fn not_superlinear(series: &SeriesView, partly: bool) -> String {
    let Some(range) = efficiency_range(series) else {
        let lacking =
            if view::is_imported(series.run) { " to compare with a baseline" } else { "" };
        return format!("has no timing{lacking}");
    };
    // The figures of a flawed timing would mislead, so the flaw takes their place.
    let flawed =
        |cell: &Cell| cell.details.program.iter().flat_map(|p| &p.flaws).any(|flaw| flaw.withholds);
    if let Some(doubt) = series.cells().find_map(|cell| cell.doubt.as_ref())
        && series.cells().all(flawed)
    {
        return format!("is unresolved: {}", crate::words::doubt(doubt));
    }

    let mut cells = series.cells();
    let first = cells.next().filter(|first| cells.all(|cell| cell.label == first.label));
    match (first.map(|cell| cell.label), series.open_cells()) {
        (Some(label), _) if partly => format!("is {label} where measured, with efficiency {range}"),
        (Some(label), _) => format!("is {label}, with efficiency {range}"),
        (None, 0) if partly => {
            format!("is not superlinear where measured, with efficiency {range}")
        }
        (None, 0) => format!("is nowhere superlinear, with efficiency {range}"),
        (None, open) => {
            format!("has no confirmed superlinear case ({open} could be), with efficiency {range}")
        }
    }
}

/// Such as `more-cache (L2)` or `likely more-cache (L2)`; empty where there is no cause.
pub(crate) fn cause(explanation: &Explanation) -> String {
    let Some(cause) = explanation.cause else { return String::new() };
    let likely = if explanation.cause_is_likely { "likely " } else { "" };
    let level = explanation.cause_level.map(|level| format!(" (L{level})"));
    let near =
        explanation.get_near_capacity().map(|near| format!(" (near L{} capacity)", near.level));
    format!("{likely}{cause}{}", level.or(near).unwrap_or_default())
}

/// A row for each superlinear region. Past `max_rows`, each team shows only its strongest.
pub(crate) fn regions_table(series: &SeriesView, max_rows: usize) -> Table {
    let headings = ["team", "layout", "superlinear N", ">peak N", ">efficiency", "cause"];
    let mut table = Table::new(headings).with_notice(view::notice(series.run));
    let all_fit = series.curves.iter().map(|curve| curve.regions.len()).sum::<usize>() <= max_rows;
    for CurveView { curve, regions, .. } in &series.curves {
        let mut shown = regions.clone();
        if !all_fit {
            shown.sort_by(|a, b| b.peak_efficiency.estimate.total_cmp(&a.peak_efficiency.estimate));
            shown.truncate(1);
        }
        for region in shown.into_iter().flat_map(Region::list_parts) {
            let mut sizes = region_sizes(region).unwrap_or_default();
            if !all_fit && regions.len() > 1 {
                sizes += &format!(" +{} more", regions.len() - 1);
            }
            table.row([
                text::team(curve),
                text::layouts(curve),
                sizes,
                text::optional(region.peak_size),
                text::estimate(&region.peak_efficiency),
                cause(&region.explanation),
            ]);
        }
    }
    table
}
