//! What the sizes and times of a series say about its scaling.

use record::Scaling;

use crate::timings::{Key, Timings};

/// Room for the rounding of a grid's sides.
const PROPORTION_TOLERANCE: f64 = 1.1;
/// A time below this share of the first one has fallen, as it would not under weak scaling.
const DECREASE_THRESHOLD: f64 = 0.85;

pub enum SizePattern {
    /// Size to this power is proportional to the processors within each group of cells.
    Proportional { power: i32, groups: Vec<Vec<Key>> },
    /// Some size was run on several processor counts.
    Repeated,
    /// Every processor count has its own size, by no rule that is known.
    Changing,
}

pub fn detect(timings: &Timings, expected: Option<Scaling>) -> SizePattern {
    let curves = timings.curves();
    let has_own_baselines = curves.iter().all(|curve| timings.serial.contains_key(&curve[0].0));
    let repeated =
        curves.iter().any(|curve| curve.iter().any(|key| key.1.count() != curve[0].1.count()));
    if curves.len() == 1
        || (has_own_baselines && expected != Some(Scaling::Weak))
        || (repeated && expected == Some(Scaling::Strong))
    {
        return SizePattern::Repeated;
    }
    // The size may be the side of a square or a cube.
    let proportional = (1..=if repeated { 1 } else { 3 }).find_map(|power| {
        let groups = find_proportional_groups(timings, power)
            .filter(|groups| groups.len() < curves.len())?;
        Some(SizePattern::Proportional { power, groups })
    });
    proportional.unwrap_or(if repeated { SizePattern::Repeated } else { SizePattern::Changing })
}

/// The cells grouped by work per processor, if every group spans several sizes.
fn find_proportional_groups(timings: &Timings, power: i32) -> Option<Vec<Vec<Key>>> {
    let share = |key: &Key| Some(((key.0? as f64).powi(power) / key.1.count(), *key));
    let mut shares = timings.cells.keys().map(share).collect::<Option<Vec<_>>>()?;
    shares.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut groups, mut limit) = (Vec::<Vec<Key>>::new(), 0.0);
    for (share, key) in shares {
        if share > limit {
            groups.push(Vec::new());
            limit = share * PROPORTION_TOLERANCE;
        }
        groups.last_mut()?.push(key);
    }
    let spans = |group: &Vec<Key>| {
        group.iter().any(|key| key.0 != group[0].0 && key.1.count() != group[0].1.count())
    };
    groups.iter().all(spans).then_some(groups)
}

/// The time of each count's fastest split, from the fewest processors to the most.
pub fn times(timings: &Timings, keys: &[Key]) -> Vec<f64> {
    let mut keys = keys.to_vec();
    keys.sort_by_key(|key| key.1);
    let fastest = |splits: &[Key]| {
        splits.iter().map(|key| timings.cells[key].geometric_mean()).fold(f64::INFINITY, f64::min)
    };
    keys.chunk_by(|a, b| a.1.count() == b.1.count()).map(fastest).collect()
}

pub fn has_decrease(times: &[f64]) -> bool {
    times.iter().any(|time| *time < DECREASE_THRESHOLD * times[0])
}

/// The times of each size that has several counts. A serial time stands in for a missing p = 1.
pub fn curves(timings: &Timings) -> Vec<Vec<f64>> {
    let curve = |keys: Vec<Key>| {
        let serial = timings.get_serial_runs(keys[0].0).filter(|_| keys[0].1.count() > 1.0);
        serial.map(|runs| runs.geometric_mean()).into_iter().chain(times(timings, &keys)).collect()
    };
    timings.curves().into_iter().map(curve).filter(|curve: &Vec<_>| curve.len() > 1).collect()
}

/// Whether half of the curves fall, or the longest does: small problems often fail to speed up.
pub fn is_majority_decreasing(curves: &[Vec<f64>]) -> bool {
    let longest = curves.iter().max_by(|a, b| a[0].total_cmp(&b[0]));
    let decreasing_count = curves.iter().filter(|curve| has_decrease(curve)).count();
    longest.is_some_and(|curve| has_decrease(curve)) || 2 * decreasing_count >= curves.len()
}
