//! Made-up runs and findings of each shape that a report must serve.

use analysis::*;
use record::*;

const L2: f64 = 1_310_720.0;

/// Packages of up to 64 cores, with an L3 for each eight.
pub fn machine(cores: u32) -> Machine {
    let cpu = |id| Cpu { id, core: id, package: id / 64, node: Some(id / 32), kind: 0 };
    let caches = |level, bytes, each: u32| {
        (0..cores).step_by(each as usize).map(move |first| {
            let cpus = (first..cores.min(first + each)).collect();
            Cache { level, bytes, line_bytes: 64, ways: Some(8), cpus }
        })
    };
    let caches =
        caches(1, 48 << 10, 1).chain(caches(2, L2 as u64, 1)).chain(caches(3, 32 << 20, 8));
    let absent = AbsentCounters { counters: Counter::ALL.into(), reason: "there is no PMU".into() };
    Machine {
        cpu_model: format!("Synthetic {cores}-core processor"),
        origin: Origin::Simulated,
        topology: Topology { cpus: (0..cores).map(cpu).collect(), caches: caches.collect() },
        counters: CounterSet { absent: vec![absent], ..CounterSet::default() },
        ..Machine::default()
    }
}

/// Eight kernels at 25 sizes. On two cores the layouts coincide.
pub fn sweep(cores: u32) -> (Run, Findings) {
    let mut teams = Vec::new();
    for p in (1..=cores.ilog2()).map(|power| 1 << power) {
        teams.push(Team::pinned(Layout::Tight, (0..p).collect()));
        match cores {
            2 => teams[0].coincides.push(Layout::Loose),
            _ => teams.push(Team::pinned(Layout::Loose, (0..p).map(|t| t * cores / p).collect())),
        }
    }
    let names = [
        "dot",
        "matvec",
        "matmul",
        "matmul-columns",
        "dot-reused",
        "search",
        "search-uniform",
        "stencil",
    ];
    let kernel = |name: &str| Series {
        work_unit: Some("flop".into()),
        footprint: Footprint::new("8*n^2", "8*n", Reuse::EveryPass).ok(),
        sizes: (0..25).map(|step| (48.0 * 1.24_f64.powi(step)) as u64).collect(),
        ..Series::named(name)
    };
    let plan = Plan { series: names.map(kernel).into(), teams, ..Plan::default() };
    let mut cells = Vec::new();
    for (index, series) in plan.series.iter().enumerate() {
        for team in &plan.teams {
            let gain = [0.0, 0.8, 0.0, 0.7, 1.3, 0.5, 0.0, 0.3][index];
            cells.extend(series.sizes.iter().map(|&size| kernel_cell(series, team, size, gain)));
        }
    }
    let (mut run, mut findings) = finish(plan, cells);
    run.header.machine = Some(machine(cores));
    let predicted = |region: &Region| PredictedRegion {
        curve: region.curve.clone(),
        label: region.label,
        level: 2,
        from_size: 405,
        to_size: (405.0 * region.curve.processors.sqrt()) as u64,
        peak_efficiency: Some(1.6),
        measured_from_size: region.from_size,
        measured_to_size: region.to_size,
    };
    let superlinear = findings.regions.iter().filter(|region| region.label == Label::Superlinear);
    let (basis, regions) = (Basis::OneThreadCurve, superlinear.map(predicted).collect());
    findings.prediction =
        Some(Prediction { basis, regions, cells: vec![], median_error: Some(0.04) });
    (run, findings)
}

fn kernel_cell(series: &Series, team: &Team, size: u64, gain: f64) -> Cell {
    let (p, bytes) = (team.processors(), 8.0 * (size * size) as f64);
    let fits = |bytes: f64| 1.0 / (1.0 + (bytes / L2).powi(4));
    let spread = if team.layout == Some(Layout::Loose) { 1.15 } else { 1.0 };
    let barrier = 1.0 / (1.0 + 4e3 * p / bytes);
    let efficiency = barrier * (1.0 + gain * spread * (fits(bytes / p) - fits(bytes)));
    let mut cell = cell(
        series,
        team,
        Some(size),
        Estimate::within(0.0, -0.02, 0.02).map(|d| efficiency * (1.0 + d)),
    );
    let (flat, rate) = (Estimate::within(0.98, 0.97, 0.99), cell.rate);
    let control = |variant| Control {
        variant,
        speedup: flat.map(|e| e * p),
        efficiency: flat,
        rate,
        baseline_rate: rate,
    };
    cell.bytes = Some(bytes);
    cell.details.predicted_efficiency = Some(efficiency.powf(0.85));
    cell.details.controls = vec![control(Variant::Twin)];
    let (cc_s, cc_p) = (cell.seconds * p * 0.58, cell.seconds * 0.6);
    let (mc_s, mc_p, epsilon) =
        (cell.baseline_seconds - cc_s, cell.seconds - cc_p, p - cc_s / cc_p);
    let right = p * mc_p + epsilon * cc_p;
    cell.details.condition = Some(Condition {
        cc_s,
        mc_s,
        cc_p,
        mc_p,
        epsilon,
        epsilon_low: None,
        epsilon_high: None,
        left: mc_s,
        right,
        unit: ConditionUnit::Seconds,
        source: Variant::Twin,
        verdict: if mc_s > right { Verdict::Holds } else { Verdict::Fails },
        counted_mc_s: None,
        counted_mc_p: None,
    });
    if cell.label == Label::Superlinear {
        cell.details.controls.push(control(Variant::Library));
        let evidence = Some(analysis::Evidence {
            shares_cache: false,
            near_capacity: None,
            efficiency,
            experiment: analysis::Experiment::GainRemoved { control: Variant::Twin, to: 1.0 },
            capacity: None,
        });
        cell.explanation = Explanation {
            cause: Some(Cause::MoreCache),
            cause_level: Some(2),
            cause_is_likely: false,
            evidence,
        };
    }
    let lost = 1.0 - efficiency;
    cell.details.loss = (cell.label == Label::Sublinear).then_some(Loss {
        synchronisation: lost * 0.7,
        imbalance: lost * 0.3,
        memory: lost * -0.15,
        extra_work: lost * 0.05,
        clock: lost * 0.1,
        ..Loss::default()
    });
    cell
}

/// A table of single timings with no sizes: each series has the same efficiency for each team.
pub fn table(series: Vec<Series>, rows: &[(Team, f64)]) -> (Run, Findings) {
    let cells = series.iter().flat_map(|series| {
        rows.iter().map(|(team, efficiency)| cell(series, team, None, Estimate::point(*efficiency)))
    });
    let cells = cells.collect();
    let source =
        Source::Imported { file: "times.csv".into(), notes: vec!["2 rows skipped".into()] };
    let teams = rows.iter().map(|(team, _)| team.clone()).collect();
    finish(Plan { source, series, teams, ..Plan::default() }, cells)
}

fn cell(series: &Series, team: &Team, size: Option<u64>, efficiency: Estimate) -> Cell {
    let speedup = efficiency.map(|efficiency| efficiency * team.processors());
    let baseline_seconds = size.map_or(100.0, |size| 2.0 * (size * size) as f64 / 8e9);
    Cell {
        curve: Curve::new(series, team),
        size,
        seconds: baseline_seconds / speedup.estimate,
        baseline_seconds,
        baseline_processors: 1.0,
        rate: speedup.map(|speedup| speedup * 8e9),
        baseline_rate: Estimate::point(8e9),
        speedup,
        efficiency,
        label: match efficiency.estimate {
            1.05.. => Label::Superlinear,
            0.95.. => Label::Linear,
            _ => Label::Sublinear,
        },
        slowdown: speedup.estimate < 1.0,
        blocks: 8,
        ..Cell::default()
    }
}

fn finish(plan: Plan, cells: Vec<Cell>) -> (Run, Findings) {
    let region = |cells: &[Cell]| {
        let peak =
            cells.iter().max_by(|a, b| a.efficiency.estimate.total_cmp(&b.efficiency.estimate))?;
        Some(Region {
            curve: peak.curve.clone(),
            label: peak.label,
            from_size: cells[0].size,
            to_size: cells.last()?.size,
            cells: cells.len(),
            peak_size: peak.size,
            peak_speedup: peak.speedup,
            peak_efficiency: peak.efficiency,
            explanation: peak.explanation.clone(),
            ..Region::default()
        })
    };
    let regions = cells
        .chunk_by(|a, b| a.curve == b.curve && a.label == b.label)
        .filter_map(region)
        .collect();
    let samples_used = cells.len() * 32;
    let findings =
        Findings { cells, regions, tolerance: 0.05, samples_used, ..Findings::default() };
    (Run { header: Header::new(plan), blocks: Vec::new() }, findings)
}
