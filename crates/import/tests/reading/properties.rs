//! Seeded properties: any style of table gives back its numbers, and no input panics.

use std::collections::HashSet;

use proptest::{
    collection::{btree_set, vec},
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

use super::*;

const FILES: &[&str] = &[
    include_str!("../fixtures/tidy.csv"),
    include_str!("../fixtures/hyperfine.json"),
    include_str!("../fixtures/hyperfine.csv"),
    include_str!("../fixtures/google-benchmark.json"),
    include_str!("../fixtures/extrap.txt"),
    include_str!("../fixtures/extrap.jsonl"),
    "Serial: 9 s\n\n|impl|np=1|np=2|\n|-|-|-|\n|a|8s|4s|\n|b|6s|3s|\n",
    "# n = 10\n1 8\n2 4\n\n\n# n = 20\n1 16\n2 8\n",
    "ranks;threads;size;serial time;time\n;;;s;s\n1;1;10;7;8,5\n2;2;40;7;9,5\n",
    "load\tthroughput\n0.5\t2\n2\t4\n",
    "== lu ==\nthreads: 1\nsize = 10\ntook 8 s\n== qr ==\nthreads: 2\ntook 4 s\n",
    "p,speedup,,p,speedup\n2,1.5,,2,1.8\n4,2.5,,4,3\n",
    "JobID|NCPUS|Elapsed\n9|8|02:00\n9.0|4|01:20\n9.1|8|00:40\n",
    "threads: 1\nsize = 10\ntime: 8 s\nthreads: 2\ntime: 4 s\n",
    "$ time a -j 1\nreal 0m8.0s\nuser 0m1s\n$ time a -j 2\nreal 0m4.0s\nuser 0m1s\n",
    "name time/op\nA 8ms ± 1%\nA-2 4ms ± 1%\n",
    "a  fastest │ slowest │ median │\n├─ t=1  1 s │ 3 s │ 2 s │\n╰─ t=2  1 s │ 3 s │ 3 s │\n",
    "Benchmark,Mode,Threads,Score,Unit,Param: n\na,thrpt,1,2,ops/s,5\na,thrpt,2,3,ops/s,5\n",
    "BenchmarkA/n=1 1 8 ns/op\nBenchmarkA/n=1-2 1 4 ns/op\n",
];

const FRAGMENTS: &[&str] = &[
    "",
    "\n",
    "\n\n",
    "\r",
    ",",
    ";",
    "\t",
    " ",
    "  ",
    "|",
    "\"",
    "#",
    "-",
    "0",
    "1",
    ".",
    "e999",
    "nan",
    "µ",
    "±",
    "\0",
    "x",
    "^99",
    "=",
    "(",
    ")",
    "{",
    "[",
    ":",
    "/",
    "serial",
    "weak",
    "time",
    "threads",
    "size",
    "99999999999999999999",
    "1,234",
    "\n|-|-|\n",
    "\nDATA 1\n",
    "\nPARAMETER q\n",
];

const OPTIONS: &[&str] = &[
    "",
    "--scaling weak",
    "--scaling strong",
    "--threads-column 1 --time-column 2",
    "--threads-column header",
    "--size-column header",
    "--size-column 1*2 --series-column 3",
    "--load-column 2 --higher-is-better",
    "--baseline 3 --decimal comma",
    "--baseline a --table 1",
    "--work n --speedups",
    r"--time (\d+).s --threads-from (\d+) --matches sum",
];

/// Either a run that the rest of the product can rely on, or one printable line.
fn assert_valid_or_refused(text: &str, options: &str) {
    let run = match try_import(text, options) {
        Ok(run) => run,
        Err(error) => return assert!(!error.to_string().contains(char::is_control)),
    };
    let plan = &run.header.plan;
    assert!(plan.teams.is_sorted_by_key(|team| team.processors()));
    assert!(plan.teams.iter().all(|team| team.processors() > 0.0));
    for (index, series) in plan.series.iter().enumerate() {
        let mut blocks = run.blocks.iter().filter(|block| block.cell.series == index);
        assert!(blocks.clone().count() > 0);
        let has_serial = blocks.any(|block| block.clean(Side::Baseline).count() > 0);
        assert_eq!(has_serial, matches!(series.baseline, Baseline::Separate { .. }));
    }
    for block in &run.blocks {
        assert!(block.cell.team < plan.teams.len() && block.clean(Side::Team).count() > 0);
        assert!(block.samples.iter().all(|each| each.seconds > 0.0 && each.seconds.is_finite()));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_style_gives_back_the_numbers(
        counts in btree_set(1_u32..2000, 2..6),
        hundredths in vec(1_u32..10_000_000, 12),
        (separator, mark) in select(&[
            (",", "."), (", ", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."),
            ("   ", "."), ("   ", ","), (" | ", "."), (" | ", ","),
        ][..]),
        title in select(&["", "\u{feff}", "Results of 3 May\n\n", "# 2 runs, 4 nodes\n"][..]),
        line_end in select(&["\n", "\r\n", "\n\n"][..]),
        count_form in select(&["{}", "{}.0", "np={}"][..]),
        (wide, unit_in_cells, upper_case) in any::<(bool, bool, bool)>(),
    ) {
        let value = |series: usize, team: usize| f64::from(hundredths[6 * series + team]) / 100.0;
        let unit = if unit_in_cells || wide { "s" } else { "" };
        let time = |series, team| format!("{:.2}{unit}", value(series, team)).replace('.', mark);
        let count = |count: &u32| count_form.replace('.', mark).replace("{}", &count.to_string());
        let mut rows = vec![vec!["Kernel".to_owned()]];
        let mut expected = Vec::new();
        if wide {
            rows[0].extend(counts.iter().map(count));
        } else {
            rows[0].extend(["Threads", if unit_in_cells { "Time" } else { "Time (s)" }].map(String::from));
        }
        if upper_case {
            rows[0].iter_mut().for_each(|name| *name = name.to_uppercase());
        }
        for (series, name) in ["lu", "qr"].into_iter().enumerate() {
            let teams = counts.iter().enumerate();
            if wide {
                let times = teams.clone().map(|(team, _)| time(series, team));
                rows.push([name.to_owned()].into_iter().chain(times).collect());
            } else {
                rows.extend(teams.clone().map(|(team, p)| vec![name.into(), count(p), time(series, team)]));
            }
            let cells = teams.map(|(team, p)| format!(" {p}={}", value(series, team) as f32));
            expected.push(format!("{name}:{}", cells.collect::<String>()));
        }
        let lines: Vec<_> = rows.iter().map(|row| row.join(separator)).collect();
        assert_reads(&format!("{title}{}", lines.join(line_end)), "--scaling strong --as-read", &expected.join("\n"));
    }

    #[test]
    fn every_row_is_used_or_listed(
        rows in vec(
            (
                select(&["lu", "qr", "serial", "Total"][..]),
                select(&["10", "30", "70"][..]),
                select(&["1", "2", "4", "8", "x"][..]),
                select(&["8.5", "4.25", "2.5", "nan", "0"][..]),
            ),
            2..14,
        ),
        is_log in any::<bool>(),
        options in select(&["--scaling strong", "--scaling weak", "--scaling strong --baseline none", "--baseline qr"][..]),
    ) {
        let format_row = |(name, size, threads, time): &(&str, &str, &str, String)| match is_log {
            true => format!("name: {name}\nsize: {size}\nthreads: {threads}\ntime: {time}\n"),
            false => format!("{name},{size},{threads},{time}\n"),
        };
        let header = if is_log { "" } else { "name,size,threads,time\n" };
        // A digit that identifies the row, since a serial time may serve several series.
        let rows = Vec::from_iter(rows.iter().zip(10..).map(|(row, id)| {
            let time = if row.3.contains('.') { format!("{}{id}", row.3) } else { row.3.to_owned() };
            (row.0, row.1, row.2, time)
        }));
        let text = header.to_owned() + &String::from_iter(rows.iter().map(format_row));
        if let Ok(run) = try_import(&text, &format!("{options} --as-read")) {
            let samples = run.blocks.iter().flat_map(|block| &block.samples);
            let used = HashSet::<u64>::from_iter(samples.map(|sample| sample.seconds.to_bits()));
            let notes = notes(&run);
            let counts = notes.lines().filter_map(|note| note.strip_prefix("Skipped ")?.split(' ').next());
            let skipped_count: usize = counts.map(|count| count.parse::<usize>().unwrap()).sum();
            prop_assert_eq!(used.len() + skipped_count, rows.len(), "{}\n{}", text, notes);
        }
    }

    #[test]
    fn a_damaged_file_is_read_soundly_or_refused(
        file in select(FILES),
        edits in vec((any::<Index>(), 0_usize..12, select(FRAGMENTS)), 1..5),
        options in select(OPTIONS),
    ) {
        let mut text = file.to_owned();
        for (position, length, fragment) in edits {
            let start = text.floor_char_boundary(position.index(text.len() + 1));
            text.replace_range(start..text.floor_char_boundary(start + length), fragment);
        }
        assert_valid_or_refused(&text, options);
    }

    #[test]
    fn noise_is_read_soundly_or_refused(
        fragments in vec(select(FRAGMENTS), 0..60),
        options in select(OPTIONS),
    ) {
        assert_valid_or_refused(&fragments.concat(), options);
    }
}
