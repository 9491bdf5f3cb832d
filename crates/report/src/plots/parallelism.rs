//! A program's working threads over time. Without samples, spinning ones cannot be left out.

use analysis::{Estimate, program::Usage};

use super::{panel::Panel, thinning::spread};
use figure::{Axis, Colour, Figure, Layer, Point, Style};

use crate::text;

const MAX_TEAMS: usize = 5;

/// The baseline and a few teams, at the size that the summary tells of.
pub(super) fn figure(panel: &Panel) -> Option<Figure> {
    let focus = panel.series.focus()?;
    let cells: Vec<_> = panel.cells().filter(|cell| cell.size == focus.size).collect();
    let teams = spread(&cells, MAX_TEAMS, |_| false).into_iter().enumerate();
    let teams = teams.filter_map(|(index, cell)| {
        let team = panel.team(panel.series.curve_of(cell));
        line(&team, Colour::Series(index), &cell.details.program.as_ref()?.team)
    });
    let baseline = line("baseline", Colour::Grey, &focus.details.program.as_ref()?.baseline);
    let layers: Vec<Layer> = baseline.into_iter().chain(teams).collect();
    let x = Axis::linear("time since the start (s)").including(0.0);
    let is_sampled = !focus.details.program.as_ref()?.team.working.is_empty();
    let y = Axis::linear(if is_sampled {
        "threads at work, not spinning"
    } else {
        "runnable threads, spinning ones too"
    })
    .including(0.0);
    let remarks = [focus.size.map(|size| format!("N = {size}")), Some("untimed executions".into())];
    let figure = panel.figure("parallelism profile", x, y, &remarks);
    (!layers.is_empty()).then_some(Figure { layers, ..figure })
}

fn line(team: &str, colour: Colour, usage: &Usage) -> Option<Layer> {
    let first = usage.profile.as_ref()?;
    let (steps, seconds) = if usage.working.is_empty() {
        (&first.runnable, first.seconds)
    } else {
        (&usage.working, usage.wall_seconds)
    };
    steps.first()?;
    let width = seconds / steps.len() as f64;
    let points = steps.iter().enumerate().flat_map(|(step, &threads)| {
        [step, step + 1].map(|edge| Point::new(edge as f64 * width, Estimate::point(threads)))
    });
    let name =
        format!("{team}, mean {}", text::number(analysis::stats::mean(steps.iter().copied())));
    Some(Layer::line(name, colour, Style::Solid, points))
}
