//! The queues of the ABI's asynchronous usercalls, as `FifoDescriptor` specifies them.
//!
//! The other side may write anything into them at any time. Every index is reduced to the queue's
//! length and every word is read once, so the worst that it gets is wrong entries.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

/// A queue whose entries have an id and `WORDS` words. It may have many writers and one reader.
#[derive(Clone, Copy)]
pub struct Queue<'a, const WORDS: usize> {
    slots: &'a [AtomicU64],
    /// The count of writes in the upper half, and of reads in the lower, each modulo twice the length.
    offsets: &'a AtomicU64,
    length: u64,
}

impl<'a, const WORDS: usize> Queue<'a, WORDS> {
    /// `None` unless the slots make a number of entries that is a power of two.
    pub fn new(slots: &'a [AtomicU64], offsets: &'a AtomicU64) -> Option<Self> {
        let length = (slots.len() / (WORDS + 1)) as u64;
        (length.is_power_of_two() && length < 1 << 31).then_some(Self { slots, offsets, length })
    }

    /// Whether no entry has been begun and not yet taken.
    pub fn is_empty(&self) -> bool {
        let (written, read) = self.split(self.offsets.load(SeqCst));
        written == read
    }

    /// Adds an entry, whose id must not be 0. Returns whether there was room.
    pub fn push(&self, id: u64, words: [u64; WORDS]) -> bool {
        let reserved = self.offsets.try_update(SeqCst, SeqCst, |offsets| {
            let (written, read) = self.split(offsets);
            (written != read ^ self.length).then(|| self.next(written) << 32 | read)
        });
        let Ok(offsets) = reserved else { return false };
        let slot = self.slot(self.next(self.split(offsets).0));
        slot[1..].iter().zip(words).for_each(|(place, word)| place.store(word, SeqCst));
        slot[0].store(id, SeqCst);
        true
    }

    /// Takes the next entry, unless there is none or its writer has not finished it.
    pub fn pop(&self) -> Option<(u64, [u64; WORDS])> {
        let (written, read) = self.split(self.offsets.load(SeqCst));
        let (next, slot) = (self.next(read), self.slot(self.next(read)));
        let id = Some(slot[0].load(SeqCst)).filter(|id| written != read && *id != 0)?;
        let words = std::array::from_fn(|at| slot[at + 1].load(SeqCst));
        slot[0].store(0, SeqCst);
        self.offsets.fetch_add(next.wrapping_sub(read), SeqCst);
        Some((id, words))
    }

    fn split(&self, offsets: u64) -> (u64, u64) {
        let mask = 2 * self.length - 1;
        (offsets >> 32 & mask, offsets & mask)
    }

    fn next(&self, count: u64) -> u64 {
        (count + 1) & (2 * self.length - 1)
    }

    fn slot(&self, count: u64) -> &'a [AtomicU64] {
        let index = usize::try_from(count & (self.length - 1)).unwrap_or(0);
        &self.slots[index * (WORDS + 1)..][..=WORDS]
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use super::*;

    #[test]
    fn it_is_a_bounded_queue_and_survives_any_scribbling() {
        let (memory, mut random) = ([const { AtomicU64::new(0) }; 13], fastrand::Rng::with_seed(1));
        let (queue, mut model) =
            (Queue::<2>::new(&memory[1..], &memory[0]).unwrap(), VecDeque::new());
        for id in 1..2000 {
            if random.bool() {
                assert_eq!(queue.push(id, [id, !id]), model.len() < 4);
                model.extend((model.len() < 4).then_some((id, [id, !id])));
            } else {
                assert_eq!(queue.pop(), model.pop_front());
            }
            assert_eq!(queue.is_empty(), model.is_empty());
        }
        for id in 1..2000 {
            memory[random.usize(..13)].store(random.u64(..), SeqCst);
            assert!(queue.push(id, [0; 2]) || !queue.is_empty());
            assert!(queue.pop().is_none_or(|(id, _)| id != 0));
        }
    }
}
