//! Moves the records of tiles as their keys moved. Nearly all of a sort's time is spent here.
//!
//! A shuffle takes its indices from a register and moves bytes within one, so no address and no
//! timing depends on them.

use core::arch::x86_64::__m256i;

use super::column::{self, COMPARATORS};
use super::vector::{Vector, Work};

/// Applies the swaps between tiles.
pub(super) struct Swap<'a, const ROWS: usize, const OUTWARDS: bool> {
    pub rows: [&'a mut [u8]; ROWS],
    pub swaps: &'a [__m256i; COMPARATORS],
}

impl<const ROWS: usize, const OUTWARDS: bool> Work for Swap<'_, ROWS, OUTWARDS> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let masks = repeated::<V, _>(self.swaps);
        for_each_column(
            self.rows,
            #[inline(always)]
            |cells| {
                swap::<V, ROWS, OUTWARDS>(cells, &masks);
            },
        );
    }
}

/// Applies the swaps between tiles, and the moves within each: first, if `OUTWARDS`.
pub(super) struct SwapAndShuffle<'a, const ROWS: usize, const OUTWARDS: bool> {
    pub between: Swap<'a, ROWS, OUTWARDS>,
    pub places: &'a [__m256i; ROWS],
}

impl<const ROWS: usize, const OUTWARDS: bool> Work for SwapAndShuffle<'_, ROWS, OUTWARDS> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let Swap { rows, swaps } = self.between;
        let (masks, places) = (repeated::<V, _>(swaps), repeated::<V, _>(self.places));
        for_each_column(
            rows,
            #[inline(always)]
            |cells| {
                if OUTWARDS {
                    shuffle(cells, &places);
                }
                swap::<V, ROWS, OUTWARDS>(cells, &masks);
                if !OUTWARDS {
                    shuffle(cells, &places);
                }
            },
        );
    }
}

/// Applies the moves within one tile.
pub(super) struct Shuffle<'a> {
    pub tile: &'a mut [u8],
    pub places: __m256i,
}

impl Work for Shuffle<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let places = [V::repeat(self.places)];
        for_each_column(
            [self.tile],
            #[inline(always)]
            |cells| shuffle(cells, &places),
        );
    }
}

#[inline(always)]
pub(super) fn repeated<V: Vector, const N: usize>(patterns: &[__m256i; N]) -> [V; N] {
    let mut all = [V::repeat(patterns[0]); N];
    for index in 1..N {
        all[index] = V::repeat(patterns[index]);
    }
    all
}

#[inline(always)]
pub(super) fn swap<V: Vector, const ROWS: usize, const OUTWARDS: bool>(
    cells: &mut [V; ROWS],
    masks: &[V; COMPARATORS],
) {
    column::butterfly::<ROWS, OUTWARDS, _>(
        cells,
        #[inline(always)]
        |number, low, high| {
            V::swap(low, high, masks[number]);
        },
    );
}

#[inline(always)]
fn shuffle<V: Vector, const ROWS: usize>(cells: &mut [V; ROWS], places: &[V; ROWS]) {
    for row in 0..ROWS {
        cells[row] = cells[row].shuffle(places[row]);
    }
}

/// Loads each vector of every row, lets `change` have them, and stores them back.
///
/// It prefetches nothing. On Ice Lake every way of doing so was slower than the CPU's own guesses.
#[inline(always)]
pub(super) fn for_each_column<V: Vector, const ROWS: usize>(
    rows: [&mut [u8]; ROWS],
    change: impl Fn(&mut [V; ROWS]),
) {
    let columns = rows.iter().map(|row| row.len()).min().unwrap_or(0) / size_of::<V>();
    let rows = rows.map(|row| row.as_mut_ptr().cast::<V>());
    for column in 0..columns {
        // SAFETY: every row has that many vectors, and is borrowed mutably. Any bytes are a vector.
        unsafe {
            let mut cells = [rows[0].add(column).read_unaligned(); ROWS];
            for row in 1..ROWS {
                cells[row] = rows[row].add(column).read_unaligned();
            }
            change(&mut cells);
            for row in 0..ROWS {
                rows[row].add(column).write_unaligned(cells[row]);
            }
        }
    }
}
