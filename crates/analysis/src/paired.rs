//! The cells of a measured run.

use record::{Side, Stage, Variant};

use crate::{
    ByWork, Cell, Control, Curve, Details, Doubt, Label, Region,
    block_grouping::{Arm, CellBlocks},
    caches, cause, clock, condition, label, loss,
    paired_times::LEAST_BLOCKS,
    regions,
    stats::holm,
};

/// The chance that a sweep confirms any superlinear cell whose true E is at most 1.
pub const FAMILY_ERROR: f64 = 0.01;

pub fn cells(all: &[CellBlocks], tolerance: f64, too_disturbed: bool) -> Vec<Cell> {
    let judged = all.iter().zip(confirmed(all, |_| 1.0)).map(|(measured, confirmed)| {
        let mut cell = figures(measured, tolerance);
        (cell.label, cell.doubt) = match verdict(measured, &cell, tolerance, confirmed) {
            _ if too_disturbed => (Label::Unresolved, Some(Doubt::RunDisturbed)),
            Ok(label) => (label, None),
            Err(doubt) => (Label::Unresolved, Some(doubt)),
        };
        if cell.label == Label::Superlinear {
            cell.explanation = cause::explain(measured, &cell, all);
        } else if cell.label == Label::Sublinear {
            cell.slowdown = cell.speedup.is_below(1.0);
            cell.details.loss = loss::split(measured, &cell);
        }
        crate::program::split::add(measured, &mut cell);
        cell
    });
    judged.collect()
}

/// A lower all-core clock can pull a whole region down to linear or below. `cells` are those of
/// `measured`.
pub fn hidden_by_clock(measured: &[CellBlocks], cells: &[Cell], tolerance: f64) -> Vec<Region> {
    let factor = |at: usize| {
        let (cell, slower) = (&cells[at], |clock| clock < 1.0 - tolerance / 2.0);
        let equal = cell
            .details
            .efficiency_at_equal_clock
            .filter(|_| cell.details.clock_ratio.is_some_and(slower));
        equal.map_or(1.0, |equal| equal.estimate / cell.efficiency.estimate)
    };
    let scaled =
        cells.iter().zip(confirmed(measured, factor)).enumerate().map(|(at, (cell, confirmed))| {
            let [speedup, efficiency] =
                [cell.speedup, cell.efficiency].map(|e| e.map(|e| e * factor(at)));
            let gains = factor(at) > 1.0
                && confirmed
                && cell.blocks >= LEAST_BLOCKS
                && label(efficiency, tolerance) == Label::Superlinear;
            let label = if gains { Label::Superlinear } else { Label::Unresolved };
            Cell {
                curve: cell.curve.clone(),
                size: cell.size,
                speedup,
                efficiency,
                label,
                ..Cell::default()
            }
        });
    let mut regions = regions::find_size_regions(&scaled.collect::<Vec<_>>(), tolerance);
    regions.retain(|region| {
        let within = |cell: &&Cell| {
            cell.curve == region.curve && (region.from_size..=region.to_size).contains(&cell.size)
        };
        region.label == Label::Superlinear
            && cells.iter().filter(within).all(|cell| cell.label != Label::Superlinear)
    });
    regions
}

/// A sweep looks at many cells, so some look superlinear by luck. The exploring blocks pick the
/// candidates, and only blocks taken afterwards can confirm one. `factor` scales each cell's E.
fn confirmed(measured: &[CellBlocks], factor: impl Fn(usize) -> f64) -> Vec<bool> {
    let efficiency = |at: usize, stage| {
        measured[at].plain.timings.of_stage(stage).within_sweep().efficiency().times(factor(at))
    };
    // A cell has no exploring blocks left if they were all on shared cores, or in another layout.
    let may_gain = |seen: f64| seen > 0.0 || seen.is_nan();
    let candidates = Vec::from_iter(
        (0..measured.len()).filter(|&at| may_gain(efficiency(at, Stage::Explore).centre)),
    );
    let chance = |&at: &usize| efficiency(at, Stage::Confirm).chance_if_not_above_one();
    let passed = holm(&candidates.iter().map(chance).collect::<Vec<_>>(), FAMILY_ERROR);
    let mut confirmed = vec![false; measured.len()];
    candidates.into_iter().zip(passed).for_each(|(at, passed)| confirmed[at] = passed);
    confirmed
}

/// The label, or why there is none.
fn verdict(
    measured: &CellBlocks,
    cell: &Cell,
    tolerance: f64,
    confirmed: bool,
) -> Result<Label, Doubt> {
    if cell.blocks < LEAST_BLOCKS
        && !measured.plain.timings.is_slow_and_plainly_sublinear(tolerance)
    {
        return Err(match cell.curve.host_caches {
            Some(_) => Doubt::SeldomLayout { blocks: cell.blocks },
            None => Doubt::FewBlocks { blocks: cell.blocks },
        });
    }
    let clock = cell.details.clock_ratio.unwrap_or(1.0);
    match label(cell.efficiency, tolerance) {
        _ if let Some(doubt) = crate::program::doubt(cell) => Err(doubt),
        Label::Unresolved => Err(Doubt::TooWide),
        Label::Superlinear if !confirmed => Err(Doubt::Unconfirmed),
        // A baseline on a named slower core is slow on purpose.
        Label::Superlinear
            if clock > 1.0 + tolerance / 2.0
                && cell.details.speed_weighted_efficiency.is_none()
                && label(cell.efficiency.map(|value| value / clock), tolerance)
                    != Label::Superlinear =>
        {
            Err(Doubt::FasterClock { ratio: clock })
        }
        // Contention that slowed one side more than the other must not decide the label.
        measured_label
            if let Some(slowdown) = measured.plain.smt_slowdown
                && label(
                    cell.efficiency.map(|e| e * slowdown.team / slowdown.baseline),
                    tolerance,
                ) != measured_label =>
        {
            Err(Doubt::SharedCores)
        }
        label => Ok(label),
    }
}

fn figures(measured: &CellBlocks, tolerance: f64) -> Cell {
    let (series, plain) = (measured.series(), &measured.plain);
    let Control { speedup, efficiency, rate, baseline_rate, .. } = control(Variant::Plain, plain);
    Cell {
        curve: Curve::new(series, measured.team()),
        size: measured.id.size,
        bytes: series.bytes_at(measured.id.size),
        seconds: measured.problem_seconds(plain, Side::Team),
        baseline_seconds: measured.problem_seconds(plain, Side::Baseline),
        baseline_processors: 1.0,
        rate,
        baseline_rate,
        speedup,
        efficiency,
        blocks: plain.timings.pairs.len(),
        details: Details {
            by_work: (series.random_instances && plain.timings.counts_work)
                .then(|| by_work(plain, tolerance)),
            condition: condition::terms(measured),
            counters: condition::counted(measured),
            controls: measured
                .controls
                .iter()
                .filter(|(variant, _)| **variant != Variant::Sampled)
                .map(|(variant, arm)| control(*variant, arm))
                .collect(),
            clock_ratio: clock::ratio(measured),
            chain_ns: clock::chain_ns(measured),
            log_estimates: Some(crate::compare::Measures {
                rate: plain.timings.rate(Side::Team),
                baseline_rate: plain.timings.rate(Side::Baseline),
                efficiency: plain.timings.efficiency(),
            }),
            shared_cores: plain.smt_slowdown.map(|slowdown| slowdown.team),
            efficiency_at_equal_clock: clock::factor_to_equal(measured)
                .map(|factor| efficiency.map(|e| e * factor)),
            speed_weighted_efficiency: cause::summed_core_speeds(measured)
                .map(|speeds| speedup.estimate / speeds),
            conflict_level: caches::conflict_level(measured.header, measured.id),
            program: crate::program::figures(measured),
            ..Details::default()
        },
        ..Cell::default()
    }
}

fn control(variant: Variant, arm: &Arm) -> Control {
    let (timings, speedup) = (&arm.timings, arm.speedup(variant));
    Control {
        variant,
        speedup: speedup.estimate(),
        efficiency: speedup.times(timings.processors.recip()).estimate(),
        rate: timings.rate(Side::Team).estimate(),
        baseline_rate: timings.rate(Side::Baseline).estimate(),
    }
}

fn by_work(arm: &Arm, tolerance: f64) -> ByWork {
    let speedup = arm.timings.speedup_by_work();
    let efficiency = speedup.times(1.0 / arm.timings.processors).estimate();
    let work_ratio = arm.timings.estimate_ratio(|total| total.work / total.passes);
    ByWork {
        speedup: speedup.estimate(),
        efficiency,
        label: label(efficiency, tolerance),
        work_ratio: work_ratio.estimate(),
    }
}
