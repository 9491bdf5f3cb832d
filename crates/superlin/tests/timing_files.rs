//! `superlin report` on other people's files, through the real binary.

use std::{fs, path::Path, process::Command};

/// Whether it succeeded, and all that it printed.
fn report(directory: &Path, arguments: &[&str]) -> (bool, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_superlin"));
    let output = command.current_dir(directory).args(arguments).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn the_command_at_the_end_of_a_refusal_works() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("my times.csv"), "1,700,9.0\n2,700,6.0\n").unwrap();
    let (succeeded, refusal) =
        report(directory.path(), &["report", "my times.csv", "--format", "csv"]);
    assert!(!succeeded);
    let command = shlex::split(refusal.rsplit_once("run: ").unwrap().1).unwrap();
    let arguments: Vec<&str> = command[1..].iter().map(String::as_str).collect();
    let (succeeded, table) = report(directory.path(), &arguments);
    assert!(succeeded, "{table}");
    let (header, row) = table.split_once('\n').unwrap();
    let (_, cell) =
        header.split(',').zip(row.split(',')).find(|(name, _)| *name == "efficiency").unwrap();
    assert!((cell.parse::<f64>().unwrap() - 0.75).abs() < 1e-9, "{table}");
}

#[test]
fn a_log_for_each_run_and_nodes_called_nodes() {
    let directory = tempfile::tempdir().unwrap();
    for (name, time) in [("1nodes.log", 100.0), ("2nodes.log", 46.0), ("4nodes.log", 27.0)] {
        fs::write(directory.path().join(name), format!("Elapsed: {time} s\n")).unwrap();
    }
    let (succeeded, text) =
        report(directory.path(), &["report", "1nodes.log", "2nodes.log", "4nodes.log"]);
    let row = text.lines().find(|line| line.trim_start().starts_with("2 nodes"));
    assert!(succeeded && row.is_some_and(|row| row.contains("unresolved")), "{text}");
}

#[test]
fn advice_on_a_table_of_nodes_is_in_nodes() {
    let directory = tempfile::tempdir().unwrap();
    // Amdahl's law with f = 0.1 has its least cost x time at (1 - f) / f.
    let rows = [1.0, 2.0, 4.0, 8.0, 16.0].map(|p| format!("{p},{}\n", 160.0 + 1440.0 / p));
    fs::write(directory.path().join("jobs.csv"), format!("nodes,seconds\n{}", rows.concat()))
        .unwrap();
    let (succeeded, text) =
        report(directory.path(), &["fit", "jobs.csv", "--no-plot", "--price", "2"]);
    assert!(succeeded && text.contains("Ask for 9 nodes") && text.contains("node-hours"), "{text}");
    assert!(!text.contains("core"), "{text}");
}

#[test]
fn candidates_of_an_unknown_log_can_be_copied() {
    let directory = tempfile::tempdir().unwrap();
    let log = "On 1 thread\nSolved in 90.0 s\nOn 2 threads\nSolved in 60.0 s\n";
    fs::write(directory.path().join("a.log"), log).unwrap();
    let mut arguments = Vec::from(["report", "a.log", "--format", "csv"].map(String::from));
    let run = |arguments: &[String]| {
        report(directory.path(), &Vec::from_iter(arguments.iter().map(String::as_str)))
    };
    let (succeeded, refusal) = run(&arguments);
    assert!(
        !succeeded && refusal.ends_with("--time PATTERN --threads-from PATTERN\n"),
        "{refusal}"
    );
    let options = refusal.lines().filter(|line| line.trim_start().starts_with("--"));
    arguments.extend(options.flat_map(|line| shlex::split(line).unwrap()));
    let (succeeded, table) = run(&arguments);
    assert!(succeeded && table.contains(",1.5"), "{table}");
}

#[test]
fn skipped_file_leaks_no_directory_or_escape() {
    let directory = tempfile::tempdir().unwrap();
    let files = [("np1.log", "time: 8"), ("np2.log", "time: 5"), ("np4\x1b[2J.log", "killed")];
    let paths = files.map(|(name, text)| {
        let path = directory.path().join(name);
        fs::write(&path, text).unwrap();
        path.to_str().unwrap().to_owned()
    });
    let (succeeded, text) =
        report(directory.path(), &["report", &paths[0], &paths[1], &paths[2], "--out", "out"]);
    let html = fs::read_to_string(directory.path().join("out/report.html")).unwrap();
    assert!(succeeded && !text.contains('\x1b') && html.contains("np4 [2J.log"), "{text}");
    assert!(!html.contains(directory.path().to_str().unwrap()));
    let (succeeded, refusal) = report(directory.path(), &["report", &paths[2]]);
    assert!(!succeeded && !refusal.contains('\x1b'), "{refusal}");
}
