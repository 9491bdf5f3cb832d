//! The answer on one screen.

use std::collections::BTreeMap;

use analysis::{Cause, Cell, Doubt, Explanation, Label, Region};
use record::{Source, units};

use crate::{
    cells,
    document::{Document, Part},
    headline, notes, program,
    table::Table,
    text::{self, Statement},
    view::{SeriesView, View, region_sizes},
    words,
};

const MOST_LINES: usize = 45;
/// Of a program or a file.
const MOST_SERIES: usize = 8;
const MOST_ROWS: usize = 24;
const MOST_FUNCTIONS: usize = 6;

pub(crate) fn terminal(view: &View) -> String {
    let end = || [Part::Statements(trust(view)), Part::Remark(legend(view))];
    let document = |body: Vec<Part>| {
        Document::from_iter(notes::alerts(view).map(Part::Alert).chain(body).chain(end()))
            .terminal()
    };
    if view.run.header.plan.source != Source::Kernels {
        return document(timings(view));
    }
    if view.findings.too_disturbed.is_some() {
        return document(Vec::new());
    }
    let tries = [Rows::Every, Rows::WidestOfEachCause, Rows::WidestOfEachLayout]
        .map(|rows| document(sweep(view, rows)));
    tries.iter().find(|text| text.lines().count() <= MOST_LINES).unwrap_or(&tries[2]).clone()
}

#[derive(Clone, Copy, PartialEq)]
enum Rows {
    Every,
    WidestOfEachCause,
    WidestOfEachLayout,
}

fn sweep<'a>(view: &View, rows: Rows) -> Vec<Part<'a>> {
    let headings = ["kernel", ">threads", "layout", ">N", ">data", ">peak efficiency", "cause"];
    let (mut table, mut all) = (Table::new(headings), 0);
    for series in &view.series {
        let regions = series
            .curves
            .iter()
            .flat_map(|curve| &curve.regions)
            .flat_map(|region| region.list_parts());
        let mut groups: BTreeMap<_, Vec<&Region>> = BTreeMap::new();
        for (at, region) in regions.enumerate() {
            let cause = (rows == Rows::WidestOfEachCause)
                .then_some((region.explanation.cause_level, region.explanation.cause));
            groups
                .entry(((rows == Rows::Every).then_some(at), region.curve.layout, cause))
                .or_default()
                .push(region);
            all += 1;
        }
        let width = |region: &&Region| {
            region.to_size.unwrap_or(1) as f64 / region.from_size.unwrap_or(1) as f64
        };
        for region in groups
            .into_values()
            .filter_map(|group| group.into_iter().max_by(|a, b| width(a).total_cmp(&width(b))))
        {
            let bytes = series
                .series
                .bytes_at(region.from_size)
                .zip(series.series.bytes_at(region.to_size));
            table.row([
                text::shorten(&series.series.name, 20),
                region.curve.processors.to_string(),
                text::optional(region.curve.layout.filter(|_| region.curve.coincides.is_empty())),
                region_sizes(region)
                    .filter(|sizes| sizes.len() < 15)
                    .unwrap_or_else(|| rounded_sizes(region)),
                bytes
                    .map(|(from, to)| {
                        text::span(units::bytes(from), units::bytes(to)).replace(' ', "")
                    })
                    .unwrap_or_default(),
                text::estimate(&region.peak_efficiency),
                plain_cause(&region.explanation),
            ]);
        }
    }
    let found = view.series.iter().filter(|series| series.peak.is_some()).count();
    let shown = match (table.len() < all, rows) {
        (false, _) => String::new(),
        (true, Rows::WidestOfEachCause) => {
            "; here is the widest of each layout and cause".to_owned()
        }
        (true, _) => "; here is the widest of each layout".to_owned(),
    };
    let kernels = text::count(view.series.len(), "kernel");
    let finding = match all {
        0 => format!("No superlinear speedup is found in {kernels}."),
        _ => format!(
            "Speedup is superlinear in {found} of {kernels}, in {} of the size N{shown}.",
            text::count(all, "range")
        ),
    };
    let mut parts = vec![Part::Headline(finding + &undecided(view).unwrap_or_default())];
    parts.extend((all > 0).then(|| Part::table("", table)));
    parts.extend(view.series.iter().filter_map(about).map(Part::Headline));
    parts.push(Part::Statements(controls(view).into_iter().collect()));
    parts
}

/// Without it, a noisy run would read as if these kernels had no gain.
fn undecided(view: &View) -> Option<String> {
    let open = view.series.iter().filter(|series| {
        series.peak.is_none() && !series.series.is_control && series.open_cells() > 0
    });
    let names = Some(text::list(open.map(SeriesView::name))).filter(|names| !names.is_empty())?;
    Some(format!(" A gain is not ruled out for {names}."))
}

fn rounded_sizes(region: &Region) -> String {
    let [from, to] =
        [region.from_size, region.to_size].map(|size| format!("{:.1e}", size.unwrap_or(0) as f64));
    text::span(from, to)
}

/// What a kernel does, and its verdict if the table lacks it.
fn about(series: &SeriesView) -> Option<String> {
    let range = headline::efficiency_range(series)
        .filter(|_| series.peak.is_none() && !series.series.is_control);
    match (&series.series.about, range) {
        (Some(about), None) => Some(format!("{}: {about}", series.name())),
        (Some(about), Some(range)) => {
            let unsure = series.cells().any(|cell| cell.doubt == Some(Doubt::Unconfirmed));
            let gain = if unsure { ", a gain unconfirmed" } else { "" };
            Some(format!("{}: {about}; efficiency {range}{gain}", series.name()))
        }
        (None, _) => series.peak.is_none().then(|| headline::headline(series)),
    }
}

fn controls(view: &View) -> Option<Statement> {
    let controls = Vec::from_iter(view.timed().iter().filter(|series| series.series.is_control));
    let ranges = controls.iter().filter_map(|series| {
        Some(format!("{} {}", series.name(), headline::efficiency_range(series)?))
    });
    let verdict = match controls.iter().any(|series| series.peak.is_some()) {
        true => "one that cannot gain did, so distrust this run",
        false => "cannot gain, and did not",
    };
    controls
        .first()
        .map(|_| ("controls", format!("{verdict}: efficiency of {}", text::list(ranges))))
}

pub(crate) fn plain_cause(explanation: &Explanation) -> String {
    if let Some(near) = explanation.get_near_capacity() {
        return format!("near L{} capacity", near.level);
    }
    let cause = match explanation.cause {
        None => return String::new(),
        Some(Cause::MoreCache) => {
            &format!("more L{} cache", text::optional(explanation.cause_level))
        }
        Some(Cause::LessWork) => "less work",
        Some(Cause::SharedCache) => "a shared cache",
        Some(Cause::MemoryOther) => "other memory effect",
        Some(Cause::Heterogeneous) => "slower baseline core",
        Some(Cause::Unexplained) => "unexplained",
    };
    format!("{}{cause}", if explanation.cause_is_likely { "likely " } else { "" })
}

/// Of a program or a file.
fn timings<'a>(view: &View) -> Vec<Part<'a>> {
    let (shown, rest) = view.series.split_at(view.series.len().min(MOST_SERIES));
    let mut parts =
        Vec::from_iter(shown.iter().map(|series| Part::Headline(headline::headline(series))));
    let gains = rest.iter().filter(|series| series.peak.is_some()).count();
    parts.extend(rest.first().map(|_| {
        Part::Remark(format!("and {} more series, {gains} of them superlinear", rest.len()))
    }));
    let all = Vec::from_iter(
        shown.iter().flat_map(|series| series.cells().map(move |cell| (series, cell))),
    );
    let mut table = Table::new([
        "series",
        "on",
        ">N",
        cells::time_heading(shown),
        ">speedup",
        ">efficiency",
        "label",
        "why",
    ]);
    let spread = crate::plots::spread(
        &Vec::from_iter(all.iter().map(|(_, cell)| *cell)),
        MOST_ROWS,
        |cell| shown.iter().any(|series| series.peak.is_some_and(|peak| std::ptr::eq(peak, cell))),
    );
    for (series, cell) in
        all.iter().filter(|(_, cell)| spread.iter().any(|own| std::ptr::eq(*own, *cell)))
    {
        table.row([
            if shown.len() > 1 { text::shorten(&series.series.name, 20) } else { String::new() },
            series.team(&cell.curve),
            text::optional(cell.size),
            series.time(cell.seconds),
            text::number(cell.speedup.estimate),
            text::estimate(&cell.efficiency),
            cell.label.to_string(),
            why(cell),
        ]);
    }
    let cut = (table.len() < all.len()).then(|| {
        format!("{} of {} rows; `superlin report --cells` lists all.", table.len(), all.len())
    });
    parts.extend((!table.is_empty()).then(|| Part::Table {
        title: String::new(),
        table,
        remarks: Vec::from_iter(cut),
        open: true,
    }));
    parts.extend(program::variants(view).map(|(title, table)| Part::table(&title, table)));
    for series in shown.iter().take(2) {
        let mut lines = Vec::from_iter(
            series
                .focus()
                .and_then(|focus| crate::statements::baseline(series, focus))
                .map(|text| ("baseline", text)),
        );
        lines.extend(series.peak.and_then(crate::statements::cause).map(|cause| ("cause", cause)));
        let explained = program::explained(series);
        lines.extend(
            explained.filter(|_| shown.len() > 1).map(|_| ("series", series.name().to_string())),
        );
        lines.extend(explained.into_iter().flat_map(|cell| program::why(series, cell)));
        lines.extend(
            series
                .focus()
                .and_then(|focus| program::copies(series, focus))
                .map(|text| ("copies", text)),
        );
        parts.push(Part::Statements(lines));
        let functions = explained.map(|cell| program::functions(cell, MOST_FUNCTIONS));
        parts.extend(
            functions.filter(|table| !table.is_empty()).map(|table| Part::table("", table)),
        );
    }
    parts
}

fn why(cell: &Cell) -> String {
    let program = cell.details.program.as_ref();
    let loss = program
        .and_then(|program| words::losses::notable(program).find(|part| part.share.estimate > 0.0));
    let whole = program.is_none_or(|program| {
        !program.own_timer
            || (program.team.timed_seconds / program.team.wall_seconds - 0.95).abs() < 0.06
    });
    match cell.label {
        Label::Superlinear => plain_cause(&cell.explanation),
        Label::Sublinear if whole => text::optional(loss.map(words::losses::brief)),
        // With its own timer, the loss of the whole execution may be that of start-up.
        Label::Sublinear => text::optional(
            loss.filter(|loss| loss.function.is_some())
                .map(|loss| format!("overall, {}", words::losses::brief(loss))),
        ),
        _ => String::new(),
    }
}

/// What should make one distrust the answer.
fn trust(view: &View) -> Vec<Statement> {
    let findings = view.findings;
    let mut lines = Vec::from_iter(
        findings.warnings.iter().map(|warning| ("warning", words::warning(warning))),
    );
    let open = Vec::from_iter(findings.cells.iter().filter_map(|cell| cell.doubt.as_ref()));
    let mut reasons: BTreeMap<String, usize> = BTreeMap::new();
    open.iter().for_each(|doubt| *reasons.entry(words::doubt(doubt)).or_default() += 1);
    if let Some((reason, count)) = reasons
        .into_iter()
        .max_by_key(|(_, count)| *count)
        .filter(|_| findings.too_disturbed.is_none())
    {
        let which = if count < open.len() { format!("in {count}, ") } else { String::new() };
        lines.push((
            "unresolved",
            format!(
                "{} of {}: {which}{reason}",
                open.len(),
                text::count(findings.cells.len(), "case")
            ),
        ));
    }
    let hidden = view.series.iter().filter(|series| !series.hidden_regions.is_empty());
    let hidden = Some(text::list(hidden.map(SeriesView::name))).filter(|names| !names.is_empty());
    lines.extend(hidden.map(|names| {
        ("clock", format!("a lower clock on many cores hides further gains of {names}"))
    }));
    lines.extend(notes::pressing(view));
    lines
}

fn legend(view: &View) -> String {
    let cells = &view.findings.cells;
    let brackets = if cells.iter().any(|cell| cell.efficiency.low.is_some()) {
        " Brackets hold 95% intervals."
    } else {
        ""
    };
    let layouts = match cells
        .iter()
        .any(|cell| cell.curve.layout.is_some() && cell.curve.coincides.is_empty())
    {
        true => " Tight threads share caches; loose ones are spread over them.",
        false => "",
    };
    format!("Efficiency is speedup per processor.{brackets}{layouts} --details gives the rest.")
}
