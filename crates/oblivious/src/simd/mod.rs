//! The networks with AVX2 and AVX-512. The keys alone decide what moves, and the records then follow.
//!
//! Each 16 records are kept as a tile, in which every 16 bytes hold one byte of all sixteen. A
//! comparator between tiles is then one masked swap for all their records, and the four layers of
//! a butterfly that stay within a tile are one byte shuffle.
//!
//! AVX2 is known from the compiler's flags or, outside an enclave, from the CPU. AVX-512 is known
//! from `std`. Every branch here is on those and on lengths, which are public.

#![allow(unsafe_code)]

mod column;
mod grid;
mod groups;
mod jobs;
mod keys;
#[cfg(feature = "alloc")]
mod lanes;
mod leaf;
mod passes;
mod plain;
mod records;
mod rules;
mod switch;
mod threads;
mod transpose;
mod vector;

use bytemuck::must_cast_slice_mut;
use zeroize::Zeroize;

use crate::Engine;
use crate::network::{HOLE, Job, TILE};
use grid::{Grid, Layout};

cpufeatures::new!(cpu, "avx2");

/// Two tiles of such records are kept on the stack.
const LARGEST_RECORD: usize = 1024;

/// Room for the records of one tile.
#[repr(align(64))]
struct Buffer([u64; TILE * LARGEST_RECORD / 8]);

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: every x86-64 CPU has the instruction, and it never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) };
}

/// Flips the records of a tile and returns true, if the CPU can.
#[inline]
pub(crate) fn try_flip(records: &mut [u8]) -> bool {
    let suits = cpu::get();
    if suits {
        // SAFETY: the CPU has AVX2.
        unsafe { transpose::flip(vector::Width::widest_for(records.len()), records) };
    }
    suits
}

/// Sorts each of four lanes of words below 2^63 and returns true, if the CPU can.
#[cfg(feature = "alloc")]
pub(crate) fn try_lanes(rows: &mut [[u64; 4]]) -> bool {
    let suits = cpu::get();
    if suits {
        // SAFETY: the CPU has AVX2.
        unsafe { lanes::sort(rows, false) };
    }
    suits
}

/// Does `job` on whole tiles and returns true, if the CPU can.
pub(crate) fn try_tiles(
    words: &mut [u64],
    size: usize,
    job: Job<'_>,
    flip_after: bool,
    engine: Engine,
) -> bool {
    let suits = engine != Engine::Portable && cpu::get();
    if suits {
        // SAFETY: the CPU has AVX2.
        unsafe {
            jobs::run(Grid::of_tiles(words, size, flip_after).on(engine), job, engine.threads())
        };
    }
    suits
}

/// Does `job` on slices and returns true, unless the CPU or their shape rules that out.
pub(crate) fn try_slices(
    keys: &mut [u64],
    records: &mut [u8],
    size: usize,
    job: Job<'_>,
    engine: Engine,
) -> bool {
    // A tile must be a whole number of vectors.
    let fits = keys.len() > TILE && size.is_multiple_of(2) && size <= LARGEST_RECORD;
    let suits = fits && engine != Engine::Portable && cpu::get();
    if suits {
        // SAFETY: the CPU has AVX2.
        unsafe { run_on_slices(keys, records, size, job, engine) };
    }
    suits
}

/// A padded tile stands in for the records that make no whole one. Its padding sorts last and
/// equal keys never swap, so it stays put; to a butterfly it is holes.
#[target_feature(enable = "avx2")]
fn run_on_slices(keys: &mut [u64], records: &mut [u8], size: usize, job: Job<'_>, engine: Engine) {
    let (len, bytes) = (keys.len(), TILE * size);
    let (keys, rest_keys) = keys.as_chunks_mut();
    let (records, rest) = records.split_at_mut(keys.len() * bytes);
    let (mut last_keys, mut last, mut scratch) = ([HOLE; TILE], Buffer([0; _]), Buffer([0; _]));
    let (last, scratch) = (&mut last.0[..bytes / 8], &mut scratch.0[..bytes / 8]);
    let last_records: &mut [u8] = must_cast_slice_mut(last);
    last_keys[..rest_keys.len()].copy_from_slice(rest_keys);
    last_records[..rest.len()].copy_from_slice(rest);

    // The grid flips each tile as it first and last comes to it, but only some sizes flip in place.
    let layout = match job {
        Job::Compact | Job::Expand if plain::suits(size) => Layout::Plain,
        _ => Layout::Flipped,
    };
    let flips = size.is_multiple_of(TILE);
    let mut transpose = |records: &mut [u8], last: &mut [u8], shape| {
        if !flips {
            for tile in crate::pieces_mut(records, bytes).chain([last]) {
                transpose::through(must_cast_slice_mut(scratch), tile, shape);
            }
        }
    };
    transpose(records, last_records, [TILE, size]);
    let spare = crate::Tile { keys: &mut last_keys, records: last_records };
    jobs::run(
        Grid::of_slices(keys, records, spare, len, layout, flips).on(engine),
        job,
        engine.threads(),
    );
    transpose(records, last_records, [size, TILE]);

    rest_keys.copy_from_slice(&last_keys[..rest_keys.len()]);
    rest.copy_from_slice(&last_records[..rest.len()]);
    [&mut last_keys[..], last, scratch].into_iter().for_each(Zeroize::zeroize);
}
