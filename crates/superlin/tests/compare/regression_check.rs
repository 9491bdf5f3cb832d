//! `compare --fail-on`, on simulated runs of two builds of a program.

use analysis::{
    Doubt, Label,
    compare::{Gate, GateVerdict, Guarded, Subject, compare, gate},
    program::FlawKind,
};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use record::*;

use crate::{
    commands::{folder, output},
    node::{draw_normal, header, slowed},
};

/// `superlin run --threads 2 --param build=old,new`, on a program that scales linearly.
#[derive(Clone)]
struct Study {
    sizes: Vec<u64>,
    shard: Option<Shard>,
    /// Of the old and the new build on two threads.
    seconds: [f64; 2],
    /// Of each execution's logarithm, which is independent of the others.
    stddev: f64,
    block_count: usize,
    seed: u64,
}

impl Default for Study {
    fn default() -> Self {
        Self {
            sizes: vec![14],
            shard: None,
            seconds: [0.1; 2],
            stddev: 0.005,
            block_count: 12,
            seed: 1,
        }
    }
}

impl Study {
    fn simulate(&self) -> Run {
        let mut header = header(&[]);
        header.plan.source = Source::Command(Box::default());
        header.plan.shard = self.shard;
        header.plan.series = Vec::from(["old", "new"].map(|build| Series {
            param: Some(build.into()),
            sizes: self.sizes.clone(),
            ..Series::named(&format!("build={build}"))
        }));
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        let cells = header.plan.cells();
        let schedule = cells.iter().cycle().take(self.block_count * cells.len());
        let blocks = schedule.zip(0..).map(|(&cell, index)| {
            let samples = [(Side::Baseline, 1.0), (Side::Team, 2.0)].map(|(side, threads)| {
                let noise = (self.stddev * draw_normal(&mut random)).exp();
                let seconds = 2.0 * self.seconds[cell.series] / threads * noise;
                let cpu_seconds = Some(threads * seconds);
                let usage = ProgramUse { wall_seconds: seconds, cpu_seconds, ..Default::default() };
                Sample { program: Some(usage.into()), ..Sample::single(side, seconds) }
            });
            let node = self.shard.map_or(0, |shard| shard.index);
            Block { cell, node, at: f64::from(index), samples: samples.into(), ..Block::default() }
        });
        Run { blocks: blocks.collect(), header }
    }
}

/// One run of each build, in place of one run with `--param`.
fn split_builds(run: &Run) -> [Run; 2] {
    [0, 1].map(|index| {
        let mut build = run.clone();
        build.header.plan.series = vec![run.header.plan.series[index].clone()];
        build.blocks.retain(|block| block.cell.series == index);
        build.blocks.iter_mut().for_each(|block| block.cell.series = 0);
        build
    })
}

fn check_runs(runs: impl IntoIterator<Item = Run>) -> Gate {
    let subjects = runs.into_iter().map(|run| Subject::measured(String::new(), run));
    gate(&compare(subjects.collect(), 0.05), Guarded::ALL)
}

/// Returns the exit status, and stdout on one line.
fn run_check(run: Run, options: &str) -> (i32, String) {
    let result = output(&folder([("study", run)]), &format!("compare study --fail-on {options}"));
    let stdout = String::from_utf8(result.stdout).unwrap();
    (result.status.code().unwrap(), Vec::from_iter(stdout.split_whitespace()).join(" "))
}

fn edit_usage(run: &mut Run, series_index: usize, edit: impl Fn(Side, &mut ProgramUse)) {
    let blocks = run.blocks.iter_mut().filter(|block| block.cell.series == series_index);
    for sample in blocks.flat_map(|block| &mut block.samples) {
        edit(sample.side, sample.program.as_mut().unwrap());
    }
}

/// With the fewest blocks that give a verdict, and so much noise that the tolerance filters nothing.
#[test]
fn false_alarm_rate_is_at_most_2_5_percent() {
    for (ratio_count, trial_count) in [(2, 1000), (20, 500), (100, 200)] {
        let mut alarm_counts = [0, 0];
        for seed in 0..trial_count {
            let sizes = (1..=ratio_count / 2).collect();
            let mut run =
                Study { sizes, stddev: 0.1, block_count: 8, seed, ..Study::default() }.simulate();
            // Resource usage has no effect on these ratios, and is slow to analyse.
            let samples = run.blocks.iter_mut().flat_map(|block| &mut block.samples);
            samples.for_each(|sample| sample.program = None);
            let checks = [check_runs(split_builds(&run)), check_runs([run])];
            for (check, alarm_count) in checks.iter().zip(&mut alarm_counts) {
                let judged_count = check.cleared + check.regressed.len() + check.undecided.len();
                assert_eq!(judged_count as u64, ratio_count);
                *alarm_count += u64::from(check.verdict == GateVerdict::Regressed);
            }
        }
        let [two_runs, one_run] = alarm_counts.map(|count| count as f64 / trial_count as f64);
        println!("{ratio_count} ratios: {one_run} with --param, {two_runs} with two runs");
        assert!(one_run <= 0.025 && two_runs <= 0.025);
    }
}

#[test]
fn one_regression_among_a_hundred_ratios_is_found() {
    let study = Study { sizes: (1..=50).collect(), stddev: 0.02, ..Study::default() };
    let run = slowed(study.simulate(), 1.2, |cell, _| cell.series == 1 && cell.size == Some(7));
    let regressed = check_runs([run]).regressed;
    let found = Vec::from_iter(regressed.iter().map(|ratio| (ratio.size, ratio.of)));
    assert_eq!(found, [(Some(7), Guarded::Rate)]);
}

#[test]
fn single_shard_is_undecided_unless_it_shows_a_regression() {
    let simulate_shard = |index| {
        let shard = Some(Shard { index, count: 2 });
        let run = Study { sizes: vec![14, 15, 16], shard, ..Study::default() }.simulate();
        slowed(run, 2.0, |cell, _| cell.series == 1 && cell.size == Some(15))
    };
    let (status, text) = run_check(simulate_shard(1), "rate");
    assert!(status == 3 && text.contains("not in shard 1/2; join all shards"), "{text}");
    assert_eq!(check_runs([simulate_shard(1), simulate_shard(1)]).verdict, GateVerdict::Undecided);
    assert_eq!(run_check(simulate_shard(2), "rate").0, 4);
    let merged = merge([1, 2].map(|index| (Default::default(), simulate_shard(index))).into());
    let check = check_runs([merged.unwrap()]);
    assert_eq!((check.regressed.len(), check.cleared, check.uncompared), (1, 5, 0));
}

#[test]
fn builds_that_were_timed_on_different_nodes_are_not_paired() {
    let mut run = Study { seconds: [0.1, 0.2], ..Study::default() }.simulate();
    run.blocks.iter_mut().for_each(|block| block.node = 1 + block.cell.series as u32);
    let (status, text) = run_check(run, "rate");
    assert!(status == 3 && text.contains("not timed alternately"), "{text}");
}

#[test]
fn short_execution_widens_the_ratio_and_hides_no_regression() {
    let simulate = |seconds| Study { seconds, ..Study::default() }.simulate();
    let run = simulate([0.009, 0.018]);
    let doubt = analysis::analyse(&run).cells.remove(0).doubt;
    assert!(matches!(doubt, Some(Doubt::FlawedTiming { flaw: FlawKind::ShortExecution { .. } })));
    for check in [check_runs(split_builds(&run)), check_runs([run.clone()])] {
        // Without 1 ms of start-up the ratio would be 8/17, and it cannot be above 9/18.
        let (low, high) = check.regressed[0].ratio.ratio.interval().unwrap();
        assert!((0.46..8.0 / 17.0).contains(&low) && (0.5..0.51).contains(&high), "{low} {high}");
    }
    assert_eq!(run_check(run, "rate").0, 4);
    assert_eq!(run_check(simulate([0.009, 0.009]), "efficiency,rate").0, 0);
    assert_eq!(run_check(simulate([0.0012, 0.1]), "rate").0, 4);
    let (status, text) = run_check(simulate([0.0012, 0.0012]), "rate");
    assert!(status == 3 && text.contains("use --time or more work"), "{text}");
}

#[test]
fn coarse_timer_prevents_a_pass_and_hides_no_large_regression() {
    let check_with_coarse_timer = |seconds| {
        let mut run = Study { seconds, ..Study::default() }.simulate();
        for index in 0..2 {
            edit_usage(&mut run, index, |_, usage| usage.resolution_seconds = Some(0.01));
        }
        run_check(run, "rate")
    };
    let (status, text) = check_with_coarse_timer([0.05, 0.05]);
    assert!(status == 3 && text.contains("print more digits"), "{text}");
    assert_eq!(check_with_coarse_timer([0.05, 0.1]).0, 4);
}

#[test]
fn work_that_outlives_the_new_build_prevents_a_pass() {
    let mut run = Study::default().simulate();
    let outlived = Some(Outlived { seconds: 0.05, cpu_seconds: 0.05 });
    edit_usage(&mut run, 1, |_, usage| usage.outlived = outlived);
    let (status, text) = run_check(run.clone(), "rate");
    assert!(status == 3 && text.contains("a wider interval, because"), "{text}");
    // Processes that were killed would have run for an unknown time.
    edit_usage(&mut run, 1, |side, usage| usage.left_running = side == Side::Team);
    let (status, text) = run_check(run, "rate");
    assert!(status == 3 && text.contains("no verdict, because") && !text.contains("--budget"));
}

#[test]
fn crashing_build_is_named_with_its_cause_and_remedy() {
    for (index, build) in ["build=old", "build=new"].into_iter().enumerate() {
        let mut run = Study::default().simulate();
        for block in run.blocks.iter_mut().filter(|block| block.cell.series == index) {
            block.failure = Some("the baseline was killed by SIGSEGV".into());
            block.samples.clear();
        }
        assert_eq!(check_runs(split_builds(&run)).uncompared, 1);
        let (status, text) = run_check(run, "rate");
        assert_eq!(status, 3);
        assert!(text.contains(build) && text.contains("SIGSEGV; fix that build"), "{text}");
        assert!(!text.contains("--like") && !text.contains("alternately"), "{text}");
    }
}

#[test]
fn unequal_cpus_get_a_check_and_their_loss_is_not_attributed_to_the_program() {
    let edits: [fn(&mut Cpu); 2] = [|cpu| cpu.core = 0, |cpu| cpu.kind = 1];
    for (edit_cpu, hardware) in edits.into_iter().zip(["SMT siblings", "different speeds"]) {
        let simulate = |seconds| {
            let run = Study { seconds, ..Study::default() }.simulate();
            let mut run = slowed(run, 1.6, |_, side| side == Side::Team);
            edit_cpu(&mut run.header.machine.as_mut().unwrap().topology.cpus[1]);
            run
        };
        let cell = analysis::analyse(&simulate([0.1, 0.1])).cells.remove(0);
        assert_eq!((cell.label, cell.details.loss), (Label::Unresolved, None));
        let reason = report::words::doubt(&cell.doubt.unwrap());
        assert!(reason.contains("CPUs 0-1") && reason.contains(hardware), "{reason}");
        assert_eq!(run_check(simulate([0.1, 0.1]), "efficiency,rate").0, 0);
        assert_eq!(run_check(simulate([0.1, 0.12]), "efficiency,rate").0, 4);
    }
}
