//! A dissemination barrier: log2 p rounds in which each thread signals one other and waits for one.
//! No line is written by more than one thread, so it suits 2 threads and 400.

use std::sync::atomic::{
    AtomicBool, AtomicU64,
    Ordering::{Acquire, Relaxed, Release},
};

/// Spins before a waiting thread starts to yield, so that it cannot starve the one it waits for.
const MAX_SPINS: u32 = 1 << 12;
/// A line's address decides how far its messages travel, so the flags start at a random one.
const FLAG_OFFSET_COUNT: usize = 256;

#[derive(Default)]
#[repr(align(128))]
struct Flag(AtomicU64);

pub struct Barrier {
    flags: Vec<Flag>,
    first: usize,
    threads: usize,
    rounds: usize,
    is_poisoned: AtomicBool,
}

/// One thread's view of a barrier. Dropping it in a panic releases the others.
pub struct BarrierHandle<'a> {
    barrier: &'a Barrier,
    /// The flag to set and the flag to poll, for each round.
    rounds: Vec<(&'a AtomicU64, &'a AtomicU64)>,
    arrivals: u64,
}

impl Barrier {
    pub fn new(threads: usize, seed: u64) -> Self {
        let rounds = threads.next_power_of_two().trailing_zeros() as usize;
        let flags = (0..FLAG_OFFSET_COUNT + threads * rounds).map(|_| Flag::default()).collect();
        Self {
            flags,
            first: seed as usize % FLAG_OFFSET_COUNT,
            threads,
            rounds,
            is_poisoned: AtomicBool::new(false),
        }
    }

    /// Each thread calls it once.
    pub fn get_handle(&self, thread: usize) -> BarrierHandle<'_> {
        let flag = |thread: usize, round: usize| {
            &self.flags[self.first + thread % self.threads * self.rounds + round].0
        };
        let rounds =
            (0..self.rounds).map(|round| (flag(thread + (1 << round), round), flag(thread, round)));
        BarrierHandle { barrier: self, rounds: rounds.collect(), arrivals: 0 }
    }
}

impl BarrierHandle<'_> {
    /// Returns once every thread has arrived, or `None` if one has panicked.
    #[inline]
    pub fn wait(&mut self) -> Option<()> {
        self.arrivals += 1;
        for (outgoing, incoming) in &self.rounds {
            outgoing.store(self.arrivals, Release);
            let mut spins = 0;
            while incoming.load(Acquire) < self.arrivals {
                if spins < MAX_SPINS {
                    spins += 1;
                    std::hint::spin_loop();
                } else if self.barrier.is_poisoned.load(Relaxed) {
                    return None;
                } else {
                    std::thread::yield_now();
                }
            }
        }
        Some(())
    }
}

impl Drop for BarrierHandle<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.barrier.is_poisoned.store(true, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_thread_passes_early_even_with_far_more_threads_than_cpus() {
        for threads in [1, 2, 3, 7, 130] {
            let (barrier, arrived) = (Barrier::new(threads, 3), AtomicU64::new(0));
            std::thread::scope(|scope| {
                for thread in 0..threads {
                    let (mut handle, arrived) = (barrier.get_handle(thread), &arrived);
                    scope.spawn(move || {
                        for round in 1..=5 {
                            arrived.fetch_add(1, Relaxed);
                            handle.wait().unwrap();
                            assert!(arrived.load(Relaxed) >= round * threads as u64);
                        }
                    });
                }
            });
        }
    }

    #[test]
    fn a_panic_releases_the_others() {
        let barrier = Barrier::new(2, 0);
        std::thread::scope(|scope| {
            let failing = scope.spawn(|| {
                let _seat = barrier.get_handle(1);
                panic!("injected");
            });
            assert_eq!(barrier.get_handle(0).wait(), None);
            assert!(failing.join().is_err());
        });
    }
}
