//! One side's core time in one sampled execution, by what it went to and by function.

use std::collections::BTreeMap;

use record::{SampledFunction, Sampling};

use crate::LossKind;

/// A function runs on one thread if that has this share of its time, and one at a time if less
/// than the rest of it overlaps.
const ALONE: f64 = 0.9;
/// Threads that take this many turns each in a function, one at a time, are held apart by a lock.
const LOCK_TURNS: u32 = 3;

/// Stands for a function in the time when no thread runs.
pub const STALLED: &str = "[no thread runs]";

/// Shares of the side's core time. Work is under `Memory`, until a control says why it grew.
#[derive(Default)]
pub struct Account {
    /// What no one function accounts for has an empty name.
    pub shares: BTreeMap<(LossKind, String), f64>,
    /// The samples that all of the core time would give.
    pub samples: f64,
}

impl Account {
    /// `stalled_alone` is the time in which the baseline ran no thread, as when it waits for a disk.
    pub fn new(found: &Sampling, cores: f64, wall_seconds: f64, stalled_alone: f64) -> Self {
        let all = cores * wall_seconds;
        let mut account = Self { samples: all / found.period_seconds, ..Self::default() };
        let mut add = |kind, name: &str, seconds: f64| {
            *account.shares.entry((kind, name.to_owned())).or_default() += seconds / all
        };
        let (work, stalled) = (
            found.total(SampledFunction::seconds),
            cores * found.stalled_seconds.min(stalled_alone),
        );
        let waited = all - work - stalled;
        // A thread that is in the kernel on its way out of a wait counts on both sides for a moment.
        let blamed = found.total(|function| function.waiting_seconds);
        let kept = (waited.max(0.0) / blamed).min(1.0);
        let brief = waited - kept * blamed;

        // Brief waits are put down to functions as far as their threads' totals are uneven.
        let uneven = |busiest: f64, seconds: f64| (cores * busiest - seconds).max(0.0);
        let owed = |function: &SampledFunction| {
            let luck = 2.0 * (function.seconds() * found.period_seconds * (cores - 1.0)).sqrt();
            let uneven = uneven(function.busiest_thread_seconds, function.seconds());
            let is_real = uneven > luck || waiting_kind(function) == LossKind::Serial;
            if is_real { (uneven - kept * function.waiting_seconds).max(0.0) } else { 0.0 }
        };
        let placed =
            found.total(owed).min(brief).min(uneven(found.busiest_thread_seconds, work)).max(0.0);
        let paid = if placed > 0.0 { placed / found.total(owed) } else { 0.0 };
        for function in &found.functions {
            add(LossKind::Memory, &function.name, function.user_seconds);
            add(LossKind::Kernel, &function.name, function.kernel_seconds);
            add(
                waiting_kind(function),
                &function.name,
                kept * function.waiting_seconds + paid * owed(function),
            );
        }
        let in_messages =
            (found.messaging_seconds - found.lasting_messaging_seconds).clamp(0.0, brief.max(0.0));
        let communication =
            if in_messages > 0.0 { in_messages * (1.0 - placed / brief) } else { 0.0 };
        add(LossKind::Serial, STALLED, stalled);
        add(LossKind::Communication, "", communication);
        let (rest, left) =
            (brief - placed - communication, found.total(|f| f.brief_waiting_seconds));
        // The functions that threads left for those waits hold the lock or the barrier.
        let named = rest.min(left).max(0.0);
        for function in found.functions.iter().filter(|_| named > 0.0) {
            add(
                LossKind::Synchronisation,
                &function.name,
                named * function.brief_waiting_seconds / left,
            );
        }
        add(LossKind::Synchronisation, "", rest - named);
        account
    }

    pub fn total(&self, kind: LossKind) -> f64 {
        self.shares.iter().filter(|((own, _), _)| *own == kind).map(|(_, share)| share).sum()
    }

    pub fn mean(accounts: &[&Self]) -> Self {
        let mut mean = Self {
            samples: accounts.iter().map(|account| account.samples).sum(),
            ..Self::default()
        };
        for (key, share) in accounts.iter().flat_map(|account| &account.shares) {
            *mean.shares.entry(key.clone()).or_default() += share / accounts.len() as f64;
        }
        mean
    }
}

/// What it is when other cores wait for this function.
fn waiting_kind(function: &SampledFunction) -> LossKind {
    let one_at_a_time = function.overlapping_seconds < (1.0 - ALONE) * function.seconds();
    if function.busiest_thread_seconds > ALONE * function.seconds() {
        LossKind::Serial
    } else if !one_at_a_time {
        LossKind::Imbalance
    } else if function.turns >= LOCK_TURNS * function.threads.max(1) {
        LossKind::Synchronisation
    } else {
        LossKind::Serial
    }
}

pub fn is_function(name: &str) -> bool {
    !["", STALLED].contains(&name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waiting_for_many_small_functions_is_kept_apart_from_a_stall() {
        let small =
            SampledFunction { user_seconds: 0.9, waiting_seconds: 0.9, ..Default::default() };
        let found =
            Sampling { functions: vec![small], stalled_seconds: 0.1, ..Sampling::default() };
        let account = Account::new(&found, 2.0, 1.0, 0.1);
        let serial = ["", STALLED].map(|name| account.shares[&(LossKind::Serial, name.into())]);
        assert_eq!(serial.map(|share| (100.0 * share).round()), [45.0, 10.0]);
    }
}
