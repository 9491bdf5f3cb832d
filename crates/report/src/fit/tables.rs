//! The evidence behind the answer.

use analysis::Estimate;
use record::{Metric, units};
use scaling::fit::{Fit, ModelFit, SizeStudy, Trend, Verdict};

use super::{
    labels::{format_measurement, name, processors, quantity, unit, without_interval},
    messages,
};
use crate::{
    table::Table,
    text::{self, estimate, number, percent, wrap},
};

/// Longer tables are thinned or cut; the JSON holds every row.
pub const MAX_ROWS: usize = 40;

fn omitted(shown: usize, all: usize) -> String {
    if shown < all { format!("  {shown} of {all} rows; --json has all.\n") } else { String::new() }
}

pub fn forecasts(fit: &Fit) -> String {
    if fit.forecasts.is_empty() {
        return String::new();
    }
    let measured = format!(">{}", quantity(fit));
    let within_model = format!(">if {} holds", fit.best.unwrap_or_default());
    let mut table = Table::new([">p", &measured, ">speedup", ">efficiency", &within_model]);
    for at in &fit.forecasts {
        let within = at
            .seconds_within_model
            .map_or(String::new(), |within_model| format_measurement(fit, within_model));
        table.row([
            processors(fit, at.split),
            format_measurement(fit, at.seconds),
            estimate(&at.speedup),
            percent(at.efficiency.estimate),
            within.trim_start_matches(|c| c != '[').to_owned(),
        ]);
    }
    let title = match fit.forecasts[0].seconds.interval() {
        Some(_) => {
            // Measured on held-out curves; see docs/scaling-laws.md. Any change to the method
            // needs a new measurement on new curves.
            "Forecasts. At twice the measured range, such intervals covered 58 of 65 held-out curves (89%)."
        }
        None => "Forecasts, with too little data for intervals",
    };
    wrap("", title) + &table.terminal()
}

pub fn measured(fit: &Fit) -> String {
    let measured = format!(">{}", quantity(fit));
    let mut table = Table::new([
        ">p",
        ">runs",
        &measured,
        ">speedup",
        ">efficiency",
        ">overhead",
        ">Karp-Flatt",
    ]);
    // From the end, so that the largest count always shows.
    let shown = fit.points.iter().rev().step_by(fit.points.len().div_ceil(MAX_ROWS)).rev();
    for point in shown {
        let overhead = point.overhead_seconds;
        table.row([
            processors(fit, point.at.split),
            point.samples.to_string(),
            format_measurement(fit, without_interval(point.at.seconds)),
            estimate(&point.at.speedup),
            percent(point.at.efficiency.estimate),
            match fit.metric {
                Metric::Time if overhead != 0.0 => units::seconds(overhead),
                Metric::Throughput => percent(overhead / fit.baseline_seconds),
                _ => number(overhead),
            },
            point.karp_flatt.map_or(String::new(), |serial| {
                format!("{:.4}", serial.estimate).replace("-0.0000", "0.0000")
            }),
        ]);
    }
    let baseline = format_measurement(fit, Estimate::point(fit.baseline_seconds));
    let on_one = format!(" on one {}", fit.counted.noun().unwrap_or("processor"));
    let on_one = if fit.points[0].at.threads > 1.0 { &on_one } else { "" };
    let title = format!(
        "Measured, against {} ({} {baseline}{on_one})",
        messages::format_baseline(&fit.baseline),
        quantity(fit)
    );
    wrap("", &title) + &table.terminal() + &omitted(table.len(), fit.points.len())
}

pub fn parameters(fit: &Fit, model: &ModelFit) -> String {
    let parameter = |(&name, value): (&&str, &Estimate)| match name {
        "t1" => format!("t1 = {}", format_measurement(fit, without_interval(*value))),
        "serial" if fit.other_loss.is_some() => format!("apparent serial = {}", estimate(value)),
        _ if value.low == value.high => format!("{name} = {}", number(value.estimate)),
        _ => format!("{name} = {}", estimate(value)),
    };
    let mut parameters: Vec<_> = model.parameters.iter().collect();
    parameters.sort_by_key(|(name, _)| {
        (matches!(**name, "t1" | "gamma"), !matches!(**name, "serial" | "sigma"))
    });
    parameters.into_iter().map(parameter).collect::<Vec<_>>().join(", ")
}

pub fn models(fit: &Fit) -> String {
    let mut models: Vec<(&&str, &ModelFit)> = fit.models.iter().collect();
    models.sort_by_key(|(_, model)| model.verdict);
    let mut out = String::new();
    for (name, model) in models.iter().filter(|(_, model)| model.verdict != Verdict::TooFewPoints) {
        let error = model.cross_validation_error.map_or("-".to_owned(), percent);
        let mut parts = vec![parameters(fit, model)];
        parts.extend(model.algorithm_1.map(|[ranks, threads]| {
            format!("by Algorithm 1, ranks {ranks:.4} and threads {threads:.4}")
        }));
        if model.verdict != Verdict::CannotFit {
            parts.extend(model.notes.iter().map(messages::note));
        }
        out +=
            &wrap(&format!("  {name:<19}  {:<10} {error:>7}  ", model.verdict), &parts.join("; "));
    }
    let unfitted = models.iter().filter(|(_, model)| model.verdict == Verdict::TooFewPoints);
    let unfitted = text::list(unfitted.map(|(name, _)| name));
    if !unfitted.is_empty() {
        out += &wrap("  Too few points for: ", &unfitted);
    }
    if out.is_empty() { out } else { format!("Laws, with their error in cross-validation\n{out}") }
}

/// One row for each fit.
pub fn overview(fits: &[Fit]) -> String {
    let (first, noun) = (&fits[0], unit(&fits[0]));
    let measured = format!(">{}", quantity(first));
    let target = fits.iter().find_map(|fit| fit.forecasts.last()).map(|at| at.threads);
    let forecast = format!(">speedup at {}", target.unwrap_or_default());
    let mut table = Table::new([
        "fit",
        "best law",
        &format!(">{noun}s"),
        &measured,
        ">efficiency",
        &format!(">{noun}-hours"),
        &forecast,
    ]);
    for fit in fits.iter().take(MAX_ROWS) {
        let mut row = vec![name(fit), fit.best.unwrap_or("too few counts").to_owned()];
        if fit.poor {
            row[1] += " (poor)";
        }
        if let Some(decision) = &fit.decision {
            let at = &decision.choice.forecast;
            let mark = if !decision.met {
                "!"
            } else if at.extrapolated {
                "*"
            } else {
                ""
            };
            row.extend([
                format!("{mark}{}", processors(fit, at.split)),
                format_measurement(fit, without_interval(at.seconds)),
                percent(at.efficiency.estimate),
                decision.choice.core_hours.map_or(String::new(), |hours| number(hours.estimate)),
                fit.forecasts.last().map_or(String::new(), |at| estimate(&at.speedup)),
            ]);
        }
        table.row(row);
    }
    let rule = fits.iter().find_map(|fit| fit.decision.as_ref()).map(messages::rule);
    let mut out = rule
        .map_or(String::new(), |rule| wrap("", &format!("How many {noun}s to ask for: {rule}.")));
    out += &(table.terminal() + &omitted(table.len(), fits.len()));
    out += "  * extrapolated   ! goal not met   --series and --size show one fit in full\n";
    let superlinear = fits.iter().filter(|fit| fit.karp_flatt == Some(Trend::Negative)).count();
    if superlinear > 0 {
        let line = format!(
            "{superlinear} of {} are superlinear, which Amdahl and Gustafson cannot fit.",
            fits.len()
        );
        out += &wrap("  Note: ", &line);
    }
    let wanting: Vec<&Fit> = fits.iter().filter(|fit| !fit.measure_next.is_empty()).collect();
    if let Some(fit) = wanting.first() {
        let (counts, share) = (text::list(&fit.measure_next), wanting.len());
        let line = format!(
            "{share} of {} fits need more counts; for {}, p = {counts}.",
            fits.len(),
            name(fit)
        );
        out += &wrap("  Measure next: ", &line);
    }
    out
}

pub fn sizes(study: &SizeStudy) -> String {
    let held = format!(">size for E = {}", percent(study.efficiency));
    let mut table = Table::new([
        ">p",
        &held,
        ">iso-time",
        ">iso-memory",
        ">time x",
        ">best size",
        ">its E",
        &format!(">work per {}", study.counted.noun().unwrap_or("core")),
    ]);
    let known = |value: Option<f64>| value.map_or("-".to_owned(), number);
    for row in study.rows.iter().take(MAX_ROWS) {
        table.row([
            row.threads.to_string(),
            if row.efficient_from_smallest {
                "smallest".into()
            } else {
                known(row.isoefficiency_size)
            },
            known(row.iso_time_size),
            number(row.iso_memory_size),
            known(row.iso_memory_time_ratio),
            row.best_size.to_string(),
            percent(row.best_efficiency),
            number(row.best_work_per_core),
        ]);
    }
    let layout = study.layout.map_or(String::new(), |layout| format!(", {layout}"));
    let mut out = wrap("", &format!("Sizes of {}{layout}", text::shorten(&study.series, 60)));
    out += &(table.terminal() + &omitted(table.len(), study.rows.len()));
    if let Some(exponent) = study.isoefficiency_exponent {
        out += &format!("  To hold the efficiency, the size must grow as p^{exponent:.2}.\n");
    }
    let memory =
        if study.footprint_known { "" } else { ", and memory is taken to grow as the size" };
    let size = study.reference_size;
    let note = format!(
        "Iso-time and iso-memory start from size {size}{memory}; - is beyond the measured sizes."
    );
    out + &wrap("  ", &note)
}
