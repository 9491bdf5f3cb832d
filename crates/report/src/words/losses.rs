//! Why a program scales as it does: each part of its loss with the evidence and the usual remedy.

use analysis::{
    Cell, Label, LossKind,
    program::{LossPart, Program},
};

use crate::text;

/// A smaller share of the cores' time is not worth a sentence.
const NOTABLE: f64 = 0.02;
/// The team has so many times the baseline's page faults or sleeps, where they explain its kernel time.
const MANY_TIMES: f64 = 2.0;
/// What one of either costs at least.
const EVENT_SECONDS: f64 = 0.25e-6;

pub fn name(kind: LossKind) -> String {
    kind.name().replace('_', " ")
}

/// The parts whose intervals lie clear of 0, the largest first.
pub fn notable(program: &Program) -> impl Iterator<Item = &LossPart> {
    let is_clear =
        |part: &&LossPart| part.share.interval().is_none_or(|(low, high)| low * high > 0.0);
    program.losses.iter().filter(is_clear).filter(|part| part.share.estimate.abs() >= NOTABLE)
}

/// Such as `serial 12% in read_input`.
pub fn brief(part: &LossPart) -> String {
    let kinds = match part.kinds.len() {
        ..=2 => Vec::from_iter(part.kinds.iter().map(|kind| name(*kind))).join(" or "),
        3..=4 => "idle cores".to_owned(),
        _ => "spinning or slower work".to_owned(),
    };
    let place = part.function.as_ref().map(|name| format!(" in {}", text::shorten(name, 28)));
    format!("{kinds} {:.0}%{}", 100.0 * part.share.estimate, place.unwrap_or_default())
}

pub fn sentence(program: &Program, part: &LossPart) -> String {
    let share = text::estimate_with(
        &part.share.map(|share| 100.0 * share * part.share.estimate.signum()),
        |points| format!("{points:.0}%"),
    );
    let function = part.function.as_ref().map(|name| text::shorten(name, 60));
    let place =
        function.as_ref().map(|name| format!(", most of all in {name}")).unwrap_or_default();
    let copies = program.copies_slowdown.map(|factor| {
        format!("independent copies of the baseline take {factor:.2} times as long side by side")
    });
    if part.share.estimate < 0.0 {
        let why = match part.kinds[..] {
            [LossKind::Memory] => {
                "the same work takes less time, as more of its data stays in caches"
            }
            [LossKind::ExtraWork] => "the threads together do less work than one",
            [LossKind::Kernel] => "the threads spend less time in the kernel",
            [LossKind::Memory, LossKind::ExtraWork] => {
                "the program's own code takes less time, by more cache or less work; --work, --rate or --work-from would let a control tell which"
            }
            _ => "the baseline waits more than the threads do",
        };
        return format!("{share} of the cores' time is gained{place}: {why}");
    }
    let what = match part.kinds[..] {
        [LossKind::Serial] => match function {
            Some(name) => format!("waiting while one thread runs, most of all in {name}: make that parallel or shorter"),
            None if part.stalled => "waiting while one thread runs or, most of all, none, as for input or output: overlap or shorten that".to_owned(),
            None => "waiting while one thread runs, in many small functions, as in start-up: shorten that, or give it a larger problem".to_owned(),
        },
        [LossKind::Imbalance] => format!("waiting for the thread with most work{place}: divide the work evenly, or schedule it dynamically"),
        [LossKind::Synchronisation] => format!("brief waits at locks and barriers{place}: synchronise less often, or give each step more work"),
        [LossKind::Communication] => "the MPI library: send fewer and larger messages, or give each rank more work".to_owned(),
        [LossKind::Kernel] => kernel(program, &place),
        [LossKind::Memory] => match copies {
            Some(copies) => format!("memory bandwidth or a shared cache{place}: {copies}; move less data, or spread over more memory channels"),
            None => format!("slower work{place}: each unit of it takes longer, as when threads share memory or a cache"),
        },
        [LossKind::ExtraWork] => match copies {
            Some(copies) => format!("extra work{place}, which the hardware does not explain ({copies}): look for repeated work, spin loops and cache lines that several threads write"),
            None => format!("extra work{place}: the threads together do more than one does"),
        },
        [LossKind::Clock] => "a lower clock, since more cores are busy: turn turbo off to compare at one clock".to_owned(),
        [LossKind::Memory, LossKind::ExtraWork] => format!("the program's own code taking longer{place}, by memory or by extra work; no copies were run to tell which"),
        [.., LossKind::Communication] => "idle cores, by serial work, imbalance or waits; sampling would tell which".to_owned(),
        _ => "spinning, memory or extra work; sampling would tell which".to_owned(),
    };
    format!("{share} of the cores' time goes to {what}")
}

fn kernel(program: &Program, place: &str) -> String {
    let (baseline, team) = (&program.baseline, &program.team);
    let many = |count: f64| count * EVENT_SECONDS > NOTABLE * team.wall_seconds / 4.0;
    let times = |after: f64, before: f64| {
        Some(after / before.max(1.0)).filter(|times| *times > MANY_TIMES && many(after))
    };
    match (times(team.page_faults, baseline.page_faults), times(team.sleeps, baseline.sleeps)) {
        (Some(times), _) => format!(
            "page faults{place}, {times:.0} times as many as on one thread: memory is returned and taken again; keep it, or raise MALLOC_TRIM_THRESHOLD_ and MALLOC_MMAP_THRESHOLD_"
        ),
        (_, Some(_)) => format!(
            "the kernel{place}, as threads sleep and wake {:.0} times: hold locks less often, or wait by spinning",
            team.sleeps
        ),
        _ if many(team.page_faults) => format!(
            "the kernel{place}, whose {:.0} page faults take longer side by side: reuse memory, or raise MALLOC_TRIM_THRESHOLD_ and MALLOC_MMAP_THRESHOLD_",
            team.page_faults
        ),
        _ => format!("the kernel{place}: make fewer system calls"),
    }
}

/// Functions that gain though the program as a whole does not.
pub fn hidden_gain(cell: &Cell) -> Option<String> {
    let whole: f64 = cell.details.functions.iter().map(|function| function.baseline_seconds).sum();
    let large =
        cell.details.functions.iter().filter(|function| function.baseline_seconds > 0.05 * whole);
    let gains = large.filter_map(|function| {
        let efficiency = function.efficiency.filter(|efficiency| efficiency.low > Some(1.1))?;
        Some(format!(
            "{} (efficiency {})",
            text::shorten(&function.name, 40),
            text::estimate(&efficiency)
        ))
    });
    let gains = Some(text::list(gains.take(3)))
        .filter(|gains| !gains.is_empty() && cell.label != Label::Superlinear)?;
    Some(format!("superlinear on its own, though the program is not: {gains}"))
}
