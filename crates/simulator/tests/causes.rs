//! Each cause is recovered where it is planted, and only there.

use std::collections::BTreeSet;

use analysis::{Cause, ConditionUnit, Findings, Label, Verdict};
use record::{Baseline, Counter, Event, Probe, ProbedLevel, Side, Variant};
use superlin_simulator::*;

fn causes(findings: &Findings) -> BTreeSet<(Cause, Option<u8>)> {
    let regions = findings.regions.iter().filter(|region| region.label == Label::Superlinear);
    regions
        .map(|region| (region.explanation.cause.unwrap(), region.explanation.cause_level))
        .collect()
}

/// A gain of 40% at every size, which the variant `removed_by` loses.
fn planted(kernel: &str, removed_by: Option<Variant>) -> Simulation {
    let mut simulation = Simulation::new(TWO_CORES, &[kernel], move |case| {
        Truth::with_efficiency(case, if Some(case.variant) == removed_by { 1.0 } else { 1.4 })
    });
    simulation.header.plan.series[0].sizes = vec![1000, 1400];
    simulation
}

#[test]
fn more_cache_is_found_at_each_level_that_the_team_has_more_of() {
    // A barrier would hide the gain at L1.
    let no_barrier = |case: &Case| Truth { barrier_seconds: 0.0, ..cache_bound(case) };
    let findings =
        Simulation::new(TWO_SOCKETS, &["dot-reused", "dot", "matmul"], no_barrier).findings(1);
    assert_eq!(
        causes(&findings),
        BTreeSet::from([1, 2, 3].map(|level| (Cause::MoreCache, Some(level))))
    );
    for region in findings.regions.iter().filter(|region| region.label == Label::Superlinear) {
        assert_eq!(region.curve.series, "dot-reused");
        assert!(
            region.explanation.cause_level != Some(3)
                || region.curve.threads > 2
                || region.curve.layout == Some(record::Layout::Loose)
        );
    }
}

#[test]
fn the_control_that_removes_a_gain_names_its_cause() {
    for (kernel, removed_by, cause) in [
        ("matmul", Some(Variant::Staggered), Cause::SharedCache),
        // A shared L3 may keep one thread's lines until the staggered other reads them.
        ("matmul", Some(Variant::Twin), Cause::SharedCache),
        // These sizes are far from L2, and both cores share the L3.
        ("matvec", Some(Variant::Twin), Cause::MemoryOther),
        ("matvec", None, Cause::Unexplained),
        ("matmul", None, Cause::Unexplained),
    ] {
        for seed in 0..5 {
            assert_eq!(
                causes(&planted(kernel, removed_by).findings(seed)),
                BTreeSet::from([(cause, None)])
            );
        }
    }
}

#[test]
fn a_cache_that_others_partly_fill_explains_a_gain_well_below_its_size() {
    // 0.4 MB, and the L2 has 1 MiB.
    let mut simulation = planted("matvec", Some(Variant::Twin));
    simulation.header.plan.series[0].sizes = vec![224];
    let mut run = simulation.run(1);
    assert_eq!(causes(&analysis::analyse(&run)), BTreeSet::from([(Cause::MemoryOther, None)]));
    let l2 = ProbedLevel { level: Some(2), measured_bytes: Some(600_000), ..Default::default() };
    run.header.probe.as_mut().unwrap().levels.push(l2);
    assert_eq!(causes(&analysis::analyse(&run)), BTreeSet::from([(Cause::MoreCache, Some(2))]));
}

#[test]
fn less_work_is_superlinear_by_time_and_linear_by_work() {
    let findings = Simulation::new(TWO_CORES, &["search"], |case| match case.side {
        Side::Team => Truth { work: 25_000.0, ..Truth::with_efficiency(case, 4.0) },
        Side::Baseline => Truth::with_efficiency(case, 1.0),
    })
    .findings(1);
    assert_eq!(causes(&findings), BTreeSet::from([(Cause::LessWork, None)]));
    let by_work = findings.cells[0].details.by_work.as_ref().unwrap();
    assert_eq!(by_work.label, Label::Linear);
    assert!((by_work.work_ratio.estimate - 4.0).abs() < 1e-3);
}

#[test]
fn a_named_slower_baseline_core_is_heterogeneous() {
    let mut simulation = Simulation::new(TWO_SOCKETS, &["matvec"], |case| {
        let mut truth = Truth::with_efficiency(case, 1.0);
        truth.thread_seconds[0] *= if case.cpus == [3] { 1.6 } else { 1.0 };
        truth
    });
    simulation.header.machine.as_mut().unwrap().topology.cpus[3].kind = 1;
    simulation.header.plan.teams.truncate(1);
    simulation.header.plan.series[0].baseline = Baseline::Cpu { cpu: 3 };
    let findings = simulation.findings(1);
    assert_eq!(causes(&findings), BTreeSet::from([(Cause::Heterogeneous, None)]));
    assert!(
        findings
            .cells
            .iter()
            .all(|cell| (cell.details.speed_weighted_efficiency.unwrap() - 1.0).abs() < 0.1)
    );
}

#[test]
fn a_loss_is_split_into_the_parts_that_were_planted() {
    // Of a pass of 20 µs: 2 at the barrier, 2 idle on average, 2 of extra work, 4 of memory.
    let findings =
        Simulation::new(TWO_CORES, &["matvec"], |case| match (case.side, case.variant) {
            (Side::Baseline, _) => Truth::with_efficiency(case, 1.0),
            (_, Variant::Twin) => Truth {
                thread_seconds: vec![12e-6; 2],
                barrier_seconds: 2e-6,
                work: 1e5,
                ..Truth::default()
            },
            _ => Truth {
                thread_seconds: vec![18e-6, 14e-6],
                barrier_seconds: 2e-6,
                work: 1e5,
                ..Truth::default()
            },
        })
        .findings(1);
    for loss in findings.cells.iter().map(|cell| cell.details.loss.as_ref().unwrap()) {
        let parts =
            [loss.synchronisation, loss.imbalance, loss.extra_work, loss.memory, loss.clock];
        assert!(
            parts
                .iter()
                .zip([0.1, 0.1, 0.1, 0.2, 0.0])
                .all(|(found, planted)| (found - planted).abs() < 0.04),
            "{loss:?}"
        );
    }
}

#[test]
fn with_counters_the_condition_is_in_cycles_and_counted_misses_give_the_same_mc() {
    let mut simulation = Simulation::new(TWO_CORES, &["dot-reused"], cache_bound);
    let events = Counter::ALL.iter().map(|&counter| Event { counter, name: "simulated".into() });
    simulation.header.machine.as_mut().unwrap().counters.events = events.collect();
    let level =
        |line_ns: f64| ProbedLevel { bytes_per_second: 64e9 / line_ns, ..ProbedLevel::default() };
    simulation.header.probe = Some(Probe {
        levels: [0.25, 0.5, 1.0, 4.0].map(level).into(),
        barrier_seconds: vec![1e-7],
    });
    let findings = simulation.findings(1);
    let cell = findings
        .cells
        .iter()
        .find(|cell| cell.explanation.cause_level == Some(2) && cell.efficiency.estimate > 1.5)
        .unwrap();
    let condition = cell.details.condition.as_ref().unwrap();
    assert_eq!((condition.unit, condition.verdict), (ConditionUnit::Cycles, Verdict::Holds));
    assert!((condition.cc_s / (cell.bytes.unwrap() / 64.0 * 0.25 * 3.0) - 1.0).abs() < 0.08);
    assert!((condition.counted_mc_s.unwrap() / condition.mc_s - 1.0).abs() < 0.1);
    assert!((condition.counted_mc_p.unwrap() / condition.mc_p - 1.0).abs() < 0.15);
    let counted = cell.details.counters.as_ref().unwrap();
    assert!(counted.iter().all(|counted| counted.counter != Counter::Instructions));
    assert!(counted.iter().any(
        |counted| counted.counter == Counter::L2Misses && counted.team < counted.baseline / 3.0
    ));
}

#[test]
fn the_one_thread_curve_predicts_private_and_shared_levels() {
    let simulation = Simulation::new(TWO_SOCKETS, &["dot-reused", "stencil"], cache_bound);
    let mut run = simulation.run(1);
    let prediction = analysis::analyse(&run).prediction.unwrap();
    assert!(prediction.median_error.unwrap() < 0.1);
    let has_l3 = |layout| {
        prediction.regions.iter().any(|region| {
            region.level == 3 && region.curve.threads == 2 && region.curve.layout == Some(layout)
        })
    };
    assert!(has_l3(record::Layout::Loose) && !has_l3(record::Layout::Tight));
    let parallel = run
        .blocks
        .iter_mut()
        .flat_map(|block| &mut block.samples)
        .filter(|sample| sample.side == Side::Team);
    parallel.for_each(|sample| sample.seconds *= 3.0);
    assert_eq!(
        analysis::analyse(&run).prediction.unwrap().cells,
        prediction.cells,
        "a parallel timing was used"
    );
}

#[test]
fn a_gain_gets_its_twin_even_when_a_neighbour_leaves_too_little_time_for_every_label() {
    let mut simulation = Simulation {
        fault: Fault::BackgroundLoad(0.6),
        ..Simulation::new(TWO_CORES, &[], cache_bound)
    };
    simulation.header.plan.budget_seconds = 30.0;
    for seed in 0..4 {
        let findings = simulation.findings(seed);
        let peaks = findings.regions.iter().filter(|region| region.label == Label::Superlinear);
        let likely: Vec<bool> = peaks.map(|region| region.explanation.cause_is_likely).collect();
        assert!(!likely.is_empty() && !likely.contains(&true), "{seed}: {likely:?}");
    }
}

#[test]
fn a_gain_near_the_capacity_of_a_shared_l3_says_what_the_private_caches_predict() {
    // The baseline's time grows with the working set, and the team is 20% faster than that explains.
    let mut simulation = Simulation::new(TWO_CORES, &["matvec"], |case| match case.variant {
        Variant::Twin => Truth::with_efficiency(case, 1.0),
        _ => {
            Truth { work: 1e5 * (1000.0 / case.size).powi(2), ..Truth::with_efficiency(case, 1.2) }
        }
    });
    simulation.header.plan.series[0].sizes = vec![1000, 1800, 2000];
    simulation.header.plan.refine = false;
    let cells = simulation.findings(1).cells;
    assert_eq!(cells[0].explanation.get_near_capacity(), None);
    let near = cells[2].explanation.get_near_capacity().unwrap();
    // One more L2 takes 1 MiB off 30.5 MiB.
    assert!(
        near.level == 3 && (near.efficiency_from_private_caches.unwrap() - 1.034).abs() < 0.008
    );
}
