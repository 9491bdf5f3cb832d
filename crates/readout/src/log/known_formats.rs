//! The patterns for the logs of known programs and timers.

use record::{Several, TimeUnit::Seconds};

use crate::{
    Pattern,
    Quantity::{self, Rate, Time},
};

/// A column's name, its pattern, and its value in a run where nothing matches.
type FieldPatterns = &'static [[&'static str; 3]];

#[derive(Debug)]
pub struct LogFormat {
    pub name: &'static str,
    /// A log has this format if it contains the signature and a match of `measurement`.
    pub signature: &'static str,
    pub quantity: Quantity,
    pub measurement: &'static str,
    /// A run may print several measurements. Otherwise each one is a run.
    pub is_aggregated: bool,
    /// The default of `--matches`.
    pub aggregation: Option<Several>,
    /// The fields printed before a run's measurement or on its line.
    pub before: FieldPatterns,
    /// The fields printed after it or on its line.
    pub after: FieldPatterns,
    /// The first field of `after` is printed multiplied by the second.
    pub has_total_count: bool,
    /// A benchmarking tool wrote it, so its names identify all parameters.
    pub is_from_tool: bool,
    /// It times another program, whose own output takes precedence.
    pub is_timer: bool,
}

impl LogFormat {
    pub(super) fn is_match(&self, text: &str) -> bool {
        let is_printed = |pattern: Pattern| pattern.matches(text.as_bytes()).next().is_some();
        text.contains(self.signature) && Pattern::new(self.measurement).is_ok_and(is_printed)
    }

    /// Of logs in several formats, those with the lowest value hold the runs.
    pub fn get_precedence(&self) -> usize {
        LOG_FORMATS.iter().position(|known| known.name == self.name).unwrap_or(0)
    }
}

pub const DEFAULT: LogFormat = LogFormat {
    name: "a log, by patterns",
    signature: "",
    quantity: Time(Seconds),
    measurement: "",
    is_aggregated: false,
    aggregation: None,
    before: &[],
    after: &[],
    has_total_count: false,
    is_from_tool: false,
    is_timer: false,
};
const TIMER: LogFormat = LogFormat {
    before: &[["command", r"^(?:[^$\n]*\$|shell>) (.*(?:time|julia) .*)", ""]],
    is_timer: true,
    ..DEFAULT
};

/// In order of precedence.
pub const LOG_FORMATS: &[LogFormat] = &[
    LogFormat {
        name: "a log of GROMACS",
        signature: "(ns/day)",
        quantity: Rate,
        measurement: r"^Performance: +(\S+)",
        before: &[
            ["ranks", r"^Using (\d+) MPI", "1"],
            ["threads", r"^Using (\d+(?: - \d+)?) OpenMP threads?(?: per \w+ \w+)? *$", "1"],
            ["size", r"There are: (\d+) Atoms", ""],
            ["devices", r"(\d+) GPUs? \S*selected", "0"],
            ["-nb", r"mdrun.* (-nb \w+)", "-nb auto"],
            ["-pme", r"mdrun.* (-pme \w+)", "-pme auto"],
            ["-bonded", r"mdrun.* (-bonded \w+)", "-bonded auto"],
            ["-update", r"mdrun.* (-update \w+)", "-update auto"],
            ["-dlb", r"mdrun.* (-dlb \w+)", "-dlb auto"],
            ["-pin", r"mdrun.* (-pin \w+)", "-pin auto"],
            ["-tunepme", r"mdrun.* (-notunepme)", "-tunepme"],
        ],
        ..DEFAULT
    },
    LogFormat {
        name: "a log of LAMMPS",
        signature: "Loop time of ",
        measurement: r"^Loop time of (\S+) .* for [1-9]",
        after: &[
            ["ranks", r"^Loop time of \S+ on (\d+) procs", ""],
            ["threads", r" MPI(?: tasks)? x (\d+) OpenMP", "1"],
            ["name", r"^Loop time of .* for (\d+ steps)", ""],
            ["size", r"^Loop time of .* with (\d+) atoms", ""],
        ],
        has_total_count: true,
        ..DEFAULT
    },
    LogFormat {
        name: "a log of NAMD",
        signature: "Info: NAMD ",
        measurement: r"^WallClock: (\S+)",
        before: &[
            ["processors", r"^Info: Running on (\d+) processors", ""],
            ["size", r"^Info: (\d+) ATOMS *$", ""],
            ["steps", r"^Info: NUMBER OF STEPS +(\d+)", ""],
        ],
        ..DEFAULT
    },
    LogFormat {
        name: "a log of OpenFOAM",
        signature: "  ClockTime = ",
        measurement: r"ClockTime = (\S+)",
        is_aggregated: true,
        aggregation: Some(Several::Last),
        before: &[
            ["ranks", r"^nProcs *: *(\d+)", "1"],
            ["program", r"^Exec *: *(?:\S*/)?(\w+)", ""],
        ],
        after: &[["status", r"^(End) *$", "aborted"]],
        ..DEFAULT
    },
    LogFormat {
        name: "a log of HPL",
        signature: "    NB     P     Q  ",
        quantity: Rate,
        measurement: r"^W[RC]\w+(?: +\S+){5} +(\S+)",
        after: &[
            ["ranks", r"^W[RC]\w+ +\d+ +\d+ +(\d+ +\d+)", ""],
            ["size", r"^W[RC]\w+ +(\d+)", ""],
            ["NB", r"^W[RC]\w+ +\d+ +(\d+)", ""],
            ["variant", r"^(W[RC]\w+) +\d", ""],
            ["status", r"\.\.\. (FAILED)", ""],
        ],
        ..DEFAULT
    },
    LogFormat {
        name: "a log of the NAS Parallel Benchmarks",
        signature: "Mop/s total",
        measurement: r"Time in seconds *= *(\S+)",
        before: &[
            ["benchmark", r"(\S+) Benchmark Completed", ""],
            ["case", r"^ *Class *= *(\S+)", ""],
        ],
        after: &[
            ["threads", r"^ *Total threads *= *(\d+)", ""],
            ["ranks", r"^ *Total processes *= *(\d+)", "1"],
            ["status", r"Verification *= *(\S+)", ""],
        ],
        has_total_count: true,
        ..DEFAULT
    },
    LogFormat {
        name: "criterion's output",
        signature: "time:   [",
        measurement: r"time:   \[\S+ \S+ (\S+ \S*s) ",
        before: &[["command", r"^(\S.*?)\s+time:   \[\S+ \S*s ", ""]],
        is_from_tool: true,
        ..DEFAULT
    },
    LogFormat {
        name: "the output of BenchmarkTools.jl",
        signature: "BenchmarkTools.Trial",
        measurement: r"(?:median time|Time  \(median\)): +(\S+)",
        ..TIMER
    },
    LogFormat {
        name: "the output of Julia's @time",
        signature: " allocations: ",
        measurement: r"^ *(\S+) seconds(?: \(.*\))?$",
        is_aggregated: true,
        ..TIMER
    },
    LogFormat {
        name: "the output of perf stat",
        signature: " seconds time elapsed",
        measurement: r"^ *(\S+)(?: \+- \S+)? seconds time elapsed",
        before: &[["command", r"Performance counter stats for '(.*)'", ""]],
        ..TIMER
    },
    LogFormat {
        name: "the output of GNU time",
        signature: "lapsed ",
        measurement: r"\(h:mm:ss or m:ss\): (\S+)|system ([\d:.]+)elapsed ",
        before: &[
            ["command", r#"Command being timed: "(.*)"|^[^$\n]*\$ (.*time .*)"#, ""],
            ["exit status", r"Command (?:terminated by signal|exited with .* status) (\d+)", "0"],
        ],
        ..TIMER
    },
    LogFormat {
        name: "the output of the shell's time",
        signature: "\nuser",
        measurement: r"^real[ \t]+(\d\S*)\s+user[ \t]",
        ..TIMER
    },
];
