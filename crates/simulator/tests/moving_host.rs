//! A host that moves the CPUs between one last-level cache and several.

use std::collections::BTreeSet;

use analysis::{Cause, Findings, Label, stats::mean};
use record::Layout;
use superlin_simulator::*;

/// The topology shows one L3. Each placement is a count of L3s and its mean duration in seconds.
fn create_guest(core_count: usize, placements: &[(usize, f64)]) -> Simulation {
    let describe = |llc_count| {
        let cores_per_llc = core_count / llc_count;
        format!(
            "l3:{llc_count}(size=32MiB) l2:{cores_per_llc}(size=1MiB) l1:1(size=48KiB) core:1 pu:1"
        )
    };
    let mut simulation = Simulation::new(&describe(1), &["dot-reused"], cache_bound);
    simulation.header.plan.teams.retain(|team| team.threads as usize == core_count);
    simulation.header.plan.series[0].max_size_by_team.clear();
    simulation.header.plan.budget_seconds = 55.0;
    let placements = placements.iter().map(|&(llc_count, mean_seconds)| VcpuPlacement {
        topology: machine::synthetic(&describe(llc_count)).unwrap(),
        mean_seconds,
    });
    Simulation { placements: placements.collect(), ..simulation }
}

fn list_layouts(findings: &Findings) -> Vec<(Option<Layout>, Option<u32>)> {
    let all = findings.cells.iter().map(|cell| (cell.curve.layout, cell.curve.host_caches));
    BTreeSet::from_iter(all).into_iter().collect()
}

#[test]
fn both_true_curves_are_found_and_only_the_loose_one_gains_from_l3() {
    for (cores, caches) in [(2, 2), (16, 4)] {
        let simulation = create_guest(cores, &[(1, 3.0), (caches, 3.0)]);
        let findings = simulation.findings(1);
        let (tight, loose) =
            ((Some(Layout::Tight), Some(1)), (Some(Layout::Loose), Some(caches as u32)));
        assert_eq!(list_layouts(&findings), [tight, loose]);
        let labelled = || findings.cells.iter().filter(|cell| cell.label != Label::Unresolved);
        let errors = labelled().map(|cell| {
            let truth = simulation.true_efficiency(&cell.curve, cell.size.unwrap() as f64);
            (cell.efficiency.estimate / truth).ln().abs()
        });
        let (error, resolved) =
            (mean(errors), labelled().count() as f64 / findings.cells.len() as f64);
        println!("p = {cores}: mean error {error:.3}, {resolved:.2} resolved");
        assert!(error < 0.02 && resolved > 0.8);
        let l3 = labelled().filter(|cell| {
            (cell.explanation.cause, cell.explanation.cause_level)
                == (Some(Cause::MoreCache), Some(3))
        });
        assert_eq!(
            BTreeSet::from_iter(l3.map(|cell| cell.curve.layout)),
            BTreeSet::from([loose.0])
        );
        let predicted =
            findings.prediction.unwrap().regions.into_iter().filter(|region| region.level == 3);
        assert_eq!(
            BTreeSet::from_iter(predicted.map(|region| region.curve.layout)),
            BTreeSet::from([loose.0])
        );
    }
}

#[test]
fn each_of_three_placements_gets_its_own_curve() {
    let simulation = create_guest(8, &[(1, 2.0), (2, 2.0), (4, 2.0)]);
    let findings = simulation.findings(1);
    for llc_count in [1, 2, 4] {
        let cells = findings.cells.iter().filter(|cell| cell.curve.host_caches == Some(llc_count));
        let labelled = cells.clone().filter(|cell| cell.label != Label::Unresolved);
        let error = mean(labelled.clone().map(|cell| {
            let truth = simulation.true_efficiency(&cell.curve, cell.size.unwrap() as f64);
            (cell.efficiency.estimate / truth).ln().abs()
        }));
        assert!(error < 0.03 && 10 * labelled.count() > 7 * cells.count(), "{llc_count}: {error}");
    }
}

#[test]
fn a_placement_that_ends_after_a_fifth_of_the_run_still_shows_its_gains() {
    let findings = create_guest(2, &[(2, 11.0), (1, 1e9)]).findings(1);
    let gains = findings.cells.iter().filter(|cell| cell.label == Label::Superlinear);
    assert!(gains.map(|cell| cell.curve.host_caches).any(|llc_count| llc_count == Some(2)));
}

#[test]
fn a_skipped_cell_is_missing_from_each_layout_that_has_cells() {
    let mut run = create_guest(2, &[(1, 3.0), (2, 3.0)]).run(1);
    let size = run.header.plan.cells()[0].size;
    run.blocks.retain(|block| block.cell.size != size);
    let findings = analysis::analyse(&run);
    let skipped = findings.skipped.iter().filter(|cell| cell.size == size);
    let skipped = Vec::from_iter(skipped.map(|cell| (cell.curve.layout, cell.curve.host_caches)));
    assert_eq!((skipped.len(), skipped), (2, list_layouts(&findings)));
}

#[test]
fn a_host_that_keeps_to_its_topology_gets_no_second_layout() {
    for (cores, seed) in [(2, 1), (2, 2), (16, 1)] {
        let findings = create_guest(cores, &[(1, 1e9), (2, 1.0)]).findings(seed);
        assert_eq!(
            (list_layouts(&findings), findings.host_layouts),
            (vec![(Some(Layout::Tight), None)], vec![])
        );
    }
}

#[test]
fn a_layout_that_was_seldom_met_is_reported_and_gets_no_cells() {
    let findings = create_guest(2, &[(1, 1.0), (2, 0.02)]).findings(1);
    assert_eq!(list_layouts(&findings), [(Some(Layout::Tight), None)]);
    let seldom = findings.host_layouts[0].found[1];
    assert!(seldom.caches == 2 && !seldom.has_cells && seldom.share < 0.05);
}

#[test]
fn a_rare_placement_does_not_change_which_sizes_can_be_added() {
    let run = create_guest(2, &[(1, 0.3), (2, 0.05)]).run(1);
    let mut sizes = BTreeSet::from_iter(run.header.plan.series[0].sizes.iter().copied());
    let planned_count = sizes.len();
    for size in run.blocks.iter().filter_map(|block| block.cell.size) {
        if !sizes.contains(&size) {
            let [lower, upper] = [sizes.range(..size).next_back(), sizes.range(size..).next()];
            let midpoint = ((lower.unwrap() * upper.unwrap()) as f64).sqrt();
            assert!([analysis::sizes::tidy(midpoint), midpoint.round() as u64].contains(&size));
            sizes.insert(size);
        }
    }
    assert!(sizes.len() > 2 * planned_count);
}

#[test]
fn vcpus_on_one_core_give_no_timing() {
    let run = Simulation { fault: Fault::VcpusShareCores, ..create_guest(2, &[(1, 1e9)]) }.run(1);
    let findings = analysis::analyse(&run);
    let reason = findings.too_disturbed.map(|lost| lost.chiefly);
    assert_eq!((reason, findings.cells), (Some(record::Disturbance::SharedCore), vec![]));
    assert!(run.blocks.last().unwrap().at < run.header.plan.budget_seconds / 2.0);
}
