//! Curves that follow no law, in the shapes that real programs give.

use record::{Metric, Scaling, Team};
use superlin_scaling::fit::{Basis, Fit, FitWarning, Note, Options, Trend, Verdict};

use crate::table::*;

fn fit_at(table: &Table, predict: &[f64]) -> Fit {
    table.fit_with(&Options { predict: predict.to_vec(), ..Options::default() })
}

/// Each count with its efficiency.
fn of_efficiencies(points: &[(u32, f64)], repeats: usize, noise: f64) -> Table {
    let counts: Vec<u32> = points.iter().map(|point| point.0).collect();
    let time = |p: f64| 100.0 / p / points.iter().find(|point| f64::from(point.0) == p).unwrap().1;
    Table::noisy(&counts, time, repeats, noise, 1)
}

#[test]
fn a_plateau_is_no_cache_step() {
    let time = |p: f64| {
        50.0 / (p.min(16.0) + 0.1 * (p - 16.0).max(0.0)) / if p < 3.0 { 1.0 } else { 0.95 }
    };
    for repeats in [1, 3] {
        let fit = Table::noisy(&Vec::from_iter(1..=32), time, repeats, 0.004, 1).fit();
        assert_eq!(fit.models["cache-step"].verdict, Verdict::CannotFit);
        assert_eq!(fit.models["cache-step"].notes[0], Note::NoGain);
        let choice = fit.decision.unwrap().choice.forecast;
        assert_near(choice.seconds.estimate, time(choice.threads), 0.015);
    }
}

#[test]
fn single_superlinear_sample_rejects_no_law() {
    let points = [(1, 1.0), (2, 1.12), (4, 0.88), (8, 0.8), (16, 0.7), (32, 0.45), (64, 0.1)];
    let fit = of_efficiencies(&points, 1, 0.0).fit();
    assert_eq!(fit.karp_flatt, Some(Trend::Rising));
    assert_ne!(fit.models["amdahl"].verdict, Verdict::CannotFit);
    assert!(!fit.models["usl"].parameters.contains_key("superlinear_to"));
    let repeated = of_efficiencies(&points, 5, 0.01).fit();
    assert_eq!(repeated.models["amdahl"].verdict, Verdict::CannotFit);
}

#[test]
fn slow_last_count_does_not_increase_the_forecast() {
    let points = [(1, 1.0), (2, 0.99), (4, 0.98), (8, 0.96), (16, 0.62)];
    for repeats in [1, 5] {
        let fit = fit_at(&of_efficiencies(&points, repeats, 0.003), &[16.0, 48.0]);
        let ratio = fit.forecasts[1].seconds.estimate / fit.forecasts[0].seconds.estimate;
        assert!(fit.basis == Basis::Trend && (0.6..1.0).contains(&ratio), "{ratio}");
    }
}

#[test]
fn an_abrupt_slowdown_is_reported_and_the_interval_covers_both_explanations() {
    for (slowdown, repeats) in [(1.3, 1), (1.3, 5), (1.6, 5), (2.0, 1), (3.0, 5)] {
        let time = |p: f64| amdahl(p) * if p == 16.0 { slowdown } else { 1.0 };
        let fit = fit_at(&Table::noisy(POWERS, time, repeats, 0.01, 1), &[32.0, 64.0]);
        let is_reported = |note: &FitWarning| matches!(*note, FitWarning::AbruptSlowdown { processors: 16.0, ratio } if (ratio / slowdown - 1.0).abs() < 0.1);
        assert!(fit.basis == Basis::Trend && fit.notes.iter().any(is_reported), "{slowdown}");
        for forecast in &fit.forecasts {
            let (low, high) = forecast.seconds.interval().unwrap();
            assert!(low <= amdahl(forecast.threads) && time(16.0) <= high, "{forecast:?}");
            assert!(forecast.seconds.estimate < 1.15 * time(16.0), "{forecast:?}");
        }
    }
    assert_eq!(Table::noisy(POWERS, amdahl, 5, 0.02, 1).fit().notes, []);
}

#[test]
fn the_interval_covers_a_plateau_after_near_linear_speedup() {
    let fit = fit_at(&Table::exact(POWERS, |p| 0.5 + 99.5 / p), &[32.0]);
    assert!(fit.forecasts[0].seconds.high.unwrap() > fit.points[4].at.seconds.estimate * 0.9);
}

#[test]
fn a_sustained_rise_in_time_is_extrapolated() {
    let points = [(1, 1.0), (2, 0.9), (4, 0.95), (8, 0.35), (16, 0.13)];
    let fit = fit_at(&of_efficiencies(&points, 1, 0.0), &[32.0]);
    let ratio = fit.forecasts[0].seconds.estimate / fit.points[4].at.seconds.estimate;
    assert!(fit.basis == Basis::Trend && (1.2..1.35).contains(&ratio), "{ratio}");
}

#[test]
fn median_of_adjacent_counts_rejects_an_outlier() {
    for outlier_factor in [0.6, 3.0] {
        let fit =
            Table::exact(DENSE, |p| amdahl(p) * if p == 16.0 { outlier_factor } else { 1.0 }).fit();
        assert_near(fit.forecasts[0].seconds.estimate, amdahl(64.0), 0.1);
    }
}

#[test]
fn interval_covers_constant_efficiency() {
    let points = [(1, 1.0), (2, 0.998), (4, 0.99), (8, 0.965), (16, 0.925)];
    let fit = fit_at(&of_efficiencies(&points, 1, 0.0), &[32.0]);
    assert!(fit.forecasts[0].seconds.low.unwrap() < 100.0 / 32.0 / 0.925);
}

#[test]
fn weak_times_and_their_throughputs_give_one_answer_near_the_measured_range() {
    let counts = [1, 2, 4, 8, 16, 32, 64, 128, 256];
    let time = |p: f64| 60.0 + 0.4 * p.log2().min(2.0) + 0.9 * (p / 32.0).log2().max(0.0);
    let (mut times, mut rates) =
        (Table::exact(&counts, time), Table::exact(&counts, |p| time(p) / p));
    (times.series().scaling, rates.series().metric) = (Scaling::Weak, Metric::Throughput);
    for (predict, cores) in [(300.0, 512), (1e5, 1024)] {
        let [a, b] =
            [&times, &rates].map(|table| fit_at(table, &[predict]).decision.unwrap().choice);
        assert_eq!([a.cores, b.cores], [cores; 2]);
        let (low, high) = a.forecast.efficiency.interval().unwrap();
        assert!((low..high).contains(&b.forecast.efficiency.estimate));
    }
}

#[test]
fn the_same_runs_as_times_and_as_rates_give_the_same_forecast() {
    let mut table = Table::noisy(&[1, 4, 8, 16, 32, 64], |p| amdahl(p) + p / 20.0, 1, 0.02, 2);
    let times = table.fit();
    table.series().metric = Metric::Throughput;
    let rates = table.fit();
    assert_eq!((rates.best, rates.forecasts[0].speedup), (times.best, times.forecasts[0].speedup));
    assert_eq!(rates.decision.unwrap().choice.cores, times.decision.unwrap().choice.cores);
}

#[test]
fn last_doubling_is_extrapolated_without_a_law() {
    let forecast = |last: f64| {
        let mut table = Table::new();
        for (p, time) in [(1, 90.0), (2, 85.0), (4, 30.0), (8, 28.0), (16, 12.0), (32, last)] {
            table.add(Team::of_threads(p), None, &[time]);
        }
        let fit = fit_at(&table, &[16.0, 64.0, 128.0]);
        assert_eq!(fit.basis, Basis::Trend);
        assert_near(fit.forecasts[0].seconds.estimate, 12.0, 1e-9);
        let width = |at: usize| fit.forecasts[at].seconds.interval().map(|(low, high)| high / low);
        assert!(width(0) < width(1) && width(1) < width(2));
        (fit.forecasts[1].seconds.estimate / last, width(1))
    };
    let [superlinear, steady, flat, rising] = [3.0, 6.0, 12.0, 18.0].map(forecast);
    assert!((0.5..0.6).contains(&steady.0) && (superlinear.0 - steady.0).abs() < 1e-9);
    // Both are abrupt slowdowns, so the previous slope of 1 has half of the weight.
    assert!((0.75..0.85).contains(&flat.0) && (flat.0..1.0).contains(&rising.0));
    assert!(steady.1 < flat.1);
}
