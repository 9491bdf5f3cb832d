//! What the usual column names mean.

use readout::parse_time_unit;
use record::TimeUnit;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Count(Count),
    Size,
    Series,
    Time(Preference),
    Throughput,
    Speedup,
    /// A standard deviation.
    Stddev,
    /// The time of a separate serial program.
    Baseline,
    Repetition,
    /// The number of the rank or thread that a row is about.
    WorkerIndex,
    /// One unit in a value's last printed digit, as a fraction of the value.
    Resolution,
    /// Derived values and remarks.
    Irrelevant,
    Unknown,
}

impl Kind {
    pub fn is_count(self) -> bool {
        matches!(self, Self::Count(_))
    }

    pub fn is_measurement(self) -> bool {
        matches!(self, Self::Time(_) | Self::Throughput | Self::Speedup)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Count {
    Threads,
    Ranks,
    /// All processors, whether they are threads or ranks.
    Total,
    Nodes,
    RanksPerNode,
    Load,
}

/// Which of several time columns is taken: the first of these that the table has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Preference {
    Whole,
    Median,
    Mean,
    /// Such as `solver time`.
    Named,
    Minimum,
    /// CPU time is summed over threads, so it is never taken unasked.
    Cpu,
}

/// What a row such as `Mean` holds. Of the first three, the earliest best stands for the runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Summary {
    Median,
    Mean,
    Minimum,
    /// A total, a maximum or a warm-up.
    Other,
    /// No time that was taken, such as a spread or a speedup.
    Derived,
}

const SUMMARIES: [(Summary, &str); 5] = [
    (Summary::Derived, "speedup efficiency stdev stddev std sd sem dev deviation variance ideal"),
    (Summary::Median, "median"),
    (Summary::Mean, "mean avg average geomean"),
    (Summary::Minimum, "min minimum best"),
    (Summary::Other, "total subtotal sum max maximum worst warmup"),
];
const FAILURES: &str = "fail failed failure error timeout out cancelled canceled killed aborted \
    crash crashed oom preempted running pending deadline unsuccessful";
const COUNTS: [(Count, &str); 6] = [
    (Count::Threads, "thread thr thd th nt j threadcount pthread goroutine omp ntomp openmp"),
    (Count::Ranks, "rank np proc process task pe mpi ntmpi"),
    (Count::Total, "p core cpu processor worker job gpu parallelism gomaxprocs"),
    (Count::Nodes, "node machine"),
    (Count::RanksPerNode, "ppn"),
    (Count::Load, "load user client concurrency connection session vu vuser"),
];
const FILLERS: &str = "n num number no nr nb of count used parameter param active concurrent \
    alloc allocated req requested";
const SIZES: &str = "n size length len element problemsize gridsize matrixsize inputsize dim dimension particle atom body \
    bodie cell point unknown dof grid resolution vertice item";
const SERIES: &str = "series name benchmark bench test testcase case kernel impl implementation \
    algorithm algo alg method version variant program app application command label config \
    configuration mode scaling region workload type schedule strategy backend dataset";
const REPETITIONS: &str = "run rep repeat repetition replicate trial sample attempt round try \
    index idx id seed unnamed measurement jobid";
const SPREADS: &str = "stdev stddev std sd deviation dev sigma";
const ASIDES: &str = "efficiency eff sem err error variance var ci cv iqr max maximum ratio \
    relative percent pct timestamp date datetime start end memory mem rss note comment remark host \
    hostname residual checksum overhead ideal expected predicted theoretical fraction karp util \
    utilization miss hit cost status limit thres target amdahl gustafson submit unix epoch";
const RATES: &str = "throughput tput thrpt rate bandwidth bw tps qps rps fps iops ops mops gops \
    mlups glups mips mbps gbps teps gteps mteps";
const TIMES: &str = "time timing runtime walltime wallclock wall wtime elapsed duration latency \
    real realtime took makespan exectime cputime t tp tpar ts tseq tserial";
const WHOLE: &str = "total overall execution exec run running clock parallel par in taken p";
pub const SERIAL: &str = "serial sequential seq baseline ts tseq tserial";

/// The lower-case words of a name, split also at humps and between letters and digits.
pub fn split_words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let (mut before, mut run) = (' ', 0);
    for c in name.chars().take(200) {
        // A hump needs two letters before it, which keeps `mS` and `kB` whole.
        let hump = run > 1 && before.is_lowercase() && c.is_uppercase();
        if hump || before.is_numeric() != c.is_numeric() {
            spaced.push(' ');
        }
        match c {
            '/' => spaced.push_str(" per "),
            '%' => spaced.push_str(" percent "),
            _ if c.is_alphanumeric() => spaced.extend(c.to_lowercase()),
            _ => spaced.push(' '),
        }
        (before, run) = (c, if c.is_alphabetic() { run + 1 } else { 0 });
    }
    spaced.replace("speed up", "speedup").split_whitespace().map(str::to_owned).collect()
}

/// Whether `word` or its singular is among the words of `list`.
fn is_listed(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| {
        word.strip_prefix(known).is_some_and(|ending| match ending {
            "s" | "es" => known.len() > 1,
            _ => ending.is_empty(),
        })
    })
}

fn any_listed(words: &[String], list: &str) -> bool {
    words.iter().any(|word| is_listed(word, list))
}

pub fn mentions(text: &str, list: &str) -> bool {
    any_listed(&split_words(text), list)
}

fn parse_count_word(word: &str) -> Option<Count> {
    let mut stems = ["", "num", "n", "alloc", "req"].iter().filter_map(|n| word.strip_prefix(n));
    stems
        .find_map(|stem| COUNTS.iter().find(|(_, list)| is_listed(stem, list)))
        .map(|found| found.0)
}

/// The kind of count that all of `words` name together.
fn parse_count_name(words: &[String]) -> Option<Count> {
    let mut parts = words.split(|word| word == "per");
    let (what, per) = (parts.next()?, parts.next());
    let kinds = what.iter().filter(|word| !is_listed(word, FILLERS) && *word != "total");
    let kind = *kinds.map(|word| parse_count_word(word)).collect::<Option<Vec<_>>>()?.last()?;
    match per.map(parse_count_name) {
        None if any_listed(what, "total") && kind == Count::Threads => Some(Count::Total),
        None => Some(kind),
        Some(Some(Count::Nodes)) if kind != Count::Threads => Some(Count::RanksPerNode),
        Some(Some(_)) => Some(Count::Threads),
        Some(None) => None,
    }
}

/// The count that a header such as `time np=4` or `4 threads` speaks of.
pub fn find_count(name: &str) -> Option<Count> {
    split_words(name).iter().rev().find_map(|word| parse_count_word(word))
}

/// Whether text beside a number, such as `np=`, makes it a count.
pub fn is_count_label(text: &str) -> bool {
    let words = split_words(text);
    !text.contains([',', ';', '\t', '|'])
        && (parse_count_name(&words).is_some()
            || matches!(&words[..], [word] if is_listed(word, "n t")))
}

pub fn mentions_size(name: &str) -> bool {
    mentions(name, SIZES)
}

pub fn is_rate(name: &str) -> bool {
    let words = split_words(name);
    let per_time = words.windows(3).any(|three| {
        // `time/s` and `t / ms` are the SI way to give a time's unit.
        let period = parse_time_unit(&three[2]).is_some() || three[2] == "day";
        three[1] == "per" && period && !is_listed(&three[0], TIMES)
    });
    let per_op = words.windows(2).any(|two| two[0] == "per" && is_listed(&two[1], "op"));
    let flops = words.iter().any(|word| word.ends_with("flops"));
    per_time || flops || name.starts_with("/s") || (any_listed(&words, RATES) && !per_op)
}

/// The other words of a name that speaks of the serial program, such as `fill` in `fill_serial`.
pub fn strip_serial_words(text: &str) -> Option<Vec<String>> {
    let mut words = split_words(text);
    let is_serial = any_listed(&words, SERIAL);
    words.retain(|word| !is_listed(word, SERIAL) && !is_listed(word, "version code program cpu"));
    is_serial.then_some(words)
}

pub fn is_serial(text: &str) -> bool {
    strip_serial_words(text).is_some_and(|words| words.is_empty())
}

/// The kind of a column that is named like a count but contains 0. In the singular it is an index.
pub fn classify_zero_based(name: &str, count: Count) -> Kind {
    let words = split_words(name);
    match words.last().map(String::as_str) {
        _ if any_listed(&words, FILLERS) => Kind::Count(count),
        Some("rank" | "thread" | "worker" | "process") => Kind::WorkerIndex,
        Some("node" | "cpu" | "core" | "job" | "task") => Kind::Unknown,
        _ => Kind::Count(count),
    }
}

/// The kind of summary that a row's name, such as `Std. dev. (s)` or `Grand total`, stands for.
pub fn find_summary(name: &str) -> Option<Summary> {
    let mut words = split_words(name);
    words.retain(|word| word != "min" || find_unit(name) != Some(TimeUnit::Minutes));
    let is_filler = |word: &str| {
        is_listed(word, "grand overall standard st geometric parallel time of all run percent")
            || parse_time_unit(word).is_some()
    };
    let fits =
        |word: &String| is_filler(word) || SUMMARIES.iter().any(|(_, of)| is_listed(word, of));
    // `Speedup gcc` is derived too, but `std sort` is a program.
    let is_ratio = words.len() <= 2 && any_listed(&words, "speedup efficiency stdev stddev");
    let (kind, _) = SUMMARIES.iter().find(|(_, list)| any_listed(&words, list))?;
    (is_ratio || words.iter().all(fits)).then_some(*kind)
}

/// Whether a job's state, such as Slurm's `OUT_OF_MEMORY`, says that it did not run to its end.
pub fn is_failure(state: &str) -> bool {
    mentions(state, FAILURES) && !mentions(state, "no")
}

/// The unit in a header such as `Time (ms)` or `wall_s`.
pub fn find_unit(name: &str) -> Option<TimeUnit> {
    let words = split_words(name);
    let bracketed =
        ["(min)", "[min]", "/min", "in min"].iter().any(|form| name.to_lowercase().contains(form));
    // Without brackets, `min` is as likely the minimum.
    let units = words.iter().rev().filter(|word| *word != "min");
    let unit = units.filter_map(|word| parse_time_unit(word)).next();
    unit.or(bracketed.then_some(TimeUnit::Minutes))
}

pub fn classify(name: &str) -> Kind {
    // A corner cell such as `threads\size` names the rows first.
    let name = name.split('\\').next().unwrap_or(name);
    let mut words = split_words(name);
    // In `n_runs` and `n_steps`, n is no size of its own.
    if matches!(&words[..], [n, of, ..] if n == "n" && (of.ends_with('s') || is_listed(of, "run iter")))
    {
        words.remove(0);
    }
    let has = |list| any_listed(&words, list);
    let per_processor =
        words.windows(2).any(|two| two[0] == "per" && parse_count_word(&two[1]).is_some());
    let statistic = "mean avg average median min minimum best total";
    let is_statistic = !words.is_empty() && words.iter().all(|word| is_listed(word, statistic));
    if let Some(count) = parse_count_name(&words) {
        Kind::Count(count)
    } else if has(ASIDES) || (has("core cpu node") && has("hour")) {
        Kind::Irrelevant
    } else if has("speedup") || ["S", "Sp", "S_p", "S(p)", "S(n)"].contains(&name) {
        if has(SPREADS) { Kind::Irrelevant } else { Kind::Speedup }
    } else if has(SPREADS) {
        Kind::Stddev
    } else if is_rate(name) {
        if per_processor || has("ref reference") { Kind::Irrelevant } else { Kind::Throughput }
    } else if has("step") && has("time") && !has("per") {
        Kind::Unknown
    } else if has(TIMES) || find_unit(name).is_some() || is_statistic || is_serial(name) {
        classify_time(name, &words)
    } else if has(SIZES) && !has("block chunk tile batch cache") {
        if has("comm world team pool") { Kind::Count(Count::Total) } else { Kind::Size }
    } else if has(SERIES) {
        Kind::Series
    } else if has(REPETITIONS)
        || ["", "iteration", "iter", "itr"].contains(&words.concat().as_str())
    {
        Kind::Repetition
    } else {
        Kind::Unknown
    }
}

fn classify_time(name: &str, words: &[String]) -> Kind {
    let has = |list| any_listed(words, list);
    let minimum = has("minimum best") || (has("min") && find_unit(name) != Some(TimeUnit::Minutes));
    let is_plain = |word: &String| {
        [TIMES, WHOLE, "per mean avg average median"].iter().any(|list| is_listed(word, list))
            || parse_time_unit(word).is_some()
    };
    match () {
        () if has(SERIAL) && minimum => Kind::Irrelevant,
        () if has(SERIAL) => Kind::Baseline,
        () if has("cpu cputime user sys system") => Kind::Time(Preference::Cpu),
        () if minimum => Kind::Time(Preference::Minimum),
        () if !words.iter().all(is_plain) => Kind::Time(Preference::Named),
        () if has("median") => Kind::Time(Preference::Median),
        () if has("mean avg average") => Kind::Time(Preference::Mean),
        () => Kind::Time(Preference::Whole),
    }
}

/// The role of a tool's parameter or of a number in a name, which is never a measurement.
pub fn classify_parameter(name: &str) -> Kind {
    match classify(name) {
        _ if name.eq_ignore_ascii_case("t") => Kind::Count(Count::Threads),
        kind @ (Kind::Count(_) | Kind::Size | Kind::Repetition) => kind,
        _ => Kind::Unknown,
    }
}
