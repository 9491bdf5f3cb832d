//! What `fit` prints and plots.

mod labels;
pub mod messages;
mod plots;
mod summary;
mod tables;

pub(crate) use plots::processors_axis;
use scaling::fit::{Fit, Fits};

use record::{OutputFile, Run, Source};

use crate::text;

/// With more fits than this, each gets one row of a table.
const MAX_IN_FULL: usize = 3;

/// The answer first, then the evidence.
pub fn summary(run: &Run, fits: &Fits) -> String {
    let mut parts: Vec<String> = if fits.fits.len() <= MAX_IN_FULL {
        fits.fits.iter().map(format_details).collect()
    } else {
        vec![tables::overview(&fits.fits)]
    };
    parts.extend(fits.sizes.iter().take(tables::MAX_ROWS).map(tables::sizes));
    if let Source::Imported { file, notes } = &run.header.plan.source {
        let notes: String = notes.iter().map(|note| text::wrap("  ", note)).collect();
        parts.push(text::wrap("", &format!("How {file} was read")) + &notes);
    }
    let notice = run.header.machine.as_ref().and_then(text::origin_notice);
    parts.splice(..0, notice.map(|notice| text::wrap("", notice)));
    parts.join("\n")
}

pub fn render_plots(fits: &Fits) -> Vec<OutputFile> {
    let figures = plots::figures(fits);
    let figures = figures.iter().map(|(stem, figure)| (stem.clone(), figure));
    crate::plot_files::render_plots(&Vec::from_iter(figures))
}

fn format_details(fit: &Fit) -> String {
    let parts = [
        summary::format_summary(fit),
        tables::forecasts(fit),
        tables::measured(fit),
        tables::models(fit),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}
