//! Where speedup will be superlinear, from cache sizes and one-thread timings alone.

mod model;

use std::collections::BTreeMap;

use model::Model;
use record::{Footprint, Header, Reuse, Run, Scaling, Side, Team, size_where};

use crate::{
    Basis, Cell, Curve, Label, PredictedCell, PredictedRegion, Prediction, Region,
    block_grouping::CellBlocks, caches::Reach, sizes, stats::median,
};

/// The ratio between the sizes at which a curve is evaluated to find its edges.
const FINE_STEP: f64 = 1.01;

/// Ranges from the capacities alone: the data overflows one cache, and a share of it fits.
pub fn from_topology(header: &Header) -> Prediction {
    let mut regions = Vec::new();
    for Subject { curve, footprint, reaches, .. } in subjects(header, &planned(header)) {
        for reach in reaches {
            let from = footprint.size_for(reach.bytes);
            let to = size_where(|size| reach.load(footprint, size), reach.bytes);
            if reach.relieves(footprint, to) && from.ceil() <= to.floor() {
                regions.push(region(&curve, reach.level, (from.ceil(), to.floor()), None));
            }
        }
    }
    Prediction { basis: Basis::Topology, regions, cells: Vec::new(), median_error: None }
}

/// E(N, p) for the teams of `header`, from the baseline's samples in `serial`, a run of its series.
pub fn from_one_thread(header: &Header, serial: &Run) -> Prediction {
    by_curves(header, &planned(header), &CellBlocks::all(serial)).0
}

/// The prediction for a measured run, set beside its cells and regions.
pub(crate) fn beside(
    measured: &[CellBlocks],
    cells: &mut [Cell],
    regions: &[Region],
) -> Option<Prediction> {
    let header = measured.first()?.header;
    let (mut prediction, models) = by_curves(header, &as_placed(measured), measured);
    if models.is_empty() {
        prediction = from_topology(header);
    }
    let mut errors = Vec::new();
    for (measured, cell) in measured.iter().zip(cells) {
        let model =
            models.get(&(measured.id.series, measured.id.team, measured.team().host_caches));
        cell.details.predicted_efficiency =
            model.zip(cell.size).and_then(|(model, size)| model.efficiency(size as f64));
        if let Some(predicted) =
            cell.details.predicted_efficiency.filter(|e| *e > 1.0 + header.plan.tolerance)
        {
            errors.push((predicted / cell.efficiency.estimate - 1.0).abs());
        }
    }
    prediction.median_error = median(errors);
    for predicted in &mut prediction.regions {
        let same = regions
            .iter()
            .filter(|region| region.label == Label::Superlinear && region.curve == predicted.curve);
        let edges = same.filter_map(|region| region.from_size.zip(region.to_size));
        let overlap = |(from, to): (u64, u64)| {
            to.min(predicted.to_size).checked_sub(from.max(predicted.from_size))
        };
        let best =
            edges.filter(|edges| overlap(*edges).is_some()).max_by_key(|edges| overlap(*edges));
        (predicted.measured_from_size, predicted.measured_to_size) = best.unzip();
    }
    Some(prediction)
        .filter(|prediction| !prediction.regions.is_empty() || !prediction.cells.is_empty())
}

/// The positions of the series and the team in the plan, and the team's `host_caches`.
type Key = (usize, usize, Option<u32>);

struct PlacedTeam<'a> {
    index: usize,
    team: &'a Team,
    barrier_seconds: Option<f64>,
}

fn planned(header: &Header) -> Vec<PlacedTeam<'_>> {
    let barrier = |index: usize| header.probe.as_ref()?.barrier_seconds.get(index).copied();
    let teams = header.plan.teams.iter().enumerate();
    teams.map(|(index, team)| PlacedTeam { index, team, barrier_seconds: barrier(index) }).collect()
}

/// A layout that the host chose takes the place of its planned team, with the barrier that the
/// looks at it found.
fn as_placed<'a>(measured: &'a [CellBlocks]) -> Vec<PlacedTeam<'a>> {
    let mut found: BTreeMap<_, Vec<&CellBlocks>> = BTreeMap::new();
    for cell in measured.iter().filter(|cell| cell.team().host_caches.is_some()) {
        found.entry((cell.id.team, cell.team().host_caches)).or_default().push(cell);
    }
    let mut teams = planned(measured[0].header);
    teams.retain(|team| found.keys().all(|(index, _)| *index != team.index));
    teams.extend(found.into_iter().map(|((index, _), cells)| {
        let looks = cells
            .iter()
            .flat_map(|cell| cell.plain.samples(Side::Team))
            .flat_map(|sample| &sample.placements);
        let barrier_seconds = median(looks.map(|look| 1e-9 * f64::from(look.barrier_ns)));
        PlacedTeam { index, team: cells[0].team(), barrier_seconds }
    }));
    teams
}

/// A series with reuse, on a team whose caches are known.
struct Subject<'a> {
    key: Key,
    barrier_seconds: Option<f64>,
    curve: Curve,
    footprint: &'a Footprint,
    reaches: Vec<Reach>,
}

fn subjects<'a>(header: &'a Header, teams: &[PlacedTeam]) -> Vec<Subject<'a>> {
    let mut subjects = Vec::new();
    let Some(machine) = &header.machine else { return subjects };
    let reaches: Vec<_> =
        teams.iter().map(|placed| Reach::of(&machine.topology, placed.team)).collect();
    for (series_index, series) in header.plan.series.iter().enumerate() {
        let predictable = |footprint: &&Footprint| {
            footprint.reuse != Reuse::Once && series.scaling == Scaling::Strong
        };
        let Some(footprint) = series.footprint.as_ref().filter(predictable) else { continue };
        for (placed, reaches) in
            teams.iter().zip(&reaches).filter(|(placed, _)| placed.team.copies == 1)
        {
            let &PlacedTeam { index, team, barrier_seconds } = placed;
            let (key, curve) = ((series_index, index, team.host_caches), Curve::new(series, team));
            subjects.push(Subject {
                key,
                barrier_seconds,
                curve,
                footprint,
                reaches: reaches.clone(),
            });
        }
    }
    subjects.retain(|subject| !subject.reaches.is_empty());
    subjects
}

fn region(
    curve: &Curve,
    level: u8,
    (from, to): (f64, f64),
    peak_efficiency: Option<f64>,
) -> PredictedRegion {
    PredictedRegion {
        curve: curve.clone(),
        label: Label::Superlinear,
        level,
        from_size: from.round() as u64,
        to_size: to.round() as u64,
        peak_efficiency,
        measured_from_size: None,
        measured_to_size: None,
    }
}

fn by_curves<'a>(
    header: &'a Header,
    teams: &[PlacedTeam],
    measured: &[CellBlocks],
) -> (Prediction, BTreeMap<Key, Model<'a>>) {
    let mut prediction = Prediction {
        basis: Basis::OneThreadCurve,
        regions: Vec::new(),
        cells: Vec::new(),
        median_error: None,
    };
    let mut models = BTreeMap::new();
    for Subject { key, barrier_seconds, curve, footprint, reaches } in subjects(header, teams) {
        let of_series: Vec<&CellBlocks> =
            measured.iter().filter(|cell| cell.id.series == key.0).collect();

        let Some(model) =
            Model::new(&of_series, footprint, reaches, curve.processors, barrier_seconds)
        else {
            continue;
        };
        let (first, last) = model.span();
        let fine = sizes::geometric(first, last, FINE_STEP);
        let values: Vec<(f64, f64)> =
            fine.into_iter().filter_map(|size| Some((size, model.efficiency(size)?))).collect();
        let gains = |value: &(f64, f64)| value.1 > 1.0 + header.plan.tolerance;
        for run in values.chunk_by(|a, b| gains(a) == gains(b)).filter(|run| gains(&run[0])) {
            let peak = run
                .iter()
                .copied()
                .fold(run[0], |best, value| if value.1 > best.1 { value } else { best });
            let edges = (run[0].0, run[run.len() - 1].0);
            prediction.regions.push(region(&curve, model.chief_level(peak.0), edges, Some(peak.1)));
        }
        let shown = values.iter().step_by(5).map(|&(size, efficiency)| PredictedCell {
            curve: curve.clone(),
            size: size.round() as u64,
            efficiency,
        });
        prediction.cells.extend(shown);
        prediction.cells.dedup_by(|a, b| a.size == b.size && a.curve == b.curve);
        models.insert(key, model);
    }
    (prediction, models)
}
