//! Other processes that compete with the program.

use super::*;

#[test]
fn moderate_load_is_named_on_the_terminal_and_gives_a_result_with_no_wrong_label() {
    let directory = test_directory!("cc", "taskset");
    directory.compile_fixture("work", &[]);
    directory.compile_fixture("periodic_load", &[]);
    let topology = machine::this_machine().unwrap().topology;
    let cpus = machine::Layouts::new(&topology).cpus(record::Layout::Tight, 2).unwrap();
    let cpu_list = format!("{},{}", cpus[0], cpus[1]);
    let mut load = Command::new("taskset");
    load.args(["-c", &cpu_list, "./periodic_load"]).current_dir(directory.path(""));
    let mut load = load.spawn().unwrap();
    let output =
        directory.run_until_undisturbed("--budget 4s", &["--", "./work", "80"], |command| {
            *command = wrap_command(command, &["taskset", "-c", &cpu_list]);
        });
    load.kill().unwrap();
    load.wait().unwrap();

    let findings = parse_findings(&output);
    assert!(findings.cells[0].blocks >= analysis::LEAST_BLOCKS);
    assert!([Label::Linear, Label::Unresolved].contains(&findings.cells[0].label), "{findings:?}");
    let expected = format!("process {} (periodic_load) delayed", load.id());
    assert!(stderr(&output).contains(&expected), "{}", stderr(&output));
    let stored = read_all_files(&directory.path("out"));
    assert!(!String::from_utf8_lossy(&stored).contains("periodic_load"));
}

#[test]
fn a_programs_own_oversubscription_is_no_interference() {
    let directory = test_directory!("cc");
    directory.compile_fixture("work", &[]);
    let rest = ["--", "env", "OMP_NUM_THREADS={4*threads}", "./work", "40"];
    let findings = directory.measure("--budget 1.5s --no-report", &rest);
    assert!(has_flaw(&findings, |flaw| matches!(flaw, FlawKind::CrowdedBaseline { .. })));
    assert!(!has_flaw(&findings, |flaw| matches!(flaw, FlawKind::BackgroundLoad { .. })));
}

#[test]
fn a_busy_server_from_setup_is_background_load() {
    let directory = test_directory!();
    let setup = "--setup=for i in $(seq $((2 * $(env -u OMP_NUM_THREADS nproc)))); do yes > /dev/null & done";
    let script = "i=0; while test $i -lt 20000; do i=$((i + 1)); done";
    let output = directory.run("--budget 3s --no-report", &[setup, "--", "sh", "-c", script]);
    assert_eq!(output.status.code(), Some(3), "{}", stderr(&output));
    assert!(stderr(&output).contains("(yes) delayed"), "{}", stderr(&output));
}
