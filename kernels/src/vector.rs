//! The scalar product in vectors, written once and compiled for each instruction set that a CPU may offer.

use pulp::{Arch, Simd, WithSimd};

use crate::folded::{View, Window};

/// Numbers between two applications of the twin's mask.
const DOT_PIECE: usize = 1024;
pub(crate) const DOT_WINDOW: Window = Window { starts: 1, reach: DOT_PIECE };

/// The instructions that this CPU's kernels use.
pub fn instruction_set() -> &'static str {
    struct Lanes;

    impl WithSimd for Lanes {
        type Output = usize;

        fn with_simd<S: Simd>(self, _: S) -> usize {
            S::F64_LANES
        }
    }

    match Arch::new().dispatch(Lanes) {
        8 => "AVX-512",
        4 => "AVX2",
        2 => "NEON",
        _ => "scalar",
    }
}

/// The sum of `x[i] * y[i]` over `len` numbers from `start`.
pub(crate) struct DotProduct<'a> {
    pub x: View<'a>,
    pub y: View<'a>,
    pub start: usize,
    pub len: usize,
}

impl WithSimd for DotProduct<'_> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f64 {
        // With one accumulator, the latency of the add would hide the memory.
        let mut sums = [simd.splat_f64s(0.0); 4];
        let (mut at, end) = (self.start, self.start + self.len);
        while end - at >= DOT_PIECE {
            add_products(simd, &mut sums, self.x.span(at, DOT_PIECE), self.y.span(at, DOT_PIECE));
            at += DOT_PIECE;
        }
        let tail =
            add_products(simd, &mut sums, self.x.span(at, end - at), self.y.span(at, end - at));
        let [a, b, c, d] = sums;
        simd.reduce_sum_f64s(simd.add_f64s(simd.add_f64s(a, b), simd.add_f64s(c, d))) + tail
    }
}

/// Returns the products that fill no vector.
#[inline(always)]
fn add_products<S: Simd>(simd: S, sums: &mut [S::f64s; 4], x: &[f64], y: &[f64]) -> f64 {
    let ((x, x_tail), (y, y_tail)) = (S::as_simd_f64s(x), S::as_simd_f64s(y));
    let ((x, x_rest), (y, y_rest)) = (x.as_chunks::<4>(), y.as_chunks::<4>());
    for (x, y) in x.iter().zip(y) {
        for k in 0..4 {
            sums[k] = simd.mul_add_e_f64s(x[k], y[k], sums[k]);
        }
    }
    for ((x, y), sum) in x_rest.iter().zip(y_rest).zip(sums) {
        *sum = simd.mul_add_e_f64s(*x, *y, *sum);
    }
    if x_tail.is_empty() { 0.0 } else { crate::numeric::scalar_dot(x_tail, y_tail) }
}
