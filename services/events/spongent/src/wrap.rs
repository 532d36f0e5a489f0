//! SpongeWrap, which takes two bytes for each permutation.

use subtle::{Choice, ConditionallySelectable, ConstantTimeEq};

use crate::Sponge;

const BLOCK: usize = 2;

/// A key of `KEY` bytes, absorbed once. Tags are as long.
///
/// There is no nonce, so the associated data must never repeat under one key.
#[derive(Clone)]
pub struct Wrap<S, const KEY: usize>(S);

impl<S: Sponge, const KEY: usize> Wrap<S, KEY> {
    /// Absorbs `key`.
    pub fn new(key: &[u8; KEY]) -> Self {
        let mut state = S::default();
        absorb(&mut state, key, true);
        Self(state)
    }

    /// Encrypts `text` in place, and gives the tag.
    pub fn seal(&self, associated: &[u8], text: &mut [u8]) -> [u8; KEY] {
        self.cipher::<true>(associated, text)
    }

    /// Decrypts `text` in place if `tag` is right, and otherwise makes it zeros.
    pub fn open(&self, associated: &[u8], text: &mut [u8], tag: &[u8; KEY]) -> Choice {
        let is_right = self.cipher::<false>(associated, text).ct_eq(tag);
        text.iter_mut().for_each(|byte| byte.conditional_assign(&0, !is_right));
        is_right
    }

    /// The tag of `message` as associated data, by which Sancus also derives keys.
    pub fn mac(&self, message: &[u8]) -> [u8; KEY] {
        self.seal(message, &mut [])
    }

    fn cipher<const SEALS: bool>(&self, associated: &[u8], text: &mut [u8]) -> [u8; KEY] {
        let mut state = self.0.clone();
        absorb(&mut state, associated, false);
        for (block, is_last) in blocks(text.len()) {
            for (at, byte) in text[block.clone()].iter_mut().enumerate() {
                let other = *byte ^ state.byte(at);
                state.mix(at, if SEALS { *byte } else { other });
                *byte = other;
            }
            close(&mut state, block.len(), !is_last);
        }
        core::array::from_fn(|at| {
            if at > 0 && at % BLOCK == 0 {
                state.mix(0, 1);
                state.permute();
            }
            state.byte(at % BLOCK)
        })
    }
}

/// Each block, and whether it is the last. An empty string is one empty block.
fn blocks(len: usize) -> impl Iterator<Item = (core::ops::Range<usize>, bool)> {
    (0..len.max(1)).step_by(BLOCK).map(move |at| (at..len.min(at + BLOCK), at + BLOCK >= len))
}

/// The last block has the opposite of `frame`.
fn absorb(state: &mut impl Sponge, bytes: &[u8], frame: bool) {
    for (block, is_last) in blocks(bytes.len()) {
        bytes[block.clone()].iter().enumerate().for_each(|(at, &byte)| state.mix(at, byte));
        close(state, block.len(), frame != is_last);
    }
}

/// Ends a block of `len` bytes with its frame bit and its padding.
fn close(state: &mut impl Sponge, len: usize, frame: bool) {
    state.mix(len, 2 | u8::from(frame));
    state.permute();
}
