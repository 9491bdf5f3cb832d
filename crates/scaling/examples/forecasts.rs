//! Scores `fit`'s forecasts on measured curves.
//!
//! `cargo run --release -p superlin-scaling --example forecasts -- DIRECTORY [--calibrate]`
//!
//! The directory holds `curves.csv` (curve, processors, seconds) and `sources.csv` (curve,
//! repository, and optionally kind, sockets, cores, cpus). The built-in constants are scored
//! without and with the machines' core counts. `--calibrate` also fits the constants, and scores
//! each repository with those fitted to all the others.

use std::{
    collections::{BTreeMap, BTreeSet},
    error::Error,
    path::Path,
};

use analysis::{Estimate, stats};
use rayon::prelude::*;
use record::{Block, CellId, Cpu, Header, Plan, Run, Sample, Series, Side, Source, Team, Topology};
use serde::Deserialize;
use superlin_scaling::fit::{self, Calibration, Fit, FitWarning, Options};

/// A target is forecast from the counts up to the target divided by each of these factors.
const FACTORS: [f64; 4] = [1.25, 2.0, 4.0, 8.0];
const CALIBRATION_FACTOR: f64 = 2.0;
/// The minimum ratio between two targets of one curve.
const TARGET_STEP: f64 = 1.4;
const MIN_COUNTS: usize = 3;
const FALLING: [f64; 3] = [1.0, 0.95, 0.9];
const RISING: [f64; 3] = [0.5, 0.75, 1.0];
/// The loss is the absolute log error up to this cap, so that outliers do not select the slopes.
const MAX_LOSS: f64 = 0.7;
/// The fraction of training errors beyond each end of the interval. The total is below the
/// nominal 10%, because coverage is lower on curves that did not influence the method's design.
const TAIL_FRACTION: f64 = 0.035;
/// With `slower` this large, an interval's upper end depends on the error scale alone.
const PROBE_WIDTH: f64 = 20.0;

#[derive(Deserialize)]
struct Timing {
    curve: String,
    processors: u32,
    seconds: f64,
}

#[derive(Deserialize)]
struct CurveSource {
    curve: String,
    repository: String,
    /// `ranks` if the processors are MPI ranks.
    kind: Option<String>,
    /// Of one node.
    sockets: Option<u32>,
    cores: Option<u32>,
    cpus: Option<u32>,
}

impl CurveSource {
    fn to_topology(&self) -> Option<Topology> {
        let [sockets, cores, cpus] = [self.sockets?, self.cores?, self.cpus?];
        let to_cpu = |id| {
            let core = id % cores;
            Cpu { id, core, package: core * sockets / cores, node: None, kind: 0 }
        };
        Some(Topology { cpus: (0..cpus).map(to_cpu).collect(), caches: Vec::new() })
    }
}

/// One count of one curve, to be forecast from smaller counts.
struct Case {
    repository: String,
    run: Run,
    topology: Option<Topology>,
    target: f64,
    seconds: f64,
    factor: f64,
    is_largest: bool,
}

impl Case {
    fn fit(&self, calibration: Calibration, topology: Option<Topology>) -> Fit {
        let options =
            Options { predict: vec![self.target], calibration, topology, ..Options::default() };
        fit::fit(&self.run, &options).expect("a case has several counts").fits.remove(0)
    }

    /// The forecast over the measured time.
    fn compute_ratio(&self, fit: &Fit) -> Estimate {
        fit.forecasts[0].seconds.map(|seconds| seconds / self.seconds)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (directory, should_calibrate) = match &arguments[..] {
        [directory] => (directory, false),
        [directory, flag] if flag == "--calibrate" => (directory, true),
        _ => return Err("expected the arguments DIRECTORY [--calibrate]".into()),
    };
    let cases = load_cases(Path::new(directory))?;
    let built_in = Calibration::default();
    println!("Built-in constants, {built_in:.2?}:");
    print_scores(&cases, |case| case.fit(built_in, None));

    let is_boundary = |note: &FitWarning| matches!(note, FitWarning::Boundary { .. });
    let fit_with_topology = |case: &Case| case.fit(built_in, case.topology.clone());
    let crosses_boundary = |case: &&Case| {
        case.topology.is_some() && fit_with_topology(case).notes.iter().any(is_boundary)
    };
    let crossing: Vec<&Case> = cases.iter().filter(crosses_boundary).collect();
    println!("\nAcross a socket, SMT or node boundary, without the core counts:");
    print_scores(crossing.clone(), |case| case.fit(built_in, None));
    println!("\nThe same, with the core counts:");
    print_scores(crossing, fit_with_topology);

    if should_calibrate {
        let repositories: BTreeSet<&str> = cases.iter().map(|case| &*case.repository).collect();
        if repositories.len() < 2 {
            return Err("--calibrate needs curves of at least two repositories".into());
        }
        let trials = run_trials(&cases);
        let folds: BTreeMap<&str, Calibration> =
            repositories.into_iter().map(|name| (name, calibrate(&trials, Some(name)))).collect();
        println!("\nConstants fitted to the other {} repositories:", folds.len() - 1);
        print_scores(&cases, |case| case.fit(folds[&*case.repository], None));
        println!("\nFitted to all curves: {:.3?}", calibrate(&trials, None));
    }
    Ok(())
}

fn read_csv<T: for<'a> Deserialize<'a>>(path: &Path) -> Result<Vec<T>, String> {
    let rows = csv::Reader::from_path(path).and_then(|rows| rows.into_deserialize().collect());
    rows.map_err(|error| format!("{}: {error}", path.display()))
}

fn load_cases(directory: &Path) -> Result<Vec<Case>, String> {
    let mut curves: BTreeMap<String, BTreeMap<u32, Vec<f64>>> = BTreeMap::new();
    for Timing { curve, processors, seconds } in read_csv(&directory.join("curves.csv"))? {
        curves.entry(curve).or_default().entry(processors).or_default().push(seconds);
    }
    let sources: Vec<CurveSource> = read_csv(&directory.join("sources.csv"))?;
    let mut cases = Vec::new();
    for (name, times) in &curves {
        let source = sources.iter().find(|source| source.curve == *name);
        let source = source.ok_or(format!("sources.csv has no row for curve {name}"))?;
        let mut targets: Vec<u32> = times.keys().rev().copied().collect();
        targets.dedup_by(|next, kept| f64::from(*next) * TARGET_STEP > f64::from(*kept));
        for (&target, factor) in targets.iter().flat_map(|p| FACTORS.map(|factor| (p, factor))) {
            let training = times.range(..=(f64::from(target) / factor) as u32);
            if training.clone().count() >= MIN_COUNTS {
                cases.push(Case {
                    repository: source.repository.clone(),
                    run: build_run(training, source.kind.as_deref() == Some("ranks")),
                    topology: source.to_topology(),
                    target: target.into(),
                    seconds: stats::mean(times[&target].iter().copied()),
                    factor,
                    is_largest: target == targets[0],
                });
            }
        }
    }
    Ok(cases)
}

fn build_run<'a>(times: impl Iterator<Item = (&'a u32, &'a Vec<f64>)>, is_ranks: bool) -> Run {
    let build_row = |(index, (&count, times)): (usize, (&u32, &Vec<f64>))| {
        let samples = times.iter().map(|&seconds| Sample::single(Side::Team, seconds)).collect();
        let cell = CellId { series: 0, team: index, size: None };
        let [ranks, threads] = if is_ranks { [count, 1] } else { [1, count] };
        (Team { ranks, ..Team::of_threads(threads) }, Block { cell, samples, ..Block::default() })
    };
    let (teams, blocks) = times.enumerate().map(build_row).unzip();
    let source = Source::Imported { file: String::new(), notes: Vec::new() };
    let plan = Plan { source, series: vec![Series::named("curve")], teams, ..Plan::default() };
    Run { header: Header::new(plan), blocks }
}

struct ForecastError<'a> {
    repository: &'a str,
    /// ln(measured / forecast).
    log_ratio: f64,
    /// `log_ratio` over the forecast's error scale.
    scaled: f64,
}

type Trial<'a> = (Calibration, Vec<ForecastError<'a>>);

/// The errors under each pair of `FALLING` and `RISING`.
fn run_trials(cases: &[Case]) -> Vec<Trial<'_>> {
    let run_trial = |(falling, rising)| {
        let calibration = Calibration { falling, rising, faster: 0.0, slower: PROBE_WIDTH };
        let cases = cases.par_iter().filter(|case| case.factor == CALIBRATION_FACTOR);
        let errors = cases.filter_map(|case| {
            let ratio = case.compute_ratio(&case.fit(calibration, None));
            let log_ratio = -ratio.estimate.ln();
            let scale = (ratio.high? / ratio.estimate).ln() / PROBE_WIDTH;
            Some(ForecastError {
                repository: &case.repository,
                log_ratio,
                scaled: log_ratio / scale,
            })
        });
        (calibration, errors.collect())
    };
    let slopes = FALLING.iter().flat_map(|&falling| RISING.map(|rising| (falling, rising)));
    slopes.map(run_trial).collect()
}

/// The slopes with the smallest loss, and the tail quantiles of their scaled errors.
fn calibrate(trials: &[Trial], held_out: Option<&str>) -> Calibration {
    let is_training = |error: &&ForecastError| Some(error.repository) != held_out;
    let compute_loss = |(_, errors): &Trial| -> f64 {
        errors.iter().filter(is_training).map(|error| error.log_ratio.abs().min(MAX_LOSS)).sum()
    };
    let best = trials.iter().min_by(|a, b| compute_loss(a).total_cmp(&compute_loss(b)));
    let (slopes, errors) = best.expect("trials is not empty");
    let mut scaled: Vec<f64> = errors.iter().filter(is_training).map(|e| e.scaled).collect();
    scaled.sort_by(f64::total_cmp);
    let tail_count = (TAIL_FRACTION * scaled.len() as f64) as usize;
    let [faster, slower] = [-scaled[tail_count], scaled[scaled.len() - 1 - tail_count]];
    Calibration { faster, slower, ..*slopes }
}

fn print_scores<'a>(
    cases: impl IntoParallelIterator<Item = &'a Case>,
    fit: impl Fn(&Case) -> Fit + Sync,
) {
    let ratios: Vec<(&Case, Estimate)> =
        cases.into_par_iter().map(|case| (case, case.compute_ratio(&fit(case)))).collect();
    println!("| forecast | cases | median error | coverage | slower | faster | high/low |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let print_row = |name: &str, is_selected: &dyn Fn(&Case) -> bool| {
        let selected = || ratios.iter().filter(|(case, _)| is_selected(case)).map(|pair| pair.1);
        let intervals = || selected().filter_map(|ratio| ratio.interval());
        let error = stats::median(selected().map(|ratio| 100.0 * (ratio.estimate - 1.0).abs()));
        let width = stats::median(intervals().map(|(low, high)| high / low));
        if let Some((error, width)) = error.zip(width) {
            let case_count = selected().count();
            let slower = intervals().filter(|&(_, high)| high < 1.0).count();
            let faster = intervals().filter(|&(low, _)| low > 1.0).count();
            let coverage =
                100.0 * (intervals().count() - slower - faster) as f64 / case_count as f64;
            println!(
                "| {name} | {case_count} | {error:.1}% | {coverage:.1}% | {slower} | {faster} | {width:.2} |"
            );
        }
    };
    print_row("the largest count, from up to 1/2 of it", &|case| {
        case.is_largest && case.factor == 2.0
    });
    for factor in FACTORS {
        print_row(&format!("any count, from up to 1/{factor} of it"), &|case| {
            case.factor == factor
        });
    }
}

#[test]
fn held_out_repository_does_not_affect_its_calibration() {
    let build_trial = |falling, held_out: f64, other: f64| {
        let errors = [("held-out", held_out), ("other", other), ("other", -other)].map(
            |(repository, log_ratio)| ForecastError { repository, log_ratio, scaled: log_ratio },
        );
        (Calibration { falling, ..Calibration::default() }, errors.into())
    };
    let trials = [build_trial(1.0, 0.0, 0.2), build_trial(0.9, 0.6, 0.1)];
    let [all, fold] = [None, Some("held-out")].map(|held_out| calibrate(&trials, held_out));
    assert_eq!([all.falling, all.slower, fold.falling, fold.slower], [1.0, 0.2, 0.9, 0.1]);
}
