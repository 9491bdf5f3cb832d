//! Which labels a flawed timing loses, on runs whose times are made up and so exact.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use record::{
    Answer, Block, Header, Layout, Outlived, Plan, Profile, ProgramUse, Sample, Series, Source,
    Stage, Team,
};

use super::*;

/// An execution's seconds by the program's timer and by the wall clock.
type Times = (f64, f64);

/// Two threads, which both work throughout. The first execution is like the others.
fn run(timer: bool, blocks: usize, mut times: impl FnMut(Side) -> Times) -> Run {
    let command = record::Command { timer: timer.then(String::new), ..Default::default() };
    let plan = Plan {
        source: Source::Command(Box::new(command)),
        series: vec![Series::named("app")],
        teams: vec![Team::pinned(Layout::Tight, vec![0, 1])],
        ..Plan::default()
    };
    let blocks = (0..blocks).map(|index| {
        let samples = [(Side::Baseline, 1.0), (Side::Team, 2.0)].map(|(side, cores)| {
            let jitter = 1.0 + 1e-4 * (index % 3) as f64;
            let (timed, wall) = times(side);
            let cpu_seconds = Some(cores * wall);
            let first = Profile {
                seconds: wall,
                timed_seconds: Some(timed),
                cpu_seconds,
                ..Profile::default()
            };
            let profile = (index == 0).then_some(first);
            let used = ProgramUse {
                wall_seconds: wall * jitter,
                cpu_seconds,
                profile,
                ..ProgramUse::default()
            };
            Sample {
                program: Some(Box::new(used)),
                ..Sample::single(side, timed * if side == Side::Team { jitter } else { 1.0 })
            }
        });
        let stage = if index < 3 { Stage::Explore } else { Stage::Confirm };
        Block {
            samples: samples.into(),
            stage,
            at: 0.05 * index as f64,
            cost: 0.05,
            ..Block::default()
        }
    });
    Run { header: Header::new(plan), blocks: blocks.collect() }
}

fn steady(timer: bool, baseline: Times, team: Times) -> Run {
    run(timer, 20, |side| if side == Side::Baseline { baseline } else { team })
}

fn by_wall(efficiency: f64) -> Run {
    steady(false, (0.2, 0.2), (0.1 / efficiency, 0.1 / efficiency))
}

fn with(mut run: Run, side: Side, change: impl Fn(&mut ProgramUse)) -> Run {
    let samples = run.blocks.iter_mut().flat_map(|block| &mut block.samples);
    samples
        .filter(|sample| sample.side == side)
        .for_each(|sample| change(sample.program.as_mut().unwrap()));
    run
}

/// The label, or the code of the flaw that withholds it.
fn verdict(run: &Run) -> String {
    let cell = analysis::analyse(run).cells.remove(0);
    let Some(flaw) = cell.details.program.unwrap().flaws.into_iter().find(|flaw| flaw.withholds)
    else {
        return cell.label.to_string();
    };
    assert!(cell.label == Label::Unresolved && cell.doubt.is_some());
    serde_json::to_value(flaw).unwrap()["code"].as_str().unwrap().to_owned()
}

#[test]
fn an_honest_program_keeps_its_label() {
    for (efficiency, label) in [(0.92, "sublinear"), (1.0, "linear"), (1.08, "superlinear")] {
        assert_eq!(verdict(&by_wall(efficiency)), label);
        let team = 0.01 / efficiency;
        assert_eq!(verdict(&steady(true, (0.02, 0.021), (team, team + 0.001))), label);
        // One step of many, and a kernel after a long serial start.
        assert_eq!(verdict(&steady(true, (0.02, 2.0), (team, 100.0 * team))), label);
        assert_eq!(verdict(&steady(true, (0.02, 1.02), (team, team + 1.0))), label);
    }
}

#[test]
fn a_timer_that_the_wall_clock_contradicts_gives_no_label() {
    let cases = [
        ((0.040, 0.041), (0.040, 0.021), "long-timer"),
        ((33.3, 0.031), (13.3, 0.076), "long-timer"),
        ((0.024, 0.085), (0.024, 0.073), "cpu-timer"),
        ((0.005, 0.021), (0.002, 0.051), "clocks-disagree"),
        ((0.040, 0.041), (0.010, 0.029), "untimed-work"),
        ((0.0014, 0.0014), (0.0009, 0.0009), "sublinear"),
    ];
    for (baseline, team, expected) in cases {
        assert_eq!(verdict(&steady(true, baseline, team)), expected);
    }
}

#[test]
fn a_timers_resolution_is_part_of_the_interval() {
    let printed = |digit: f64| {
        let run = steady(true, (0.03, 0.031), (0.01, 0.011));
        Side::ALL
            .iter()
            .fold(run, |run, &side| with(run, side, |used| used.resolution_seconds = Some(digit)))
    };
    assert_eq!([1e-2, 1e-6].map(|digit| verdict(&printed(digit))), ["coarse-timer", "superlinear"]);
    assert!(analysis::analyse(&printed(1e-2)).cells[0].efficiency.low.unwrap() < 0.93);

    let mut ticking = steady(true, (0.03, 0.532), (0.01, 0.520));
    ticking.blocks.iter_mut().for_each(|block| block.samples[1].seconds = 0.01);
    assert_eq!(verdict(&ticking), "coarse-timer");
}

#[test]
fn a_flaw_takes_only_the_labels_that_it_could_have_caused() {
    fn first(used: &mut ProgramUse, change: fn(&mut Profile)) {
        used.profile.iter_mut().for_each(change);
    }
    let slow_first: fn(&mut ProgramUse) = |used| {
        first(used, |first| {
            (first.seconds, first.timed_seconds, first.cpu_seconds) = (1.0, Some(1.0), Some(2.0))
        });
    };
    type Case = (Side, fn(&mut ProgramUse), [&'static str; 2]);
    let cases: [Case; 13] = [
        (Side::Team, |used| used.left_running = true, ["sublinear", "outlived"]),
        (
            Side::Team,
            |used| used.outlived = Some(Outlived { seconds: 0.04, cpu_seconds: 0.0 }),
            ["sublinear", "outlived"],
        ),
        (
            Side::Team,
            |used| used.outlived = Some(Outlived { seconds: 0.003, cpu_seconds: 0.0 }),
            ["sublinear", "superlinear"],
        ),
        (Side::Team, |used| used.delay_seconds = 0.05, ["background-load", "superlinear"]),
        (Side::Baseline, |used| used.delay_seconds = 0.05, ["sublinear", "background-load"]),
        (Side::Team, slow_first, ["sublinear", "cached"]),
        (Side::Baseline, slow_first, ["cached", "cached"]),
        (
            Side::Baseline,
            |used| {
                first(used, |first| {
                    (first.seconds, first.timed_seconds, first.read_disk) = (5.0, Some(5.0), true)
                })
            },
            ["sublinear", "superlinear"],
        ),
        (
            Side::Team,
            |used| used.answer = Some(Answer::Differs { line: 1 }),
            ["sublinear", "other-output"],
        ),
        (
            Side::Team,
            |used| used.cpu_seconds = Some(used.wall_seconds),
            ["sublinear", "serial-gain"],
        ),
        (Side::Baseline, |used| used.cpu_seconds = Some(0.3), ["wide-baseline", "superlinear"]),
        (
            Side::Team,
            |used| first(used, |first| first.rank_cpus = vec![vec![0]]),
            ["shared-cores", "superlinear"],
        ),
        (
            Side::Baseline,
            |used| first(used, |first| first.rank_cpus = vec![vec![0], vec![1]]),
            ["extra-ranks", "extra-ranks"],
        ),
    ];
    for (side, change, expected) in cases {
        assert_eq!(
            [0.7, 1.3].map(|efficiency| verdict(&with(by_wall(efficiency), side, change))),
            expected
        );
    }
    assert_eq!(verdict(&steady(false, (0.005, 0.005), (0.003, 0.003))), "short-execution");
}

/// Of 200 runs: how many intervals hold the true efficiency, and how many are superlinear.
fn coverage(
    truth: f64,
    blocks: usize,
    seconds: fn(Side, &mut dyn FnMut() -> bool) -> f64,
) -> (usize, usize) {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let cells = Vec::from_iter((0..200).map(|_| {
        let run = run(false, blocks, |side| {
            let seconds = seconds(side, &mut || random.random_bool(0.1));
            (seconds, seconds)
        });
        analysis::analyse(&run).cells.remove(0)
    }));
    let holds = |cell: &&analysis::Cell| {
        cell.efficiency.interval().is_some_and(|(low, high)| (low..high).contains(&truth))
    };
    (
        cells.iter().filter(holds).count(),
        cells.iter().filter(|cell| cell.label == Label::Superlinear).count(),
    )
}

#[test]
fn intervals_hold_the_ratio_of_mean_times_under_a_heavy_tail() {
    let (held, superlinear) = coverage(0.75, 80, |side, unlucky| match side {
        Side::Baseline => 0.030,
        Side::Team => {
            if unlucky() {
                0.110
            } else {
                0.010
            }
        }
    });
    assert!(held >= 185 && superlinear == 0, "a stall: {held}, {superlinear}");
    let (held, _) = coverage(0.0445 / 0.00895 / 2.0, 80, |side, unlucky| {
        if unlucky() && (side == Side::Baseline || unlucky()) { 0.4 } else { 0.005 }
    });
    assert!(held >= 185, "a portfolio: {held}");
}

#[test]
fn a_program_that_looks_steady_is_watched_long_enough_to_meet_its_stall() {
    let directory = test_directory!();
    // Every 25th execution of the team takes 50 times as long, which makes E = 0.5.
    let script = r#"echo >> {data}/{threads}; n=$(wc -l < {data}/{threads})
        if test {threads} = 1; then echo t=30.000; elif test $((n % 25)) = 0; then echo t=500.000; else echo t=10.000; fi"#;
    let findings = directory
        .measure_script(&format!("{TIMER} --time-unit us --check true --budget 6s"), script);
    assert!(findings.cells.iter().all(|cell| cell.label != Label::Superlinear), "{findings:?}");
}

#[test]
fn what_the_first_execution_showed_holds_in_every_layout() {
    let directory = test_directory!();
    directory.measure_script("--budget 1.5s", "true");
    let mut run = directory.open_run();
    let half = run.blocks.len() / 2;
    for (at, block) in run.blocks.iter_mut().enumerate() {
        let caches = 1 + u32::from(at >= half);
        for sample in block.samples.iter_mut().filter(|sample| sample.side == Side::Team) {
            sample.placements =
                vec![record::Placement { caches, handover: 0.3, ..Default::default() }];
        }
    }
    let cells = analysis::analyse(&run).cells;
    let profiled =
        cells.iter().filter_map(|cell| cell.details.program.as_ref()?.team.profile.as_ref());
    assert_eq!((cells.len(), profiled.count()), (2, 2));
}
