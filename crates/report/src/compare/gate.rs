//! The verdict of `--fail-on`.

use analysis::{
    Absence,
    compare::{Gate, GateVerdict, GatedRatio, MissingCause},
};

use crate::{text, words};

/// The most ratios, and the most causes, that are listed.
const MAX_LISTED_COUNT: usize = 5;

pub fn gate_summary(gate: &Gate, tolerance: f64) -> String {
    let loss = text::percent(2.0 * tolerance);
    let (headline, lines) = match gate.verdict {
        GateVerdict::Passed => {
            (format!("passed: all {} ratios rule out a loss of {loss}", gate.cleared), Vec::new())
        }
        GateVerdict::Regressed => (
            format!("failed: {} shown", text::count(gate.regressed.len(), "regression")),
            describe_ratios(&gate.regressed),
        ),
        GateVerdict::Undecided if gate.undecided.is_empty() && gate.missing.is_empty() => {
            ("undecided: nothing could be compared".to_owned(), Vec::new())
        }
        GateVerdict::Undecided => (
            format!("undecided: a loss of {loss} is not ruled out"),
            [describe_missing(gate), describe_undecided(gate), describe_ratios(&gate.undecided)]
                .concat(),
        ),
    };
    text::hanging(&format!("Gate {headline}."))
        + &String::from_iter(lines.iter().map(|line| text::wrap("  ", line)))
}

fn describe_cell(curve: &analysis::Curve, size: Option<u64>) -> String {
    let size = size.map(|size| format!(" at N = {size}")).unwrap_or_default();
    format!("{}{size} on {}", text::shorten(&curve.series, 40), text::placed_team(curve))
}

fn describe_ratios(ratios: &[GatedRatio]) -> Vec<String> {
    let describe = |GatedRatio { curve, size, of, ratio, .. }: &GatedRatio| {
        format!("{}: {} times the {of}", describe_cell(curve, *size), text::estimate(&ratio.ratio))
    };
    ratios.iter().take(MAX_LISTED_COUNT).map(describe).collect()
}

/// One line for each cause, with its first cell and its remedy.
fn describe_missing(gate: &Gate) -> Vec<String> {
    let mut remaining = Vec::from_iter(&gate.missing);
    let mut lines = Vec::new();
    while lines.len() < MAX_LISTED_COUNT
        && let Some(&first) = remaining.first()
    {
        let cells = match remaining.extract_if(.., |cell| cell.cause == first.cause).count() {
            1 => String::new(),
            count => format!(" and {}", text::count(count - 1, "other cell")),
        };
        let cause = describe_cause(&first.cause);
        lines.push(format!("{}{cells}: {cause}", describe_cell(&first.curve, first.size)));
    }
    lines
}

fn describe_cause(cause: &MissingCause) -> String {
    match cause {
        MissingCause::Unmeasured { reason: Absence::Failed { message } } => format!(
            "{message}; fix that build and measure again (`superlin run` printed its output)"
        ),
        MissingCause::Unmeasured { reason } => {
            format!("skipped, as {}; --resume with a larger --budget", words::absence(reason))
        }
        MissingCause::OtherShard { shard } => format!(
            "not in shard {}/{}; join all shards with `superlin merge`, and check the result",
            shard.index, shard.count
        ),
        MissingCause::Unmatched => "in one run only; measure both with --like".to_owned(),
        MissingCause::Unpaired => {
            "not timed alternately with the first --param value; measure both in one run".to_owned()
        }
    }
}

/// More samples narrow an interval, but do not remove a validity warning.
fn describe_undecided(gate: &Gate) -> Vec<String> {
    let noisy_count = gate.undecided.iter().filter(|ratio| !ratio.is_invalid).count();
    let mut lines = Vec::from_iter(
        (noisy_count > 0)
            .then(|| format!("{} too noisy; raise --budget", text::count(noisy_count, "ratio"))),
    );
    let mut seen_kinds = std::collections::HashSet::new();
    for ratio in &gate.undecided {
        if let Some(warning) = &ratio.validity_warning
            && seen_kinds.insert(std::mem::discriminant(warning))
        {
            let (finding, remedy) = words::flaws::sentence(warning);
            let effect = if ratio.is_invalid { "no verdict" } else { "a wider interval" };
            lines.push(format!("{effect}, because {finding}; {remedy}"));
        }
    }
    lines
}
