//! Whether a comparison shows a regression, rules one out, or does neither.

use std::collections::BTreeSet;

use record::named_enum;
use serde::Serialize;

use super::{Comparison, MissingCause, MissingCell, Outcome, Ratio, bias};
use crate::{Cell, Curve, Doubt, host_layouts::is_only_team_of, program::FlawKind, stats::holm};

/// The nominal family-wise probability of a false alarm. Far in its tail, the t distribution only
/// approximates that of a ratio of means, so this leaves a margin to the promised 2.5%.
const SIGNIFICANCE_LEVEL: f64 = 0.01;

named_enum! {
    Guarded {
        Efficiency = "efficiency",
        /// The team's speed.
        Rate = "rate",
    }
}

named_enum! {
    GateVerdict {
        Passed = "passed",
        Regressed = "regressed",
        Undecided = "undecided",
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Gate {
    pub verdict: GateVerdict,
    /// Ratios that are shown to be no lower than twice the tolerance allows.
    pub cleared: usize,
    /// The lowest first.
    pub regressed: Vec<GatedRatio>,
    /// Ratios that neither show a regression nor rule one out.
    pub undecided: Vec<GatedRatio>,
    /// The length of `missing`.
    pub uncompared: usize,
    pub missing: Vec<MissingCell>,
}

#[derive(Debug, Clone, Serialize)]
pub struct GatedRatio {
    #[serde(flatten)]
    pub curve: Curve,
    pub size: Option<u64>,
    pub of: Guarded,
    pub ratio: Ratio,
    /// Of an undecided ratio: a warning that widens its interval, or that invalidates it.
    pub validity_warning: Option<FlawKind>,
    pub is_invalid: bool,
}

/// A run on its own is judged by the values of its `--param`.
pub fn gate(comparison: &Comparison, guarded: &[Guarded]) -> Gate {
    let mut cells =
        Vec::from_iter(comparison.cells.iter().map(|cell| (&cell.curve, cell.size, &cell.ratios)));
    if let [run] = &comparison.runs[..] {
        cells.extend(run.variants.iter().map(|found| (&found.curve, found.size, &found.ratios)));
    }
    let all = cells.iter().flat_map(|&(curve, size, ratios)| {
        guarded.iter().collect::<BTreeSet<_>>().into_iter().map(move |&of| GatedRatio {
            curve: curve.clone(),
            size,
            of,
            ratio: if of == Guarded::Rate { ratios.rate } else { ratios.efficiency },
            validity_warning: None,
            is_invalid: false,
        })
    });
    let (mut regressed, rest) = partition_regressions(all.collect());
    regressed.sort_by(|a, b| a.ratio.ratio.estimate.total_cmp(&b.ratio.ratio.estimate));
    let least = (1.0 + 2.0 * comparison.tolerance).recip();
    let (cleared, mut undecided): (Vec<_>, Vec<_>) = rest
        .into_iter()
        .partition(|found| found.ratio.is_trusted && found.ratio.ratio.low >= Some(least));
    // A planned cell needs no verdict in a layout that the host seldom gave, if it has one in another.
    let planned = |found: &GatedRatio| {
        let Curve { series, threads, ranks, copies, layout, .. } = found.curve.clone();
        let counts = (threads, ranks, copies);
        let is_alone = comparison.runs.iter().all(|run| is_only_team_of(&run.header, counts));
        (series, counts, layout.filter(|_| !is_alone), found.size, found.of)
    };
    let judged = BTreeSet::from_iter(cleared.iter().map(planned));
    undecided.retain(|found| {
        found.ratio.is_trusted
            || found.curve.host_caches.is_none()
            || !judged.contains(&planned(found))
    });
    undecided.iter_mut().for_each(|ratio| attach_validity_warning(ratio, comparison));
    let missing = list_missing(comparison);
    let verdict = match regressed.is_empty() {
        false => GateVerdict::Regressed,
        true if undecided.is_empty() && missing.is_empty() && !cleared.is_empty() => {
            GateVerdict::Passed
        }
        true => GateVerdict::Undecided,
    };
    let uncompared = missing.len();
    Gate { verdict, cleared: cleared.len(), regressed, undecided, uncompared, missing }
}

/// Returns the ratios that are lower and pass Holm's test over all of them, and the rest.
fn partition_regressions(all: Vec<GatedRatio>) -> (Vec<GatedRatio>, Vec<GatedRatio>) {
    let p_values =
        all.iter().map(
            |GatedRatio { ratio, .. }| {
                if ratio.verdict == Outcome::Lower { ratio.p_value_lower } else { 1.0 }
            },
        );
    let mut is_significant = holm(&Vec::from_iter(p_values), SIGNIFICANCE_LEVEL).into_iter();
    all.into_iter().partition(|_| is_significant.next() == Some(true))
}

/// Searches the cells of the ratio's numerator and denominator.
fn attach_validity_warning(ratio: &mut GatedRatio, comparison: &Comparison) {
    let get_key = |curve: &Curve, size| (curve.threads, curve.ranks, curve.copies, size);
    let cells = Vec::from_iter(comparison.runs.iter().flat_map(|run| {
        run.cells.iter().filter(|Cell { curve, size, .. }| {
            let is_first_value =
                comparison.runs.len() == 1 && curve.series == run.header.plan.series[0].name;
            (curve.series == ratio.curve.series || is_first_value)
                && get_key(curve, *size) == get_key(&ratio.curve, ratio.size)
        })
    }));
    let invalidating = cells.iter().find_map(|cell| bias::find_invalidating_warning(cell));
    let warning =
        invalidating.or_else(|| cells.iter().find_map(|cell| bias::find_widening_warning(cell)));
    ratio.is_invalid = invalidating.is_some();
    ratio.validity_warning = warning.map(|warning| warning.kind.clone());
}

/// Lists each cell under its root cause: a cell that failed in one run or for one `--param` value is
/// not listed again because its counterpart has nothing to be compared with.
fn list_missing(comparison: &Comparison) -> Vec<MissingCell> {
    let mut missing = Vec::from_iter(comparison.runs.iter().flat_map(|run| run.missing.clone()));
    let mut without_counterpart = comparison.unmatched_cells.clone();
    if let [run] = &comparison.runs[..] {
        let needs_ratio = |cell: &&Cell| {
            cell.curve.series != run.header.plan.series[0].name
                && !matches!(cell.doubt, Some(Doubt::SeldomLayout { .. }))
        };
        let has_ratio = |cell: &Cell| {
            run.variants.iter().any(|ratio| (&ratio.curve, ratio.size) == (&cell.curve, cell.size))
        };
        let unpaired = run.cells.iter().filter(needs_ratio).filter(|cell| !has_ratio(cell));
        without_counterpart
            .extend(unpaired.map(|cell| MissingCell::new(cell, MissingCause::Unpaired)));
    }
    let get_key = |MissingCell { curve, size, .. }: &MissingCell| {
        let series = (comparison.runs.len() > 1).then(|| curve.series.clone());
        (series, curve.threads, curve.ranks, curve.copies, *size)
    };
    let explained_keys = BTreeSet::from_iter(missing.iter().map(get_key));
    without_counterpart.retain(|cell| !explained_keys.contains(&get_key(cell)));
    missing.extend(without_counterpart);
    missing
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        compare::{bias::Bias, value::Value},
        interval::{LogEstimate, StandardError},
    };

    /// One ratio is 3.5 standard errors below 1, and the others are 1.
    fn count_regressions(degrees_of_freedom: f64, ratio_count: usize) -> usize {
        let error = Some(StandardError { size: 0.05, degrees: degrees_of_freedom });
        let ratios = (0..ratio_count).map(|index| {
            let estimate = LogEstimate { centre: if index == 0 { -0.175 } else { 0.0 }, error };
            GatedRatio {
                curve: Curve::default(),
                size: None,
                of: Guarded::Rate,
                ratio: Value::new(estimate, Some(Bias::default()), 8).judged(0.05),
                validity_warning: None,
                is_invalid: false,
            }
        });
        partition_regressions(ratios.collect()).0.len()
    }

    #[test]
    fn holm_correction_uses_the_t_distribution() {
        // With 7 degrees of freedom p is 0.004997, which is just below 0.01 / 2.
        assert_eq!([1, 2, 3].map(|ratio_count| count_regressions(7.0, ratio_count)), [1, 1, 0]);
        assert_eq!(count_regressions(200.0, 30), 1);
    }
}
