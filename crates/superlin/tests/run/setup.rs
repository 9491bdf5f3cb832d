//! `--setup` and `--setup-once`.

use super::*;

#[test]
fn setup_runs_again_at_every_change_of_size_and_setup_once_does_not() {
    let directory = test_directory!();
    let rest = [
        "--setup-once=echo {size} >> generated",
        "--setup=echo {size} > input; echo {size} >> built",
        "--",
        "sh",
        "-c",
        "echo {size} >> executed; test $(cat input) = {size}",
    ];
    directory.run_until_undisturbed("--sizes 20,21 --no-report", &rest, |_| {
        for name in ["generated", "built", "executed"] {
            fs::write(directory.path(name), "").unwrap();
        }
    });
    let read_sizes = |name| Vec::from_iter(directory.read(name).lines().map(str::to_owned));
    let mut executed = read_sizes("executed");
    executed.dedup();
    assert!(executed.len() > 2, "the sizes were not interleaved");
    assert_eq!(read_sizes("built"), executed);
    assert_eq!(read_sizes("generated"), executed[..2]);
}

#[test]
fn a_build_outside_the_working_directory_is_repeated_and_its_regression_is_found() {
    let directory = test_directory!();
    let project = TempDir::new().unwrap();
    let build = project.path().join("build").display().to_string();
    let setup = format!("--setup=echo t={{cost}}.000 us > {build}; echo done > make-{{cost}}.log");
    let options = format!("{TIMER} --param cost=10,20 --budget 3s --no-report");
    let findings = directory.measure(&options, &[&setup, "--", "cat", &build]);
    assert_close(findings.variants[0].ratios.rate.ratio.estimate, 0.5);
    assert_eq!(directory.check_regression().status.code(), Some(4));
}

#[test]
fn what_setup_starts_lives_until_the_run_ends_and_its_output_is_not_the_programs() {
    let directory = test_directory!("setsid");
    // The server detaches itself, and prints what the timer would match.
    let setup = "--setup=(setsid sh -c 'echo $$ > pids; while sleep 0.1; do echo t=9; done' &)
        until test -s pids; do sleep 0.01; done";
    let rest = [setup, "--", "sh", "-c", "sleep 0.02; kill -0 $(cat pids) && echo t=0.001"];
    let output = directory.run_until_undisturbed(TIMER, &rest, |_| {
        fs::write(directory.path("pids"), "").unwrap();
    });
    let findings = parse_findings(&output);
    assert_close(findings.cells[0].seconds, 0.001);
    assert!(!has_flaw(&findings, |flaw| matches!(flaw, FlawKind::Outlived { .. })));
    assert!(!is_alive(&directory.wait_for_pids(1)[0]));
}

#[test]
fn the_scratch_directory_is_private() {
    let directory = test_directory!();
    directory.measure_script("--budget 0.2s", "stat -c %a {data}/.. {tmp}/.. > modes");
    assert_eq!(directory.read("modes"), "700\n700\n");
}
