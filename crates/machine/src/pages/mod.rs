//! A bounded pool of physical pages, from which every block draws its arrays at random.
//!
//! Which pages an array gets decides its cache conflicts, so they are part of the noise that an
//! interval must cover. The allocator would hand the same pages straight back, and fresh ones cost
//! about 1 ms per MiB. So each NUMA node has segments whose pages were first touched in random
//! order, and an array is a random window of one. They are mapped as arrays need them.

mod segment;

use std::{
    ops::Range,
    ptr::NonNull,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use kernel::{Input, Memory, Output};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use record::Pages;
use segment::Segment;
pub use segment::page_bytes;

use crate::{Error, limits};

/// Windows start on multiples of this, whatever the system's page size.
const GRAIN: usize = 4096;
/// An array is drawn from this many times its size, or from its size plus `MOST_SLACK` if less.
/// Windows that overlap share their luck, which would stay in a run's mean unseen by its interval.
const SPREAD: usize = 64;
const MOST_SLACK: usize = 64 << 20;
const LEAST_SEGMENT: usize = 8 << 20;
/// Pages of each array whose NUMA node is looked up.
const PAGES_LOOKED_UP: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    /// Filled once and never written again.
    Inputs,
    Outputs,
}

pub struct Pool {
    pages: Pages,
    most_bytes: usize,
    verified: AtomicBool,
    state: Mutex<State>,
}

struct State {
    /// The smallest first, so that a small array does not split the room of a large one.
    shelves: Vec<Shelf>,
    random: ChaCha8Rng,
}

/// A segment and what this block has taken of it.
struct Shelf {
    home: (Option<u32>, Use),
    segment: Arc<Segment>,
    /// In order.
    taken: Vec<Range<usize>>,
}

/// The pool as one thread sees it.
pub struct Draw<'a> {
    pool: &'a Pool,
    node: Option<u32>,
    cache_bytes: u64,
    sampled_pages: Mutex<Vec<usize>>,
}

fn spread(bytes: usize) -> usize {
    bytes.saturating_mul(SPREAD).min(bytes.saturating_add(MOST_SLACK)).max(LEAST_SEGMENT)
}

impl Pool {
    /// Bytes that the pool may come to hold for blocks whose sides each take `side_bytes`.
    pub fn bytes_needed(side_bytes: f64) -> f64 {
        // Two sides, and up to as much again lost in gaps that are too small.
        let slack = (2.0 * SPREAD as f64 * side_bytes).min(MOST_SLACK as f64);
        4.0 * side_bytes + 2.0 * (slack + LEAST_SEGMENT as f64)
    }

    pub fn new(pages: Pages, most_bytes: usize) -> Self {
        let state = Mutex::new(State { shelves: Vec::new(), random: ChaCha8Rng::seed_from_u64(0) });
        Self { pages, most_bytes, verified: AtomicBool::new(false), state }
    }

    /// Takes all windows back for a new block.
    pub fn start_block(&mut self, seed: u64) {
        let state = self.state.get_mut().unwrap_or_else(PoisonError::into_inner);
        state.random = ChaCha8Rng::seed_from_u64(seed);
        // An array that outlived its block keeps its segment, which must not be handed out again.
        state.shelves.retain(|shelf| Arc::strong_count(&shelf.segment) == 1);
        state.shelves.iter_mut().for_each(|shelf| shelf.taken.clear());
    }

    /// Pages of `node`, or of any where it is `None`, for a side that reaches `cache_bytes`.
    pub fn draw(&self, node: Option<u32>, cache_bytes: u64) -> Draw<'_> {
        Draw { pool: self, node, cache_bytes, sampled_pages: Mutex::default() }
    }

    fn take(
        &self,
        home: (Option<u32>, Use),
        len: usize,
    ) -> Result<(NonNull<[f64]>, Arc<Segment>), Error> {
        let bytes = len.saturating_mul(8).clamp(1, isize::MAX as usize).next_multiple_of(GRAIN);
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let ((start, segment), seed) = match state.place(home, bytes) {
            Some(placed) => (placed, state.random.random()),
            None => {
                self.add_segment(&mut state, home, bytes)?;
                (state.place(home, bytes).expect("the new segment holds it"), state.random.random())
            }
        };
        // Outside the lock, so that a team's threads fill their segments at the same time.
        drop(state);
        // Huge pages can run out, but advice against them holds for good.
        if segment.fill(seed) && (!self.verified.swap(true, Relaxed) || self.pages == Pages::Huge) {
            segment.verify_pages()?;
        }
        Ok((segment.numbers(start, len), segment))
    }

    fn add_segment(
        &self,
        state: &mut State,
        home: (Option<u32>, Use),
        bytes: usize,
    ) -> Result<(), Error> {
        let outgrown = |shelf: &Shelf| {
            shelf.home == home && (2 * LEAST_SEGMENT..bytes).contains(&shelf.segment.bytes)
        };
        state.shelves.retain(|shelf| !(shelf.taken.is_empty() && outgrown(shelf)));
        if self.room(state, home.0) < spread(bytes) {
            state.shelves.retain(|shelf| !shelf.taken.is_empty());
        }
        let room = self.room(state, home.0);
        if room < bytes {
            return Err(Error::NoRoom { bytes, node: home.0 });
        }
        // Where memory is short, half of what is left stays for the block's other arrays.
        let size = spread(bytes).min(bytes + (room - bytes) / 2);
        let segment = Arc::new(Segment::map(size, self.pages, home.0)?);
        let at = state.shelves.partition_point(|shelf| shelf.segment.bytes <= segment.bytes);
        state.shelves.insert(at, Shelf { home, segment, taken: Vec::new() });
        Ok(())
    }

    /// Bytes that may still be mapped. Bound pages cannot spill, so the kernel would kill the
    /// process for taking more than their node has.
    fn room(&self, state: &State, node: Option<u32>) -> usize {
        let held = |which: &dyn Fn(&Shelf) -> bool| {
            state.shelves.iter().filter(|s| which(s)).map(|s| s.segment.bytes).sum::<usize>()
        };
        let promised = held(&|shelf| shelf.home.0 == node && !shelf.segment.is_filled());
        let on_node = node.and_then(limits::free_bytes_of_node).map_or(usize::MAX, |b| b as usize);
        self.most_bytes.saturating_sub(held(&|_| true)).min(on_node.saturating_sub(promised))
    }
}

impl State {
    /// Takes a window, drawn evenly from the smallest segments that offer enough choice.
    fn place(&mut self, home: (Option<u32>, Use), bytes: usize) -> Option<(usize, Arc<Segment>)> {
        let (mut gaps, mut places) = (Vec::new(), 0);
        for (at, shelf) in self.shelves.iter().enumerate().filter(|(_, s)| s.home == home) {
            if places * GRAIN >= (spread(bytes) - bytes) / 2 {
                break;
            }
            let starts = std::iter::once(0).chain(shelf.taken.iter().map(|window| window.end));
            let ends = shelf.taken.iter().map(|window| window.start).chain([shelf.segment.bytes]);
            for (start, end) in starts.zip(ends).filter(|(start, end)| end - start >= bytes) {
                gaps.push((places, at, start));
                places += (end - start - bytes) / GRAIN + 1;
            }
        }
        let pick = (places > 0).then(|| self.random.random_range(0..places))?;
        let &(before, at, start) = gaps.iter().rfind(|(before, ..)| *before <= pick)?;
        let (shelf, start) = (&mut self.shelves[at], start + (pick - before) * GRAIN);
        let order = shelf.taken.partition_point(|window| window.start < start);
        shelf.taken.insert(order, start..start + bytes);
        Some((start, shelf.segment.clone()))
    }
}

impl Draw<'_> {
    /// A kernel's set-up cannot fail, so an [`Error`] unwinds to the team, which reports it.
    fn take(&self, purpose: Use, len: usize) -> (NonNull<[f64]>, Arc<Segment>) {
        let taken = self.pool.take((self.node, purpose), len);
        let (numbers, segment) =
            taken.unwrap_or_else(|error| std::panic::resume_unwind(Box::new(error)));
        // Small arrays stay in cache, so their node does not matter.
        if len * 8 >= PAGES_LOOKED_UP * GRAIN {
            let address = |index| numbers.addr().get() + len * 8 * index / PAGES_LOOKED_UP;
            let mut sampled = self.sampled_pages.lock().unwrap_or_else(PoisonError::into_inner);
            sampled.extend((0..PAGES_LOOKED_UP).map(address));
        }
        (numbers, segment)
    }

    /// The NUMA node of a few pages of each array; empty where the system does not tell.
    pub fn page_nodes(self) -> Vec<u32> {
        segment::nodes_of(&self.sampled_pages.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Memory for Draw<'_> {
    fn input(&self, len: usize) -> Input {
        let (numbers, segment) = self.take(Use::Inputs, len);
        // SAFETY: an input segment's pages are filled before they are handed out, and never after.
        unsafe { Input::new(numbers, segment) }
    }

    fn output(&self, len: usize) -> Output {
        let (numbers, segment) = self.take(Use::Outputs, len);
        // SAFETY: a block's windows do not overlap, and a segment is used again only when no
        // array holds it.
        let mut output = unsafe { Output::new(numbers, segment) };
        output.fill(0.0);
        output
    }

    fn cache_bytes(&self) -> Option<u64> {
        Some(self.cache_bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn held(pool: &Pool) -> usize {
        pool.state.lock().unwrap().shelves.iter().map(|shelf| shelf.segment.bytes).sum()
    }

    #[test]
    fn blocks_get_disjoint_windows_in_new_places_from_bounded_memory() {
        let side = 3 << 20;
        let mut pool = Pool::new(Pages::Small, usize::MAX);
        let mut places = std::collections::BTreeSet::new();
        for seed in 0..200 {
            pool.start_block(seed);
            let draw = pool.draw(None, 0);
            let arrays = [side / 8, side / 16, side / 16].map(|len| draw.input(len));
            let mut spans = arrays.each_ref().map(|array| array.as_ptr_range());
            places.insert(spans[0].start);
            spans.sort_by_key(|span| span.start);
            assert!(spans.windows(2).all(|pair| pair[0].end <= pair[1].start));
            assert!(arrays[0].iter().step_by(997).all(|x| (1.0..=8.0).contains(x)));
        }
        assert!(places.len() > 180);
        assert!(held(&pool) <= Pool::bytes_needed(side as f64) as usize);
    }

    #[test]
    fn a_side_that_is_said_to_fit_does_however_many_threads_share_it() {
        let side = 12 << 20;
        let most = Pool::bytes_needed(side as f64) as usize;
        let mut pool = Pool::new(Pages::Small, most);
        for (seed, threads) in (0..).zip([128, 2, 7, 64, 3]) {
            pool.start_block(seed);
            let shares = std::iter::once(side).chain(vec![side / threads; threads]);
            let arrays: Vec<_> =
                shares.map(|bytes| pool.take((None, Use::Inputs), bytes / 8)).collect();
            assert!(arrays.iter().all(Result::is_ok) && held(&pool) <= most);
        }
        assert!(matches!(pool.take((None, Use::Inputs), most), Err(Error::NoRoom { .. })));
    }

    #[test]
    fn an_array_that_outlives_its_block_is_not_handed_out_again() {
        let mut pool = Pool::new(Pages::Small, 1 << 25);
        let mut kept = pool.draw(None, 0).output(1 << 20);
        kept.fill(1.0);
        pool.start_block(1);
        assert!(pool.draw(None, 0).output(1 << 22).iter().all(|x| *x == 0.0));
        assert!(kept.iter().all(|x| *x == 1.0));
    }
}
