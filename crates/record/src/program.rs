//! A user's program: how to run it, and what one execution showed.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Sampling, Side, is_default, named_enum};

/// Stands for text of the user's that a run folder leaves out.
pub const HIDDEN: &str = "…";

/// A user's program and how to run it, with placeholders unfilled. Any text in it may be a secret,
/// so a run folder holds an outline, with [`HIDDEN`] for what is not known to be harmless.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Command {
    /// The program and its arguments.
    pub arguments: Vec<String>,
    /// The same for the best serial program, if it is another.
    pub baseline: Option<Vec<String>>,
    /// Listed variables only, since the rest may hold secrets.
    pub environment: BTreeMap<String, String>,
    /// A regular expression whose group is the program's own time, or its rate.
    pub timer: Option<String>,
    pub timer_is_rate: bool,
    /// The same for the work that it did, such as nodes or conflicts.
    pub work_from: Option<String>,
    /// Of a printed time that names none.
    pub time_unit: TimeUnit,
    pub several: Option<Several>,
    /// Exit statuses that mean success; empty for 0 alone.
    pub accepted_statuses: Vec<u8>,
    /// A shell command that runs once for each text that its placeholders give it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setup_once: Option<String>,
    /// Shell commands: whenever that text changes, before every execution, and after it.
    pub setup: Option<String>,
    pub prepare: Option<String>,
    pub check: Option<String>,
    pub stdin: Option<String>,
    pub timeout_seconds: Option<f64>,
    /// The `copies` control may run without confinement.
    #[serde(skip_serializing_if = "is_default")]
    pub allows_copies: bool,
    /// A hash of the executables and scripts, so that changed ones do not join earlier samples.
    pub fingerprint: Option<String>,
    /// This is an outline, which cannot be run.
    pub is_outline: bool,
    /// The whole command, for its owner. It also proves who stored the command.
    pub sealed: Option<Sealed>,
}

/// A command that is encrypted with a key which never enters a run folder. Both are hexadecimal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sealed {
    /// Tells keys apart. Under one key, equal commands have equal texts.
    pub key_id: String,
    pub text: String,
}

impl Command {
    pub fn arguments_of(&self, side: Side) -> &[String] {
        match &self.baseline {
            Some(baseline) if side == Side::Baseline => baseline,
            _ => &self.arguments,
        }
    }

    pub fn has_setup(&self) -> bool {
        self.setup.is_some() || self.setup_once.is_some()
    }

    /// Whether nothing shows that the two differ. Hidden text compares only under one key.
    pub fn is_like(&self, other: &Self) -> bool {
        let outline = |command: &Self| Self { sealed: None, ..command.clone() };
        let mut seals = self.sealed.iter().zip(&other.sealed);
        outline(self) == outline(other) && seals.all(|(a, b)| a.key_id != b.key_id || a == b)
    }
}

/// Arguments as one would type them, with quotes where a shell would need them.
pub fn command_line(arguments: &[String]) -> String {
    let typed = |argument: &String| {
        let plain = |c: char| c.is_alphanumeric() || "{}-_=+:,./@%…".contains(c);
        match !argument.is_empty() && argument.chars().all(plain) {
            true => argument.clone(),
            false => format!("'{}'", argument.replace('\'', r"'\''")),
        }
    };
    arguments.iter().map(typed).collect::<Vec<_>>().join(" ")
}

named_enum! {
    #[derive(Default)]
    TimeUnit {
        #[default]
        Seconds = "s",
        Milliseconds = "ms",
        Microseconds = "us",
        Nanoseconds = "ns",
        Minutes = "min",
        Hours = "h",
    }
}

named_enum! {
    /// Which figure counts where a pattern matches several times in one output.
    Several {
        Sum = "sum",
        Mean = "mean",
        /// The longest time, or the lowest rate.
        Slowest = "slowest",
        First = "first",
        Last = "last",
    }
}

impl TimeUnit {
    /// Divides for the small units, so that 12 ms is exactly the float 0.012.
    pub fn to_seconds(self, value: f64) -> f64 {
        match self {
            Self::Minutes => value * 60.0,
            Self::Hours => value * 3600.0,
            _ => value / 1e3_f64.powi(self as i32),
        }
    }
}

/// What one execution of a user's program consumed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ProgramUse {
    pub wall_seconds: f64,
    /// Absent where a daemon started the ranks, as under `srun`.
    pub cpu_seconds: Option<f64>,
    /// The kernel's part of `cpu_seconds`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system_seconds: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub page_faults: u64,
    /// Times that a thread went to sleep.
    #[serde(skip_serializing_if = "is_default")]
    pub sleeps: u64,
    /// The most by which other processes delayed it; 0 if that is below the limit for discarding.
    #[serde(skip_serializing_if = "is_default")]
    pub delay_seconds: f64,
    /// Only in a `sampled` block.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampling: Option<Sampling>,
    /// Of the largest process. Absent below superlin's own size, which a child inherits as a floor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peak_bytes: Option<u64>,
    /// The size that it was given, where weak scaling makes that differ from the cell's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    /// Output that had to be read while the program ran.
    #[serde(skip_serializing_if = "is_default")]
    pub drained_bytes: u64,
    /// It ended while processes that it had started still ran.
    #[serde(skip_serializing_if = "is_default")]
    pub left_running: bool,
    /// How long such processes went on, until they ended or were ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outlived: Option<Outlived>,
    /// The worth of the last digit of the printed figure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolution_seconds: Option<f64>,
    /// The team's output against the baseline's, once a gain has led to comparing them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<Answer>,
    /// This baseline was taken for another team of the same size, perhaps on another CPU.
    #[serde(skip_serializing_if = "is_default")]
    pub reused: bool,
    /// From an untimed execution just like this one; only in a cell's first block.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
}

/// Of processes that were still running when the program ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Outlived {
    pub seconds: f64,
    /// Over their whole lives.
    pub cpu_seconds: f64,
}

/// What untimed executions of the two sides put out, but for times and counts of threads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", tag = "kind")]
pub enum Answer {
    Same,
    /// At this line, from 1, of the baseline's stdout followed by its files in `{tmp}`.
    Differs {
        line: usize,
    },
    OtherStatus {
        baseline: u8,
        team: u8,
    },
}

/// An execution's threads on this node, as /proc showed them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Profile {
    pub seconds: f64,
    /// By the clock that the speedup uses. Absent if it was suspended.
    pub timed_seconds: Option<f64>,
    pub cpu_seconds: Option<f64>,
    /// The kernel's part of its CPU time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system_seconds: Option<f64>,
    /// It waited for a disk, as a first execution may.
    pub read_disk: bool,
    /// Only in format 2, which used it to decide whether copies could run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wrote_disk: Option<bool>,
    /// Pinning showed no loss of parallelism, so the timed executions after it got `OMP_PROC_BIND=true`.
    pub led_to_pinning: bool,
    /// The mean number of runnable threads in equal steps of time; empty if it was too short.
    pub runnable: Vec<f64>,
    /// Of all processes together.
    pub peak_bytes: Option<u64>,
    /// The CPUs that its working threads were allowed.
    pub cpus: Vec<u32>,
    /// The same for each rank.
    pub rank_cpus: Vec<Vec<u32>>,
    /// The ranks were no descendants of the launcher, so their CPU time is unknown.
    pub detached: bool,
}
