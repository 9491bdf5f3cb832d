//! What is found about a user's program, as plain data.

use record::{Answer, Outlived, Profile, Side, named_enum};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Estimate, LossKind};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Program {
    /// Whether the cell's times and speedup are by the program's own timer.
    pub own_timer: bool,
    /// From the start of the process to its end.
    pub wall_speedup: Estimate,
    /// Only in a run with ranks.
    pub direction: Option<Direction>,
    /// The team's size under weak scaling; the cell's size is the baseline's.
    pub team_size: Option<u64>,
    /// The team ran as fast as the baseline, on as many cores.
    pub no_effect: bool,
    /// Some ranks' masks hold fewer cores than those ranks have threads.
    pub shares_cpus: bool,
    /// Its threads were allowed CPUs outside the layout, so it sets its own affinity.
    pub left_its_cpus: bool,
    /// Null unless a gain led to comparing the two sides' output.
    pub answer: Option<Answer>,
    pub flaws: Vec<Flaw>,
    /// Shares of the team's core time over the whole execution, the largest first. They sum to
    /// 1 - E by the wall clock, and a gain is negative.
    pub losses: Vec<LossPart>,
    /// The CPU time of a baseline beside p - 1 copies of itself, over that of one alone.
    pub copies_slowdown: Option<f64>,
    pub baseline: Usage,
    pub team: Usage,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LossPart {
    /// Several where they cannot be told apart.
    pub kinds: Vec<LossKind>,
    pub share: Estimate,
    /// The one that accounts for most of it.
    pub function: Option<String>,
    /// The time in which no thread runs accounts for more of it than any function.
    pub stalled: bool,
}

/// Core-seconds of one execution, with the kernel's time on the function's behalf.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Function {
    pub name: String,
    pub baseline_seconds: f64,
    pub team_seconds: f64,
    /// Of the other cores, because of it.
    pub waiting_seconds: f64,
    /// The baseline's time over the other two. Null where either side has too few samples.
    pub efficiency: Option<Estimate>,
}

named_enum! {
    Direction {
        /// More threads in one rank.
        Vertical = "vertical",
        /// More ranks of one thread.
        Horizontal = "horizontal",
        /// More of both.
        Diagonal = "diagonal",
    }
}

/// One side's mean execution.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    pub wall_seconds: f64,
    /// By the clock that the speedup uses.
    pub timed_seconds: f64,
    /// CPU time over wall time; null where the ranks' CPU time is unknown.
    pub cores_used: Option<f64>,
    pub peak_bytes: Option<u64>,
    /// The most by which other processes delayed it, where persistent load left no better samples.
    #[serde(default)]
    pub delay_seconds: f64,
    pub page_faults: f64,
    /// Times that a thread went to sleep.
    pub sleeps: f64,
    /// From one sampled execution: the threads at work, and not spinning, in equal steps of time.
    pub working: Vec<f64>,
    /// The mean number of runnable threads, spinning ones included.
    pub mean_parallelism: Option<f64>,
    /// From one untimed execution.
    pub profile: Option<Profile>,
    pub drained_bytes: u64,
    pub left_running: bool,
    /// Null if no process ever outlived the program.
    pub outlived: Option<Outlived>,
    pub slow: Slow,
}

impl Usage {
    pub fn delay_fraction(&self) -> f64 {
        self.delay_seconds / self.wall_seconds
    }
}

/// Times that only one in twenty of a side's timed executions exceeds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Slow {
    pub wall_seconds: f64,
    pub timed_seconds: f64,
    pub cpu_seconds: Option<f64>,
}

/// A way in which the timing may mislead.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Flaw {
    #[serde(flatten)]
    pub kind: FlawKind,
    /// Whether it leaves the cell without a label.
    pub withholds: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", tag = "code")]
pub enum FlawKind {
    /// The launcher ignores `{ranks}`.
    ExtraRanks {
        seen: usize,
        asked: u32,
    },
    /// Some ranks' masks hold fewer cores than those ranks have threads.
    SharedCores {
        ranks: u32,
        threads: u32,
        /// Of the first few ranks.
        masks: Vec<Vec<u32>>,
    },
    /// Every rank may run on the same cores.
    UnboundRanks,
    /// The team's `cpus` are hardware threads of fewer cores.
    SmtSiblings {
        cpus: Vec<u32>,
        cores: usize,
    },
    /// The team's `cpus` are cores of several kinds.
    MixedCores {
        cpus: Vec<u32>,
    },
    ExtraCores {
        cores: f64,
    },
    LeftLayout,
    WideBaseline {
        cores: f64,
    },
    CrowdedBaseline {
        threads: f64,
    },
    /// Other processes delayed the executions of `side` by up to this fraction of their time.
    BackgroundLoad {
        side: Side,
        fraction: f64,
    },
    /// Processes still ran when the program ended.
    Outlived {
        side: Side,
        seconds: f64,
        were_ended: bool,
    },
    /// The first execution took far longer than any other.
    Cached {
        side: Side,
        first_seconds: f64,
        later_seconds: f64,
    },
    OtherOutput {
        line: usize,
    },
    OtherStatus {
        baseline: u8,
        team: u8,
    },
    /// The timer gave more than the execution took.
    LongTimer {
        timed_seconds: f64,
        wall_seconds: f64,
    },
    /// The timer agrees with the wall clock only if it is read as CPU time.
    CpuTimer,
    /// The timer's speedup is at odds with the wall clock's.
    ClocksDisagree {
        timer: f64,
        wall: f64,
    },
    /// The timer covers the baseline's execution, and less of the team's.
    UntimedWork {
        seconds: f64,
    },
    CoarseTimer {
        share: f64,
    },
    /// The team gained, but on one core.
    SerialGain {
        cores: f64,
    },
    NoEffect {
        cores: f64,
    },
    /// The team was as fast as one of its ranks would be.
    RanksNoEffect {
        ranks: u32,
    },
    ShortExecution {
        seconds: f64,
    },
    Flood {
        bytes: u64,
    },
}
