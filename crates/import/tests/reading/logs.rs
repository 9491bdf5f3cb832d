//! Logs, in one file or one for each run.

use super::*;

pub fn read_files(files: &[(impl AsRef<str>, String)], options: &str) -> Result<Run, String> {
    let directory = tempfile::tempdir().unwrap();
    let write = |(name, text): &(_, String)| {
        let path = directory.path().join(AsRef::<str>::as_ref(name));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        path
    };
    let paths: Vec<_> = files.iter().map(write).collect();
    superlin_import::read(&paths, &parse_options(options)).map_err(|error| error.to_string())
}

/// The cells of logs at 2 and 4 processors, in which `{p}` and `{t}` are filled in.
#[track_caller]
pub fn read_two_logs(name: &str, text: &str, options: &str) -> String {
    let fill = |text: &str, p: &str, t: &str| text.replace("{p}", p).replace("{t}", t);
    let files = [("2", "8.0"), ("4", "5.0")].map(|(p, t)| (fill(name, p, t), fill(text, p, t)));
    format_cells(&read_files(&files, options).unwrap()).split_once(": ").unwrap().1.to_owned()
}

/// The options of the candidates in the refusal of `text`, in order.
fn list_candidates(text: &str) -> Vec<(&'static str, String)> {
    let Err(ImportError::NoTimings(candidates)) = try_import(text, "") else {
        panic!("not refused as an unknown log:\n{text}")
    };
    candidates.into_iter().map(|candidate| (candidate.option, candidate.pattern)).collect()
}

/// Fills `{p}` and `{t}` in `template` for 1, 2 and 4 processors.
pub fn make_sweep(template: &str) -> String {
    let fill = |(p, t)| template.replace("{p}", p).replace("{t}", t);
    [("1", "8.0"), ("2", "4.5"), ("4", "2.5")].map(fill).concat()
}

#[test]
fn key_value_lines_need_no_patterns() {
    for template in [
        "Threads: {p}\nElapsed time: {t}\n=====\n",
        "THREADS = {p}\r\nTIME = {t}\r\n",
        "Total time: {t} s\nNumber of ranks: {p}\n\n",
        "OMP_NUM_THREADS={p}\nWall time (s): {t}\n",
    ] {
        assert_reads(&make_sweep(template), "", "file: 1=8 2=4.5 4=2.5");
    }
    let sweep = |one| format!("threads: 1\ntime: {one}\nthreads: 2\ntime: 4\n");
    let join = |a: &str, b: &str| format!("{a}\n{}{b}\n{}", sweep(8), sweep(7));
    assert_reads(&join("size: 10", "size: 30"), "", "file: 10@1=8 10@2=4 30@1=7 30@2=4");
    assert_reads(&join("kernel: lu", "kernel: qr"), "", "lu: 1=8 2=4\nqr: 1=7 2=4");
    for unlisted in ["== qr ==", "chunk = 64", "total time: 9"] {
        assert_refuses(&join("", unlisted), "", &["no timings found", "--time"]);
    }
}

#[test]
fn count_without_time_is_listed() {
    let text = "threads: 1\ntime: 8\nthreads: 2\nthreads: 4\ntime: 2\n";
    let notes = notes(&assert_reads(text, "", "file: 1=8 4=2"));
    assert!(notes.contains("a processor count but no time: line 3 (`2`)"), "{notes}");
}

#[test]
fn unknown_log_is_refused_and_first_candidates_read_it() {
    for template in [
        "threads={p} time={t} sum=3.14\n",
        "solver 700 {p}\nStarting on {p} processors...\nWhole job took: {t}\nSpread: 0.1\n",
        "setup took 0.5 s\nTotal time: {t} s\nused {p} MPI ranks\n",
        "{p} threads: {t} seconds\n",
        "fft n=64 threads={p} wall={t}\n",
        "Solved 1 of 1 on {p} threads in {t} seconds\n",
        "Entries across ranks = 31054{p}\nrank 0 of {p} ranks\nTime: {t} s\nGather: 0.1 s\n",
        "on {p}\u{a0}threads\ntook\u{a0}{t}\u{a0}s\n",
        "running on {p} ranks\nwork arrays, grid: 5{p}00\nElapsed time (sec): {t}\n",
        "np = {p}\nstep at 2031-05-01_00:01:00 in zone   1:    {t} elapsed seconds\n",
        "2031-03-01T10:0{p}:11+00:00|suite|job=1{p}|cpu_t=7.5|wall_t={t}|s|num_procs={p}\n",
        "threads: {p}\n MEM|  rank 0    min    max   average\n MEM| Free  9{p}  9{p}  9{p}  9{p}\nTOTAL 1 0.5 {t}\n",
    ] {
        let text = make_sweep(template);
        let candidates = list_candidates(&text);
        let find_pattern =
            |suffix| candidates.iter().find(|c| c.0.ends_with(suffix)).map(|c| c.1.clone());
        let options = Options {
            time: find_pattern("time"),
            threads_from: find_pattern("s-from"),
            ..Options::default()
        };
        let run = parse("file", text.as_bytes(), &options)
            .unwrap_or_else(|e| panic!("{e}\n{candidates:?}"));
        assert_eq!(format_cells(&run), "file: 1=8 2=4.5 4=2.5", "{candidates:?}");
    }
}

#[test]
fn timestamp_is_no_candidate() {
    let text = make_sweep("2031-03-01T10:4{p}:00+00:00|suite|max_bandwidth={t}|MB/s|procs={p}\n");
    let options = Vec::from_iter(list_candidates(&text).into_iter().map(|candidate| candidate.0));
    assert_eq!(options, ["--ranks-from", "--rate"]);
}

#[test]
fn memory_table_in_each_log_is_no_timing() {
    let text = " MEM|    rank 0     min     max    average\n MEM| Total  200  200  200  200\n \
                MEM| Free  150  150  150  150\n\n SOLVER  1  1.0  0.010  0.012  60.0  60.0\n";
    let files = ["run-2cores.out", "run-4cores.out"].map(|name| (name, text.to_owned()));
    assert!(read_files(&files, "").unwrap_err().contains("no timings found"));
}

#[test]
fn only_given_patterns_are_read() {
    let text =
        make_sweep("ranks: {p}\nsize: 5{p}00\nkernel: k{p}\n1.950 CPUs utilized\ntook {t}\n");
    assert_reads(&text, r"--time took.(\S+) --ranks-from ranks:.(\d+)", "file: 1=8 2=4.5 4=2.5");
    let Err(ImportError::Ambiguous { options, candidates, .. }) =
        try_import(&text, r"--time took.(\S+)")
    else {
        panic!("the missing count was not requested")
    };
    assert_eq!((&options[..], candidates[0].option), ("--threads-from PATTERN", "--ranks-from"));

    let reordered = "wall=8|nodes=1,procs=2\nwall=5|procs=4,nodes=2\n";
    assert_reads(reordered, r"--time wall=(\d+) --ranks-from procs=(\d+)", "file: 2=8 4=5");
}

#[test]
fn patterns_read_units_and_aggregate_matches() {
    let text = "W 1\nDauer 800 ms\nW 2\nDauer 0,5 s\n";
    assert_reads(text, r"--time Dauer.(\S+) --threads-from ^W.(\d+)", "file: 1=0.8 2=0.5");
    assert_refuses(text, "--time Dauer", &["no group"]);
    let ranks = "np=1\nrank 0 took 8\nnp=2\nrank 0 took 3\nrank 1 took 5\n";
    assert_reads(ranks, r"--time took.(\d) --ranks-from np=(\d)", "file: 1=8 2=5");
    let steps = "W 1\nt 3\nt 4\nt 1\nW 2\nt 2\nt 1\nt 1\n";
    let options = r"--time t.(\d) --ranks-from W.(\d)";
    assert_refuses(steps, options, &["line 2", "--matches"]);
    assert_reads(steps, &format!("{options} --matches sum"), "file: 1=8 2=4");
    assert_reads(steps, &format!("{options} --matches sum --time-unit min"), "file: 1=480 2=240");
}

#[test]
fn skipped_file_is_named_without_directory_or_escape() {
    let log = |p, t| format!("threads: {p}\ntime: {t}\n");
    let files =
        [("a", log(1, 8)), ("b", log(2, 5) + "threads: 3\n"), ("c\x1b[2J", "killed".into())];
    let notes = notes(&read_files(&files, "").unwrap());
    assert!(notes.contains("file 3 (`c [2J`)") && notes.contains("line 3 of `b`"), "{notes}");
}

#[test]
fn a_path_may_hold_the_settings() {
    assert_eq!(read_two_logs("np{p}.log", "time: {t}", ""), "2=8 4=5");
    assert_eq!(read_two_logs("{p}_threads/out.txt", "time: {t}", ""), "2=8 4=5");
    assert_eq!(read_two_logs("1nodes{p}tasks_2026{p}.out", "time: {t}", ""), "2=8 4=5");
    assert_eq!(read_two_logs("np{p}.log", "threads: {p}\ntime: {t}", ""), "2=8 4=5");
    assert_eq!(
        read_two_logs("w{p}.log", "x {t}", r"--rate x.(\S+) --ranks-from w(\d)\.log"),
        "2=0.125 4=0.2"
    );

    let table = |one| format!("p,t\n1,{one}\n2,4\n");
    let files = [("gcc.csv", table(8)), ("icc.csv", table(7)), ("oops.csv", "killed".into())];
    let run = read_files(&files, "").unwrap();
    assert_eq!(format_cells(&run), "gcc: 1=8 2=4\nicc: 1=7 2=4");
    assert!(notes(&run).contains("no timings found"));
}

#[test]
fn a_logs_own_counts_come_before_those_in_its_path() {
    let lammps = "Loop time of {t} on {p} procs for 50 steps with 900 atoms\n";
    assert_eq!(read_two_logs("mpi_00{p}/log.1{p}th", lammps, ""), "900@2=8 900@4=5");
    assert_eq!(read_two_logs("mpi_00{p}.log", "ranks: {p}\ntime: {t}", ""), "2=8 4=5");
    let options = r"--ranks-from (\d)0cores";
    assert_eq!(read_two_logs("{p}0cores-1{p}threads.log", "time: {t}", options), "2=8 4=5");

    let log = |p, t| format!("threads: {p}\ntime: {t}\n");
    let files = [("a_t4.log", log(1, 8)), ("b_t2.log", log(2, 5))];
    assert!(read_files(&files, "").unwrap_err().contains("counts the processors"));
}

#[test]
fn the_same_ranks_on_other_nodes_are_no_repetitions() {
    let log = |(nodes, ranks, time)| {
        (format!("{nodes}_nodes/a{nodes}_np{ranks}.log"), format!("time: {time}\n"))
    };
    let files = [(1, 4, 9.0), (2, 8, 5.0), (4, 8, 5.5)].map(log);
    assert!(read_files(&files, "").unwrap_err().contains("differ in `nodes`"));
}

#[test]
fn number_in_path_does_not_replace_size() {
    let lammps = "Loop time of {t} on {p} procs for 50 steps with 900 atoms\n";
    assert_eq!(read_two_logs("9k-atoms{p}C/log", lammps, ""), "900@2=8 900@4=5");
    assert_eq!(read_two_logs("job_{p}n.log", "ranks={p}\nsize=8x8\ntime={t}", ""), "64@2=8 64@4=5");
}
