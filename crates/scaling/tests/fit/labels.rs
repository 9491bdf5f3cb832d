//! The labels that `report` gives to the same tables.

use analysis::{Label, analyse};
use record::Team;
use superlin_scaling::fit::{Trend, Verdict};

use crate::table::*;

fn superlinear_cells(table: &Table) -> usize {
    analyse(&table.0).cells.iter().filter(|cell| cell.label == Label::Superlinear).count()
}

#[test]
fn large_linear_table_has_no_false_positive() {
    let counts: Vec<u32> = (1..=64).collect();
    let found = |time: fn(f64) -> f64, noise, seed| {
        superlinear_cells(&Table::noisy(&counts, time, 3, noise, seed))
    };
    let claims = (0..200).filter(|&seed| found(|p| 100.0 / p, 0.05, seed) > 0).count();
    assert!(claims <= 10, "{claims} of 200 tables");
    assert_eq!(found(|p| if p < 8.0 { 100.0 } else { 80.0 } / p, 0.02, 0), 57);
}

#[test]
fn the_fastest_split_of_the_fewest_processors_is_the_baseline() {
    for [first, second] in [[10.0, 14.0], [14.0, 10.0]] {
        let mut table = Table::new();
        for (ranks, threads, time) in [(1, 8, first), (8, 1, second), (4, 4, 5.5), (8, 4, 3.0)] {
            table.add(Team { ranks, ..Team::of_threads(threads) }, None, &[time]);
        }
        let (cells, fit) = (analyse(&table.0).cells, table.fit());
        assert_eq!((cells.len(), superlinear_cells(&table)), (3, 0));
        assert_near(cells[0].efficiency.estimate, 10.0 / 14.0, 1e-9);
        assert_near(fit.baseline_seconds, 80.0, 1e-9);
        assert_ne!(fit.karp_flatt, Some(Trend::Negative));
        assert!(fit.models["amdahl"].verdict != Verdict::CannotFit);
    }
}

#[test]
fn single_observations_of_a_load_get_no_label() {
    let mut table = Table::new();
    for (load, time) in [(0.2, 10.0), (0.25, 6.0), (1.5, 3.0)] {
        table.add(Team { load: Some(load), ..Team::of_threads(1) }, None, &[time]);
    }
    let labels: Vec<Label> = analyse(&table.0).cells.iter().map(|cell| cell.label).collect();
    assert_eq!(labels, [Label::Unresolved; 2]);
}
