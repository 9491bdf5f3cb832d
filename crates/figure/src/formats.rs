//! A figure as SVG and as PNG.

use maud::html;
use plotters::prelude::*;
use record::text;

use crate::{
    Figure,
    canvas::{Canvas, DASHED, DOTTED, Dash, FAMILY, HEIGHT, IN_MEMORY, SVG_ZOOM, WIDTH},
    draw,
    palette::{INK, hex},
    tips::{Tips, WrittenTips},
};

const PNG_ZOOM: f64 = 2.5;
/// Stands in every file.
pub const SIGNATURE: &str = "drawn by superlin";

impl Figure {
    pub fn svg(&self) -> String {
        svg(self, None)
    }

    /// For a page: hovering over a point, tile or bar shows its `tip`.
    pub fn svg_with_tips(&self, written: &mut WrittenTips) -> String {
        svg(self, Some(written))
    }

    pub fn png(&self) -> Vec<u8> {
        png(self)
    }
}

fn svg(figure: &Figure, mut written: Option<&mut WrittenTips>) -> String {
    let mut drawn = String::new();
    let (width, height) = pixels(SVG_ZOOM);
    let backend = SVGBackend::with_string(&mut drawn, (width, height));
    let tips = written.as_deref_mut().map(|written| Tips::after(std::mem::take(written)));
    let tips = paint(figure, backend, SVG_ZOOM, tips);
    // Plotters' own root would show the figure at its zoomed size.
    let body = drawn.split_once('\n').map_or("", |(_, body)| body.trim_end_matches("</svg>\n"));
    // Users' text has its quotes escaped, so it cannot match an attribute.
    let (family, ink) = (format!(r#" font-family="{FAMILY}""#), hex(INK));
    let inherited = [
        r#" opacity="1""#,
        r#" stroke="none""#,
        r#" stroke-width="1""#,
        r#" text-anchor="middle""#,
        &format!(r#" fill="{ink}""#),
        &family,
    ];
    let mut body = inherited.iter().fold(body.to_owned(), |body, text| body.replace(text, ""));
    for Dash { on, off, tag, .. } in [DASHED, DOTTED] {
        let array = format!(r#" stroke-dasharray="{} {}""#, on * SVG_ZOOM, off * SVG_ZOOM);
        body = body.replace(&format!(r#" opacity="{tag}""#), &array);
    }
    let root = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(WIDTH) height=(HEIGHT)
            viewBox={ "0 0 " (width) " " (height) } stroke-linejoin="round" font-family=(FAMILY)
            text-anchor="middle" fill=(ink)
            role="img" aria-label=(text::clean(&figure.title)) {
            metadata { (SIGNATURE) }
            (maud::Html::from_already_escaped(body))
            @if let Some(tips) = &tips { (tips.svg()) }
        }
    };
    if let Some((written, tips)) = written.zip(tips) {
        *written = tips.written;
    }
    root.into_string()
}

fn png(figure: &Figure) -> Vec<u8> {
    let (width, height) = pixels(PNG_ZOOM);
    let mut rgb = vec![0; (width * height * 3) as usize];
    paint(figure, BitMapBackend::with_buffer(&mut rgb, (width, height)), PNG_ZOOM, None);
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.add_text_chunk("Comment".into(), SIGNATURE.into()).expect(IN_MEMORY);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(&rgb));
    written.expect(IN_MEMORY);
    file
}

fn pixels(zoom: f64) -> (u32, u32) {
    ((WIDTH * zoom) as u32, (HEIGHT * zoom) as u32)
}

fn paint(
    figure: &Figure,
    backend: impl DrawingBackend,
    zoom: f64,
    tips: Option<Tips>,
) -> Option<Tips> {
    let mut canvas = Canvas { area: backend.into_drawing_area(), zoom, tips };
    canvas.area.fill(&WHITE).expect(IN_MEMORY);
    draw::figure(&mut canvas, figure);
    canvas.area.present().expect(IN_MEMORY);
    canvas.tips
}
