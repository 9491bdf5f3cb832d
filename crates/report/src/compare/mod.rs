//! A comparison of runs, for the terminal and as a page.

mod answer;
mod document;
mod gate;
mod listing;
mod names;
mod plots;
mod tables;
pub mod unfair;

use analysis::compare::{Comparison, Gate};
pub use document::{details, summary};
pub use gate::gate_summary;
pub(crate) use names::{SIGNS, judged};
use record::OutputFile;

use crate::{plot_files, text};

pub fn json(comparison: &Comparison, gate: Option<&Gate>) -> String {
    let mut document = serde_json::json!(comparison);
    document["unfair"] = serde_json::json!(unfair::settings(&comparison.runs));
    document["gate"] = serde_json::json!(gate);
    crate::json::with_sentences(&document)
}

/// `compare.html`, `compare.json` and `plots/`.
pub fn render_files(comparison: &Comparison, gate: Option<&Gate>) -> Vec<OutputFile> {
    let plots = plots::by_series(comparison);
    let mut files = vec![
        OutputFile::new("compare.html", document::page(comparison, &plots)),
        OutputFile::new("compare.json", json(comparison, gate)),
    ];
    let mut names = text::FileNames::default();
    let mut figures = Vec::new();
    for (series, plots) in &plots {
        let stem = names.stem(series);
        figures.extend(plots.iter().map(|(name, figure)| (format!("plots/{stem}_{name}"), figure)));
    }
    files.extend(plot_files::render_plots(&figures));
    files
}
