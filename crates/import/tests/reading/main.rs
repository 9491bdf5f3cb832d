//! Whole files in, whole runs out.

mod columns;
mod log_formats;
mod logs;
mod properties;
mod refusals;
mod rows;
mod rule;
mod scaling;
mod tables;
mod tools;
mod workbooks;

use clap::Parser;
use record::{Baseline, Run, Side, Source};
use superlin_import::{ImportError, Options, parse};

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    options: Options,
}

fn parse_options(options: &str) -> Options {
    Command::parse_from(["superlin"].into_iter().chain(options.split_whitespace())).options
}

fn try_import(text: &str, options: &str) -> Result<Run, ImportError> {
    parse("file.csv", text.as_bytes(), &parse_options(options))
}

#[track_caller]
fn run(text: &str, options: &str) -> Run {
    try_import(text, options).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// Each series as `name: size@ranksxthreads=times …`, with `serial=times` for its baseline.
fn format_cells(run: &Run) -> String {
    let plan = &run.header.plan;
    let lines = plan.series.iter().enumerate().map(|(index, series)| {
        let mut line = format!("{}:", series.name);
        for block in run.blocks.iter().filter(|block| block.cell.series == index) {
            let team = &plan.teams[block.cell.team];
            let size = block.cell.size.map(|size| format!("{size}@")).unwrap_or_default();
            let count = match (team.ranks, team.threads) {
                (1, _) | (_, 1) => team.processors().to_string(),
                (ranks, threads) => format!("{ranks}x{threads}"),
            };
            for (side, name) in [(Side::Baseline, "serial"), (Side::Team, &count)] {
                let times: Vec<_> =
                    block.clean(side).map(|sample| (sample.seconds as f32).to_string()).collect();
                if !times.is_empty() {
                    line += &format!(" {size}{name}={}", times.join(","));
                }
            }
        }
        line
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn assert_reads(text: &str, options: &str, expected: &str) -> Run {
    let run = run(text, options);
    assert_eq!(format_cells(&run), expected, "\n{text}\n{}", notes(&run));
    run
}

#[track_caller]
fn assert_refuses(text: &str, options: &str, parts: &[&str]) {
    let message = match try_import(text, options) {
        Ok(run) => panic!("read as {}\n{text}", format_cells(&run)),
        Err(error) => error.to_string(),
    };
    assert!(parts.iter().all(|part| message.contains(part)), "{message}\n{text}");
}

fn notes(run: &Run) -> String {
    let Source::Imported { notes, .. } = &run.header.plan.source else { panic!("not imported") };
    notes.join("\n")
}

fn baseline(run: &Run) -> &Baseline {
    &run.header.plan.series[0].baseline
}
