//! `superlin compare` and `superlin merge`, as a user runs them.

use std::{
    fs,
    process::{Command, Output},
};

use record::Run;
use tempfile::TempDir;

use crate::node::{SIZES, header, noisy_sweep, shard, slowed, usual};

/// A folder with these runs and `xeon.xml`.
pub fn folder<const N: usize>(runs: [(&str, Run); N]) -> TempDir {
    let folder = TempDir::new().unwrap();
    runs.iter().for_each(|(name, run)| run.save(&folder.path().join(name)).unwrap());
    let topology = include_str!("../../../../docs/topologies/intel-xeon-4309y.xml");
    fs::write(folder.path().join("xeon.xml"), topology).unwrap();
    folder
}

pub fn output(folder: &TempDir, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_superlin"));
    command.current_dir(folder).args(arguments.split(' ')).output().unwrap()
}

/// Stdout if the status is 0, and otherwise stderr.
fn superlin(folder: &TempDir, arguments: &str, status: i32) -> String {
    let output = output(folder, arguments);
    let [stdout, stderr] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    assert_eq!(output.status.code(), Some(status), "{stderr}");
    if status == 0 { stdout } else { stderr }
}

#[test]
fn rates_come_before_regions_and_names_stay_text() {
    let folder = folder([("a/run", usual(1)), ("<b>/run", slowed(usual(2), 1.5, |_, _| true))]);
    let text =
        superlin(&folder, "compare a/run <b>/run --details --cells --series matvec --out out", 0);
    assert!(text.contains("differs from a/run (simulated) in 12 of 12 cases"), "{text}");
    assert!(text.find("absolute rates").unwrap() < text.find("Superlinear regions").unwrap());
    assert!(text.lines().all(|line| line.chars().count() <= 100), "{text}");
    let page = fs::read_to_string(folder.path().join("out/compare.html")).unwrap();
    assert!(page.contains("&lt;b&gt;/run") && !page.contains("<b>/run"));
    assert!(superlin(&folder, "compare a/run <b>/run --out out", 2).contains("holds other files"));
}

#[test]
fn the_answer_says_what_may_be_chance_and_what_noise_may_hide() {
    let one_cell = slowed(usual(1), 1.5, |cell, _| cell.series == 0 && cell.size == Some(48));
    let noisy = noisy_sweep(header(&SIZES), 1, 5.0);
    let folder = folder([("a", usual(1)), ("b", one_cell), ("c", noisy)]);
    let answer = |runs| {
        let text = superlin(&folder, &format!("compare {runs} --no-report"), 0);
        Vec::from_iter(text.split_whitespace()).join(" ")
    };
    let (quiet, noisy) = (answer("a b"), answer("a c"));
    assert!(quiet.contains("Only 1 of 24 cases differ") && !quiet.contains("hides"), "{quiet}");
    assert!(noisy.contains("noise hides differences of rate below about 1"), "{noisy}");
}

#[test]
fn only_a_difference_on_a_virtual_machine_is_put_down_to_its_host() {
    let guest = |mut run: Run| {
        run.header.machine.as_mut().unwrap().virtual_machine = true;
        run
    };
    let slow = slowed(usual(2), 1.5, |_, _| true);
    let runs =
        [("a", usual(1)), ("same", guest(usual(1))), ("slow", guest(slow.clone())), ("bare", slow)];
    let folder = folder(runs);
    let warns = |other| {
        superlin(&folder, &format!("compare a {other} --no-report"), 0).contains("host's load")
    };
    assert_eq!(["same", "slow", "bare"].map(warns), [false, true, false]);
}

#[test]
fn rates_are_plotted_in_a_unit_that_suits_them() {
    let slow = |seed| slowed(usual(seed), 1e3, |_, _| true);
    let folder = folder([("a", slow(1)), ("b", slow(2))]);
    superlin(&folder, "compare a b --series matvec --out out", 0);
    let plot = fs::read_to_string(folder.path().join("out/plots/matvec_rate-tight.svg")).unwrap();
    assert!(plot.contains("Mflop/s"));
}

#[test]
fn a_run_takes_its_own_report_under_any_spelling_of_its_folder() {
    let folder = folder([("a", usual(1)), ("b", usual(2))]);
    superlin(&folder, "report a --out ./a/../a", 0);
    assert!(folder.path().join("a/report.html").exists());
    assert!(superlin(&folder, "report a --out b", 2).contains("already holds a run"));
}

#[test]
fn the_man_page_keeps_examples_as_they_are_typed() {
    let page = superlin(&folder([]), "generate man", 0);
    assert!(page.contains(".SH EXAMPLES\n.EX\n") && !page.contains("EXTRA"));
    assert!(page.contains(r"\-\-time \(aqsolve time: (\eS+)\(aq"), "{page}");
}

#[test]
fn a_topology_is_marked_as_predicted_in_every_table_and_plot_that_shows_it() {
    let folder = folder([("a", usual(1))]);
    let json = superlin(&folder, "compare xeon.xml a --series matvec --out out --json", 0);
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    let regions = json["runs"][0]["regions"].as_array().unwrap();
    // 8 N^2 bytes overflow one L2 of 1.25 MiB, and fit two.
    assert!(regions.iter().any(|region| region["from_size"] == 405 && region["to_size"] == 572));
    assert!(regions.iter().all(|region| region["predicted"] == true) && json["reference"] == 1);
    let page = fs::read_to_string(folder.path().join("out/compare.html")).unwrap();
    for (tag, count) in [("table", 2), ("svg", 2)] {
        let (start, end) = (format!("<{tag}"), format!("</{tag}>"));
        let parts = page.split(&start).skip(1).filter_map(|part| part.split_once(&end));
        let showing = parts.filter(|(part, _)| part.contains("xeon"));
        let marked =
            Vec::from_iter(showing.map(|(part, _)| part.contains("Predicted from a topology")));
        assert_eq!(marked, vec![true; count], "{tag}");
    }
}

#[test]
fn wrong_arguments_are_named() {
    let folder = folder([("a", usual(1))]);
    fs::write(folder.path().join("times.csv"), "threads,seconds\n1,2\n").unwrap();
    for (arguments, status, cause) in [
        ("a", 2, "two or more runs"),
        ("a ./a/run.json", 2, "given twice"),
        ("a nowhere", 1, "cannot read nowhere"),
        ("a times.csv", 2, "use `superlin report`"),
        ("a xeon.xml --series dot", 2, "matvec and stencil"),
        ("a xeon.xml --threads 64", 2, "--threads"),
        ("a xeon.xml --out results/reference/x", 2, "only measurements"),
    ] {
        let message = superlin(&folder, &format!("compare {arguments}"), status);
        assert!(message.contains(cause), "{message}");
    }
    assert!(!folder.path().join("results").exists());
}

#[test]
fn merge_waits_for_an_unfinished_shard_and_overwrites_nothing() {
    let mut stopped = shard(2, 2);
    stopped.header.unfinished = true;
    let folder = folder([("one", shard(1, 2)), ("two", stopped)]);
    assert!(superlin(&folder, "merge one --out all", 2).contains("shard 2/2 is missing"));
    assert!(superlin(&folder, "merge one two --out all", 2).contains("two did not finish"));
    assert!(superlin(&folder, "merge one two --out one", 2).contains("already holds a run"));
    superlin(&folder, "merge one two --unfinished --out all", 0);
    assert_eq!(Run::open(&folder.path().join("all")).unwrap().blocks.len(), usual(1).blocks.len());
    assert_eq!(Run::open(&folder.path().join("one")).unwrap(), shard(1, 2));
}

#[test]
fn real_shards_that_reach_their_end_merge_whether_or_not_the_machine_is_quiet() {
    let folder = folder([]);
    for arguments in [
        "sweep matvec --sizes 96,200 --threads 2 --budget 0.3s --no-report --shard 1/2 --out one",
        "sweep matvec --sizes 96,200 --threads 2 --budget 0.3s --no-report --shard 2/2 --out two",
        "merge one two --out all",
    ] {
        let output = output(&folder, arguments);
        assert!(matches!(output.status.code(), Some(0 | 3)), "{output:?}");
    }
    let run = Run::open(&folder.path().join("all")).unwrap();
    assert!(!run.header.unfinished && run.header.plan.shard.is_none());
    let own_size = |node| Some(if node == 1 { 96 } else { 200 });
    assert!(run.blocks.iter().all(|block| block.cell.size == own_size(block.node)));
}

#[test]
fn the_gate_fails_a_regression_and_never_passes_what_it_could_not_judge() {
    let slow_team = slowed(usual(2), 1.15, |_, side| side == record::Side::Team);
    let folder = folder([
        ("old", usual(1)),
        ("same", usual(2)),
        ("slow", slow_team),
        ("fewer", crate::node::sweep(header(&SIZES[..6]), 2)),
        ("noisy", noisy_sweep(header(&SIZES), 2, 3.0)),
    ]);
    for (new, status, words) in [
        ("same", 0, "Gate passed"),
        ("slow", 4, "Gate failed"),
        ("fewer", 3, "in one run only"),
        ("noisy", 3, "too noisy"),
    ] {
        let output =
            output(&folder, &format!("compare old {new} --fail-on efficiency --no-report"));
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.code() == Some(status) && text.contains(words), "{new}: {text}");
    }
}
