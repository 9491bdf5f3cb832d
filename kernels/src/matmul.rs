//! The naive i-j-k product of Ristov et al.: row-major, A's rows split, B shared.

use kernel::{Input, Kernel, Output, Pass, Reuse, Series, Setup, Variant};

use crate::{
    folded::{Folded, LINE, Window},
    numeric::{expect_exact, numeric},
    product::{library_product, timed_rows, uses_library},
};

pub struct Matmul;

const WINDOW: Window = Window { starts: 512, reach: 1 };
/// Multiplications of one thread's pass, at least, so that the barrier weighs nothing.
const PASS_PRODUCTS: usize = 1 << 17;

pub struct Part {
    size: usize,
    rows: usize,
    b_stride: usize,
    first_column: usize,
    library: bool,
    a: Folded<Input>,
    own_b: Option<Folded<Input>>,
    c: Folded<Output>,
}

fn b_stride(setup: &Setup) -> usize {
    match setup.variant {
        // An odd number of lines sends a column to every set.
        Variant::Padded => (setup.size.div_ceil(LINE) | 1) * LINE,
        _ => setup.size,
    }
}

impl Kernel for Matmul {
    type Shared = Folded<Input>;
    type Part = Part;

    fn series(&self) -> Series {
        // One row each of A and C is live at a time.
        let mut series = numeric(
            ["matmul", "the naive product of N x N matrices, split by rows"],
            "2*n^3",
            ["16*n", "8*n^2"],
            Reuse::WithinPass,
        );
        series.controls.extend([Variant::Staggered, Variant::PrivateCopy, Variant::Padded]);
        series.controls.extend([Variant::Library, Variant::Whole]);
        Series { walks_columns: true, ..series }
    }

    fn shared(&self, setup: &Setup) -> Folded<Input> {
        WINDOW.input(setup, setup.size * b_stride(setup))
    }

    fn part(&self, _: &Folded<Input>, setup: &Setup, thread: usize) -> Part {
        let size = setup.size;
        let slice = setup.team_threads * PASS_PRODUCTS.div_ceil(size * size);
        let rows = setup.share(timed_rows(setup, slice), thread).len();
        let staggered = setup.variant == Variant::Staggered;
        Part {
            size,
            rows,
            b_stride: b_stride(setup),
            first_column: if staggered { thread * size / setup.parts } else { 0 },
            library: uses_library(setup),
            a: WINDOW.input(setup, rows * size),
            own_b: (setup.variant == Variant::PrivateCopy && thread > 0)
                .then(|| self.shared(setup)),
            c: WINDOW.output(setup, rows * size),
        }
    }

    fn pass(&self, b: &Folded<Input>, part: &mut Part, _: Pass) -> u64 {
        let (n, stride) = (part.size, part.b_stride);
        let b = part.own_b.as_ref().unwrap_or(b);
        if part.library {
            library_product(
                n,
                part.rows,
                (&part.a.numbers, n),
                (&b.numbers, [stride, 1]),
                &mut part.c.numbers,
            );
        } else {
            let (a, b) = (part.a.view(), b.view());
            for i in 0..part.rows {
                for j in (part.first_column..n).chain(0..part.first_column) {
                    let mut sum = 0.0;
                    for k in 0..n {
                        sum += a.at(i * n + k) * b.at(k * stride + j);
                    }
                    part.c.span_mut(i * n + j, 1)[0] = sum;
                }
            }
        }
        2 * (part.rows * n * n) as u64
    }

    /// Freivalds' test, C v = A (B v), which costs no more than one row of the product.
    fn check(&self, b: &Folded<Input>, part: &Part, _: Pass) -> Result<(), String> {
        let n = part.size;
        let b = part.own_b.as_ref().unwrap_or(b);
        let v: Vec<f64> = (0..n).map(kernel::input_value).collect();
        let bv: Vec<f64> = b
            .numbers
            .chunks(part.b_stride)
            .map(|row| crate::numeric::scalar_dot(row, &v))
            .collect();
        let rows = part.a.numbers.chunks(n).zip(part.c.numbers.chunks(n));
        rows.enumerate().try_for_each(|(i, (a, c))| {
            let (found, expected) =
                (crate::numeric::scalar_dot(c, &v), crate::numeric::scalar_dot(a, &bv));
            expect_exact(format_args!("the weighted sum of row {i}"), found, expected)
        })
    }
}
