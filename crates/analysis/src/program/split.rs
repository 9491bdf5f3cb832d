//! Where a program's 1 - E goes.
//!
//! The timed executions give E. Sampled ones give only the shares of each side's core time, so the
//! sampler's own cost drops out. A part is the team's share less E times the baseline's.

use std::collections::BTreeSet;

use record::{Block, ProgramUse, Side, Variant};

use super::{
    account::{Account, STALLED, is_function},
    findings::{Function, LossPart, Program},
};
use crate::{
    Cause, Cell, Estimate, Loss,
    LossKind::{
        self, Clock, Communication, ExtraWork, Imbalance, Kernel, Memory, Serial, Synchronisation,
    },
    block_grouping::{Arm, CellBlocks},
    stats::{mean, median, t_95, variance},
};

const WAITING: [LossKind; 4] = [Serial, Imbalance, Synchronisation, Communication];
/// A function needs so many samples on each side for an efficiency of its own.
const LEAST_SAMPLES: f64 = 20.0;
const MOST_FUNCTIONS: usize = 20;
/// Copies account for all of a growth if they show this much of it, since they are timed less often.
const MOST_OF_IT: f64 = 0.75;

/// Both sides of a sampled block.
fn accounts(block: &Block, processors: f64) -> Option<[Account; 2]> {
    let side = |side| {
        let used = block.clean(side).next()?.program.as_ref()?;
        Some((used.sampling.as_ref()?, used.wall_seconds))
    };
    let ((alone, baseline_wall), (together, team_wall)) =
        (side(Side::Baseline)?, side(Side::Team)?);
    let stalled = alone.stalled_seconds;
    Some([
        Account::new(alone, 1.0, baseline_wall, stalled),
        Account::new(together, processors, team_wall, stalled),
    ])
}

/// The team's time in the program's own code over the baseline's, in a sampled block.
pub fn growth_of_work(block: &Block) -> Option<f64> {
    let work = |side| {
        Some(
            block
                .clean(side)
                .next()?
                .program
                .as_ref()?
                .sampling
                .as_ref()?
                .total(|f| f.user_seconds),
        )
    };
    Some(work(Side::Team)? / work(Side::Baseline)?)
}

fn mean_use(arm: &Arm, side: Side, value: impl Fn(&ProgramUse) -> Option<f64>) -> Option<f64> {
    let values: Option<Vec<f64>> =
        arm.samples(side).map(|sample| value(sample.program.as_ref()?)).collect();
    Some(mean(values?)).filter(|mean| mean.is_finite())
}

fn around(share: f64, half_width: f64) -> Estimate {
    Estimate::within(share, share - half_width, share + half_width)
}

/// Adds the losses and the functions to a program's cell, whose cause is already known.
pub(crate) fn add(measured: &CellBlocks, cell: &mut Cell) {
    let Some(mut program) = cell.details.program.take() else { return };
    let user_seconds = |used: &ProgramUse| Some(used.cpu_seconds? - used.system_seconds?);
    program.copies_slowdown = measured.control(Variant::Copies).and_then(|copies| {
        let [alone, all] =
            [Side::Baseline, Side::Team].map(|side| mean_use(copies, side, user_seconds));
        Some(all? / alone? / cell.curve.processors).filter(|ratio| ratio.is_finite())
    });
    // The parts of a timing that misleads would mislead too, and a delay would pass for imbalance.
    let delay_fraction = program.baseline.delay_fraction().max(program.team.delay_fraction());
    if program.flaws.iter().all(|flaw| !flaw.withholds)
        && delay_fraction <= measured.header.plan.tolerance
    {
        let split = Split::new(measured, cell, &program);
        let (mut losses, functions) = split
            .by_samples()
            .or_else(|| Some((split.by_accounts()?, Vec::new())))
            .unwrap_or_default();
        losses.sort_by(|a, b| b.share.estimate.abs().total_cmp(&a.share.estimate.abs()));
        let mut shares = [0.0; 9];
        for part in &losses {
            shares
                [if let [kind] = part.kinds[..] { kind as usize } else { LossKind::ALL.len() }] +=
                part.share.estimate;
        }
        cell.details.loss = (!losses.is_empty()).then(|| Loss::of_shares(shares));
        (program.losses, cell.details.functions) = (losses, functions);
    }
    cell.details.program = Some(program);
}

struct Split<'a> {
    measured: &'a CellBlocks<'a>,
    cell: &'a Cell,
    program: &'a Program,
    /// By the wall clock, with the half-width of its interval.
    efficiency: f64,
    unsure: f64,
}

impl<'a> Split<'a> {
    fn new(measured: &'a CellBlocks<'a>, cell: &'a Cell, program: &'a Program) -> Self {
        let wall = program.wall_speedup.map(|speedup| speedup / cell.curve.processors);
        let unsure = wall.interval().map_or(0.0, |(low, high)| (high - low) / 2.0);
        Self { measured, cell, program, efficiency: wall.estimate, unsure }
    }

    fn core_seconds(&self) -> f64 {
        self.cell.curve.processors * self.program.team.wall_seconds
    }

    /// Without samples, the kernel's accounts of CPU time still tell its own part and idle cores.
    fn by_accounts(&self) -> Option<Vec<LossPart>> {
        let change = |seconds: fn(&ProgramUse) -> Option<f64>| {
            let [alone, together] = [Side::Baseline, Side::Team]
                .map(|side| mean_use(&self.measured.plain, side, seconds));
            Some(
                together? / self.core_seconds()
                    - self.efficiency * alone? / self.program.baseline.wall_seconds,
            )
        };
        let (kernel, busy) =
            (change(|used| used.system_seconds)?, change(|used| used.cpu_seconds)?);
        let part = |kinds: &[LossKind], share| LossPart {
            kinds: kinds.to_vec(),
            share: around(share, self.unsure),
            function: None,
            stalled: false,
        };
        let spinning_or_work =
            Vec::from_iter(LossKind::ALL.iter().copied().filter(|kind| *kind != Kernel));
        Some(vec![
            part(&[Kernel], kernel),
            part(&WAITING, 1.0 - self.efficiency - busy),
            part(&spinning_or_work, busy - kernel),
        ])
    }

    fn by_samples(&self) -> Option<(Vec<LossPart>, Vec<Function>)> {
        let sampled = &self.measured.controls.get(&Variant::Sampled)?.blocks;
        let blocks = Vec::from_iter(
            sampled.iter().filter_map(|block| accounts(block, self.cell.curve.processors)),
        );
        blocks.first()?;
        let [alone, together] = [0, 1]
            .map(|side| Account::mean(&Vec::from_iter(blocks.iter().map(|both| &both[side]))));
        // The sampled executions are few, and may have gone otherwise than the timed ones.
        let [baseline, team] = [Side::Baseline, Side::Team].map(|side| {
            mean_use(&self.measured.controls[&Variant::Sampled], side, |used| {
                Some(used.wall_seconds)
            })
        });
        let untypical = baseline? / team? / self.cell.curve.processors - self.efficiency;
        let part = |kind| {
            let of = |alone: &Account, together: &Account| {
                together.total(kind) - self.efficiency * alone.total(kind)
            };
            let each = Vec::from_iter(blocks.iter().map(|[alone, together]| of(alone, together)));
            let counting =
                |side: &Account| (side.total(kind) * (1.0 - side.total(kind))).abs() / side.samples;
            let counted =
                2.0 * (counting(&together) + self.efficiency.powi(2) * counting(&alone)).sqrt();
            let count = each.len() as f64;
            let scattered = if count > 2.0 {
                t_95(count - 1.0) * (variance(&each) / count).sqrt()
            } else {
                0.0
            };
            let share = of(&alone, &together);
            let keys =
                together.shares.keys().chain(alone.shares.keys()).filter(|(own, _)| *own == kind);
            let of_function = |key| {
                let [before, after] =
                    [&alone, &together].map(|side| side.shares.get(key).copied().unwrap_or(0.0));
                (after - self.efficiency * before) * share.signum()
            };
            let chief = keys.max_by(|a, b| of_function(*a).total_cmp(&of_function(*b)));
            LossPart {
                kinds: vec![kind],
                share: around(
                    share,
                    counted.max(scattered).hypot(self.unsure * alone.total(kind)).hypot(untypical),
                ),
                function: chief.map(|(_, name)| name.clone()).filter(|name| is_function(name)),
                stalled: chief.is_some_and(|(_, name)| name == STALLED),
            }
        };
        let clock = median(sampled.iter().filter_map(|block| Some(block.speed_ratios?.clock)));
        let mut parts = Vec::from_iter(WAITING.into_iter().chain([Kernel]).map(part));
        parts.extend(self.why_work_changed(part(Memory), together.total(Memory), clock));
        Some((parts, self.functions(&alone, &together)))
    }

    /// `work` is the team's share of time in the program's own code, and `grown` what it grew by.
    fn why_work_changed(&self, grown: LossPart, work: f64, clock: Option<f64>) -> Vec<LossPart> {
        let half_width = grown.share.high.map_or(0.0, |high| high - grown.share.estimate);
        let part = |kinds: &[LossKind], share| LossPart {
            kinds: kinds.to_vec(),
            share: around(share, half_width),
            ..grown.clone()
        };
        let mut parts = Vec::new();
        let counted =
            self.measured.header.plan.command().and_then(|command| command.work_from.as_ref());
        let by_work = self.cell.details.by_work.as_ref().filter(|_| counted.is_some());
        let extra = by_work.map_or(0.0, |by_work| work * (1.0 - by_work.work_ratio.estimate));
        parts.extend(by_work.map(|_| part(&[ExtraWork], extra)));
        let tolerance = self.measured.header.plan.tolerance;
        let clock = clock.filter(|ratio| (ratio - 1.0).abs() > tolerance / 2.0).unwrap_or(1.0);
        // The probe's clock slows only the part of the work that is not waiting for memory.
        let slower =
            ((work - extra) * (1.0 - clock)).clamp(0.0, (grown.share.estimate - extra).max(0.0));
        parts.push(LossPart { function: None, ..part(&[Clock], slower) });
        let (rest, explanation) = (grown.share.estimate - extra - slower, &self.cell.explanation);
        let is_cache = matches!(explanation.cause, Some(Cause::MoreCache | Cause::MemoryOther))
            && !explanation.cause_is_likely;
        match self.program.copies_slowdown {
            _ if by_work.is_some() || is_cache => parts.push(part(&[Memory], rest)),
            Some(slowdown) if rest > 0.0 => {
                let memory = ((work - grown.share.estimate) * (slowdown - 1.0) - slower).max(0.0);
                let memory = if memory > MOST_OF_IT * rest { rest } else { memory };
                parts.extend([part(&[Memory], memory), part(&[ExtraWork], rest - memory)]);
            }
            _ => parts.push(part(&[Memory, ExtraWork], rest)),
        }
        parts
    }

    fn functions(&self, alone: &Account, together: &Account) -> Vec<Function> {
        let names = BTreeSet::from_iter(
            alone.shares.keys().chain(together.shares.keys()).map(|(_, name)| name),
        );
        let functions = names.into_iter().filter(|name| is_function(name)).map(|name| {
            let share = |side: &Account, kinds: &[LossKind]| -> f64 {
                kinds.iter().filter_map(|kind| side.shares.get(&(*kind, name.clone()))).sum()
            };
            let [before, after] = [alone, together].map(|side| share(side, &[Memory, Kernel]));
            let (waiting, samples) =
                (share(together, &WAITING), [before * alone.samples, after * together.samples]);
            let efficiency = self.efficiency * before / (after + waiting);
            let counted =
                2.0 * ((1.0 - before).abs() / samples[0] + (1.0 - after).abs() / samples[1]).sqrt();
            let factor = counted.hypot(self.unsure / self.efficiency).exp();
            Function {
                name: name.clone(),
                baseline_seconds: before * self.program.baseline.wall_seconds,
                team_seconds: after * self.core_seconds(),
                waiting_seconds: waiting * self.core_seconds(),
                efficiency: (samples[0].min(samples[1]) >= LEAST_SAMPLES).then(|| {
                    Estimate::within(efficiency, efficiency / factor, efficiency * factor)
                }),
            }
        });
        let mut functions = Vec::from_iter(functions);
        let weight = |function: &Function| {
            (function.team_seconds + function.waiting_seconds).max(function.baseline_seconds)
        };
        functions.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
        functions.truncate(MOST_FUNCTIONS);
        functions
    }
}
