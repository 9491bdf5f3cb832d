//! The cells of an imported table, whose timings were not taken in pairs.

mod curve;

use std::{
    cmp::Ordering,
    collections::{BTreeMap, HashMap, HashSet},
};

use record::{Block, CellId, Run, Scaling, Side};

use crate::{
    Cell, Curve, Doubt, Estimate, Label,
    interval::{LogEstimate, StandardError},
    label,
    stats::variance,
};

/// The share of superlinear labels that may be luck: one tail of a 95% interval.
const FALSE_DISCOVERY_RATE: f64 = 0.025;

#[derive(Clone, Copy)]
struct Timed {
    seconds: LogEstimate,
    repetitions: usize,
    /// The repetitions' standard deviation over their mean.
    scatter: Option<f64>,
    /// One unit in the last printed digit, as a fraction of the time.
    resolution: f64,
    processors: f64,
    /// None for a separate serial program.
    cell: Option<CellId>,
}

pub fn cells(run: &Run, tolerance: f64) -> Vec<Cell> {
    let plan = &run.header.plan;
    // Under weak scaling one baseline serves all sizes.
    let mut curves: BTreeMap<_, Vec<Timed>> = BTreeMap::new();
    for block in &run.blocks {
        let strong = plan.series[block.cell.series].scaling == Scaling::Strong;
        let curve = curves.entry((block.cell.series, block.cell.size.filter(|_| strong)));
        curve.or_default().extend(Side::ALL.iter().filter_map(|&side| timed(run, block, side)));
    }
    let observed = run.blocks.iter().filter(|block| plan.teams[block.cell.team].load.is_some());
    let observed: HashSet<usize> = observed.map(|block| block.cell.series).collect();
    let stated = plan.series.iter().enumerate().flat_map(|(index, series)| {
        series.baseline_scatter.iter().map(move |(size, scatter)| ((index, *size), *scatter))
    });
    let stated: HashMap<_, _> = stated.collect();

    let (mut cells, mut chances) = (BTreeMap::new(), Vec::new());
    for (key @ (series, _), mut curve) in curves {
        // A serial program comes first, then the fastest split of the fewest processors.
        let rank = |timed: &Timed| (timed.cell.is_some(), timed.processors, timed.seconds.value());
        curve.sort_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(Ordering::Equal));
        let Some((mut baseline, teams)) = curve.split_first().map(|(a, b)| (*a, b)) else {
            continue;
        };
        baseline.scatter = baseline.scatter.or(stated.get(&key).copied());
        let weak = plan.series[series].scaling == Scaling::Weak;
        let efficiency = |team: &Timed| {
            let scale = if weak { team.processors } else { baseline.processors };
            let ratio = baseline.seconds.over(team.seconds).times(scale / team.processors);
            ratio.widened(StandardError::bounded_by(compute_quantization_error(&baseline, team)))
        };
        let gains = teams.iter().filter(|team| team.cell.is_some());
        let gains = gains.map(|team| (team.processors, efficiency(team).centre));
        let gains = curve::Gains::new(baseline.processors, gains);
        for (id, team) in teams.iter().filter_map(|team| Some((team.cell?, team))) {
            let efficiency = efficiency(team);
            let mut cell = cell(run, id, *team, baseline, efficiency, tolerance);
            if cell.efficiency.high.is_some_and(|high| high > 1.0) {
                chances.push((efficiency.chance_if_not_above_one(), id));
            }
            let doubt = match cell.efficiency.high {
                None if observed.contains(&series) => Some(Doubt::Observed),
                _ => doubt(&cell, &baseline, team, &gains, tolerance),
            };
            doubt.into_iter().for_each(|doubt| leave_open(&mut cell, doubt));
            cells.insert(id, cell);
        }
    }
    for id in lucky(chances) {
        if let Some(cell) = cells.get_mut(&id).filter(|cell| cell.label == Label::Superlinear) {
            leave_open(cell, Doubt::Lucky);
        }
    }
    cells.into_values().collect()
}

/// The most that the last printed digit can move ln E, whether it is rounded or truncated. A steady
/// program is rounded the same way each time, so repetitions do not reduce it.
fn compute_quantization_error(baseline: &Timed, team: &Timed) -> f64 {
    baseline.resolution.max(team.resolution)
}

fn doubt(
    cell: &Cell,
    baseline: &Timed,
    team: &Timed,
    gains: &curve::Gains,
    tolerance: f64,
) -> Option<Doubt> {
    let quantization_error = compute_quantization_error(baseline, team);
    // Single timings have no interval to widen, so their label must hold at both ends of that error.
    let label_at =
        |error: f64| label(Estimate::point(cell.efficiency.estimate * error.exp()), tolerance);
    let is_too_coarse = cell.efficiency.interval().is_none()
        && quantization_error > tolerance
        && label_at(-quantization_error) != label_at(quantization_error);
    let (team, gain) = (cell.curve.processors, cell.efficiency.estimate.ln());
    let scatter = baseline.scatter.unwrap_or(0.0);
    let (first, first_gain) = gains.first();
    let goes_with_the_first = gain - first_gain.max(0.0) <= tolerance.ln_1p();
    Some(match cell.label {
        _ if scatter >= 1.0 => Doubt::BaselineScatters { share: scatter },
        Label::Unresolved => Doubt::TooWide,
        _ if is_too_coarse => Doubt::TooWide,
        Label::Linear | Label::Sublinear => return None,
        _ if baseline.cell.is_none() && first == 1.0 && goes_with_the_first => Doubt::SlowBaseline,
        _ if cell.efficiency.interval().is_some() => return None,
        _ if cell.efficiency.estimate * (1.0 - scatter) <= 1.0 => {
            Doubt::BaselineScatters { share: scatter }
        }
        _ if !gains.stands_out(team, gain - quantization_error) => {
            Doubt::OneTiming { baseline: baseline.processors, team }
        }
        _ if baseline.scatter.is_none() && goes_with_the_first => {
            Doubt::OneBaselineTiming { baseline: baseline.processors }
        }
        _ => return None,
    })
}

fn timed(run: &Run, block: &Block, side: Side) -> Option<Timed> {
    let times: Vec<f64> = block.clean(side).map(|sample| sample.seconds_per_pass()).collect();
    let cell = (side == Side::Team).then_some(block.cell);
    let seconds = (!times.is_empty()).then(|| LogEstimate::mean_of_repetitions(&times))?;
    Some(Timed {
        seconds,
        repetitions: times.len(),
        scatter: (times.len() > 1).then(|| variance(&times).sqrt() / seconds.value()),
        resolution: block.resolutions[side as usize],
        processors: cell.map_or(1.0, |id| run.header.plan.teams[id.team].processors()),
        cell,
    })
}

fn cell(
    run: &Run,
    id: CellId,
    team: Timed,
    baseline: Timed,
    efficiency: LogEstimate,
    tolerance: f64,
) -> Cell {
    let series = &run.header.plan.series[id.series];
    let speedup = efficiency.times(team.processors);
    let label = label(efficiency.estimate(), tolerance);
    Cell {
        curve: Curve::new(series, &run.header.plan.teams[id.team]),
        size: id.size,
        bytes: series.bytes_at(id.size),
        seconds: team.seconds.value(),
        baseline_seconds: baseline.seconds.value(),
        baseline_processors: baseline.processors,
        rate: team.seconds.estimate().map(f64::recip),
        baseline_rate: baseline.seconds.estimate().map(f64::recip),
        speedup: speedup.estimate(),
        efficiency: efficiency.estimate(),
        label,
        slowdown: label == Label::Sublinear && speedup.estimate().is_below(baseline.processors),
        blocks: team.repetitions,
        details: crate::Details {
            log_estimates: Some(crate::compare::Measures {
                rate: team.seconds.invert(),
                baseline_rate: baseline.seconds.invert(),
                efficiency,
            }),
            ..Default::default()
        },
        ..Cell::default()
    }
}

fn leave_open(cell: &mut Cell, doubt: Doubt) {
    (cell.label, cell.slowdown, cell.doubt) = (Label::Unresolved, false, Some(doubt));
}

/// The cells whose p-values fail Benjamini and Hochberg's test. A table cannot be measured again,
/// and Holm's test would leave a whole superlinear region of three repetitions unresolved.
fn lucky(mut chances: Vec<(f64, CellId)>) -> impl Iterator<Item = CellId> {
    chances.sort_by(|a, b| a.0.total_cmp(&b.0));
    let step = FALSE_DISCOVERY_RATE / chances.len() as f64;
    let passed = (1..=chances.len()).rfind(|&rank| chances[rank - 1].0 <= step * rank as f64);
    chances.into_iter().skip(passed.unwrap_or(0)).map(|(_, id)| id)
}

#[cfg(test)]
mod tests {
    use record::{Header, Plan, Sample, Series, Team};

    use super::*;

    /// One series, with a serial program where the count is 0.
    fn table(rows: &[(u32, &[f64])], stated_scatter: Option<f64>) -> Vec<Cell> {
        cells(&build_run(rows, stated_scatter), 0.05)
    }

    fn build_run(rows: &[(u32, &[f64])], stated_scatter: Option<f64>) -> Run {
        let block = |(team, (count, times)): (usize, &(u32, &[f64]))| {
            let side = if *count == 0 { Side::Baseline } else { Side::Team };
            let samples = times.iter().map(|time| Sample::single(side, *time)).collect();
            Block { cell: CellId { series: 0, team, size: None }, samples, ..Block::default() }
        };
        let baseline_scatter = stated_scatter.iter().map(|scatter| (None, *scatter)).collect();
        let plan = Plan {
            series: vec![Series { baseline_scatter, ..Series::default() }],
            teams: rows.iter().map(|(count, _)| Team::of_threads(*count.max(&1))).collect(),
            ..Plan::default()
        };
        let blocks = rows.iter().enumerate().map(block).collect();
        Run { header: Header::new(plan), blocks }
    }

    /// Single timings at p = 1, 2, 4 and so on, with these efficiencies from p = 2.
    fn singles(efficiencies: &[f64], stated_scatter: Option<f64>) -> Vec<Cell> {
        let all = [1.0].iter().chain(efficiencies).zip(0..);
        let times: Vec<_> = all.map(|(e, power)| [1.0 / (e * 2_f64.powi(power))]).collect();
        let rows: Vec<_> = times.iter().zip(0..).map(|(t, power)| (1 << power, &t[..])).collect();
        table(&rows, stated_scatter)
    }

    #[track_caller]
    fn is_open(cell: &Cell, doubt: Doubt) {
        assert_eq!((cell.label, &cell.doubt), (Label::Unresolved, &Some(doubt)));
    }

    #[test]
    fn one_timing_a_little_above_the_line_is_no_result() {
        let lucky = Doubt::OneTiming { baseline: 1.0, team: 2.0 };
        is_open(&singles(&[1.08, 0.96, 0.93], None)[0], lucky.clone());
        is_open(&singles(&[1.5], None)[0], lucky);
        assert_eq!(singles(&[1.08, 0.96, 0.93], None)[2].label, Label::Sublinear);
    }

    #[test]
    fn single_timings_show_a_gain_that_stands_out_of_their_curve() {
        let label = |efficiencies: &[f64], at: usize| singles(efficiencies, None)[at].label;
        assert_eq!(label(&[1.0, 1.1, 1.25, 1.4, 1.5], 4), Label::Superlinear);
        assert_eq!(label(&[0.99, 0.98, 2.0, 2.0, 1.9], 2), Label::Superlinear);
        assert_eq!(label(&[0.99, 0.98, 2.0, 0.95, 0.9], 2), Label::Unresolved);
        assert_eq!(label(&[0.8, 1.3, 0.9, 1.4, 1.5], 4), Label::Unresolved);
    }

    #[test]
    fn last_printed_digit_is_part_of_the_interval() {
        let analyse_whole_seconds = |rows: &[(u32, &[f64])]| {
            let mut run = build_run(rows, None);
            run.blocks
                .iter_mut()
                .for_each(|block| block.resolutions[1] = 1.0 / block.samples[0].seconds);
            cells(&run, 0.05).remove(0)
        };
        // The true times are 9.5 s and 1.45 s.
        let repeated = analyse_whole_seconds(&[(1, &[9.0; 3]), (8, &[1.0; 3])]);
        assert!(repeated.efficiency.low.is_some_and(|low| low < 9.5 / 1.45 / 8.0));
        is_open(&repeated, Doubt::TooWide);
        is_open(&analyse_whole_seconds(&[(1, &[9.0]), (8, &[1.0])]), Doubt::TooWide);
        assert_eq!(analyse_whole_seconds(&[(1, &[9.0]), (8, &[5.0])]).label, Label::Sublinear);
    }

    #[test]
    fn a_slowdown_needs_its_whole_interval_below_the_baseline() {
        let on_eight = |times| table(&[(1, &[1.0, 1.01, 0.99]), (8, times)], None).pop().unwrap();
        let cells = [&[0.9, 1.05, 1.2][..], &[1.2, 1.21, 1.19], &[1.05]].map(on_eight);
        assert!(cells.iter().all(|c| c.label == Label::Sublinear && c.speedup.estimate < 1.0));
        assert_eq!(cells.map(|cell| cell.slowdown), [false, true, true]);
    }

    #[test]
    fn a_doubtful_baseline_makes_nothing_superlinear() {
        is_open(&singles(&[1.3; 8], None)[7], Doubt::OneBaselineTiming { baseline: 1.0 });
        assert_eq!(singles(&[1.3; 8], Some(0.01))[7].label, Label::Superlinear);
        is_open(&singles(&[1.3; 8], Some(0.4))[7], Doubt::BaselineScatters { share: 0.4 });
        is_open(&singles(&[0.9; 8], Some(1.2))[7], Doubt::BaselineScatters { share: 1.2 });
        let cells = table(&[(0, &[12.0, 12.01]), (1, &[10.0, 10.01]), (2, &[5.0, 5.01])], None);
        cells.iter().for_each(|cell| is_open(cell, Doubt::SlowBaseline));
    }
}
