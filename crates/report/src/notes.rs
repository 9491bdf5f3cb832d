//! What holds for a whole run, and so is said once.

use std::collections::{BTreeMap, BTreeSet};

use analysis::{Findings, Missing};
use record::{Source, Team};

use crate::{
    machine, prediction,
    text::{self, Statement},
    view::View,
};

const MAX_REASONS: usize = 5;

pub(crate) fn disturbed(findings: &Findings) -> Option<String> {
    findings
        .too_disturbed
        .as_ref()
        .map(|reason| format!("Too disturbed to conclude: {}", crate::words::time_lost(reason)))
}

/// What a reader must know before any figure.
pub(crate) fn alerts(view: &View) -> impl Iterator<Item = String> {
    disturbed(view.findings).into_iter().chain(view.notice().map(str::to_owned))
}

/// Those that belong to the answer itself.
pub(crate) fn pressing(view: &View) -> Vec<Statement> {
    let (findings, header) = (view.findings, &view.run.header);
    let teams = &header.plan.teams;
    let mut notes = missing("failed", &findings.failed, teams);
    notes.extend(missing("skipped", &findings.skipped, teams));
    if let Source::Imported { notes: reading, .. } = &header.plan.source {
        notes.extend(reading.iter().map(|note| ("read", note.clone())));
    }
    let inferred = header
        .plan
        .series
        .first()
        .filter(|series| series.footprint_is_inferred)
        .and_then(|series| series.footprint.as_ref());
    notes.extend(inferred.map(|footprint| {
        ("data", format!("{} bytes, inferred from peak memory; --bytes states it", footprint.split))
    }));
    notes.extend(host_layouts(view).map(|sentence| ("layouts", sentence)));
    if let Some(machine) = view.machine() {
        let (used, taken) = (header.plan.cpus(), &header.plan.taken_cpus);
        notes.extend(
            machine::without_local_memory(&machine.topology, &used).map(|text| ("memory", text)),
        );
        notes.extend(machine::other_kinds(&machine.topology, &used).map(|text| ("cores", text)));
        if !taken.is_empty() {
            let cpus = text::cpu_list(taken);
            notes.push(("cores", format!("other processes kept the cores of CPUs {cpus} busy at the start, so threads avoid them where they can")));
        }
    }
    if let Some(shard) = header.plan.shard {
        notes.push(("shard", format!("only part {} of {} of the sweep", shard.index, shard.count)));
    }
    notes
}

pub(crate) fn notes(view: &View) -> Vec<Statement> {
    let (findings, header, mut notes) = (view.findings, &view.run.header, pressing(view));
    let teams = &header.plan.teams;
    match &header.plan.source {
        Source::Kernels => {}
        Source::Command(command) => {
            notes.push(("command", record::command_line(&command.arguments)));
            notes.push((
                "timer",
                match (&command.timer, command.timer_is_rate) {
                    (None, _) => {
                        "the wall clock, from the start of the process to its end".to_owned()
                    }
                    (Some(pattern), rate) => format!(
                        "the {} that the program prints, read by the pattern {pattern}",
                        if rate { "rate" } else { "time" }
                    ),
                },
            ));
        }
        Source::Imported { file, .. } => notes.push(("file", file.clone())),
    }
    if let Some(machine) = view.machine() {
        notes.push(("machine", machine::one_line(machine)));
        notes.extend(machine::absent_counters(machine).map(|reason| ("counters", reason)));
    }
    if findings.cells.iter().all(|cell| cell.curve.host_caches.is_none()) {
        notes.extend(coinciding(teams).map(|sentence| ("layouts", sentence)));
    }
    let error = findings.prediction.as_ref().map(prediction::accuracy);
    notes.extend(error.map(|sentence| ("predicted", sentence)));
    if view
        .series
        .iter()
        .any(|series| series.peak.is_some_and(|peak| peak.details.condition.is_some()))
    {
        let meaning = "memory and compute time; it locates a gain, and does not test the label";
        notes.push(("MC/CC", meaning.to_owned()));
    }
    notes.push(("samples", samples(findings)));
    notes.push(("labels", labels(findings)));
    notes
}

/// Of the largest team that the host moved.
pub(crate) fn host_layouts(view: &View) -> Option<String> {
    let moved = view.findings.host_layouts.last()?;
    let found = moved.found.iter().map(|found| {
        let name = if found.caches == 1 { "tight" } else { "loose" };
        let seldom = if found.has_cells || moved.mixed { "" } else { ", too seldom to measure" };
        format!("{} ({name}) in {} of timings{seldom}", found.caches, text::percent(found.share))
    });
    Some(format!(
        "the host chose the layout: the topology puts {} under {}, and a probe found {}",
        text::team(&crate::view::curve(&view.run.header.plan.teams[moved.team])),
        text::count(moved.claimed_caches as usize, "last-level cache"),
        text::list(found),
    ))
}

fn coinciding(teams: &[Team]) -> impl Iterator<Item = String> {
    let mut counts: BTreeMap<_, BTreeSet<u64>> = BTreeMap::new();
    for team in teams.iter().filter(|team| !team.coincides.is_empty()) {
        let layouts = text::list(team.layout.iter().chain(&team.coincides));
        counts.entry(layouts).or_default().insert(team.processors() as u64);
    }
    counts.into_iter().map(|(layouts, counts)| {
        let counts = text::list(counts);
        format!("{layouts} coincide for p = {counts}: equivalent CPUs, so they were timed once")
    })
}

/// One line for each reason, naming the first few cells.
fn missing(label: &'static str, cells: &[Missing], teams: &[Team]) -> Vec<Statement> {
    let one_layout = teams.iter().all(|team| team.layout == teams[0].layout);
    let team = if one_layout { text::team } else { text::placed_team };
    let mut by_reason: BTreeMap<String, Vec<&Missing>> = BTreeMap::new();
    for cell in cells {
        by_reason.entry(crate::words::absence(&cell.reason)).or_default().push(cell);
    }
    let name = |Missing { curve, size, .. }: &Missing| {
        let size = size.map(|size| format!(" at N = {size}")).unwrap_or_default();
        format!("{}{size} on {}", text::shorten(&curve.series, 40), team(curve))
    };
    let line = |(reason, cells): (&String, &Vec<&Missing>)| {
        let names = text::first_few(cells.iter().map(|cell| name(cell)), 3, "other case");
        (label, format!("{names}: {}", text::shorten(reason, 400)))
    };
    let mut lines: Vec<Statement> = by_reason.iter().take(MAX_REASONS).map(line).collect();
    let rest: usize = by_reason.values().skip(MAX_REASONS).map(Vec::len).sum();
    if rest > 0 {
        lines.push((label, format!("{}; the JSON lists all", text::count(rest, "other case"))));
    }
    lines
}

pub(crate) fn samples(findings: &Findings) -> String {
    let reasons = findings.samples_discarded.iter().filter(|(_, count)| **count > 0);
    let reasons = text::list(reasons.map(|(reason, count)| format!("{count} {reason}")));
    match findings.samples_discarded.values().sum::<usize>() {
        0 => format!("{} used, none discarded", findings.samples_used),
        total => format!("{} used, {total} discarded ({reasons})", findings.samples_used),
    }
}

fn labels(findings: &Findings) -> String {
    let bare = findings.cells.iter().filter(|cell| cell.efficiency.interval().is_none()).count();
    let intervals = match bare {
        0 => "brackets hold 95% intervals".to_owned(),
        _ if bare == findings.cells.len() => "no cell has an interval".to_owned(),
        _ => format!("brackets hold 95% intervals, missing for {}", text::count(bare, "cell")),
    };
    let tolerance = text::percent(findings.tolerance);
    format!("efficiency is speedup / p, and linear within {tolerance} of 1; {intervals}")
}
