//! Lays a figure out: the titles, the legend, and the axes around what is left.

use plotters::{prelude::DrawingBackend, style::text_anchor::HPos};

use crate::{
    Figure, Layer,
    canvas::{Canvas, HEIGHT, MARGIN, Pen, SMALL, WIDTH},
    frame::Frame,
    layers, legend,
    palette::{ALERT, GRID, INK, MARK, MUTED},
    scale::Fitted,
};

const AXIS_LABEL: Pen = Pen::new(15.5, INK).anchored(HPos::Center);

pub fn figure<B: DrawingBackend>(canvas: &mut Canvas<B>, figure: &Figure) {
    let extent: Vec<(f64, f64)> = figure.layers.iter().flat_map(layers::extent).collect();
    let x = Fitted::new(&figure.x, extent.iter().map(|point| point.0));
    let y = Fitted::new(&figure.y, extent.iter().map(|point| point.1));
    let widest = y.ticks().iter().map(|(_, label)| SMALL.width(label)).fold(20.0, f64::max);
    let (left, right) = (MARGIN + 28.0 + widest.min(220.0), WIDTH - MARGIN - 8.0);
    let top = titles(canvas, figure);
    let bottom = legend::draw(canvas, figure) - 48.0;
    let mut frame = Frame { x, y, left, right, top, bottom };

    let marks = place_marks(&frame, figure);
    frame.top += 15.0 * marks.iter().map(|mark| mark.row + 1).max().unwrap_or(0) as f64;
    axes(canvas, &frame, figure);
    for Placed { label, x, row } in marks {
        let (pen, y) = (Pen::new(13.0, MUTED), frame.top - 11.0 - 15.0 * row as f64);
        canvas.line(&[(x, frame.top - 4.0), (x, frame.bottom)], MARK, 0.8);
        let half = pen.width(&label) / 2.0;
        canvas.text(&label, (x.min(WIDTH - 2.0 - half), y), pen.anchored(HPos::Center));
    }
    for layer in &figure.layers {
        layers::draw(canvas, &frame, layer);
    }
    let Frame { top, .. } = frame;
    canvas.line(&[(left, top), (left, bottom)], INK, 0.8);
    canvas.line(&[(left, bottom), (right, bottom)], INK, 0.8);
}

/// Gives the height that they take.
fn titles<B: DrawingBackend>(canvas: &Canvas<B>, figure: &Figure) -> f64 {
    let lines = [
        (figure.title.as_str(), Pen::new(18.0, INK)),
        (figure.subtitle.as_str(), Pen::new(13.5, MUTED)),
        (figure.notice.as_deref().unwrap_or(""), Pen::new(14.5, ALERT)),
    ];
    let mut y = 8.0;
    for (text, pen) in lines.into_iter().filter(|(text, _)| !text.is_empty()) {
        canvas.text(&pen.fit(text, WIDTH - 2.0 * MARGIN), (MARGIN, y + pen.size * 0.6), pen);
        y += pen.size + 4.0;
    }
    y + 8.0
}

struct Placed {
    label: String,
    x: f64,
    row: usize,
}

/// Puts each mark's label in the lowest of three rows that has room, or else drops the mark.
fn place_marks(frame: &Frame, figure: &Figure) -> Vec<Placed> {
    let marks = figure.layers.iter().filter_map(|layer| match layer {
        Layer::Mark { label, x } if frame.x.holds(*x) => Some((frame.spot(*x, 1.0).0, label)),
        _ => None,
    });
    let mut marks: Vec<_> = marks.collect();
    marks.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut ends = [f64::MIN; 3];
    let place = |(x, label): (f64, &String)| {
        let label = SMALL.fit(label, 160.0);
        let half = SMALL.width(&label) / 2.0 + 1.0;
        let row = ends.iter().position(|&end| end < x - half)?;
        ends[row] = x + half;
        Some(Placed { label, x, row })
    };
    marks.into_iter().filter_map(place).collect()
}

fn axes<B: DrawingBackend>(canvas: &Canvas<B>, frame: &Frame, figure: &Figure) {
    let &Frame { left, right, top, bottom, .. } = frame;
    let mut end = f64::MIN;
    for (share, label) in frame.x.ticks() {
        let (x, half) = (frame.at_shares((share, 0.0)).0, SMALL.width(&label) / 2.0);
        if x - half > end && x + half < WIDTH {
            end = x + half + 9.0;
            if frame.x.has_grid() {
                canvas.line(&[(x, top), (x, bottom)], GRID, 0.6);
            }
            canvas.line(&[(x, bottom), (x, bottom + 4.0)], INK, 0.8);
            canvas.text(&label, (x, bottom + 14.0), SMALL.anchored(HPos::Center));
        }
    }
    let mut end = f64::MAX;
    for (share, label) in frame.y.ticks() {
        let y = frame.at_shares((0.0, share)).1;
        if y < end {
            end = y - 13.0;
            if frame.y.has_grid() {
                canvas.line(&[(left, y), (right, y)], GRID, 0.6);
            }
            canvas.line(&[(left - 4.0, y), (left, y)], INK, 0.8);
            canvas.text(&label, (left - 7.0, y), SMALL.anchored(HPos::Right));
        }
    }
    let label = AXIS_LABEL.fit(&figure.x.label, right - left);
    canvas.text(&label, ((left + right) / 2.0, bottom + 34.0), AXIS_LABEL);
    let (label, middle) = (AXIS_LABEL.fit(&figure.y.label, HEIGHT * 0.75), (top + bottom) / 2.0);
    canvas.text(&label, (MARGIN + 6.0, middle), Pen { upright: true, ..AXIS_LABEL });
}
