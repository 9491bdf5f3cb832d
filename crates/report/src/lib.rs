//! Everything that people see: terminal text, plots, the HTML page and exports.
//!
//! It only presents what `record` and `analysis` hold, and knows no clock, hwloc or perf.

mod brief;
mod cells;
pub mod compare;
mod document;
mod export;
pub mod fit;
mod folder;
mod headline;
mod hierarchy;
mod json;
pub mod law;
mod machine;
mod methods;
mod notes;
mod plan;
mod plot_files;
mod plots;
mod prediction;
mod program;
mod run_document;
mod series_tables;
mod statements;
pub mod table;
pub mod text;
mod view;
pub mod words;

pub use cells::cells_table;
pub use export::{Export, export};
pub use folder::{render_files, write_folder};
pub use json::{json, json_schema};
pub use machine::machine_summary;
pub use plan::plan_summary;
pub use plot_files::render_plot;
pub use prediction::prediction_summary;
pub use run_document::{details, summary};
