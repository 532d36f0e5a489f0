//! Four bitonic sorts of bare words at once, one in each lane of a vector. No word changes lanes,
//! so nothing is shuffled. Words are below 2^63, and every branch is on lengths.

use core::arch::x86_64::__m256i;
use core::array::from_fn;

use bytemuck::must_cast;

use super::column::{self, swap_masked};
use super::rules::above;

type Row = [u64; 4];

/// So many rows stay in the nearest cache.
const NEAR: usize = 512;

#[target_feature(enable = "avx2")]
pub(super) fn sort(rows: &mut [Row], descending: bool) {
    match rows.len() {
        ..=1 => {}
        8 if descending => sort_eight::<true>(rows),
        8 => sort_eight::<false>(rows),
        len => {
            let (first, second) = rows.split_at_mut(len.next_power_of_two() / 2);
            sort(first, !descending);
            sort(second, descending);
            if descending { merge::<true>(rows) } else { merge::<false>(rows) }
        }
    }
}

/// As [`Job::Merge`](crate::network::Job::Merge).
#[target_feature(enable = "avx2")]
fn merge<const DOWN: bool>(mut rows: &mut [Row]) {
    while !rows.len().is_power_of_two() {
        let (whole, rest) = rows.split_at_mut(rows.len().next_power_of_two() / 2);
        for (low, high) in whole.iter_mut().zip(&mut *rest) {
            let (mut a, mut b) = (must_cast(*low), must_cast(*high));
            order::<DOWN>(&mut a, &mut b);
            (*low, *high) = (must_cast(a), must_cast(b));
        }
        merge_whole::<DOWN>(whole);
        rows = rest;
    }
    merge_whole::<DOWN>(rows);
}

/// The number of rows is a power of two.
#[target_feature(enable = "avx2")]
fn merge_whole<const DOWN: bool>(rows: &mut [Row]) {
    let mut span = rows.len();
    while span > 1 {
        span = match span.ilog2() {
            1 => pass::<2, DOWN>(rows, span),
            // Eight rows that lie whole pages apart would evict one another.
            2 | 4 | 5 | 7 | 8 | 10.. => pass::<4, DOWN>(rows, span),
            _ => pass::<8, DOWN>(rows, span),
        };
        if rows.len() > NEAR {
            return crate::pieces_mut(rows, span).for_each(|part| merge_whole::<DOWN>(part));
        }
    }
}

/// The farthest layers of each butterfly of `span` rows. Returns the span of those that are left.
#[inline]
#[target_feature(enable = "avx2")]
fn pass<const ROWS: usize, const DOWN: bool>(rows: &mut [Row], span: usize) -> usize {
    let (stride, mut start) = (span / ROWS, 0);
    while let Some(part) = rows.get_mut(start..start + span) {
        let part = part.as_mut_ptr().cast::<__m256i>();
        for offset in 0..stride {
            // SAFETY: the part has `ROWS` times `stride` vectors, and is borrowed mutably.
            unsafe {
                let cell = |row: usize| part.add(row * stride + offset);
                let mut cells: [_; ROWS] = from_fn(|row| cell(row).read_unaligned());
                column::butterfly::<ROWS, false, _>(&mut cells, |_, a, b| order::<DOWN>(a, b));
                (0..ROWS).for_each(|row| cell(row).write_unaligned(cells[row]));
            }
        }
        start += span;
    }
    stride
}

/// Batcher's odd-even merge sort, in registers.
#[target_feature(enable = "avx2")]
fn sort_eight<const DOWN: bool>(rows: &mut [Row]) {
    let mut cells: [__m256i; 8] = from_fn(|row| must_cast(rows[row]));
    macro_rules! comparators {
        ($($low:literal $high:literal,)*) => {$(
            if let Ok([low, high]) = cells.get_disjoint_mut([$low, $high]) {
                order::<DOWN>(low, high);
            }
        )*};
    }
    comparators! {
        0 1, 2 3, 4 5, 6 7,  0 2, 1 3, 4 6, 5 7,  1 2, 5 6,
        0 4, 1 5, 2 6, 3 7,  2 4, 3 5,  1 2, 3 4, 5 6,
    }
    rows.iter_mut().zip(cells).for_each(|(row, cell)| *row = must_cast(cell));
}

#[inline]
#[target_feature(enable = "avx2")]
fn order<const DOWN: bool>(low: &mut __m256i, high: &mut __m256i) {
    swap_masked(low, high, if DOWN { above(*high, *low) } else { above(*low, *high) });
}
