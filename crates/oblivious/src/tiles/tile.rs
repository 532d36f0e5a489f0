//! One tile, and its two layouts.

use crate::network::TILE;

/// One tile of a [`Tiles`](crate::Tiles) table, which holds sixteen keys and their records.
pub struct Tile<'a> {
    /// The keys, which are in order whether or not the tile is flipped.
    pub keys: &'a mut [u64; TILE],
    /// The records, which lie one after the other unless the tile is [flipped](Self::flip).
    pub records: &'a mut [u8],
}

impl Tile<'_> {
    /// Changes the records from lying one after the other to the layout of [`Tiles`](crate::Tiles), or back. In
    /// that layout each aligned 16 bytes hold one byte of every record. Leaks nothing.
    #[inline]
    pub fn flip(&mut self) {
        #[cfg(target_arch = "x86_64")]
        if crate::simd::try_flip(self.records) {
            return;
        }
        flip(self.records);
    }
}

/// Transposes each block of 16 by 16 bytes where it lies.
fn flip(records: &mut [u8]) {
    let size = records.len() / TILE;
    for left in (0..size / TILE).map(|block| block * TILE) {
        for row in 0..TILE {
            (0..row).for_each(|at| records.swap(row * size + left + at, at * size + left + row));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_portable_flip_gives_the_same_layout() {
        let mut expected: [u8; TILE * 48] = core::array::from_fn(|at| (at % 251).to_le_bytes()[0]);
        let mut records = expected;
        flip(&mut expected);
        Tile { keys: &mut [0; TILE], records: &mut records }.flip();
        assert_eq!(records, expected);
        assert_eq!(records[..3], [0, 48, 96]);
    }
}
