//! Arrays that the resident twin folds into a small window.
//!
//! Every position passes through a mask. The plain kernel's mask has all bits set, so the twin
//! runs the very same instructions. A kernel's windows total at most 16 KiB, half the smallest
//! usual L1.

use std::ops::{Deref, DerefMut};

use kernel::{Input, Output, Setup, Variant};

/// Numbers in one cache line. Vector kernels pad their rows to it.
pub const LINE: usize = 8;

pub struct Folded<A> {
    pub numbers: A,
    mask: usize,
}

/// A twin's view of one array.
#[derive(Clone, Copy)]
pub struct Window {
    /// Spans start below this power of two.
    pub starts: usize,
    /// The longest span.
    pub reach: usize,
}

impl Window {
    /// The length to allocate, and the mask.
    fn fold(self, setup: &Setup, len: usize) -> (usize, usize) {
        match setup.variant {
            Variant::Twin => (self.starts + self.reach, self.starts - 1),
            _ => (len, usize::MAX),
        }
    }

    pub fn input(self, setup: &Setup, len: usize) -> Folded<Input> {
        let (len, mask) = self.fold(setup, len);
        Folded { numbers: setup.memory.input(len), mask }
    }

    pub fn output(self, setup: &Setup, len: usize) -> Folded<Output> {
        let (len, mask) = self.fold(setup, len);
        Folded { numbers: setup.memory.output(len), mask }
    }

    /// Rows of `width` inputs, padded with zeros to whole lines so that vector code needs no tail.
    pub fn padded_rows(self, setup: &Setup, rows: usize, width: usize) -> Folded<Input> {
        let stride = width.next_multiple_of(LINE);
        let Folded { mut numbers, mask } = self.output(setup, rows * stride);
        let values = setup.memory.input(numbers.len());
        numbers.copy_from_slice(&values);
        numbers.chunks_exact_mut(stride).for_each(|row| row[width..].fill(0.0));
        Folded { numbers: numbers.into_input(), mask }
    }
}

impl<A: Deref<Target = [f64]>> Folded<A> {
    /// A copy that a hot loop keeps in registers.
    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        View { numbers: &self.numbers, mask: self.mask }
    }
}

impl<A: DerefMut<Target = [f64]>> Folded<A> {
    #[inline(always)]
    pub fn view_mut(&mut self) -> Folded<&mut [f64]> {
        Folded { numbers: &mut self.numbers, mask: self.mask }
    }

    #[inline(always)]
    pub fn span_mut(&mut self, start: usize, len: usize) -> &mut [f64] {
        &mut self.numbers[start & self.mask..][..len]
    }
}

#[derive(Clone, Copy)]
pub struct View<'a> {
    numbers: &'a [f64],
    mask: usize,
}

impl<'a> View<'a> {
    #[inline(always)]
    pub fn span(self, start: usize, len: usize) -> &'a [f64] {
        &self.numbers[start & self.mask..][..len]
    }

    #[inline(always)]
    pub fn at(self, position: usize) -> f64 {
        self.numbers[position & self.mask]
    }
}

/// The (start, length) of each piece of `0..len`.
#[inline(always)]
pub fn pieces(len: usize, piece: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..len.div_ceil(piece)).map(move |index| (index * piece, piece.min(len - index * piece)))
}

impl<'a> From<&'a mut [f64]> for Folded<&'a mut [f64]> {
    fn from(numbers: &'a mut [f64]) -> Self {
        Self { numbers, mask: usize::MAX }
    }
}
