use std::collections::{BTreeMap, BTreeSet};

use record::{CellId, Disturbance, Run, Source, Variant};

use crate::{
    Absence, Cell, Curve, Doubt, Findings, Missing, TimeLost, Warning,
    block_grouping::CellBlocks,
    host_layouts::{HostLayouts, find_discard_reason, find_placements, placed_team},
    paired,
    paired_times::LEAST_BLOCKS,
    predict, regions, unpaired,
};

/// A run that leaves most cells without a label is called too disturbed if disturbances took this
/// share of its time; below that, its budget was short.
const DISTURBED_SHARE: f64 = 0.25;

/// Everything that a run's samples show.
pub fn analyse(run: &Run) -> Findings {
    let plan = &run.header.plan;
    let mut findings = Findings { tolerance: plan.tolerance, ..Findings::default() };
    count_samples(run, &mut findings);
    if plan.is_imported() {
        findings.cells = unpaired::cells(run, plan.tolerance);
        findings.regions = regions::find_size_regions(&findings.cells, plan.tolerance);
    } else {
        let measured = CellBlocks::all(run);
        let disturbance = time_lost(run);
        let labelled =
            measured.iter().filter(|cell| cell.plain.timings.pairs.len() >= LEAST_BLOCKS).count();
        let hopeless = disturbance
            .filter(|found| found.share > DISTURBED_SHARE && 2 * labelled <= measured.len());
        findings.too_disturbed = hopeless;
        findings.cells = paired::cells(&measured, plan.tolerance, hopeless.is_some());
        findings.regions = regions::find_size_regions(&findings.cells, plan.tolerance);
        if hopeless.is_none() {
            findings.prediction =
                predict::beside(&measured, &mut findings.cells, &findings.regions);
            findings.regions_hidden_by_clock =
                paired::hidden_by_clock(&measured, &findings.cells, plan.tolerance);
            findings.warnings = warnings(run, &findings.cells, disturbance);
        }
        findings.variants =
            crate::compare::variants::against_first(&measured, &findings.cells, plan.tolerance);
        findings.host_layouts = find_placements(&run.header, &run.blocks);
        let mixed = findings.host_layouts.iter().any(|layouts| layouts.mixed);
        findings.warnings.extend(mixed.then_some(Warning::MixedLayouts));
        findings.warnings.extend(crate::program::warnings(run, &findings.cells));
        list_missing(run, &measured, &mut findings);
    }
    findings.thread_regions = regions::find_thread_regions(&findings.cells, plan);
    findings
}

fn count_samples(run: &Run, findings: &mut Findings) {
    for block in &run.blocks {
        let block_reason = find_discard_reason(&run.header.plan, block);
        for sample in &block.samples {
            match block_reason.or(sample.disturbed) {
                Some(reason) => *findings.samples_discarded.entry(reason).or_default() += 1,
                None => findings.samples_used += 1,
            }
        }
    }
}

fn time_lost(run: &Run) -> Option<TimeLost> {
    let mut lost: BTreeMap<Disturbance, f64> = BTreeMap::new();
    let (mut total, mut previous) = (0.0, 0.0);
    for block in &run.blocks {
        // The gap between blocks includes any pause; a merged run's clock starts anew per shard.
        let seconds = if previous > 0.0 { block.cost.max(block.at - previous) } else { block.cost };
        (total, previous) = (total + seconds, block.at);
        if let Some(reason) = find_discard_reason(&run.header.plan, block) {
            *lost.entry(reason).or_default() += seconds;
        }
    }
    let chiefly = *lost.iter().max_by(|a, b| a.1.total_cmp(b.1))?.0;
    Some(TimeLost { share: lost.values().sum::<f64>() / total, chiefly })
}

fn list_missing(run: &Run, measured: &[CellBlocks], findings: &mut Findings) {
    let plan = &run.header.plan;
    let missing = |cell: CellId, reason: Absence| {
        let moved = findings.host_layouts.iter().find(|layouts| layouts.team == cell.team);
        moved.map_or(vec![None], HostLayouts::with_cells).into_iter().map(move |caches| Missing {
            curve: Curve::new(
                &plan.series[cell.series],
                &placed_team(&run.header, cell.team, caches),
            ),
            size: cell.size,
            reason: reason.clone(),
        })
    };
    let failed: BTreeMap<_, _> =
        run.blocks.iter().filter_map(|block| Some((block.cell, block.cell_failure()?))).collect();
    let timed: BTreeSet<CellId> = measured.iter().map(|cell| cell.id).collect();
    // A cell that was set aside holds back the larger sizes of its curve.
    let untimed = run.blocks.iter().filter(|block| !timed.contains(&block.cell));
    let set_aside: BTreeMap<_, _> = untimed
        .filter_map(|block| Some(((block.cell.series, block.cell.team), block.disturbed?)))
        .collect();
    let skipped =
        plan.cells().into_iter().filter(|cell| !timed.contains(cell) && !failed.contains_key(cell));
    let reason =
        |cell: CellId| match (set_aside.get(&(cell.series, cell.team)), &findings.too_disturbed) {
            (Some(&disturbance), _) => Absence::StayedDisturbed { disturbance },
            (None, Some(_)) => Absence::RunDisturbed,
            (None, None) => Absence::NoTime,
        };
    findings.skipped = skipped.flat_map(|cell| missing(cell, reason(cell))).collect();
    findings.failed = failed
        .into_iter()
        .flat_map(|(cell, message)| missing(cell, Absence::Failed { message: message.to_owned() }))
        .collect();
}

fn warnings(run: &Run, cells: &[Cell], disturbance: Option<TimeLost>) -> Vec<Warning> {
    let tolerance = run.header.plan.tolerance;
    let lost = disturbance.filter(|found| found.share > 0.1);
    let mut warnings = Vec::from_iter(lost.map(|lost| Warning::TimeLost { lost }));
    let shared = cells.iter().filter(|cell| cell.is_contended()).count();
    if shared > 0 {
        warnings.push(Warning::SharedCores { shared, cells: cells.len() });
    }
    let samples = run.blocks.iter().flat_map(|block| &block.samples);
    let uncounted: Vec<&String> = samples.filter_map(|sample| sample.uncounted.as_ref()).collect();
    if let Some(&message) = uncounted.first() {
        warnings
            .push(Warning::CountersFailed { samples: uncounted.len(), message: message.clone() });
    }
    let sampled = || run.blocks.iter().filter(|block| block.variant == Variant::Sampled);
    let refusal = sampled().find_map(|block| block.failure.clone());
    warnings.extend(refusal.map(|message| Warning::NotSampled { message }));
    let short =
        cells.iter().filter(|cell| matches!(cell.doubt, Some(Doubt::FewBlocks { .. }))).count();
    if short > 0 {
        warnings.push(Warning::FewBlocks { short, cells: cells.len() });
    }
    let clocks = cells.iter().filter(|cell| {
        cell.blocks >= LEAST_BLOCKS && cell.details.speed_weighted_efficiency.is_none()
    });
    let clocks = clocks
        .filter_map(|cell| cell.details.clock_ratio)
        .filter(|ratio| (ratio - 1.0).abs() > tolerance);
    if let Some(ratio) = clocks.max_by(|a, b| a.ln().abs().total_cmp(&b.ln().abs())) {
        warnings.push(Warning::OtherClock { ratio });
    }
    if run.header.build.as_ref().is_some_and(|build| !build.optimised)
        && run.header.plan.source == Source::Kernels
    {
        warnings.push(Warning::Unoptimised);
    }
    warnings
}
