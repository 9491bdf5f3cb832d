//! Runs side by side: where their rates and efficiencies differ, and what makes that unfair.

mod against;
mod bias;
mod gate;
mod grid;
mod missing;
mod odd;
mod ratios;
mod results;
mod value;
pub(crate) mod variants;
mod wins;

pub use gate::*;
pub use missing::{MissingCause, MissingCell};
pub use ratios::*;
use record::{Header, Run, Series};
pub use results::*;

use crate::{Cause, Curve, Explanation, Findings, Label, analyse, predict};

/// What goes into a comparison.
pub struct Subject {
    pub name: String,
    pub header: Header,
    findings: Findings,
    missing: Vec<MissingCell>,
    predicted: bool,
}

impl Subject {
    pub fn measured(name: String, run: Run) -> Self {
        let findings = Findings { prediction: None, ..analyse(&run) };
        let missing = missing::list_missing_in_run(&run.header.plan, &findings);
        Self { name, findings, missing, header: run.header, predicted: false }
    }

    /// A machine of which only the topology is known, with the series and teams to predict.
    pub fn predicted(name: String, header: Header) -> Self {
        let prediction = Some(predict::from_topology(&header));
        let findings = Findings { prediction, ..Findings::default() };
        Self { name, findings, missing: Vec::new(), header, predicted: true }
    }

    /// Leaves other curves out. The labels stay those of the whole run.
    pub fn retain(&mut self, predicate: impl Fn(&Curve) -> bool) {
        self.findings.cells.retain(|cell| predicate(&cell.curve));
        self.findings.skipped.retain(|cell| predicate(&cell.curve));
        self.findings.failed.retain(|cell| predicate(&cell.curve));
        self.missing.retain(|cell| predicate(&cell.curve));
        self.findings.variants.retain(|cell| predicate(&cell.curve));
        self.findings.regions.retain(|region| predicate(&region.curve));
        if let Some(prediction) = &mut self.findings.prediction {
            prediction.regions.retain(|region| predicate(&region.curve));
        }
    }
}

pub fn compare(subjects: Vec<Subject>, tolerance: f64) -> Comparison {
    let mut runs: Vec<Entry> = subjects.into_iter().map(Entry::new).collect();
    pair_programs(&mut runs);
    let groups = grid::groups(&runs);
    let mut measured = (0..runs.len()).filter(|&run| !runs[run].predicted);
    let reference = measured.next();
    let pairs = measured.filter_map(|run| Some([reference?, run]));
    let (summaries, cells, unmatched_cells): (Vec<_>, Vec<_>, Vec<_>) =
        pairs.map(|pair| against::reference(&groups, pair, tolerance)).collect();
    Comparison {
        tolerance,
        reference,

        summaries,
        cells: cells.concat(),
        unmatched_cells: unmatched_cells.concat(),
        wins: groups.iter().flat_map(|group| wins::along_size(group, tolerance)).collect(),
        like_nodes: odd::like_nodes(&runs, &groups, tolerance),
        runs,
    }
}

/// Two builds of a program often have two names. Runs of one program each take the first one's.
fn pair_programs(runs: &mut [Entry]) {
    let mut programs = runs
        .iter_mut()
        .filter(|run| run.header.plan.command().is_some() && run.header.plan.series.len() == 1);
    let Some(name) = programs.next().map(|run| run.header.plan.series[0].name.clone()) else {
        return;
    };
    for run in programs {
        let of_cells = run.cells.iter_mut().map(|cell| &mut cell.curve.series);
        let of_regions = run.regions.iter_mut().map(|region| &mut region.curve.series);
        let of_missing = run.missing.iter_mut().map(|cell| &mut cell.curve.series);
        let of_plan = [&mut run.header.plan.series[0].name];
        for old in of_cells.chain(of_regions).chain(of_missing).chain(of_plan) {
            old.clone_from(&name);
        }
    }
}

impl Entry {
    fn new(Subject { name, header, findings, missing, predicted }: Subject) -> Self {
        let mut entry = Self {
            name,
            predicted,
            miss_costs: crate::probe::miss_costs(&header),
            header,
            too_disturbed: findings.too_disturbed,
            warnings: findings.warnings,
            unmeasured: findings.skipped.len() + findings.failed.len(),
            missing,
            variants: findings.variants,
            regions: Vec::new(),
            cells: findings.cells,
        };
        let measured = findings.regions.into_iter().filter(|r| r.label == Label::Superlinear);
        let measured = measured.map(|region| ComparedRegion {
            peak_efficiency: Some(region.peak_efficiency),
            ..entry.region(region.curve, [region.from_size, region.to_size], region.explanation)
        });
        let expected = findings.prediction.into_iter().flat_map(|prediction| prediction.regions);
        let expected = expected.map(|region| {
            let (cause, cause_level) = (Some(Cause::MoreCache), Some(region.level));
            let explanation =
                Explanation { cause, cause_level, cause_is_likely: true, evidence: None };
            entry.region(region.curve, [region.from_size, region.to_size].map(Some), explanation)
        });
        entry.regions = measured.chain(expected).collect();
        entry
    }

    fn region(
        &self,
        curve: Curve,
        sizes: [Option<u64>; 2],
        explanation: Explanation,
    ) -> ComparedRegion {
        ComparedRegion {
            predicted: self.predicted,
            from_size: sizes[0],
            to_size: sizes[1],
            from_bytes_per_core: self.bytes_per_core(&curve, sizes[0]),
            to_bytes_per_core: self.bytes_per_core(&curve, sizes[1]),
            peak_efficiency: None,
            explanation,
            curve,
        }
    }

    pub fn series(&self, name: &str) -> Option<&Series> {
        self.header.plan.series.iter().find(|series| series.name == name)
    }

    pub fn bytes_per_core(&self, curve: &Curve, size: Option<u64>) -> Option<f64> {
        let footprint = self.series(&curve.series)?.footprint.as_ref()?;
        Some(footprint.bytes_of_share(size? as f64, f64::from(curve.copies) / curve.processors))
    }
}
