//! Writes the reports of made-up runs, which `scripts/check-page` opens in a browser.

#[path = "../tests/synthetic/mod.rs"]
mod synthetic;

use std::{error::Error, fs, path::PathBuf};

use analysis::{Cell, ConditionUnit, Counted, Findings, Missing};
use record::{Counter, Run, Series, Team};

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: sample_pages FOLDER")?);
    let samples = [("crowded", crowded()), ("counters", counters()), ("disturbed", disturbed())];
    for (name, (run, findings)) in samples {
        fs::create_dir_all(folder.join(name))?;
        superlin_report::write_folder(&run, &findings, &folder.join(name))?;
    }
    Ok(())
}

/// The series of the synthetic sweep that gains most.
fn one_series(cores: u32) -> (Run, Findings) {
    const NAME: &str = "dot-reused";
    let (mut run, mut findings) = synthetic::sweep(cores);
    run.header.plan.series.retain(|series| series.name == NAME);
    findings.cells.retain(|cell| cell.curve.series == NAME);
    findings.regions.retain(|region| region.curve.series == NAME);
    (run, findings)
}

/// Many teams in two layouts. Sizes are added around each peak, as a sweep does, and the largest
/// sizes of the widest teams are skipped.
fn crowded() -> (Run, Findings) {
    let (run, mut findings) = one_series(64);
    let gaining = findings.cells.iter().filter(|cell| cell.efficiency.estimate > 1.8);
    let beside = |cell: &Cell| {
        [1.04, 1.08, 1.14].map(|step| Cell {
            size: cell.size.map(|size| (size as f64 * step) as u64),
            speedup: cell.speedup.map(|speedup| speedup * step),
            rate: cell.rate.map(|rate| rate * step),
            efficiency: cell.efficiency.map(|efficiency| efficiency * step),
            ..cell.clone()
        })
    };
    let added: Vec<Cell> = gaining.flat_map(beside).collect();
    findings.cells.extend(added);
    let late = findings.cells.extract_if(.., |c| c.curve.threads > 16 && c.size > Some(5000));
    let skipped =
        late.map(|c| Missing { curve: c.curve, size: c.size, reason: analysis::Absence::NoTime });
    findings.skipped = skipped.collect();
    (run, findings)
}

/// The widest tables that a run has.
fn counters() -> (Run, Findings) {
    let (run, mut findings) = one_series(2);
    for cell in &mut findings.cells {
        let count = |counter, event: &str| Counted {
            counter,
            event: event.into(),
            baseline: cell.baseline_seconds * 3e4,
            team: cell.seconds * 2e4,
        };
        let fills = "ls_any_fills_from_sys.local_ccx+ls_any_fills_from_sys.dram_io_near".repeat(2);
        cell.details.counters =
            Some(vec![count(Counter::Cycles, "cycles"), count(Counter::L2Misses, &fills)]);
        if let Some(terms) = &mut cell.details.condition {
            terms.unit = ConditionUnit::Cycles;
            (terms.counted_mc_s, terms.counted_mc_p) = (Some(terms.mc_s), Some(terms.mc_p));
        }
    }
    (run, findings)
}

/// Too disturbed to conclude, with long names, of which one looks like markup.
fn disturbed() -> (Run, Findings) {
    let names = ["solver_with_a_long_name_".repeat(8), "<img src=x> & a long name ".repeat(6)];
    let teams = [(Team::of_threads(2), 1.2), (Team::of_threads(4), 0.8)];
    let (run, mut findings) = synthetic::table(names.map(|n| Series::named(&n)).into(), &teams);
    findings.too_disturbed =
        Some(analysis::TimeLost { share: 0.6, chiefly: record::Disturbance::Neighbour });
    (run, findings)
}
