//! The permutation as it is specified, one bit at a time.

use crate::{Sponge, counter};

const S_BOX: [u8; 16] = [14, 13, 11, 0, 2, 1, 4, 15, 7, 10, 8, 5, 9, 12, 3, 6];

/// For tests and comparisons. **It is not constant-time**: it looks secrets up in a table.
#[derive(Clone)]
pub struct Reference<const BYTES: usize>([u8; BYTES]);

impl<const BYTES: usize> Default for Reference<BYTES> {
    fn default() -> Self {
        Self([0; BYTES])
    }
}

impl<const BYTES: usize> Sponge for Reference<BYTES> {
    fn mix(&mut self, at: usize, byte: u8) {
        self.0[at] ^= byte;
    }

    fn byte(&self, at: usize) -> u8 {
        self.0[at]
    }

    fn permute(&mut self) {
        let bits = 8 * BYTES;
        for &value in &const { counter::values(BYTES) }[..counter::rounds(BYTES)] {
            self.0[0] ^= value;
            self.0[BYTES - 1] ^= value.reverse_bits();
            let boxed =
                |byte: u8| S_BOX[usize::from(byte & 15)] | S_BOX[usize::from(byte >> 4)] << 4;
            let before = core::mem::replace(&mut self.0, [0; BYTES]).map(boxed);
            for from in 0..bits {
                let to = if from == bits - 1 { from } else { from * bits / 4 % (bits - 1) };
                self.0[to / 8] |= (before[from / 8] >> (from % 8) & 1) << (to % 8);
            }
        }
    }
}
