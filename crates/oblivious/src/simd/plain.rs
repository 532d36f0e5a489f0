//! Moves records that lie one after the other, a whole record under each mask.
//!
//! One butterfly has too few layers to pay for flipping its tiles, if the records are long.

use core::arch::x86_64::__m256i;

use bytemuck::{must_cast, must_cast_ref};

use super::column::COMPARATORS;
use super::records::{self, for_each_column, repeated};
use super::vector::{Vector, Work};
use crate::network::TILE;

/// Whether records of this size are better left as they are for one butterfly.
pub(super) fn suits(size: usize) -> bool {
    size.is_multiple_of(size_of::<__m256i>()) && size >= 4 * size_of::<__m256i>()
}

/// Applies the swaps between tiles.
pub(super) struct Swap<'a, const ROWS: usize, const OUTWARDS: bool>(
    pub records::Swap<'a, ROWS, OUTWARDS>,
);

impl<const ROWS: usize, const OUTWARDS: bool> Work for Swap<'_, ROWS, OUTWARDS> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let records::Swap { mut rows, swaps } = self.0;
        let (size, swaps) = (rows[0].len() / TILE, repeated::<V, _>(swaps));
        for record in (0..=u8::MAX).take(TILE) {
            let (which, mut masks) = (V::repeat(must_cast([record; 32])), swaps);
            for mask in &mut masks {
                *mask = mask.shuffle(which);
            }
            let rows = rows.each_mut().map(|row| row.split_off_mut(..size).unwrap_or_default());
            for_each_column(
                rows,
                #[inline(always)]
                |cells| {
                    records::swap::<V, ROWS, OUTWARDS>(cells, &masks);
                },
            );
        }
    }
}

/// Applies the swaps within a tile: four butterflies of four neighbours, and four of records that
/// lie four apart. Each has one lane of the `masks` that its keys gave.
pub(super) struct Within<'a, const OUTWARDS: bool> {
    pub tile: &'a mut [u8],
    pub masks: &'a [[__m256i; COMPARATORS]; 2],
}

impl<const OUTWARDS: bool> Work for Within<'_, OUTWARDS> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let (size, next) = (self.tile.len() / TILE, self.tile.as_ptr_range().end);
        for apart in if OUTWARDS { [false, true] } else { [true, false] } {
            for lane in 0..4 {
                let (first, step) = if apart { (lane, 4 * size) } else { (lane * 4, size) };
                let (a, rest) = self.tile[first * size..].split_at_mut(step);
                let (b, rest) = rest.split_at_mut(step);
                let (c, d) = rest.split_at_mut(step);
                if OUTWARDS {
                    // This is the first pass to come to a tile, in an order that the CPU cannot foresee.
                    let eighth = next.wrapping_add((lane + 4 * usize::from(apart)) * 2 * size);
                    (0..size / 32).for_each(|line| super::prefetch(eighth.wrapping_add(line * 64)));
                }
                let noted = &self.masks[usize::from(apart)];
                let mut masks = [V::repeat(noted[0]); COMPARATORS];
                for (mask, noted) in masks.iter_mut().zip(noted) {
                    *mask = V::repeat(must_cast([must_cast_ref::<_, [i64; 4]>(noted)[lane]; 4]));
                }
                for_each_column(
                    [&mut a[..size], b, c, d],
                    #[inline(always)]
                    |cells| {
                        records::swap::<V, 4, OUTWARDS>(cells, &masks);
                    },
                );
            }
        }
    }
}
