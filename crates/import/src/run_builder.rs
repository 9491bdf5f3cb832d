//! Builds the record from the series that were read.

use std::collections::BTreeSet;

use record::{
    Baseline, Block, CellId, Counted, Header, Plan, Run, Sample, Scaling, Series, Side, Source,
};

use crate::{
    error::{format_list, quote, sanitize},
    timings::{Processors, Runs, Timings},
};

pub fn build_run(file: &str, all: Vec<Timings>, counted: Counted, mut notes: Vec<String>) -> Run {
    let teams = all.iter().flat_map(|timings| timings.cells.keys().map(|(_, team)| *team));
    let teams: Vec<Processors> = teams.collect::<BTreeSet<_>>().into_iter().collect();
    let (mut series, mut blocks, mut baselines) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (position, mut timings) in all.into_iter().enumerate() {
        let (curves, weak) = (timings.curves(), timings.scaling == Scaling::Weak);
        // Each baseline's cell. Under weak scaling one serves all sizes.
        let mut firsts: Vec<_> = curves.iter().map(|curve| curve[0]).collect();
        if weak {
            firsts = Vec::from_iter(firsts.into_iter().min_by_key(|key| key.1));
        }
        let cv = |key: &(_, _)| {
            let runs = timings.get_serial_runs(key.0).unwrap_or(&timings.cells[key]);
            Some((key.0.filter(|_| !weak), runs.cv.filter(|share| share.is_finite())?))
        };
        let fewest: BTreeSet<_> = firsts.iter().map(|key| key.1).collect();
        let (baseline, description) = baseline(&timings, &fewest);
        baselines.insert(description);
        series.push(Series {
            scaling: timings.scaling,
            metric: timings.metric,
            counted,
            baseline,
            baseline_scatter: firsts.iter().filter_map(cv).collect(),
            sizes: curves.iter().filter_map(|curve| curve[0].0).collect(),
            ..Series::named(&timings.name())
        });
        for ((size, team), runs) in timings.cells {
            let serial = timings.serial.remove(&size).or_else(|| timings.serial.remove(&None));
            let serial = serial.unwrap_or_default();
            let samples =
                |side, runs: Runs| runs.times.into_iter().map(move |t| Sample::single(side, t));
            blocks.push(Block {
                cell: CellId { series: position, team: teams.partition_point(|t| *t < team), size },
                resolutions: [serial.resolution, runs.resolution],
                samples: samples(Side::Baseline, serial).chain(samples(Side::Team, runs)).collect(),
                ..Block::default()
            });
        }
    }
    notes.push(format!("The baseline is {}.", format_list(baselines)));
    let source = Source::Imported { file: sanitize(file, 255), notes };
    let teams = teams.into_iter().map(Processors::team).collect();
    Run { header: Header::new(Plan { source, series, teams, ..Plan::default() }), blocks }
}

fn baseline(timings: &Timings, fewest: &BTreeSet<Processors>) -> (Baseline, String) {
    let description = match fewest.iter().map(|team| team.count()).collect::<Vec<_>>()[..] {
        _ if !timings.serial.is_empty() => {
            let name = sanitize(&timings.serial_name, 200);
            let description = format!("the separate serial timing {}", quote(&name));
            return (Baseline::Separate { name }, description);
        }
        _ if timings.cells.keys().any(|key| key.1.count().fract() != 0.0) => {
            "the lowest load in `report`, and the fitted value at a load of 1 in `fit`".to_owned()
        }
        [1.0] => return (Baseline::OneThread, "the run at p = 1".to_owned()),
        [count] => format!("the run at p = {count}, taken as fully efficient"),
        _ => "each size's run on the fewest processors, taken as fully efficient".to_owned(),
    };
    (Baseline::FewestProcessors, description)
}
