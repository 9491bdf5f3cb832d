//! How long a core takes to read lines that another core has just written, against lines in memory.
//!
//! A line that comes far sooner than memory could answer came by way of a shared cache. A slow one
//! proves nothing while it lies in the writer's own caches: across a mesh, it takes nearly as long as
//! memory. Once the writer has spilled it into the last-level cache, it comes soon if that cache is
//! shared, and else by way of the memory controller. But spilling takes some hundred microseconds.

use std::{
    hint::black_box,
    sync::atomic::{
        AtomicUsize,
        Ordering::{Relaxed, SeqCst},
        fence,
    },
    time::Instant,
};

use record::median;

/// Each line names the next, in an order that no prefetcher follows.
const NEXT: [usize; 8] = [5, 7, 6, 1, 0, 2, 3, 4];
/// Words from one line to the next: another page, and another cache set.
const STRIDE: usize = (4096 + 320) / size_of::<usize>();
/// Lines that were flushed and still come this quickly never left the cache, as under an emulator.
const LEAST_MEMORY_FACTOR: f64 = 4.0;
/// Random pages and adaptive replacement keep some old lines in a cache that is filled only once.
const SPILL_FACTOR: usize = 3;
/// A host may show smaller caches than it has.
const LEAST_SPILL_BYTES: usize = 4 << 20;

pub struct Lines(Vec<AtomicUsize>);

/// Reading it pushes all else out of a core's own caches.
pub struct Spill(Vec<u64>);

/// Seconds to read single lines, by where they were.
#[derive(Default)]
pub struct LineReads {
    turns: usize,
    spilled: Vec<f64>,
    cached: Vec<f64>,
    in_memory: Vec<f64>,
}

/// Seconds to read all lines, by where they were.
#[derive(Clone, Copy)]
pub struct Reads {
    handed_over: f64,
    cached: f64,
    in_memory: f64,
}

impl Default for Lines {
    fn default() -> Self {
        Self((0..NEXT.len() * STRIDE).map(|_| AtomicUsize::new(0)).collect())
    }
}

impl Lines {
    pub fn write(&self) {
        NEXT.iter()
            .enumerate()
            .for_each(|(line, &next)| self.0[line * STRIDE].store(next, Relaxed));
    }

    /// Call it on another core than the one that wrote them.
    pub fn read(&self) -> Reads {
        let (handed_over, cached) = (self.follow(), self.follow());
        self.flush();
        Reads { handed_over, cached, in_memory: self.follow() }
    }

    /// The same line by line, once the writer has spilled them.
    pub fn read_each(&self, reads: &mut LineReads) {
        reads.turns += 1;
        reads.spilled.extend(self.time_each());
        reads.cached.extend(self.time_each());
        self.flush();
        reads.in_memory.extend(self.time_each());
    }

    fn flush(&self) {
        (0..NEXT.len()).for_each(|line| flush(&self.0[line * STRIDE]));
        fence(SeqCst);
    }

    /// Without the first line, whose address is known in time to fetch it ahead.
    fn time_each(&self) -> impl Iterator<Item = f64> {
        let mut line = 0;
        let ends = NEXT.map(|_| {
            line = black_box(self.0[line * STRIDE].load(Relaxed));
            Instant::now()
        });
        (1..ends.len()).map(move |at| (ends[at] - ends[at - 1]).as_secs_f64())
    }

    fn follow(&self) -> f64 {
        let start = Instant::now();
        black_box(NEXT.iter().fold(0, |line, _| self.0[line * STRIDE].load(Relaxed)));
        start.elapsed().as_secs_f64()
    }
}

impl Reads {
    /// An interrupt can only lengthen a read.
    pub fn fastest(self, other: Self) -> Self {
        Self {
            handed_over: self.handed_over.min(other.handed_over),
            cached: self.cached.min(other.cached),
            in_memory: self.in_memory.min(other.in_memory),
        }
    }

    /// NaN where memory could not be timed.
    pub fn handover_over_memory(self) -> f64 {
        match self.in_memory > LEAST_MEMORY_FACTOR * self.cached {
            true => (self.handed_over - self.cached) / (self.in_memory - self.cached),
            false => f64::NAN,
        }
    }
}

impl Spill {
    pub fn past(own_cache_bytes: u64) -> Self {
        let bytes = (SPILL_FACTOR * own_cache_bytes as usize).max(LEAST_SPILL_BYTES);
        Self(vec![1; bytes / size_of::<u64>()])
    }

    pub fn run(&self) {
        black_box(black_box(&self.0).iter().step_by(8).fold(0, |all, word| all ^ word));
    }
}

impl LineReads {
    /// A cache may pass any line on to memory, so only the fast ones tell. But one in each turn may
    /// have been prefetched, so it takes the fastest after those.
    pub fn spilled_over_memory(mut self) -> Option<f64> {
        self.spilled.sort_by(f64::total_cmp);
        let (cached, in_memory) = (median(self.cached)?, median(self.in_memory)?);
        Some((self.spilled.get(self.turns)? - cached) / (in_memory - cached))
    }
}

/// Other architectures keep the line, and so give no ratio.
fn flush(_word: &AtomicUsize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the address is that of a live value, which the instruction leaves as it is.
    unsafe {
        std::arch::asm!("clflush [{}]", "mfence", in(reg) _word.as_ptr(), options(nostack, preserves_flags));
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: as above. Linux allows the instruction to users.
    unsafe {
        std::arch::asm!("dc civac, {}", "dsb sy", in(reg) _word.as_ptr(), options(nostack, preserves_flags));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_lines_from_the_cache_show_it_among_many_from_memory_and_one_does_not() {
        let ratio = |spilled: [f64; 5]| {
            let (cached, in_memory) = (vec![45.0; 3], vec![110.0, 125.0, 480.0]);
            LineReads { turns: 1, spilled: spilled.to_vec(), cached, in_memory }
                .spilled_over_memory()
        };
        assert_eq!(ratio([130.0, 65.0, 460.0, 55.0, 120.0]), Some(0.25));
        assert_eq!(ratio([130.0, 45.0, 460.0, 125.0, 140.0]), Some(1.0));
    }
}
