//! Work on the cores' SMT siblings is reported, and decides no label.

use analysis::{Doubt, Findings, Label, Warning};
use record::{Run, Side, Stage};
use superlin_simulator::*;

const KERNELS: &[&str] = &["matvec", "dot-reused"];

fn simulate(efficiency: f64, fault: Fault) -> Run {
    let truth = move |case: &Case| Truth::with_efficiency(case, efficiency);
    Simulation { fault, ..Simulation::new(TWO_CORES, KERNELS, truth) }.run(2)
}

fn compute_label_fraction(findings: &Findings, label: Label) -> f64 {
    analysis::stats::mean(findings.cells.iter().map(|cell| f64::from(cell.label == label)))
}

fn count_contended(findings: &Findings) -> usize {
    findings.cells.iter().filter(|cell| cell.details.shared_cores.is_some()).count()
}

fn analyse_without_probe(mut run: Run) -> Findings {
    let samples = run.blocks.iter_mut().flat_map(|block| &mut block.samples);
    samples.for_each(|sample| sample.smt_probe.clear());
    analysis::analyse(&run)
}

#[test]
fn no_recorded_pattern_gives_a_linear_machine_another_label() {
    for pattern in RECORDED_CONTENTION {
        let findings = analysis::analyse(&simulate(1.0, Fault::SmtContention(pattern)));
        assert_eq!(compute_label_fraction(&findings, Label::Superlinear), 0.0, "{pattern}");
        // One 95% interval in 40 lies wholly below the true value.
        assert!(compute_label_fraction(&findings, Label::Sublinear) <= 0.025, "{pattern}");
        assert_eq!((findings.too_disturbed, findings.skipped), (None, vec![]));
    }
}

#[test]
fn every_recorded_pattern_leaves_a_large_gain_or_loss_its_label() {
    for pattern in RECORDED_CONTENTION {
        for (efficiency, label) in [(0.5, Label::Sublinear), (1.6, Label::Superlinear)] {
            let findings = analysis::analyse(&simulate(efficiency, Fault::SmtContention(pattern)));
            assert!(compute_label_fraction(&findings, label) > 0.9, "{pattern}");
        }
    }
}

#[test]
fn bursts_of_contention_are_left_out_even_at_the_start_of_a_run() {
    let run = simulate(1.0, Fault::SmtContention("7777000"));
    let findings = analysis::analyse(&run);
    assert_eq!(count_contended(&findings), 0);
    assert!(compute_label_fraction(&findings, Label::Linear) > 0.9);
    assert!(compute_label_fraction(&analyse_without_probe(run), Label::Linear) < 0.5);
}

#[test]
fn vcpus_that_share_a_core_are_reported_and_not_called_an_overhead() {
    let run = simulate(1.0, Fault::VcpusShareCores);
    let findings = analysis::analyse(&run);
    let cells = findings.cells.len();
    assert!(findings.cells.iter().all(|cell| cell.doubt == Some(Doubt::SharedCores)));
    assert!(findings.warnings.contains(&Warning::SharedCores { shared: cells, cells }));
    assert_eq!(compute_label_fraction(&analyse_without_probe(run), Label::Sublinear), 1.0);
}

#[test]
fn contention_on_the_baseline_alone_is_not_called_a_gain() {
    let mut run = simulate(1.0, Fault::None);
    // The first blocks give the probe its reference.
    let samples = run.blocks[20..].iter_mut().flat_map(|block| &mut block.samples);
    for sample in samples.filter(|sample| sample.side == Side::Baseline) {
        sample.seconds *= 1.4;
        sample.smt_probe = vec![[1.5; 2]];
    }
    assert_eq!(compute_label_fraction(&analysis::analyse(&run), Label::Superlinear), 0.0);
    assert!(compute_label_fraction(&analyse_without_probe(run), Label::Superlinear) > 0.5);
}

#[test]
fn a_gain_is_confirmed_though_it_was_explored_under_contention() {
    let mut run = simulate(1.4, Fault::None);
    let explored = run.blocks.iter_mut().filter(|block| block.stage == Stage::Explore);
    explored
        .flat_map(|block| &mut block.samples)
        .for_each(|sample| sample.smt_probe.fill([1.5; 2]));
    assert!(compute_label_fraction(&analysis::analyse(&run), Label::Superlinear) > 0.9);
}

#[test]
fn blocks_of_format_2_are_judged_by_the_lowest_reference_that_they_store() {
    let mut run = simulate(1.0, Fault::None);
    let first_fifth = run.blocks.len() / 5;
    for (index, block) in run.blocks.iter_mut().enumerate() {
        let slowdown = if index < first_fifth { 1.5 } else { 1.0 };
        block.idle_look = Some(slowdown);
        for sample in &mut block.samples {
            sample.smt_probe.clear();
            sample.seconds *= if sample.side == Side::Team { slowdown } else { 1.0 };
        }
    }
    assert!(compute_label_fraction(&analysis::analyse(&run), Label::Linear) > 0.8);
    run.blocks.iter_mut().for_each(|block| block.idle_look = None);
    assert!(compute_label_fraction(&analysis::analyse(&run), Label::Linear) < 0.5);
}
