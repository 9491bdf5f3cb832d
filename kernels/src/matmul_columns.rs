//! The unblocked product with B transposed and its columns split, so each thread keeps a part.

use kernel::{Input, Kernel, Output, Pass, Reuse, Series, Setup, Variant};
use pulp::Arch;

use crate::{
    folded::{Folded, LINE},
    numeric::{expect_exact, numeric, scalar_dot},
    product::{library_product, timed_rows, uses_library},
    rows::{MATRIX_WINDOW, RESULT_WINDOW, RowProducts, VECTOR_WINDOW},
};

pub struct MatmulColumns;

/// Multiplications of one thread's pass, at least, so that the barrier weighs nothing.
const PASS_PRODUCTS: usize = 1 << 20;

pub struct Slice {
    size: usize,
    rows: usize,
    a: Folded<Input>,
}

pub struct Part {
    arch: Arch,
    columns: usize,
    library: bool,
    b_transposed: Folded<Input>,
    c: Folded<Output>,
}

impl Kernel for MatmulColumns {
    type Shared = Slice;
    type Part = Part;

    fn series(&self) -> Series {
        let mut series = numeric(
            ["matmul-columns", "the product of N x N matrices, split by columns"],
            "2*n^3",
            ["8*n^2+8*n", "8*n"],
            Reuse::WithinPass,
        );
        series.controls.extend([Variant::Library, Variant::Whole]);
        series
    }

    fn shared(&self, setup: &Setup) -> Slice {
        let size = setup.size;
        let rows = timed_rows(setup, (setup.team_threads * PASS_PRODUCTS).div_ceil(size * size));
        Slice { size, rows, a: VECTOR_WINDOW.padded_rows(setup, rows, size) }
    }

    fn part(&self, slice: &Slice, setup: &Setup, thread: usize) -> Part {
        let columns = setup.share(setup.size, thread).len();
        Part {
            arch: Arch::new(),
            columns,
            library: uses_library(setup),
            b_transposed: MATRIX_WINDOW.input(setup, columns * setup.size.next_multiple_of(LINE)),
            c: RESULT_WINDOW.output(setup, slice.rows * columns),
        }
    }

    fn pass(&self, slice: &Slice, part: &mut Part, _: Pass) -> u64 {
        let (n, stride) = (slice.size, slice.size.next_multiple_of(LINE));
        if part.library {
            let b = (&*part.b_transposed.numbers, [1, stride]);
            library_product(n, slice.rows, (&slice.a.numbers, stride), b, &mut part.c.numbers);
        } else {
            for i in 0..slice.rows {
                part.arch.dispatch(RowProducts {
                    matrix: part.b_transposed.view(),
                    rows: 0..part.columns,
                    stride,
                    vector: slice.a.view(),
                    vector_start: i * stride,
                    results: part.c.view_mut(),
                    results_start: i * part.columns,
                });
            }
        }
        2 * (slice.rows * part.columns * n) as u64
    }

    /// Freivalds' test, v C = (v A) B, which costs no more than one row of the product.
    fn check(&self, slice: &Slice, part: &Part, _: Pass) -> Result<(), String> {
        let stride = slice.size.next_multiple_of(LINE);
        let weighted = |matrix: &[f64], stride: usize, column: usize| -> f64 {
            (0..slice.rows).map(|i| kernel::input_value(i) * matrix[i * stride + column]).sum()
        };
        let va: Vec<f64> = (0..slice.size).map(|k| weighted(&slice.a.numbers, stride, k)).collect();
        part.b_transposed.numbers.chunks(stride).enumerate().try_for_each(|(j, column)| {
            let found = weighted(&part.c.numbers, part.columns, j);
            expect_exact(
                format_args!("the weighted sum of column {j}"),
                found,
                scalar_dot(&va, column),
            )
        })
    }
}
