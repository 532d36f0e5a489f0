//! Takes the keys of tiles through a butterfly whose switches are set already, and notes how their
//! records must follow. `bits` has a tile's word for each layer.

use core::arch::x86_64::*;
use core::array::from_fn;

use bytemuck::must_cast;

use super::column::{self, COMPARATORS, swap_masked};
use super::keys::to_bytes;
use super::rules;
use crate::network::TILE;

/// The layers across tiles, from layer `lowest` up. Returns what [`super::keys::between`] does.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn between<const ROWS: usize, const OUTWARDS: bool>(
    keys: [&mut [u64; TILE]; ROWS],
    bits: [&[u16]; ROWS],
    lowest: u32,
) -> [__m256i; COMPARATORS] {
    let mut keys = keys.map(|tile| tile.as_chunks_mut::<4>().0);
    let mut masks = [[_mm256_setzero_si256(); 4]; COMPARATORS];
    column::butterfly::<ROWS, OUTWARDS, _>(&mut [_mm256_setzero_si256(); ROWS], |number, _, _| {
        masks[number] =
            spread(bits[column::lower(number)][lowest as usize + column::layer(number)]);
    });
    for quarter in 0..4 {
        let mut cells: [_; ROWS] = from_fn(|row| must_cast(keys[row][quarter]));
        column::butterfly::<ROWS, OUTWARDS, _>(&mut cells, |number, low, high| {
            swap_masked(low, high, masks[number][quarter]);
        });
        keys.iter_mut().zip(cells).for_each(|(tile, cell)| tile[quarter] = must_cast(cell));
    }
    from_fn(|number| to_bytes(masks[number]))
}

/// The layers within a tile. Returns, for each place, the place that its record comes from.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn within<const OUTWARDS: bool>(tile: &mut [u64; TILE], bits: &[u16]) -> __m256i {
    let unmoved: __m256i =
        must_cast([[0_u8, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]; 2]);
    let (mut keys, mut places): ([__m256i; 4], _) = (must_cast(*tile), unmoved);
    for layer in if OUTWARDS { [0, 1, 2, 3] } else { [3, 2, 1, 0] } {
        let masks = spread(bits[layer]);
        keys = from_fn(|quarter| {
            let (mut own, mut other) = match layer {
                0 => (keys[quarter], _mm256_shuffle_epi32::<0b01_00_11_10>(keys[quarter])),
                1 => (keys[quarter], _mm256_permute4x64_epi64::<0b01_00_11_10>(keys[quarter])),
                _ => (keys[quarter], keys[quarter ^ (layer - 1)]),
            };
            swap_masked(&mut own, &mut other, masks[quarter]);
            own
        });
        let distances = _mm256_and_si256(to_bytes(masks), _mm256_set1_epi8(1 << layer));
        places = _mm256_shuffle_epi8(places, _mm256_xor_si256(unmoved, distances));
    }
    *tile = must_cast(keys);
    places
}

/// Makes each bit the mask of a key.
#[inline]
#[target_feature(enable = "avx2")]
fn spread(bits: u16) -> [__m256i; 4] {
    let word = _mm256_set1_epi16(bits.cast_signed());
    let weights: [__m256i; 4] = must_cast(from_fn::<u64, TILE, _>(|place| 1 << place));
    from_fn(|at| rules::above(_mm256_and_si256(word, weights[at]), _mm256_setzero_si256()))
}
