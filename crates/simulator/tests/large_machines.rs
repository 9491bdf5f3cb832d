//! Many cores, turbo, a desktop and a core that stays busy.

use analysis::{Absence, Curve, Findings, Label};
use record::{Disturbance, Layout};
use superlin_simulator::*;

const EIGHT_CORES: &str = "l3:1(size=32MiB) l2:8(size=1MiB) l1:1(size=48KiB) core:1 pu:1";

fn compute_label_fraction(findings: &Findings, label: Label) -> f64 {
    analysis::stats::mean(findings.cells.iter().map(|cell| f64::from(cell.label == label)))
}

fn create_linear_machine(fault: Fault) -> Simulation {
    let truth = |case: &Case| Truth::with_efficiency(case, 1.0);
    Simulation {
        fault,
        noise: Noise::DEDICATED,
        ..Simulation::new(EIGHT_CORES, &["matvec", "dot"], truth)
    }
}

/// Each curve's runs of sizes, 2% apart, whose true E is above 1.05 and somewhere above 1.15.
fn list_injected_regions(simulation: &Simulation) -> Vec<(Curve, f64, f64)> {
    let (plan, mut regions) = (&simulation.header.plan, Vec::new());
    for cells in plan.cells().chunk_by(|a, b| (a.series, a.team) == (b.series, b.team)) {
        let curve = Curve::new(&plan.series[cells[0].series], &plan.teams[cells[0].team]);
        let [first, last] =
            [cells[0], cells[cells.len() - 1]].map(|cell| cell.size.unwrap() as f64);
        let sizes = analysis::sizes::geometric(first, last, 1.02).into_iter();
        let truths: Vec<_> =
            sizes.map(|size| (size, simulation.true_efficiency(&curve, size))).collect();
        let runs = truths
            .split(|truth| truth.1 <= 1.05)
            .filter(|run| run.iter().any(|truth| truth.1 > 1.15));
        regions.extend(runs.map(|run| (curve.clone(), run[0].0, run[run.len() - 1].0)));
    }
    regions
}

#[test]
fn the_default_sweep_of_256_cores_finds_every_region_in_nine_minutes() {
    let topology = "pack:2 numa:1 l3:16(size=32MiB) l2:8(size=1MiB) l1:1(size=32KiB) core:1 pu:1";
    let simulation = Simulation {
        noise: Noise { interference_rate: 0.008, ..Noise::DEDICATED },
        all_core_clock: 0.85,
        ..Simulation::new(topology, &[], cache_bound)
    };
    let run = simulation.run(1);
    let (findings, injected) = (analysis::analyse(&run), list_injected_regions(&simulation));
    let within = |curve: &Curve, size: Option<u64>, (injected, from, to): &(Curve, f64, f64)| {
        curve == injected && (0.99 * from..=1.01 * to).contains(&(size.unwrap() as f64))
    };
    let gains = || findings.cells.iter().filter(|cell| cell.label == Label::Superlinear);
    let missed = injected
        .iter()
        .filter(|region| !gains().any(|cell| within(&cell.curve, cell.size, region)));
    let false_gains = gains()
        .filter(|cell| simulation.true_efficiency(&cell.curve, cell.size.unwrap() as f64) <= 1.0);
    let (seconds, resolved) =
        (run.blocks.last().unwrap().at, 1.0 - compute_label_fraction(&findings, Label::Unresolved));
    println!(
        "{seconds:.0} s, {} cells, {resolved:.3} resolved, {} skipped, {} regions",
        findings.cells.len(),
        findings.skipped.len(),
        injected.len()
    );
    assert_eq!(
        (missed.collect::<Vec<_>>(), findings.skipped.len(), false_gains.count()),
        (vec![], 0, 0)
    );
    assert!(seconds <= 540.0 && resolved >= 0.9 && injected.len() > 50);
    let widest = |layout| {
        let team = |curve: &Curve| {
            (curve.series.as_str(), curve.threads, curve.layout) == ("matvec", 8, Some(layout))
        };
        gains().filter(|cell| team(&cell.curve)).filter_map(|cell| cell.size).max()
    };
    assert!(widest(Layout::Loose) > widest(Layout::Tight));
}

#[test]
fn a_core_that_stays_busy_costs_only_the_teams_that_hold_it() {
    let simulation = create_linear_machine(Fault::BusyCore { cpu: 5, until: f64::INFINITY });
    let run = simulation.run(1);
    let findings = analysis::analyse(&run);
    assert_eq!(findings.too_disturbed, None);
    assert!(
        findings.cells.iter().all(|cell| cell.curve.threads < 8 && cell.label == Label::Linear)
    );
    assert!(findings.skipped.iter().all(|cell| cell.curve.threads == 8
        && cell.reason == Absence::StayedDisturbed { disturbance: Disturbance::Neighbour }));
    let planned = run.header.plan.cells().into_iter().filter(|cell| cell.team == 2);
    assert_eq!(findings.skipped.len(), planned.count());
    assert!(run.blocks.last().unwrap().at < run.header.plan.budget_seconds / 2.0);
    let retried = run.blocks.iter().filter(|block| block.cell.team == 2).take(20);
    assert!(
        retried.map(|block| block.baseline_cpu).collect::<std::collections::BTreeSet<_>>().len()
            > 2
    );
}

#[test]
fn a_team_that_was_set_aside_is_explored_once_its_core_is_free() {
    let gain =
        |case: &Case| Truth::with_efficiency(case, if case.size > 400.0 { 1.3 } else { 1.0 });
    let fault = Fault::BusyCore { cpu: 5, until: 4.0 };
    let mut simulation = Simulation { fault, ..Simulation::new(EIGHT_CORES, &["matvec"], gain) };
    (simulation.header.plan.budget_seconds, simulation.header.plan.precision) = (40.0, 0.005);
    let findings = simulation.findings(1);
    assert_eq!(findings.skipped, []);
    let regions = findings.regions.iter().filter(|region| region.label == Label::Superlinear);
    assert!(regions.map(|region| region.curve.threads).any(|threads| threads == 8));
}

#[test]
fn a_desktop_load_on_the_smt_siblings_changes_no_label() {
    let mut run = create_linear_machine(Fault::Desktop(0.4)).run(1);
    let findings = analysis::analyse(&run);
    assert!(compute_label_fraction(&findings, Label::Linear) > 0.95 && findings.skipped.is_empty());
    // Without the probe's readings the same samples are not linear.
    let samples = run.blocks.iter_mut().flat_map(|block| &mut block.samples);
    samples.for_each(|sample| sample.smt_probe.clear());
    assert!(compute_label_fraction(&analysis::analyse(&run), Label::Linear) < 0.7);
}

#[test]
fn a_gain_that_the_all_core_clock_hides_is_reported_and_keeps_its_label_by_time() {
    let gain = |case: &Case| {
        Truth::with_efficiency(case, if (380.0..480.0).contains(&case.size) { 1.10 } else { 1.0 })
    };
    let turbo =
        |simulation| Simulation { all_core_clock: 0.85, noise: Noise::DEDICATED, ..simulation };
    let findings = turbo(Simulation::new(TWO_CORES, &["matvec"], gain)).findings(1);
    assert_eq!(compute_label_fraction(&findings, Label::Superlinear), 0.0);
    let [hidden] = &findings.regions_hidden_by_clock[..] else {
        panic!("{:?}", findings.regions_hidden_by_clock)
    };
    assert!(
        (380..480).contains(&hidden.peak_size.unwrap())
            && (hidden.peak_efficiency.estimate - 1.10).abs() < 0.03
    );
    // Memory does not slow down with the clock, so scaling all of its time would invent a gain.
    let bound_by_memory = |case: &Case| match case.variant {
        record::Variant::Twin => Truth::with_efficiency(case, 1.0),
        _ => {
            let mut truth = Truth::with_efficiency(case, 1.0);
            truth
                .thread_seconds
                .iter_mut()
                .for_each(|seconds| *seconds += 2e-4 / case.cpus.len() as f64);
            truth
        }
    };
    let findings = turbo(Simulation::new(TWO_CORES, &["dot"], bound_by_memory)).findings(1);
    assert_eq!(findings.regions_hidden_by_clock, []);
    assert!(
        findings.cells.iter().all(|cell| (cell
            .details
            .efficiency_at_equal_clock
            .unwrap()
            .estimate
            - 1.0)
            .abs()
            < 0.04)
    );
}
