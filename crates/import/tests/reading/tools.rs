//! The files of other tools. The fixtures hold real output of hyperfine 1.15 and of Google
//! Benchmark 1.7.

use record::Scaling;
use serde_json::json;

use super::*;

fn names(run: &Run) -> Vec<&str> {
    run.header.plan.series.iter().map(|series| series.name.as_str()).collect()
}

#[test]
fn hyperfine_gives_a_series_for_each_command_of_a_scan() {
    let text = include_str!("../fixtures/hyperfine.json");
    let (runs, means) = (run(text, ""), run(include_str!("../fixtures/hyperfine.csv"), ""));
    assert_eq!(names(&runs)[0], "sh -c 'sleep $((8/{threads}))e-2'");
    assert_eq!(names(&runs), names(&means));
    let export: serde_json::Value = serde_json::from_str(text).unwrap();
    // The export goes by setting, and the run by series.
    for (block, result) in [0, 2, 1, 3].into_iter().enumerate() {
        let times: Vec<_> = runs.blocks[block].samples.iter().map(|each| each.seconds).collect();
        assert_eq!(json!(times), export["results"][result]["times"]);
        assert_eq!(
            json!(means.blocks[block].samples[0].seconds),
            export["results"][result]["mean"]
        );
    }
}

#[test]
fn hyperfine_commands_typed_out_are_a_scan_and_failed_runs_are_skipped() {
    let text = json!({"results": [
        {"command": "make -j1 x86", "times": [8, 0.1], "exit_codes": [0, 2]},
        {"command": "make -j16 x86", "times": [1, 0.1], "exit_codes": [0, null]},
    ]});
    let run = assert_reads(&text.to_string(), "", "make -j{j} x86: 1=8 16=1");
    assert!(notes(&run).contains("result 1 (`exit code 2`)"));
}

#[test]
fn google_benchmark_gives_the_wall_time_of_its_repetitions() {
    let run = run(include_str!("../fixtures/google-benchmark.json"), "");
    assert_eq!(names(&run), ["BM_Sleep", "BM_Pool"]);
    let kinds: Vec<_> = run.header.plan.series.iter().map(|series| series.scaling).collect();
    assert_eq!(kinds, [Scaling::Weak, Scaling::Strong]);
    // Each thread of the first sleeps for 2 ms; the second shares 4 ms among its threads.
    for (block, slept) in run.blocks.iter().zip([2e-3, 2e-3, 4e-3, 2e-3]) {
        assert_eq!(block.samples.len(), 2);
        assert!(block.samples.iter().all(|sample| (1.0..1.1).contains(&(sample.seconds / slept))));
    }
    assert!(notes(&run).contains("failed: no"));
}

#[test]
fn google_benchmark_changed_real_time_in_version_1_9() {
    let export = |version: &str, at_four: f64| {
        let entry = |threads: u32, time: f64| {
            json!({"name": "_", "run_name": format!("BM/threads:{threads}"), "threads": threads,
                   "aggregate_name": "median", "real_time": time, "time_unit": "s"})
        };
        let benchmarks = [entry(1, 8.0), entry(4, at_four)];
        json!({"context": {"library_version": version}, "benchmarks": benchmarks}).to_string()
    };
    assert_reads(&export("v1.8.5", 2.0), "", "BM: 1=8 4=8");
    assert_reads(&export("v1.9.1", 8.0), "", "BM: 1=8 4=8");
    assert_refuses(&export("v0.0.0", 8.0), "", &["library_version"]);
    // Threads that share out the work.
    assert_refuses(&export("v1.9.1", 2.0), "", &["--scaling"]);
    assert_reads(&export("v1.8.5", 0.5), "--scaling strong", "BM: 1=8 4=2");
}

#[test]
fn extra_p_text_and_json_lines() {
    let text = include_str!("../fixtures/extrap.txt");
    let solve = "solve: 100@2=8.5,8.25 100@4=4.5,4.25";
    let halo = "solve->halo #2: 100@2=1,1.5 100@4=0.5,0.75 200@2=2,2.5 200@4=1,1.25";
    assert_reads(text, "", &format!("{solve} 200@2=17,16.5 200@4=9,8.5\n{halo}"));
    assert_refuses(
        &text.replace("DATA 17 16.5\n", ""),
        "",
        &["line 10", "3 DATA lines for 4 POINTS"],
    );
    assert_reads("PARAMETER x\nPOINTS 1 2\nDATA 8\nDATA 4", "--ranks-column x", "file: 1=8 2=4");

    let lines = include_str!("../fixtures/extrap.jsonl");
    assert_reads(lines, "", solve);
    assert_reads(&lines.replace("8.25", "NaN"), "", "solve: 100@2=8.5 100@4=4.5,4.25");
    let other = lines.replace("\"time\"", "\"energy\"");
    assert_refuses(&other, "", &["`energy`, `visits`", "--time-column"]);
    assert_reads(&other, "--time-column energy", solve);
}

#[test]
fn a_total_below_hyperfines_csv_is_no_command() {
    let header = "command,mean,stddev,median,user,system,parameter_threads";
    let text = format!("{header}\na 1,8,0,8,0,0,1\na 2,4,0,4,0,0,2\nTotal,12,0,12,0,0,3");
    assert_reads(&text, "", "a {threads}: 1=8 2=4");
}

#[test]
fn hyperfines_reference_is_the_baseline() {
    let scan = |p: &str, time: u32| json!({"command": format!("./mt -j{p}"), "times": [time], "parameters": {"jobs": p}});
    let text =
        json!({"results": [{"command": "./plain", "times": [7]}, scan("1", 8), scan("2", 4)]});
    assert_reads(&text.to_string(), "", "./mt -j{jobs}: serial=7 1=8 2=4");
}

#[test]
fn hyperfine_2_is_read_as_version_1_is() {
    let result = |p: &str, time: u32| {
        let run = |code: u32| json!({"time_wall_clock": {"value": time, "unit": "second"}, "exit_code": code});
        json!({"command": format!("a {p}"), "measurements": [run(0), run(1)], "parameters": {"np": {"value": p}}})
    };
    let text = json!({"schema_version": 2, "results": [result("1", 8), result("2", 4)]});
    assert_reads(&text.to_string(), "", "a {np}: 1=8 2=4");
    let header =
        ["unit", "mean", "stddev", "median"].map(|field| format!("time_wall_clock_{field}"));
    let text =
        format!("command,{},parameter_np\na 1,ms,8000,1,7,1\na 2,ms,4000,1,3,2", header.join(","));
    assert_reads(&text, "", "a {np}: 1=8 2=4");
}

#[test]
fn google_benchmark_with_a_serial_entry_or_a_counter_of_threads() {
    let export = |entries: &[(&str, u32, &str)]| {
        let entry = |(name, time, more): &(&str, u32, &str)| {
            format!(
                r#"{{"name": "{name}", "threads": 1, "real_time": {time}, "time_unit": "s"{more}}}"#
            )
        };
        format!(
            r#"{{"benchmarks": [{}]}}"#,
            entries.iter().map(entry).collect::<Vec<_>>().join(",")
        )
    };
    let text = export(&[
        ("sum_tbb/1", 8, ""),
        ("sum_tbb/2", 4, ""),
        ("sum_seq", 7, ""),
        ("map_seq", 1, ""),
    ]);
    for options in ["--threads-column arg1", "--threads-column arg1 --baseline sum_seq"] {
        assert_reads(&text, options, "sum_tbb: serial=7 1=8 2=4");
    }
    let counted = [
        ("sum/1/real_time", 8, r#", "threads": 1.0e+00"#),
        ("sum/2/real_time", 4, r#", "threads": 2.0e+00"#),
    ];
    let run = assert_reads(&export(&counted), "", "sum: 1=8 2=4");
    assert_eq!(run.header.plan.series[0].scaling, Scaling::Strong);
}

#[test]
fn go_gives_the_count_as_a_suffix() {
    let text = "goos: linux\nBenchmarkGet/size-8 \t 10\t 8e9 ns/op\nBenchmarkGet/size-8-4 \t 40\t 2e9 ns/op\t 0 B/op\nPASS";
    assert_reads(text, "", "BenchmarkGet: 8@1=8 8@4=2");
}

#[test]
fn extra_p_json() {
    let point = |p: u32, time: u32| json!({"point": [p, 50], "values": [time, time + 1]});
    let text = json!({"parameters": ["p", "n"], "measurements": {"lu": {"time": [point(2, 8), point(4, 4)], "bytes": []}}});
    assert_reads(&text.to_string(), "", "lu: 50@2=8,9 50@4=4,5");
}

#[test]
fn sacct_gives_its_jobs_or_else_the_steps_of_one_allocation() {
    let jobs = concat!(
        "JobID         Partition  AllocCPUS    Elapsed      State \n",
        "------------ ---------- ---------- ---------- ---------- \n",
        "71                short          4   00:01:20  COMPLETED \n",
        "71.batch                         4   00:01:20  COMPLETED \n",
        "71.0                             4   00:01:15  COMPLETED \n",
        "72                short          8   00:00:40  COMPLETED \n",
        "72.extern                        8   00:00:41  COMPLETED \n",
        "73                short         16   00:00:02 CANCELLED+ \n",
    );
    assert_reads(jobs, "", "file: 4=80 8=40");
    let steps = "JobID|NCPUS|Elapsed\n9|8|02:00\n9.batch|8|02:00\n9.0|4|01:20\n9.1|8|00:40\n";
    assert_reads(steps, "", "file: 4=80 8=40");
}

#[test]
fn sacct_skips_truncated_ids() {
    let text =
        "JobID|NCPUS|Elapsed\n123_10|2|00:40\n123_10+|2|00:40\n123_11|4|00:25\n123_11+|2|00:25\n";
    assert!(
        notes(&assert_reads(text, "", "file: 2=40 4=25"))
            .contains("2 entries with a truncated job id")
    );
}

#[test]
fn go_packages_are_not_pooled() {
    let package = |name, time| {
        format!("pkg: {name}\nBenchmarkA 1 8e9 ns/op\nBenchmarkA-2 1 {time}e9 ns/op\n")
    };
    assert_reads(&(package("json", 4) + &package("xml", 8)), "", "json: 1=8 2=4\nxml: 1=8 2=8");
}

#[test]
fn benchstat_gives_its_time_tables() {
    let old = "name    time/op\nGet     800ms ± 1%\nGet-2   500ms ± 2%\n\nname  alloc/op\nGet  16.0 ± 0%\n";
    assert_reads(old, "", "Get: 1=0.8 2=0.5");
    let new = "       │  a.txt  │  b.txt  │\n       │ sec/op  │ sec/op  vs base │\n\
               Get    1.500 ± 1%   800.0m ± 1%  -46% (p=0.000 n=10)\n\
               Get-2  900.0m ± 1%  500.0m ± ∞ ¹  ~ (p=0.1 n=1)\n\
               Get-4               300.0m ± 1%\ngeomean 1.1  0.6\n";
    let run = assert_reads(new, "", "input=1: 1=1.5 2=0.9\ninput=2: 1=0.8 2=0.5");
    assert!(notes(&run).contains("line 5"));
}

#[test]
fn hyperfine_markdown_asks_for_an_unnamed_count() {
    let text = "| Command | Mean [ms] | Min [ms] | Max [ms] | Relative |\n|:--|--:|--:|--:|--:|\n\
                | `./a 1` | 800.0 ± 2.0 | 790.0 | 810.0 | 1.60 ± 0.03 |\n\
                | `./a 2` | 500.0 ± 1.0 | 490.0 | 510.0 | 1.00 |\n";
    let Err(ImportError::Ambiguous { options, .. }) = try_import(text, "") else { panic!("read") };
    assert_reads(text, &options, "./a {a}: 1=0.8 2=0.5");
}

#[test]
fn divan_threads_are_weak_scaling() {
    let text = "maps        fastest │ slowest │ median  │ mean │ samples │ iters\n\
                ├─ get              │         │         │      │         │\n\
                │  ├─ t=1   1 s     │ 3 s     │ 2 s     │ 3 s  │ 100     │ 100\n\
                │  │        5 MB/s  │ 1 MB/s  │ 2 MB/s  │ 2 MB/s │       │\n\
                │  ╰─ t=2   1 s     │ 3 s     │ 2.5 s   │ 3 s  │ 100     │ 100\n\
                ╰─ put              │         │         │      │         │\n   \
                ├─ t=1   1 ms    │ 3 s     │ 500 ms  │ 3 s  │ 100     │ 100\n   \
                ╰─ t=2   1 ms    │ 3 s     │ 750 ms  │ 3 s  │ 100     │ 100\n";
    let run = assert_reads(text, "", "maps/get: 1=2 2=2.5\nmaps/put: 1=0.5 2=0.75");
    assert!(run.header.plan.series.iter().all(|series| series.scaling == Scaling::Weak));
}

#[test]
fn jmh_scores_become_total_throughputs() {
    let result = |threads: u32, scores: [f64; 2]| {
        json!({"benchmark": "a.get", "mode": "thrpt", "threads": threads, "params": {"size": "9"},
               "primaryMetric": {"score": 1, "scoreUnit": "ops/ms", "rawData": [scores]}})
    };
    let text = json!([result(1, [1.0, 1.25]), result(2, [2.0, 2.5])]).to_string();
    assert_reads(&text, "", "a.get: 9@1=0.001,0.0008 9@2=0.0005,0.0004");
    let csv = "Benchmark,Mode,Threads,Samples,Score,Score Error (99.9%),Unit\n\
               a,thrpt,1,5,10.0,2.0,ops/s\na,thrpt,2,5,5.0,NaN,ops/s\na:gc.count,thrpt,2,5,3,NaN,counts\n\
               a,avgt,1,5,8.0,1.0,s/op\na,avgt,2,5,10.0,1.0,s/op\n";
    assert_reads(csv, "", "thrpt: 1=0.1 2=0.2\navgt: 1=8 2=5");
}

#[test]
fn pytest_benchmark_gives_its_rounds() {
    let entry = |threads: u32, stats| json!({"name": format!("test_sum[{threads}]"), "params": {"threads": threads}, "stats": stats});
    let benchmarks = [entry(1, json!({"mean": 8.5, "data": [8, 9]})), entry(2, json!({"mean": 5}))];
    assert_reads(
        &json!({"machine_info": {}, "benchmarks": benchmarks}).to_string(),
        "",
        "test_sum: 1=8,9 2=5",
    );
}
