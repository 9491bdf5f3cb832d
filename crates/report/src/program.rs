//! What a user's program shows besides its speedup.

use analysis::{
    Cell, Label,
    program::{Direction, LossPart, Program, Usage},
};
use record::{Answer, units};

use crate::{
    table::Table,
    text::{self, Statement, estimate},
    view::{SeriesView, View, greatest},
    words::losses,
};

const MOST_PARTS: usize = 3;
const LARGE_SHARE: f64 = 0.05;

pub(crate) const FUNCTIONS_NOTE: &str = "Core time of one execution, from sampled ones. A function's efficiency is its baseline time over its time on all threads and the waiting that it causes.";
pub(crate) const TABLE_NOTE: &str = "Pairs are baseline -> team. Cores are CPU time over wall \
    time. Runnable threads, spinning ones included, come from one untimed execution.";

pub(crate) fn statements(series: &SeriesView, focus: &Cell) -> Vec<Statement> {
    let Some(program) = &focus.details.program else { return Vec::new() };
    let parts = [
        both(program, cores).map(|pair| format!("cores {pair}")),
        both(program, runnable).map(|pair| format!("mean runnable threads {pair}")),
        both(program, memory).map(|pair| format!("peak memory {pair}")),
    ];
    let used = text::joined(parts.into_iter().flatten(), ", ");
    let weak = focus.size.zip(program.team_size);
    let all = [
        ("clocks", Some(clocks(focus, program))),
        ("used", used.map(|used| format!("baseline -> team: {used}"))),
        ("sizes", weak.map(|(one, all)| format!("the baseline ran N = {one}, the team N = {all}"))),
        ("output", program.answer.map(answer)),
        ("copies", copies(series, focus)),
    ];
    let all = all.into_iter().filter_map(|(label, sentence)| Some((label, sentence?)));
    all.chain(Direction::ALL.iter().filter_map(|&way| direction(series, focus, way))).collect()
}

/// The cell whose time is accounted for: the peak, or else the largest team at its largest size,
/// in the layout that loses most.
pub(crate) fn explained<'a>(series: &SeriesView<'a>) -> Option<&'a Cell> {
    let split = series.cells().filter(|cell| {
        cell.details.program.as_ref().is_some_and(|program| !program.losses.is_empty())
    });
    let place =
        |cell: &Cell| (cell.curve.processors as u64, cell.size, cell.label == Label::Sublinear);
    let worse = |a: &Cell, b: &Cell| b.efficiency.estimate.total_cmp(&a.efficiency.estimate);
    series.peak.or(split.max_by(|a, b| place(a).cmp(&place(b)).then(worse(a, b))))
}

/// Why one cell scales as it does.
pub(crate) fn why(series: &SeriesView, cell: &Cell) -> Vec<Statement> {
    let Some(program) = cell.details.program.as_ref().filter(|program| !program.losses.is_empty())
    else {
        return Vec::new();
    };
    // A linear program has nothing to mend, unless large parts cancel.
    let matters =
        |part: &&LossPart| cell.label != Label::Linear || part.share.estimate.abs() > LARGE_SHARE;
    let mut lines =
        Vec::from_iter(losses::notable(program).filter(matters).take(MOST_PARTS).map(|part| {
            (
                if part.share.estimate < 0.0 { "gain" } else { "loss" },
                losses::sentence(program, part),
            )
        }));
    let is_shown = |part: &&LossPart| losses::notable(program).any(|shown| shown == *part);
    let unsure =
        program.losses.first().filter(|part| part.share.estimate > LARGE_SHARE && !is_shown(part));
    if let Some(part) = unsure {
        let part = losses::brief(part);
        lines.insert(0, ("loss", format!("the largest part may be {part}, but the timings scatter too much; raise --budget")));
    } else if lines.is_empty() {
        lines.push(("loss", "no part of the cores' time stands out".to_owned()));
    }
    lines.extend(losses::hidden_gain(cell).map(|gain| ("gain", gain)));
    let wall = program.wall_speedup.map(|speedup| speedup / cell.curve.processors);
    let scope = match program.own_timer {
        true => format!(
            ", over the whole execution and not only its timed part; that has efficiency {}",
            estimate(&wall)
        ),
        false => String::new(),
    };
    if series.cells().count() > 1 || program.own_timer {
        lines.insert(0, ("explained", series.at(cell) + &scope));
    }
    lines
}

pub(crate) fn functions(cell: &Cell, most: usize) -> Table {
    let mut table =
        Table::new(["function", ">baseline", ">all threads", ">others wait", ">its efficiency"]);
    let whole: f64 = cell.details.functions.iter().map(|function| function.team_seconds).sum();
    let large = cell
        .details
        .functions
        .iter()
        .filter(|f| f.baseline_seconds.max(f.team_seconds + f.waiting_seconds) > 0.02 * whole);
    for function in large.take(most) {
        let [baseline, team, waiting] =
            [function.baseline_seconds, function.team_seconds, function.waiting_seconds].map(
                |seconds| {
                    if seconds < 0.001 * whole { "0".to_owned() } else { units::seconds(seconds) }
                },
            );
        table.row([
            text::shorten(&function.name, 38),
            baseline,
            team,
            waiting,
            text::optional(function.efficiency.as_ref().map(estimate)),
        ]);
    }
    table
}

/// The values of `--param` side by side, with a title.
pub(crate) fn variants(view: &View) -> Option<(String, Table)> {
    let mut table =
        Table::new(["variant", "on", ">N", ">speed", ">one thread's speed", ">efficiency"]);
    for found in &view.findings.variants {
        let place = [
            text::shorten(&found.curve.series, 24),
            text::placed_team(&found.curve),
            text::optional(found.size),
        ];
        table.row(place.into_iter().chain(found.ratios.each().map(crate::compare::judged)));
    }
    let against = &view.findings.variants.first()?.against;
    Some((
        format!("Over {}, timed in turn ({}):", text::shorten(against, 40), crate::compare::SIGNS),
        table,
    ))
}

fn answer(answer: Answer) -> String {
    match answer {
        Answer::Same => "the same on both sides, but for times and counts of threads".to_owned(),
        Answer::Differs { line } => {
            format!("the team's differs from the baseline's at line {line}")
        }
        Answer::OtherStatus { .. } => "the two sides end with different exit statuses".to_owned(),
    }
}

fn cores(usage: &Usage) -> Option<String> {
    usage.cores_used.map(|cores| format!("{cores:.2}"))
}

fn runnable(usage: &Usage) -> Option<String> {
    usage.mean_parallelism.map(|threads| format!("{threads:.2}"))
}

fn memory(usage: &Usage) -> Option<String> {
    usage.peak_bytes.map(|bytes| units::bytes(bytes as f64))
}

fn wall(usage: &Usage) -> Option<String> {
    Some(units::seconds(usage.wall_seconds))
}

/// Such as `1.00 -> 1.96`, if either side has the figure.
fn both(program: &Program, figure: fn(&Usage) -> Option<String>) -> Option<String> {
    let sides = [&program.baseline, &program.team].map(figure);
    sides.iter().flatten().next()?;
    Some(sides.map(|side| side.unwrap_or_else(|| "unknown".to_owned())).join(" -> "))
}

fn clocks(cell: &Cell, program: &Program) -> String {
    let wall = format!(
        "{} by the wall clock ({})",
        estimate(&program.wall_speedup),
        both(program, wall).unwrap_or_default()
    );
    match program.own_timer {
        true => format!("speedup {} by the program's timer, {wall}", estimate(&cell.speedup)),
        false => format!("speedup {wall}, start-up included"),
    }
}

/// The best team at the focus's size among those that `fit`.
fn best<'a>(
    series: &SeriesView<'a>,
    focus: &Cell,
    fit: impl Fn(&Cell) -> bool,
) -> Option<&'a Cell> {
    let cells = series.cells().filter(|cell| cell.size == focus.size && fit(cell));
    greatest(cells, |cell| cell.speedup.estimate)
}

fn direction(series: &SeriesView, focus: &Cell, way: Direction) -> Option<Statement> {
    let goes =
        |cell: &Cell| cell.details.program.as_ref().is_some_and(|p| p.direction == Some(way));
    let cell = best(series, focus, goes)?;
    let shared = cell.details.program.as_ref()?.shares_cpus;
    let sentence = format!(
        "best speedup {} {}, {}{}",
        estimate(&cell.speedup),
        series.at(cell),
        cell.label,
        if shared { ", with threads sharing cores" } else { "" }
    );
    Some((way.name(), sentence))
}

/// Whether one job on all cores or several side by side get more done.
pub(crate) fn copies(series: &SeriesView, focus: &Cell) -> Option<String> {
    let many = best(series, focus, |cell| cell.curve.copies > 1)?;
    let rate = |cell: &Cell| format!("{} ({})", estimate(&cell.speedup), series.team(&cell.curve));
    let Some(one) = best(series, focus, |cell| cell.curve.copies == 1) else {
        return Some(format!("{} times the baseline's jobs per second", rate(many)));
    };
    let beats = |a: &Cell, b: &Cell| a.speedup.low.zip(b.speedup.high).is_some_and(|(a, b)| a > b);
    let labelled = [one, many].iter().all(|cell| cell.blocks >= analysis::LEAST_BLOCKS);
    let verdict = match (labelled && beats(many, one), labelled && beats(one, many)) {
        (true, _) => "copies side by side get more done",
        (_, true) => "one job at a time gets more done",
        _ => "neither way is shown to get more done",
    };
    Some(format!(
        "{verdict}: {} against {} times the baseline's jobs per second",
        rate(many),
        rate(one)
    ))
}

/// Empty for anything but a program.
pub(crate) fn table(series: &SeriesView) -> Table {
    let mut table = Table::new([
        "team",
        "scaling",
        ">N",
        ">team's N",
        ">timer speedup",
        ">wall speedup",
        ">wall time",
        ">cores used",
        ">runnable threads",
        ">peak memory",
        "ranks' CPUs",
    ]);
    for (cell, program) in
        series.cells().filter_map(|cell| Some((cell, cell.details.program.as_ref()?)))
    {
        let masks = program.team.profile.iter().flat_map(|profile| &profile.rank_cpus);
        let masks: Vec<String> = masks.map(|cpus| text::cpu_list(cpus)).collect();
        let pair = |figure| both(program, figure).unwrap_or_default();
        table.row([
            series.team(&cell.curve),
            text::optional(program.direction),
            text::optional(cell.size),
            text::optional(program.team_size),
            if program.own_timer { estimate(&cell.speedup) } else { String::new() },
            estimate(&program.wall_speedup),
            pair(wall),
            pair(cores),
            pair(runnable),
            pair(memory),
            text::shorten(&masks.join(" | "), 80),
        ]);
    }
    table
}
