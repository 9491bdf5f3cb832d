//! The scalar product, on cold data and on the same data every pass.

use kernel::{Input, Kernel, Pass, Reuse, Series, Setup};
use pulp::Arch;

use crate::{
    folded::{Folded, LINE},
    numeric::{expect_exact, numeric, scalar_dot},
    vector::{DOT_WINDOW, DotProduct},
};

pub enum Dot {
    /// Each pass takes the next pair of vectors from a ring that no cache can hold.
    Cold,
    Reused,
}

/// A cold ring holds this many times the cache of its side.
const REUSE_DISTANCE: usize = 4;

pub struct Part {
    arch: Arch,
    x: Folded<Input>,
    y: Folded<Input>,
    len: usize,
    slots: usize,
    slot: usize,
    sum: f64,
}

impl Part {
    fn start(&self) -> usize {
        self.slot * self.len.next_multiple_of(LINE)
    }

    #[inline(always)]
    fn product(&self, start: usize, len: usize) -> f64 {
        self.arch.dispatch(DotProduct { x: self.x.view(), y: self.y.view(), start, len })
    }
}

impl Dot {
    fn slots(&self, size: usize, team_cache_bytes: u64) -> usize {
        match self {
            Self::Cold => (REUSE_DISTANCE * team_cache_bytes as usize)
                .div_ceil(size.saturating_mul(16))
                .max(1),
            Self::Reused => 1,
        }
    }
}

impl Kernel for Dot {
    type Shared = ();
    type Part = Part;

    fn series(&self) -> Series {
        match self {
            Self::Cold => Series {
                is_control: true,
                ..numeric(
                    ["dot", "the product of two vectors of N numbers, never read twice"],
                    "2*n",
                    ["16*n", "0"],
                    Reuse::Once,
                )
            },
            Self::Reused => numeric(
                ["dot-reused", "the product of two vectors of N numbers, again and again"],
                "2*n",
                ["16*n", "0"],
                Reuse::EveryPass,
            ),
        }
    }

    fn shared(&self, _: &Setup) {}

    fn part(&self, _: &(), setup: &Setup, thread: usize) -> Part {
        let len = setup.share(setup.size, thread).len();
        // Padding counts towards the ring, or tiny shares would multiply its memory.
        let padded_size = setup.size.max(LINE * setup.parts);
        let cache_bytes = setup.memory.cache_bytes().unwrap_or(setup.team_cache_bytes);
        let slots = self.slots(padded_size, cache_bytes);
        let ring = slots * len.next_multiple_of(LINE);
        let (x, y) = (DOT_WINDOW.input(setup, ring), DOT_WINDOW.input(setup, ring));
        let part = Part { arch: Arch::new(), x, y, len, slots, slot: slots - 1, sum: 0.0 };
        if slots > 1 && setup.variant != kernel::Variant::Twin {
            // An earlier block may have left these pages cached; one lap pushes the start out.
            std::hint::black_box(part.product(0, ring));
        }
        part
    }

    fn pass(&self, _: &(), part: &mut Part, _: Pass) -> u64 {
        part.slot = if part.slot + 1 == part.slots { 0 } else { part.slot + 1 };
        part.sum = part.product(part.start(), part.len);
        2 * part.len as u64
    }

    fn check(&self, _: &(), part: &Part, _: Pass) -> Result<(), String> {
        let [x, y] = [&part.x, &part.y].map(|vector| &vector.numbers[part.start()..][..part.len]);
        expect_exact(format_args!("the sum"), part.sum, scalar_dot(x, y))
    }

    fn memory(&self, size: usize, team_cache_bytes: u64) -> f64 {
        16.0 * size as f64 * self.slots(size, team_cache_bytes) as f64
    }
}
