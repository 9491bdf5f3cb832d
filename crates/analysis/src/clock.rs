//! What a team's efficiency would be if its cores kept the clock that one has alone.

use record::{Reuse, Side, Variant};

use crate::{block_grouping::CellBlocks, caches::Reach, loss::busy_shares, stats::geometric_mean};

/// The outermost cache level that runs at the core's clock on every CPU.
const LAST_CORE_LEVEL: u8 = 2;

/// The team's clock over the baseline's.
pub fn ratio(measured: &CellBlocks) -> Option<f64> {
    let clocks = measured.plain.blocks.iter().filter_map(|block| Some(block.speed_ratios?.clock));
    Some(geometric_mean(clocks)).filter(|ratio| ratio.is_finite())
}

pub fn chain_ns(measured: &CellBlocks) -> Option<f64> {
    let chains = measured.plain.blocks.iter().filter_map(|block| block.chain_ns.map(f64::from));
    Some(geometric_mean(chains)).filter(|ns| ns.is_normal())
}

/// What takes E to the baseline's clock. Memory and the barrier keep their speed when the clock
/// falls, so only time that is known to follow the clock is scaled, and the factor errs towards 1.
pub fn factor_to_equal(measured: &CellBlocks) -> Option<f64> {
    let clock = ratio(measured).filter(|_| crate::cause::has_like_cores(measured))?;
    let (plain, twin) = (&measured.plain, measured.control(Variant::Twin));
    let arm = if stays_in_the_cores(measured) == Some(true) { plain } else { twin? };
    let seconds = |arm| measured.problem_seconds(arm, Side::Team);
    let clocked_share = (busy_shares(arm)?.0 * seconds(arm) / seconds(plain)).min(1.0);
    Some(1.0 / (1.0 - clocked_share * (1.0 - clock)))
}

fn stays_in_the_cores(measured: &CellBlocks) -> Option<bool> {
    let (footprint, size) = (measured.series().footprint.as_ref()?, measured.id.size? as f64);
    let holds = |reach: &Reach| {
        reach.level <= LAST_CORE_LEVEL && reach.load(footprint, size) <= reach.bytes
    };
    let reaches = Reach::of(measured.topology()?, measured.team());
    Some(footprint.reuse != Reuse::Once && reaches.iter().any(holds))
}
