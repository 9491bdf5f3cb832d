//! Ranks under a launcher.

use super::*;

#[test]
fn under_open_mpi_masks_are_read_and_a_shared_core_is_named() {
    let directory = test_directory!("mpicc", "mpirun");
    directory.compile_example("mpicc", "hybrid");
    check_binding(&directory, "mpirun", "--map-by slot:PE={threads}");
}

#[test]
fn under_mpich_too_and_its_unbound_ranks_are_named() {
    let directory = test_directory!("mpicc.mpich", "mpirun.mpich");
    directory.compile_example("mpicc.mpich", "hybrid");
    check_binding(&directory, "mpirun.mpich", "-bind-to core:{threads}");
    let options = "--ranks 2 --threads 1 --budget 3s -- mpirun.mpich -n {ranks} ./hybrid";
    let findings = directory.measure_without_root(options);
    assert!(has_flaw(&findings, |flaw| *flaw == FlawKind::UnboundRanks));
}

#[test]
fn ranks_that_change_nothing_are_named() {
    let directory = test_directory!();
    let is_named = |seconds: &str| {
        let script = format!(r#"awk 'BEGIN {{ printf "t=%.14f", {seconds} / 1e7 }}' # {{ranks}}"#);
        let findings = directory.measure_script(&format!("{TIMER} --ranks 2 --threads 1"), &script);
        has_flaw(&findings, |flaw| *flaw == FlawKind::RanksNoEffect { ranks: 2 })
    };
    assert_eq!([is_named("1"), is_named("1 / {ranks}")], [true, false]);
}

fn check_binding(directory: &TestDirectory, launcher: &str, advised: &str) {
    let cases = [
        ("--ranks 1,2 --threads 1", advised, Direction::Horizontal, false),
        ("--ranks 1 --threads 2", advised, Direction::Vertical, false),
        ("--ranks 1 --threads 2", "--bind-to core", Direction::Vertical, true),
    ];
    for (grid, binding, direction, shared) in cases {
        let options = format!(
            r"{grid} --budget 3s --time time:.(\S+) -- {launcher} -n {{ranks}} {binding} ./hybrid"
        );
        let findings = directory.measure_without_root(&options);
        let (cell, program) = (&findings.cells[0], get_program(&findings));
        let masks = &program.team.profile.as_ref().unwrap().rank_cpus;
        assert_eq!(cell.curve.series, "hybrid");
        assert!(!has_flaw(&findings, |flaw| *flaw == FlawKind::UnboundRanks));
        assert_eq!(masks.len(), cell.curve.ranks as usize);
        assert_eq!(program.direction.unwrap_or(Direction::Vertical), direction);
        assert_eq!(
            has_flaw(&findings, |flaw| matches!(flaw, FlawKind::SharedCores { .. })),
            shared,
            "{masks:?}"
        );
    }
}
