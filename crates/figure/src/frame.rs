use crate::{canvas::Spot, scale::Fitted};

/// The plotting area.
pub struct Frame<'a> {
    pub x: Fitted<'a>,
    pub y: Fitted<'a>,
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
}

impl Frame<'_> {
    pub fn spot(&self, x: f64, y: f64) -> Spot {
        self.at_shares((self.x.share(x), self.y.share(y)))
    }

    /// The nearest spot within the frame.
    pub fn clamped(&self, x: f64, y: f64) -> Spot {
        self.at_shares((self.x.share(x).clamp(0.0, 1.0), self.y.share(y).clamp(0.0, 1.0)))
    }

    pub fn at_shares(&self, (x, y): Spot) -> Spot {
        (self.left + x * (self.right - self.left), self.bottom - y * (self.bottom - self.top))
    }

    /// The pieces of a line that lie within the frame, by Liang and Barsky's method.
    pub fn clip(&self, points: impl Iterator<Item = (f64, f64)>) -> Vec<Vec<Spot>> {
        let shown = points.filter(|&(x, y)| self.x.shows(x) && self.y.shows(y));
        let shares: Vec<Spot> = shown.map(|(x, y)| (self.x.share(x), self.y.share(y))).collect();
        let (mut pieces, mut joined) = (Vec::<Vec<Spot>>::new(), false);
        for &[a, b] in shares.array_windows() {
            let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
            for (start, step) in [(a.0, b.0 - a.0), (a.1, b.1 - a.1)] {
                let (low, high) = ((-1e-9 - start) / step, (1.0 + 1e-9 - start) / step);
                (enter, leave) = (enter.max(low.min(high)), leave.min(low.max(high)));
            }
            let at = |t: f64| self.at_shares((a.0 + t * (b.0 - a.0), a.1 + t * (b.1 - a.1)));
            match pieces.last_mut() {
                _ if enter > leave => {}
                Some(piece) if joined => piece.push(at(leave)),
                _ => pieces.push(vec![at(enter), at(leave)]),
            }
            joined = enter <= leave && leave == 1.0;
        }
        pieces
    }
}
