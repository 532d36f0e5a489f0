//! The permutation on whole words.
//!
//! Slice `r` holds bit `r` of every nibble, so the S-box is fourteen gates on all nibbles at once.
//! The bit permutation then only lays the four slices end to end. Slicing that again takes every
//! fourth bit of each, so a new slice is four pieces, one from each old slice.

use zeroize::Zeroize;

use crate::Sponge;
use crate::counter::{self, MOST_ROUNDS};
use crate::gather::{self, Gather, Work};

/// The fast state. It wipes itself.
#[derive(Clone, Default)]
pub struct Sliced<const BYTES: usize> {
    /// Each slice's first three pieces, and each one's last.
    words: [[u64; 4]; 2],
}

impl<const BYTES: usize> Sliced<BYTES> {
    /// The bits in a piece.
    const PIECE: usize = BYTES / 2;
    /// The bits in a slice's first word.
    const FIRST: usize = 3 * Self::PIECE;

    /// What the counter adds to the words in each round: two bits at either end of each slice.
    const COUNTERS: [[[u64; 4]; 2]; MOST_ROUNDS] = {
        let (values, mut all, mut at) = (counter::values(BYTES), [[[0; 4]; 2]; MOST_ROUNDS], 0);
        while at < 4 * MOST_ROUNDS {
            let (round, slice) = (at / 4, at % 4);
            let [low, high] = [values[round] >> slice, values[round].reverse_bits() >> slice];
            all[round][0][slice] = (low & 1 | low >> 3 & 2) as u64;
            all[round][1][slice] = ((high & 1 | high >> 3 & 2) as u64) << (Self::PIECE - 2);
            at += 1;
        }
        all
    };

    /// The word, the slice and the place of one bit of the state.
    fn find(bit: usize) -> (usize, usize, usize) {
        (bit / 4 / Self::FIRST, bit % 4, bit / 4 % Self::FIRST)
    }
}

impl<const BYTES: usize> Sponge for Sliced<BYTES> {
    #[inline]
    fn mix(&mut self, at: usize, byte: u8) {
        for bit in 0..8 {
            let (word, slice, place) = Self::find(8 * at + bit);
            self.words[word][slice] ^= u64::from(byte >> bit & 1) << place;
        }
    }

    #[inline]
    fn byte(&self, at: usize) -> u8 {
        (0..8).fold(0, |byte, bit| {
            let (word, slice, place) = Self::find(8 * at + bit);
            byte | ((self.words[word][slice] >> place).to_le_bytes()[0] & 1) << bit
        })
    }

    fn permute(&mut self) {
        gather::fastest(self);
    }
}

impl<const BYTES: usize> Work for &mut Sliced<BYTES> {
    #[inline(always)]
    fn run(self, how: impl Gather) {
        let (piece, first) = (Sliced::<BYTES>::PIECE, Sliced::<BYTES>::FIRST);
        let [mut low, mut high] = self.words;
        for counters in &const { &Sliced::<BYTES>::COUNTERS }[..counter::rounds(BYTES)] {
            for slice in 0..4 {
                low[slice] ^= counters[0][slice];
                high[slice] ^= counters[1][slice];
            }
            let ([a, b, c, d], [e, f, g, h]) = (s_box(low), s_box(high));
            let ends = (1 << piece) - 1;
            let ends = e & ends | (f & ends) << piece | g << (2 * piece);
            // Spelled out, so that every mask is a constant.
            macro_rules! slices {
                ($($new:literal)*) => {$(
                    // A piece has so many bits from a first word, and the rest from a last.
                    let count = (first + 3 - $new) / 4;
                    let (start, rest) = (4 * count + $new - first, piece - count);
                    low[$new] = how.gather(a, $new, count)
                        | how.gather(b, $new, count) << piece
                        | how.gather(c, $new, count) << (2 * piece)
                        | how.gather_three(ends, piece, start, rest);
                    high[$new] = how.gather(d, $new, count) | how.gather(h, start, rest) << count;
                )*};
            }
            slices!(0 1 2 3);
        }
        self.words = [low, high];
    }
}

/// It sets bits beyond a slice's end, which are never gathered.
#[inline(always)]
fn s_box([a, b, c, d]: [u64; 4]) -> [u64; 4] {
    let e = a ^ (b & !c);
    let f = e ^ c;
    let g = e ^ b ^ (d & f);
    let third = f ^ (!g | d);
    [d ^ e, !g, third, d ^ (b & !g) ^ (third & !c)]
}

impl<const BYTES: usize> Drop for Sliced<BYTES> {
    fn drop(&mut self) {
        self.words.zeroize();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Reference;
    use crate::gather::Shifts;

    fn agree<const BYTES: usize>() {
        let mut random = fastrand::Rng::with_seed(BYTES as u64);
        let (mut fastest, mut plain) = (Sliced::<BYTES>::default(), Reference::<BYTES>::default());
        for _ in 0..50 {
            let (at, byte) = (random.usize(..BYTES), random.u8(..));
            fastest.mix(at, byte);
            plain.mix(at, byte);
            let mut portable = fastest.clone();
            portable.run(Shifts);
            fastest.permute();
            plain.permute();
            assert!(
                (0..BYTES).all(|at| [fastest.byte(at), portable.byte(at)] == [plain.byte(at); 2])
            );
        }
    }

    #[test]
    fn both_ways_agree_with_the_reference_at_both_widths() {
        agree::<22>();
        agree::<42>();
    }
}
