//! What stands behind a series' headline, as labelled sentences for the terminal and the page.

use std::collections::BTreeSet;

use analysis::{
    Cell, Condition, ConditionUnit, Control, Counted, Label, Loss, Region, ThreadRegion, Verdict,
};
use record::{Baseline, Scaling, Variant, units};

use crate::{
    headline, prediction,
    text::{self, Statement, estimate, number},
    view::{SeriesView, greatest, region_sizes},
};

const MAX_DESCRIBED_REGIONS: usize = 4;

pub(crate) fn statements(series: &SeriesView) -> Vec<Statement> {
    let Some(focus) = series.focus() else { return Vec::new() };
    let controls = Variant::ALL.iter().map(|&variant| {
        (if variant == Variant::Library { "absolute" } else { "control" }, control(series, variant))
    });
    let first = [
        (if series.peak.is_some() { "peak" } else { "best" }, Some(speeds(series, focus))),
        ("along p", along_p(series, focus)),
        ("baseline", baseline(series, focus)),
        ("cause", cause(focus)),
        ("by work", by_work(series, focus)),
        ("cores", cores(series, focus)),
        ("clock", clock(series, focus)),
        ("MC/CC", series.peak.and_then(|peak| condition(peak, peak.details.condition.as_ref()?))),
    ];
    let counted = series.peak.into_iter().flat_map(|peak| peak.details.counters.iter().flatten());
    let counters = counted.map(|count| ("counters", Some(counter(series, count))));
    let last = [
        ("conflicts", conflicts(series)),
        ("predicted", predicted(series, focus)),
        (
            "highest",
            greatest(series.cells(), |cell| cell.speedup.estimate)
                .filter(|cell| !std::ptr::eq(*cell, focus))
                .map(|cell| format!("speedup {} {}", estimate(&cell.speedup), series.at(cell))),
        ),
        ("lowest", lowest(series, focus)),
        ("cells", label_counts(series)),
    ];
    let regions = series.curve_of(focus).regions.iter().take(MAX_DESCRIBED_REGIONS);
    let edges = regions.map(|region| ("edges", describe_edges(region)));
    let all = first.into_iter().chain(edges).chain(counters).chain(controls).chain(last);
    all.filter_map(|(label, sentence)| Some((label, sentence?)))
        .chain(
            crate::program::explained(series)
                .into_iter()
                .flat_map(|cell| crate::program::why(series, cell)),
        )
        .chain(crate::program::statements(series, focus))
        .collect()
}

fn speeds(series: &SeriesView, cell: &Cell) -> String {
    let bytes = cell.bytes.map(|bytes| format!(", {}", units::bytes(bytes))).unwrap_or_default();

    let [team, baseline] = series.speeds(cell);
    format!(
        "{}{bytes}: speedup {}; {team} against the baseline's {baseline}",
        series.place(cell),
        estimate(&cell.speedup),
    )
}

/// Such as `the gain starts at N = 301 [288, 328], peaks at 431 [392, 472] and ends at ...`.
fn describe_edges(region: &Region) -> Option<String> {
    let features = [
        ("starts", region.from_edge),
        ("peaks", region.located_peak_size),
        ("ends", region.to_edge),
    ];
    let phrases = features.into_iter().filter_map(|(verb, size)| {
        let (low, high) = size?.interval()?;
        Some(format!("{verb} at N = {:.0} [{low}, {high}]", size?.estimate))
    });
    let phrases = text::list(phrases);
    let contention = match region.contended_cells {
        0 => String::new(),
        count => {
            format!("; {count} of its {} cells were measured under SMT contention", region.cells)
        }
    };
    (!phrases.is_empty()).then(|| format!("the gain {phrases}{contention}"))
}

/// The superlinear ranges of p at the peak's size and layout, if there are several teams.
fn along_p(series: &SeriesView, peak: &Cell) -> Option<String> {
    let through = |region: &&&ThreadRegion| {
        region.layout == peak.curve.layout && region.size.is_none_or(|size| Some(size) == peak.size)
    };
    let regions: Vec<_> = series.thread_regions.iter().filter(through).collect();
    let first = regions.first().filter(|_| series.curves.len() > 1)?;
    let size = first.size.map(|size| format!(" at N = {size}")).unwrap_or_default();
    let ranges = regions.iter().map(|region| text::span(region.from_threads, region.to_threads));
    let layout = first.layout.map(|layout| format!(" in the {layout} layout")).unwrap_or_default();
    Some(format!("superlinear for p = {}{size}{layout}", text::first_few(ranges, 8, "other range")))
}

/// Said only where speedup is not the usual T(1)/T(p) of the same code.
pub(crate) fn baseline(series: &SeriesView, cell: &Cell) -> Option<String> {
    let fewest = cell.baseline_processors;
    let against = match &series.series.baseline {
        Baseline::Cpu { cpu } => Some(format!("one thread on CPU {cpu}")),
        Baseline::Separate { name } => Some(text::shorten(name, 200)),
        _ if fewest != 1.0 => {
            Some(format!("the row with p = {fewest}, taken as perfectly efficient"))
        }
        Baseline::OneThread | Baseline::FewestProcessors => None,
    };
    let weak = (series.series.scaling == Scaling::Weak)
        .then(|| "weak scaling: the work grows with p, so speedups are scaled ones".to_owned());
    text::joined(against.into_iter().chain(weak), "; ")
}

pub(crate) fn cause(cell: &Cell) -> Option<String> {
    cell.explanation.cause?;
    let evidence = cell
        .explanation
        .evidence
        .as_ref()
        .map(|evidence| format!(": {}", crate::words::evidence(evidence)));
    Some(headline::cause(&cell.explanation) + &evidence.unwrap_or_default())
}

fn by_work(series: &SeriesView, cell: &Cell) -> Option<String> {
    let work = cell.details.by_work.as_ref()?;
    Some(format!(
        "{}, with efficiency {} per {}; the baseline does {} times the team's work",
        work.label,
        estimate(&work.efficiency),
        series.series.work_unit.as_deref().unwrap_or("unit of work"),
        estimate(&work.work_ratio),
    ))
}

/// At the focus if its cores are unequal, or else for the fastest team whose cores are.
fn cores(series: &SeriesView, focus: &Cell) -> Option<String> {
    let unequal = |cell: &&Cell| cell.details.speed_weighted_efficiency.is_some();
    let fastest = || greatest(series.cells().filter(unequal), |cell| cell.speedup.estimate);
    let cell = Some(focus).filter(unequal).or_else(fastest)?;
    let by_speed = cell.details.speed_weighted_efficiency?;
    Some(format!(
        "unequal {}: together they are worth {} of the baseline's core, so efficiency is {} by \
         speed and {} by count",
        series.at(cell),
        number(cell.speedup.estimate / by_speed),
        number(by_speed),
        number(cell.efficiency.estimate),
    ))
}

/// The regions that a lower all-core clock hides, or else what it does to the focus.
fn clock(series: &SeriesView, focus: &Cell) -> Option<String> {
    let hidden = series.hidden_regions.iter().map(|region| {
        let sizes =
            region_sizes(region).map(|sizes| format!("N = {sizes} on ")).unwrap_or_default();
        format!(
            "{sizes}{} (efficiency {})",
            series.team(&region.curve),
            estimate(&region.peak_efficiency)
        )
    });
    if hidden.len() > 0 {
        let regions = text::first_few(hidden, 3, "other region");
        return Some(format!(
            "the team's lower clock hides a gain; derived for equal clock, it is superlinear for {regions}"
        ));
    }
    let differs = |ratio: &f64| (ratio - 1.0).abs() > series.run.header.plan.tolerance / 2.0;
    Some(format!(
        "the team ran at {} of the baseline's clock; derived for equal clock, efficiency is {}",
        number(focus.details.clock_ratio.filter(differs)?),
        estimate(&focus.details.efficiency_at_equal_clock?),
    ))
}

pub(crate) fn term(condition: &Condition, value: f64) -> String {
    match condition.unit {
        ConditionUnit::Seconds => units::seconds(value),
        ConditionUnit::Cycles => format!("{value:.2e}"),
    }
}

pub(crate) fn epsilon(condition: &Condition) -> String {
    let &Condition { epsilon: estimate, epsilon_low: low, epsilon_high: high, .. } = condition;
    text::estimate_with(&analysis::Estimate { estimate, low, high }, |value| format!("{value:.2}"))
}

fn condition(cell: &Cell, condition: &Condition) -> Option<String> {
    let term = |value| term(condition, value);
    let unit = if condition.unit == ConditionUnit::Cycles { " cycles" } else { "" };
    let verdict = match condition.verdict {
        Verdict::NotApplicable => {
            format!("not applicable, as e is outside 0..{}", cell.curve.processors)
        }
        verdict if cell.label == Label::Unresolved => format!("{verdict} for the estimates only"),
        verdict => verdict.to_string(),
    };
    let counted = condition.counted_mc_s.zip(condition.counted_mc_p).map(|(serial, parallel)| {
        format!("; counted misses give MC_s = {}, MC_p = {}", term(serial), term(parallel))
    });
    Some(format!(
        "MC_s = {} {} p MC_p + e CC_p = {}{unit} ({verdict}), with CC_s = {}, CC_p = {}, \
         MC_p = {}, e = {}{}",
        term(condition.left),
        if condition.left > condition.right { ">" } else { "<=" },
        term(condition.right),
        term(condition.cc_s),
        term(condition.cc_p),
        term(condition.mc_p),
        epsilon(condition),
        counted.unwrap_or_default(),
    ))
}

fn counter(series: &SeriesView, count: &Counted) -> String {
    format!(
        "{} per {}: baseline {}, team {} ({})",
        count.counter,
        series.series.work_unit.as_deref().unwrap_or("execution"),
        number(count.baseline),
        number(count.team),
        count.event,
    )
}

/// The control at the focus, or else where it changes the efficiency most.
fn control(series: &SeriesView, variant: Variant) -> Option<String> {
    fn find(cell: &Cell, variant: Variant) -> Option<&Control> {
        cell.details.controls.iter().find(|control| control.variant == variant)
    }
    let change = |cell: &Cell| {
        find(cell, variant)
            .map_or(0.0, |c| (c.efficiency.estimate / cell.efficiency.estimate).ln().abs())
    };
    let controlled = |cell: &&Cell| find(cell, variant).is_some();
    let focus = series.focus().filter(controlled);
    // Every numeric cell has a twin, and it explains nothing where there is no gain.
    if variant == Variant::Twin && series.peak.is_none() {
        return None;
    }
    let cell = focus.or_else(|| greatest(series.cells().filter(controlled), change))?;
    let (control, meaning) = (find(cell, variant)?, crate::words::control(variant));
    let place = focus.map_or_else(|| format!(" {}", series.at(cell)), |_| String::new());
    let rates =
        series.rate(cell.baseline_rate.estimate).zip(series.rate(control.baseline_rate.estimate));
    if variant == Variant::Library {
        let rate = rates.map(|(_, library)| format!(" ({library})")).unwrap_or_default();
        return Some(format!("speedup {} {meaning}{rate}{place}", estimate(&control.speedup)));
    }
    let rates = rates.filter(|_| variant == Variant::Padded);
    Some(format!(
        "{variant}{place}: efficiency {} -> {} {meaning}{}",
        number(cell.efficiency.estimate),
        estimate(&control.efficiency),
        rates.map(|(plain, padded)| format!("; baseline {plain} -> {padded}")).unwrap_or_default(),
    ))
}

fn conflicts(series: &SeriesView) -> Option<String> {
    let flagged = || series.cells().filter_map(|cell| cell.size.zip(cell.details.conflict_level));
    let sizes: BTreeSet<u64> = flagged().map(|(size, _)| size).collect();
    let levels: BTreeSet<String> = flagged().map(|(_, level)| format!("L{level}")).collect();
    (!sizes.is_empty()).then(|| {
        format!(
            "at N = {} a column overloads a few sets of {}",
            text::first_few(sizes.into_iter(), 12, "other size"),
            text::list(levels)
        )
    })
}

fn predicted(series: &SeriesView, focus: &Cell) -> Option<String> {
    let regions = series.curve_of(focus).predicted_regions.iter().map(|region| {
        let measured = prediction::measured(region).unwrap_or_else(|| "none".to_owned());
        format!("N = {} from L{} (measured: {measured})", prediction::sizes(region), region.level)
    });
    let efficiency = focus.details.predicted_efficiency.filter(|_| series.peak.is_some());
    let efficiency = efficiency.map(|value| format!("efficiency {} at the peak", number(value)));
    text::joined(regions.chain(efficiency), "; ")
}

pub(crate) fn loss_names() -> impl Iterator<Item = String> {
    analysis::LossKind::ALL
        .iter()
        .map(|kind| crate::words::losses::name(*kind))
        .chain(["undivided".to_owned()])
}

/// The parts of at least half a percent, such as `memory 12%, clock 3%`.
pub(crate) fn loss_text(loss: &Loss) -> Option<String> {
    let parts = loss_names().zip(loss.shares()).filter(|(_, share)| share.abs() >= 0.005);
    text::joined(parts.map(|(part, share)| format!("{part} {:.0}%", share * 100.0)), ", ")
}

fn lowest(series: &SeriesView, focus: &Cell) -> Option<String> {
    let sublinear = series.cells().filter(|cell| cell.label == Label::Sublinear);
    let cell = greatest(sublinear, |cell| -cell.efficiency.estimate)?;
    let loss = cell.details.loss.as_ref().and_then(loss_text);
    if std::ptr::eq(cell, focus) && loss.is_none() && !cell.slowdown {
        return None;
    }
    Some(format!(
        "efficiency {} {}{}{}",
        number(cell.efficiency.estimate),
        series.at(cell),
        if cell.slowdown { ", slower than the baseline" } else { "" },
        loss.map(|loss| format!("; core time lost: {loss}")).unwrap_or_default(),
    ))
}

fn label_counts(series: &SeriesView) -> Option<String> {
    let count = |label: &Label| {
        let count = series.cells().filter(|cell| cell.label == *label).count();
        (count > 0).then(|| format!("{count} {label}"))
    };
    let counts = text::list(Label::ALL.iter().filter_map(count));
    let doubted = series.cells().filter(|cell| cell.doubt.is_some());
    let doubt = greatest(doubted, |cell| cell.efficiency.estimate).and_then(|cell| {
        Some(format!(" ({}: {})", series.at(cell), crate::words::doubt(cell.doubt.as_ref()?)))
    });
    (series.has_sizes() || doubt.is_some()).then(|| counts + &doubt.unwrap_or_default())
}
