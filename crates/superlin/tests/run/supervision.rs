//! Starting, stopping and ending a program and its children.

use super::*;

#[test]
fn a_program_starts_as_it_would_from_a_shell() {
    let directory = test_directory!();
    // SIGPIPE is bit 12 of the ignored signals.
    let script = r#"test $((0x$(awk '/SigIgn/ { print $2 }' /proc/self/status) >> 12 & 1)) = 0 &&
        test "$KEPT $OMP_NUM_THREADS $(env | grep -c ^OMP_NUM_THREADS=)" = "a=b {threads} 1" &&
        test "$(ls /proc/self/fd | tr '\n' ' ')" = "$DESCRIPTORS""#;
    let list = Command::new("sh").args(["-c", r"ls /proc/self/fd | tr '\n' ' '"]).output().unwrap();
    let descriptors = String::from_utf8(list.stdout).unwrap();
    directory.run_until_undisturbed("", &["--", "sh", "-c", script], |command| {
        command.envs([("KEPT", "a=b"), ("OMP_NUM_THREADS", "77"), ("DESCRIPTORS", &descriptors)]);
    });

    let output = directory.run("--setup true --out other", &["--", "./never-built"]);
    assert!(stderr(&output).contains("could not be started: No such file"), "{}", stderr(&output));
}

/// Leaves a child in a session of its own with an empty environment, and both ignore SIGTERM.
const STUBBORN: &str = "trap '' TERM; (setsid env -i sh -c 'echo $$ >> pids; exec sleep 600' &)
    echo $$ >> pids; exec sleep 600";

#[test]
fn a_timeout_ends_the_whole_tree_and_nothing_else() {
    let directory = test_directory!("setsid");
    let superlin = directory.command("--timeout 1s", &["--", "sh", "-c", STUBBORN]);
    // One bystander is superlin's child from the start. The other detaches itself during an
    // execution, as an agent does, so superlin adopts it.
    let script = r#"exec 3>&1 4>&2 > /dev/null 2>&1
        sleep 600 3>&- 4>&- & echo $! > bystanders
        (exec 3>&- 4>&-; until test -s pids; do sleep 0.01; done
            setsid sleep 600 & echo $! >> bystanders) &
        exec "$@" >&3 2>&4"#;
    let output = wrap_command(&superlin, &["sh", "-c", script, "sh"]).output().unwrap();
    let bystanders = directory.read("bystanders");
    assert_eq!(bystanders.lines().count(), 2);
    let kill = format!("kill {}", bystanders.replace('\n', " "));
    let spared = Command::new("sh").args(["-c", &kill]).status().unwrap();
    assert!(spared.success() && stderr(&output).contains("timed out"), "{}", stderr(&output));
    assert!(!directory.wait_for_pids(2).iter().any(|pid| is_alive(pid)));
}

#[test]
fn one_ctrl_c_or_two_end_the_whole_tree_and_remove_the_scratch_directory() {
    let directory = test_directory!("setsid");
    let interrupt = |child: &Child| {
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
        std::thread::sleep(Duration::from_millis(200));
    };
    for presses in [1, 2] {
        let setup = "--setup=echo {data} > data-path; sleep 600 & echo $! >> pids";
        let rest = [setup, "--", "sh", "-c", STUBBORN];
        let mut command = directory.command(&format!("--out {presses}"), &rest);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let pids = directory.wait_for_pids(3 * presses);
        (0..presses).for_each(|_| interrupt(&child));
        assert_eq!(child.wait().unwrap().code(), Some(1));
        assert!(!pids.iter().any(|pid| is_alive(pid)), "after {presses}");
        assert!(!Path::new(directory.read("data-path").trim()).exists(), "after {presses}");
    }
}

#[test]
fn a_flood_is_read_and_what_is_left_running_is_ended() {
    let directory = test_directory!();
    let script = "echo t=1; yes | head -c 20000000; sleep 600 & echo $! >> pids";
    let findings = directory.measure_script(TIMER, script);
    assert_close(findings.cells[0].seconds, 1.0);
    assert!(get_program(&findings).team.drained_bytes > 18_000_000);
    assert!(has_flaw(&findings, |flaw| matches!(
        flaw,
        FlawKind::Outlived { were_ended: true, .. }
    )));
    assert!(!directory.wait_for_pids(2).iter().any(|pid| is_alive(pid)));
}

#[test]
fn a_sample_that_was_stopped_is_discarded() {
    let directory = test_directory!();
    // The baseline's second execution is the first that is timed. It stops itself, its parent or its child.
    let cases = [
        "(sleep 0.05; kill -CONT $$) & kill -STOP $$",
        "kill -STOP $PPID; sleep 0.05; kill -CONT $PPID",
        "sleep 0.6 & sleep 0.05; kill -STOP $!; sleep 1; kill -CONT $!",
    ];
    for stop in cases {
        let script = format!(
            "echo >> {{data}}/{{threads}}; if test {{threads}}$(wc -l < {{data}}/1) = 12; then {stop}; wait; fi; true"
        );
        let _ = fs::remove_dir_all(directory.path("out"));
        directory.run("--no-report", &["--", "sh", "-c", &script]);
        let first = &directory.open_run().blocks[0].samples[0];
        assert_eq!(first.disturbed, Some(record::Disturbance::Suspended), "{stop}");
    }
}

#[test]
fn a_child_that_ends_soon_after_the_program_is_noticed() {
    let directory = test_directory!();
    let findings = directory.measure_script("", "test {threads} = 1 || sleep 0.04 &");
    assert!(has_flaw(&findings, |flaw| matches!(
        flaw,
        FlawKind::Outlived { side: Side::Team, .. }
    )));
}

#[test]
fn orphans_are_reaped_while_the_program_runs() {
    let directory = test_directory!();
    // It times out unless it becomes superlin's only child again.
    let script = r#"mkdir {data}/done || exit 0
        for i in $(seq 300); do (true &); done
        until test "$(cat /proc/$PPID/task/*/children)" = "$$ "; do sleep 0.01; done"#;
    directory.measure_script("--timeout 20s --budget 1s --no-report", script);
}
