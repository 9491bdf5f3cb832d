//! Forecasts across the socket, SMT and node boundaries of a known machine.

use record::{Counted, Cpu, Layout, Machine, Team, Topology};
use superlin_scaling::fit::{Boundary, Fit, FitWarning, Options};

use crate::table::*;

fn build_topology(sockets: u32, cores: u32, cpus: u32) -> Topology {
    let to_cpu = |id| {
        let core = id % cores;
        Cpu { id, core, package: core * sockets / cores, node: None, kind: 0 }
    };
    Topology { cpus: (0..cpus).map(to_cpu).collect(), caches: Vec::new() }
}

/// Linear speedup on 1 to 16 processors.
fn build_table(to_team: impl Fn(u32) -> Team) -> Table {
    let mut table = Table::new();
    for &p in POWERS {
        table.add(to_team(p), None, &[160.0 / f64::from(p)]);
    }
    table
}

fn fit_on(table: &Table, topology: Option<Topology>, predict: &[f64]) -> Fit {
    table.fit_with(&Options { predict: predict.to_vec(), topology, ..Options::default() })
}

fn list_boundaries(fit: &Fit) -> Vec<(Boundary, f64)> {
    let to_boundary = |note: &FitWarning| match *note {
        FitWarning::Boundary { boundary, processors } => Some((boundary, processors)),
        _ => None,
    };
    fit.notes.iter().filter_map(to_boundary).collect()
}

#[test]
fn smt_siblings_count_as_a_fraction_of_a_core() {
    let mut table = build_table(Team::of_threads);
    table.0.header.machine =
        Some(Machine { topology: build_topology(1, 16, 32), ..Machine::default() });
    let fit = fit_on(&table, None, &[32.0, 64.0]);
    assert_near(fit.forecasts[0].speedup.estimate, 16.0 * 1.3, 1e-6);
    assert_near(fit.forecasts[1].speedup.estimate, 32.0 * 1.3, 1e-6);
    assert_eq!(list_boundaries(&fit), [(Boundary::Smt, 16.0), (Boundary::Node, 32.0)]);
    let replaced = fit_on(&table, Some(build_topology(1, 64, 64)), &[32.0]);
    assert_near(replaced.forecasts[0].speedup.estimate, 32.0, 1e-6);
}

#[test]
fn ranks_continue_on_another_node_without_smt() {
    let table = build_table(|ranks| Team { ranks, ..Team::of_threads(1) });
    let fit = fit_on(&table, Some(build_topology(1, 16, 32)), &[]);
    assert_eq!(list_boundaries(&fit), [(Boundary::Node, 16.0)]);
    let choice = fit.decision.unwrap().choice;
    assert_eq!(choice.cores, 32);
    assert_near(choice.forecast.speedup.estimate, 32.0, 1e-6);
}

#[test]
fn only_an_unmeasured_socket_boundary_widens_the_interval() {
    let table = build_table(Team::of_threads);
    let forecast = |topology| fit_on(&table, topology, &[32.0]).forecasts[0].seconds;
    let unknown = forecast(None);
    assert_eq!(forecast(Some(build_topology(4, 32, 32))), unknown);
    assert_eq!(forecast(Some(build_topology(2, 64, 64))), unknown);
    let crossing = forecast(Some(build_topology(2, 32, 32)));
    assert_eq!(crossing.estimate, unknown.estimate);
    assert!(crossing.high > unknown.high && crossing.low < unknown.low);
}

#[test]
fn the_layout_determines_the_boundaries() {
    for (layout, expected) in [
        (Layout::Tight, vec![(Boundary::Socket, 16.0), (Boundary::Smt, 32.0)]),
        (Layout::Loose, vec![(Boundary::Smt, 32.0)]),
        (Layout::Smt, vec![(Boundary::Socket, 32.0)]),
    ] {
        let table = build_table(|p| Team::pinned(layout, (0..p).collect()));
        let fit = fit_on(&table, Some(build_topology(2, 32, 64)), &[64.0]);
        assert_eq!(list_boundaries(&fit), expected, "{layout}");
    }
}

#[test]
fn unmeasured_core_kinds_are_not_full_speed() {
    let mut topology = build_topology(1, 32, 32);
    topology.cpus[16..].iter_mut().for_each(|cpu| cpu.kind = 1);
    let table = build_table(|p| Team::pinned(Layout::Tight, (0..p).collect()));
    assert_eq!(list_boundaries(&fit_on(&table, Some(topology), &[32.0])), [(Boundary::Smt, 16.0)]);
}

#[test]
fn recommended_threads_fit_the_machine_unless_more_are_requested() {
    let table = build_table(Team::of_threads);
    let recommend = |cores, predict: &[f64]| {
        let fit = fit_on(&table, Some(build_topology(1, cores, cores)), predict);
        fit.decision.unwrap().choice.cores
    };
    assert_eq!([recommend(20, &[]), recommend(20, &[48.0]), recommend(4, &[])], [20, 48, 16]);
}

#[test]
fn node_counts_and_empty_topologies_have_no_boundaries() {
    let mut table = build_table(Team::of_threads);
    assert_eq!(fit_on(&table, Some(Topology::default()), &[64.0]), table.fit());
    table.series().counted = Counted::Nodes;
    assert_eq!(fit_on(&table, Some(build_topology(1, 16, 32)), &[64.0]), table.fit());
}
