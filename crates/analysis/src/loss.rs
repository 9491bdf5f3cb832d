//! Where a sublinear cell's core time goes.

use record::{Side, Variant};

use crate::{
    Cell, Loss,
    block_grouping::{Arm, CellBlocks},
    stats::{mean, median},
};

/// `None` where the threads' own times are unknown, as for a user's program, or are those of a few
/// random instances.
pub fn split(measured: &CellBlocks, cell: &Cell) -> Option<Loss> {
    if measured.series().random_instances {
        return None;
    }
    let efficiency = cell.efficiency.estimate;
    let (slowest, busy) = busy_shares(&measured.plain)?;
    let clock = cell.details.clock_ratio.unwrap_or(1.0);
    // Of the time that threads are busy, E is what the baseline would take. The twin shows how
    // much more the same instructions take when they are split, with memory out of the picture.
    let twin_surplus = || {
        let twin = measured.control(Variant::Twin)?;
        let surplus = busy_shares(twin)?.1 - twin.timings.efficiency().value() / clock;
        Some(surplus * measured.problem_seconds(twin, Side::Team) / cell.seconds)
    };
    let extra_work = twin_surplus().unwrap_or(0.0);
    let at_equal_clock =
        cell.details.efficiency_at_equal_clock.map_or(efficiency / clock, |e| e.estimate);
    Some(Loss {
        synchronisation: 1.0 - slowest,
        imbalance: slowest - busy,
        memory: busy - at_equal_clock - extra_work,
        extra_work,
        clock: at_equal_clock - efficiency,
        ..Loss::default()
    })
}

/// The slowest thread's own time and the mean of all, as shares of a pass.
pub fn busy_shares(arm: &Arm) -> Option<(f64, f64)> {
    let shares = arm.samples(Side::Team).filter_map(|sample| {
        let own_ns = mean(sample.own_ns.iter().map(|ns| *ns as f64));
        Some((sample.slowest_share()?, own_ns / (1e9 * sample.seconds_per_pass())))
    });
    // Own times come from single passes, where one interrupt outweighs everything else.
    let slowest = median(shares.clone().map(|share| share.0))?.min(1.0);
    Some((slowest, median(shares.map(|share| share.1))?.min(slowest)))
}
