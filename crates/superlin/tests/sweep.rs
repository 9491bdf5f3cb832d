//! The measuring commands as a user calls them. The machine may be busy, so nothing here depends
//! on a label or a time.

use std::{
    path::Path,
    process::{Command, Output, Stdio},
};

use record::Run;

fn superlin(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_superlin"));
    command.current_dir(folder).args(arguments.split(' '));
    command
}

fn run(folder: &Path, arguments: &str) -> Output {
    superlin(folder, arguments).output().unwrap()
}

fn json(output: &Output) -> serde_json::Value {
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

fn allowed_pair() -> Option<Vec<u32>> {
    let machine = machine::this_machine().unwrap();
    let pair = machine::Layouts::new(&machine.topology).cpus(record::Layout::Tight, 2);
    pair.inspect_err(|_| record::lacks("two cores")).ok()
}

#[track_caller]
fn assert_refused(output: &Output, cause: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(matches!(output.status.code(), Some(1 | 2)) && output.stdout.is_empty(), "{output:?}");
    assert!(message.lines().count() == 1 && message.contains(cause), "{message}");
}

#[test]
fn bad_input_gets_one_line_and_leaves_nothing_behind() {
    let Some(_) = allowed_pair() else { return };
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("file"), "mine").unwrap();
    for (arguments, cause) in [
        ("sweep matvac", "unknown kernel"),
        ("sweep --sizes 0", "whole number"),
        ("sweep --threads 100000", "usable CPUs"),
        ("sweep --threads 1", "at least two"),
        ("sweep --layouts snug", "tight, loose"),
        ("sweep matvec --sizes 1e8", "free"),
        ("sweep search --sizes 1e12", "up to"),
        ("sweep --baseline-cpu 99999", "--baseline-cpu"),
        ("sweep --out file/run", "file/run"),
        ("sweep --out .", "other files"),
        ("sweep --resume .", "not a run"),
        ("machine --topology file", "not a topology"),
    ] {
        assert_refused(&run(folder.path(), arguments), cause);
    }
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn one_cpu_and_a_swapped_topology_are_refused() {
    let Some(pair) = allowed_pair() else { return };
    let folder = tempfile::tempdir().unwrap();
    let confined = std::thread::scope(|scope| {
        let confined = scope.spawn(|| {
            machine::pin(pair[1]).unwrap();
            (run(folder.path(), "sweep"), run(folder.path(), "machine --json"))
        });
        confined.join().unwrap()
    });
    assert_refused(&confined.0, "only one core");
    assert_eq!(json(&confined.1)["layouts"]["tight"], serde_json::json!([pair[1]]));
    let swapped =
        superlin(folder.path(), "sweep").env("HWLOC_SYNTHETIC", "core:64 pu:1").output().unwrap();
    assert_refused(&swapped, "HWLOC_SYNTHETIC");
}

#[test]
fn a_killed_sweep_is_readable_and_resumes_and_report_repeats_its_result() {
    let Some(_) = allowed_pair() else { return };
    let folder = tempfile::tempdir().unwrap();
    let (here, stored) = (folder.path(), folder.path().join("run"));
    let sweep = "sweep matvec search --sizes 7,100 --threads 2";
    let mut child = superlin(here, &format!("{sweep} --budget 1h --precision 0.01% --out run"))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while Run::open(&stored).map_or(0, |run| run.blocks.len()) < 5 {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let before = Run::open(&stored).unwrap().blocks;

    assert_refused(&run(here, &format!("{sweep} --out run")), "already holds a run");
    assert_refused(&run(here, "sweep matvec --sizes 9 --resume run"), "other cells");
    let budget = before.last().unwrap().at + 2.0;
    let resumed = run(here, &format!("{sweep} --resume run --budget {budget} --json"));
    assert!(matches!(resumed.status.code(), Some(0 | 3)), "{resumed:?}");
    let after = Run::open(&stored).unwrap().blocks;
    assert!(after.len() > before.len() && after.starts_with(&before));
    assert_eq!(json(&run(here, "report run --json")), json(&resumed));

    let header = std::fs::read_to_string(stored.join("run.json")).unwrap();
    for (key, cause) in
        [("\"fingerprint\": \"", "another build"), ("\"cpu_model\": \"", "another CPU")]
    {
        std::fs::write(stored.join("run.json"), header.replace(key, &format!("{key}other")))
            .unwrap();
        assert_refused(&run(here, "sweep --resume run"), cause);
    }
}

#[test]
fn a_second_sweep_waits_for_the_first() {
    let Some(pair) = allowed_pair() else { return };
    // Another test may hold the CPU for a while.
    let _claim = std::iter::repeat_with(|| machine::CpuClaim::try_new(pair[0]))
        .inspect(|_| std::thread::sleep(std::time::Duration::from_millis(50)))
        .flatten()
        .next();
    let folder = tempfile::tempdir().unwrap();
    let mut second = superlin(folder.path(), "sweep matvec --sizes 8 --threads 2 --budget 1s")
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut line = String::new();
    std::io::BufRead::read_line(
        &mut std::io::BufReader::new(second.stderr.take().unwrap()),
        &mut line,
    )
    .unwrap();
    second.kill().unwrap();
    second.wait().unwrap();
    assert!(line.contains("another superlin is measuring"), "{line}");
}

#[test]
fn completions_the_man_page_and_the_schema_cover_the_commands() {
    for (what, expected) in [
        ("bash", "--baseline-cpu"),
        ("fish", "min-efficiency"),
        ("man", "SUPERLIN PREDICT"),
        ("schema", "mc_s"),
    ] {
        let output = run(Path::new("."), &format!("generate {what}"));
        assert!(String::from_utf8(output.stdout).unwrap().contains(expected), "{what}");
    }
}
