//! Sorting by a secret shuffle, and then in the open.

use alloc::vec::Vec;
use core::cmp::Ordering;

use zeroize::Zeroizing;

use super::{Waksman, zeros};
use crate::error::Mismatch;
use crate::network::{Job, TILE};
use crate::{Choice, ShapeError, Tiles};

/// The places of a shuffled table's records, by ascending key. The order is no secret, because
/// every order is equally likely whatever the keys are.
pub struct Order(
    /// Each secret key, and then its secret origin and its place, as the halves of a word.
    Zeroizing<Vec<[u64; 2]>>,
);

impl Order {
    /// Returns the place of the record that has `rank` others before it, if there is one.
    #[inline]
    #[allow(clippy::cast_possible_truncation, reason = "the place is the low half")]
    pub fn place(&self, rank: usize) -> Option<usize> {
        self.0.get(rank).map(|entry| entry[1] as u32 as usize)
    }
}

impl Tiles<'_> {
    /// Permutes the table, leaves its tiles unflipped, and finds the order of its keys with an
    /// ordinary sort. Equal keys come in the order that they had before.
    ///
    /// **Leaks that order**, which is independent of the keys and the records. It stays so only if
    /// nothing else that is leaked depends on where a record now lies, or on its rank.
    pub fn sort_openly(&mut self, network: Waksman) -> Result<Order, ShapeError> {
        let len = self.count() * TILE;
        let switches = network.switches(len)?;
        let mut entries = zeros(len).ok_or(ShapeError(Mismatch::OutOfMemory(len)))?;
        self.run_and_flip(Job::Permute(switches), true);
        let keys = self.keys_mut().zip(network.origins.iter());
        for (place, (entry, (key, &origin))) in entries.iter_mut().zip(keys).enumerate() {
            *entry = [*key, u64::from(origin) << 32 | place as u64];
        }
        // The sort learns of the entries only through these answers. Origins make all entries
        // differ, dummies' too, so the answers follow from the rank at each place. The ranks by
        // origin are some permutation, and the network, which is as good as uniform and has no other use,
        // makes of it a uniform one. Breaking ties by place instead would show which keys are equal.
        entries.sort_unstable_by(|a: &[u64; 2], b| {
            let before = (Choice::less(a[0], b[0])
                | Choice::equal(a[0], b[0]) & Choice::less(a[1], b[1]))
            .declassify();
            if before { Ordering::Less } else { Ordering::Greater }
        });
        Ok(Order(entries))
    }
}
