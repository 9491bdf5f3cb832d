//! The message for each of a fit's notes, warnings and errors.

use record::{Metric, units};
use scaling::fit::{
    BaselineKind, Boundary, Decision, FitError, FitWarning, Fits, Note, Trend, Warning,
};
use serde_json::json;

use crate::text;

/// The maximum number of names in an error message.
const MAX_LISTED: usize = 12;

/// The fits as JSON, with a sentence beside each code.
pub fn json(fits: &Fits) -> String {
    let mut all = json!(fits);
    all["warnings"] = fits.warnings.iter().map(warning).collect();
    for (index, fit) in fits.fits.iter().enumerate() {
        let fit_json = &mut all["fits"][index];
        fit_json["baseline"] = format_baseline(&fit.baseline).into();
        fit_json["notes"] = fit.notes.iter().map(format_fit_warning).collect();
        for (name, model) in &fit.models {
            fit_json["models"][name]["notes"] = model.notes.iter().map(note).collect();
        }
        if let Some(decision) = &fit.decision {
            fit_json["decision"]["rule"] = rule(decision).into();
        }
    }
    crate::json::pretty(&all)
}

pub fn format_error(error: &FitError) -> String {
    let choose = |known: Vec<String>| match known.len() {
        0 => "leave the option out".to_owned(),
        _ => format!("choose from {}", text::first_few(known.iter(), MAX_LISTED, "other")),
    };
    text::clean(&match error {
        FitError::UnknownSeries { name, known } => {
            format!("--series: there is no series `{name}`; {}", choose(known.clone()))
        }
        FitError::UnknownSize { size, known } => {
            let known = known.iter().map(u64::to_string).collect();
            format!("--size: nothing was timed at size {size}; {}", choose(known))
        }
        FitError::NoTimings => {
            "there are no usable timings to fit; measure again on a quiet machine".to_owned()
        }
        FitError::NeedsSeconds { deadline, series, metric } => format!(
            "{} needs times with a unit, and `{series}` has {}; name the unit or drop the option",
            if *deadline { "--deadline" } else { "--price" },
            if *metric == Metric::Throughput { "throughput" } else { "none" },
        ),
    })
}

pub fn warning(warning: &Warning) -> String {
    match *warning {
        Warning::Copies => "side-by-side copies follow no scaling law and were left out".to_owned(),
        Warning::OneCount { lone } => {
            format!(
                "left out {} timed at one count only; time a second",
                text::count(lone, "curve")
            )
        }
    }
}

pub(super) fn format_baseline(baseline_kind: &BaselineKind) -> String {
    match baseline_kind {
        BaselineKind::Fewest { processors: 1.0 } => "p = 1".to_owned(),
        BaselineKind::Fewest { processors } => {
            format!("p = {processors}, taken as perfectly efficient")
        }
        BaselineKind::Separate { name: Some(name) } => format!("the separate baseline `{name}`"),
        BaselineKind::Separate { name: None } => "a separate serial baseline".to_owned(),
        BaselineKind::Fitted => {
            "the fitted value at a load of 1, in place of any one row".to_owned()
        }
    }
}

pub(super) fn format_fit_warning(warning: &FitWarning) -> String {
    match warning {
        FitWarning::OneCount => "A law needs times at two or more processor counts.".into(),
        FitWarning::Untested { counts } => {
            format!("{counts} counts cannot test a law, so forecasts have no interval.")
        }
        FitWarning::Poor { error } => format!(
            "No law fits well: the best misses by {:.0}%. The decision uses measured times only.",
            100.0 * error
        ),
        FitWarning::StillRising => {
            "Efficiency still rises at the last count; the gain may go on.".into()
        }
        FitWarning::AbruptSlowdown { processors, ratio } => format!(
            "p = {processors} took {} times as long as the smaller counts predict. Measure it \
             again; forecast intervals allow for both an outlier and a real slowdown.",
            text::number(*ratio)
        ),
        FitWarning::Boundary { boundary, processors } => {
            let effect = match boundary {
                Boundary::Socket => "needs a second socket, so its interval is wider",
                Boundary::Smt => {
                    "uses SMT siblings or slower cores, so its forecast gains less from each thread"
                }
                Boundary::Node => {
                    "exceeds this machine, so its forecast assumes more of the same CPUs and has a \
                     wider interval"
                }
            };
            format!("p above {processors} was not measured and {effect}.")
        }
    }
}

pub(super) fn note(note: &Note) -> String {
    match note {
        Note::Superlinear { processors } => {
            format!("the data are superlinear at p = {processors}, which such a law never is")
        }
        Note::NegativeTime { processors } => {
            format!("its time would be negative from about p = {processors}")
        }
        Note::HeldAtZero { parameter } => {
            format!("{parameter} is held at 0, since the data would make it negative")
        }
        Note::Indistinct { parameter, twin } => {
            format!("{parameter} cannot be told from {}", twin.unwrap_or("0"))
        }
        Note::FixedLatency => {
            "a latency that does not grow with p cannot be told from serial time".into()
        }
        Note::NoGain => "the data show no gain in efficiency for it to explain".into(),
        Note::FittedOnThroughput => {
            "by least squares on throughput, as is usual for this law".into()
        }
        Note::NoPairOfRuns => "Algorithm 1 found no pair of runs with fractions in [0, 1]".into(),
    }
}

pub(super) fn trend(trend: Trend) -> &'static str {
    match trend {
        Trend::Steady => "no trend shows, so a fixed serial part explains any loss",
        Trend::Rising => "overhead, such as communication or contention, grows with p",
        Trend::Falling => "a fixed cost is spread thinner, or the cores gain cache, as p grows",
        Trend::Negative => "speedup is superlinear, which no serial fraction can explain",
    }
}

pub(super) fn rule(Decision { goal, rule, .. }: &Decision) -> String {
    let efficiency = goal
        .min_efficiency
        .map(|min| format!("is at least {}% efficient", (min * 1e4).round() / 100.0));
    let deadline = goal.deadline_seconds.map(|max| format!("ends within {}", units::seconds(max)));
    match text::joined(efficiency.into_iter().chain(deadline), " and ") {
        Some(conditions) => format!("the {rule} run that {conditions}"),
        None => "the least cost x time".to_owned(),
    }
}
