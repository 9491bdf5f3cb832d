//! Which columns are taken, and what the baseline is.

use record::{Counted, Metric};

use super::*;

#[test]
fn a_tidy_table_needs_no_options() {
    let expected = "stencil: 2000@1=12.5,12.75 2000@2=6.4 2000@4=3.125 40000@1=1250.5 \
                    40000@2=640.25 40000@4=330\ndense solve: 2000@1=8.5 2000@2=4.5 2000@4=2.25";
    let run = assert_reads(include_str!("../fixtures/tidy.csv"), "", expected);
    assert_eq!(run.header.plan.series[0].sizes, [2000, 40000]);
    assert_eq!((run.header.plan.teams.len(), run.blocks.len()), (3, 9));
    assert!(notes(&run).contains("time from `seconds`; threads from `threads`; size from `size`"));

    let directory = tempfile::tempdir().unwrap();
    run.save(directory.path()).unwrap();
    assert_eq!(Run::open(directory.path()).unwrap(), run);
}

#[test]
fn ranks_and_threads_make_teams() {
    let hybrid = "ranks,threads per rank,cores,time\n2,4,8,2\n1,1,1,9\n4,2,8,3\n";
    assert_reads(hybrid, "", "file: 1=9 2x4=2 4x2=3");
    assert_reads("nodes,ppn,time\n1,8,4\n2,8,2", "", "file: 8=4 16=2");
    assert_reads("nodes,cores,time\n1,8,4\n2,16,2", "", "file: 8=4 16=2");
    assert_reads("cores,threads,time\n64,1,4\n64,2,2", "", "file: 1=4 2=2");
    assert_refuses(
        "cores,threads,time\n1,2,4\n2,4,2",
        "",
        &["`threads`, `cores`", "--threads-column"],
    );
    assert_refuses("rank,time\n0,4\n1,3\n2,2", "", &["--ranks-column"]);
}

#[test]
fn wall_time_is_preferred_and_cpu_time_never_assumed() {
    assert_reads("p,user time,min,mean,stddev\n1,9,7,8,1\n2,9,3,4,1", "", "file: 1=8 2=4");
    assert_reads("p,comm_time,total_time\n1,1,8\n2,2,4", "", "file: 1=8 2=4");
    assert_reads("p,gcc (s),icc (s)\n1,8,6\n2,4,3", "", "gcc (s): 1=8 2=4\nicc (s): 1=6 2=3");
    assert_refuses("p,cpu time\n1,8\n2,4", "", &["`cpu time`", "--time-column"]);

    assert_reads(
        "a,b,c\n1,8,6\n2,4,3",
        "--threads-column A --time-column b,3",
        "b: 1=8 2=4\nc: 1=6 2=3",
    );
}

#[test]
fn a_throughput_is_stored_as_its_reciprocal() {
    for (text, options) in [
        ("threads,GFLOP/s\n1,2\n2,4", ""),
        ("threads,ns/day\n1,2\n2,4", ""),
        ("threads,duration,ops_per_sec\n1,30.1,2\n2,30.2,4", ""),
        ("users,latency (ms),throughput\n1,5,2\n2,3,4", ""),
        ("threads,result\n1,2 B/s\n2,0.004 kB/s", ""),
        ("threads,score\n1,2\n2,4", "--throughput-column score"),
        ("1 2\n2 4", "--higher-is-better"),
    ] {
        let run = assert_reads(text, options, "file: 1=0.5 2=0.25");
        assert_eq!(run.header.plan.series[0].metric, Metric::Throughput);
    }
    assert_refuses("1 2\n2 4", "", &["--higher-is-better"]);
}

#[test]
fn a_load_may_be_fractional() {
    let text = "busy,call_rate,txn_rate\n0.5,7,2\n2,8,4\n1.25,9,5";
    assert_refuses(text, "--load-column busy", &["`call_rate`, `txn_rate`", "--throughput-column"]);
    let options = "--load-column busy --throughput-column txn_rate";
    let run = assert_reads(text, options, "file: 0.5=0.5 1.25=0.2 2=0.25");
    assert_eq!(baseline(&run), &Baseline::FewestProcessors);
    assert!(notes(&run).contains("a load of 1 in `fit`"));
}

#[test]
fn unlike_runs_are_not_pooled() {
    let chunks = "threads,chunk,time\n1,8,8\n2,8,4\n1,64,6\n2,64,3";
    assert_reads(chunks, "", "chunk=8: 1=8 2=4\nchunk=64: 1=6 2=3");
    assert_reads(chunks, "--series-column none", "file: 1=8,6 2=4,3");
    assert_reads(
        "threads,run,joules,time\n1,1,50,8\n1,2,51,9\n2,1,60,4\n2,2,62,5",
        "",
        "file: 1=8,9 2=4,5",
    );
    assert_reads("impl,p,t\na,1,8\n,2,4\nb,1,6\n,2,3", "", "a: 1=8 2=4\nb: 1=6 2=3");
    assert_reads("impl,p,t\nOMP,1,8\nomp,2,4", "", "OMP: 1=8 2=4");
    assert_reads("size,p,t\nS,1,8\nS,2,4\nL,1,6\nL,2,3", "", "S: 1=8 2=4\nL: 1=6 2=3");
}

#[test]
fn a_row_number_is_not_a_size() {
    assert_reads("N,p,t\n0,1,8\n1,1,9\n0,2,4\n1,2,5", "", "file: 1=8,9 2=4,5");
    assert_reads("N,p,t\n1,1,9\n2,2,5\n3,3,3", "", "file: 1=9 2=5 3=3");
    assert_refuses("N,p,t\n1,1,8\n2,1,9\n1,2,4\n2,2,5", "", &["`N`", "--size-column"]);
}

#[test]
fn a_separate_baseline_is_found_wherever_it_is_written() {
    for (text, options) in [
        ("core,sequential time,parallel time,speedup\n2,7,4,1.75\n4,7,2,3.5", ""),
        ("threads,time\nserial,7\n2,4\n4,2", ""),
        ("# Serial time: 7 s\nthreads,time (s)\n2,4\n4,2", ""),
        ("threads,time (s)\n2,4\n4,2", "--baseline 7000ms"),
        ("threads,ref,time\n2,7,4\n4,7,2", "--baseline ref"),
    ] {
        let run = assert_reads(text, options, "file: serial=7 2=4 4=2");
        assert!(matches!(baseline(&run), Baseline::Separate { .. }));
    }
    let rows = "kernel,impl,p,t\nlu,serial,1,7\nlu,omp,2,4\nqr,serial,,9\nqr,omp,2,5";
    assert_reads(rows, "", "lu, omp: serial=7 2=4\nqr, omp: serial=9 2=5");
    assert_reads("impl,p,t\nnaive,1,7\nomp,2,4", "--baseline naive", "omp: serial=7 2=4");
    assert_reads("p,t\nserial,7\n2,4\n4,2", "--baseline none", "file: 2=4 4=2");
}

#[test]
fn a_baseline_serves_only_its_own_size() {
    let text = "size,p,t\n10,serial,7\n10,2,4\n10,4,2\n30,2,8\n30,4,4\n";
    let run = assert_reads(text, "", "file: 10@2=4 10@4=2 30@2=8 30@4=4");
    assert_eq!(baseline(&run), &Baseline::FewestProcessors);
    assert!(notes(&run).contains("some size has none") && notes(&run).contains("p = 2"));
    let whole = "file: 10@serial=7 10@2=4 10@4=2 30@serial=15 30@2=8 30@4=4";
    assert_reads(&format!("{text}30,serial,15"), "", whole);
}

#[test]
fn names_under_an_empty_corner_or_above_repeated_columns_are_series() {
    assert_reads(",1,2\ngcc,8,4\nicc,6,3", "", "gcc: 1=8 2=4\nicc: 1=6 2=3");
    let merged = ",gcc,,icc,\np,time,speedup,time,speedup\n1,8,1,6,1\n2,4,2,3,2";
    assert_reads(merged, "", "gcc time: 1=8 2=4\nicc time: 1=6 2=3");
}

#[test]
fn a_column_may_hold_the_units() {
    assert_reads("p,time,time_unit\n1,1.5,s\n2,800,ms", "", "file: 1=1.5 2=0.8");
    assert_reads("p,rate,unit\n1,500,B/s\n2,1,kB/s", "", "file: 1=0.002 2=0.001");
}

#[test]
fn nodes_are_not_passed_off_as_cores() {
    let counted = |text| run(text, "").header.plan.series[0].counted;
    assert_eq!(counted("nodes,time\n1,8\n2,4"), Counted::Nodes);
    assert_eq!(counted("num_gpus,time\n1,8\n2,4"), Counted::Gpus);
    assert_eq!(counted("nodes,ppn,time\n1,4,8\n2,4,4"), Counted::Processors);
}

#[test]
fn simulated_time_is_no_measurement() {
    let text = "Time,ElapsedTime,Rank\n0.5,80,1\n0.5,41,2\n0.5,21,4";
    assert_reads(text, "", "file: 1=80 2=41 4=21");
}
