//! The cores to ask for, and what to measure next.

use record::{Metric, Sample, Side, Team};
use superlin_scaling::fit::{self, Decision, FitError, Goal, Options};

use crate::table::*;

fn options(min_efficiency: Option<f64>, deadline: Option<f64>, price: Option<f64>) -> Options {
    Options {
        goal: Goal { min_efficiency, deadline_seconds: deadline, price },
        ..Options::default()
    }
}

fn decide(time: fn(f64) -> f64, options: &Options) -> Decision {
    Table::exact(DENSE, time).fit_with(options).decision.unwrap()
}

#[test]
fn each_goal_gives_the_count_that_amdahl_implies() {
    assert_eq!(decide(amdahl, &Options::default()).choice.cores, 9);
    assert_eq!(decide(amdahl, &options(Some(0.5), None, None)).choice.cores, 21);
    assert_eq!(decide(amdahl, &options(None, None, Some(1.0))).choice.cores, 19);
    let far = Options { predict: vec![64.0], ..options(None, Some(7.0), Some(2.0)) };
    let choice = decide(amdahl, &far).choice;
    assert!(choice.cores == 48 && choice.forecast.extrapolated);
    assert_near(choice.cost.unwrap().estimate, 2.0 * 48.0 * amdahl(48.0) / 3600.0, 1e-6);
}

#[test]
fn infeasible_goal_is_reported() {
    assert!(!decide(amdahl, &options(None, Some(4.0), None)).met);
    assert!(!decide(amdahl, &options(Some(0.9), Some(10.0), None)).met);
}

#[test]
fn more_cores_are_chosen_where_they_are_cheaper_and_never_where_they_are_slower() {
    assert_eq!(decide(|p| stepped(8.0, p), &options(None, Some(60.0), None)).choice.cores, 8);
    assert_eq!(decide(|p| 100.0 / p + p, &options(Some(0.01), None, None)).choice.cores, 10);
}

#[test]
fn a_choice_that_may_miss_the_deadline_comes_with_a_safe_one() {
    let table = Table::noisy(DENSE, amdahl, 5, 0.02, 3);
    let decision = table.fit_with(&options(None, Some(12.95), None)).decision.unwrap();
    assert!(decision.choice.forecast.seconds.high.unwrap() > 12.95);
    assert!(decision.safe.unwrap().forecast.seconds.high.unwrap() <= 12.95);
}

#[test]
fn ranks_keep_their_measured_threads() {
    let mut table = Table::new();
    for ranks in [1, 2, 4, 8, 16] {
        table.add(Team { ranks, ..Team::of_threads(4) }, None, &[amdahl(ranks.into())]);
    }
    let choice = table.fit().decision.unwrap().choice;
    assert_eq!((choice.cores, choice.forecast.split.ranks), (36, 9.0));
}

#[test]
fn little_data_give_no_interval_and_the_counts_to_measure() {
    let fit = Table::noisy(&[1, 8], amdahl, 5, 0.02, 1).fit();
    assert_eq!(fit.measure_next, [2, 4, 16]);
    assert_eq!(fit.forecasts[0].seconds.interval(), None);
    assert_eq!(fit.decision.unwrap().searched_to, 8);
    let mut one_count = Table::exact(&[4], amdahl);
    one_count.0.blocks[0].samples.push(Sample::single(Side::Baseline, 100.0));
    let fit = one_count.fit();
    assert_eq!((fit.best, fit.measure_next[0]), (None, 8));
}

#[test]
fn a_deadline_needs_a_unit() {
    let mut table = Table::exact(POWERS, amdahl);
    table.series().metric = Metric::UnitlessTime;
    assert_eq!(table.fit().decision.unwrap().choice.core_hours, None);
    let error = fit::fit(&table.0, &options(None, Some(9.0), None)).unwrap_err();
    assert!(matches!(error, FitError::NeedsSeconds { deadline: true, .. }));
}

#[test]
fn recommendation_is_a_multiple_of_the_count_gcd() {
    let fit = Table::exact(&[48, 96, 192, 384, 768], |p| amdahl(p / 48.0)).fit();
    assert_eq!(fit.decision.unwrap().choice.cores, 9 * 48);
}
