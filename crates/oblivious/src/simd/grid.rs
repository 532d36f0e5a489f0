//! Where the tiles of a table lie. Threads share one grid, and take different tiles from it.

use core::marker::PhantomData;
use core::ptr::null_mut;
use core::slice;

use super::vector::Width;
use crate::network::TILE;
use crate::{Engine, Tile, Tiles};

/// How a tile's records lie while a job moves them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Flipped,
    /// One after the other. Only compaction and expansion can work on that.
    Plain,
}

#[derive(Clone, Copy)]
pub(super) struct Grid<'a> {
    /// The number of records.
    pub len: usize,
    /// The length of one tile's records.
    pub bytes: usize,
    pub layout: Layout,
    pub width: Width,
    /// Whether the tiles must be flipped before the job, and whether after it.
    pub flips: [bool; 2],
    /// The keys and the records of the first tile, and the distance of each to the next in bytes.
    first: [*mut u8; 2],
    strides: [usize; 2],
    /// The tile after the whole ones, if `len` needs one.
    spare: [*mut u8; 2],
    borrow: PhantomData<&'a mut [u8]>,
}

// SAFETY: a grid borrows plain bytes exclusively, and gives them out only through `tile`, whose
// callers keep threads apart.
unsafe impl Sync for Grid<'_> {}

impl<'a> Grid<'a> {
    #[inline(never)]
    pub fn of_tiles(words: &'a mut [u64], size: usize, flip_after: bool) -> Self {
        let stride = Tiles::words(size);
        let (len, keys) = (words.len() / stride * TILE, words.as_mut_ptr());
        Self {
            len,
            bytes: size.saturating_mul(TILE),
            layout: Layout::Flipped,
            width: Width::AVX2,
            flips: [false, flip_after],
            first: [keys.cast(), keys.wrapping_add(TILE).cast()],
            strides: [stride.saturating_mul(8); 2],
            spare: [null_mut(); 2],
            borrow: PhantomData,
        }
    }

    pub fn of_slices(
        keys: &'a mut [[u64; TILE]],
        records: &'a mut [u8],
        spare: Tile<'a>,
        len: usize,
        layout: Layout,
        flips: bool,
    ) -> Self {
        let bytes = spare.records.len();
        assert!(len / TILE == keys.len() && records.len() == keys.len() * bytes);
        Self {
            len,
            bytes,
            layout,
            width: Width::AVX2,
            flips: [flips && layout == Layout::Flipped; 2],
            first: [keys.as_mut_ptr().cast(), records.as_mut_ptr()],
            strides: [size_of::<[u64; TILE]>(), bytes],
            spare: [spare.keys.as_mut_ptr().cast(), spare.records.as_mut_ptr()],
            borrow: PhantomData,
        }
    }

    /// Uses AVX-512 if `engine` and the CPU allow it.
    pub fn on(self, engine: Engine) -> Self {
        let unit = if self.layout == Layout::Plain { self.bytes / TILE } else { self.bytes };
        match engine {
            Engine::Fastest { .. } => Self { width: Width::widest_for(unit), ..self },
            _ => self,
        }
    }

    pub fn tiles(&self) -> usize {
        self.len.div_ceil(TILE)
    }

    /// The length of so many tiles, with their keys.
    pub fn weight(&self, tiles: usize) -> usize {
        tiles * (self.bytes + size_of::<[u64; TILE]>())
    }

    /// # Safety
    ///
    /// Nothing else may use this tile while the result lives.
    #[inline(always)]
    pub unsafe fn tile(&self, number: usize) -> Tile<'a> {
        let [keys, records] = if number < self.len / TILE {
            [0, 1].map(|part| self.first[part].wrapping_add(number * self.strides[part]))
        } else {
            assert!(number < self.tiles());
            self.spare
        };
        // SAFETY: the constructors borrowed a tile of this number, with keys that are `u64`s.
        unsafe {
            Tile {
                keys: &mut *keys.cast(),
                records: slice::from_raw_parts_mut(records, self.bytes),
            }
        }
    }
}
