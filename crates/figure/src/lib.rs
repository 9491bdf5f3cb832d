//! A figure as plain data, and its SVG and PNG. It does not know what is plotted.
//!
//! All text may be users' text. Values that an axis cannot show, such as NaN or zero on a log
//! axis, are left out.

mod canvas;
mod draw;
mod formats;
mod frame;
mod heat_map;
mod layers;
mod legend;
mod model;
mod palette;
mod scale;
mod tips;

pub use formats::SIGNATURE;
pub use model::*;
pub use palette::Colour;
pub use tips::WrittenTips;
