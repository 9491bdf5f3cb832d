//! y = A x with A's rows split, repeated as in an iterative solver.

use kernel::{Input, Kernel, Output, Pass, Reuse, Schedule, Series, Setup, Side, Variant};
use pulp::Arch;
use rayon::prelude::*;

use crate::{
    folded::{Folded, LINE},
    numeric::{expect_exact, numeric, scalar_dot},
    rows::{MATRIX_WINDOW, RESULT_WINDOW, RowProducts, VECTOR_WINDOW},
};

pub struct Matvec;

/// Tasks per thread that work stealing may move.
const TASKS_PER_THREAD: usize = 8;

pub struct Part {
    arch: Arch,
    size: usize,
    rows: usize,
    a: Folded<Input>,
    y: Folded<Output>,
    /// Set where rayon spreads the rows.
    rows_per_task: Option<usize>,
}

impl Kernel for Matvec {
    type Shared = Folded<Input>;
    type Part = Part;

    fn series(&self) -> Series {
        let mut series = numeric(
            ["matvec", "an N x N matrix times a vector, again and again"],
            "2*n^2",
            ["8*n^2+8*n", "8*n"],
            Reuse::EveryPass,
        );
        series.controls.push(Variant::Stealing);
        series
    }

    fn shared(&self, setup: &Setup) -> Folded<Input> {
        VECTOR_WINDOW.padded_rows(setup, 1, setup.size)
    }

    fn part(&self, _: &Folded<Input>, setup: &Setup, thread: usize) -> Part {
        let rows = setup.share(setup.size, thread).len();
        let stealing = setup.variant == Variant::Stealing && setup.side == Side::Team;
        let task = rows.div_ceil(TASKS_PER_THREAD * setup.team_threads).next_multiple_of(LINE);
        Part {
            arch: Arch::new(),
            size: setup.size,
            rows,
            a: MATRIX_WINDOW.input(setup, rows * setup.size.next_multiple_of(LINE)),
            y: RESULT_WINDOW.output(setup, rows),
            rows_per_task: stealing.then_some(task),
        }
    }

    fn pass(&self, x: &Folded<Input>, part: &mut Part, _: Pass) -> u64 {
        let (arch, matrix, vector) = (part.arch, part.a.view(), x.view());
        let stride = part.size.next_multiple_of(LINE);
        let multiply = |rows, results: Folded<&mut [f64]>| {
            let (vector_start, results_start) = (0, 0);
            arch.dispatch(RowProducts {
                matrix,
                rows,
                stride,
                vector,
                vector_start,
                results,
                results_start,
            });
        };
        match part.rows_per_task {
            Some(task) => part.y.numbers.par_chunks_mut(task).enumerate().for_each(|(index, y)| {
                multiply(index * task..index * task + y.len(), y.into());
            }),
            None => multiply(0..part.rows, part.y.view_mut()),
        }
        2 * (part.rows * part.size) as u64
    }

    fn check(&self, x: &Folded<Input>, part: &Part, _: Pass) -> Result<(), String> {
        let rows = part.a.numbers.chunks(part.size.next_multiple_of(LINE));
        rows.zip(part.y.numbers.iter()).enumerate().try_for_each(|(i, (row, y))| {
            expect_exact(format_args!("row {i}"), *y, scalar_dot(&row[..part.size], &x.numbers))
        })
    }

    fn schedule(&self, variant: Variant) -> Schedule {
        if variant == Variant::Stealing { Schedule::Rayon } else { Schedule::Static }
    }
}
