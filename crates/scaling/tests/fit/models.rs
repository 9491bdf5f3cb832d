//! Each law is recovered from data that follow it, and refused where they do not.

use record::{Metric, Scaling, Team};
use superlin_scaling::{
    fit::{Fit, Note, Trend, Verdict},
    laws::{e_amdahl, e_gustafson},
};

use crate::table::*;

const WIDE: &[u32] = &[1, 2, 4, 8, 16, 32, 48];

#[track_caller]
fn assert_best(fit: &Fit, law: &str, parameters: &[(&str, f64)]) {
    assert_eq!(fit.best, Some(law), "{:#?}", fit.models);
    for &(name, value) in parameters {
        assert_near(fit.models[law].parameters[name].estimate, value, 1e-4);
    }
}

fn usl(sigma: f64, kappa: f64, p: f64) -> f64 {
    (1.0 + sigma * (p - 1.0) + kappa * p * (p - 1.0)) / p
}

#[test]
fn strong_laws_are_recovered() {
    let check = |law, time: fn(f64) -> f64, parameters: &[(&str, f64)]| {
        let fit = Table::exact(WIDE, time).fit();
        assert_best(&fit, law, parameters);
        assert_near(fit.forecasts[0].seconds.estimate, time(64.0), 1e-4);
        assert_near(fit.forecasts[0].speedup.estimate, time(1.0) / time(64.0), 1e-4);
    };
    check("amdahl", amdahl, &[("serial", 0.05), ("t1", 100.0)]);
    check("amdahl", |p| 7.0 / p, &[("t1", 7.0)]);
    check("usl", |p| usl(0.03, 0.001, p), &[("sigma", 0.03), ("kappa", 0.001)]);
    check("usl", |p| usl(-0.04, 0.002, p), &[("sigma", -0.04), ("superlinear_to", 20.0)]);
    check("limited-parallelism", |p| 5.0 + 95.0 / p.min(12.0), &[("limit", 12.0)]);
    check("communication", |p| 2.0 + 98.0 / p + p.log2(), &[("latency_per_doubling", 0.01)]);
    check("communication", |p| 1.0 + 90.0 / p + 9.0 / p.sqrt(), &[("bandwidth", 0.09)]);
    check("weak-scaling", |p| 5.0 + 95.0 * p.powf(-0.8), &[("exponent", 0.2), ("serial", 0.05)]);
    check("cache-step", |p| stepped(8.0, p), &[("step_at", 8.0), ("saved", 0.475)]);
    check("slowdown-step", |p| amdahl(p) + if p > 16.0 { 3e4 } else { 0.0 }, &[("serial", 0.05)]);
}

#[test]
fn weak_laws_are_recovered_whether_or_not_sizes_are_given() {
    for size in [|_| None, |p| Some(1000 * u64::from(p))] {
        let weak = |time: fn(f64) -> f64| {
            let mut table = Table::new();
            table.series().scaling = Scaling::Weak;
            for &p in WIDE {
                table.add(Team::of_threads(p), size(p), &[time(p.into())]);
            }
            table.fit()
        };
        let fit = weak(|p| p / (0.05 + 0.95 * p));
        assert_best(&fit, "gustafson", &[("serial", 0.05)]);
        assert_near(fit.forecasts[0].speedup.estimate, 60.85, 1e-6);
        assert_best(&weak(|p| 0.9 + 0.1 * p.powf(0.3)), "weak-scaling", &[("exponent", 1.3)]);
        let fit = weak(|p| 10.0 + p.log2());
        assert_near(fit.forecasts[0].seconds.estimate, 16.0, 1e-6);
        assert_eq!(fit.decision.unwrap().choice.cores, 19);
    }
}

#[test]
fn two_levels_are_recovered_by_both_methods() {
    let laws = [e_amdahl::speedup, e_gustafson::speedup];
    for (name, law) in ["e-amdahl", "e-gustafson"].into_iter().zip(laws) {
        let mut table = Table::new();
        for (ranks, threads) in [1, 2, 4, 8].iter().flat_map(|&r| [1, 2, 4].map(|t| (r, t))) {
            let speedup = law(&[(0.9790, ranks.into()), (0.7263, threads.into())]);
            table.add(Team { ranks, ..Team::of_threads(threads) }, None, &[100.0 / speedup]);
        }
        let fit = table.fit();
        assert_best(&fit, name, &[("ranks_parallel", 0.9790), ("threads_parallel", 0.7263)]);
        assert_near(fit.models[name].algorithm_1.unwrap()[1], 0.7263, 1e-6);
        assert_eq!(fit.forecasts[0].split.ranks, 64.0);
    }
}

#[test]
fn superlinear_data_are_never_clamped_silently() {
    let fit = Table::noisy(POWERS, |p| usl(-0.03, 0.0, p), 3, 0.0, 1).fit();
    for law in ["amdahl", "gustafson"] {
        assert_eq!(fit.models[law].verdict, Verdict::CannotFit);
        assert!(fit.models[law].notes.iter().any(|note| matches!(note, Note::HeldAtZero { .. })));
    }
    assert!(matches!(fit.models["usl"].notes[0], Note::NegativeTime { .. }));
    assert_eq!(fit.karp_flatt, Some(Trend::Negative));
    assert!(fit.forecasts[0].seconds.low.unwrap() > 0.0);
}

#[test]
fn throughput_is_fitted_by_ordinary_least_squares() {
    let loads = [1, 10, 20, 40, 80, 120, 200];
    let rate = |p: f64| 50.0 / usl(0.02, 0.0002, p) + 30.0 * (p * 0.7).sin();
    let mut table = Table::exact(&loads, |p| 1.0 / rate(p));
    table.series().metric = Metric::Throughput;
    let fit = table.fit();
    let found = ["gamma", "sigma", "kappa"].map(|name| fit.models["usl"].parameters[name].estimate);
    let squares = |[gamma, sigma, kappa]: [f64; 3]| -> f64 {
        loads.map(f64::from).map(|p| (rate(p) - gamma / usl(sigma, kappa, p)).powi(2)).iter().sum()
    };
    for (index, factor) in (0..3).flat_map(|index| [(index, 0.9999), (index, 1.0001)]) {
        let mut moved = found;
        moved[index] *= factor;
        assert!(squares(moved) > squares(found));
    }
    assert_near(fit.points[1].at.throughput.unwrap().estimate, rate(10.0), 1e-9);
}

#[test]
fn karp_flatt_distinguishes_serial_fraction_from_growing_overhead() {
    let trend = |time: fn(f64) -> f64| Table::noisy(POWERS, time, 5, 0.005, 1).fit().karp_flatt;
    assert_eq!(trend(amdahl), Some(Trend::Steady));
    assert_eq!(trend(|p| usl(0.03, 0.003, p)), Some(Trend::Rising));
    assert_eq!(trend(|p| p.powf(-0.7)), Some(Trend::Falling));
    let jump = Table::noisy(DENSE, |p| if p > 12.0 { 2000.0 } else { 1.0 }, 1, 0.2, 1);
    assert_eq!(jump.fit().karp_flatt, Some(Trend::Rising));
    let point = Table::exact(POWERS, amdahl).fit().points.remove(3);
    assert_near(point.karp_flatt.unwrap().estimate, 0.05, 1e-9);
    assert_near(point.overhead_seconds, 35.0, 1e-9);
}

#[test]
fn unidentifiable_parameter_is_reported() {
    let fit = Table::noisy(POWERS, amdahl, 5, 0.02, 1).fit();
    let is_of_kappa = |note: &Note| matches!(note, Note::HeldAtZero { parameter } | Note::Indistinct { parameter, .. } if *parameter == "kappa");
    assert!(fit.models["usl"].notes.iter().any(is_of_kappa));
    let plate = Table::exact(WIDE, |p| 1.0 + 90.0 / p + 9.0 / p.sqrt()).fit();
    assert!(plate.models["communication"].notes.contains(&Note::FixedLatency));
}
