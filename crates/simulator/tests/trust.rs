//! The intervals and labels mean what they say, under the real stopping rule.

use analysis::{Findings, Label};
use record::Disturbance;
use superlin_simulator::*;

const KERNELS: &[&str] = &["matvec", "dot", "dot-reused", "stencil"];

fn flat(topology: &str) -> Simulation {
    Simulation::new(topology, KERNELS, |case| Truth::with_efficiency(case, 1.0))
}

fn count(findings: &Findings, label: Label) -> usize {
    findings.cells.iter().filter(|cell| cell.label == label).count()
}

/// The shares of cells whose true E lies within the interval, and within its inner third.
fn coverage(simulation: &Simulation, sweeps: u64) -> [f64; 2] {
    let cells = (0..sweeps).flat_map(|seed| simulation.findings(seed).cells);
    let errors = Vec::from_iter(cells.filter_map(|cell| {
        let truth = simulation.true_efficiency(&cell.curve, cell.size? as f64);
        let (estimate, high) = (cell.efficiency.estimate, cell.efficiency.high?);
        Some((truth / estimate).ln().abs() / (high / estimate).ln())
    }));
    let held = [1.0, 1.0 / 3.0]
        .map(|width| analysis::stats::mean(errors.iter().map(|e| f64::from(*e <= width))));
    println!("held in {:.3} of cells, and by the inner third in {:.3}", held[0], held[1]);
    held
}

#[test]
fn intervals_hold_the_true_efficiency_and_a_third_of_their_width_would_not() {
    let [whole, third] = coverage(&Simulation::new(TWO_CORES, KERNELS, cache_bound), 12);
    assert!(whole >= 0.93 && third < 0.95);
}

#[test]
fn intervals_hold_it_when_the_budget_is_too_short_to_see_the_drift() {
    let mut simulation = Simulation::new(TWO_CORES, &["matvec"], cache_bound);
    let plan = &mut simulation.header.plan;
    (plan.series[0].sizes, plan.refine, plan.budget_seconds) =
        (vec![96, 256, 496, 768], false, 0.4);
    let [whole, third] = coverage(&simulation, 200);
    assert!(whole >= 0.93 && third < 0.95);
}

#[test]
fn a_linear_machine_is_not_called_superlinear_and_most_cells_are_resolved() {
    let sweeps: Vec<Findings> = (0..40).map(|seed| flat(TWO_CORES).findings(seed)).collect();
    let claims = sweeps.iter().filter(|findings| count(findings, Label::Superlinear) > 0).count();
    let linear = analysis::stats::mean(
        sweeps.iter().map(|found| count(found, Label::Linear) as f64 / found.cells.len() as f64),
    );
    println!("{claims} of 40 sweeps claim a region; {linear:.3} of cells are linear");
    assert!(claims <= 1 && linear >= 0.9);
}

#[test]
fn a_planted_gain_of_15_percent_is_found() {
    let planted = |case: &Case| case.series.name == "matvec" && (380.0..600.0).contains(&case.size);
    let simulation = Simulation::new(TWO_CORES, KERNELS, move |case| {
        Truth::with_efficiency(case, if planted(case) { 1.15 } else { 1.0 })
    });
    let found =
        (0..20).filter(|&seed| count(&simulation.findings(seed), Label::Superlinear) > 0).count();
    println!("found in {found} of 20 sweeps");
    assert!(found >= 19);
}

#[test]
fn a_lasting_disturbance_gives_its_reason_and_no_label() {
    for (fault, reason) in [
        (Fault::BackgroundLoad(1.0), Disturbance::Neighbour),
        (Fault::Quota, Disturbance::Throttled),
    ] {
        let run = Simulation { fault, ..flat(TWO_CORES) }.run(1);
        let findings = analysis::analyse(&run);
        assert_eq!(findings.too_disturbed.map(|lost| lost.chiefly), Some(reason));
        assert_eq!(count(&findings, Label::Unresolved), findings.cells.len());
        assert!(findings.skipped.iter().all(|cell| cell.reason != analysis::Absence::NoTime));
        assert!(run.blocks.last().unwrap().at < run.header.plan.budget_seconds / 2.0);
    }
}

#[test]
fn a_neighbour_that_comes_and_goes_costs_time_but_no_verdict() {
    for seed in 0..5 {
        let findings =
            Simulation { fault: Fault::BackgroundLoad(0.4), ..flat(TWO_CORES) }.findings(seed);
        assert_eq!((&findings.too_disturbed, count(&findings, Label::Superlinear)), (&None, 0));
        assert!(count(&findings, Label::Linear) * 10 >= findings.cells.len() * 8);
    }
}

#[test]
fn a_slow_baseline_is_not_taken_for_a_gain() {
    for (fault, all_core_clock) in [(Fault::RemoteBaseline, 1.0), (Fault::None, 1.2)] {
        let simulation = Simulation { fault, all_core_clock, ..flat(TWO_SOCKETS) };
        let mut run = simulation.run(2);
        let findings = analysis::analyse(&run);
        assert_eq!(count(&findings, Label::Superlinear), 0);
        assert!(findings.too_disturbed.is_some() || !findings.warnings.is_empty());
        // Without the evidence, the same samples do look superlinear.
        run.blocks
            .iter_mut()
            .for_each(|block| (block.speed_ratios, block.disturbed) = (None, None));
        assert!(analysis::analyse(&run).cells.iter().any(|cell| cell.efficiency.estimate > 1.15));
    }
}

#[test]
fn one_slow_core_does_not_flatter_the_speedup() {
    let simulation = Simulation::new(TWO_CORES, KERNELS, |case| {
        let mut truth = Truth::with_efficiency(case, 1.0);
        truth
            .thread_seconds
            .iter_mut()
            .zip(case.cpus)
            .filter(|(_, cpu)| **cpu == 0)
            .for_each(|(seconds, _)| *seconds *= 1.4);
        truth
    });
    assert!(simulation.findings(3).cells.iter().all(|cell| cell.efficiency.estimate < 1.0));
}
