//! Which samples are fitted, and against what.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use record::{Disturbance, Layout, Metric, Sample, Scaling, Side, Source, Team, Variant};
use superlin_scaling::fit::{self, BaselineKind, FitError, Options, Warning};

use crate::table::*;

#[test]
fn a_separate_baseline_scales_speedup_and_is_not_fitted() {
    let mut table = Table::exact(POWERS, amdahl);
    table.0.blocks[2].samples.push(Sample::single(Side::Baseline, 80.0));
    let fit = table.fit();
    assert_near(fit.models["amdahl"].parameters["serial"].estimate, 0.05, 1e-6);
    assert_near(fit.forecasts[0].speedup.estimate, 80.0 / amdahl(64.0), 1e-6);
}

#[test]
fn data_may_start_above_one_processor() {
    let fit = Table::exact(&[4, 8, 16, 32], amdahl).fit();
    assert_eq!(fit.baseline, BaselineKind::Fewest { processors: 4.0 });
    assert_near(fit.forecasts[0].speedup.estimate, 4.0 * amdahl(4.0) / amdahl(64.0), 1e-6);
}

#[test]
fn a_measured_run_counts_clean_plain_blocks_of_whole_problems_by_layout() {
    let mut table = Table::new();
    table.0.header.plan.source = Source::Kernels;
    table.series().work = Some("10*n".parse().unwrap());
    let tenth =
        |side, seconds: f64| Sample { work: Some(5), ..Sample::single(side, seconds / 10.0) };
    let both = Team { coincides: vec![Layout::Loose], ..Team::pinned(Layout::Tight, vec![0, 1]) };
    let four = |layout| Team::pinned(layout, vec![0, 1, 2, 3]);
    for (team, time) in [(both, 50.0), (four(Layout::Tight), 30.0), (four(Layout::Loose), 20.0)] {
        for _ in 0..3 {
            let disturbed = Some(Disturbance::Preempted);
            table.add(team.clone(), Some(5), &[]).samples = vec![
                tenth(Side::Baseline, 100.0),
                tenth(Side::Team, time),
                tenth(Side::Team, time),
                Sample { disturbed, ..tenth(Side::Team, 900.0) },
            ];
            table.add(team.clone(), Some(5), &[1.0]).variant = Variant::Twin;
            table.add(team.clone(), Some(5), &[900.0]).disturbed = disturbed;
        }
    }
    let fits = fit::fit(&table.0, &Options::default()).unwrap().fits;
    let curves = fits.iter().map(|fit| {
        let points = fit.points.iter();
        points.map(|point| (point.at.seconds.estimate.round(), point.samples)).collect::<Vec<_>>()
    });
    let curve = |last| [(100.0, 3), (50.0, 3), (last, 3)];
    assert_eq!(curves.collect::<Vec<_>>(), [curve(30.0), curve(20.0)]);
}

#[test]
fn sizes_give_the_textbook_isoefficiency() {
    let mut table = Table::new();
    for size in [32, 100, 300, 1000] {
        for p in [1, 4, 8, 16] {
            let time = size as f64 / f64::from(p) + 2.0 * f64::from(p).log2();
            table.add(Team::of_threads(p), Some(size), &[time]);
        }
    }
    let mut options = Options::default();
    options.goal.min_efficiency = Some(0.8);
    let rows = fit::fit(&table.0, &options).unwrap().sizes.remove(0).rows;
    for (row, size) in rows.iter().zip([64.0, 192.0, 512.0]) {
        assert_near(row.isoefficiency_size.unwrap(), size, 1e-9);
        assert_near(
            row.iso_time_size.unwrap(),
            (32.0 - 2.0 * row.threads.log2()) * row.threads,
            0.03,
        );
        assert_eq!((row.iso_memory_size, row.best_size), (32.0 * row.threads, 1000));
    }
    assert_eq!(rows.len(), 3);
    options.sizes = vec![64];
    let known = [32, 100, 300, 1000].into();
    assert_eq!(fit::fit(&table.0, &options), Err(FitError::UnknownSize { size: 64, known }));
    table.add(Team::of_threads(4), Some(2000), &[1.0]);
    let warnings = fit::fit(&table.0, &Options::default()).unwrap().warnings;
    assert_eq!(warnings, [Warning::OneCount { lone: 1 }]);
}

#[test]
fn thousands_of_fractional_loads_are_fitted() {
    let mut table = Table::new();
    for step in 1..=2000 {
        let load = f64::from(step) / 110.1;
        table.add(Team { load: Some(load), ..Team::of_threads(1) }, None, &[amdahl(load)]);
    }
    let fit = table.fit();
    assert_near(fit.forecasts[0].speedup.estimate, 15.4217, 1e-3);
}

#[test]
fn any_timings_give_positive_ordered_forecasts() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..400 {
        let mut table = Table::new();
        table.series().metric = Metric::ALL[random.random_range(0..3)];
        table.series().scaling = Scaling::ALL[random.random_range(0..2)];
        let (spread, slope) =
            (random.random_range(0.0..3.0_f64).powi(3), random.random_range(-2.0..1.0));
        let max_ranks = random.random_range(1..=3);
        for step in 0..random.random_range(2..9) {
            let ranks = random.random_range(1..=max_ranks);
            let team = Team { ranks, ..Team::of_threads(5 * step + random.random_range(1..6)) };
            let time = team.processors().powf(slope) * (spread * random.random::<f64>()).exp();
            table.add(team, None, &[time, time * 1.01][..random.random_range(1..=2)]);
        }
        let fit = table.fit_with(&Options { predict: vec![1.0, 7.0, 1e6], ..Options::default() });
        for at in fit.forecasts.iter().chain(&fit.curve) {
            for value in [at.seconds, at.speedup] {
                let (low, high) = value.interval().unwrap_or((value.estimate, value.estimate));
                assert!(0.0 < low && low <= value.estimate, "{at:?}");
                assert!(value.estimate <= high && high.is_finite(), "{at:?}");
            }
        }
    }
}

#[test]
fn a_thousand_whole_counts_are_no_load() {
    let fit = Table::exact(&Vec::from_iter(1..=1000), amdahl).fit();
    assert_eq!(fit.baseline, BaselineKind::Fewest { processors: 1.0 });
    assert_eq!(fit.decision.unwrap().choice.cores, 9);
}

#[test]
fn perfect_scaling_has_no_overhead() {
    let fit = Table::exact(POWERS, |p| 100.0 / p).fit();
    assert!(fit.points.iter().all(|point| point.overhead_seconds == 0.0));
}
