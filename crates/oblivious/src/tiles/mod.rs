//! Keys and records in the layout that the vector code works in.

mod merge;
mod tile;

use core::ops::Range;

use bytemuck::must_cast_slice_mut;

use crate::error::Mismatch;
use crate::network::{self, Job, MOST_RECORDS, TILE};
use crate::portable::{self, Pairs};
use crate::{Choice, Conditional, Engine, HOLE, ShapeError, copy_or_clear, pieces_mut};
pub use tile::Tile;

/// The words in a cache line.
const SPARE: usize = 8;

/// A table in one buffer of tiles: sixteen keys, then their sixteen records, [flipped](Tile::flip).
///
/// A [`Table`](crate::Table) changes to this layout and back in every step. A caller who keeps it
/// pays for that once, and can send any range of tiles as one slice. The steps are those of a
/// `Table`, and each leaks the length, the record size and the buffer's address. They are fastest
/// if 64 divides that address.
pub struct Tiles<'a> {
    words: &'a mut [u64],
    count: usize,
    record_size: usize,
    engine: Engine,
}

impl<'a> Tiles<'a> {
    /// Returns the number of words that one tile takes, for records of `record_size` bytes.
    ///
    /// A spare cache line after the records makes it an odd number of lines. Otherwise the tiles that a
    /// pass takes together evict one another, and on Zen 3 it takes twice as long.
    pub const fn words(record_size: usize) -> usize {
        let spare = if record_size == 0 { 0 } else { SPARE };
        (TILE + spare).saturating_add(record_size.saturating_mul(TILE / 8))
    }

    /// Views `words` as a table of tiles. `record_size` must be a multiple of 16, and `words` must
    /// hold whole tiles.
    #[inline(never)]
    pub fn new(words: &'a mut [u64], record_size: usize) -> Result<Self, ShapeError> {
        let tile = Self::words(record_size);
        if !record_size.is_multiple_of(TILE) || !words.len().is_multiple_of(tile) {
            return Err(ShapeError(Mismatch::Tiles { words: words.len(), record_size }));
        }
        if words.len() / tile * TILE > MOST_RECORDS {
            return Err(ShapeError(Mismatch::TooLong(words.len() / tile * TILE)));
        }
        Ok(Self { count: words.len() / tile, words, record_size, engine: Engine::default() })
    }

    /// Sets the [`Engine`], which chooses the implementation and the number of threads.
    #[must_use]
    pub fn with(self, engine: Engine) -> Self {
        Self { engine, ..self }
    }

    /// Returns the number of tiles.
    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    /// Returns the tile with the given number, and panics if there is none.
    #[inline]
    pub fn tile(&mut self, number: usize) -> Tile<'_> {
        let words = Self::words(self.record_size);
        split(&mut self.words[number * words..][..words])
    }

    /// Iterates over the tiles in order.
    #[inline]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = Tile<'_>> {
        pieces_mut(self.words, Self::words(self.record_size)).map(|tile| {
            // Each tile's keys are on a page of their own, where the CPU does not look ahead.
            #[cfg(target_arch = "x86_64")]
            for line in [0, TILE / 2] {
                crate::simd::prefetch(tile.as_ptr().wrapping_add(4 * tile.len() + line));
            }
            split(tile)
        })
    }

    /// Iterates over the keys of all tiles in order.
    #[inline]
    pub fn keys_mut(&mut self) -> impl Iterator<Item = &mut u64> {
        self.iter_mut().flat_map(|tile| tile.keys)
    }

    /// Returns a range of the tiles as a table of their own, and panics if they are out of range.
    pub fn part(&mut self, tiles: Range<usize>) -> Tiles<'_> {
        let words = Self::words(self.record_size);
        let words = &mut self.words[tiles.start * words..tiles.end * words];
        Tiles { words, count: tiles.len(), ..*self }
    }

    /// Fills `tile` with the records at `places` of a table whose tiles are unflipped, and flips it.
    /// A [hole](crate::HOLE) gets zeros. **Leaks the places.** Panics if one is out of range.
    pub fn gather(&mut self, places: [usize; TILE], mut tile: Tile<'_>) {
        let size = self.record_size;
        #[cfg(target_arch = "x86_64")]
        for place in places {
            let Tile { keys, records } = self.tile(place / TILE);
            crate::simd::prefetch(&keys[place % TILE]);
            let lines = records[place % TILE * size..][..size].chunks(64);
            lines.for_each(|line| crate::simd::prefetch(line.as_ptr()));
        }
        for (row, place) in places.into_iter().enumerate() {
            let Tile { keys, records } = self.tile(place / TILE);
            tile.keys[row] = keys[place % TILE];
            let (record, hole) =
                (&records[place % TILE * size..], Choice::equal(tile.keys[row], HOLE));
            copy_or_clear(&mut tile.records[row * size..][..size], record, !hole);
        }
        tile.flip();
    }

    /// Sorts the table by ascending key, as [`Table::sort`](crate::Table::sort) does.
    pub fn sort(&mut self) {
        self.run(Job::Sort);
    }

    /// Moves the records that are not holes to the front, as
    /// [`Table::compact`](crate::Table::compact) does.
    pub fn compact(&mut self) {
        network::number(self.keys_mut());
        self.run(Job::Compact);
    }

    /// Moves each record to the place in its key, as [`Table::expand`](crate::Table::expand) does.
    pub fn expand(&mut self) {
        self.run(Job::Expand);
    }

    /// [Expands](Self::expand) the table and flips each tile as soon as it is done, which saves a
    /// pass over memory.
    pub fn expand_and_flip(&mut self) {
        self.run_and_flip(Job::Expand, true);
    }

    /// Puts the keys and records in the secret order that `network` was prepared for, as
    /// [`Table::permute`](crate::Table::permute) does.
    #[cfg(feature = "alloc")]
    pub fn permute(&mut self, network: crate::Waksman) -> Result<(), ShapeError> {
        network.switches(self.count() * TILE).map(|switches| self.run(Job::Permute(switches)))
    }

    fn run(&mut self, job: Job<'_>) {
        self.run_and_flip(job, false);
    }

    pub(crate) fn run_and_flip(&mut self, job: Job<'_>, flip: bool) {
        #[cfg(target_arch = "x86_64")]
        if crate::simd::try_tiles(self.words, self.record_size, job, flip, self.engine) {
            return;
        }
        portable::run(self, self.count() * TILE, job);
        if flip {
            self.iter_mut().for_each(|mut tile| tile.flip());
        }
    }
}

#[inline]
fn split(tile: &mut [u64]) -> Tile<'_> {
    let (keys, records) = tile.split_first_chunk_mut().expect("every tile has keys");
    let used = records.len().saturating_sub(SPARE);
    Tile { keys, records: must_cast_slice_mut(&mut records[..used]) }
}

impl Pairs for Tiles<'_> {
    fn keys(&mut self, places: [usize; 2]) -> [&mut u64; 2] {
        let words = Self::words(self.record_size);
        let [low, high] = places.map(|place| place / TILE * words + place % TILE);
        let (before, after) = self.words.split_at_mut(high);
        [&mut before[low], &mut after[0]]
    }

    fn swap_records_if(&mut self, places: [usize; 2], choice: Choice) {
        let words = Self::words(self.record_size);
        let [low, high] = places.map(|place| (place / TILE * words + TILE) * 8 + place % TILE);
        let bytes: &mut [u8] = must_cast_slice_mut(self.words);
        for cell in (0..self.record_size).map(|cell| cell * TILE) {
            let (before, after) = bytes.split_at_mut(high + cell);
            before[low + cell].swap_if(&mut after[0], choice);
        }
    }
}
