//! Takes one vector from each tile of a group through up to three layers, in registers.

use core::arch::x86_64::{__m256i, _mm256_and_si256, _mm256_xor_si256};

/// The comparators in a merge of eight rows.
pub(super) const COMPARATORS: usize = 12;

/// Calls `comparator` with the number and the two cells of each comparator of a butterfly. The
/// layers go from the farthest pairs to the nearest, or the other way if `OUTWARDS`.
#[inline(always)]
pub(super) fn butterfly<const ROWS: usize, const OUTWARDS: bool, V>(
    cells: &mut [V; ROWS],
    mut comparator: impl FnMut(usize, &mut V, &mut V),
) {
    // Spelled out, since the cells stay in registers only if every index is a constant.
    macro_rules! comparators {
        ($($number:literal: $low:literal $high:literal,)*) => {$(
            if let Ok([low, high]) = cells.get_disjoint_mut([$low, $high]) {
                comparator($number, low, high);
            }
        )*};
    }
    if OUTWARDS {
        comparators! {
            8: 0 1,  9: 2 3, 10: 4 5, 11: 6 7,
            4: 0 2,  5: 1 3,  6: 4 6,  7: 5 7,
            0: 0 4,  1: 1 5,  2: 2 6,  3: 3 7,
        }
    } else {
        comparators! {
            0: 0 4,  1: 1 5,  2: 2 6,  3: 3 7,
            4: 0 2,  5: 1 3,  6: 4 6,  7: 5 7,
            8: 0 1,  9: 2 3, 10: 4 5, 11: 6 7,
        }
    }
}

/// The base-2 logarithm of the distance between the two cells of a comparator.
#[inline(always)]
pub(super) fn layer(number: usize) -> usize {
    2 - number / 4
}

/// The lower of the two cells of a comparator.
#[inline(always)]
pub(super) fn lower(number: usize) -> usize {
    [0, 1, 2, 3, 0, 1, 4, 5, 0, 2, 4, 6][number]
}

/// Exchanges the bits that `mask` selects. Never a blend: the compiler turns a blend in place
/// into a masked store, and then the secret decides what is written.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn swap_masked(a: &mut __m256i, b: &mut __m256i, mask: __m256i) {
    let difference = _mm256_and_si256(_mm256_xor_si256(*a, *b), mask);
    *a = _mm256_xor_si256(*a, difference);
    *b = _mm256_xor_si256(*b, difference);
}
