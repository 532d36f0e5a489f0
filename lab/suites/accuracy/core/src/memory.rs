//! Reads, scans and histograms. An iteration is one read, one cache line or one row.

use std::array;
use std::hint::black_box;

use crate::{Kernel, Row, in_turn, scattered};

/// Adds up words at random places. No address depends on a read, so the reads overlap.
pub(crate) fn random_read(bytes: usize) -> Kernel {
    let (words, mut place) = (black_box(vec![3usize; bytes / 8]), 0xdead_beef_usize);
    Box::new(move |reads| {
        let (words, mut at, mut sum) = (&words[..], place, 0);
        for _ in 0..reads {
            at = at.wrapping_mul(2_862_933_555_777_941_757).wrapping_add(3_037_000_493);
            sum += words[at % words.len()];
        }
        place = at;
        sum == 3 * reads
    })
}

/// Tests each byte of a column against a range, and stores a bit for it. One in 64 is in range.
pub(crate) fn scan(bytes: usize) -> Kernel {
    let line = |index: usize| array::from_fn(|at| if at == index % 64 { 2 } else { 200 });
    let column: Vec<[u8; 64]> = black_box((0..bytes / 64).map(line).collect());
    let (mut masks, mut position) = (vec![0u64; column.len()], 0);
    Box::new(move |lines| {
        let mut is_right = true;
        in_turn(&column, &mut position, lines, |start, lines| {
            for (line, mask) in lines.iter().zip(&mut masks[start..]) {
                let words = line.as_chunks().0.iter().map(|it| in_range(u64::from_le_bytes(*it)));
                *mask = words.enumerate().map(|(at, bits)| bits << (8 * at)).sum();
            }
            is_right &= black_box(&masks)[start] == 1 << (start % 64);
        });
        is_right
    })
}

/// A bit for each of a word's bytes, which is set if that is from 1 to 3.
fn in_range(word: u64) -> u64 {
    const EACH: u64 = u64::MAX / 255;
    let at_least = |least: u64| (word & (127 * EACH)) + (128 - least) * EACH;
    let marks = at_least(1) & !at_least(4) & !word & (128 * EACH);
    (marks >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56
}

/// Counts rows of a key and a payload by their key. It computes `UNROLL` indexes before it
/// increments any counter, and an iteration is that many rows.
pub(crate) fn histogram<const UNROLL: usize>(rows: usize, bins: usize) -> Kernel {
    let rows = scattered(1 << 31, rows);
    let (mut counters, mut position) = (vec![0u32; bins], 0);
    Box::new(move |groups| {
        counters.fill(0);
        in_turn(rows.as_chunks::<UNROLL>().0, &mut position, groups, |_, groups| {
            count(groups, &mut counters)
        });
        counters.iter().map(|it| *it as usize).sum::<usize>() == groups * UNROLL
    })
}

#[inline(never)]
fn count<const UNROLL: usize>(groups: &[[Row; UNROLL]], counters: &mut [u32]) {
    let Some(mask) = counters.len().checked_sub(1) else { return };
    for group in groups {
        let indexes = group.map(|[key, _]| key as usize & mask);
        // Or else the compiler would move each load down to its increment.
        std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
        indexes.into_iter().for_each(|index| counters[index] += 1);
    }
}
