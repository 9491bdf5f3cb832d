use analysis::compare::{Comparison, GateVerdict, Guarded, Outcome, Subject, compare, gate};
use record::*;
use report::compare::unfair;

use crate::node::{SIZES, header, noisy_sweep, slowed, sweep, usual};

const PAIRS: u64 = 100;

fn compared(runs: impl IntoIterator<Item = Run>) -> Comparison {
    let subject = |(at, run): (usize, Run)| Subject::measured(at.to_string(), run);
    compare(runs.into_iter().enumerate().map(subject).collect(), 0.05)
}

/// For each pair of runs, the share of its cells with one verdict on the team's rate.
fn shares(factor: f64, verdict: Outcome) -> impl Iterator<Item = (f64, Comparison)> {
    (0..PAIRS).map(move |seed| {
        let second = slowed(usual(seed + PAIRS), factor, |_, side| side == Side::Team);
        let comparison = compared([usual(seed), second]);
        let summary = &comparison.summaries[0];
        (summary.verdicts.rate[&verdict] as f64 / summary.cells as f64, comparison)
    })
}

#[test]
fn two_runs_of_one_drifting_machine_do_not_differ() {
    let (mut alike, mut equal) = (0, 0.0);
    for (share, comparison) in shares(1.0, Outcome::Equal) {
        assert!(unfair::settings(&comparison.runs).is_empty() && comparison.cells.len() == 24);
        alike += u64::from(comparison.summaries[0].differing <= 2);
        equal += share / PAIRS as f64;
    }
    assert!(alike >= 95 && equal > 0.75, "{alike} pairs alike, {equal} of cells equal");
}

#[test]
fn the_rates_of_a_noisy_host_seldom_differ_and_a_doubling_still_shows() {
    let noisy = |seed| noisy_sweep(header(&SIZES), seed, 5.0);
    let (mut by_chance, mut found) = (0, 0);
    for seed in 0..PAIRS {
        let rates = |factor| {
            let second = slowed(noisy(seed + PAIRS), factor, |_, _| true);
            compared([noisy(seed), second]).summaries.remove(0).verdicts.rate
        };
        let same = rates(1.0);
        by_chance += same[&Outcome::Higher] + same[&Outcome::Lower];
        found += rates(2.0)[&Outcome::Lower];
    }
    let cells = 24 * PAIRS as usize;
    assert!(20 * by_chance < cells && 20 * found > 19 * cells, "{by_chance}, {found}");
}

#[test]
fn what_shared_cores_cost_one_run_is_no_difference() {
    let lower = |factor, shared_core| {
        let mut second = slowed(usual(2), factor, |_, _| true);
        let samples = second.blocks.iter_mut().flat_map(|block| &mut block.samples);
        samples.for_each(|sample| sample.shared_core = shared_core);
        compared([usual(1), second]).summaries[0].verdicts.rate[&Outcome::Lower]
    };
    assert_eq!([lower(1.4, None), lower(1.4, Some(1.5)), lower(2.0, Some(1.5))], [24, 0, 24]);
}

#[test]
fn a_lower_clock_is_no_difference_only_between_guests_on_one_cpu_model() {
    let lower = |factor, virtual_machine, other_cpu| {
        let mut runs = [usual(1), slowed(usual(2), factor, |_, _| true)];
        for (run, (chain_ns, (name, model))) in
            runs.iter_mut().zip([(2000, ("a", 1)), (3000, other_cpu)])
        {
            run.blocks.iter_mut().for_each(|block| block.chain_ns = Some(chain_ns));
            let machine = run.header.machine.as_mut().unwrap();
            (machine.virtual_machine, machine.cpu_model, machine.model) =
                (virtual_machine, name.to_owned(), Some(model));
        }
        compared(runs).summaries[0].verdicts.rate[&Outcome::Lower]
    };
    let same =
        [lower(1.4, true, ("a", 1)), lower(2.0, true, ("a", 1)), lower(1.4, false, ("a", 1))];
    assert_eq!(same, [0, 24, 24]);
    assert_eq!([lower(1.4, true, ("a", 2)), lower(1.4, true, ("b", 1))], [24, 24]);
}

#[test]
fn a_planted_tenth_is_found_in_the_rate_and_the_efficiency() {
    let (mut in_rate, mut in_efficiency) = (0.0, 0);
    for (share, comparison) in shares(1.1, Outcome::Lower) {
        in_rate += share / PAIRS as f64;
        in_efficiency += comparison.summaries[0].verdicts.efficiency[&Outcome::Lower];
    }
    assert!(in_rate > 0.85 && in_efficiency >= 24 * 99, "{in_rate}, {in_efficiency}");
}

#[test]
fn the_order_of_two_runs_does_not_change_what_differs() {
    let (a, b) = (usual(1), slowed(usual(2), 1.055, |_, side| side == Side::Team));
    let differing = |runs| Vec::from_iter(compared(runs).cells.iter().map(|cell| cell.differs));
    let forwards = differing([a.clone(), b.clone()]);
    assert!(forwards.contains(&true) && forwards.contains(&false));
    assert_eq!(forwards, differing([b, a]));
}

#[test]
fn a_slower_baseline_raises_the_efficiency_and_wins_nothing() {
    let comparison = compared([usual(1), slowed(usual(1), 1.3, |_, side| side == Side::Baseline)]);
    let ratios = comparison.summaries[0].series[0].ratios.unwrap();
    let verdicts = ratios.each().map(|ratio| ratio.verdict);
    assert_eq!(verdicts, [Outcome::Equal, Outcome::Lower, Outcome::Higher]);
    assert!(comparison.wins.is_empty());
}

#[test]
fn too_few_blocks_resolve_nothing_however_great_the_ratio() {
    let mut short = slowed(usual(2), 3.0, |_, _| true);
    short.blocks.truncate(24 * 7);
    let comparison = compared([usual(1), short]);
    assert_eq!(comparison.summaries[0].verdicts.rate[&Outcome::Unresolved], 24);
    assert!(comparison.wins.is_empty());
}

#[test]
fn other_sizes_are_interpolated_across_a_cache_edge_and_never_extrapolated() {
    let between = SIZES.map(|size| size * 6 / 5);
    let same = compared([usual(1), sweep(header(&between), 1)]);
    let summary = &same.summaries[0];
    assert_eq!((summary.interpolated, summary.unmatched, summary.differing), (44, 4, 0));
    let slow = compared([usual(1), slowed(sweep(header(&between), 1), 3.0, |_, _| true)]);
    assert_eq!(slow.summaries[0].verdicts.rate[&Outcome::Lower], 44);
    assert!(compared([usual(1), sweep(header(&[40, 3000]), 1)]).cells.is_empty());
}

#[test]
fn the_winner_changes_with_the_size_and_the_layout() {
    let mut two_layouts = header(&SIZES);
    two_layouts.plan.teams =
        [Layout::Tight, Layout::Loose].map(|l| Team::pinned(l, vec![0, 1])).into();
    let loose_is_fast = |cell: CellId, _| cell.team == 1 && cell.size > Some(500);
    let second = slowed(slowed(sweep(two_layouts, 2), 1.5, |_, _| true), 1.0 / 3.0, loose_is_fast);
    let comparison = compared([usual(1), second]);
    assert_eq!(comparison.cells.len(), 48);
    let wins = comparison.wins.iter().filter(|win| win.ahead[0].curve.series == "matvec");
    let wins = wins.map(|win| {
        let (low, high) = win.least_margin.interval().unwrap();
        let truth = if win.from_size == Some(48) { 1.5 } else { 2.0 };
        assert!(low < truth && truth < high && win.ahead.len() == 1);
        (win.from_size.unwrap(), win.to_size.unwrap(), win.ahead[0].run, win.ahead[0].curve.layout)
    });
    let expected = [(48, 384, 0, Some(Layout::Tight)), (544, 2176, 1, Some(Layout::Loose))];
    assert_eq!(Vec::from_iter(wins), expected);
}

#[test]
fn the_node_with_slow_memory_is_the_odd_one_wherever_it_stands() {
    for odd in 0..4 {
        let factor = |at| if at == odd { 1.25 } else { 1.0 };
        let node = |at| slowed(usual(at as u64), factor(at), |cell, _| cell.size > Some(1000));
        let like = compared((0..4).map(node)).like_nodes;
        assert_eq!(Vec::from_iter(like[0].odd.iter().map(|o| (o.run, o.differing))), [(odd, 6)]);
    }
    assert!(compared((0..12).map(usual)).like_nodes[0].odd.is_empty());
}

#[test]
fn what_is_unfair_is_listed_and_rates_in_other_units_are_not_compared() {
    let mut other = usual(2);
    other.header.build.as_mut().unwrap().vector = "AVX-512".into();
    other.header.build.as_mut().unwrap().fingerprint = "1".into();
    other.header.machine.as_mut().unwrap().virtual_machine = true;
    other.header.plan.pages = Pages::Huge;
    other.header.plan.series[1].work_unit = Some("point".into());
    let comparison = compared([usual(1), other]);
    assert_eq!(
        Vec::from_iter(unfair::settings(&comparison.runs).iter().map(|unfair| &unfair.aspect)),
        ["build", "vector width", "page size", "virtual machine", "work of stencil"]
    );
    assert_eq!((comparison.cells.len(), comparison.summaries[0].unmatched), (12, 24));
}

#[test]
fn two_builds_of_a_program_are_paired_whatever_their_names() {
    let program = |name: &str| {
        let mut header = header(&SIZES);
        let command = Command { arguments: vec![name.into()], ..Command::default() };
        header.plan.source = Source::Command(command.into());
        header.plan.series = vec![Series { sizes: SIZES.into(), ..Series::named(name) }];
        sweep(header, 1)
    };
    let comparison = compared(["./old", "./new"].map(program));
    assert_eq!(
        (comparison.cells.len(), &*unfair::settings(&comparison.runs)[0].aspect),
        (12, "command")
    );
}

#[test]
fn programs_differ_by_their_timers_their_work_and_only_the_variables_that_they_do_not_share() {
    let program = |bind: &str, timer: Option<&str>, work: &str| {
        let mut header = header(&SIZES);
        let environment = [("A".into(), "1".into()), ("BIND".into(), bind.into())].into();
        let command = Command { environment, timer: timer.map(Into::into), ..Command::default() };
        header.plan.source = Source::Command(command.into());
        header.plan.series[0].work = work.parse().ok();
        sweep(header, 1)
    };
    let unfair = unfair::settings(
        &compared([program("no", None, "n"), program("yes", Some("(.*)"), "2*n")]).runs,
    );
    let aspects = Vec::from_iter(unfair.iter().map(|unfair| &unfair.aspect));
    assert_eq!(aspects, ["timer", "environment", "work of matvec"]);
    assert_eq!(Vec::from_iter(unfair[1].values.keys()), ["BIND=no", "BIND=yes"]);
}

#[test]
fn a_miss_costs_what_the_next_level_adds() {
    let level = |level, bytes_per_second, latency_seconds| ProbedLevel {
        level,
        bytes_per_second,
        latency_seconds,
        claimed_bytes: None,
        measured_bytes: None,
        claimed_shared: None,
        measured_shared: None,
        pair_rate_ratio: None,
    };
    let mut run = usual(1);
    let levels = vec![level(Some(3), 64.0, 10.0), level(None, 16.0, 90.0)];
    run.header.probe = Some(Probe { levels, barrier_seconds: Vec::new() });
    let cost = &compared([run]).runs[0].miss_costs[0];
    assert_eq!((cost.level, cost.latency_seconds, cost.line_seconds), (3, 80.0, 3.0));
}

#[test]
fn the_gate_excuses_a_seldom_layout_only_by_the_same_planned_team() {
    // The host moves every team for the last 4 rounds, and the second team is timed only then.
    let moved = |teams: usize, seed| {
        let mut header = header(&SIZES);
        header.plan.teams = [Layout::Tight, Layout::Loose]
            .map(|layout| Team::pinned(layout, vec![0, 1]))[..teams]
            .into();
        let mut run = noisy_sweep(header, seed, 0.2);
        run.blocks.retain(|block| block.cell.team == 0 || block.at >= 40.0);
        for block in &mut run.blocks {
            let caches = if block.at >= 40.0 { 2 } else { 1 };
            block.samples[1].placements =
                vec![Placement { caches, handover: 0.3, ..Placement::default() }];
        }
        run
    };
    let verdict =
        |teams| gate(&compared([moved(teams, 1), moved(teams, 2)]), &[Guarded::Efficiency]).verdict;
    assert_eq!([verdict(1), verdict(2)], [GateVerdict::Passed, GateVerdict::Undecided]);
}
