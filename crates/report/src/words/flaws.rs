//! Each flaw of a program's timing as a sentence, with its remedy.

use analysis::program::FlawKind;
use record::{Side, units};

use crate::text;

const OWN_PINNING: &str = "turn its own pinning off (GOMP_CPU_AFFINITY, KMP_AFFINITY), or if it is a launcher use --ranks and let it bind";
const BINDING: &str = "give Open MPI `--map-by slot:PE={threads}` and no `--bind-to none`, MPICH `-bind-to core:{threads}`, or srun `-c {threads} --hint=nomultithread`";
const CHECK: &str = "mend the program, or give a --check that accepts both answers";

fn who(side: Side) -> &'static str {
    if side == Side::Baseline { "the baseline" } else { "the program" }
}

/// What was found, and the remedy.
pub fn sentence(kind: &FlawKind) -> (String, &'static str) {
    let time = units::seconds;
    match *kind {
        FlawKind::ExtraRanks { seen, asked } => {
            (format!("{seen} ranks ran, not {asked}"), "give the launcher `-n {ranks}`")
        }
        FlawKind::SharedCores { ranks, threads, ref masks } => (
            format!("{ranks} x {threads} threads share cores, as the ranks' masks are {masks:?}"),
            BINDING,
        ),
        FlawKind::UnboundRanks => {
            ("the ranks are not bound, so they may move between cores".into(), BINDING)
        }
        FlawKind::SmtSiblings { ref cpus, cores } => (
            format!(
                "CPUs {} are SMT siblings on {}, so the hardware may explain any loss of efficiency",
                text::cpu_list(cpus),
                text::count(cores, "core")
            ),
            "to judge the program's scaling, give each thread a core of its own",
        ),
        FlawKind::MixedCores { ref cpus } => (
            format!(
                "CPUs {} are cores of different speeds, so the hardware may explain any loss of efficiency",
                text::cpu_list(cpus)
            ),
            "to judge the program's scaling, use no more threads than there are cores of one kind",
        ),
        FlawKind::ExtraCores { cores } => {
            (format!("the program used {cores:.2} cores"), OWN_PINNING)
        }
        FlawKind::LeftLayout => {
            ("the program moved to CPUs outside its layout".into(), OWN_PINNING)
        }
        FlawKind::WideBaseline { cores } => {
            (format!("the baseline used {cores:.2} cores"), OWN_PINNING)
        }
        FlawKind::CrowdedBaseline { threads } => (
            format!(
                "the baseline had {threads:.1} runnable threads on its one CPU, which may slow it"
            ),
            "pass the program {threads}, or name a serial one with --baseline",
        ),
        FlawKind::Outlived { side, seconds, were_ended } => (
            match were_ended {
                true => {
                    format!("{} left processes running, which were ended and not timed", who(side))
                }
                false => format!(
                    "{} left processes running for {}, which was not timed",
                    who(side),
                    time(seconds)
                ),
            },
            "make it wait for them",
        ),
        FlawKind::Cached { side, first_seconds, later_seconds } => (
            format!(
                "{} took {} at first and {} from then on, as if it had cached its result",
                who(side),
                time(first_seconds),
                time(later_seconds)
            ),
            "remove what it stores with --prepare or, if it only warms up, run it once in --setup",
        ),
        FlawKind::OtherOutput { line } => {
            (format!("the team's output differs from the baseline's at line {line}"), CHECK)
        }
        FlawKind::OtherStatus { baseline, team } => {
            (format!("the team's exit status is {team}, and the baseline's {baseline}"), CHECK)
        }
        FlawKind::LongTimer { timed_seconds, wall_seconds } => (
            format!(
                "the program's timer gave {} in an execution of {}, so it is CPU time, a rate or in another unit",
                time(timed_seconds),
                time(wall_seconds)
            ),
            "print elapsed time, or use --rate or --time-unit",
        ),
        FlawKind::CpuTimer => (
            "the program's timer seems to give CPU time, as C's clock() does".into(),
            "print elapsed time, or leave out --time",
        ),
        FlawKind::ClocksDisagree { timer, wall } => (
            format!(
                "the printed figure gives a speedup of {timer:.2}, and the wall clock {wall:.2}"
            ),
            "use --time for a time and --rate for the rate of all threads, or give the timed part more work",
        ),
        FlawKind::UntimedWork { seconds } => (
            format!(
                "the team spent {} more than the baseline outside the program's timer",
                time(seconds)
            ),
            "stop the timer when all threads have finished, or give the timed part more work",
        ),
        FlawKind::CoarseTimer { share } => (
            format!(
                "the last digit of the program's timer is worth {:.0}% of its figure",
                100.0 * share
            ),
            "print more digits, use a finer clock, or time more work",
        ),
        FlawKind::BackgroundLoad { side, fraction } => (
            format!(
                "other processes or virtual machines delayed {} by up to {:.0}% of its time",
                who(side),
                100.0 * fraction
            ),
            "stop them, or leave them a CPU with fewer --threads",
        ),
        FlawKind::SerialGain { cores } => (
            format!("the team used {cores:.2} cores, so its gain is not from running in parallel"),
            "remove any stored result with --prepare, and let the baseline use the same algorithm",
        ),
        FlawKind::NoEffect { cores } => (
            format!("p had no effect, and the program used {cores:.2} cores"),
            "pass it {threads}, give it a file and not a pipe, enlarge the input, or leave start-up out with --time",
        ),
        FlawKind::RanksNoEffect { ranks } => (
            format!("{ranks} ranks were no faster than one"),
            "build with the launcher's own MPI, or each rank solves the whole problem; or leave start-up out with --time",
        ),
        FlawKind::ShortExecution { seconds } => (
            format!("an execution takes only {}, so starting it hides some speedup", time(seconds)),
            "use --time or more work",
        ),
        FlawKind::Flood { bytes } => (
            format!(
                "reading {} of output took CPU time beside the program",
                units::bytes(bytes as f64)
            ),
            "make it print less",
        ),
    }
}
