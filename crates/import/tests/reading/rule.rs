//! Every column that varies has a role, or the file is refused; and however the file was saved.

use super::*;

/// The table with other separators, letter case, a title and line ends.
fn make_variants(text: &str) -> Vec<String> {
    let (header, rows) = text.split_once('\n').unwrap();
    let mut all = [";", "\t", "|"].map(|separator| text.replace(',', separator)).to_vec();
    all.push(format!("{}\n{rows}", header.to_uppercase()));
    all.push(format!("Runs of 3 May\n\n{text}"));
    all.push(format!("\u{feff}{}", text.replace('\n', "\r\n")));
    all
}

#[track_caller]
fn assert_variants_read(text: &str, options: &str, expected: &str) -> Run {
    for text in make_variants(text) {
        assert_eq!(format_cells(&run(&text, options)).to_lowercase(), expected, "\n{text}");
    }
    assert_reads(text, options, expected)
}

#[track_caller]
fn assert_variants_refused(text: &str, options: &str, parts: &[&str]) {
    make_variants(text).iter().for_each(|text| assert_refuses(text, options, parts));
}

fn suggestion(text: &str) -> String {
    match try_import(text, "") {
        Err(ImportError::Ambiguous { options, .. }) => options,
        other => panic!("{other:?}"),
    }
}

#[test]
fn processors_come_before_nodes_and_rows_that_differ_are_not_pooled() {
    let rows = "1,4,1,80\n2,8,1,42\n3,16,1,22\n4,32,2,12";
    assert_variants_read(
        &format!("JobID,AllocCPUS,NNodes,Elapsed\n{rows}"),
        "",
        "file: 4=80 8=42 16=22 32=12",
    );
    let unknown = format!("JobID,Kerne,NNodes,Elapsed\n{rows}");
    assert_variants_refused(&unknown, "", &["hardly repetitions", "they differ in"]);
    assert_reads(&unknown, "--threads-column Kerne", "file: 4=80 8=42 16=22 32=12");
}

#[test]
fn two_sweeps_with_nothing_between_them_are_no_repetitions() {
    let text = "p,t\n1,8\n2,4\n1,30\n2,16";
    assert_variants_refused(text, "", &["no column tells them apart", "--as-read"]);
    assert_reads(text, "--as-read", "file: 1=8,30 2=4,16");
    assert_reads("p,t\n1,30\n1,8\n1,9\n2,20\n2,4\n2,5", "", "file: 1=30,8,9 2=20,4,5");
}

#[test]
fn a_setting_splits_the_series_whatever_it_is_called() {
    let planned = "p,read ratio,t\n1,0.1,8\n2,0.1,4\n1,0.9,9\n2,0.9,5";
    assert_variants_read(planned, "", "read ratio=0.1: 1=8 2=4\nread ratio=0.9: 1=9 2=5");
    let meshes = "p,mesh,t\n1,coarse,8\n2,coarse,4\n4,fine,6\n8,fine,3";
    assert_variants_read(meshes, "", "coarse: 1=8 2=4\nfine: 4=6 8=3");
    assert_variants_read(",1,2\n100,8,4\n110,9,5", "", "=100: 1=8 2=4\n=110: 1=9 2=5");
}

#[test]
fn a_column_that_grows_with_the_count_may_be_the_size() {
    let text = "p,rays,t\n1,1000,8\n2,2000,5\n4,4000,3";
    assert_variants_refused(text, "", &["may be the size", "--ignore-column"]);
    assert_reads(text, "--ignore-column rays", "file: 1=8 2=5 4=3");
    assert_reads("p,px,switches,t\n1,1,17,8\n2,2,35,5\n4,2,91,3", "", "file: 1=8 2=5 4=3");
}

#[test]
fn a_name_that_repeats_the_count_is_one_series() {
    assert_variants_read(
        "name,p,t\nfft_1,1,8\nfft_2,2,4\nlu_1,1,6\nlu_2,2,3",
        "",
        "fft_{p}: 1=8 2=4\nlu_{p}: 1=6 2=3",
    );
    assert_variants_read(
        "name,t,sd\nfft/threads:1,8,1\nfft/threads:2,4,1",
        "",
        "fft/threads:{threads}: 1=8 2=4",
    );
    assert_variants_refused("ranks,threads,t\n1,1,8\n2,2,4", "", &["counts the processors"]);
}

#[test]
fn a_number_of_runs_is_no_size_and_a_cold_serial_run_no_baseline() {
    let text = "impl,workers,n_trials,mean_s,std_s\nserial,1,5,24,30\nomp,1,5,8,0.4\nomp,2,5,5,0.1";
    let run = assert_variants_read(text, "", "omp: 1=8 2=5");
    assert!(notes(&run).contains("3.00 times as long") && notes(&run).contains("125% of its mean"));
    assert_eq!(run.header.plan.series[0].baseline_scatter, [(None, 0.05)]);
    let kept = assert_reads(text, "--baseline serial", "omp: serial=24 1=8 2=5");
    assert_eq!(kept.header.plan.series[0].baseline_scatter, [(None, 1.25)]);
    let cell = assert_reads("p,t\n1,8 ± 10\n2,3 ± 1", "", "file: 1=8 2=3");
    assert_eq!(cell.header.plan.series[0].baseline_scatter, [(None, 1.25)]);
}

#[test]
fn a_corner_names_both_the_rows_and_the_header() {
    let expected = "file: 30@1=8 30@2=4 90@1=70 90@2=40";
    assert_variants_read("problem size/num threads,1.0,2.0\n30.0,8,4\n90.0,70,40", "", expected);
    assert_variants_read("threads/size,30,90\n1,8,70\n2,4,40", "", expected);
}

#[test]
fn work_that_outgrows_the_processors_is_not_weak_scaling() {
    let text = "# weak scaling\nnodes,x,y,time\n1,10,10,1\n2,20,20,2\n4,40,40,5";
    assert_refuses(text, "", &["its own size", "--work"]);

    assert_reads(text, "--work n", "file: 1=0.01 2=0.005 4=0.003125");
}

#[test]
fn speedups_keep_the_files_own_baseline() {
    for options in ["", "--throughput-column speedup"] {
        assert_variants_read(
            "p,speedup,efficiency\n2,1.6,0.8\n4,2.5,0.6",
            options,
            "file: serial=1 2=0.625 4=0.4",
        );
    }
    assert_variants_read("p,speedup\n4,1\n8,2", "", "file: 4=1 8=0.5");
    assert_variants_refused("cores,speedup\n48,1.6\n96,3.2", "", &["may not be against one"]);
    assert_reads("cores,speedup\n48,1.6\n96,3.2", "--baseline none", "file: 48=0.625 96=0.3125");
    let bare = "size,1,2\n10,1,0.5\n20,1,1.6";
    assert_variants_refused(bare, "", &["not times", "--speedups"]);
    assert_reads(bare, "--speedups", "file: 10@1=1 10@2=2 20@1=1 20@2=0.625");
}

#[test]
fn blocks_side_by_side_are_all_read() {
    let text = "job,W,t,,job,W,t\na,1,8,,b,1,6\na,2,4,,b,2,3\na,4,2,,,,";
    assert_variants_read(text, "--threads-column 2", "a: 1=8 2=4 4=2\nb: 1=6 2=3");
    assert_variants_read("p,t,p,t\n1,8,1,6\n2,4,4,2", "", "side=1: 1=8 2=4\nside=2: 1=6 4=2");
    assert_variants_refused("threads,t,,ranks,wall\n1,8,,1,6\n2,4,,4,2", "", &["--table"]);
}

#[test]
fn a_reference_value_or_a_time_of_day_is_no_measurement() {
    assert_reads(
        "job_submit_time,completion_time_unix,p,gflops\n9,19,1,2\n20,31,2,4",
        "",
        "file: 1=0.5 2=0.25",
    );
    let text = "end_time,num_tasks,bw_value,bw_unit,bw_ref,bw_upper_thres\n\
                2026-01-05T08:00:00,1,2,B/s,3,0.1\n2026-01-05T08:10:00,2,4,B/s,5,0.2";
    assert_variants_read(text, "", "file: 1=0.5 2=0.25");
}

#[test]
fn an_impossible_efficiency_is_refused() {
    assert_refuses("1,8\n1.5,7\n2.5,6\n3.5,5\n4,4", "", &["3 entries with no processor count"]);
    assert_variants_refused("p,t\n1,8\n2,0.004", "", &["no real program"]);
    assert_variants_refused("p,t\n1,0.001\n5000,40", "--scaling strong", &["no real program"]);
    assert_reads("p,t\n1,8\n2,0.004", "--as-read", "file: 1=8 2=0.004");
}

#[test]
fn a_refusal_asks_for_everything_at_once() {
    let text = "1,700,2.71828,8.5\n2,700,2.71829,4.5\n";
    assert_eq!(suggestion(text), "--threads-column 1 --time-column 4");
    assert_reads(text, &suggestion(text), "file: 1=8.5 2=4.5");
    // A rate and an efficiency: neither is offered as the time.
    assert_eq!(suggestion("1,5.5,1.0\n2,9.5,0.8\n"), "--threads-column 1 --time-column COLUMN");
    assert_refuses("p,seconds\n1,\n2,\n", "", &["`seconds` has no values", "threads from `p`"]);
}

#[test]
fn a_clock_beside_a_date_is_the_time_of_day() {
    let text = "Date,Time,procs,solver (s)\n3 May,09:10:00,1,8\n3 May,09:40:00,2,5";
    assert_variants_read(text, "", "file: 1=8 2=5");
    assert_variants_read("date,time,p\n3 May,8,1\n4 May,5,2", "", "file: 1=8 2=5");
}

#[test]
fn a_header_is_not_lost_to_a_row_of_figures_or_taken_for_units() {
    let text = "case,W,wall,power\na,1,8.125,90.125\na,2,4.125,95.125";
    assert_variants_read(text, "--threads-column W", "file: 1=8.125 2=4.125");
    assert_variants_read("W,ms\n1,800\n2,500", "--threads-column W", "file: 1=0.8 2=0.5");
    assert_variants_refused("n,seconds\n100,8\n200,5", "", &["counts the processors"]);
}

#[test]
fn more_steps_or_a_longer_side_are_more_work() {
    assert_variants_refused("p,steps,t\n64,7,9\n128,13,9\n256,13,5", "", &["may be the size"]);
    let text = "p,dim_x,dim_y,t\n1,10,10,8\n2,20,10,8\n4,20,20,9";
    assert_variants_read(text, "", "file: 100@1=8 200@2=8 400@4=9");
}

#[test]
fn a_bare_column_whose_times_outgrow_it_is_not_taken_for_the_count() {
    assert_variants_refused(
        "10,0.5\n20,4.1\n40,33.0",
        "--scaling weak",
        &["counts the processors"],
    );
    assert_variants_read("10,3.5\n20,4.1\n40,5.5", "--scaling weak", "file: 10=3.5 20=4.1 40=5.5");
}

#[test]
fn a_refusal_names_the_entries_that_were_skipped() {
    assert_refuses("p,t\n1,8\n2,oops", "", &["two processor counts", "line 3 (`oops`)"]);
}

#[test]
fn digits_of_full_width_are_digits() {
    assert_reads("p,t\n1,８．５\n２,5", "", "file: 1=8.5 2=5");
}

#[test]
fn text_before_a_tools_json_is_named() {
    for opening in ["```json", "// of Monday"] {
        assert_refuses(
            &format!("{opening}\n{{\"results\": []}}"),
            "",
            &["line 1", "before the JSON"],
        );
    }
}

#[test]
fn rows_that_differ_in_a_second_count_are_no_repetitions() {
    let text = "workers,threads,t\n1,1,9\n2,2,5\n2,3,4.9\n2,4,4.8";
    assert_variants_refused(text, "--threads-column workers", &["same processors differ in"]);
    assert_reads(text, "--threads-column workers --ignore-column threads", "file: 1=9 2=5,4.9,4.8");
}

#[test]
fn a_few_short_tests_do_not_make_a_fixed_duration_the_time() {
    let row = |p: u32| format!("{p},{},{}\n", if p == 3 { 10 } else { 30 }, 100 * p);
    let text = format!("threads,duration,ops/s\n{}", (1..=20).map(row).collect::<String>());
    assert!(format_cells(&run(&text, "")).starts_with("file: 1=0.01 2=0.005 "));
}

#[test]
fn a_threshold_is_a_setting() {
    let text = "p,threshold,t\n1,0.1,8\n1,0.1,8\n1,0.7,7\n2,0.1,5\n2,0.1,5\n2,0.7,4";
    assert_variants_read(text, "", "threshold=0.1: 1=8,8 2=5,5\nthreshold=0.7: 1=7 2=4");
}
