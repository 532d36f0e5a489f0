//! Sorts the keys of one tile, and notes where each came from.

use core::arch::x86_64::{__m256i, _mm256_xor_si256};
use core::array::from_fn;

use bytemuck::must_cast;

use super::column::swap_masked;
use super::keys::{Quarters, to_bytes, transposed};
use super::rules;
use crate::Conditional;
use crate::network::{Run, TILE, for_each_in_sort, order};

/// Sorts the first `len` keys. Returns, for each place, the place that its key comes from.
#[inline]
#[target_feature(enable = "avx2")]
#[allow(clippy::cast_possible_truncation, reason = "a place is below 16")]
pub(super) fn sort(keys: &mut [u64; TILE], len: usize, descending: bool) -> __m256i {
    if len == TILE {
        return sort_whole(keys, descending);
    }
    let mut places: [u8; TILE] = from_fn(|place| place as u8);
    for_each_in_sort(Run { start: 0, len, descending }, &mut |low, high, descending| {
        if let (Ok([low_key, high_key]), Ok([low, high])) =
            (keys.get_disjoint_mut([low, high]), places.get_disjoint_mut([low, high]))
        {
            u8::swap_if(low, high, order(low_key, high_key, descending));
        }
    });
    must_cast([places; 2])
}

/// The same comparators, a layer at a time. Those 8 and 4 apart are between vectors; once
/// transposed, so are those 2 and 1 apart.
///
/// The first half of a run is sorted against the run's direction. So keys are inverted once for each
/// first half that they are in, every comparator ascends, and each merge undoes one inversion.
#[inline]
#[target_feature(enable = "avx2")]
fn sort_whole(tile: &mut [u64; TILE], descending: bool) -> __m256i {
    // The halves that are first are those whose places lack a bit.
    let firsts = |bits: usize| -> Quarters {
        must_cast(from_fn::<u64, TILE, _>(|at| u64::from((!at & bits).count_ones() % 2) * u64::MAX))
    };
    let xor = |a: Quarters, b: Quarters| from_fn(|at| _mm256_xor_si256(a[at], b[at]));
    let bias = [rules::bias(descending); 4];
    let mut keys = transposed(xor(xor(must_cast(*tile), bias), firsts(8 | 4 | 2)));
    let mut places = transposed(must_cast(from_fn::<_, TILE, _>(|place| place as u64)));
    // Spelled out, since the vectors stay in registers only if every index is a constant.
    macro_rules! steps {
        ($($step:tt)*) => { $(step!($step);)* };
    }
    macro_rules! step {
        (near) => { steps!((0 1) (2 3)) };
        (far) => { steps!((0 2) (1 3)) };
        (transpose) => { (keys, places) = (transposed(keys), transposed(places)) };
        ([$bit:literal]) => { keys = xor(keys, transposed(firsts($bit))) };
        (($low:literal $high:literal)) => {
            let mask = rules::above(keys[$low], keys[$high]);
            for cells in [&mut keys, &mut places] {
                let (before, after) = cells.split_at_mut($high);
                swap_masked(&mut before[$low], &mut after[0], mask);
            }
        };
    }
    steps!(near[2]);
    steps!(far near [4]);
    steps!(transpose near transpose far near [8]);
    steps!(transpose far near transpose far near transpose);
    *tile = must_cast(xor(keys, bias));
    to_bytes(places)
}
