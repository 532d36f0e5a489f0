//! Cutting slices without a division, so that a kernel's machine code can be held to having none.

use core::iter::from_fn;

/// Iterates over pieces of `len` elements, like `chunks_exact` but with no division instruction. It
/// yields nothing if `len` is 0.
#[inline(always)]
pub fn pieces<T>(mut slice: &[T], len: usize) -> impl Iterator<Item = &[T]> {
    from_fn(move || slice.split_off(..len).filter(|_| len > 0))
}

/// Iterates over mutable pieces of `len` elements, like `chunks_exact_mut` but with no division
/// instruction. It yields nothing if `len` is 0.
#[inline(always)]
pub fn pieces_mut<T>(mut slice: &mut [T], len: usize) -> impl Iterator<Item = &mut [T]> {
    from_fn(move || slice.split_off_mut(..len).filter(|_| len > 0))
}
