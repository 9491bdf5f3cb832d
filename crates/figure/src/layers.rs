//! Draws each kind of layer within the frame.

use plotters::{prelude::DrawingBackend, style::Color};

use crate::{
    Bar, Colour, Layer, Line, Point, Style,
    canvas::{Canvas, DASHED, DOTTED, Spot},
    frame::Frame,
    heat_map,
};

pub const SHADE_OPACITY: f64 = 0.16;

/// The points that the axes must reach. NaN stands for a coordinate that does not matter.
pub fn extent(layer: &Layer) -> Vec<(f64, f64)> {
    match layer {
        Layer::Line(line) => line.points.iter().flat_map(reach).collect(),
        Layer::Bars { bars, .. } => bars
            .iter()
            .flat_map(stack)
            .flat_map(|(_, a, b)| [(f64::NAN, a), (f64::NAN, b)])
            .collect(),
        Layer::HeatMap { tiles, .. } => {
            tiles.iter().flat_map(|tile| [(tile.from, f64::NAN), (tile.to, f64::NAN)]).collect()
        }
        _ => Vec::new(),
    }
}

/// One very wide interval must not flatten the rest, so it may run off the plot.
fn reach(&Point { x, y, .. }: &Point) -> [(f64, f64); 3] {
    let (middle, slack) = (y.estimate, y.estimate.abs() / 2.0);
    let (low, high) = y.interval().unwrap_or((middle, middle));
    [(x, low.max(middle - slack)), (x, middle), (x, high.min(middle + slack))]
}

/// Each part's index, bottom and top.
fn stack(bar: &Bar) -> Vec<(usize, f64, f64)> {
    let (mut below, mut above) = (0.0, 0.0);
    let parts = bar.values.iter().enumerate().filter(|(_, value)| value.is_normal());
    let place = |(part, &value): (usize, &f64)| {
        let end: &mut f64 = if value < 0.0 { &mut below } else { &mut above };
        *end += value;
        (part, end.min(*end - value), end.max(*end - value))
    };
    parts.map(place).collect()
}

pub fn draw<B: DrawingBackend>(canvas: &mut Canvas<B>, frame: &Frame, layer: &Layer) {
    let dotted = |points: &[(f64, f64)], colour: Colour| {
        for piece in frame.clip(points.iter().copied()) {
            reference(canvas, &piece, colour);
        }
    };
    match layer {
        Layer::Line(data) => line(canvas, frame, data),
        Layer::Reference { colour, points, .. } => dotted(points, *colour),
        Layer::Level { colour, y, .. } => dotted(&[(frame.x.low, *y), (frame.x.high, *y)], *colour),
        Layer::Shade { colour, from, to, .. } => {
            let (from, to) = (frame.clamped(*from, frame.y.high), frame.clamped(*to, frame.y.low));
            canvas.rectangle(from, to, colour.rgb().mix(SHADE_OPACITY));
        }
        Layer::Mark { .. } => {}
        Layer::HeatMap { tiles, .. } => heat_map::draw(canvas, frame, tiles),
        Layer::Bars { parts, bars } => bars.iter().for_each(|data| bar(canvas, frame, parts, data)),
    }
    canvas.end_tip_group();
}

pub fn reference<B: DrawingBackend>(canvas: &Canvas<B>, spots: &[Spot], colour: Colour) {
    canvas.dashes(spots, colour.rgb(), DOTTED);
}

pub fn stroke<B: DrawingBackend>(canvas: &Canvas<B>, spots: &[Spot], line: &Line) {
    match line.style {
        Style::Points => {}
        Style::Dashed => canvas.dashes(spots, line.colour.rgb(), DASHED),
        Style::Measured | Style::Solid => canvas.line(spots, line.colour.rgb(), 1.6),
    }
}

fn line<B: DrawingBackend>(canvas: &mut Canvas<B>, frame: &Frame, line: &Line) {
    let shown = |point: &&Point| frame.x.shows(point.x) && frame.y.shows(point.y.estimate);
    let points: Vec<&Point> = line.points.iter().filter(shown).collect();
    let ends = |point: &&Point| {
        let (low, high) = point.y.interval().filter(|(low, high)| low <= high)?;
        frame.x.holds(point.x).then(|| [low, high].map(|y| frame.clamped(point.x, y)))
    };
    let intervals: Vec<Option<[Spot; 2]>> = points.iter().map(ends).collect();
    let banded = line.style != Style::Points;
    for run in intervals.chunk_by(|a, b| banded && a.is_some() && b.is_some()) {
        let (lows, highs) = (run.iter().flatten(), run.iter().flatten().rev());
        let outline: Vec<Spot> =
            lows.map(|ends| ends[0]).chain(highs.map(|ends| ends[1])).collect();
        match outline.len() {
            0 => {}
            2 => canvas.line(&outline, line.colour.rgb(), 1.2),
            _ => canvas.polygon(&outline, line.colour.rgb().mix(0.2)),
        }
    }
    for piece in frame.clip(points.iter().map(|point| (point.x, point.y.estimate))) {
        stroke(canvas, &piece, line);
    }
    for point in points.iter().filter(|p| frame.x.holds(p.x) && frame.y.holds(p.y.estimate)) {
        let (x, y) = frame.spot(point.x, point.y.estimate);
        if matches!(line.style, Style::Measured | Style::Points) {
            canvas.marker((x, y), line.colour, point.hollow);
        }
        canvas.marker_tip((x, y), &point.tip);
    }
}

fn bar<B: DrawingBackend>(
    canvas: &mut Canvas<B>,
    frame: &Frame,
    parts: &[(String, Colour)],
    bar: &Bar,
) {
    let column = bar.column as f64;
    let half = ((frame.x.high - frame.x.low) / 16.0).min(0.38);
    let corners =
        |low, high| (frame.clamped(column - half, high), frame.clamped(column + half, low));
    for (part, low, high) in stack(bar) {
        let (from, to) = corners(low, high);
        canvas.rectangle(from, to, parts[part].1.rgb().into());
    }
    let (from, to) = corners(frame.y.low, frame.y.high);
    canvas.area_tip(from, to, &bar.tip);
}
