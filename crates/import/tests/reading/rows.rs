//! Rows that hold no timing of their own are never taken for one.

use super::*;

#[test]
fn summaries_are_not_pooled_with_the_runs() {
    let expected = "file: 1=8,9 2=4,5";
    assert_reads("p,run,t\n1,warmup,30\n1,1,8\n1,2,9\n2,warmup,20\n2,1,4\n2,2,5", "", expected);
    let wide =
        "Run;1 thread;2 threads\n1;8;4\n2;9;5\nAverage;8,5;4,5\nStd. dev.;0,7;0,7\nSpeedup;1;1,9";
    assert!(notes(&assert_reads(wide, "", expected)).contains("line 5 (`Std. dev.`)"));
    assert_reads(",1,2\nrun 1,8,4\nrun 2,9,5\nmean,8.5,4.5\nmin,8,4\nmax,9,5", "", expected);
    assert_reads(
        "p,run,t\n1,1,8\n1,2,9\n1,mean,8.5\n1,sd,0.7\n2,1,4\n2,2,5\n2,mean,4.5",
        "",
        expected,
    );
}

#[test]
fn the_best_summary_stands_for_runs_that_are_not_given() {
    assert_reads(",1,2\nmin,7,3\nmean,8,4\nmax,9,5\nstddev,1,1", "", "file: 1=8 2=4");
}

#[test]
fn a_total_below_series_is_left_out_unless_asked_for() {
    let text = "phase,np=1,np=2\nsum,8,4\nsolve,6,3\nTotal,14,7";
    assert_reads("impl,p,t\nserial,1,7\nomp,2,4\nTotal,3,11", "", "omp: serial=7 2=4");
    let parts = "sum: 1=8 2=4\nsolve: 1=6 2=3";
    assert!(
        notes(&assert_reads(text, "", parts)).contains("--series-column keeps: line 4 (`Total`)")
    );
    assert_reads(text, "--series-column phase", &format!("{parts}\nTotal: 1=14 2=7"));
    assert_reads(
        "impl,1,2\nstd sort,8,4\nideal,8,4\nradix,6,3",
        "",
        "std sort: 1=8 2=4\nradix: 1=6 2=3",
    );
}

#[test]
fn a_failed_run_is_no_fast_run() {
    for text in [
        "NCPUS|Elapsed|State\n1|00:00:08|COMPLETED\n2|00:00:01|OUT_OF_MEMORY\n2|00:00:04|COMPLETED",
        "p,time,status\n1,8,ok\n2,1,failed\n2,4,ok",
        "p,time,ExitCode\n1,8,0:0\n2,1,0:9\n2,4,0:0",
    ] {
        assert!(notes(&assert_reads(text, "", "file: 1=8 2=4")).contains("a failed run: line 3"));
    }
    assert_reads(
        "p,t,state\n1,8,cold\n2,4,cold\n1,6,warm\n2,3,warm",
        "",
        "cold: 1=8 2=4\nwarm: 1=6 2=3",
    );
}

#[test]
fn rows_of_quantities_are_chosen_as_columns_are() {
    let rows = "Time (ms),8,4\nMemory (MB),200,100\nGFLOPS,1,2\nIdeal,8,4";
    for header in ["Threads,1,2", ",np=1,np=2"] {
        assert_reads(&format!("{header}\n{rows}"), "", "file: 1=0.008 2=0.004");
    }
    assert_reads("cores,1,2,mean\nGFLOPS,2,4,3", "", "file: 1=0.5 2=0.25");
    assert!(notes(&run("p,1,2,4\ntime,8,4,nan", "")).contains("column 4 (`nan`)"));
}

#[test]
fn size_with_one_count_is_listed() {
    let text = "threads,size,seconds\n4,51,80\n8,53,42\n16,56,23\n32,56,14";
    let notes = notes(&assert_reads(text, "", "file: 56@16=23 56@32=14"));
    assert!(notes.contains("to compare with: line 2 (`51`), line 3 (`53`)"), "{notes}");
}

#[test]
fn blocks_derived_from_the_table_above_are_listed() {
    let narrower = ",1,2,4\n1,80,41,22\n2,81,42,23\n,,,\n,1,80,\n,2,41,";
    let run = assert_reads(narrower, "", "file: 1=80,81 2=41,42 4=22,23");
    assert!(notes(&run).contains("line 5 (`1 80`), line 6 (`2 41`)"));
    let speedups =
        "Threads,1,2\nomp,8,4\n,9,5\nmpi,6,3\n,7,4\n\n,,Speedup\nThreads,1,2\nomp,1,1.9\nmpi,1,1.8";
    let run = assert_reads(speedups, "", "omp: 1=8,9 2=4,5\nmpi: 1=6,7 2=3,4");
    assert!(notes(&run).contains("2 entries with a summary"));
}

#[test]
fn zero_based_rank_is_no_count_and_the_slowest_counts() {
    let header = "Process Rank | Elapsed Time (s)\n";
    let files = [("scale-2.out", "0 | 7\n1 | 8\n"), ("scale-3.out", "1 | 5\n0 | 4\n2 | 3\n")];
    let files = files.map(|(name, rows)| (name, format!("{header}{rows}")));
    for options in ["", "--scaling strong"] {
        assert!(logs::read_files(&files, options).unwrap_err().contains("only `scale` could"));
    }
    let run = logs::read_files(&files, "--ranks-column scale").unwrap();
    assert_eq!(format_cells(&run), "scale-{scale}: 2=8 3=5");
}
