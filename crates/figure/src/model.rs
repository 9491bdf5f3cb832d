use record::Estimate;

use crate::palette::Colour;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Figure {
    pub title: String,
    /// A smaller line under the title.
    pub subtitle: String,
    /// A mark that must not be missed, such as that of a prediction.
    pub notice: Option<String>,
    pub x: Axis,
    pub y: Axis,
    /// Drawn in this order. Those with a name enter the legend, each name once.
    pub layers: Vec<Layer>,
}

impl Figure {
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), x, y, ..Self::default() }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Axis {
    pub label: String,
    pub scale: Scale,
    /// Where to put ticks, such as the thread counts; round numbers if empty.
    pub ticks: Vec<f64>,
    /// Values to show besides the data, such as 0.
    pub include: Vec<f64>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Scale {
    #[default]
    Linear,
    Log,
    /// Named places at 0, 1, 2 and so on.
    Categories(Vec<String>),
}

impl Axis {
    pub fn linear(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    pub fn log(label: impl Into<String>) -> Self {
        Self { scale: Scale::Log, ..Self::linear(label) }
    }

    pub fn categories(label: impl Into<String>, names: Vec<String>) -> Self {
        Self { scale: Scale::Categories(names), ..Self::linear(label) }
    }

    pub fn including(mut self, value: f64) -> Self {
        self.include.push(value);
        self
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Layer {
    Line(Line),
    /// A thin dotted line, such as S = p. It is cut off at the axes and does not widen them.
    Reference {
        name: String,
        colour: Colour,
        points: Vec<(f64, f64)>,
    },
    /// The same at one height, across the whole plot.
    Level {
        name: String,
        colour: Colour,
        y: f64,
    },
    /// A shaded range of x.
    Shade {
        name: String,
        colour: Colour,
        from: f64,
        to: f64,
    },
    /// A labelled vertical line; left out if it is off the axis.
    Mark {
        label: String,
        x: f64,
    },
    /// Tiles in rows of categories, coloured by their ratio to 1. `name` labels the colours.
    HeatMap {
        name: String,
        tiles: Vec<Tile>,
    },
    /// Stacked bars on an x axis of categories. Negative parts stack downwards.
    Bars {
        parts: Vec<(String, Colour)>,
        bars: Vec<Bar>,
    },
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Line {
    pub name: String,
    pub colour: Colour,
    pub style: Style,
    /// In order of x.
    pub points: Vec<Point>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Style {
    /// Markers joined by a line, with the intervals as a band.
    #[default]
    Measured,
    /// Markers alone, with the intervals as whiskers.
    Points,
    /// A line with its band and no markers, such as a law.
    Solid,
    /// The same, dashed: anything predicted.
    Dashed,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: Estimate,
    pub hollow: bool,
    /// Shown on hover; may have several lines.
    pub tip: String,
}

impl Point {
    pub fn new(x: f64, y: Estimate) -> Self {
        Self { x, y, ..Self::default() }
    }
}

impl Layer {
    pub fn line(
        name: impl Into<String>,
        colour: Colour,
        style: Style,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        Self::Line(Line { name: name.into(), colour, style, points: points.into_iter().collect() })
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tile {
    /// Its ends along x; `n - 0.5` and `n + 0.5` for the nth category.
    pub from: f64,
    pub to: f64,
    pub row: usize,
    /// `None` where nothing was measured, which is hatched.
    pub ratio: Option<f64>,
    /// Marked by a dot, so that it shows without colour.
    pub dotted: bool,
    pub tip: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Bar {
    pub column: usize,
    /// One for each part.
    pub values: Vec<f64>,
    pub tip: String,
}
