//! A series' plots. A new kind is one file here and one line in [`KINDS`].

mod efficiency_map;
mod layouts;
mod loss;
mod panel;
mod parallelism;
mod rate_size;
mod speedup_size;
mod speedup_threads;
mod thinning;

pub(crate) use thinning::spread;

use analysis::Findings;
use panel::{Panel, panels};
use rayon::prelude::*;
use record::Layout;

use figure::Figure;

use crate::view::{SeriesView, View};

/// Each gives nothing where the series lacks what it shows.
const KINDS: &[(&str, Kind, Scope)] = &[
    ("speedup-size", speedup_size::figure, Scope::Layout),
    ("layouts", layouts::figure, Scope::Series),
    ("efficiency-map", efficiency_map::figure, Scope::Layout),
    ("rate-size", rate_size::figure, Scope::Layout),
    ("speedup-threads", speedup_threads::figure, Scope::Layout),
    ("loss", loss::figure, Scope::Layout),
    ("parallelism", parallelism::figure, Scope::Layout),
];

/// What gets a plot of its own where a series has many teams.
enum Scope {
    Layout,
    Series,
}

type Kind = fn(&Panel) -> Option<Figure>;

pub(crate) const MAX_SERIES: usize = 24;

pub(crate) struct Plot {
    pub kind: &'static str,
    /// The kind, and the layout if it has a plot to itself.
    pub name: String,
    pub figure: Figure,
}

/// The plots of each of the first series.
pub(crate) fn of(view: &View) -> Vec<Vec<Plot>> {
    view.series.par_iter().take(MAX_SERIES).map(|series| of_series(series, view.findings)).collect()
}

fn of_series(series: &SeriesView, findings: &Findings) -> Vec<Plot> {
    let whole = [Panel::whole(series, findings)];
    let by_layout = panels(&whole[0]);
    let mut plots = Vec::new();
    for (kind, figure, scope) in KINDS {
        let panels = match scope {
            Scope::Layout => &by_layout[..],
            Scope::Series => &whole,
        };
        plots.extend(panels.iter().filter_map(|panel| {
            Some(Plot { kind, name: name(kind, panel.layout), figure: figure(panel)? })
        }));
    }
    plots
}

fn name(kind: &str, layout: Option<Layout>) -> String {
    layout.map_or(kind.to_owned(), |layout| format!("{kind}-{layout}"))
}

/// Every name that a plot can have.
pub(crate) fn names() -> impl Iterator<Item = String> {
    let layouts = || Layout::ALL.iter().copied().map(Some).chain([None]);
    KINDS.iter().flat_map(move |(kind, ..)| layouts().map(|layout| name(kind, layout)))
}

/// Says so if some series have no plots.
pub(crate) fn omission(view: &View) -> Option<String> {
    let all = view.series.len();
    (all > MAX_SERIES).then(|| {
        format!(
            "Only {MAX_SERIES} of {all} series are plotted, the superlinear ones first. \
             cells.csv and report.json hold them all."
        )
    })
}
