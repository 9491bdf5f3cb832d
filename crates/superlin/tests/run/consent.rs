//! A stored command that this user did not store.

use std::io::Write;

use super::*;

const REPLAYS: [&str; 2] = ["--like out --out again", "--resume out --budget 9s"];

/// Stores a run whose executions create the files `ran-a` and `ran-b`.
fn store_run(directory: &TestDirectory) {
    let options = "--publish-command --param x=a,b --budget 0.2s --no-report";
    directory.measure(options, &["--", "sh", "-c", "touch ran-{x}"]);
    ["ran-a", "ran-b"].iter().for_each(|name| fs::remove_file(directory.path(name)).unwrap());
}

fn switch_user(directory: &TestDirectory) {
    fs::remove_dir_all(directory.path(".local")).unwrap();
}

fn assert_refused(directory: &TestDirectory) {
    for options in REPLAYS {
        let output = directory.run(options, &[]);
        let message = stderr(&output);
        assert_eq!(output.status.code(), Some(2), "{message}");
        assert!(message.contains("touch ran-{param}") && message.contains("--yes"), "{message}");
        assert!(!directory.path("ran-a").exists() && !directory.path("again").exists());
    }
}

#[test]
fn without_a_terminal_another_users_command_needs_yes() {
    let directory = test_directory!();
    store_run(&directory);
    switch_user(&directory);
    assert_refused(&directory);
    directory.measure("--resume out --budget 2s --yes --no-report", &[]);
    fs::remove_file(directory.path("ran-a")).unwrap();
    directory.run("--like out --out again --yes --no-report", &[]);
    assert!(directory.path("ran-a").exists());
}

#[test]
fn an_edited_param_value_makes_the_command_another_users() {
    let directory = test_directory!();
    store_run(&directory);
    let header = directory.read("out/run.json").replace(r#""b""#, r#""edited""#);
    fs::write(directory.path("out/run.json"), header).unwrap();
    assert_refused(&directory);
}

#[test]
fn a_terminal_is_asked() {
    let directory = test_directory!("script");
    store_run(&directory);
    switch_user(&directory);
    for (answer, is_run) in [("n\n", false), ("y\n", true)] {
        let command = directory.command("--like out --out again --no-report", &[]);
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let line = shlex::try_join(words.map(|word| word.to_str().unwrap())).unwrap();
        let mut terminal = Command::new("script");
        terminal.args(["-qec", &line, "/dev/null"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut terminal = directory.set_environment(&mut terminal).spawn().unwrap();
        let mut stdin = terminal.stdin.take().unwrap();
        stdin.write_all(answer.as_bytes()).unwrap();
        let output = terminal.wait_with_output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("Run it?"), "{output:?}");
        assert_eq!(directory.path("ran-a").exists(), is_run);
    }
}
