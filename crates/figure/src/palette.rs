//! Colours that differ under the common kinds of colour blindness.

use plotters::style::RGBColor;

pub const INK: RGBColor = RGBColor(0x22, 0x26, 0x2b);
pub const MUTED: RGBColor = RGBColor(0x60, 0x67, 0x70);
pub const MARK: RGBColor = RGBColor(0x9a, 0xa0, 0xa8);
pub const GRID: RGBColor = RGBColor(0xe6, 0xe8, 0xeb);
pub const ALERT: RGBColor = RGBColor(0xb0, 0x3a, 0x00);

/// Okabe and Ito's palette, with wine in place of its yellow, which is faint on white.
const SERIES: [RGBColor; 8] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x56, 0xb4, 0xe9),
    RGBColor(0x33, 0x33, 0x33),
    RGBColor(0x88, 0x22, 0x55),
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Colour {
    /// The nth colour and marker. The first 40 pairs all differ.
    Series(usize),
    #[default]
    Grey,
    /// For shading what was found.
    Highlight,
}

impl Colour {
    pub fn rgb(self) -> RGBColor {
        match self {
            Self::Series(index) => SERIES[index % SERIES.len()],
            Self::Grey => MUTED,
            Self::Highlight => SERIES[4],
        }
    }
}

/// As plotters writes it in SVG.
pub fn hex(RGBColor(red, green, blue): RGBColor) -> String {
    format!("#{red:02X}{green:02X}{blue:02X}")
}

/// A heat map's colours, by the base 2 logarithm of the ratio. They darken away from 1, so that
/// their order shows in grey, and change hue above 4, where darkness alone would tell too little.
const HEAT: [(f64, [u8; 3]); 9] = [
    (-2.0, [20, 60, 120]),
    (-1.33, [60, 130, 190]),
    (-0.67, [150, 195, 225]),
    (0.0, [244, 244, 242]),
    (0.67, [250, 185, 100]),
    (1.33, [228, 118, 25]),
    (2.0, [195, 45, 40]),
    (3.0, [105, 20, 125]),
    (4.0, [25, 5, 45]),
];

/// The doublings of the ratio at which a heat map's colours end.
pub const HEAT_ENDS: (f64, f64) = (HEAT[0].0, HEAT[HEAT.len() - 1].0);

/// Blue below 1, nearly white at 1, then orange, red and purple; the same on every map.
pub fn heat(ratio: f64) -> RGBColor {
    let doublings = ratio.log2().clamp(HEAT_ENDS.0, HEAT_ENDS.1);
    let above = HEAT.partition_point(|stop| stop.0 < doublings).max(1);
    let ((from, low), (to, high)) = (HEAT[above - 1], HEAT[above]);
    let share = (doublings - from) / (to - from);
    let mix = |at: usize| (f64::from(low[at]) * (1.0 - share) + f64::from(high[at]) * share) as u8;
    RGBColor(mix(0), mix(1), mix(2))
}
