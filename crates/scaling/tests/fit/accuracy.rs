//! Forecasts of T(64) from five repeats with 2% noise.

use analysis::stats::median;

use crate::table::*;

const SEEDS: u32 = 100;

/// Checks the median error, that the intervals hold the truth, and that the law's own is narrow.
fn check(counts: &[u32], time: fn(f64) -> f64, max_error: f64) {
    let truth = time(64.0);
    let forecast =
        |seed: u32| Table::noisy(counts, time, 5, 0.02, seed.into()).fit().forecasts.remove(0);
    let all: Vec<_> = (0..SEEDS).map(forecast).collect();
    let error = median(all.iter().map(|at| (at.seconds.estimate / truth - 1.0).abs())).unwrap();
    let intervals = all.iter().map(|at| at.seconds.interval().unwrap());
    let covered_count = intervals.filter(|&(low, high)| (low..=high).contains(&truth)).count();
    let within_model = all.iter().map(|at| at.seconds_within_model.unwrap().interval().unwrap());
    let width = median(within_model.map(|(low, high)| (high - low) / truth)).unwrap();
    assert!(error <= max_error, "median error {error}");
    assert!(
        covered_count as f64 >= 0.9 * f64::from(SEEDS),
        "{covered_count} intervals cover the true time"
    );
    assert!(width < 0.5, "median width {width}");
}

#[test]
fn amdahls_law() {
    check(DENSE, amdahl, 0.0085);
    check(POWERS, amdahl, 0.015);
}

#[test]
fn a_cache_step() {
    check(DENSE, |p| stepped(8.0, p), 0.03);
    check(POWERS, |p| stepped(8.0, p), 0.1);
    check(POWERS, |p| stepped(4.0, p), 0.03);
}

#[test]
fn logarithmic_communication_cost() {
    check(DENSE, |p| 100.0 / p + p.log2(), 0.03);
}

#[test]
fn gradual_step_outside_the_model_set() {
    check(DENSE, |p| 5.0 + 47.5 * (1.0 + 1.0 / p) / p, 0.05);
}

#[test]
fn five_single_timings_do_not_prove_a_gradual_step() {
    let mut table = Table::new();
    for (p, time) in [(128, 7811.0), (256, 4060.0), (512, 2162.0), (1024, 1275.0), (2048, 880.0)] {
        table.add(record::Team::of_threads(p), None, &[time]);
    }
    assert_ne!(table.fit().best, Some("cache-step"));
}
