//! The programs of the manual.

use super::*;

#[test]
fn the_tutorial_runs() {
    let directory = test_directory!("cc");
    directory.compile_example("cc", "diffusion");
    let options = "--sizes 172 --bytes 48*n^2 --work n^2 --budget 2s";
    let rest = ["--time", r"step time: (\S+)", "--", "./diffusion", "{size}"];
    let findings = directory.measure(options, &rest);
    assert_eq!(findings.cells[0].bytes, Some(48.0 * 172.0 * 172.0));
}

#[test]
fn a_programs_own_timer_counts_beside_the_wall_clock() {
    let directory = test_directory!("cc");
    directory.compile_example("cc", "jacobi");
    let options = "--sizes 360 --bytes 16*n^2 --work n^2 --budget 2s";
    let rest = ["--time", r"step time: (\S+)", "--", "./jacobi", "{size}", "200"];
    let findings = directory.measure(options, &rest);
    let (cell, program) = (&findings.cells[0], get_program(&findings));
    assert_eq!((&*cell.curve.series, cell.bytes), ("jacobi", Some(16.0 * 360.0 * 360.0)));
    assert!(200.0 * cell.seconds < program.team.wall_seconds);
    assert!(directory.path("out/report.html").exists());
}

#[test]
fn the_profile_shows_a_serial_phase_and_then_a_parallel_one() {
    let directory = test_directory!("cc");
    directory.compile_example("cc", "amdahl");
    let findings = directory.measure("", &["--", "./amdahl", "0.4", "200"]);
    let program = get_program(&findings);
    let steps = &program.team.profile.as_ref().unwrap().runnable;
    let first = |threads| steps.iter().position(|step| *step == threads).unwrap();
    assert!(first(1.0) < first(2.0), "{steps:?}");
    assert!(program.baseline.mean_parallelism.unwrap() < 1.01);
    let page = directory.read("out/report.html");
    assert!(page.contains("parallelism profile") && page.contains("cores used"));
}
