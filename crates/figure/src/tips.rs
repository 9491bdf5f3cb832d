//! The invisible SVG elements that carry a figure's tips.

use std::collections::HashMap;

use maud::{Html, html};
use record::text;

type Pixel = (i32, i32);

/// The tips that some figures have written so far, numbered in order. A cell is in several plots,
/// so a tip that comes again is written as `data-as="NUMBER"`, which keeps a page small.
#[derive(Default)]
pub struct WrittenTips(HashMap<String, usize>);

/// A marker is a circle and an area is a rectangle. Those of one line or row share a group, which
/// a page steps along.
#[derive(Default)]
pub struct Tips {
    groups: Vec<Vec<Html>>,
    open: Vec<Html>,
    pub written: WrittenTips,
}

impl Tips {
    pub fn after(written: WrittenTips) -> Self {
        Self { written, ..Self::default() }
    }

    pub fn marker(&mut self, (x, y): Pixel, radius: f64, tip: &str) {
        if let Some((earlier, title)) = self.content(tip) {
            self.open.push(html! { circle cx=(x) cy=(y) r=(radius) data-as=[earlier] { (title) } });
        }
    }

    pub fn area(&mut self, (x, y): Pixel, (right, bottom): Pixel, tip: &str) {
        if let Some((earlier, title)) = self.content(tip) {
            let (width, height) = (right - x, bottom - y);
            self.open.push(html! {
                rect x=(x) y=(y) width=(width) height=(height) data-as=[earlier] { (title) }
            });
        }
    }

    pub fn end_group(&mut self) {
        if !self.open.is_empty() {
            self.groups.push(std::mem::take(&mut self.open));
        }
    }

    pub fn svg(&self) -> Html {
        html! { g.tips fill-opacity="0" { @for group in &self.groups { g { @for tip in group { (tip) } } } } }
    }

    /// The number of the same tip if it was written earlier, or else its title.
    fn content(&mut self, tip: &str) -> Option<(Option<usize>, Html)> {
        if tip.is_empty() {
            return None;
        }
        let numbers = &mut self.written.0;
        if let Some(&number) = numbers.get(tip) {
            return Some((Some(number), html! {}));
        }
        numbers.insert(tip.to_owned(), numbers.len());
        let lines: Vec<String> = tip.lines().map(text::clean).collect();
        Some((None, html! { title { (lines.join("\n")) } }))
    }
}
