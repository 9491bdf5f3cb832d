//! The files of a run's report.

use std::{
    fs,
    path::{Path, PathBuf},
};

use analysis::Findings;
use record::{OutputDirectory, OutputError, OutputFile, Run};

use crate::{Export, export, json, plot_files, plots, run_document, text, view::View};

/// `report.html`, `report.json`, `cells.csv` and `plots/`, in that order.
pub fn render_files(run: &Run, findings: &Findings) -> Vec<OutputFile> {
    let view = View::new(run, findings);
    let plots = plots::of(&view);
    let mut csv = Vec::new();
    export(run, findings, Export::Csv, &mut csv).expect("writing to memory cannot fail");
    let mut files = vec![
        OutputFile::new("report.html", run_document::page(&view, &plots)),
        OutputFile::new("report.json", json(run, findings)),
        OutputFile::new("cells.csv", csv),
    ];
    let figures = list_series_stems(&view).into_iter().zip(&plots).flat_map(|(stem, plots)| {
        plots.iter().map(move |plot| (format!("plots/{stem}_{}", plot.name), &plot.figure))
    });
    files.extend(plot_files::render_plots(&Vec::from_iter(figures)));
    if let Some(omission) = plots::omission(&view) {
        files.push(OutputFile::new("plots/README.txt", text::wrap("", &omission)));
    }
    files
}

/// Replaces the report in the existing `directory`, and returns the paths of its files.
pub fn write_folder(
    run: &Run,
    findings: &Findings,
    directory: &Path,
) -> Result<Vec<PathBuf>, OutputError> {
    let files = render_files(run, findings);
    OutputDirectory::Existing(directory.to_owned()).write_files(&files)?;
    let paths = Vec::from_iter(files.iter().map(|file| directory.join(&file.path)));
    let stems = list_series_stems(&View::new(run, findings));
    remove_stale_plots(&directory.join("plots"), &stems, &paths)?;
    Ok(paths)
}

fn list_series_stems(view: &View) -> Vec<String> {
    let mut names = text::FileNames::default();
    view.series.iter().map(|series| names.stem(&series.series.name)).collect()
}

/// Other labels or more blocks may leave a plot of an earlier report with no replacement.
fn remove_stale_plots(
    plot_directory: &Path,
    series_stems: &[String],
    current_paths: &[PathBuf],
) -> Result<(), OutputError> {
    if plot_directory.is_symlink() {
        return Ok(());
    }
    for path in fs::read_dir(plot_directory).into_iter().flatten().flatten().map(|e| e.path()) {
        // A series' stem has no underscore, so the first one ends it.
        let name_parts = path.file_stem().and_then(|name| name.to_str()?.split_once('_'));
        let has_plot_name = name_parts.is_some_and(|(stem, plot_name)| {
            series_stems.iter().any(|series_stem| series_stem == stem)
                && plots::names().any(|name| name == plot_name)
        });
        if has_plot_name && !current_paths.contains(&path) && plot_files::is_rendered_plot(&path) {
            fs::remove_file(&path).map_err(|cause| OutputError::Io { path, cause })?;
        }
    }
    Ok(())
}
