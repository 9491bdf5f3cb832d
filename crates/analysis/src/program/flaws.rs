//! The ways in which a program's timing misleads, and the labels that each takes away.
//!
//! Each check says how far the true efficiency may lie from the measured one. A label stands only
//! if it holds over all of that range.

use std::collections::BTreeSet;

use record::{Answer, Side};

use super::findings::{Flaw, FlawKind, Program, Usage};
use crate::{Estimate, Label, label};

/// Runnable threads per CPU from which they get in one another's way.
const OVERSUBSCRIBED: f64 = 1.5;
/// Clocks and CPU accounts may differ by this factor for no reason.
const SLACK: f64 = 1.1;
/// A part of the time that is smaller than this is not worth a word.
const NOTABLE: f64 = 0.01;
/// Starting a process takes about this long, which shows in anything below `SHORT_SECONDS`.
const START_SECONDS: f64 = 0.001;
const SHORT_SECONDS: f64 = 0.02;
/// Output is read at about this many bytes per second.
const READ_RATE: f64 = 1e9;
/// A first execution did work that the others were spared, if it took this many times as long as
/// the slow ones among them, and more than watching it can add.
const FIRST_FACTOR: f64 = 1.5;
const WATCHING_SECONDS: f64 = 0.008;
/// A program that uses less of a core than this mostly waits.
const WAITING_CORES: f64 = 0.2;

/// What the checks look at.
pub(super) struct Evidence<'a> {
    pub program: &'a Program,
    pub team: &'a record::Team,
    pub topology: Option<&'a record::Topology>,
    pub efficiency: Estimate,
    pub tolerance: f64,
    /// The timer is a time and no rate, so it can be set against the wall clock's seconds.
    pub prints_time: bool,
    /// A launcher starts the ranks, which takes longer for more of them.
    pub launched: bool,
    /// The team's problem is the baseline's, and it solves it once.
    pub same_problem: bool,
    pub unbound: bool,
    /// Executions differ in their work, so a long first one shows nothing.
    pub instances_vary: bool,
    /// The timer's resolution as a share of the time.
    pub coarseness: f64,
    /// The greatest power of ten of which all printed times are multiples.
    pub tick_seconds: Option<f64>,
}

/// The least and the greatest factor from the measured efficiency to the true one.
type Bias = [f64; 2];
const NONE: Bias = [1.0, 1.0];
const FLATTERS: Bias = [0.0, 1.0];
const BELITTLES: Bias = [1.0, f64::INFINITY];
const UNKNOWN: Bias = [0.0, f64::INFINITY];

type Found = Option<(FlawKind, Bias)>;

fn untimed(usage: &Usage) -> f64 {
    usage.wall_seconds - usage.timed_seconds
}

impl Evidence<'_> {
    /// Causes come before their effects, since the first that withholds is the cell's doubt.
    pub fn flaws(&self) -> Vec<Flaw> {
        let found = [
            self.extra_ranks(),
            self.binding(),
            self.extra_cores(),
            self.wide_baseline(),
            self.crowded_baseline(),
            self.background_load(),
            self.outlived(Side::Baseline),
            self.outlived(Side::Team),
            self.cached(Side::Team),
            self.cached(Side::Baseline),
            self.other_answer(),
            self.coarse_timer(),
            self.long_timer()
                .or_else(|| self.cpu_timer())
                .or_else(|| self.clocks_disagree())
                .or_else(|| self.untimed_work()),
            self.serial_gain()
                .filter(|_| self.outlived(Side::Team).or(self.cached(Side::Team)).is_none()),
            self.ranks_no_effect().or_else(|| self.no_effect()),
            self.short_execution(),
            self.flood(),
            self.detect_unequal_cpus(),
        ];
        let flaws = found.into_iter().flatten().map(|(kind, bias)| {
            // The interval already holds the resolution, which is then why it is too wide.
            let explains = matches!(kind, FlawKind::CoarseTimer { .. })
                && self.label(1.0) == Label::Unresolved;
            Flaw { kind, withholds: explains || self.changes_label(bias) }
        });
        flaws.collect()
    }

    fn label(&self, factor: f64) -> Label {
        label(self.efficiency.map(|value| value * factor), self.tolerance)
    }

    fn changes_label(&self, bias: Bias) -> bool {
        bias.iter().any(|&factor| self.label(factor) != self.label(1.0))
    }

    fn side(&self, side: Side) -> &Usage {
        if side == Side::Baseline { &self.program.baseline } else { &self.program.team }
    }

    fn sides(&self) -> [&Usage; 2] {
        [&self.program.baseline, &self.program.team]
    }

    fn speedup(&self) -> f64 {
        self.efficiency.estimate * self.team.processors()
    }

    fn extra_ranks(&self) -> Found {
        self.sides().into_iter().zip([1, self.team.ranks]).find_map(|(usage, asked)| {
            let seen = usage.profile.as_ref()?.rank_cpus.len();
            (seen > asked as usize).then_some((FlawKind::ExtraRanks { seen, asked }, UNKNOWN))
        })
    }

    fn binding(&self) -> Found {
        let masks = self.program.team.profile.iter().flat_map(|profile| &profile.rank_cpus);
        let (ranks, threads, masks) =
            (self.team.ranks, self.team.threads, masks.take(4).cloned().collect());
        let shared = self
            .program
            .shares_cpus
            .then_some((FlawKind::SharedCores { ranks, threads, masks }, BELITTLES));
        shared.or(self.unbound.then_some((FlawKind::UnboundRanks, NONE)))
    }

    fn extra_cores(&self) -> Found {
        match self.program.team.cores_used {
            Some(cores) if cores > SLACK * self.team.processors() => {
                Some((FlawKind::ExtraCores { cores }, FLATTERS))
            }
            _ => self.program.left_its_cpus.then_some((FlawKind::LeftLayout, FLATTERS)),
        }
    }

    fn wide_baseline(&self) -> Found {
        let baseline = &self.program.baseline;
        // With more than its one CPU, any second thread may have run beside the first.
        let left =
            !self.launched && baseline.profile.as_ref().is_some_and(|first| first.cpus.len() > 1);
        let used =
            baseline.cores_used.into_iter().chain(baseline.mean_parallelism.filter(|_| left));
        let cores = used.reduce(f64::max).filter(|cores| *cores > SLACK)?;
        Some((FlawKind::WideBaseline { cores }, BELITTLES))
    }

    fn crowded_baseline(&self) -> Found {
        let baseline = &self.program.baseline;
        // A launcher's own threads run beside its ranks, on other CPUs.
        baseline.profile.as_ref().filter(|p| p.cpus.len() == 1 && p.rank_cpus.is_empty())?;
        let threads = baseline.mean_parallelism.filter(|mean| *mean > OVERSUBSCRIBED)?;
        Some((FlawKind::CrowdedBaseline { threads }, FLATTERS))
    }

    /// Without its delay, either side may have been faster by up to that fraction.
    fn background_load(&self) -> Found {
        let [baseline, team] = self.sides().map(|usage| usage.delay_fraction().min(1.0));
        let side = if baseline > team { Side::Baseline } else { Side::Team };
        let fraction = baseline.max(team);
        let bias = [1.0 - baseline, (1.0 - team).recip()];
        (fraction > NOTABLE).then_some((FlawKind::BackgroundLoad { side, fraction }, bias))
    }

    fn outlived(&self, side: Side) -> Found {
        let usage = self.side(side);
        let (outlived, were_ended) = (usage.outlived.unwrap_or_default(), usage.left_running);
        // A program that times itself may leave an idle helper, which is no part of its work.
        let seconds = match self.program.own_timer {
            true => outlived.seconds.min(outlived.cpu_seconds),
            false => outlived.seconds,
        };
        let is_idle = self.program.own_timer && seconds < 0.1 * outlived.seconds;
        let longer =
            if were_ended && !is_idle { f64::INFINITY } else { 1.0 + seconds / usage.wall_seconds };
        let bias = if side == Side::Team { [longer.recip(), 1.0] } else { [1.0, longer] };
        let kind = FlawKind::Outlived { side, seconds: outlived.seconds, were_ended };
        (were_ended || longer > 1.0 + NOTABLE).then_some((kind, if is_idle { NONE } else { bias }))
    }

    /// A cold disk or a neighbour also slows a first execution, but adds no CPU time to it.
    fn cached(&self, side: Side) -> Found {
        let usage = self.side(side);
        let (first, slow) = (usage.profile.as_ref()?, usage.slow);
        let exceeds = |first: f64, later: f64| first > FIRST_FACTOR * later + WATCHING_SECONDS;
        let cpu_seconds = first.cpu_seconds?;
        let waited = cpu_seconds < WAITING_CORES * first.seconds && !first.read_disk;
        // Cold files cost the kernel CPU time too.
        let reading = first.system_seconds.filter(|_| first.read_disk).unwrap_or(0.0);
        let found = !self.instances_vary && first.timed_seconds? > FIRST_FACTOR * slow.timed_seconds
            && exceeds(first.seconds, slow.wall_seconds)
            // Pinning may have sped up the later ones, if it spread their threads over more cores.
            && !(first.led_to_pinning && usage.cores_used? > SLACK * cpu_seconds / first.seconds)
            && (waited || exceeds(cpu_seconds - reading, slow.cpu_seconds?));
        let kind = FlawKind::Cached {
            side,
            first_seconds: first.seconds,
            later_seconds: usage.wall_seconds,
        };
        // What the baseline stored serves the team too.
        found.then_some((kind, if side == Side::Team { FLATTERS } else { UNKNOWN }))
    }

    fn other_answer(&self) -> Found {
        let kind = match self.program.answer? {
            Answer::Same => return None,
            Answer::Differs { line } => FlawKind::OtherOutput { line },
            Answer::OtherStatus { baseline, team } => FlawKind::OtherStatus { baseline, team },
        };
        Some((kind, FLATTERS))
    }

    fn long_timer(&self) -> Found {
        let is_long = |usage: &&Usage| {
            usage.timed_seconds
                > (1.0 + NOTABLE + self.coarseness.min(1.0) / 2.0) * usage.wall_seconds
        };
        let &Usage { timed_seconds, wall_seconds, .. } =
            self.sides().into_iter().find(is_long).filter(|_| self.prints_time)?;
        Some((FlawKind::LongTimer { timed_seconds, wall_seconds }, UNKNOWN))
    }

    /// CPU time of a part of the execution need not exceed the whole. But the wall clock then saves
    /// what the timer would have saved, had it been divided among the threads.
    fn cpu_timer(&self) -> Found {
        let [baseline, team] = self.sides();
        let saved = baseline.wall_seconds - team.wall_seconds;
        let if_cpu = baseline.timed_seconds - team.timed_seconds / f64::from(self.team.threads);
        let if_elapsed = baseline.timed_seconds - team.timed_seconds;
        let found = self.prints_time
            && self.same_problem
            && self.program.wall_speedup.low? > SLACK * self.speedup().max(0.95)
            && (saved - if_cpu).abs() < 0.25 * (saved - if_elapsed).abs();
        found.then_some((FlawKind::CpuTimer, BELITTLES))
    }

    /// A rate that is read as a time, or the reverse, moves against the wall clock.
    fn clocks_disagree(&self) -> Found {
        let (timer, wall) = (self.speedup(), self.program.wall_speedup);
        let long = self.program.team.wall_seconds > SHORT_SECONDS;
        let bias = if timer > SLACK && wall.high? < 1.0 / SLACK && long && !self.launched {
            FLATTERS
        } else if timer < 1.0 / SLACK && wall.low? > SLACK {
            BELITTLES
        } else if timer < SLACK && wall.low? > SLACK * SLACK && !self.prints_time {
            // Such as a rate for each thread.
            BELITTLES
        } else {
            return None;
        };
        let found = self.program.own_timer && self.same_problem;
        found.then_some((FlawKind::ClocksDisagree { timer, wall: wall.estimate }, bias))
    }

    /// Such as a timer that the main thread stops before the others have finished.
    fn untimed_work(&self) -> Found {
        let [baseline, team] = self.sides();
        let [before, after] = [baseline, team].map(untimed);
        let seconds = after - before - START_SECONDS - self.coarseness * team.timed_seconds;
        let share = seconds / team.timed_seconds;
        let found = self.prints_time
            && !self.launched
            && before < baseline.timed_seconds
            && share > SLACK - 1.0;
        found.then_some((
            FlawKind::UntimedWork { seconds: after - before },
            [(1.0 + share).recip(), 1.0],
        ))
    }

    /// A clock that ticks slowly may be printed with many zeros. But so is an exact time, and then
    /// both sides leave the same part of their execution untimed.
    fn coarse_timer(&self) -> Found {
        if self.coarseness > self.tolerance {
            return Some((FlawKind::CoarseTimer { share: self.coarseness }, NONE));
        }
        let [baseline, team] = self.sides();
        let (tick, shorter) = (self.tick_seconds?, baseline.timed_seconds.min(team.timed_seconds));
        let unequal = (untimed(baseline) - untimed(team)).abs() - START_SECONDS / 2.0;
        let error = 1.0 + tick.min(unequal) / shorter;
        let kind = FlawKind::CoarseTimer { share: tick / shorter };
        (error > 1.0 + self.tolerance).then_some((kind, [error.recip(), error]))
    }

    /// Such as a result that an earlier run left behind.
    fn serial_gain(&self) -> Found {
        let [baseline, team] = self.sides();
        let cores = team.cores_used.filter(|cores| *cores < SLACK)?;
        let covers = !self.program.own_timer
            || (self.prints_time && 2.0 * team.timed_seconds > team.wall_seconds);
        let computes = baseline.cores_used? > 1.0 - WAITING_CORES
            && baseline.wall_seconds > SHORT_SECONDS
            && self.program.wall_speedup.estimate > self.team.processors() * SLACK * SLACK;
        (covers && computes).then_some((FlawKind::SerialGain { cores }, FLATTERS))
    }

    fn no_effect(&self) -> Found {
        let program = self.program;
        let cores =
            program.team.cores_used.filter(|_| program.no_effect && !program.shares_cpus)?;
        Some((FlawKind::NoEffect { cores }, NONE))
    }

    /// Under another MPI library's launcher, each rank takes itself for the only one.
    fn ranks_no_effect(&self) -> Found {
        let (ranks, gain) = (self.team.ranks, self.speedup() / f64::from(self.team.threads));
        let found = ranks > 1 && self.same_problem && !self.program.shares_cpus;
        (found && (1.0 / SLACK..SLACK).contains(&gain))
            .then_some((FlawKind::RanksNoEffect { ranks }, NONE))
    }

    fn short_execution(&self) -> Found {
        let [baseline, team] = self.sides().map(|usage| usage.wall_seconds);
        let without_start = |seconds: f64| 1.0 - compute_start_fraction(seconds);
        let factor = if team < 2.0 * START_SECONDS {
            f64::INFINITY
        } else {
            without_start(baseline) / without_start(team)
        };
        (!self.program.own_timer && team < SHORT_SECONDS)
            .then_some((FlawKind::ShortExecution { seconds: team }, [1.0, factor]))
    }

    fn flood(&self) -> Found {
        let [baseline, team] = self.sides().map(compute_drain_fraction);
        let bytes = self.sides().map(|usage| usage.drained_bytes).into_iter().max()?;
        (baseline.max(team) > NOTABLE)
            .then_some((FlawKind::Flood { bytes }, [(1.0 + baseline).recip(), 1.0 + team]))
    }

    /// An SMT sibling or a slower core is worth less than the baseline's core, by an unknown factor.
    /// So the hardware may explain any loss, though no gain.
    fn detect_unequal_cpus(&self) -> Found {
        let topology = self.topology?;
        let records = Vec::from_iter(self.team.cpus.iter().filter_map(|&id| topology.cpu(id)));
        let cores = BTreeSet::from_iter(records.iter().map(|cpu| cpu.core)).len();
        let cpus = self.team.cpus.clone();
        let kind = if cores < records.len() {
            FlawKind::SmtSiblings { cpus, cores }
        } else if records.iter().any(|cpu| cpu.kind != records[0].kind) {
            FlawKind::MixedCores { cpus }
        } else {
            return None;
        };
        Some((kind, [1.0, self.efficiency.estimate.recip().max(1.0)]))
    }
}

fn compute_start_fraction(wall_seconds: f64) -> f64 {
    (START_SECONDS / wall_seconds).min(1.0 - NOTABLE)
}

fn compute_drain_fraction(usage: &Usage) -> f64 {
    usage.drained_bytes as f64 / READ_RATE / usage.wall_seconds.max(0.1)
}

/// How far one side's measured time may be from the time of the program's own work.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum TimeBound {
    /// Up to this fraction of it is superlin's overhead, which costs every program alike.
    Overhead(f64),
    /// The true time is the measured one times a factor between these two.
    Factors(f64, f64),
}

impl TimeBound {
    pub const EXACT: Self = Self::Factors(1.0, 1.0);
}

impl FlawKind {
    /// The effect on one side's time, for a comparison of two programs. `None` if it has no bound.
    pub(crate) fn get_time_bound(&self, program: &Program, side: Side) -> Option<TimeBound> {
        let usage = if side == Side::Baseline { &program.baseline } else { &program.team };
        let extend_by = |seconds: f64, affected_side| match side == affected_side {
            true => TimeBound::Factors(1.0, 1.0 + seconds / usage.timed_seconds),
            false => TimeBound::EXACT,
        };
        Some(match *self {
            Self::ShortExecution { .. } => match compute_start_fraction(usage.wall_seconds) {
                fraction @ ..0.5 => TimeBound::Overhead(fraction),
                // Equal times say nothing about programs that are shorter than their start-up.
                _ => TimeBound::Factors(NOTABLE, 1.0),
            },
            Self::Flood { .. } => {
                TimeBound::Overhead(1.0 - (1.0 + compute_drain_fraction(usage)).recip())
            }
            Self::CoarseTimer { share } => TimeBound::Factors((1.0 + share).recip(), 1.0 + share),
            Self::UntimedWork { seconds } => extend_by(seconds, Side::Team),
            Self::Outlived { side, seconds, were_ended: false } => extend_by(seconds, side),
            Self::BackgroundLoad { .. } => TimeBound::Factors(1.0 - usage.delay_fraction(), 1.0),
            // The time is right for these CPUs, and only cells of one layout are compared.
            Self::SmtSiblings { .. } | Self::MixedCores { .. } => TimeBound::EXACT,
            _ => return None,
        })
    }
}
