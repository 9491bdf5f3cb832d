//! Keeps a plot of many cells readable.

use std::collections::BTreeSet;

/// The most points of a line, or tiles of a row.
pub const MAX_POINTS: usize = 150;

/// About `limit` of the items, evenly spread, with the first, the last and those to `keep`.
pub(crate) fn spread<T: Copy>(items: &[T], limit: usize, keep: impl Fn(T) -> bool) -> Vec<T> {
    let last = items.len().saturating_sub(1);
    let chosen: BTreeSet<usize> = (0..limit).map(|step| step * last / (limit - 1)).collect();
    let kept = items.iter().enumerate().filter(|(at, item)| chosen.contains(at) || keep(**item));
    kept.map(|(_, item)| *item).collect()
}

/// Such as `7 of 64 teams`, if some are left out.
pub fn part(shown: usize, all: usize, nouns: &str) -> Option<String> {
    (shown < all).then(|| format!("{shown} of {all} {nouns}"))
}

/// A log axis where the values span a wide range.
pub fn is_wide(values: impl Iterator<Item = f64> + Clone, ratio: f64) -> bool {
    values.clone().fold(0.0, f64::max) > ratio * values.fold(f64::MAX, f64::min)
}
