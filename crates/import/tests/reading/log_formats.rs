//! The logs of known programs and timers.

use super::{
    logs::{make_sweep, read_files, read_two_logs},
    *,
};

#[test]
fn well_known_programs_need_no_patterns() {
    let gromacs = "Using {p} MPI processes\nUsing 2 OpenMP threads per MPI process\n\
                   (ns/day)    (hour/ns)\nPerformance:  {t}  1.0\n";
    assert_eq!(read_two_logs("md{p}.log", gromacs, ""), "2x2=0.125 4x2=0.2");
    assert_reads("cores,Performance (ns/day)\n1,2\n2,4", "", "file: 1=0.5 2=0.25");
    let lammps = "Loop time of {t} on {p} procs for 50 steps with 900 atoms\n";
    assert_eq!(read_two_logs("log.{p}", lammps, ""), "900@2=8 900@4=5");
    let hpl =
        "T/V      N    NB     P     Q    Time   Gflops\nWR11C2R4  900  64  2  {p}  1.0  {t}\n";
    assert_eq!(read_two_logs("hpl{p}.out", hpl, ""), "900@4=0.125 900@8=0.2");
    let nas =
        " Time in seconds = {t}\n Total threads = {p}\n Avail threads = 64\n Mop/s total = 1\n";
    assert_eq!(read_two_logs("cg.{p}", nas, ""), "2=8 4=5");

    let foam = |p, t, end| {
        format!(
            "nProcs : {p}\nExecutionTime = 1 s  ClockTime = 1 s\nExecutionTime = 2 s  ClockTime = {t} s\n{end}\n"
        )
    };
    let files = [("a", foam(1, 8, "End")), ("b", foam(2, 5, "End")), ("c", foam(4, 2, "killed"))];
    let run = read_files(&files, "").unwrap();
    assert!(format_cells(&run).ends_with(": 1=8 2=5") && notes(&run).contains("a failed run"));
}

#[test]
fn runs_of_gromacs_with_other_devices_or_switches_are_not_pooled() {
    let sweeps = |[a, b]: [&str; 2]| {
        let runs = [(a, 1, 10), (a, 2, 20), (b, 1, 8), (b, 2, 16)];
        let log = |(at, (head, p, rate))| {
            let text = format!("{head}\nUsing {p} MPI threads\n(ns/day)\nPerformance: {rate} 1\n");
            (format!("run{at}/md.log"), text)
        };
        let files: Vec<_> = runs.into_iter().enumerate().map(log).collect();
        format_cells(&read_files(&files, "").unwrap())
    };
    assert_eq!(
        sweeps(["gmx mdrun -pin on", "gmx mdrun"]),
        "-pin on: 1=0.1 2=0.05\n-pin auto: 1=0.125 2=0.0625"
    );
    assert_eq!(
        sweeps(["2 GPUs selected", "1 GPU selected"]),
        "devices=2: 1=0.1 2=0.05\ndevices=1: 1=0.125 2=0.0625"
    );
    assert_reads("ntmpi,ntomp,ns/day\n1,2,10\n2,2,20", "", "file: 2=0.1 2x2=0.05");
}

#[test]
fn gromacs_ignores_pme_threads_and_skips_ranges_and_unfinished_logs() {
    let log = |ranks, threads: &str, rate| {
        format!("Using {ranks} MPI processes\n{threads}\n(ns/day)\nPerformance: {rate} 1\n")
    };
    let pme =
        "Using 4 OpenMP threads per MPI process\nUsing 2 OpenMP threads per MPI process for PME";
    let files = [
        ("a", log(1, "Using 4 OpenMP threads ", 4)),
        ("b", log(2, pme, 8)),
        ("c", log(4, "Using 4 - 5 OpenMP threads per MPI process", 10)),
        ("d", "mdrun -s nsteps500.tpr -ntomp 1\nwall-type = 9-3\nUsing 8 MPI processes\n".into()),
        ("e", "Using 16 MPI processes\nreal 0m1.0s\nuser 0m1.0s\n".into()),
    ];
    let run = read_files(&files, "").unwrap();
    assert_eq!(format_cells(&run), "5 files: 4=0.25 2x4=0.125");
    let expected = ["(`4 - 5`)", "file 4 (`d`), file 5 (`e`)"];
    assert!(expected.iter().all(|part| notes(&run).contains(part)), "{}", notes(&run));
}

#[test]
fn total_counts_of_lammps_and_nas_are_divided() {
    let lammps = |(total, ranks, threads, time)| {
        format!(
            "Loop time of {time} on {total} procs for 50 steps with 9 atoms\n\n\
                 99.0% CPU use with {ranks} MPI tasks x {threads} OpenMP threads\n"
        )
    };
    let text = [(1, 1, "no", 9), (4, 2, "2", 3), (4, 4, "1", 2)].map(lammps).concat();
    assert_reads(&text, "", "50 steps: 9@1=9 9@2x2=3 9@4=2");
    let nas =
        " Time in seconds = {t}\n Total processes = {p}\n Total threads = 8\n Mop/s total = 1\n";
    assert_eq!(read_two_logs("bt{p}", nas, "--scaling strong"), "2x4=8 4x2=5");
    assert_eq!(read_two_logs("bt{p}", &nas.replace("Total threads", "Other"), ""), "2=8 4=5");
}

#[test]
fn namd_gives_its_wall_clock() {
    let text = "Info: NAMD 3.0 for Linux\nInfo: Running on {p} processors, 1 nodes.\n\
                Info: Startup phase 0 took 0.01 s\nWallClock: {t}  CPUTime: 7.0  Memory: 410 MB\n";
    assert_eq!(read_two_logs("run{p}.log", text, ""), "2=8 4=5");
}

#[test]
fn timers_take_the_count_from_the_command() {
    for (template, name) in [
        (
            " Performance counter stats for './a -t {p}':\n 7992.00 msec task-clock # 1.950 CPUs utilized\n \
             {t} seconds time elapsed\n 7.9 seconds user\n",
            "./a -t {t}",
        ),
        (
            " Performance counter stats for 'make -j{p}' (5 runs):\n {t} +- 0.1 seconds time elapsed\n",
            "make -j{j}",
        ),
        (
            "\tCommand being timed: \"./a --threads {p}\"\n\tUser time (seconds): 81.20\n\
             \tElapsed (wall clock) time (h:mm:ss or m:ss): 0:0{t}\n\tAverage total size (kbytes): 0\n",
            "./a --threads {threads}",
        ),
        (
            "$ /bin/time make -j{p}\n9.0user 0.1system 0:0{t}elapsed 99%CPU\n",
            "/bin/time make -j{j}",
        ),
        ("me@a:~$ time mpirun -np {p} a\n\nreal\t0m{t}s\nuser\t1m2.0s\n", "time mpirun -np {np} a"),
        ("$ julia -t {p} a.jl\n  {t} seconds (8 M allocations: 490 MiB)\n", "julia -t {t} a.jl"),
        (
            "shell> julia -t {p} a.jl\nBenchmarkTools.Trial: \n  minimum time: 1.0 s (0.00% GC)\n  \
             median time: {t} s (0.00% GC)\n",
            "julia -t {t} a.jl",
        ),
        (
            "sum/threads/{p}   time:   [900.0 ms {t} s 9.1 s]\n   change: [-1% +0% +1%]\n",
            "sum/threads/{threads}",
        ),
        (
            "a_long_name/threads/{p}\n   time:   [1.0 s {t} s 9.1 s]\n change:\n   time:   [-1.0% +0.1% +1.5%] (p = 0.8 > 0.05)\n",
            "a_long_name/threads/{threads}",
        ),
    ] {
        assert_reads(&make_sweep(template), "", &format!("{name}: 1=8 2=4.5 4=2.5"));
    }
}

#[test]
fn trailing_and_no_break_spaces_do_not_hide_a_run() {
    let text = make_sweep("$ time a -j {p} \nreal\u{a0}0m{t}s \nuser 0m9s \n");
    assert_reads(&text, "", "time a -j {j} : 1=8 2=4.5 4=2.5");
}

#[test]
fn julia_with_a_compiling_call_needs_matches() {
    let text = make_sweep(
        "$ julia -t {p} a\n 0.2 seconds (3 allocations: 1 MiB)\n {t} seconds (8 allocations: 4 MiB)\n",
    );
    assert_refuses(&text, "", &["--matches"]);
    assert_reads(&text, "--matches last", "julia -t {t} a: 1=8 2=4.5 4=2.5");
}

#[test]
fn gnu_time_skips_a_killed_command() {
    let run =
        "Command being timed: \"a -j {p}\"\nElapsed (wall clock) time (h:mm:ss or m:ss): 0:0{t}\n";
    let killed = run.replace("{p}", "8").replace("{t}", "1");
    let text = format!("Command terminated by signal 9\n{killed}{}", make_sweep(run));
    assert!(notes(&assert_reads(&text, "", "a -j {j}: 1=8 2=4.5 4=2.5")).contains("a failed run"));
}

#[test]
fn table_takes_precedence_over_the_timer_around_its_program() {
    assert_reads("threads time\n1 8\n2 4\n\nreal 0m12.0s\nuser 0m16.0s\n", "", "file: 1=8 2=4");
}

#[test]
fn whole_seconds_keep_their_resolution() {
    let log = |(p, t)| format!("nProcs : {p}\nExecutionTime = 1.46 s  ClockTime = {t} s\nEnd\n");
    let run = assert_reads(&[(1, 10), (8, 1)].map(log).concat(), "", "file: 1=10 8=1");
    assert_eq!([0, 1].map(|block| run.blocks[block].resolutions[1]), [0.1, 1.0]);
}
