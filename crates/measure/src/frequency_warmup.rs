//! Waits for a core that has been idle to return to its frequency under load.
//!
//! Any governor but `performance` raises the frequency in steps, over milliseconds, which is longer
//! than a sample. A virtual machine cannot see its host's governor.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    time::Instant,
};

use machine::CoreSpeed;
use record::Machine;

/// A loop time within this factor of the loaded one ends the wait.
const LOADED_TOLERANCE: f64 = 1.03;

thread_local! {
    /// The probe loop's seconds under load, by the number of busy cores.
    static LOADED_SECONDS: RefCell<HashMap<usize, f64>> = RefCell::default();
    static LAST_SAMPLE_END: Cell<Option<Instant>> = const { Cell::new(None) };
}

#[derive(Clone, Copy)]
pub struct FrequencyWarmup {
    /// A core that finished a sample more recently than this needs no warm-up.
    min_idle_seconds: f64,
    timeout_seconds: f64,
}

impl FrequencyWarmup {
    /// A governor follows the utilisation, which is low even between consecutive samples.
    const GOVERNOR: Self = Self { min_idle_seconds: 0.0, timeout_seconds: 0.04 };
    /// Other guests change a host's frequency too often for a longer wait. Just after a sample, a
    /// core is slow only because of the kernel's wide vectors, and the next sample uses them too.
    const HYPERVISOR: Self = Self { min_idle_seconds: 0.002, timeout_seconds: 0.002 };

    /// `None` if the frequency of `machine` does not depend on the load.
    pub fn for_machine(machine: &Machine) -> Option<Self> {
        match machine.governor.as_deref() {
            Some(governor) if governor != "performance" => Some(Self::GOVERNOR),
            _ => machine.virtual_machine.then_some(Self::HYPERVISOR),
        }
    }

    /// Spins until the calling core is as fast as it was before with `busy_core_count` busy cores.
    pub fn run(self, busy_core_count: usize) {
        let is_recent = |end: Instant| end.elapsed().as_secs_f64() < self.min_idle_seconds;
        if LAST_SAMPLE_END.get().is_some_and(is_recent) {
            return;
        }
        let start = Instant::now();
        let probe =
            || (CoreSpeed::chain_seconds(), start.elapsed().as_secs_f64() > self.timeout_seconds);
        LOADED_SECONDS.with_borrow_mut(|loaded_seconds| {
            wait_until_frequency_stable(loaded_seconds.entry(busy_core_count).or_default(), probe);
        });
    }
}

/// Records that the calling core has been busy until now.
pub fn mark_sample_end() {
    LAST_SAMPLE_END.set(Some(Instant::now()));
}

/// `probe` returns the seconds of a fixed loop, and whether the timeout has passed.
/// `loaded_seconds` is that time under load: 0 at first, and replaced whenever the loop is clearly
/// faster or does not reach it.
fn wait_until_frequency_stable(loaded_seconds: &mut f64, mut probe: impl FnMut() -> (f64, bool)) {
    loop {
        let (seconds, has_timed_out) = probe();
        let is_clearly_faster = LOADED_TOLERANCE * seconds < *loaded_seconds;
        if !is_clearly_faster && seconds <= LOADED_TOLERANCE * *loaded_seconds {
            return;
        }
        if is_clearly_faster || has_timed_out {
            *loaded_seconds = seconds;
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The milliseconds spent on a core whose loop takes `final_seconds` after `ramp_ms`.
    fn measure_wait(loaded_seconds: &mut f64, ramp_ms: u32, final_seconds: f64) -> u32 {
        let mut elapsed_ms = 0;
        wait_until_frequency_stable(loaded_seconds, || {
            elapsed_ms += 1;
            let factor = if elapsed_ms > ramp_ms { 1.0 } else { 3.0 };
            (factor * final_seconds, elapsed_ms > 40)
        });
        elapsed_ms
    }

    #[test]
    fn only_the_first_wait_and_a_permanent_frequency_drop_reach_the_timeout() {
        let loaded = &mut 0.0;
        let waits = [(12, 1.0), (12, 1.0), (0, 1.0), (0, 1.2), (0, 1.2)];
        assert_eq!(
            waits.map(|(ramp, seconds)| measure_wait(loaded, ramp, seconds)),
            [41, 13, 1, 41, 1]
        );
    }

    #[test]
    fn a_low_frequency_that_was_recorded_once_does_not_end_later_waits() {
        let loaded = &mut 0.0;
        let waits = [(50, 1.0), (0, 1.0), (12, 1.0)];
        assert_eq!(waits.map(|(ramp, seconds)| measure_wait(loaded, ramp, seconds)), [41, 1, 13]);
    }
}
