//! Heat flow on an N x N plate by Jacobi's method. Rows are split, and neighbours exchange their
//! edge rows every pass.

use std::{
    f64::consts::PI,
    ops::Range,
    sync::{Mutex, MutexGuard, PoisonError},
};

use kernel::{Kernel, Output, Pass, Reuse, Series, Setup, Variant};
use pulp::{Arch, Simd, WithSimd};

use crate::{
    folded::{Folded, LINE, View, Window, pieces},
    numeric::numeric,
};

pub struct Stencil;

const PIECE: usize = 256;
const GRID_WINDOW: Window = Window { starts: 256, reach: PIECE + 2 * LINE };
const EDGE_WINDOW: Window = Window { starts: 1, reach: PIECE };
const TOP: usize = 0;
const BOTTOM: usize = 1;

/// Each thread's top and bottom row, for even and odd passes: one is read while the other is
/// written, so the locks never wait.
#[repr(align(128))]
pub struct Edge(Mutex<Folded<Output>>);
type Edges = Vec<[[Edge; 2]; 2]>;

impl Edge {
    fn lock(&self) -> MutexGuard<'_, Folded<Output>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Part {
    arch: Arch,
    size: usize,
    thread: usize,
    rows: Range<usize>,
    /// The threads above and below.
    neighbours: [Option<usize>; 2],
    /// The own rows between two halo rows; the first holds the newest values.
    grids: [Folded<Output>; 2],
}

/// A row starts with a line that ends in the left boundary, so its interior is aligned.
fn stride(size: usize) -> usize {
    LINE + (size + 1).next_multiple_of(LINE)
}

/// The exact temperatures of row `i` after `passes`, boundaries included: a plane, which the
/// stencil keeps, plus the slowest mode, which it shrinks by a known factor.
fn exact_row(mode: &[f64], i: usize, passes: u64) -> impl Iterator<Item = f64> {
    let decay = (PI / (mode.len() - 1) as f64).cos().powf(passes as f64);
    mode.iter()
        .enumerate()
        .map(move |(j, across)| (i + 2 * j) as f64 + 100.0 * decay * mode[i] * across)
}

fn slowest_mode(size: usize) -> Vec<f64> {
    (0..size + 2).map(|at| (PI * at as f64 / (size + 1) as f64).sin()).collect()
}

impl Part {
    fn interior(&self, row: usize) -> usize {
        row * stride(self.size) + LINE
    }

    fn publish(&self, edges: &Edges, parity: usize) {
        for (edge, row) in [(TOP, 1), (BOTTOM, self.rows.len())] {
            if self.neighbours[edge].is_some() {
                let target = &mut edges[self.thread][parity][edge].lock();
                copy_row((target, 0), (self.grids[0].view(), self.interior(row)), self.size);
            }
        }
    }
}

fn copy_row(
    (target, to): (&mut Folded<Output>, usize),
    (source, from): (View, usize),
    size: usize,
) {
    for (offset, len) in pieces(size, PIECE) {
        target.span_mut(to + offset, len).copy_from_slice(source.span(from + offset, len));
    }
}

struct Relax<'a>(&'a mut Part);

impl WithSimd for Relax<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (stride, quarter) = (stride(self.0.size), simd.splat_f64s(0.25));
        let [old, new] = &mut self.0.grids;
        let old = old.view();
        for row in 1..=self.0.rows.len() {
            for (offset, len) in pieces(self.0.size, PIECE) {
                let at = row * stride + LINE + offset;
                let middle = old.span(at - LINE, len + LINE + 1);
                let (up, up_tail) = S::as_simd_f64s(old.span(at - stride, len));
                let (down, down_tail) = S::as_simd_f64s(old.span(at + stride, len));
                let (left, left_tail) = S::as_simd_f64s(&middle[LINE - 1..][..len]);
                let (right, right_tail) = S::as_simd_f64s(&middle[LINE + 1..][..len]);
                let (out, out_tail) = S::as_mut_simd_f64s(new.span_mut(at, len));
                for (j, out) in out.iter_mut().enumerate() {
                    let sum = simd
                        .add_f64s(simd.add_f64s(up[j], down[j]), simd.add_f64s(left[j], right[j]));
                    *out = simd.mul_f64s(sum, quarter);
                }
                for (j, out) in out_tail.iter_mut().enumerate() {
                    *out = 0.25 * ((up_tail[j] + down_tail[j]) + (left_tail[j] + right_tail[j]));
                }
            }
        }
    }
}

impl Kernel for Stencil {
    type Shared = Edges;
    type Part = Part;

    fn series(&self) -> Series {
        numeric(
            ["stencil", "heat flow on an N x N grid"],
            "4*n^2",
            ["16*n^2+192*n", "0"],
            Reuse::EveryPass,
        )
    }

    fn shared(&self, setup: &Setup) -> Edges {
        let edge = |_| Edge(Mutex::new(EDGE_WINDOW.output(setup, setup.size)));
        (0..setup.parts).map(|_| [0, 1].map(|_| [TOP, BOTTOM].map(edge))).collect()
    }

    fn part(&self, edges: &Edges, setup: &Setup, thread: usize) -> Part {
        let (size, rows) = (setup.size, setup.share(setup.size, thread));
        let twin = setup.variant == Variant::Twin;
        // A twin exchanges rows with itself, so that no line leaves its L1.
        let neighbour = |exists: bool, other| {
            (exists && !rows.is_empty()).then_some(if twin { thread } else { other })
        };
        let neighbours = [
            neighbour(rows.start > 0, thread.wrapping_sub(1)),
            neighbour(rows.end < size, thread + 1),
        ];
        let mut grids = [0, 1].map(|_| GRID_WINDOW.output(setup, (rows.len() + 2) * stride(size)));
        if !twin {
            let mode = slowest_mode(size);
            let [first, second] = &mut grids;
            for (row, i) in first.numbers.chunks_mut(stride(size)).zip(rows.start..) {
                row[LINE - 1..]
                    .iter_mut()
                    .zip(exact_row(&mode, i, 0))
                    .for_each(|(u, exact)| *u = exact);
            }
            second.numbers.copy_from_slice(&first.numbers);
        }
        let part = Part { arch: Arch::new(), size, thread, rows, neighbours, grids };
        part.publish(edges, 0);
        part
    }

    fn pass(&self, edges: &Edges, part: &mut Part, pass: Pass) -> u64 {
        let parity = (pass.index % 2) as usize;
        for (side, their_edge, halo) in [(TOP, BOTTOM, 0), (BOTTOM, TOP, part.rows.len() + 1)] {
            if let Some(neighbour) = part.neighbours[side] {
                let (source, to) =
                    (edges[neighbour][parity][their_edge].lock(), part.interior(halo));
                copy_row((&mut part.grids[0], to), (source.view(), 0), part.size);
            }
        }
        let arch = part.arch;
        arch.dispatch(Relax(part));
        part.grids.swap(0, 1);
        part.publish(edges, 1 - parity);
        4 * (part.rows.len() * part.size) as u64
    }

    fn check(&self, _: &Edges, part: &Part, last: Pass) -> Result<(), String> {
        let mode = slowest_mode(part.size);
        let rows = part.grids[0].numbers.chunks(stride(part.size)).skip(1);
        for (row, i) in rows.zip(part.rows.start + 1..=part.rows.end) {
            let pairs = row[LINE - 1..].iter().zip(exact_row(&mode, i, last.index + 1));
            for (j, (found, exact)) in pairs.enumerate() {
                if !(exact - 1e-6..=exact + 1e-6).contains(found) {
                    return Err(format!("point ({i}, {j}) is {found}, not {exact}"));
                }
            }
        }
        Ok(())
    }
}
