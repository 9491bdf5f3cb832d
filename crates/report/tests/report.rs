mod synthetic;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
};

use analysis::{ConditionUnit, Counted, Estimate, Findings, Label};
use record::*;
use superlin_report::*;

fn exported(run: &Run, findings: &Findings, format: Export) -> String {
    let mut out = Vec::new();
    export(run, findings, format, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn rows(csv: &str) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect()
}

/// Each file by its name, without the PNGs.
fn written(run: &Run, findings: &Findings) -> BTreeMap<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let paths = write_folder(run, findings, folder.path()).unwrap();
    assert!(paths.iter().all(|path| path.starts_with(folder.path())));
    assert_eq!(
        fs::read_dir(folder.path().join("plots")).map_or(0, Iterator::count),
        paths.len() - 3
    );
    let read = |path: &std::path::PathBuf| {
        Some((path.file_name()?.to_str()?.to_owned(), fs::read_to_string(path).ok()?))
    };
    paths.iter().filter_map(read).collect()
}

fn timings(series: Vec<Series>) -> (Run, Findings) {
    synthetic::table(series, &[(Team::of_threads(2), 1.2), (Team::of_threads(4), 0.8)])
}

#[test]
fn the_summary_opens_with_the_finding_and_says_shared_things_once() {
    let (mut run, findings) = synthetic::sweep(2);
    run.header.machine.as_mut().unwrap().origin = Origin::Measured;
    let text = details(&run, &findings);
    let first =
        "matvec is superlinear on 2 threads for N = 332..786, peak efficiency 1.46 [1.43, 1.49]\n";
    assert!(text.starts_with(first), "{text}");
    for fact in ["8.00 Gflop/s", "more-cache (L2)", "MC_s = 39.3 µs >", "tuned library", "4%"] {
        assert!(text.contains(fact), "{fact}");
    }
    for once in ["there is no PMU", "tight and loose coincide"] {
        assert_eq!(text.matches(once).count(), 1, "{once}");
    }
}

/// The summary without its line breaks.
fn flat_summary(run: &Run, findings: &Findings) -> String {
    Vec::from_iter(details(run, findings).split_whitespace()).join(" ")
}

#[test]
fn each_counter_has_a_line_and_the_condition_is_in_cycles() {
    let (run, mut findings) = synthetic::sweep(2);
    let count = |counter, event: &str, baseline, team| Counted {
        counter,
        event: event.into(),
        baseline,
        team,
    };
    for cell in &mut findings.cells {
        cell.details.counters = Some(vec![
            count(Counter::Cycles, "cycles", 0.375, 0.258),
            count(Counter::L2Misses, "L2_LINES_IN.ALL", 0.0625, 0.0012),
        ]);
        let terms = cell.details.condition.as_mut().unwrap();
        (terms.unit, terms.left, terms.right) = (ConditionUnit::Cycles, 118e3, 52e3);
        (terms.counted_mc_s, terms.counted_mc_p) = (Some(110e3), Some(9e3));
    }
    let lines = "  counters   cycles per flop: baseline 0.375, team 0.258 (cycles)
  counters   l2-misses per flop: baseline 0.0625, team 0.00120 (L2_LINES_IN.ALL)\n";
    assert!(details(&run, &findings).contains(lines));
    let text = flat_summary(&run, &findings);
    assert!(text.contains("MC_s = 1.18e5 > p MC_p + e CC_p = 5.20e4 cycles (holds)"), "{text}");
    assert!(text.contains("counted misses give MC_s = 1.10e5, MC_p = 9.00e3"), "{text}");
}

#[test]
fn unequal_cores_are_told_of_where_the_peak_has_equal_ones() {
    let (run, mut findings) = timings(vec![Series::named("a")]);
    findings.cells[1].details.speed_weighted_efficiency = Some(1.0);
    let line = "cores unequal on 4 threads: together they are worth 3.20 of the baseline's core, \
                so efficiency is 1.00 by speed and 0.800 by count";
    assert!(flat_summary(&run, &findings).contains(line), "{}", details(&run, &findings));
}

#[test]
fn a_lone_cell_is_told_of_once_unless_it_is_a_slowdown() {
    let text = |efficiency| {
        let rows = [(Team::of_threads(2), efficiency)];
        let (run, findings) = synthetic::table(vec![Series::named("a")], &rows);
        flat_summary(&run, &findings)
    };
    assert!(!text(0.8).contains("lowest"));
    assert!(text(0.4).contains("lowest efficiency 0.400 on 2 threads, slower than the baseline"));
}

#[test]
fn skipped_cells_are_told_apart_by_layout() {
    let (run, mut findings) = synthetic::sweep(4);
    let skipped = run.header.plan.teams[..2].iter().map(|team| analysis::Missing {
        curve: analysis::Curve::new(&Series::named("dot"), team),
        size: Some(9),
        reason: analysis::Absence::NoTime,
    });
    findings.skipped = skipped.collect();
    let note = "dot at N = 9 on 2 threads (tight) and dot at N = 9 on 2 threads (loose): the sweep had no time";
    assert!(flat_summary(&run, &findings).contains(note));
}

#[test]
fn a_region_of_a_large_machine_takes_one_line() {
    let (run, mut findings) = synthetic::sweep(128);
    for region in &mut findings.regions {
        (region.from_size, region.to_size) = (Some(190_056_000), Some(223_376_080));
        region.peak_size = region.to_size;
    }
    let text = details(&run, &findings);
    let rows = Vec::from_iter(text.lines().filter(|line| line.starts_with("  64 threads")));
    assert!(!rows.is_empty() && rows.iter().all(|row| row.ends_with("more-cache (L2)")), "{text}");
}

#[test]
fn reporting_again_removes_its_own_stale_plots_and_nothing_else() {
    let (run, mut findings) = synthetic::sweep(2);
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join("plots").join(name);
    write_folder(&run, &findings, folder.path()).unwrap();
    let copies = ["dot_loss-before.png", "paper_loss.png", "dot_fit-speedup.png"];
    for copy in copies {
        fs::copy(path("dot_loss.png"), path(copy)).unwrap();
    }
    fs::write(path("matvec_loss.png"), "the user's own").unwrap();
    findings.cells.iter_mut().for_each(|cell| cell.details.loss = None);
    let written = write_folder(&run, &findings, folder.path()).unwrap();
    let all = fs::read_dir(path("")).unwrap().map(|file| file.unwrap().path());
    let kept = copies.into_iter().chain(["matvec_loss.png"]).map(path);
    assert_eq!(BTreeSet::from_iter(all.filter(|p| !written.contains(p))), kept.collect());
}

#[test]
fn latex_has_a_table_for_each_team_and_none_longer_than_a_page() {
    let (run, findings) = synthetic::sweep(4);
    let latex = exported(&run, &findings, Export::Latex);
    assert_eq!(latex.matches(r"\begin{tabular}").count(), 8 * 4);
    assert!(latex.contains("{matvec on 4 threads (loose)}") && latex.contains("superlinear: more"));
    let rows = Vec::from_iter((2..92).map(|threads| (Team::of_threads(threads), 0.8)));
    let (run, findings) = synthetic::table(vec![Series::named("a")], &rows);
    let latex = exported(&run, &findings, Export::Latex);
    let tables = latex.split_terminator("\\end{tabular}}\n");
    assert_eq!(Vec::from_iter(tables.map(|table| table.matches("threads").count())), [40, 40, 10]);
}

#[test]
fn the_methods_count_the_variables_that_only_hold_the_thread_count() {
    let (mut run, findings) = timings(vec![Series::named("a")]);
    let variables = [("MKL", "{threads}"), ("OMP_NUM_THREADS", "{threads}"), ("BIND", "true")];
    let environment = variables.map(|(name, value)| (name.into(), value.into())).into();
    let command = Command { arguments: vec!["./app".into()], environment, ..Command::default() };
    run.header.plan.source = Source::Command(command.into());
    let words =
        "“./app”, with BIND=true, the thread count in OMP_NUM_THREADS and 1 other variable.";
    assert!(written(&run, &findings)["report.html"].contains(words));
}

#[test]
fn disturbance_comes_first_and_unresolved_is_not_called_absent() {
    let (run, mut findings) = timings(vec![Series::named("a")]);
    findings.too_disturbed =
        Some(analysis::TimeLost { share: 0.5, chiefly: Disturbance::Neighbour });
    findings.regions.clear();
    findings.cells[0].label = Label::Unresolved;
    let text = details(&run, &findings);
    assert!(text.starts_with("Too disturbed to conclude: 50% of the time was lost"));
    assert!(text.contains("no confirmed superlinear case (1 could be)"), "{text}");
    findings.cells[0].efficiency = Estimate::within(0.95, 0.85, 1.04);
    assert!(details(&run, &findings).contains("a is nowhere superlinear"));
    findings.cells[0].details.shared_cores = Some(1.5);
    assert!(details(&run, &findings).contains("(1 could be)"));
}

#[test]
fn the_summary_names_a_kernel_whose_gain_is_neither_shown_nor_ruled_out() {
    let (run, mut findings) = synthetic::sweep(2);
    let says = |findings: &Findings| {
        let text = Vec::from_iter(summary(&run, findings).split_whitespace()).join(" ");
        text.contains("A gain is not ruled out for matvec.")
    };
    assert!(!says(&findings));
    findings.regions.retain(|region| region.curve.series != "matvec");
    let cells = findings.cells.iter_mut().filter(|cell| cell.curve.series == "matvec");
    cells.for_each(|cell| cell.label = Label::Unresolved);
    assert!(says(&findings));
}

#[test]
fn terminal_text_is_narrow_and_clean() {
    let names = ["\x1b[31m".repeat(80), "行列".repeat(90)];
    let hostile = timings(names.iter().map(|name| Series::named(name)).collect());
    for (run, findings) in [synthetic::sweep(2), synthetic::sweep(128), hostile] {
        let mut text = details(&run, &findings) + &cells_table(&run, &findings);
        if let Some((machine, prediction)) = run.header.machine.as_ref().zip(findings.prediction) {
            text += &machine_summary(machine, &run.header.plan.teams, None);
            text += &prediction_summary(machine, &prediction);
        }
        for line in text.lines() {
            assert!(textwrap::core::display_width(line) <= 100 && !line.contains('\x1b'), "{line}");
        }
    }
}

#[test]
fn a_large_simulated_run_is_whole_small_and_marked_everywhere() {
    let (run, findings) = synthetic::sweep(128);
    let files = written(&run, &findings);
    let page = &files["report.html"];
    assert!(page.len() < 5_000_000 && page.contains("id=\"series-8\""));
    assert_eq!(page.matches("<table>").count(), page.matches("<caption>Simulated").count());
    assert!(!page.contains(" src=") && !page.contains("href=\"http"));
    let plots: Vec<_> = files.iter().filter(|(name, _)| name.ends_with(".svg")).collect();
    assert_eq!(plots.len(), 8 * (5 * 2 + 1));
    assert!(plots.iter().all(|(_, svg)| svg.contains("Simulated, not measured")));
    let plot = &files["matvec_speedup-size-loose.svg"];
    assert!(plot.contains("128 × L2") && plot.contains("stroke-dasharray=\"35 20\""));
    assert!(plot.contains(">\n256\n</text>"), "a speedup above the largest p has a tick");
    for &format in &[Export::Markdown, Export::Latex] {
        assert!(exported(&run, &findings, format).contains("Simulated"));
    }
    let cells = rows(&files["cells.csv"]);
    assert!(cells.len() == 2800 && cells.iter().all(|row| row["origin"] == "simulated"));
}

#[test]
fn users_text_stays_text() {
    let names = ["=1+1", " @a", "../<script>x</script>", "SCRIPT x script"];
    let (run, mut findings) = timings(names.map(Series::named).into());
    findings
        .warnings
        .push(analysis::Warning::CountersFailed { samples: 2, message: "<img>".into() });
    let files = written(&run, &findings);
    let page = &files["report.html"];
    assert!(page.contains("&lt;script&gt;x") && page.contains("absent: &lt;img&gt;"));
    assert_eq!(page.matches("<script>").count(), 1);
    assert!(files.contains_key("script-x-script-2_speedup-threads.svg"));
    let cells = rows(&files["cells.csv"]);
    assert_eq!([&cells[0]["series"], &cells[2]["series"]], ["'=1+1", "' @a"]);
    assert_eq!([&cells[0]["speedup"], &cells[0]["speedup_low"]], ["2.4", ""]);
}

#[test]
fn thousands_of_series_get_a_bounded_report_that_says_so() {
    let (run, findings) = timings((0..3000).map(|n| Series::named(&format!("s{n}"))).collect());
    let files = written(&run, &findings);
    assert_eq!(files.keys().filter(|name| name.ends_with(".svg")).count(), 24);
    assert!(files["report.html"].contains("Only 24 of 3000 series are plotted"));
    assert_eq!(rows(&files["cells.csv"]).len(), 6000);
    assert!(details(&run, &findings).contains("2960 more series, 2960 of them superlinear"));
}

#[test]
fn a_run_with_no_timing_still_has_a_report() {
    let (run, _) = synthetic::sweep(2);
    assert!(written(&run, &Findings::default())["report.html"].contains("has no timing"));
}

#[test]
fn a_table_is_shown_in_its_own_terms() {
    let load = Team { load: Some(1.5), ..Team::of_threads(1) };
    for (metric, expected) in [(Metric::UnitlessTime, "time 100"), (Metric::Throughput, "0.0100")] {
        let series = vec![Series { metric, ..Series::named("a") }];
        let (run, findings) = synthetic::table(series, &[(load.clone(), 1.2)]);
        let text = details(&run, &findings);
        assert!(
            text.starts_with("a is superlinear on load 1.5, peak efficiency 1.20 (no interval)")
        );
        assert!(text.contains(expected) && text.contains("2 rows skipped"), "{text}");
        assert!(!text.contains("100 s"));
    }
}

#[test]
fn weak_scaling_with_a_size_for_each_team_is_one_curve() {
    let (run, mut findings) =
        timings(vec![Series { scaling: Scaling::Weak, ..Series::named("a") }]);
    (findings.cells[0].size, findings.cells[1].size) = (Some(200), Some(400));
    findings.thread_regions.push(analysis::ThreadRegion {
        series: "a".into(),
        size: None,
        layout: None,
        label: Label::Superlinear,
        from_threads: 2.0,
        to_threads: 2.0,
    });
    let files = written(&run, &findings);
    let plots = Vec::from_iter(files.iter().filter(|(name, _)| name.ends_with(".svg")));
    assert!(
        plots.len() == 1 && plots[0].1.contains("scaled speedup") && !plots[0].1.contains("N =")
    );
    assert!(details(&run, &findings).contains("superlinear for p = 2\n"));
}

#[test]
fn the_json_reads_back_and_has_the_keys_of_its_schema() {
    let (run, findings) = synthetic::sweep(2);
    let text = json(&run, &findings);
    assert_eq!(serde_json::from_str::<Findings>(&text).unwrap(), findings);
    assert_eq!(serde_json::from_str::<Header>(&text).unwrap(), run.header);
    let [document, schema] =
        [text, json_schema()].map(|text| text.parse::<serde_json::Value>().unwrap());
    let keys =
        |value: &serde_json::Value| BTreeSet::from_iter(value.as_object().unwrap().keys().cloned());
    let peak = document["cells"]
        .as_array()
        .unwrap()
        .iter()
        .find(|cell| cell["label"] == "superlinear")
        .unwrap();
    assert_eq!(peak["evidence_detail"]["code"], "gain-removed");
    assert!(peak["evidence"].as_str().unwrap().contains("falls from"));
    assert_eq!(keys(&document), keys(&schema["properties"]));
    assert_eq!(keys(&document["cells"][0]), keys(&schema["$defs"]["Cell"]["properties"]));
}

#[test]
fn every_sample_is_a_row_and_a_missing_counter_is_empty() {
    let (mut run, findings) = timings(vec![Series::named("a")]);
    let counted = Sample {
        passes: 4,
        counters: [(Counter::Cycles, vec![3, 4])].into(),
        ..Sample::single(Side::Team, 2.0)
    };
    let stolen =
        Sample { disturbed: Some(Disturbance::Stolen), ..Sample::single(Side::Baseline, 1.0) };
    run.blocks.push(Block { samples: vec![counted, stolen], ..Block::default() });
    let rows = rows(&exported(&run, &findings, Export::Samples));
    let column = |name: &str| Vec::from_iter(rows.iter().map(|row| row[name].as_str()));
    assert_eq!(column("seconds_per_pass"), ["0.5", "1"]);
    assert_eq!(column("cycles"), ["7", ""]);
    assert_eq!(column("discarded"), ["", "stolen"]);
}

#[test]
fn the_probe_stands_beside_the_claims() {
    let level = ProbedLevel {
        level: Some(3),
        claimed_bytes: Some(48 << 20),
        measured_bytes: Some(20 << 20),
        bytes_per_second: 2e10,
        latency_seconds: 3e-8,
        claimed_shared: Some(true),
        measured_shared: Some(false),
        pair_rate_ratio: Some(0.5),
    };
    let probe = Probe { levels: vec![level], barrier_seconds: vec![1.4e-7] };
    let teams = [Team::pinned(Layout::Loose, vec![0, 8])];
    let text = machine_summary(&synthetic::machine(16), &teams, Some(&probe));
    let text = Vec::from_iter(text.split_whitespace()).join(" ");
    assert!(text.contains("L3 48 MiB 20 MiB shared private 30.0 ns 20.0 GB/s 10.0 GB/s"), "{text}");
    assert!(text.contains("2 loose 96 KiB 2.50 MiB 64 MiB 140 ns 0, 8"), "{text}");
}

#[test]
fn a_folder_that_cannot_be_written_is_named() {
    let (run, findings) = timings(vec![Series::named("a")]);
    let file = tempfile::NamedTempFile::new().unwrap();
    let error = write_folder(&run, &findings, file.path()).unwrap_err();
    assert!(error.to_string().contains(file.path().to_str().unwrap()), "{error}");
}

#[test]
fn the_summary_fits_one_screen_and_names_every_kernel_that_gains() {
    for cores in [2, 128] {
        let (run, findings) = synthetic::sweep(cores);
        let text = summary(&run, &findings);
        assert!(text.lines().count() <= 45, "{text}");
        let gains = findings.cells.iter().filter(|cell| cell.label == Label::Superlinear);
        for name in BTreeSet::from_iter(gains.map(|cell| &cell.curve.series)) {
            assert!(text.contains(&format!("  {name}  ")), "{name}: {text}");
        }
    }
}
