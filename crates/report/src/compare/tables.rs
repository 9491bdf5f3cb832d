//! The tables of a comparison. Runs are rows, so that any number of them fits.

use std::collections::{BTreeMap, BTreeSet};

use analysis::{
    Cell, Curve,
    compare::{ComparedRegion, Comparison, Contender, Entry},
};
use record::{Topology, units};

use super::{
    listing::Listing,
    names::{SIGNS, judged, measured, name, names},
};
use crate::{headline, machine, text, view};

/// Those that have rows. Rates come before regions, since a slower core flatters speedup.
pub fn all(comparison: &Comparison) -> Vec<Listing> {
    let first = [machines, unfair, rates, ratios, verdicts].map(|part| part(comparison));
    let last = [miss_costs, wins].map(|part| part(comparison));
    let parts = first.into_iter().chain(regions(comparison)).chain(last);
    parts.filter(|part| !part.rows.is_empty()).collect()
}

fn reference(comparison: &Comparison) -> String {
    names(comparison, comparison.reference.as_slice())
}

fn series(curve: &Curve) -> String {
    text::shorten(&curve.series, 30)
}

fn sizes(from: Option<u64>, to: Option<u64>) -> String {
    from.zip(to).map(|(from, to)| text::span(from, to)).unwrap_or_default()
}

fn machines(comparison: &Comparison) -> Listing {
    let machines =
        || comparison.runs.iter().filter_map(|run| Some((run, run.header.machine.as_ref()?)));
    let levels: BTreeSet<u8> = machines().flat_map(|(_, m)| m.topology.levels()).collect();
    let rows = machines().map(|(run, machine)| {
        let caches = levels.iter().map(|&level| caches(&machine.topology, level));
        [name(run), machine::one_line(machine)].into_iter().chain(caches).collect()
    });
    let mut part = Listing::new("Machines and caches", &comparison.runs, &["run", "CPU"], rows);
    part.headings.extend(levels.iter().map(|level| format!(">L{level}")));
    part
}

/// Such as `8 x 32 MiB`.
fn caches(topology: &Topology, level: u8) -> String {
    let mut counts: BTreeMap<u64, usize> = BTreeMap::new();
    for cache in topology.caches.iter().filter(|cache| cache.level == level) {
        *counts.entry(cache.bytes).or_default() += 1;
    }
    let kinds =
        counts.iter().map(|(&bytes, count)| format!("{count} x {}", units::bytes(bytes as f64)));
    text::joined(kinds, ", ").unwrap_or("none".to_owned())
}

fn unfair(comparison: &Comparison) -> Listing {
    let settings = super::unfair::settings(&comparison.runs);
    let rows = settings.iter().flat_map(|unfair| {
        let values = unfair.values.iter();
        values.map(|(value, runs)| {
            vec![unfair.aspect.clone(), text::shorten(value, 200), names(comparison, runs)]
        })
    });
    let title = "Differences that make the comparison unfair";
    Listing::new(title, measured(comparison), &["setting", "value", "runs"], rows)
}

/// Work per second, or where no work is counted the time of one execution.
pub fn speed(run: &Entry, curve: &Curve, rate: f64) -> String {
    match run.series(&curve.series).and_then(|series| series.work_unit.as_ref()) {
        Some(unit) => units::rate(rate, &text::shorten(unit, 20)),
        None => units::seconds(rate.recip()),
    }
}

/// With the half-width of its interval.
fn speed_within(run: &Entry, curve: &Curve, rate: analysis::Estimate) -> String {
    let within =
        rate.high.map(|high| format!(" ±{:.0}%", (100.0 * (high / rate.estimate - 1.0)).ceil()));
    speed(run, curve, rate.estimate) + &within.unwrap_or(" (no interval)".to_owned())
}

fn rates(comparison: &Comparison) -> Listing {
    let mut rows = Vec::new();
    for run in measured(comparison) {
        for cells in run.cells.chunk_by(|a, b| a.curve.series == b.curve.series) {
            let best = |rate: fn(&Cell) -> f64| view::greatest(cells.iter(), rate);
            let both =
                best(|cell| cell.baseline_rate.estimate).zip(best(|cell| cell.rate.estimate));
            let Some((alone, together)) = both else { continue };
            rows.push(vec![
                series(&alone.curve),
                name(run),
                speed_within(run, &alone.curve, alone.baseline_rate),
                text::optional(alone.size),
                speed_within(run, &together.curve, together.rate),
                text::optional(together.size),
                text::placed_team(&together.curve),
            ]);
        }
    }
    rows.sort_by(|a, b| a[0].cmp(&b[0]));
    let headings = ["series", "run", ">baseline", ">at N", ">team", ">at N", "on"];
    Listing::new("Highest absolute rates", measured(comparison), &headings, rows)
        .remarking("A slower core flatters speedup, so read the rates before the regions.")
}

pub fn ratios(comparison: &Comparison) -> Listing {
    let several = comparison.summaries.len() > 1;
    let rows = comparison.summaries.iter().flat_map(|summary| {
        summary.series.iter().map(move |series| {
            let run = if several { name(&comparison.runs[summary.run]) } else { String::new() };
            let ratios = series.ratios.map_or(["?"; 3].map(String::from), |r| r.each().map(judged));
            let differing = format!("{}/{}", series.differing, series.cells);
            [run, text::shorten(&series.series, 30)]
                .into_iter()
                .chain(ratios)
                .chain([differing])
                .collect()
        })
    });
    let runs: Vec<usize> = comparison.summaries.iter().map(|summary| summary.run).collect();
    let which = if several { "Each run".to_owned() } else { names(comparison, &runs) };
    let title = format!("{which} over {}, as a geometric mean of the cells", reference(comparison));
    let headings = ["run", "series", ">team rate", ">baseline rate", ">efficiency", ">differ"];
    Listing::new(title, measured(comparison), &headings, rows).remarking(SIGNS)
}

fn verdicts(comparison: &Comparison) -> Listing {
    let rows = comparison.summaries.iter().filter(|summary| summary.cells > 0).map(|summary| {
        let counts = summary
            .verdicts
            .each()
            .map(|counts| Vec::from_iter(counts.values().map(usize::to_string)).join(" / "));
        let some = |count: usize| if count > 0 { count.to_string() } else { String::new() };
        let rest = [some(summary.interpolated), some(summary.unmatched)];
        [name(&comparison.runs[summary.run])].into_iter().chain(counts).chain(rest).collect()
    });
    let title =
        format!("Cells higher / lower / equal / unresolved against {}", reference(comparison));
    let headings =
        ["run", ">team rate", ">baseline rate", ">efficiency", ">interpolated", ">unmatched"];
    Listing::new(title, measured(comparison), &headings, rows)
}

/// One table for each series.
pub fn regions(comparison: &Comparison) -> Vec<Listing> {
    let all = comparison.runs.iter().flat_map(|run| run.regions.iter().map(move |r| (run, r)));
    let mut all: Vec<_> = all.collect();
    all.sort_by_key(|(_, r)| (&r.curve.series, view::team_key(&r.curve).0));
    let part = |regions: &[(&Entry, &ComparedRegion)]| {
        let curve = &regions[0].1.curve;
        let lacks = |&run: &usize| {
            let run = &comparison.runs[run];
            run.series(&curve.series).is_some()
                && run.regions.iter().all(|region| region.curve.series != curve.series)
        };
        let remark = match Vec::from_iter((0..comparison.runs.len()).filter(lacks)).as_slice() {
            [] => String::new(),
            runs => format!("None is found for {}.", names(comparison, runs)),
        };
        let title = format!("Superlinear regions of {}", series(curve));
        let headings = ["run", ">p", "layout", ">N", ">bytes per core", ">peak E", "cause"];
        let rows = regions.iter().map(|(run, found)| region(run, found));
        Listing::new(title, regions.iter().map(|(run, _)| *run), &headings, rows).remarking(remark)
    };
    all.chunk_by(|a, b| a.1.curve.series == b.1.curve.series).map(part).collect()
}

fn region(run: &Entry, region: &ComparedRegion) -> Vec<String> {
    let bytes = region.from_bytes_per_core.zip(region.to_bytes_per_core);
    // A prediction has no peak, so its mark stands there and the row fits one line.
    let (name, peak) = match &region.peak_efficiency {
        Some(peak) => (name(run), text::estimate(peak)),
        None => (text::shorten(&run.name, 40), "predicted".to_owned()),
    };
    vec![
        name,
        region.curve.processors.to_string(),
        text::layouts(&region.curve).replace(' ', ""),
        sizes(region.from_size, region.to_size),
        bytes.map(|(a, b)| text::span(units::bytes(a), units::bytes(b))).unwrap_or_default(),
        peak,
        match region.explanation.cause_level {
            Some(level) if region.predicted || !region.explanation.cause_is_likely => {
                format!("more L{level}")
            }
            Some(level) => format!("likely L{level}"),
            None => headline::cause(&region.explanation),
        },
    ]
}

fn miss_costs(comparison: &Comparison) -> Listing {
    let costs = comparison.runs.iter().flat_map(|run| &run.miss_costs);
    let levels: BTreeSet<u8> = costs.map(|cost| cost.level).collect();
    let probed = || comparison.runs.iter().filter(|run| !run.miss_costs.is_empty());
    let rows = probed().map(|run| {
        let cost = |&level: &u8| {
            let cost = run.miss_costs.iter().find(|cost| cost.level == level)?;
            Some([cost.latency_seconds, cost.line_seconds].map(units::seconds).join(" / "))
        };
        let costs = levels.iter().map(|level| cost(level).unwrap_or_default());
        [name(run)].into_iter().chain(costs).collect()
    });
    let title =
        "Cost of a miss, to a dependent load / to a streamed line (probed once, no interval)";
    let mut part = Listing::new(title, probed(), &["run"], rows);
    part.headings.extend(levels.iter().map(|level| format!(">L{level}")));
    let unprobed = measured(comparison).filter(|run| run.miss_costs.is_empty());
    match Vec::from_iter(unprobed.map(name)) {
        runs if runs.is_empty() => part,
        runs => part.remarking(format!(
            "No probe for {}: it needs a sweep of default sizes and 30 s or more.",
            text::first_few(runs.into_iter(), 4, "other run")
        )),
    }
}

fn wins(comparison: &Comparison) -> Listing {
    let rows = comparison.wins.iter().map(|win| {
        let curve = &win.ahead[0].curve;
        let by_layout = win.ahead.iter().chain(&win.behind).any(|c| c.curve.layout != curve.layout);
        let contenders = |side: &[Contender]| {
            let each = side.iter().map(|contender| {
                let layouts =
                    if by_layout { text::layouts(&contender.curve) } else { String::new() };
                format!("{} {layouts}", name(&comparison.runs[contender.run])).trim_end().to_owned()
            });
            text::first_few(each, 3, "other")
        };
        vec![
            series(curve),
            curve.processors.to_string(),
            sizes(win.from_size, win.to_size) + if win.interpolated { "*" } else { "" },
            contenders(&win.ahead),
            contenders(&win.behind),
            text::estimate(&win.least_margin),
            text::number(win.greatest_margin.estimate),
        ]
    });
    let headings = ["series", ">p", ">N", "ahead", "behind", ">least ratio", ">greatest"];
    let star = if comparison.wins.iter().any(|win| win.interpolated) {
        " * partly interpolated."
    } else {
        ""
    };
    Listing::new("Who wins where, by the team's rate", measured(comparison), &headings, rows)
        .remarking(format!("No winner is shown at other sizes.{star}"))
}

pub fn cells(comparison: &Comparison) -> Listing {
    let several = comparison.summaries.len() > 1;
    let rows = comparison.cells.iter().map(|cell| {
        let run = if several { name(&comparison.runs[cell.run]) } else { String::new() };
        let size = text::optional(cell.size) + if cell.interpolated { "*" } else { "" };
        let place = [run, series(&cell.curve), text::placed_team(&cell.curve), size];
        place.into_iter().chain(cell.ratios.each().map(judged)).collect()
    });
    let headings = ["run", "series", "team", ">N", ">team rate", ">baseline rate", ">efficiency"];
    Listing::new(
        format!("Every cell over {}", reference(comparison)),
        measured(comparison),
        &headings,
        rows,
    )
    .remarking(format!("{SIGNS}, * interpolated"))
}
