//! The change between records that lie one after the other and a tile. Every branch is public.

use core::arch::x86_64::*;
use core::array::from_fn;

use bytemuck::{bytes_of, pod_read_unaligned};

use super::vector::{Vector, Width, Work};
use crate::network::TILE;

/// Transposes each block of 16 by 16 bytes of sixteen records where it lies.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn flip(width: Width, records: &mut [u8]) {
    let size = records.len() / TILE;
    let mut left = 0;
    width.run(Flip { records, left: &mut left });
    for left in (left / TILE..size / TILE).map(|block| block * TILE) {
        let block = transposed_one(from_fn(|row| read(records, row * size + left)));
        (0..TILE).for_each(|row| write(records, row * size + left, block[row]));
    }
}

/// Flips as many blocks as fill whole vectors, and moves `left` past them.
struct Flip<'a> {
    records: &'a mut [u8],
    left: &'a mut usize,
}

impl Work for Flip<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let (size, start) = (self.records.len() / TILE, self.records.as_mut_ptr());
        *self.left = size / size_of::<V>() * size_of::<V>();
        for left in (0..size / size_of::<V>()).map(|column| column * size_of::<V>()) {
            // Tiles are flipped one after the other, and the CPU cannot foresee this order of reading.
            for line in 0..size_of::<V>() / 4 {
                super::prefetch(start.wrapping_add((size + left) * TILE + 192 + line * 64));
            }
            let cell = |row: usize| start.wrapping_add(row * size + left).cast::<V>();
            // SAFETY: each of the sixteen records has a vector from `left` on, and they are borrowed
            // mutably. Any bytes are a vector.
            unsafe {
                let mut block = [cell(0).read_unaligned(); TILE];
                for (row, vector) in block.iter_mut().enumerate() {
                    *vector = cell(row).read_unaligned();
                }
                for (row, vector) in transposed(
                    block,
                    #[inline(always)]
                    |a, b| a.interleave(b),
                )
                .iter()
                .enumerate()
                {
                    cell(row).write_unaligned(*vector);
                }
            }
        }
    }
}

/// Transposes a tile's bytes, seen as a matrix of this height and width, by way of `scratch`.
#[target_feature(enable = "avx2")]
pub(super) fn through(scratch: &mut [u8], tile: &mut [u8], [height, width]: [usize; 2]) {
    scratch.copy_from_slice(tile);
    if height.min(width) < TILE {
        for (row, bytes) in crate::pieces(scratch, width).enumerate() {
            bytes.iter().enumerate().for_each(|(column, &byte)| tile[column * height + row] = byte);
        }
        return;
    }
    // The last block overlaps the one before it, unless 16 divides the size.
    let blocks = |len: usize| (0..len).step_by(TILE).map(move |at| at.min(len - TILE));
    for top in blocks(height) {
        for left in blocks(width) {
            let block = transposed_one(from_fn(|row| read(scratch, (top + row) * width + left)));
            (0..TILE).for_each(|row| write(tile, (left + row) * height + top, block[row]));
        }
    }
}

#[inline(always)]
fn read(bytes: &[u8], at: usize) -> __m128i {
    pod_read_unaligned(&bytes[at..][..TILE])
}

#[inline(always)]
fn write(bytes: &mut [u8], at: usize, cell: __m128i) {
    bytes[at..][..TILE].copy_from_slice(bytes_of(&cell));
}

#[inline]
#[target_feature(enable = "avx2")]
fn transposed_one(rows: [__m128i; TILE]) -> [__m128i; TILE] {
    transposed(rows, |a, b| [_mm_unpacklo_epi8(a, b), _mm_unpackhi_epi8(a, b)])
}

/// Transposes the block in each 16 bytes of the vectors. Interleaving the first eight rows with the
/// last rotates the eight bits of each byte's place by one. Four times over, that exchanges its row
/// and its column.
#[inline(always)]
fn transposed<V: Copy>(mut rows: [V; TILE], interleave: impl Fn(V, V) -> [V; 2]) -> [V; TILE] {
    // Spelled out, since the rows stay in registers only if every index is a constant.
    macro_rules! interleave {
        () => { interleave!(0 1 2 3 4 5 6 7) };
        ($($row:literal)*) => {{
            let old = rows;
            $([rows[2 * $row], rows[2 * $row + 1]] = interleave(old[$row], old[$row + 8]);)*
        }};
    }
    interleave!();
    interleave!();
    interleave!();
    interleave!();
    rows
}
