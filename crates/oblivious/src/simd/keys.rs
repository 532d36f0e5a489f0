//! Takes the keys of tiles through a butterfly, and notes how their records must follow.
//!
//! A `decide` function gives the mask of four comparators, from their layer and their keys. Keys
//! are XORed with `bias` meanwhile.

use core::arch::x86_64::*;
use core::array::from_fn;

use bytemuck::must_cast;

use super::column::{self, COMPARATORS, swap_masked};
use crate::network::TILE;

/// A tile's keys, four to a vector.
pub(super) type Quarters = [__m256i; 4];

/// The layers across tiles. Returns, for each comparator, a byte of ones for each record that swaps.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn between<const ROWS: usize, const OUTWARDS: bool>(
    keys: [&mut [u64; TILE]; ROWS],
    bias: __m256i,
    decide: impl Fn(usize, __m256i, __m256i) -> __m256i,
) -> [__m256i; COMPARATORS] {
    let mut keys = keys.map(|tile| tile.as_chunks_mut::<4>().0);
    let mut masks = [[_mm256_setzero_si256(); 4]; COMPARATORS];
    for quarter in 0..4 {
        let mut cells: [_; ROWS] =
            from_fn(|row| _mm256_xor_si256(must_cast(keys[row][quarter]), bias));
        column::butterfly::<ROWS, OUTWARDS, _>(&mut cells, |number, low, high| {
            masks[number][quarter] = decide(column::layer(number), *low, *high);
            swap_masked(low, high, masks[number][quarter]);
        });
        for (tile, cell) in keys.iter_mut().zip(cells) {
            tile[quarter] = must_cast(_mm256_xor_si256(cell, bias));
        }
    }
    from_fn(|number| to_bytes(masks[number]))
}

/// The layers within a tile. Returns, for each place, the place that its record comes from.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn within<const OUTWARDS: bool>(
    tile: &mut [u64; TILE],
    bias: __m256i,
    decide: impl Fn(usize, __m256i, __m256i) -> __m256i,
) -> __m256i {
    within_noting::<OUTWARDS>(tile, bias, decide, |_, _| {})
}

/// As [`within`]. It gives `note` the masks of each two layers, with the lower one's number.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn within_noting<const OUTWARDS: bool>(
    tile: &mut [u64; TILE],
    bias: __m256i,
    decide: impl Fn(usize, __m256i, __m256i) -> __m256i,
    mut note: impl FnMut(usize, [__m256i; COMPARATORS]),
) -> __m256i {
    let biased = |keys: Quarters| keys.map(|keys| _mm256_xor_si256(keys, bias));
    let mut keys = biased(must_cast(*tile));
    let mut places: Quarters = must_cast(from_fn::<_, TILE, _>(|place| place as u64));
    // The layers 8 and 4 apart are between vectors. Once transposed, so are those 2 and 1 apart.
    for lowest in if OUTWARDS { [0, 2] } else { [2, 0] } {
        if OUTWARDS {
            (keys, places) = (transposed(keys), transposed(places));
        }
        let mut masks = [_mm256_setzero_si256(); COMPARATORS];
        column::butterfly::<4, OUTWARDS, _>(&mut keys, |number, low, high| {
            masks[number] = decide(lowest + column::layer(number), *low, *high);
            swap_masked(low, high, masks[number]);
        });
        note(lowest, masks);
        column::butterfly::<4, OUTWARDS, _>(&mut places, |number, low, high| {
            swap_masked(low, high, masks[number]);
        });
        if !OUTWARDS {
            (keys, places) = (transposed(keys), transposed(places));
        }
    }
    *tile = must_cast(biased(keys));
    to_bytes(places)
}

#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn transposed([a, b, c, d]: Quarters) -> Quarters {
    let even = (_mm256_unpacklo_epi64(a, b), _mm256_unpacklo_epi64(c, d));
    let odd = (_mm256_unpackhi_epi64(a, b), _mm256_unpackhi_epi64(c, d));
    [
        _mm256_permute2x128_si256::<0x20>(even.0, even.1),
        _mm256_permute2x128_si256::<0x20>(odd.0, odd.1),
        _mm256_permute2x128_si256::<0x31>(even.0, even.1),
        _mm256_permute2x128_si256::<0x31>(odd.0, odd.1),
    ]
}

/// Narrows sixteen words from -1 to 15 to bytes, in order, in each half of a vector.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn to_bytes([a, b, c, d]: Quarters) -> __m256i {
    // Packing keeps to each half, and leaves the words in the order 0 1 4 5 8 9 12 13 | 2 3 6 7 …
    const IN_ORDER: [u8; TILE] = [0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15];
    let shorts = _mm256_packs_epi32(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
    let bytes = _mm256_permute4x64_epi64::<0b10_00_10_00>(_mm256_packs_epi16(shorts, shorts));
    _mm256_shuffle_epi8(bytes, must_cast([IN_ORDER; 2]))
}
