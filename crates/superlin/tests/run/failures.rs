//! Mistakes in a command, and executions that fail.

use super::*;

#[test]
fn every_kind_of_failure_is_named() {
    let directory = test_directory!();
    let cases = [
        (TIMER, "echo done", "nothing that --time matches"),
        (TIMER, "echo t=nan", "is no number such as 1.25\n  | nan"),
        (TIMER, "echo t=1; echo t=2", "choose with --matches"),
        (TIMER, "echo t=5 MB/s", "use --rate"),
        (
            r"--rate t=(\S+)",
            "test {threads} = 1 && echo t=5 B/s || echo t=5 B/min",
            "different units",
        ),
        ("--accept-status 10,20", "true", "exit status 0"),
        ("", "false", "exit status 1 (if that means success, give --accept-status 0,1)"),
        (TIMER, "echo t=0.00", "more digits"),
        ("--check false", "true", "--check of the baseline ended with exit status 1\n"),
        ("--setup false", "true", "--setup ended"),
        ("--setup-once ./absent", "true", "--setup-once ended with exit status 127\n  | sh:"),
        ("", "test {threads} = 1 || kill -9 $$", "the program ended with signal 9"),
    ];
    for (index, (options, script, reason)) in cases.into_iter().enumerate() {
        let output =
            directory.run(&format!("{options} --out {index}"), &["--", "sh", "-c", script]);
        assert_eq!(output.status.code(), Some(1), "{script}");
        assert!(stderr(&output).contains(reason), "{}", stderr(&output));
    }
}

#[test]
fn mistakes_are_refused_before_anything_runs() {
    let directory = test_directory!();
    let cases = [
        ("", "name the program"),
        ("-- no-such-program", "no such program"),
        ("-- echo {size}", "give --sizes"),
        ("--sizes 4 -- echo", "put {size}"),
        ("-- echo {thread}", "write {threads}"),
        ("--sizes 7 -- echo {size/threads}", "which is 3.5"),
        ("--ranks 2 -- echo", "needs a launcher"),
        ("--time t=. -- echo", "no group"),
        ("--time ( -- echo", "unclosed group"),
        ("--stdin /dev/null -- cat", "not a file"),
        ("--sizes 4 --work 0-n -- echo {size}", "--work is -4"),
        ("--sizes 4 --weak --work 7 -- echo {size}", "grows with n"),
    ];
    for (options, reason) in cases {
        let output = directory.run(options, &[]);
        assert_eq!(output.status.code(), Some(2), "{options}");
        assert!(stderr(&output).contains(reason), "{}", stderr(&output));
        assert!(!directory.path("out").exists());
    }
}

#[test]
fn a_failed_cell_is_no_timing_and_the_others_are_measured() {
    let directory = test_directory!();
    let script = "test {size} = 2 && exit; echo no luck >&2; exit 7";
    let mut attempts = [1, 4, 16].into_iter().map(|seconds| {
        let _ = fs::remove_dir_all(directory.path("out"));
        directory.run(&format!("--sizes 1,2 --budget {seconds}s"), &["--", "sh", "-c", script])
    });
    let output = attempts.find(|output| !parse_findings(output).cells.is_empty()).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(stderr(&output).contains("0,7)\n  | no luck"), "{}", stderr(&output));
    let findings = parse_findings(&output);
    assert!(findings.cells.iter().all(|cell| cell.size == Some(2)));
    assert_eq!(findings.failed[0].size, Some(1));
    // A host that moves the CPUs gives each size a cell in every layout.
    let counts = format!(
        "; {} of {} c",
        findings.failed.len(),
        findings.failed.len() + findings.cells.len()
    );
    assert!(directory.report("").contains(&counts), "{}", directory.report(""));
}
