//! The fit against the measurements, with the extrapolation shaded.

use analysis::Estimate;
use record::{Metric, Scaling};
use scaling::fit::{Basis, Fit, Fits, Forecast, SizeRow, SizeStudy};

use super::labels::{is_load, name, quantity};
use figure::{Axis, Colour, Figure, Layer, Point, Style};

use crate::text::{self, FileNames};

/// Fits and size studies that are plotted, at most; `--series` and `--size` pick others.
const MAX_PLOTTED: usize = 4;
/// A plot shows at most this many measurements.
const MAX_POINTS: usize = 1000;
/// And at most this many numbers of threads per rank.
const MAX_LINES: usize = 8;

/// Each figure with a safe stem for its file name.
pub fn figures(fits: &Fits) -> Vec<(String, Figure)> {
    let (mut names, mut figures) = (FileNames::default(), Vec::new());
    for fit in fits.fits.iter().filter(|fit| fit.best.is_some()).take(MAX_PLOTTED) {
        let stem = names.stem(&name(fit));
        figures.push((format!("{stem}_fit-speedup"), speedup(fit)));
        figures.push((format!("{stem}_fit-{}", quantity(fit)), time(fit)));
    }
    for study in fits.sizes.iter().filter(|study| study.rows.len() > 1).take(MAX_PLOTTED) {
        figures.push((format!("{}_sizes", names.stem(&study.series)), sizes(study)));
    }
    figures
}

fn speedup(fit: &Fit) -> Figure {
    let label = if fit.scaling == Scaling::Weak { "scaled speedup" } else { "speedup" };
    let mut figure = against_processors(fit, Axis::log(label), |at| at.speedup);
    let points = span(fit).map(|p| (p, p)).into();
    figure.layers.push(Layer::Reference { name: "S = p".into(), colour: Colour::Grey, points });
    figure
}

fn time(fit: &Fit) -> Figure {
    let axis = match fit.metric {
        Metric::Time => Axis::log("time (s)"),
        Metric::UnitlessTime => Axis::log("time"),
        Metric::Throughput => Axis::linear("throughput").including(0.0),
    };
    let mut figure = against_processors(fit, axis, |at| at.throughput.unwrap_or(at.seconds));
    let deadline = fit.decision.as_ref().and_then(|decision| decision.goal.deadline_seconds);
    let level = |y| Layer::Level { name: "deadline".into(), colour: Colour::Grey, y };
    figure.layers.extend(deadline.map(level));
    figure
}

/// The fewest measured processors, and the most that are forecast.
fn span(fit: &Fit) -> [f64; 2] {
    let first = fit.points[0].at.threads;
    [first, fit.curve.iter().map(|at| at.threads).fold(first, f64::max)]
}

fn against_processors(fit: &Fit, y: Axis, value: fn(&Forecast) -> Estimate) -> Figure {
    let ([first, last], max) = (span(fit), fit.points[fit.points.len() - 1].at.threads);
    let label = if is_load(fit) { "load" } else { fit.counted.name() };
    let x = Axis { ticks: processors_axis(first, last).ticks, ..Axis::log(label) };
    let mut figure = Figure::new(name(fit), x, y);
    let law = fit.best.unwrap_or_default();
    figure.subtitle = if fit.poor {
        format!("No law fits well; {law} comes nearest.")
    } else if fit.curve.iter().all(|at| at.seconds.interval().is_none()) {
        format!("Best law: {law}, with too little data for an interval.")
    } else if fit.basis == Basis::Trend {
        format!("The line follows the measured trend; the nearest law is {law}.")
    } else {
        format!("Best law: {law}. The band includes noise and the forecast error on real programs.")
    };
    let shade =
        Layer::Shade { name: "extrapolated".into(), colour: Colour::Grey, from: max, to: last };
    figure.layers.push(shade);

    let shown =
        || fit.points.iter().step_by(fit.points.len().div_ceil(MAX_POINTS)).map(|point| &point.at);
    let mut draw = |name: &str, colour, style, part: &mut dyn Iterator<Item = &Forecast>| {
        let points = part.map(|at| Point::new(at.threads, value(at)));
        figure.layers.push(Layer::line(name, Colour::Series(colour), style, points));
    };
    if fit.nested {
        let lines: Vec<_> = fit.curve.chunk_by(|a, b| a.split.threads == b.split.threads).collect();
        for (colour, line) in lines.iter().step_by(lines.len().div_ceil(MAX_LINES)).enumerate() {
            let threads = line[0].split.threads;
            let name = text::count(threads as usize, "thread") + " per rank";
            draw("", colour, Style::Solid, &mut line.iter());
            draw(
                &name,
                colour,
                Style::Points,
                &mut shown().filter(|at| at.split.threads == threads),
            );
        }
    } else {
        draw("measured", 1, Style::Points, &mut shown());
        let line = if fit.basis == Basis::Law { law } else { "interpolated" };
        draw(line, 0, Style::Solid, &mut fit.curve.iter().filter(|at| at.threads <= max));
        draw("forecast", 0, Style::Dashed, &mut fit.curve.iter().filter(|at| at.threads >= max));
    }
    let choice =
        fit.decision.iter().filter(|decision| decision.met).map(|decision| &decision.choice);
    figure.layers.extend(choice.map(|choice| Layer::Mark {
        label: format!("ask for {}", choice.cores),
        x: choice.forecast.threads,
    }));
    figure
}

/// A logarithmic axis with ticks at powers of two.
pub(crate) fn processors_axis(from: f64, to: f64) -> Axis {
    let (first, last) = (from.log2().ceil() as i32, to.log2().floor() as i32);
    let powers = (first..=last).step_by((last - first).max(0) as usize / 12 + 1);
    Axis { ticks: powers.map(|power| 2_f64.powi(power)).collect(), ..Axis::log("processors") }
}

fn sizes(study: &SizeStudy) -> Figure {
    let x = processors_axis(study.rows[0].threads, study.rows[study.rows.len() - 1].threads);
    let title = format!("{}: how the size must grow", text::shorten(&study.series, 60));
    let mut figure = Figure::new(title, x, Axis::log("size"));
    figure.subtitle = "Interpolated between the measured sizes.".to_owned();
    let mut draw = |name: String, size: fn(&SizeRow) -> Option<f64>| {
        let point = |row: &SizeRow| Some(Point::new(row.threads, Estimate::point(size(row)?)));
        let points: Vec<Point> = study.rows.iter().filter_map(point).collect();
        if !points.is_empty() {
            let colour = Colour::Series(figure.layers.len());
            figure.layers.push(Layer::line(name, colour, Style::Measured, points));
        }
    };
    draw(format!("efficiency {}", text::percent(study.efficiency)), |row| row.isoefficiency_size);
    draw("iso-time".to_owned(), |row| row.iso_time_size);
    draw("iso-memory".to_owned(), |row| Some(row.iso_memory_size));
    figure
}
