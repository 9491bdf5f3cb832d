//! How fast the calling core runs right now, on two loops that touch no memory.

use std::{arch::asm, hint::black_box, time::Instant};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct CoreSpeed {
    /// One chain of dependent instructions, which only the clock can speed up or slow down.
    pub chain_seconds: f64,
    /// Many chains at once, which fill the core and so feel a busy SMT sibling.
    pub wide_seconds: f64,
}

impl CoreSpeed {
    pub fn chain_seconds() -> f64 {
        fastest_of_three(|| {
            let mut x = black_box(1_u64);
            (0..1500).for_each(|_| x = (x ^ (x >> 29)).wrapping_mul(0x9E37_79B9_7F4A_7C15));
            x
        })
    }

    /// Takes some microseconds.
    pub fn now() -> Self {
        Self {
            chain_seconds: Self::chain_seconds(),
            wide_seconds: fastest_of_three(|| {
                let mut chains = [1_u64; 8];
                for step in 0..black_box(800) {
                    for _ in 0..4 {
                        chains = chains.map(|x| in_register(x.wrapping_add(step)));
                    }
                }
                chains.into_iter().fold(0, u64::wrapping_add)
            }),
        }
    }
}

/// The compiler can neither fold nor vectorise what passes through here. A chain that it kept on the
/// stack would have several speeds on an idle core.
#[inline(always)]
fn in_register(mut value: u64) -> u64 {
    // SAFETY: there is no instruction.
    unsafe { asm!("/* {} */", inout(reg) value, options(nomem, nostack, preserves_flags)) };
    value
}

/// An interrupt can only lengthen a loop this short.
fn fastest_of_three(body: impl Fn() -> u64) -> f64 {
    let time = |_| {
        let start = Instant::now();
        black_box(body());
        start.elapsed().as_secs_f64()
    };
    (0..3).map(time).fold(f64::INFINITY, f64::min)
}
