//! What a program is given, and the figures that are read from it.

use super::*;

#[test]
fn a_printed_time_gives_the_speedup_and_both_clocks_are_shown() {
    let directory = test_directory!();
    let findings = directory.measure_script(&format!("--sizes 3 {TIMER}"), AMDAHL);
    let cell = &findings.cells[0];
    assert_close(cell.speedup.estimate, 1.0 / 0.6);
    assert_close(cell.baseline_seconds, 3.0);
    let summary = directory.report("--details");
    assert!(
        summary.contains("by the program's timer") && summary.contains("wall clock"),
        "{summary}"
    );
    assert!(
        has_flaw(&findings, |flaw| matches!(flaw, FlawKind::LongTimer { .. })),
        "three seconds cannot fit in that execution"
    );
}

#[test]
fn each_side_gets_its_cpus_variables_stdin_and_an_empty_directory() {
    let directory = test_directory!();
    fs::write(directory.path("in put"), "fed\n").unwrap();
    let script = r#"read word; mkdir {tmp}/new && test -f {tmp}/ready -a -f {data}/made &&
        echo {threads} $(env -u OMP_NUM_THREADS nproc) $OPENBLAS_NUM_THREADS $word "$0" >> seen"#;
    let rest = [
        "--stdin=in put",
        "--setup=mkdir {data}/once && touch {data}/made",
        "--prepare=touch {tmp}/ready",
        "--",
        "sh",
        "-c",
        script,
        "$(a) {b};",
    ];
    directory.run_until_undisturbed("", &rest, |command| {
        command.env("OPENBLAS_NUM_THREADS", "64");
    });
    let seen = directory.read("seen");
    let seen: std::collections::BTreeSet<_> = seen.lines().collect();
    assert_eq!(Vec::from_iter(seen), ["1 1 1 fed $(a) {b};", "2 2 2 fed $(a) {b};"]);
}

#[test]
fn weak_scaling_grows_the_size_by_the_work() {
    let directory = test_directory!();
    let script = r#"awk 'BEGIN { print "t=" {size} * {size} / {threads} }'"#;
    let findings =
        directory.measure_script(&format!("--sizes 100 --weak --work n^2 {TIMER}"), script);
    assert_eq!(get_program(&findings).team_size, Some(141));
    assert_close(findings.cells[0].speedup.estimate, 2.0);
}

#[test]
fn copies_have_their_own_cpus_and_the_slowest_counts() {
    let directory = test_directory!();
    let script = r#"echo {copy} $(env -u OMP_NUM_THREADS nproc) >> seen; echo t=1.{copy}"#;
    let findings = directory.measure_script(&format!("--copies 1,2 --threads 1 {TIMER}"), script);
    assert_close(findings.cells[0].speedup.estimate, 2.0 / 1.1);
    let seen = directory.read("seen");
    assert!(seen.contains("1 1") && seen.lines().all(|line| line.ends_with(" 1")), "{seen}");
}

#[test]
fn a_separate_baseline_is_timed_and_checked() {
    let directory = test_directory!();
    let rest = ["--baseline=echo 't=3'", "--check=grep -q t= {stdout}", "--", "echo", "t=2"];
    assert_close(directory.measure(TIMER, &rest).cells[0].speedup.estimate, 1.5);
}

#[test]
fn a_slow_baseline_serves_every_team_but_each_only_once() {
    let directory = test_directory!();
    let rest = ["--baseline=sh -c 'sleep 0.51; echo t=$$'", "--", "echo", "t=1"];
    directory.measure(&format!("--copies 1,2 --threads 1,2 --budget 10s {TIMER}"), &rest);
    let mut times = std::collections::BTreeMap::<u64, Vec<usize>>::new();
    for block in directory.open_run().blocks.iter().filter(|b| b.is_usable()) {
        let baseline = block.clean(Side::Baseline).next().unwrap();
        let teams = times.entry(baseline.seconds as u64).or_default();
        assert_eq!(baseline.program.as_ref().unwrap().reused, !teams.is_empty());
        assert!(!teams.contains(&block.cell.team));
        teams.push(block.cell.team);
    }
    assert!(times.values().any(|teams| teams.len() > 1), "no baseline was shared");
}

#[test]
fn a_serial_program_is_told_that_p_had_no_effect() {
    let directory = test_directory!();
    assert!(has_flaw(&directory.measure_script(TIMER, "echo t=1"), |flaw| matches!(
        flaw,
        FlawKind::NoEffect { .. }
    )));
}

#[test]
fn a_gain_over_a_baseline_with_too_many_threads_is_not_superlinear() {
    let directory = test_directory!("timeout");
    // Only the first, untimed execution needs to be long enough to watch.
    let script = r#"mkdir {data}/seen && for i in 1 2 3; do timeout 0.5 sh -c 'while :; do :; done' &
        done; wait; test {threads} = 1 && echo t=3 || echo t=1"#;
    let findings = directory.measure_script(&format!("{TIMER} --budget 3s"), script);
    assert!(
        has_flaw(&findings, |flaw| matches!(flaw, FlawKind::CrowdedBaseline { .. })),
        "{:?}",
        findings.warnings
    );
    assert_ne!(findings.cells[0].label, Label::Superlinear);
}

#[test]
fn rates_units_and_several_matches_give_the_right_speedup() {
    let directory = test_directory!();
    let cases = [
        (r"--rate t=(\S+)", "echo t=800 MB/s", "echo t=1.2 GB/s", 1.5),
        (r"--time t=(\S+) --time-unit ms", "echo t=1.20 ms", "echo t=800 us", 1.5),
        (r"--time t=(\S+) --matches sum", "echo t=1 t=4 t=4", "echo t=1 t=2 t=2", 1.8),
        (
            r"--time t=(\S+) --accept-status 10,20",
            "echo t=6; exit 10",
            "echo t=4 t=3; exit 10",
            1.5,
        ),
    ];
    for (options, baseline, team, speedup) in cases {
        let script = format!("if test {{threads}} = 1; then {baseline}; else {team}; fi");
        let findings =
            directory.measure_script(&format!("{options} --budget 0.3s --no-report"), &script);
        assert_close(findings.cells[0].speedup.estimate, speedup);
    }
}

#[test]
fn a_directory_works_in_any_position_of_a_shell_command_whatever_its_path() {
    let directory = test_directory!();
    let awkward = directory.path("my tmp; 'a' \"b\" $c *");
    fs::create_dir(&awkward).unwrap();
    fs::write(directory.path("my"), "mine").unwrap();
    let setup =
        "--setup=echo 1 > {data}/a; echo 2 > \"{data}/b\"; sh -c 'echo 3 > {data}/c; cd {home}'";
    let script = "cat {data}/a '{data}/b' \"{data}/c\" > {tmp}/out && cp {tmp}/out {home}/seen";
    directory.run_until_undisturbed("", &[setup, "--", "sh", "-c", script], |command| {
        command.env("TMPDIR", &awkward).env("HOME", &awkward);
    });
    assert_eq!(fs::read_to_string(awkward.join("seen")).unwrap(), "1\n2\n3\n");
    assert_eq!(directory.read("my"), "mine");
}

#[test]
fn a_gain_with_another_answer_is_shown_and_a_check_overrides_that() {
    let directory = test_directory!();
    let script =
        "echo t=$((16 / {threads} / {threads})).001 us; echo sum=$((1000 / {threads})) > {tmp}/sum";
    let output = directory.run_until_undisturbed(TIMER, &["--", "sh", "-c", script], |_| ());
    let shown = stderr(&output);
    let findings = parse_findings(&output);
    assert!(shown.contains("baseline | sum=1000\n  team     | sum=500"), "{shown}");
    assert!(has_flaw(&findings, |flaw| *flaw == FlawKind::OtherOutput { line: 2 }));
    let findings = directory.measure_script(&format!("{TIMER} --check true --budget 0.3s"), script);
    assert_eq!(get_program(&findings).answer, None);
}
