//! The summary of a fit: the best law, the recommended core count and the warnings.

use scaling::fit::{Basis, Choice, Decision, Fit, ModelFit, Note, Verdict};

use super::{
    labels::{format_measurement, is_load, name, processors, quantity, unit, without_interval},
    messages,
};
use crate::text::{self, wrap};

pub fn format_summary(fit: &Fit) -> String {
    let mut out = wrap("", &name(fit));
    if let Some(decision) = &fit.decision {
        out += &self::decision(fit, decision);
    }
    if let Some(best) = fit.best {
        let model = &fit.models[best];
        out += &wrap(
            "  Best law: ",
            &format!("{best}, with {}.", super::tables::parameters(fit, model)),
        );
        if fit.basis == Basis::Trend {
            let note = "The data do not confirm it, so the figures follow the measured times and their trend.";
            out += &wrap("  Note: ", note);
        }
        for note in model.notes.iter().map(messages::note) {
            out += &wrap("  Note: ", &format!("{best}: {note}."));
        }
    }
    // Most curves have no cache step, so its absence is not reported.
    let is_notable =
        |model: &ModelFit| model.verdict == Verdict::CannotFit && model.notes[0] != Note::NoGain;
    let unfit = fit.models.iter().filter(|(_, model)| is_notable(model));
    let mut unfit: Vec<(String, &str)> =
        unfit.map(|(name, model)| (messages::note(&model.notes[0]), *name)).collect();
    unfit.sort();
    for same in unfit.chunk_by(|a, b| a.0 == b.0) {
        let names = text::list(same.iter().map(|(_, name)| name));
        out += &wrap("  Cannot fit: ", &format!("{names}: {}.", same[0].0));
    }
    if let Some(loss) = &fit.other_loss {
        let loss = crate::words::losses::brief(loss);
        out += &wrap(
            "  Measured loss: ",
            &format!(
                "{loss}. That is not serial work, though a law's serial term and Karp-Flatt absorb it."
            ),
        );
    } else if let Some(trend) = fit.karp_flatt {
        out += &wrap("  Karp-Flatt: ", &format!("{trend}; {}.", messages::trend(trend)));
    }
    out.extend(fit.notes.iter().map(|note| wrap("  Note: ", &messages::format_fit_warning(note))));
    if !fit.measure_next.is_empty() {
        out += &wrap("  Measure next: ", &format!("p = {}.", text::list(&fit.measure_next)));
    }
    out
}

fn decision(fit: &Fit, decision: &Decision) -> String {
    let (Decision { choice, searched_to, .. }, rule) = (decision, messages::rule(decision));
    let mut out = if decision.met {
        wrap("  ", &format!("Ask for {}: {rule}.", cores(fit, choice)))
    } else {
        let nearest = cores(fit, choice);
        wrap("  ", &format!("No count up to {searched_to} gives {rule}. Nearest: {nearest}."))
    };
    let forecast = &choice.forecast;
    let expected = [
        Some(format!("{} {}", quantity(fit), format_measurement(fit, forecast.seconds))),
        Some(format!("efficiency {}", text::estimate_with(&forecast.efficiency, text::percent))),
        choice.core_hours.map(|hours| format!("{}-hours {}", unit(fit), text::estimate(&hours))),
        choice.cost.map(|cost| format!("cost {}", text::estimate(&cost))),
    ];
    let lead = if forecast.extrapolated { "  Extrapolated: " } else { "  Expected: " };
    out += &wrap(lead, &(expected.into_iter().flatten().collect::<Vec<_>>().join(", ") + "."));
    if decision.met && choice.cores == *searched_to {
        out += &wrap(
            "  Note: ",
            &format!("More {}s may do too; the data reach no further.", unit(fit)),
        );
    }
    let priced = decision.goal.price.is_some();
    let others = [
        ("Safe over the whole interval", decision.safe.as_ref()),
        ("Cheapest", priced.then_some(&decision.cheapest)),
        ("Fastest considered", priced.then_some(&decision.fastest)),
    ];
    for (title, other) in others {
        let Some(other) = other else { continue };
        let time = format_measurement(fit, without_interval(other.forecast.seconds));
        let cost = other.cost.map(|cost| format!(", cost {}", text::number(cost.estimate)));
        let line =
            format!("{}, {} {time}{}.", cores(fit, other), quantity(fit), cost.unwrap_or_default());
        out += &wrap(&format!("  {title}: "), &line);
    }
    out
}

/// Such as `9 cores` or `8 cores (4 ranks x 2 threads)`.
fn cores(fit: &Fit, choice: &Choice) -> String {
    let (split, cores) = (choice.forecast.split, text::count(choice.cores as usize, unit(fit)));
    if is_load(fit) {
        format!("a load of {}", choice.cores)
    } else if processors(fit, split).contains('x') {
        let ranks = text::count(split.ranks as usize, "rank");
        format!("{cores} ({ranks} x {})", text::count(split.threads as usize, "thread"))
    } else {
        cores
    }
}
