//! Comparing and merging made-up runs whose true rates are known.

mod commands;
mod merging;
mod node;
mod output_directories;
mod regression_check;
mod verdicts;
