//! The legend, which stands under the plot so that it never hides data.

use std::collections::HashSet;

use plotters::{
    prelude::DrawingBackend,
    style::{Color, RGBAColor, text_anchor::HPos},
};

use crate::{
    Colour, Figure, Layer, Line, Style,
    canvas::{Canvas, HEIGHT, MARGIN, SMALL, WIDTH},
    heat_map, layers,
    palette::{HEAT_ENDS, heat},
};

const ROW: f64 = 18.0;
const MAX_ROWS: usize = 5;
const KEY: f64 = 24.0;

enum Key<'a> {
    Line(&'a Line),
    Dotted(Colour),
    Patch(RGBAColor),
}

/// Its offset in the row, its name and its key.
type Entry<'a> = (f64, String, Key<'a>);

fn entries(layer: &Layer) -> Vec<(&String, Key<'_>)> {
    match layer {
        Layer::Line(line) => vec![(&line.name, Key::Line(line))],
        Layer::Reference { name, colour, .. } | Layer::Level { name, colour, .. } => {
            vec![(name, Key::Dotted(*colour))]
        }
        Layer::Shade { name, colour, .. } => {
            vec![(name, Key::Patch(colour.rgb().mix(layers::SHADE_OPACITY * 1.5)))]
        }
        Layer::Bars { parts, .. } => {
            parts.iter().map(|(name, colour)| (name, Key::Patch(colour.rgb().into()))).collect()
        }
        Layer::Mark { .. } | Layer::HeatMap { .. } => Vec::new(),
    }
}

/// Draws the legend at the foot of the figure, and gives the height at which it starts.
pub fn draw<B: DrawingBackend>(canvas: &Canvas<B>, figure: &Figure) -> f64 {
    if let Some(Layer::HeatMap { name, tiles }) = figure.layers.first() {
        return colour_bar(canvas, name, tiles.iter().any(|tile| tile.ratio.is_none()));
    }
    let mut seen = HashSet::new();
    let named = figure.layers.iter().flat_map(entries).filter(|(name, _)| !name.is_empty());
    let mut rows: Vec<(f64, Vec<Entry>)> = Vec::new();
    for (name, key) in named.filter(|(name, _)| seen.insert(*name)) {
        let name = SMALL.fit(name, 310.0);
        let width = KEY + SMALL.width(&name) + 20.0;
        match rows.last_mut() {
            Some((end, row)) if *end + width <= WIDTH - MARGIN => {
                row.push((*end, name, key));
                *end += width;
            }
            _ => rows.push((width, vec![(0.0, name, key)])),
        }
    }
    let top = HEIGHT - 6.0 - ROW * rows.len().min(MAX_ROWS) as f64;
    let middle = |row: usize| top + ROW * (row as f64 + 0.5);
    if rows.len() > MAX_ROWS {
        let more: usize = rows.drain(MAX_ROWS - 1..).map(|(_, row)| row.len()).sum();
        let spot = (WIDTH / 2.0, middle(MAX_ROWS - 1));
        canvas.text(&format!("and {more} more"), spot, SMALL.anchored(HPos::Center));
    }
    for (index, (width, row)) in rows.into_iter().enumerate() {
        for (offset, name, key) in row {
            let (x, y) = ((WIDTH - width) / 2.0 + 8.0 + offset, middle(index));
            let ends = [(x, y), (x + KEY, y)];
            match key {
                Key::Line(line) => {
                    layers::stroke(canvas, &ends, line);
                    if matches!(line.style, Style::Measured | Style::Points) {
                        canvas.marker((x + KEY / 2.0, y), line.colour, false);
                    }
                }
                Key::Dotted(colour) => layers::reference(canvas, &ends, colour),
                Key::Patch(fill) => canvas.rectangle((x + 6.0, y - 6.0), (x + KEY, y + 6.0), fill),
            }
            canvas.text(&name, (x + KEY + 5.0, y), SMALL);
        }
    }
    top
}

fn colour_bar<B: DrawingBackend>(canvas: &Canvas<B>, name: &str, hatched: bool) -> f64 {
    const STEPS: i32 = 36;
    let (top, left, width, (low, high)) = (HEIGHT - 36.0, 260.0, 290.0, HEAT_ENDS);
    let x = |doublings: f64| left + width * (doublings - low) / (high - low);
    for step in 0..=STEPS {
        let at = |shift: f64| low + (high - low) * (f64::from(step) + shift) / f64::from(STEPS);
        let fill = heat(at(0.0).exp2()).into();
        canvas.rectangle((x(at(-0.5)), top + 2.0), (x(at(0.6)), top + 14.0), fill);
    }
    for doublings in (low as i32..=high as i32).map(f64::from) {
        let bound = [(low, "≤"), (high, "≥")].into_iter().find(|end| end.0 == doublings);
        let label = format!("{}{}", bound.map_or("", |end| end.1), doublings.exp2());
        canvas.text(&label, (x(doublings), top + 24.0), SMALL.anchored(HPos::Center));
    }
    let room = left - 14.0;
    canvas.text(&SMALL.fit(name, room - MARGIN), (room, top + 8.0), SMALL.anchored(HPos::Right));
    if hatched {
        let key = left + width + 26.0;
        heat_map::hatch(canvas, (key, top + 1.0), (key + KEY, top + 15.0));
        canvas.text("not measured", (key + KEY + 5.0, top + 8.0), SMALL);
    }
    top
}
