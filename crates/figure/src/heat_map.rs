//! Draws a heat map's tiles and their numbers.

use plotters::{
    prelude::DrawingBackend,
    style::{RGBColor, WHITE, text_anchor::HPos},
};

use crate::{
    Tile,
    canvas::{Canvas, Pen, Spot},
    frame::Frame,
    palette::{INK, MARK, heat},
};

const DIGITS: Pen = Pen::new(11.5, INK).anchored(HPos::Center);
/// The room that a dot takes beside a number.
const DOT: f64 = 8.0;

pub fn draw<B: DrawingBackend>(canvas: &mut Canvas<B>, frame: &Frame, tiles: &[Tile]) {
    for row in tiles.chunk_by(|a, b| a.row == b.row) {
        let mut patches = Vec::new();
        for tile in row {
            let level = tile.row as f64;
            let from = frame.clamped(tile.from, level + 0.5);
            let to = frame.clamped(tile.to, level - 0.5);
            let size = (to.0 - from.0, to.1 - from.1);
            let centre = (from.0 + size.0 / 2.0, from.1 + size.1 / 2.0);
            let gap = if size.0.min(size.1) > 6.0 { 1.2 } else { 0.0 };
            let (near, far) = corners(centre, (size.0 - gap, size.1 - gap));
            match tile.ratio {
                None => hatch(canvas, near, far),
                Some(ratio) if ratio.is_finite() && ratio > 0.0 => {
                    canvas.rectangle(near, far, heat(ratio).into());
                    patches.push(Patch { centre, size, ratio, dotted: tile.dotted });
                }
                Some(_) => continue,
            }
            canvas.area_tip(from, to, &tile.tip);
        }
        canvas.end_tip_group();
        annotate(canvas, patches);
    }
}

/// Diagonal lines, which no colour of the scale can be taken for.
pub fn hatch<B: DrawingBackend>(canvas: &Canvas<B>, from: Spot, to: Spot) {
    const STEP: f64 = 7.0;
    // Along each line x + y is a multiple of the step, so that neighbours' lines join.
    let steps = ((from.0 + from.1) / STEP).ceil() as i32..=((to.0 + to.1) / STEP) as i32;
    for sum in steps.map(|step| f64::from(step) * STEP) {
        let ends = [(sum - to.1).max(from.0), (sum - from.1).min(to.0)];
        canvas.line(&ends.map(|x| (x, sum - x)), MARK, 0.8);
    }
}

fn corners((x, y): Spot, (width, height): Spot) -> (Spot, Spot) {
    ((x - width / 2.0, y - height / 2.0), (x + width / 2.0, y + height / 2.0))
}

/// A measured tile in its place.
struct Patch {
    centre: Spot,
    size: Spot,
    ratio: f64,
    dotted: bool,
}

/// One way to set a number with its dot. The offsets are from the tile's centre.
#[derive(Clone, Copy)]
struct Setting {
    size: Spot,
    digits: Spot,
    dot: Spot,
    upright: bool,
}

/// Numbers a row, the greatest ratio first. Sizes lie closest around a peak, so its tile is often
/// narrower than its number, which then covers the edges of its neighbours.
fn annotate<B: DrawingBackend>(canvas: &Canvas<B>, mut row: Vec<Patch>) {
    row.sort_by(|a, b| b.ratio.total_cmp(&a.ratio));
    // The middle and the half width of each number so far.
    let mut taken: Vec<(f64, f64)> = Vec::new();
    for (rank, patch) in row.iter().enumerate() {
        let (x, y) = patch.centre;
        let digits = format!("{:.*}", if patch.ratio < 9.995 { 2 } else { 1 }, patch.ratio);
        let setting = patch.setting(DIGITS.width(&digits));
        let is_free = |half: f64| taken.iter().all(|other| (other.0 - x).abs() >= other.1 + half);
        let (half, fits) = (setting.size.0 / 2.0, setting.size.0 <= patch.size.0);
        let may_cover = rank == 0 || (patch.dotted && setting.upright);
        if (fits || may_cover) && is_free(half) {
            taken.push((x, half));
            if !fits {
                let (from, to) = corners(patch.centre, setting.size);
                canvas.rectangle(from, to, heat(patch.ratio).into());
            }
            let pen = Pen { colour: patch.ink(), upright: setting.upright, ..DIGITS };
            canvas.text(&digits, (x + setting.digits.0, y + setting.digits.1), pen);
            patch.dot(canvas, setting.dot);
        } else if is_free(0.0) {
            patch.dot(canvas, if setting.upright { setting.dot } else { (0.0, 0.0) });
        }
    }
}

impl Patch {
    /// The first that fits, or else the narrowest that the row is high enough for.
    fn setting(&self, length: f64) -> Setting {
        let shift = if self.dotted { DOT / 2.0 } else { 0.0 };
        let (long, end) = (length + 2.0 * shift + 2.0, -length / 2.0 - 1.0);
        let level = |size, digits, dot| Setting { size, digits, dot, upright: false };
        let stacked = level((length + 3.0, 22.0), (0.0, shift), (0.0, -6.0));
        let inline = level((long, 11.0), (shift, 0.0), (end, 0.0));
        let upright = Setting { upright: true, ..level((10.0, long), (0.0, shift), (0.0, end)) };
        let high_enough = [stacked, upright].into_iter().filter(|way| way.size.1 <= self.size.1);
        let fitting = high_enough.clone().find(|way| way.size.0 <= self.size.0);
        fitting.or(high_enough.clone().next_back()).unwrap_or(inline)
    }

    fn ink(&self) -> RGBColor {
        if (0.42..2.9).contains(&self.ratio) { INK } else { WHITE }
    }

    fn dot<B: DrawingBackend>(&self, canvas: &Canvas<B>, offset: Spot) {
        if self.dotted {
            let radius = (self.size.0.min(self.size.1) / 4.0).min(2.2);
            canvas.disc((self.centre.0 + offset.0, self.centre.1 + offset.1), radius, self.ink());
        }
    }
}
