use std::{
    ops::{Deref, DerefMut},
    ptr::NonNull,
    sync::Arc,
};

/// Where a kernel gets its arrays. Each starts on a cache line.
///
/// A kernel may use `Vec` instead, but the allocator tends to hand back the same physical pages,
/// and then the interval leaves out the effect of their placement.
pub trait Memory: Sync {
    /// Arbitrary whole numbers from 1 to 8, so that sums of products are exact in any order.
    fn input(&self, len: usize) -> Input;
    /// Zeros.
    fn output(&self, len: usize) -> Output;
    /// All cache within reach of the side that draws on it, where that is known.
    fn cache_bytes(&self) -> Option<u64> {
        None
    }
}

/// The number that a [`Memory`] keeps at one position of its inputs.
pub fn input_value(position: usize) -> f64 {
    let spread = (position as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = (spread ^ (spread >> 32)).wrapping_mul(0xD6E8_FEB8_6659_FD93);
    f64::from((mixed >> 61) as u32 + 1)
}

/// A read-only array that keeps its pages alive.
pub struct Input {
    numbers: NonNull<[f64]>,
    _owner: Arc<dyn Send + Sync>,
}

/// A writable array that keeps its pages alive.
pub struct Output(Input);

// SAFETY: the constructors' contracts make this as good as a `Box<[f64]>`.
unsafe impl Send for Input {}
// SAFETY: as above; a shared reference only reads.
unsafe impl Sync for Input {}

impl Input {
    /// # Safety
    /// While `owner` lives, `numbers` must be initialised and nothing else may write to them.
    pub unsafe fn new(numbers: NonNull<[f64]>, owner: Arc<dyn Send + Sync>) -> Self {
        Self { numbers, _owner: owner }
    }
}

impl Output {
    /// # Safety
    /// While `owner` lives, `numbers` must be initialised and writable, and nothing else may read
    /// or write them.
    pub unsafe fn new(numbers: NonNull<[f64]>, owner: Arc<dyn Send + Sync>) -> Self {
        Self(Input { numbers, _owner: owner })
    }

    pub fn into_input(self) -> Input {
        self.0
    }
}

impl Deref for Input {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        // SAFETY: the constructor's contract.
        unsafe { self.numbers.as_ref() }
    }
}

impl Deref for Output {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        &self.0
    }
}

impl DerefMut for Output {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f64] {
        // SAFETY: the constructor's contract gives this value sole access.
        unsafe { self.0.numbers.as_mut() }
    }
}

/// Memory from the allocator, for testing a kernel without the harness.
pub struct Heap;

impl Memory for Heap {
    fn input(&self, len: usize) -> Input {
        let mut numbers = self.output(len);
        // Starting from the address makes two inputs differ.
        let first = numbers.as_ptr() as usize;
        numbers.iter_mut().enumerate().for_each(|(at, x)| *x = input_value(first + at));
        numbers.into_input()
    }

    fn output(&self, len: usize) -> Output {
        let mut store = vec![0.0; len + 7];
        let skip = store.as_ptr().align_offset(64);
        let numbers = NonNull::from(&mut store[skip..][..len]);
        // SAFETY: moving the vector leaves its buffer in place, and nothing else can reach it.
        unsafe { Output::new(numbers, Arc::new(store)) }
    }
}
