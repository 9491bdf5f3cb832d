//! Drawing in points on either of plotters' backends, which take whole pixels only.

use std::sync::Once;

use plotters::{
    coord::Shift,
    element::DashedPathElement,
    prelude::*,
    style::{
        RGBAColor, register_font,
        text_anchor::{HPos, Pos, VPos},
    },
};

use crate::{
    palette::{Colour, INK},
    tips::Tips,
};
use record::text;

pub type Spot = (f64, f64);

pub const WIDTH: f64 = 720.0;
pub const HEIGHT: f64 = 460.0;
pub const MARGIN: f64 = 14.0;
pub const SMALL: Pen = Pen::new(14.0, INK);
pub const SVG_ZOOM: f64 = 5.0;
/// The name of the embedded font, and the list that an SVG viewer picks from.
pub const FAMILY: &str = "DejaVu Sans,Verdana,sans-serif";
pub const IN_MEMORY: &str = "drawing to memory with an embedded font cannot fail";

#[derive(Clone, Copy)]
pub struct Dash {
    width: f64,
    pub on: f64,
    pub off: f64,
    /// Plotters would write an SVG element for every dash. So the line is drawn whole with this
    /// opacity, which the SVG writer then swaps for a dash array.
    pub tag: f64,
}

pub const DASHED: Dash = Dash { width: 1.3, on: 7.0, off: 4.0, tag: 0.99 };
pub const DOTTED: Dash = Dash { width: 1.0, on: 2.0, off: 3.6, tag: 0.98 };

#[derive(Clone, Copy)]
pub struct Pen {
    pub size: f64,
    pub colour: RGBColor,
    pub anchor: HPos,
    pub upright: bool,
}

impl Pen {
    pub const fn new(size: f64, colour: RGBColor) -> Self {
        Self { size, colour, anchor: HPos::Left, upright: false }
    }

    pub const fn anchored(self, anchor: HPos) -> Self {
        Self { anchor, ..self }
    }

    fn font(&self, zoom: f64) -> FontDesc<'static> {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            let font = register_font(FAMILY, FontStyle::Normal, dejavu::sans::regular());
            assert!(font.is_ok(), "{IN_MEMORY}");
        });
        FontDesc::new(FontFamily::Name(FAMILY), self.size * zoom, FontStyle::Normal)
    }

    pub fn width(&self, text: &str) -> f64 {
        f64::from(self.font(1.0).box_size(text).expect(IN_MEMORY).0)
    }

    /// Cleaned text, shortened until it fits.
    pub fn fit(&self, text: &str, room: f64) -> String {
        let mut text = text::shorten(text, 200);
        while self.width(&text) > room && text.chars().count() > 1 {
            text = text::shorten(&text, text.chars().count() * 15 / 16);
        }
        text
    }
}

pub struct Canvas<B: DrawingBackend> {
    pub area: DrawingArea<B, Shift>,
    pub zoom: f64,
    /// Present if tips are wanted.
    pub tips: Option<Tips>,
}

impl<B: DrawingBackend> Canvas<B> {
    fn is_svg(&self) -> bool {
        self.zoom == SVG_ZOOM
    }

    fn pixel(&self, (x, y): Spot) -> (i32, i32) {
        ((x * self.zoom).round() as i32, (y * self.zoom).round() as i32)
    }

    fn path(&self, spots: &[Spot]) -> Vec<(i32, i32)> {
        let mut pixels: Vec<_> = spots.iter().map(|&spot| self.pixel(spot)).collect();
        pixels.dedup();
        pixels
    }

    fn stroke(&self, colour: RGBColor, width: f64) -> ShapeStyle {
        colour.stroke_width((width * self.zoom).round().max(1.0) as u32)
    }

    pub fn line(&self, spots: &[Spot], colour: RGBColor, width: f64) {
        let line = PathElement::new(self.path(spots), self.stroke(colour, width));
        self.area.draw(&line).expect(IN_MEMORY);
    }

    pub fn dashes(&self, spots: &[Spot], colour: RGBColor, dash: Dash) {
        let (path, style) = (self.path(spots), self.stroke(colour, dash.width));
        let drawn = match self.is_svg() {
            true => {
                let color = colour.mix(dash.tag);
                self.area.draw(&PathElement::new(path, ShapeStyle { color, ..style }))
            }
            false => {
                let (on, off) = self.pixel((dash.on, dash.off));
                self.area.draw(&DashedPathElement::new(path, on, off, style))
            }
        };
        drawn.expect(IN_MEMORY);
    }

    pub fn polygon(&self, spots: &[Spot], colour: RGBAColor) {
        self.area.draw(&Polygon::new(self.path(spots), colour)).expect(IN_MEMORY);
    }

    pub fn rectangle(&self, from: Spot, to: Spot, colour: RGBAColor) {
        let rectangle = Rectangle::new([self.pixel(from), self.pixel(to)], colour.filled());
        self.area.draw(&rectangle).expect(IN_MEMORY);
    }

    pub fn disc(&self, centre: Spot, radius: f64, colour: RGBColor) {
        let circle = Circle::new(self.pixel(centre), radius * self.zoom, colour.filled());
        self.area.draw(&circle).expect(IN_MEMORY);
    }

    /// Each colour has its own shape, so that lines can be told apart in grey.
    pub fn marker(&self, (x, y): Spot, colour: Colour, hollow: bool) {
        const SHAPES: [&[Spot]; 4] = [
            &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
            &[(0.0, -1.4), (1.25, 0.8), (-1.25, 0.8)],
            &[(0.0, -1.3), (1.3, 0.0), (0.0, 1.3), (-1.3, 0.0)],
            &[(0.0, 1.4), (1.25, -0.8), (-1.25, -0.8)],
        ];
        let shape = match colour {
            Colour::Series(index) => (index % 5).checked_sub(1).map(|index| SHAPES[index]),
            _ => None,
        };
        let fill = |radius: f64, colour: RGBColor| match shape {
            None => self.disc((x, y), radius, colour),
            Some(corners) => {
                let corners = corners.iter().map(|(dx, dy)| (x + dx * radius, y + dy * radius));
                self.polygon(&corners.collect::<Vec<_>>(), colour.into());
            }
        };
        fill(3.3, colour.rgb());
        if hollow {
            fill(2.0, WHITE);
        }
    }

    /// `spot` is level with the middle of the text, which must be clean.
    pub fn text(&self, text: &str, spot: Spot, pen: Pen) {
        let turn = if pen.upright { FontTransform::Rotate270 } else { FontTransform::None };
        let style = pen.font(self.zoom).transform(turn).color(&pen.colour);
        let style = style.pos(Pos::new(pen.anchor, VPos::Center));
        // Plotters' own rasteriser sets text higher than an SVG viewer does.
        let drop = if self.is_svg() { 0.0 } else { 0.19 * pen.size };
        let spot = if pen.upright { (spot.0 + drop, spot.1) } else { (spot.0, spot.1 + drop) };
        self.area.draw_text(text, &style, self.pixel(spot)).expect(IN_MEMORY);
    }

    pub fn area_tip(&mut self, from: Spot, to: Spot, tip: &str) {
        let (from, to) = (self.pixel(from), self.pixel(to));
        if let Some(tips) = &mut self.tips {
            tips.area(from, to, tip);
        }
    }

    pub fn marker_tip(&mut self, centre: Spot, tip: &str) {
        let (centre, radius) = (self.pixel(centre), 6.0 * self.zoom);
        if let Some(tips) = &mut self.tips {
            tips.marker(centre, radius, tip);
        }
    }

    pub fn end_tip_group(&mut self) {
        if let Some(tips) = &mut self.tips {
            tips.end_group();
        }
    }
}
