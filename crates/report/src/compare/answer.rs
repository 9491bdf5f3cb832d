//! What a comparison found, in sentences.

use analysis::compare::{Comparison, LikeNodes, Outcome, Summary};

use super::names::{measured, name, names, notice};
use crate::text::{self, count};

/// Past this many runs, the table of verdicts speaks for each.
const MOST_SENTENCES: usize = 6;
/// Cells are judged one by one with 95% intervals, so this share of them may differ by chance.
const CHANCE_SHARE: f64 = 0.05;

const MEASURES: [&str; 3] = ["speed", "one thread's speed", "efficiency"];

/// What a reader must know before any figure.
pub fn alerts(comparison: &Comparison) -> Vec<String> {
    let mut alerts: Vec<String> = notice(&comparison.runs).map(|n| n + ".").into_iter().collect();
    for run in &comparison.runs {
        if let Some(cause) = &run.too_disturbed {
            alerts.push(format!(
                "{} gives no verdict: {}.",
                name(run),
                crate::words::time_lost(cause)
            ));
        } else if run.header.unfinished {
            alerts.push(format!("{} did not finish; go on with --resume.", name(run)));
        }
        let warnings = run.warnings.iter().filter(|_| comparison.runs.len() <= MOST_SENTENCES);
        alerts.extend(warnings.map(|warning| {
            format!("Warning for {}: {}.", name(run), crate::words::warning(warning))
        }));
    }
    let unfair = super::unfair::settings(&comparison.runs);
    if !unfair.is_empty() {
        let aspects = unfair.iter().map(|unfair| &unfair.aspect);
        alerts.push(format!("Not like for like, by {}.", text::first_few(aspects, 12, "other")));
    }
    alerts
}

pub fn findings(comparison: &Comparison) -> Vec<String> {
    let like = comparison.like_nodes.iter().flat_map(|nodes| like_nodes(comparison, nodes));
    let mut findings: Vec<String> = like.collect();
    if comparison.summaries.is_empty() && comparison.runs.len() > 1 {
        findings
            .push("Rates need two measured runs, so only caches and regions are compared.".into());
    } else if comparison.summaries.len() <= MOST_SENTENCES {
        findings.extend(comparison.summaries.iter().map(|summary| against(comparison, summary)));
    }
    findings.extend(host_caveat(comparison));
    findings
}

fn beyond_chance(summary: &Summary) -> bool {
    summary.differing as f64 > CHANCE_SHARE * summary.cells as f64
}

/// A host that is busy throughout a run slows it without scatter, so no interval allows for it.
fn host_caveat(comparison: &Comparison) -> Option<String> {
    let mut machines = measured(comparison).filter_map(|run| run.header.machine.as_ref());
    let differs = comparison.summaries.iter().any(beyond_chance)
        || comparison.like_nodes.iter().any(|nodes| !nodes.odd.is_empty());
    (differs && machines.any(|machine| machine.virtual_machine)).then(|| {
        "On a virtual machine this may be the host's load, which can slow a whole run and leave no \
         sign. Repeat the runs in turn before you trust it."
            .to_owned()
    })
}

fn against(comparison: &Comparison, summary: &Summary) -> String {
    let [run, reference] =
        [Some(summary.run), comparison.reference].map(|run| names(comparison, run.as_slice()));
    if summary.cells == 0 {
        return format!(
            "{run} and {reference} have no timed cell in common; a cell is one series, team, layout and size."
        );
    }
    let rate = |verdict| summary.verdicts.rate[&verdict];
    let cells = count(summary.cells, "case");
    let lead = match summary.differing {
        0 if rate(Outcome::Equal) == 0 => {
            format!("Nothing is resolved between {run} and {reference} in {cells}")
        }
        0 => format!("No difference is found between {run} and {reference} in {cells}"),
        few if !beyond_chance(summary) => {
            format!(
                "Only {few} of {cells} differ between {run} and {reference}, which may be chance"
            )
        }
        differing => format!("{run} differs from {reference} in {differing} of {cells}"),
    };
    let measures = MEASURES.into_iter().zip(summary.verdicts.each()).enumerate();
    let changes = measures.flat_map(|(at, (measure, counts))| {
        [Outcome::Lower, Outcome::Higher].into_iter().filter(|way| counts[way] > 0).map(
            move |way| {
                let own = comparison
                    .cells
                    .iter()
                    .filter(|cell| cell.run == summary.run)
                    .map(|cell| cell.ratios.each()[at]);
                let typical = record::median(
                    own.filter(|ratio| ratio.verdict == way).map(|ratio| ratio.ratio.estimate),
                );
                format!(
                    "{measure} is {way} in {} (typically by {:.0}%)",
                    counts[&way],
                    100.0 * (typical.unwrap_or(1.0) - 1.0).abs()
                )
            },
        )
    });
    format!(
        "{lead}{}. Speed is equal within {} in {}, and unresolved in {}.{}",
        text::joined(changes, ", ").map(|changes| format!(": {changes}")).unwrap_or_default(),
        text::percent(comparison.tolerance),
        rate(Outcome::Equal),
        rate(Outcome::Unresolved),
        blindness(comparison, summary).unwrap_or_default(),
    )
}

/// Each run's verdict on one series.
pub fn of_series(comparison: &Comparison, name: &str) -> impl Iterator<Item = String> {
    comparison.summaries.iter().take(MOST_SENTENCES).filter_map(move |summary| {
        let series = summary.series.iter().find(|series| series.series == name)?;
        let [run, reference] =
            [Some(summary.run), comparison.reference].map(|run| names(comparison, run.as_slice()));
        let ratios =
            series.ratios.iter().flat_map(|ratios| MEASURES.into_iter().zip(ratios.each()));
        let ratios = ratios.map(|(measure, ratio)| {
            format!("{measure} {} ({})", text::estimate(&ratio.ratio), ratio.verdict)
        });
        let means = text::joined(ratios, ", ")
            .map(|ratios| format!(" Mean ratios: {ratios}."))
            .unwrap_or_default();
        Some(format!(
            "{run} differs from {reference} in {} of {}.{means}",
            series.differing,
            count(series.cells, "case")
        ))
    })
}

/// How great a difference the noise would hide, if it leaves most cells unresolved.
fn blindness(comparison: &Comparison, summary: &Summary) -> Option<String> {
    let cells = comparison.cells.iter().filter(|cell| cell.run == summary.run);
    let open = cells.map(|cell| cell.ratios.rate).filter(|r| r.verdict == Outcome::Unresolved);
    let widths = open.filter_map(|rate| Some(rate.ratio.high? / rate.ratio.estimate - 1.0));
    let mut widths: Vec<f64> = widths.filter(|&width| width > comparison.tolerance).collect();
    widths.sort_by(f64::total_cmp);
    (2 * widths.len() > summary.cells).then(|| {
        let typical = 100.0 * widths[widths.len() / 2];
        format!(" The runs' noise hides differences of rate below about {typical:.0}%.")
    })
}

fn like_nodes(comparison: &Comparison, nodes: &LikeNodes) -> Vec<String> {
    let machine = comparison.runs[nodes.runs[0]].header.machine.iter();
    let model: String = machine.map(|machine| machine.cpu_model.as_str()).collect();
    let (all, judged) = (nodes.runs.len(), nodes.judged);
    if judged == 0 {
        return vec![format!(
            "The {all} runs on {model} share too few good cells to show an odd one."
        )];
    } else if nodes.odd.is_empty() {
        let unjudged = if judged < all {
            format!("; {} could not be judged", all - judged)
        } else {
            String::new()
        };
        return vec![format!("No odd one is found among {judged} runs on {model}{unjudged}.")];
    }
    let lead = match 2 * nodes.odd.len() < judged {
        true if nodes.odd.len() > 1 => format!("An odd one among {judged} runs on {model}"),
        true => format!("The odd one among {judged} runs on {model}"),
        false => format!("The {judged} runs on {model} have no usual node"),
    };
    let sentences = nodes.odd.iter().map(|odd| {
        format!(
            "{lead}: {}, whose {} runs at {} times the median node's rate in {} of {}.",
            name(&comparison.runs[odd.run]),
            if odd.of_baseline { "baseline" } else { "team" },
            text::estimate(&odd.ratio.ratio),
            odd.differing,
            count(odd.cells, "cell"),
        )
    });
    sentences.collect()
}

pub fn method(comparison: &Comparison) -> String {
    let (d, twice) =
        (text::percent(comparison.tolerance), text::percent(2.0 * comparison.tolerance));
    format!(
        "Each ratio has a 95% interval, made from both runs' own. Each allows for \
         the drift that its own run shows. Two values differ if the greater exceeds the smaller by \
         more than {d} and the interval excludes 1. They are equal if it does not and the interval \
         stays within {twice} of 1. Anything else is unresolved, as is a cell with too few blocks. \
         Cells are judged one by one, so a few in a hundred may differ by chance. A size that one \
         run lacks is interpolated, with an interval that reaches both of its neighbours."
    )
}
