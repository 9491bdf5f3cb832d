//! Where the sweep spends its simulated time.

use analysis::{Findings, Label};
use record::{Run, Stage};
use superlin_simulator::*;

fn seconds(run: &Run) -> f64 {
    run.blocks.last().unwrap().at
}

/// The largest relative error of any superlinear region's edge.
fn edge_error(simulation: &Simulation, findings: &Findings) -> f64 {
    let regions: Vec<_> = findings
        .regions
        .iter()
        .filter(|region| {
            region.label == Label::Superlinear && region.peak_efficiency.estimate > 1.3
        })
        .collect();
    assert!(!regions.is_empty());
    let errors = regions.iter().flat_map(|region| {
        let true_edge = |step: f64| {
            let sizes = std::iter::successors(region.peak_size.map(|size| size as f64), |size| {
                Some(size * step)
            });
            sizes
                .take_while(|size| simulation.true_efficiency(&region.curve, *size) > 1.05)
                .last()
                .unwrap()
        };
        [(region.from_edge, true_edge(0.999)), (region.to_edge, true_edge(1.001))]
            .map(|(found, truth)| (found.unwrap().estimate / truth - 1.0).abs())
    });
    errors.fold(0.0, f64::max)
}

#[test]
fn edges_are_placed_within_5_percent_in_a_quarter_of_a_uniform_grids_time() {
    let typical_error = |simulation: &Simulation| {
        analysis::stats::median(
            (0..7).map(|seed| edge_error(simulation, &simulation.findings(seed))),
        )
        .unwrap()
    };
    let [mut adaptive, mut uniform] =
        [(); 2].map(|()| Simulation::new(TWO_CORES, &["matvec"], cache_bound));
    let plan = &mut uniform.header.plan;
    let sizes = &mut plan.series[0].sizes;
    let steps = analysis::sizes::geometric(sizes[0] as f64, sizes[sizes.len() - 1] as f64, 1.02);
    *sizes = steps.into_iter().map(|size| size as u64).collect();
    // The uniform grid takes the least blocks that give a label, and no more.
    (plan.refine, plan.precision) = (false, 0.49);
    adaptive.header.plan.budget_seconds = seconds(&uniform.run(0)) / 4.0;
    let (error, uniform_error) = (typical_error(&adaptive), typical_error(&uniform));
    println!("the worse edge is off by {error:.3}, and by {uniform_error:.3} on the uniform grid");
    assert!(error <= 0.05 && error <= uniform_error);
}

#[test]
fn the_budget_holds_and_what_does_not_fit_is_listed() {
    for budget in [0.5, 3.0, 20.0] {
        let mut simulation = Simulation::new(TWO_CORES, &[], cache_bound);
        (simulation.header.plan.budget_seconds, simulation.header.plan.precision) = (budget, 0.001);
        let run = simulation.run(1);
        assert!((0.9..=1.1).contains(&(seconds(&run) / budget)), "{} of {budget} s", seconds(&run));
        let findings = analysis::analyse(&run);
        assert!(budget > 3.0 || !findings.skipped.is_empty());
        // That `dot` and `search` are costly even at their smallest is only found by trying them.
        let short = findings.cells.iter().filter(|cell| cell.blocks < 8).count();
        assert!(short <= (findings.cells.len() / 5).max(2), "{short} cells in {budget} s");
    }
}

#[test]
fn a_sweep_that_is_stopped_anywhere_resumes_to_the_same_verdicts() {
    let simulation = Simulation::new(TWO_CORES, &["matvec", "dot"], cache_bound);
    let whole = simulation.run(4);
    for kept in [1, 40, whole.blocks.len() / 2, whole.blocks.len() - 1] {
        let run = simulation.resume(4, whole.blocks[..kept].to_vec());
        assert_eq!(run.blocks[..kept], whole.blocks[..kept]);
        let mut tested = std::collections::HashSet::new();
        for block in run.blocks.iter().filter(|block| block.is_usable()) {
            assert!(block.stage == Stage::Confirm || !tested.contains(&block.cell));
            tested.extend((block.stage == Stage::Confirm).then_some(block.cell));
        }
        assert!(seconds(&run) < 1.1 * run.header.plan.budget_seconds);
        assert!(edge_error(&simulation, &analysis::analyse(&run)) < 0.1);
    }
}

#[test]
fn a_longer_budget_on_resuming_measures_what_was_skipped() {
    let mut simulation = Simulation::new(TWO_CORES, &["matvec", "dot"], cache_bound);
    simulation.header.plan.budget_seconds = 0.5;
    let short = simulation.run(1);
    assert!(!analysis::analyse(&short).skipped.is_empty());
    simulation.header.plan.budget_seconds = 30.0;
    assert_eq!(analysis::analyse(&simulation.resume(1, short.blocks)).skipped, []);
}

/// A program has no footprint, and the planner knows only what its sizes have cost.
#[test]
fn sizes_that_cost_alike_are_all_measured_and_a_steep_one_is_left_out() {
    let skipped = |power: i32| {
        let mut simulation = Simulation::new(TWO_CORES, &["matvec"], move |case| {
            let mut truth = Truth::with_efficiency(case, 1.0);
            let factor = 500.0 * (case.size / 5.0).powi(power);
            truth.thread_seconds.iter_mut().for_each(|seconds| *seconds *= factor);
            truth
        });
        simulation.noise = Noise::DEDICATED;
        let plan = &mut simulation.header.plan;
        plan.series[0] =
            record::Series { sizes: vec![5, 10, 400], ..record::Series::named("program") };
        (plan.refine, plan.budget_seconds) = (false, 10.0);
        Vec::from_iter(simulation.findings(1).skipped.iter().filter_map(|cell| cell.size))
    };
    assert_eq!((skipped(0), skipped(2)), (vec![], vec![400]));
}

#[test]
fn cells_that_an_early_disturbance_made_too_costly_are_measured_once_it_has_passed() {
    let mut simulation = Simulation::new(TWO_CORES, &["matvec", "stencil"], |case| {
        Truth::with_efficiency(case, 1.0)
    });
    simulation.header.plan.budget_seconds = 3.0;
    simulation.header.plan.refine = false;
    let idle_count = simulation.findings(1).cells.len();
    simulation.fault = Fault::BusyCore { cpu: 0, until: 0.75 };
    // Costs double from size to size, so a quarter of the time is worth one size of each kernel.
    assert!(simulation.findings(1).cells.len() + 2 >= idle_count);
}

#[test]
fn a_disturbance_does_not_end_a_sweep_whose_cells_have_labels_but_not_the_precision() {
    let mut simulation =
        Simulation::new(TWO_CORES, &["matvec"], |case| Truth::with_efficiency(case, 1.0));
    let plan = &mut simulation.header.plan;
    (plan.series[0].sizes, plan.series[0].controls) = (vec![12000], Vec::new());
    plan.series[0].max_size_by_team.clear();
    (plan.refine, plan.precision, plan.budget_seconds) = (false, 1e-4, 20.0);
    simulation.fault = Fault::BackgroundLoad(0.15);
    let run = simulation.run(1);
    assert!(seconds(&run) > 18.0, "{} blocks in {} s", run.blocks.len(), seconds(&run));
}

#[test]
fn the_planner_the_report_and_a_comparison_get_the_same_interval() {
    let fault = Fault::SmtContention(RECORDED_CONTENTION[2]);
    let run =
        Simulation { fault, ..Simulation::new(TWO_CORES, &["matvec", "dot"], cache_bound) }.run(1);
    let planner = planner::Planner::new(&run.header, planner::Goal::WithinBudget);
    let planned = planner.estimate_cells(&run.blocks);
    let planned =
        Vec::from_iter(planned.iter().map(|cell| cell.plain.timings.efficiency().estimate()));
    let reported = Vec::from_iter(analysis::analyse(&run).cells.iter().map(|cell| cell.efficiency));
    assert!(planned.len() > 30 && planned.iter().all(|estimate| estimate.high > estimate.low));
    assert_eq!(planned, reported);
    let subject = |name: &str| analysis::compare::Subject::measured(name.to_owned(), run.clone());
    let mut comparison = analysis::compare::compare(vec![subject("a"), subject("b")], 0.05);
    // A comparison is sorted by name, and a report by the plan.
    comparison.cells.sort_by_key(|cell| cell.curve.series != "matvec");
    assert_eq!(
        Vec::from_iter(comparison.cells.iter().map(|cell| cell.values.efficiency)),
        reported
    );
}

#[test]
fn a_default_sweep_skips_nothing_and_gives_each_large_gain_seven_sizes() {
    for pattern in ["0", RECORDED_CONTENTION[1]] {
        let fault = Fault::SmtContention(pattern);
        let findings =
            Simulation { fault, ..Simulation::new(TWO_CORES, &[], cache_bound) }.findings(1);
        let large_gains = findings.regions.iter().filter(|region| {
            region.peak_efficiency.estimate > 1.3 && region.curve.series != "search"
        });
        let size_counts = Vec::from_iter(large_gains.map(|region| region.cells));
        assert!(
            size_counts.len() > 3 && size_counts.iter().all(|count| *count >= 7),
            "{size_counts:?}"
        );
        assert_eq!(findings.skipped, []);
    }
}
