//! What a command has to say, built once and written for the terminal or as a page.

mod page;
mod parts;
mod terminal;

pub use parts::{Document, Finding, Part, Section};
