//! Whether OpenMP may pin the threads of a parallel run.
//!
//! Pinned threads keep their caches. But OpenMP pins the main thread as it loads, so any other kind
//! of thread inherits one CPU, and a library may size its pool for one CPU. So pinning is tried in
//! an untimed execution, and compared with an unpinned one.

use std::collections::HashMap;

pub const PINNING_VARIABLE: &str = "OMP_PROC_BIND=true";

/// Background load can distort one trial, and unpinned threads often run slower.
pub const MAX_PINNING_TRIALS: u32 = 3;

/// A pinned execution may lose this fraction of its runnable threads' time to shared masks. A new
/// thread has its parent's mask for a moment.
const MAX_CROWDED_FRACTION: f64 = 0.03;
/// Its usable parallelism must be this fraction of the unpinned execution's. It may be lower for
/// no fault of the masks, since a pinned thread cannot evade background load.
const MIN_RETAINED_FRACTION: f64 = 0.75;
/// Fewer polls with a runnable thread can miss a parallel phase.
const MIN_POLL_COUNT: u32 = 10;
/// A script and its program are both runnable for a moment, which is less than this on average.
const MIN_PARALLELISM: f64 = 1.02;

/// What a pinned execution showed.
#[derive(Debug, PartialEq)]
pub enum PinningEffect {
    Harmless,
    Harmful,
    /// The program ignores the variable.
    None,
    /// The execution was too short to tell.
    Unknown,
}

/// The affinity masks of an execution's runnable threads, integrated over time.
#[derive(Debug, Clone, Copy, Default)]
pub struct MaskUsage {
    /// The time in which any thread was runnable, and the polls that found one.
    active_seconds: f64,
    poll_count: u32,
    /// The CPU time that the runnable threads could have used without their masks, and with them.
    demanded_seconds: f64,
    usable_seconds: f64,
    min_mask_length: Option<usize>,
    /// Of any one process, runnable or not.
    pub max_thread_count: i64,
}

impl MaskUsage {
    /// Threads with these `masks` were runnable for `seconds`, in an execution on `cpu_count` CPUs.
    pub fn add(&mut self, masks: &[Vec<u32>], cpu_count: usize, seconds: f64) {
        let mut thread_counts: HashMap<&[u32], usize> = HashMap::new();
        masks.iter().for_each(|mask| *thread_counts.entry(mask).or_default() += 1);
        let usable_count: usize =
            thread_counts.iter().map(|(mask, count)| mask.len().min(*count)).sum();
        if !masks.is_empty() {
            self.active_seconds += seconds;
            self.poll_count += 1;
        }
        self.demanded_seconds += seconds * masks.len().min(cpu_count) as f64;
        self.usable_seconds += seconds * usable_count.min(cpu_count) as f64;
        self.min_mask_length = masks.iter().map(Vec::len).chain(self.min_mask_length).min();
    }

    fn parallelism(&self) -> f64 {
        self.usable_seconds / self.active_seconds
    }

    fn is_parallel(&self) -> bool {
        self.parallelism() > MIN_PARALLELISM
    }

    /// Whether it was observed for long enough to show that it ran one thread at a time.
    pub fn is_serial(&self) -> bool {
        !self.is_parallel() && self.poll_count >= MIN_POLL_COUNT
    }

    /// Compares this pinned execution with an `unpinned` one. Each process had `cpu_count` CPUs.
    pub fn classify_pinning(&self, unpinned: &Self, cpu_count: usize) -> PinningEffect {
        let is_narrower = self.min_mask_length.is_some_and(|length| length < cpu_count);
        let is_crowded = self.usable_seconds < (1.0 - MAX_CROWDED_FRACTION) * self.demanded_seconds;
        // Unpinned threads that queue on one CPU look parallel for longer, but finish later.
        let is_serialized = self.max_thread_count < unpinned.max_thread_count
            || self.parallelism() < MIN_RETAINED_FRACTION * unpinned.parallelism()
                && self.active_seconds > unpinned.active_seconds;
        if is_crowded || is_serialized && self.poll_count >= MIN_POLL_COUNT {
            PinningEffect::Harmful
        } else if is_serialized || !self.is_parallel() {
            PinningEffect::Unknown
        } else if is_narrower {
            PinningEffect::Harmless
        } else {
            PinningEffect::None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BOTH: &[u32] = &[0, 1];

    /// Polls of 1 s each that all find threads with these masks, on two CPUs.
    fn integrate(masks: &[&[u32]], poll_count: u32) -> MaskUsage {
        let masks = Vec::from_iter(masks.iter().map(|mask| mask.to_vec()));
        let mut usage = MaskUsage::default();
        (0..poll_count).for_each(|_| usage.add(&masks, 2, 1.0));
        usage
    }

    #[test]
    fn pinning_is_harmless_only_if_it_keeps_the_parallelism() {
        let unpinned = integrate(&[BOTH, BOTH], 20);
        let classify =
            |masks, poll_count| integrate(masks, poll_count).classify_pinning(&unpinned, 2);
        assert_eq!(classify(&[&[0], &[1]], 20), PinningEffect::Harmless);
        assert_eq!(classify(&[&[0], &[0]], 2), PinningEffect::Harmful, "threads share a CPU");
        assert_eq!(classify(&[&[0]], 40), PinningEffect::Harmful, "one thread does all the work");
        assert_eq!(classify(&[&[0]], 2), PinningEffect::Unknown);
        assert_eq!(classify(&[], 2), PinningEffect::Unknown);
        assert_eq!(classify(&[BOTH, BOTH], 20), PinningEffect::None);

        let with_pool = MaskUsage { max_thread_count: 3, ..unpinned };
        let effect = integrate(&[&[0], &[1]], 20).classify_pinning(&with_pool, 2);
        assert_eq!(effect, PinningEffect::Harmful, "a library started no threads");
    }
}
