//! Figures as files.

use std::{fs, path::Path};

use figure::{Figure, SIGNATURE};
use rayon::prelude::*;
use record::OutputFile;

/// `STEM.svg` and `STEM.png`.
pub fn render_plot(figure: &Figure, stem: &str) -> [OutputFile; 2] {
    [
        OutputFile::new(format!("{stem}.svg"), figure.svg()),
        OutputFile::new(format!("{stem}.png"), figure.png()),
    ]
}

pub fn render_plots(figures: &[(String, &Figure)]) -> Vec<OutputFile> {
    figures.par_iter().flat_map_iter(|(stem, figure)| render_plot(figure, stem)).collect()
}

/// Whether `path` is a regular file from [`render_plot`], and not one that the user made.
pub fn is_rendered_plot(path: &Path) -> bool {
    let has_signature =
        |bytes: Vec<u8>| bytes.windows(SIGNATURE.len()).any(|part| part == SIGNATURE.as_bytes());
    path.extension().is_some_and(|extension| extension == "svg" || extension == "png")
        && path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
        && fs::read(path).is_ok_and(has_signature)
}
