//! Whether superlin sets `OMP_PROC_BIND`.

use super::*;

/// The value that the timed executions on two threads got, behind a wrapper script.
fn measure_binding(directory: &TestDirectory) -> String {
    let script = r#"test {threads} = 1 || printf "$OMP_PROC_BIND" > binding; ./work 100"#;
    let rest = ["--", "sh", "-c", script];
    let output = directory.run_until_undisturbed("--no-report", &rest, |command| {
        command.env_remove("OMP_PROC_BIND").env_remove("OMP_PLACES");
    });
    let binding = directory.read("binding");
    let findings = parse_findings(&output);
    let profile = get_program(&findings).team.profile.as_ref().unwrap();
    assert_eq!(profile.led_to_pinning, !binding.is_empty());
    binding
}

#[test]
fn openmp_threads_are_pinned() {
    let directory = test_directory!("cc");
    directory.compile_fixture("work", &[]);
    assert_eq!(measure_binding(&directory), "true");
}

#[test]
fn threads_that_would_inherit_one_cpu_are_not_pinned() {
    let directory = test_directory!("cc");
    directory.compile_fixture("work", &["-DTHREAD_POOL"]);
    assert_eq!(measure_binding(&directory), "");
}
