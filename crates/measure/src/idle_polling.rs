//! Keeps a virtual machine's idle CPUs from sleeping.
//!
//! A host gives the core of a sleeping vCPU to other guests, and the vCPU then wakes beside one of
//! them. On a Xeon guest, polling halved the SMT contention and left the efficiencies unchanged.
//! But a polling CPU can lower the baseline's turbo frequency or share its core, which would inflate
//! the speedup. So the workers poll only if a trial shows that this does not slow a core.

use machine::CoreSpeed;

use crate::{core_probe::measure_loaded_speeds, error::Error, thread_pool::PinnedThreadPool};

/// The cost of polling shows in every pair of readings, and noise only in some. So polling needs at
/// least `MIN_UNAFFECTED_PAIRS` that show no slowdown.
const PAIR_COUNT: usize = 6;
const MIN_UNAFFECTED_PAIRS: usize = 2;
/// The smallest slowdowns that one reading can detect.
const MAX_CLOCK_SLOWDOWN: f64 = 1.01;
const MAX_ISSUE_SLOWDOWN: f64 = 1.05;

/// Returns whether the workers of `pool` now poll.
pub fn enable_if_harmless(pool: &PinnedThreadPool) -> Result<bool, Error> {
    let first_core = PinnedThreadPool::new(&pool.cpus()[..1])?;
    let measure_speed = |others_poll| {
        pool.set_polling(others_poll);
        measure_loaded_speeds(&first_core).map(|speeds| speeds[0][0])
    };
    let pairs = (0..PAIR_COUNT).map(|_| Ok([measure_speed(false)?, measure_speed(true)?]));
    let is_enabled = is_harmless(&pairs.collect::<Result<Vec<_>, Error>>()?);
    pool.set_polling(is_enabled);
    Ok(is_enabled)
}

/// Each pair is one core's speed while the others sleep, and while they poll.
fn is_harmless(pairs: &[[CoreSpeed; 2]]) -> bool {
    let is_within = |max_slowdown: f64, get_seconds: fn(&CoreSpeed) -> f64| {
        let unaffected = pairs.iter().filter(|[sleeping, polling]| {
            get_seconds(polling) < max_slowdown * get_seconds(sleeping)
        });
        unaffected.count() >= MIN_UNAFFECTED_PAIRS
    };
    is_within(MAX_CLOCK_SLOWDOWN, |speed| speed.chain_seconds)
        && is_within(MAX_ISSUE_SLOWDOWN, |speed| speed.wide_seconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lower_clock_or_issue_rate_disables_polling_but_one_outlier_does_not() {
        let create_pair = |chain_seconds, wide_seconds| {
            let sleeping = CoreSpeed { chain_seconds: 1.0, wide_seconds: 1.0 };
            [sleeping, CoreSpeed { chain_seconds, wide_seconds }]
        };
        assert!(is_harmless(&[
            create_pair(1.0, 1.0),
            create_pair(1.2, 1.9),
            create_pair(0.99, 1.01)
        ]));
        assert!(!is_harmless(&[
            create_pair(1.03, 1.03),
            create_pair(1.0, 1.0),
            create_pair(1.02, 1.02)
        ]));
        assert!(!is_harmless(&[create_pair(1.0, 1.3); PAIR_COUNT]));
    }
}
