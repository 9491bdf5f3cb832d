//! A matrix times a vector, written once and compiled for each instruction set.

use pulp::{Simd, WithSimd, bytemuck};

use crate::folded::{Folded, LINE, View, Window};

/// Numbers of a row between two applications of the twin's mask.
const PIECE: usize = 512;
/// The longest row that counts as short, in lines.
const SHORT_LINES: usize = 16;
pub const MATRIX_WINDOW: Window = Window { starts: 256, reach: LINE * SHORT_LINES * LINE };
pub const VECTOR_WINDOW: Window = Window { starts: 1, reach: PIECE };
pub const RESULT_WINDOW: Window = Window { starts: 128, reach: LINE };

/// `results[results_start + i] = matrix row (rows.start + i) . vector`, for rows of whole lines.
pub struct RowProducts<'a> {
    pub matrix: View<'a>,
    pub rows: std::ops::Range<usize>,
    pub stride: usize,
    pub vector: View<'a>,
    pub vector_start: usize,
    pub results: Folded<&'a mut [f64]>,
    pub results_start: usize,
}

impl WithSimd for RowProducts<'_> {
    type Output = ();

    /// Only the rows' length picks the code, so a team runs what its baseline runs.
    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        macro_rules! short_rows {
            ($($lines:tt)*) => {
                match self.stride / LINE {
                    $($lines => self.take_short::<S, $lines>(simd),)*
                    _ => {}
                }
            };
        }
        short_rows!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 SHORT_LINES);
        if self.stride <= PIECE {
            self.take_bands::<S, 4, true>(simd);
        } else {
            self.take_bands::<S, 4, false>(simd);
        }
        self.take_bands::<S, 1, false>(simd);
    }
}

impl RowProducts<'_> {
    /// Short rows cost more to start and to sum up than to stream. So a line's worth of them go at
    /// once, in straight code.
    #[inline(always)]
    fn take_short<S: Simd, const LINES: usize>(&mut self, simd: S) {
        let stride = LINES * LINE;
        let mut vector = [[0.0; LINE]; LINES];
        vector.as_flattened_mut().copy_from_slice(self.vector.span(self.vector_start, stride));
        let x = S::as_simd_f64s(vector.as_flattened()).0;
        // A vector that half of the registers cannot hold is loaded once for all those rows.
        let by_row = if 2 * x.len() <= S::REGISTER_COUNT { x.len() } else { 1 };
        while self.rows.len() >= LINE {
            let rows = S::as_simd_f64s(self.matrix.span(self.rows.start * stride, LINE * stride)).0;
            let mut sums = [x[0]; LINE];
            for (k, sum) in sums.iter_mut().enumerate() {
                *sum = simd.mul_f64s(rows[k * x.len()], x[0]);
                for j in 1..by_row {
                    *sum = simd.mul_add_e_f64s(rows[k * x.len() + j], x[j], *sum);
                }
            }
            for j in by_row..x.len() {
                for (k, sum) in sums.iter_mut().enumerate() {
                    *sum = simd.mul_add_e_f64s(rows[k * x.len() + j], x[j], *sum);
                }
            }
            self.results.span_mut(self.results_start, LINE).copy_from_slice(&totals(simd, sums));
            self.rows.start += LINE;
            self.results_start += LINE;
        }
    }

    /// Cuts the rows into `R` bands and takes one row of each at a time, so that each band is one
    /// long stream. Neighbouring rows would be short streams, which a prefetcher follows badly.
    #[inline(always)]
    fn take_bands<S: Simd, const R: usize, const ONE_PIECE: bool>(&mut self, simd: S) {
        let band = self.rows.len() / R;
        for row in 0..band {
            // Two chains per row, or the latency of the add would hide the memory.
            let [mut even, mut odd] = [[simd.splat_f64s(0.0); R]; 2];
            let mut offset = 0;
            loop {
                let len = if ONE_PIECE { self.stride } else { PIECE.min(self.stride - offset) };
                let x = S::as_simd_f64s(self.vector.span(self.vector_start + offset, len)).0;
                let mut rows = [x; R];
                for (k, numbers) in rows.iter_mut().enumerate() {
                    let start = (self.rows.start + k * band + row) * self.stride + offset;
                    *numbers = S::as_simd_f64s(self.matrix.span(start, len)).0;
                }
                // SAFETY: every row has the length of `x`, and each column is below it.
                unsafe {
                    for step in 0..x.len() / 2 {
                        add_column(simd, &mut even, &rows, x, 2 * step);
                        add_column(simd, &mut odd, &rows, x, 2 * step + 1);
                    }
                    if x.len() % 2 == 1 {
                        add_column(simd, &mut even, &rows, x, x.len() - 1);
                    }
                }
                offset += len;
                if ONE_PIECE || offset == self.stride {
                    break;
                }
            }
            for (even, odd) in even.iter_mut().zip(odd) {
                *even = simd.add_f64s(*even, odd);
            }
            for (k, total) in totals(simd, even).into_iter().enumerate() {
                self.results.span_mut(self.results_start + k * band + row, 1)[0] = total;
            }
        }
        self.rows.start += R * band;
        self.results_start += R * band;
    }
}

/// # Safety
///
/// `column` must lie within `x` and every row. The compiler would check each load.
#[inline(always)]
unsafe fn add_column<S: Simd, const R: usize>(
    simd: S,
    sums: &mut [S::f64s; R],
    rows: &[&[S::f64s]; R],
    x: &[S::f64s],
    column: usize,
) {
    for k in 0..R {
        // SAFETY: the caller's promise.
        let (a, x) = unsafe { (rows[k].get_unchecked(column), x.get_unchecked(column)) };
        sums[k] = simd.mul_add_e_f64s(*a, *x, sums[k]);
    }
}

/// The sum of each vector's lanes. Every step adds neighbouring lanes of two vectors into one,
/// which takes fewer shuffles than summing each vector alone.
#[inline(always)]
fn totals<S: Simd, const R: usize>(simd: S, mut sums: [S::f64s; R]) -> [f64; R] {
    for step in 0..S::F64_LANES.ilog2() {
        for k in 0..(R >> step).div_ceil(2).max(1) {
            let both = [sums[2 * k % R], sums[(2 * k + 1) % R]];
            let mut split = both;
            let (even, odd) = bytemuck::cast_slice_mut(&mut split).split_at_mut(S::F64_LANES);
            for (lane, pair) in bytemuck::cast_slice::<_, [f64; 2]>(&both).iter().enumerate() {
                (even[lane], odd[lane]) = (pair[0], pair[1]);
            }
            sums[k] = simd.add_f64s(split[0], split[1]);
        }
    }
    std::array::from_fn(|k| bytemuck::cast_slice(&sums)[k])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A machine's kernels use only its widest instructions, so the others are run here.
    #[test]
    fn every_instruction_set_gives_the_exact_products() {
        fn check(simd: impl Simd) {
            for (stride, count) in (1..=18)
                .chain([64, 65, 129])
                .flat_map(|lines| [0, 3, 8, 21].map(|count| (lines * LINE, count)))
            {
                let mut a: Vec<f64> = (0..stride * count).map(kernel::input_value).collect();
                let mut x: Vec<f64> = (0..stride).map(|at| at as f64).collect();
                let exact: Vec<f64> =
                    a.chunks(stride).map(|row| crate::numeric::scalar_dot(row, &x)).collect();
                let mut y = vec![0.0; count];
                simd.vectorize(RowProducts {
                    matrix: Folded::from(&mut a[..]).view(),
                    rows: 0..count,
                    stride,
                    vector: Folded::from(&mut x[..]).view(),
                    vector_start: 0,
                    results: Folded::from(&mut y[..]),
                    results_start: 0,
                });
                assert_eq!(y, exact, "{count} rows of {stride}");
            }
        }
        check(pulp::Scalar::new());
        check(pulp::Scalar128b);
        check(pulp::Scalar256b);
        check(pulp::Scalar512b);
    }
}
