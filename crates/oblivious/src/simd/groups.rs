//! Takes one group of tiles through its layers: first the keys, and then the records.

use core::arch::x86_64::{__m256i, _mm256_set1_epi64x, _mm256_setzero_si256, _mm256_sub_epi64};
use core::array::from_fn;

use super::column::COMPARATORS;
use super::grid::{Grid, Layout};
use super::passes::Group;
use super::records::{Swap, SwapAndShuffle};
use super::{keys, plain, rules, switch, transpose};
use crate::Tile;
use crate::network::TILE;
use crate::switches::Switches;

#[inline(never)]
#[target_feature(enable = "avx2")]
pub(super) fn merge_group<const ROWS: usize>(
    grid: &Grid<'_>,
    group: Group,
    flips: [bool; 2],
    down: bool,
) {
    // SAFETY: a group's rows differ, and `Walk` gives them to no other thread meanwhile.
    let mut rows: [_; ROWS] = from_fn(|row| unsafe { grid.tile(group.first + row * group.stride) });
    let (bias, decide) = (rules::bias(down), |_, low, high| rules::above(low, high));
    flip_if(grid, flips[0], &mut rows);
    let swaps = keys::between::<ROWS, false>(keys_of(&mut rows), bias, decide);
    if group.is_innermost() {
        let mut places = [bias; ROWS];
        for (places, row) in places.iter_mut().zip(&mut rows) {
            *places = keys::within::<false>(row.keys, bias, decide);
        }
        grid.width.run(SwapAndShuffle {
            between: swap::<ROWS, false>(&mut rows, &swaps),
            places: &places,
        });
    } else {
        grid.width.run(swap::<ROWS, false>(&mut rows, &swaps));
    }
    flip_if(grid, flips[1], &mut rows);
}

/// Without records, the compiler drops all that notes how they must follow.
#[inline(never)]
#[target_feature(enable = "avx2")]
pub(super) fn merge_keys<const ROWS: usize>(grid: &Grid<'_>, group: Group, down: bool) {
    // SAFETY: a group's rows differ, and `Walk` gives them to no other thread meanwhile.
    let mut rows: [_; ROWS] = from_fn(|row| unsafe { grid.tile(group.first + row * group.stride) });
    let (bias, decide) = (rules::bias(down), |_, low, high| rules::above(low, high));
    keys::between::<ROWS, false>(keys_of(&mut rows), bias, decide);
    if group.is_innermost() {
        rows.iter_mut().for_each(|row| _ = keys::within::<false>(row.keys, bias, decide));
    }
}

#[inline(never)]
#[target_feature(enable = "avx2")]
pub(super) fn permute_group<const ROWS: usize, const OUTWARDS: bool>(
    grid: &Grid<'_>,
    group: Group,
    switches: Switches<'_>,
) {
    let numbers: [_; ROWS] = from_fn(|row| group.first + row * group.stride);
    // SAFETY: a group's rows differ, and `Walk` gives them to no other thread meanwhile.
    let mut rows = numbers.map(|number| unsafe { grid.tile(number) });
    let (bits, lowest) = (numbers.map(|it| switches.tile(OUTWARDS, it)), group.stride * TILE);
    let between =
        |rows: &mut _| switch::between::<ROWS, OUTWARDS>(keys_of(rows), bits, lowest.ilog2());
    let within = |rows: &mut [Tile<'_>; ROWS]| {
        from_fn(|row| switch::within::<OUTWARDS>(rows[row].keys, bits[row]))
    };
    if !group.is_innermost() {
        let swaps = between(&mut rows);
        grid.width.run(swap::<ROWS, OUTWARDS>(&mut rows, &swaps));
    } else if OUTWARDS {
        flip_if(grid, grid.flips[0], &mut rows);
        let (places, swaps) = (within(&mut rows), between(&mut rows));
        grid.width.run(SwapAndShuffle {
            between: swap::<ROWS, true>(&mut rows, &swaps),
            places: &places,
        });
    } else {
        let (swaps, places) = (between(&mut rows), within(&mut rows));
        grid.width.run(SwapAndShuffle {
            between: swap::<ROWS, false>(&mut rows, &swaps),
            places: &places,
        });
        flip_if(grid, grid.flips[1], &mut rows);
    }
}

/// Between tiles, places count from the end. Within one it makes no difference, and they do not.
#[inline(never)]
#[target_feature(enable = "avx2")]
#[allow(clippy::cast_possible_wrap, reason = "a place is below 2^31")]
pub(super) fn steer_group<const ROWS: usize, const OUTWARDS: bool>(
    grid: &Grid<'_>,
    group: Group,
    flips: [bool; 2],
) {
    let first = grid.tiles() - 1 - group.first;
    // SAFETY: a group's rows differ, and `Walk` gives them to no other thread meanwhile.
    let mut rows: [_; ROWS] = from_fn(|row| unsafe { grid.tile(first - row * group.stride) });
    let (none, lowest) = (_mm256_setzero_si256(), (group.stride * TILE).ilog2() as usize);
    let last = _mm256_set1_epi64x((grid.tiles() * TILE - 1) as i64);
    let between = |rows: &mut [Tile<'_>; ROWS]| {
        keys::between::<ROWS, OUTWARDS>(keys_of(rows), none, |layer, near, far| {
            rules::steer([near, far], |key| _mm256_sub_epi64(last, key), lowest + layer)
        })
    };
    let within = |rows: &mut [Tile<'_>; ROWS]| {
        from_fn(|row| {
            keys::within::<OUTWARDS>(rows[row].keys, none, |at, a, b| steer_near(at, a, b))
        })
    };
    flip_if(grid, flips[0], &mut rows);
    if grid.layout == Layout::Plain {
        if OUTWARDS && group.is_innermost() {
            // Tiles count from the end, and this goes up through memory.
            rows.iter_mut().rev().for_each(|row| steer_plain_tile::<true>(grid, row));
        }
        let swaps = between(&mut rows);
        grid.width.run(plain::Swap(swap::<ROWS, OUTWARDS>(&mut rows, &swaps)));
        if !OUTWARDS && group.is_innermost() {
            rows.iter_mut().for_each(|row| steer_plain_tile::<false>(grid, row));
        }
    } else if !group.is_innermost() {
        let swaps = between(&mut rows);
        grid.width.run(swap::<ROWS, OUTWARDS>(&mut rows, &swaps));
    } else if OUTWARDS {
        let (places, swaps) = (within(&mut rows), between(&mut rows));
        grid.width.run(SwapAndShuffle {
            between: swap::<ROWS, true>(&mut rows, &swaps),
            places: &places,
        });
    } else {
        let (swaps, places) = (between(&mut rows), within(&mut rows));
        grid.width.run(SwapAndShuffle {
            between: swap::<ROWS, false>(&mut rows, &swaps),
            places: &places,
        });
    }
    flip_if(grid, flips[1], &mut rows);
}

#[inline]
#[target_feature(enable = "avx2")]
fn steer_near(layer: usize, low: __m256i, high: __m256i) -> __m256i {
    rules::steer([low, high], |key| key, layer)
}

#[inline(never)]
#[target_feature(enable = "avx2")]
fn steer_plain_tile<const OUTWARDS: bool>(grid: &Grid<'_>, tile: &mut Tile<'_>) {
    let none = _mm256_setzero_si256();
    let mut masks = [[none; COMPARATORS]; 2];
    let note = |lowest: usize, of_two| masks[lowest / 2] = of_two;
    keys::within_noting::<OUTWARDS>(tile.keys, none, |at, a, b| steer_near(at, a, b), note);
    grid.width.run(plain::Within::<OUTWARDS> { tile: tile.records, masks: &masks });
}

#[inline]
#[target_feature(enable = "avx2")]
fn flip_if(grid: &Grid<'_>, flip: bool, rows: &mut [Tile<'_>]) {
    if flip {
        rows.iter_mut().for_each(|row| transpose::flip(grid.width, row.records));
    }
}

#[inline(always)]
fn keys_of<'a, const ROWS: usize>(rows: &'a mut [Tile<'_>; ROWS]) -> [&'a mut [u64; TILE]; ROWS] {
    rows.each_mut().map(|row| &mut *row.keys)
}

#[inline(always)]
fn swap<'a, const ROWS: usize, const OUTWARDS: bool>(
    rows: &'a mut [Tile<'_>; ROWS],
    swaps: &'a [__m256i; COMPARATORS],
) -> Swap<'a, ROWS, OUTWARDS> {
    Swap { rows: rows.each_mut().map(|row| &mut *row.records), swaps }
}
