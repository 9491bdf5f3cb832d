//! The ways in which one table is saved or typed.

use record::Metric;

use super::*;

#[test]
fn every_way_of_saving_gives_the_same_times() {
    for text in [
        "threads,seconds\n1,8.5\n2,4.25",
        "\u{feff}THREADS;Time (s)\r\n1;8,5\r\n;\r\n2;4,25\r\n",
        "sep=;\nthreads;time_s;\n1;8,5;\n2;4,25;\n",
        "Scaling on 2 nodes,,\nDate,2024-05-01,\nNodes,2,\n,,\nCores,Wall time [ms],\n1,8500,\n2,4250,",
        "# first try\n# np  time(s)\n1  8.5\n# after lunch\n2  4.25\n",
        "#threads,time_s\r1,8.5\r2,4.25\r",
        "Num threads    Wall time (s)\n-----------    -------------\n1              8.5\n2              4.25",
        "threads time\n1 8.5 s\n2 4250 ms\n",
        "threads\t\ttime/s\n1\t8.5\n2\t\t\t4.25",
        "nThreads\tElapsed\n\ts\n1.0\t8.5\n2.0\t4.25\n",
        "Times in ms\n\np, time\nnp=1, 8 500\nnp=2, 4 250\n",
        "\"threads\",\"time (ms)\"\n\"1\",\"8,500.0\"\n\"2\",\"4,250\"\n",
        "Intro.\n\n| Threads | Time |\n|--:|:-:|\n| 1 | 8.5 ± 0.1 s |\n| 2 | **4.25s** |\n\nMore.",
        "+---+------+\n| p | secs |\n+---+------+\n| 1 | 8.5  |\n| 2 | 4.25 |\n+---+------+\n",
        "procs,real\n1,0m8.500s\n2,0:04.25\n",
        "threads,seconds\n1,0.85D+01\nthreads,seconds\n2,\x1b[1m425e-2\x1b[0m\nTotal,12.75\n",
        "threads,1,2\ntime,8.5s,4.25s\n",
        "1 thread,2 threads\n8.5s,4.25s\n",
    ] {
        let run = assert_reads(text, "", "file: 1=8.5 2=4.25");
        assert_eq!(run.header.plan.series[0].metric, Metric::Time, "{text}");
        assert_eq!(baseline(&run), &Baseline::OneThread);
    }
}

#[test]
fn utf_16_is_read() {
    let text = "\u{feff}threads\ttime (µs)\r\n1\t8\r\n2\t4\r\n".encode_utf16();
    let bytes: Vec<u8> = text.flat_map(u16::to_le_bytes).collect();
    let run = parse("a.txt", &bytes, &Options::default()).unwrap();
    assert_eq!(format_cells(&run), "a: 1=0.000008 2=0.000004");
}

#[test]
fn a_unit_is_never_invented() {
    for text in ["p,time\n1,8\n2,4", "p,time_min\n1,8\n2,4", "1 8\n2 4", "1,8,\n2,4,"] {
        let run = assert_reads(text, "", "file: 1=8 2=4");
        assert_eq!(run.header.plan.series[0].metric, Metric::UnitlessTime);
    }
    assert_reads("p,time\n1,8\n2,4", "--time-unit ms", "file: 1=0.008 2=0.004");
    assert_reads("p,time (min)\n1,8\n2,4", "", "file: 1=480 2=240");
    assert_reads("p,elapsed\n1,1-00:00:01\n2,01:00:02", "", "file: 1=86401 2=3602");
}

#[test]
fn the_decimal_mark_is_proved_or_asked_for() {
    assert_reads("p;t\n1;1.234\n2;617,5", "", "file: 1=1234 2=617.5");
    assert_reads("p;t\n1;8,500\n2;4,250", "", "file: 1=8.5 2=4.25");
    assert_reads("p\tt\n1\t1,234\n2\t0,617", "", "file: 1=1.234 2=0.617");
    for text in ["p\tt\n1\t1,234\n2\t617", "p;t\n1;1.234\n2;617", "p;t\n1;1,234\n2;617"] {
        assert_refuses(text, "", &["line 2", "--decimal"]);
    }
    assert_reads("p\tt\n1\t1,234\n2\t617", "--decimal point", "file: 1=1234 2=617");
    assert_refuses("p,t\n1,8,5\n2,4,25", "", &["line 2", "decimal comma"]);
}

#[test]
fn unusable_cells_are_skipped_and_named() {
    let text = "p,t\n1,8\n\n2,nan\n2,-1\n2,\n2,4\n4,timeout\n2.5,3\n";
    let notes = notes(&assert_reads(text, "", "file: 1=8 2=4"));
    let expected =
        "4 entries with no positive value: line 4 (`nan`), line 5 (`-1`), line 6 (empty)";
    assert!(notes.contains(expected) && notes.contains("count: line 9 (`2.5`)"), "{notes}");
    assert_reads("1\t#DIV/0!\n2\t4\n4\t2", "", "file: 2=4 4=2");

    let many = format!("p,t\n1,8\n2,4\n{}", "2,nan\n".repeat(5000));
    assert!(super::notes(&run(&many, "")).len() < 500);
}

#[test]
fn a_column_may_stand_for_a_count_a_size_or_a_repetition() {
    let sized = "file: 100@1=8 100@2=4 2000@1=80 2000@2=40";
    assert_reads("size,1,2\n100,8,4\n2000,80,40", "", sized);
    assert_reads("Results\nN  np=1  np=2  speedup\n100  8  4  2.0\n2k  80  40  2.0", "", sized);
    assert_reads("threads,N=100,N=2000\n1,8,80\n2,4,40", "", sized);
    assert_reads("threads\\size,100,2000\n1,8,80\n2,4,40", "", sized);
    assert_reads("threads,run1,run2,mean\n1,8,9,8.5\n2,4,5,4.5", "", "file: 1=8,9 2=4,5");
    assert_reads("p,run 2 (s),run 1 (s),mean\n,s,,\n1,8,9,8.5\n2,4,5,4.5", "", "file: 1=8,9 2=4,5");
    assert_reads("np=1,np=2,impl\n8,4,a\n6,3,b", "", "a: 1=8 2=4\nb: 1=6 2=3");
    assert_reads("threads,1,2\ntime,8,4\nspeedup,1,2", "", "file: 1=8 2=4");
    assert_reads("threads,time,p50,p99\n1,8,1,2\n2,4,1,2", "", "file: 1=8 2=4");

    let unclear = "threads,1,2\n1,8,9\n2,4,5";
    assert_refuses(unclear, "", &["--size-column"]);
    assert_reads(unclear, "--size-column none", "file: 1=8,9 2=4,5");
}

#[test]
fn headings_name_their_blocks() {
    let blocks = "#--- Length 100 ---\n1\t8\n2\t4\n\n\n#--- Length 200 ---\n1\t16\n2\t8\n";
    assert_reads(blocks, "", "file: 100@1=8 100@2=4 200@1=16 200@2=8");
    assert_reads("# run 1\n1 8\n2 4\n# run 2\n1 9\n2 5", "", "file: 1=8,9 2=4,5");
    assert_reads("1 8\n2 4\n\n\n1 6\n2 3", "", "block=1: 1=8 2=4\nblock=2: 1=6 2=3");
    let table = |one| format!("|p|t|\n|-|-|\n|1|{one}|\n|2|3|\n");
    let markdown = format!("## gcc\n{}\n## clang\n{}", table(8), table(6));
    assert_reads(&markdown, "", "gcc: 1=8 2=3\nclang: 1=6 2=3");
}

#[test]
fn one_of_several_tables_is_read() {
    let machine = "|part|model|\n|-|-|\n|cpu|Zen 4|\n\n|p|time|\n|-|-|\n|1|8|\n|2|4|\n";
    assert_reads(machine, "", "file: 1=8 2=4");
    let two = "threads,time\n1,8\n2,4\n\nranks,time\n1,6\n2,3\n";
    assert_refuses(two, "", &["line 2", "line 6", "--table"]);
    assert_reads(two, "--table 2", "file: 1=6 2=3");
}

#[test]
fn a_star_in_a_name_is_no_emphasis() {
    let table = "series,threads,time\nRRT,1,8\n**RRT**,2,4\nRRT*,1,6\nRRT*,2,3*\n";
    assert_reads(table, "", "RRT: 1=8 2=4\nRRT*: 1=6 2=3");
}

#[test]
fn a_name_is_one_series_however_its_letters_are_encoded() {
    assert_reads(
        "series,threads,time\ncafé,1,8\ncafe\u{301},2,4\nｃａｆé,4,2\n",
        "",
        "café: 1=8 2=4 4=2",
    );
}

#[test]
fn clock_time_may_name_its_unit() {
    assert_reads("threads,time\n4,8:00min\n6,6:10 min\n8,0:05 h", "", "file: 4=480 6=370 8=300");
}

#[test]
fn omitted_trailing_zeros_do_not_coarsen_the_resolution() {
    let get_resolution = |text| run(text, "").blocks[0].resolutions[1];
    assert_eq!(get_resolution("p,t\n1,2\n2,1"), 0.5);
    assert!((get_resolution("p,t\n1,2\n2,1.25") - 0.008).abs() < 1e-12);
}
