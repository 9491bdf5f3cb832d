//! Going on with a run, and never with another program.

use super::*;

#[test]
fn a_run_resumes_from_its_directory_unless_the_program_changed() {
    let directory = test_directory!();
    fs::copy("/bin/sh", directory.path("app")).unwrap();
    let app = directory.path("app");
    directory.measure("--budget 0.2s", &["--", app.to_str().unwrap(), "-c", "sleep 0.05"]);
    let before = directory.open_run().blocks.len();
    directory.measure("--resume out --budget 2s", &[]);
    assert!(directory.open_run().blocks.len() > before);
    fs::write(app, "#!/bin/sh\n").unwrap();
    assert!(stderr(&directory.run("--resume out", &[])).contains("has changed"));
}

#[test]
fn an_edited_script_or_input_is_refused_and_the_programs_own_output_is_not() {
    let directory = test_directory!();
    let write = |name: &str, text: &str| fs::write(directory.path(name), text).unwrap();
    for edited in ["go.sh", "inner.sh", "input"] {
        write("go.sh", "sh ./inner.sh \"$@\"");
        write("inner.sh", "cat $1 > $2");
        write("input", "1");
        directory.measure("--budget 0.2s", &["--", "sh", "go.sh", "input", "result"]);
        directory.measure("--resume out --budget 0.4s", &[]);
        // File times move in ticks.
        std::thread::sleep(Duration::from_millis(20));
        write(edited, "true");
        let output = directory.run("--resume out --budget 1s", &[]);
        assert!(
            output.status.code() == Some(2) && stderr(&output).contains("has changed"),
            "{edited}"
        );
    }
}

#[test]
fn a_script_that_is_edited_during_the_run_stops_it() {
    let directory = test_directory!();
    fs::write(directory.path("go.sh"), "echo '#' >> go.sh\n").unwrap();
    let output = directory.run("", &["--", "sh", "go.sh"]);
    assert!(output.status.code() == Some(1) && stderr(&output).contains("go.sh has changed"));
    assert_eq!(directory.open_run().blocks, []);
}

#[test]
fn only_its_owner_resumes_a_private_command_and_only_with_the_same_words() {
    let directory = test_directory!();
    directory.measure("--budget 0.2s", &["--", "true", "hunter2"]);
    let options = "--resume out --threads 2 --budget 0.3s";
    directory.measure(options, &["--", "true", "hunter2"]);
    assert_eq!(directory.run(options, &["--", "true", "hunter3"]).status.code(), Some(2));
    fs::remove_dir_all(directory.path(".local")).unwrap();
    assert!(stderr(&directory.run("--resume out", &[])).contains("is private"));
}

/// Creates the executables `old` and `new`.
fn create_builds(directory: &TestDirectory) {
    for name in ["old", "new"] {
        fs::copy("/bin/sh", directory.path(name)).unwrap();
    }
}

#[test]
fn a_replaced_build_that_a_param_names_is_refused() {
    let directory = test_directory!();
    // A hook may build the program, so the run then has no fingerprint.
    for hook in ["", "--setup true"] {
        create_builds(&directory);
        fs::copy("/bin/true", directory.path("replacement")).unwrap();
        let options = format!("{hook} --param build=old,new --budget 0.2s --no-report");
        directory.measure(&options, &["--", "./{build}", "-c", "true"]);
        directory.measure("--resume out --budget 0.4s --no-report", &[]);
        // File times move in ticks.
        std::thread::sleep(Duration::from_millis(20));
        fs::rename(directory.path("replacement"), directory.path("new")).unwrap();
        let output = directory.run("--resume out --budget 9s", &[]);
        assert_eq!(output.status.code(), Some(2), "{hook}");
        assert!(stderr(&output).contains("has changed"), "{}", stderr(&output));
    }
}

#[test]
fn a_build_that_a_param_names_stops_the_run_if_it_is_replaced() {
    let directory = test_directory!();
    for (index, hook) in ["", "--setup true", "--prepare true"].into_iter().enumerate() {
        create_builds(&directory);
        let options = format!("{hook} --param build=old,new --out {index}");
        let output =
            directory.run(&options, &["--", "./{build}", "-c", "cp old next; mv next new"]);
        assert_eq!(output.status.code(), Some(1), "{hook}");
        assert!(stderr(&output).contains("./new has changed"), "{}", stderr(&output));
    }
}

#[test]
fn a_hook_may_rebuild_the_program() {
    let directory = test_directory!();
    let rest = ["--setup=cp /bin/true next; mv next app; : {size}", "--", "./app"];
    directory.measure("--sizes 1,2 --no-report", &rest);
}

#[test]
fn the_suggested_resume_option_is_quoted() {
    let directory = test_directory!();
    let mut command = directory.superlin("run --threads 2 --out");
    let output = command.args(["my run", "--", "sh", "-c", "kill -INT $PPID"]).output().unwrap();
    assert!(stderr(&output).contains("--resume 'my run'"), "{}", stderr(&output));
}

#[test]
fn a_compressed_run_is_refused_with_the_remedy() {
    let directory = test_directory!("gzip");
    directory.measure_script("--budget 0.2s --no-report", "true");
    assert!(
        Command::new("gzip").arg(directory.path("out/blocks.jsonl")).status().unwrap().success()
    );
    let message = stderr(&directory.run("--resume out --budget 1s", &[]));
    assert!(message.contains("blocks.jsonl.gz is compressed; gunzip it"), "{message}");
}

#[test]
fn a_program_behind_a_shell_command_stops_the_run_unless_every_execution_builds_it() {
    let directory = test_directory!("cc");
    directory.compile_fixture("work", &[]);
    directory.measure_script("--no-report", "cp work next; mv next built; ./built 60");

    // The seventh execution is timed, since at most five are warm-ups.
    let script = "./work 60; echo >> count
        if test $(wc -l < count) = 7; then cp work next; mv next work; fi";
    let output = directory.run("--budget 9s --out other", &["--", "sh", "-c", script]);
    assert_eq!(output.status.code(), Some(1));
    assert!(stderr(&output).contains("/work has changed"), "{}", stderr(&output));
}
