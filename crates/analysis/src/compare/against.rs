//! One run against the reference, cell by cell.

use std::collections::BTreeSet;

use super::{
    ComparedCell, Measures, MissingCause, MissingCell, Outcome, SeriesSummary, Summary,
    grid::{self, Line},
    value::Value,
};

/// Returns the summary, the compared cells and the cells that only one of the two runs has.
pub fn reference(
    groups: &[Vec<Line>],
    [reference, run]: [usize; 2],
    tolerance: f64,
) -> (Summary, Vec<ComparedCell>, Vec<MissingCell>) {
    let mut compared: Vec<(ComparedCell, Measures<Value>)> = Vec::new();
    let get_key =
        |line: &Line, size| (line.run, line.curve().layout, line.curve().host_caches, size);
    let mut unmatched = Vec::new();
    for group in groups {
        let mut matched = BTreeSet::new();
        let of = |run| group.iter().filter(move |line| line.run == run);
        for (theirs, ours) in of(reference).flat_map(|a| of(run).map(move |b| (a, b))) {
            let Some(curve) = grid::common(theirs.curve(), ours.curve()) else { continue };
            for size in grid::sizes([theirs, ours]) {
                let Some((base, own)) = theirs.at(size).zip(ours.at(size)) else { continue };
                let measured =
                    [(theirs, base), (ours, own)].into_iter().filter(|x| !x.1.interpolated);
                matched.extend(measured.map(|(line, _)| get_key(line, size)));
                let logs =
                    Measures::from_fn(|at| own.values.each()[at].over(*base.values.each()[at]));
                let ratios = Measures::from_fn(|at| logs.each()[at].judged(tolerance));
                let [reference_values, values] = [base, own]
                    .map(|side| Measures::from_fn(|at| side.values.each()[at].estimate()));
                let cell = ComparedCell {
                    run,
                    curve: curve.clone(),
                    size,
                    interpolated: base.interpolated || own.interpolated,
                    differs: ratios.each().iter().any(|ratio| ratio.verdict.differs()),
                    values,
                    reference_values,
                    ratios,
                };
                compared.push((cell, logs));
            }
        }
        for line in of(reference).chain(of(run)) {
            let cells =
                line.cells.iter().filter(|cell| !matched.contains(&get_key(line, cell.size)));
            unmatched.extend(cells.map(|cell| MissingCell::new(cell, MissingCause::Unmatched)));
        }
    }
    let by_series = compared.chunk_by(|a, b| a.0.curve.series == b.0.curve.series);
    let series = by_series.map(|cells| of_series(cells, tolerance)).collect();
    let cells: Vec<ComparedCell> = compared.into_iter().map(|(cell, _)| cell).collect();
    let count = |at: usize, verdict: Outcome| {
        (verdict, cells.iter().filter(|cell| cell.ratios.each()[at].verdict == verdict).count())
    };
    let summary = Summary {
        run,
        cells: cells.len(),
        interpolated: cells.iter().filter(|cell| cell.interpolated).count(),
        differing: cells.iter().filter(|cell| cell.differs).count(),
        unmatched: unmatched.len(),
        verdicts: Measures::from_fn(|at| Outcome::ALL.iter().map(|&v| count(at, v)).collect()),
        series,
    };
    (summary, cells, unmatched)
}

fn of_series(cells: &[(ComparedCell, Measures<Value>)], tolerance: f64) -> SeriesSummary {
    // Interpolated cells would only widen a mean that measured ones can give.
    let any_measured = cells.iter().any(|(cell, logs)| !cell.interpolated && logs.rate.trusted);
    let used = || cells.iter().filter(|(cell, _)| !(any_measured && cell.interpolated));
    let means: Option<Vec<Value>> =
        (0..3).map(|at| Value::mean(used().map(|(_, logs)| *logs.each()[at]))).collect();
    SeriesSummary {
        series: cells[0].0.curve.series.clone(),
        cells: cells.len(),
        differing: cells.iter().filter(|(cell, _)| cell.differs).count(),
        ratios: means.map(|means| Measures::from_fn(|at| means[at].judged(tolerance))),
    }
}
