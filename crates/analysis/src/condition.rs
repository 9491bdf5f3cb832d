//! The MC/CC condition, equation 10 of Ristov et al., and the counters beside it.

use record::{Counter, Side, Variant};

use crate::{
    Condition, ConditionUnit, Counted, Verdict,
    block_grouping::{Arm, CellBlocks},
};

const SIDES: [Side; 2] = [Side::Baseline, Side::Team];

pub fn terms(measured: &CellBlocks) -> Option<Condition> {
    let (plain, twin, p) =
        (&measured.plain, measured.control(Variant::Twin)?, measured.team().processors());
    let clocks = [plain, twin].map(|arm| SIDES.map(|side| cycles_per_second(arm, side)));
    let in_cycles = clocks.iter().flatten().all(Option::is_some);
    let [plain_clock, twin_clock] =
        clocks.map(|arm| arm.map(|clock| clock.filter(|_| in_cycles).unwrap_or(1.0)));
    let elapsed = |arm, clock: [f64; 2]| {
        SIDES.map(|side| measured.problem_seconds(arm, side) * clock[side as usize])
    };
    let ([t_s, t_p], [cc_s, cc_p]) = (elapsed(plain, plain_clock), elapsed(twin, twin_clock));
    let (mc_s, mc_p) = (t_s - cc_s, t_p - cc_p);
    let epsilon = twin
        .timings
        .speedup()
        .estimate()
        .map(|speedup| p - speedup * twin_clock[0] / twin_clock[1]);
    let (left, right) = (mc_s, p * mc_p + epsilon.estimate * cc_p);
    let verdict = match epsilon.interval() {
        Some((low, high)) if high < 0.0 || low > p => Verdict::NotApplicable,
        _ if left > right => Verdict::Holds,
        _ => Verdict::Fails,
    };
    let counted = |side: Side, threads: f64| {
        Some(miss_seconds(measured, side)? / threads * plain_clock[side as usize])
    };
    Some(Condition {
        cc_s,
        mc_s,
        cc_p,
        mc_p,
        epsilon: epsilon.estimate,
        epsilon_low: epsilon.low,
        epsilon_high: epsilon.high,
        left,
        right,
        unit: if in_cycles { ConditionUnit::Cycles } else { ConditionUnit::Seconds },
        source: Variant::Twin,
        verdict,
        counted_mc_s: counted(Side::Baseline, 1.0),
        counted_mc_p: counted(Side::Team, p),
    })
}

pub fn counted(measured: &CellBlocks) -> Option<Vec<Counted>> {
    let events = &measured.header.machine.as_ref()?.counters.events;
    let counted = events.iter().filter_map(|event| {
        let [baseline, team] = SIDES.map(|side| per_work(&measured.plain, side, event.counter));
        Some(Counted {
            counter: event.counter,
            event: event.name.clone(),
            baseline: baseline?,
            team: team?,
        })
    });
    Some(counted.collect::<Vec<_>>()).filter(|counted| !counted.is_empty())
}

/// All threads' counts over some measure of the samples in which the counter was read.
fn count_over(
    arm: &Arm,
    side: Side,
    counter: Counter,
    measure: impl Fn(&record::Sample, usize) -> f64,
) -> Option<f64> {
    let read = arm.samples(side).filter_map(|sample| {
        let counts = sample.counters.get(&counter)?;
        Some((counts.iter().sum::<u64>() as f64, measure(sample, counts.len())))
    });
    read.reduce(|a, b| (a.0 + b.0, a.1 + b.1)).map(|(count, measure)| count / measure)
}

fn per_work(arm: &Arm, side: Side, counter: Counter) -> Option<f64> {
    count_over(arm, side, counter, |sample, _| sample.work.unwrap_or(sample.passes) as f64)
}

/// Waiting threads spin, so each thread's cycles are the elapsed cycles.
fn cycles_per_second(arm: &Arm, side: Side) -> Option<f64> {
    count_over(arm, side, Counter::Cycles, |sample, threads| sample.seconds * threads as f64)
}

/// Counted misses of the whole problem, each at what a streamed line costs more one level out.
fn miss_seconds(measured: &CellBlocks, side: Side) -> Option<f64> {
    let work = measured.series().work.as_ref()?.at(measured.id.size? as f64);
    let costs =
        Some(crate::probe::miss_costs(measured.header)).filter(|costs| !costs.is_empty())?;
    let counters = [Counter::L1Misses, Counter::L2Misses, Counter::L3Misses];
    let seconds = costs.iter().zip(counters).map(|(cost, counter)| {
        Some(work * per_work(&measured.plain, side, counter)? * cost.line_seconds)
    });
    seconds.sum()
}
