//! What each law and its options mean, and why one has no value.

use scaling::laws::{Domain, Law, LawError, Undefined};

pub struct LawHelp {
    law: &'static str,
    pub about: &'static str,
    pub formula: &'static str,
    /// Those that are not in `SHARED_OPTIONS`.
    options: &'static [(&'static str, &'static str)],
}

const SHARED_OPTIONS: &[(&str, &str)] = &[
    ("serial", "Serial fraction of the work"),
    ("size", "The size on one processor"),
    ("work-exponent", "The work grows as n^w"),
    ("parallel", "Parallel fraction of each level, the outermost first; give --threads as 4x2"),
];

const LAWS: &[LawHelp] = &[
    LawHelp {
        law: "speedup",
        about: "Speedup, efficiency and overhead from two times",
        formula: "S = k T(1)/T(p); overhead T_o = p T(p) - k T(1); E = 1/(1 + T_o/(k T(1)))",
        options: &[
            (
                "baseline",
                "Time of the best serial algorithm (absolute speedup), or of the parallel one on one \
             processor (relative speedup)",
            ),
            ("time", "Time on p processors"),
            ("scale", "Parallel run's work over the baseline's"),
        ],
    },
    LawHelp {
        law: "amdahl",
        about: "A fixed problem with a serial part",
        formula: "S = 1/(f + (1-f)/p), at most 1/f",
        options: &[],
    },
    LawHelp {
        law: "gustafson",
        about: "The parallel work grows with the processors (scale-up)",
        formula: "S = f + (1-f) p",
        options: &[],
    },
    LawHelp {
        law: "weak-scaling",
        about: "The parallel work grows as p^a: a = 0 is Amdahl, a = 1 Gustafson",
        formula: "S = (f + (1-f) p^a)/(f + (1-f) p^(a-1)); counting only parallel work, p^a on top",
        options: &[("exponent", "Growth of the parallel work")],
    },
    LawHelp {
        law: "karp-flatt",
        about: "The serial fraction that a measured speedup implies",
        formula: "e = (1/S - 1/p)/(1 - 1/p), negative exactly when S > p; scaled, S = k T(1,1)/T(p,k)",
        options: &[
            ("speedup", "The measured ratio of times"),
            ("scale", "Parallel run's work over the baseline's"),
        ],
    },
    LawHelp {
        law: "limited-parallelism",
        about: "Amdahl's law where only so many processors can be kept busy",
        formula: "T = T_s + T_p/min(p, p_max)",
        options: &[("limit", "Most processors that have work")],
    },
    LawHelp {
        law: "profile",
        about: "Speedup and its bound from a parallelism profile",
        formula: "A = T(1)/T(inf); S <= min(A, Amdahl)",
        options: &[
            ("degrees", "Busy processors in each phase"),
            ("durations", "Each phase's time on unlimited processors"),
        ],
    },
    LawHelp {
        law: "communication",
        about: "Work, a serial part, and messages that cost latency and bandwidth",
        formula: "T = W/p + T_s + k0 p^a latency + k1 p^b/bandwidth; S = (W + T_s)/T",
        options: &[
            ("work", "Time of the parallel part on one processor"),
            ("serial-time", "Time of the serial part"),
            ("messages", "Messages that a processor sends"),
            ("latency", "Time that one message takes"),
            ("latency-exponent", "Growth of the messages with p"),
            ("bytes", "Bytes that a processor sends"),
            ("bandwidth", "Bytes in a unit of time"),
            ("bandwidth-exponent", "Growth of the bytes with p"),
        ],
    },
    LawHelp {
        law: "granularity",
        about: "m tasks that all talk to each other, spread over p processors",
        formula: "T = R m/p + (C/2) m^2 (1 - 1/p); spreading pays off when R/C > m/2",
        options: &[
            ("tasks", "Threads of the program"),
            ("run", "Computing time of one task"),
            ("cost", "Time of one exchange between processors"),
        ],
    },
    LawHelp {
        law: "isoefficiency",
        about: "The work that holds an efficiency as p grows",
        formula: "w = E/(1-E) T_o/t_c, with the overhead T_o = c p^a (log2 p)^b",
        options: &[
            ("efficiency", "The efficiency to hold"),
            ("overhead", "Factor of the overhead of all processors"),
            ("exponent", "Power of p in the overhead"),
            ("log-exponent", "Power of log2 p in it"),
            ("unit-time", "Time of one unit of work"),
        ],
    },
    LawHelp {
        law: "iso-time",
        about: "The size that holds the time as p grows",
        formula: "n(p) = n (1/(f + (1-f)/p))^(1/w), where the serial part grows with the work",
        options: &[],
    },
    LawHelp {
        law: "iso-memory",
        about: "The size that holds the memory of each processor, and the time it then takes",
        formula: "n(p) = n p^(1/m); T(p)/T(1) = p^(w/m) (f + (1-f)/p)",
        options: &[("memory-exponent", "The memory grows as n^m")],
    },
    LawHelp {
        law: "e-amdahl",
        about: "Amdahl's law for nested levels, such as ranks x threads",
        formula: "s(i) = 1/(1 - F_i + F_i/(p_i s(i+1))), with s = 1 below the last level",
        options: &[],
    },
    LawHelp {
        law: "e-gustafson",
        about: "Gustafson's law for nested levels",
        formula: "s(i) = 1 - F_i + F_i p_i s(i+1), with s = 1 below the last level",
        options: &[],
    },
    LawHelp {
        law: "queues",
        about: "Response time of k separate queues, one shared queue, and one k times faster processor",
        formula: "1/(m - l); 1/m + ErlangC/(k (m - l)); 1/(k (m - l)); jobs = k l x response (Little)",
        options: &[
            ("arrivals", "Jobs that arrive in a unit of time, per processor"),
            ("service", "Jobs that one processor can finish in it"),
        ],
    },
    LawHelp {
        law: "multiprogramming",
        about: "Throughput of one job on p cores, p jobs on one core each, or a mix",
        formula: "jobs per T(1): p E; p/d; floor(p/c) c E_c/d. With d = 1, one job wins when E > 1",
        options: &[
            ("efficiency", "Efficiency of one job on all p cores"),
            ("slowdown", "How much jobs side by side slow down"),
            ("mix-cores", "Cores of each job in the mix"),
            ("mix-efficiency", "Efficiency of a job on those"),
        ],
    },
    LawHelp {
        law: "usl",
        about: "Gunther's universal scalability law: contention and coherency",
        formula: "S = p/(1 + sigma (p-1) + kappa p (p-1))",
        options: &[("sigma", "Contention; superlinear if negative"), ("kappa", "Coherency")],
    },
];

impl LawHelp {
    pub fn from_law(law: &Law) -> &'static Self {
        LAWS.iter().find(|help| help.law == law.name).expect("every law has help text")
    }

    pub fn option(&self, name: &str) -> &'static str {
        let found = self.options.iter().chain(SHARED_OPTIONS).find(|(own, _)| *own == name);
        found.expect("every option has its words").1
    }
}

/// What the vertical axis shows, by the first result on it.
pub(super) fn axis(law: &Law) -> &'static str {
    match law.plotted[0] {
        "serial" => "serial fraction",
        "separate" => "response time",
        "one_job" => "jobs per serial time",
        result => result,
    }
}

pub fn format_error(error: &LawError) -> String {
    match error {
        LawError::Missing(name) => format!("--{name} is missing; give it a value"),
        LawError::Outside { name, value, domain } => {
            let wanted = match domain {
                Domain::Fraction => "from 0 to 1, such as 0.05 or 5%",
                Domain::Positive => "above 0",
                Domain::NotNegative => "0 or more",
                Domain::AtLeastOne => "1 or more",
                Domain::Any => "a finite number",
                Domain::Processors => "from 1 to 10 million, with at least 1 at each level",
            };
            format!("--{name} is {value}; it must be {wanted}")
        }
        LawError::Undefined { processors, reason } => {
            let reason = match reason {
                Undefined::NotFinite(name) => &format!("{name} has no finite value"),
                Undefined::OneProcessor => "Karp-Flatt is 0/0; give --threads above 1",
                Undefined::UnequalLists => "--degrees and --durations need one number a phase each",
                Undefined::PerfectEfficiency => "no work is enough; give --efficiency below 1",
                Undefined::Overloaded => {
                    "the queues grow for ever; keep --arrivals below --service"
                }
                Undefined::FractionalProcessors => "a queue needs a whole number of processors",
                Undefined::NoPositiveTime => {
                    "the time is not positive; raise --sigma or --kappa, or lower --threads"
                }
                Undefined::TooManyLevels => {
                    "--threads has more levels than --parallel has fractions"
                }
            };
            format!("at p = {processors}, {reason}")
        }
    }
}
