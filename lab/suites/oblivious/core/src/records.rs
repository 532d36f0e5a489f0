//! Makes records from a seed, and checks that they come back sorted and whole.
//!
//! A record is 32 little-endian words: its key, its place in the input, and filler. All follow
//! from the seed and that place, so the check is exact and needs no copy of the input.

use std::fmt;

/// The bytes in a record, key included.
pub const RECORD_SIZE: usize = 256;

/// A key of eight bytes, then its payload.
pub type Record = [u8; RECORD_SIZE];

const KEY: usize = 0;
const ORIGIN: usize = 1;

/// The key by which a record sorts.
#[inline]
pub fn key(record: &Record) -> u64 {
    word(record, KEY)
}

/// A record's place in the input.
pub(crate) fn origin(record: &Record) -> u64 {
    word(record, ORIGIN)
}

/// Where an expansion takes record `n`: to `2n` or the place after it.
#[inline]
pub fn place(n: u64) -> u64 {
    2 * n + (mix(n) & 1)
}

#[inline]
fn word(record: &Record, index: usize) -> u64 {
    u64::from_le_bytes(record.as_chunks().0[index])
}

/// What is wrong with an output, and at which index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    OutOfOrder(usize),
    Altered(usize),
    Duplicated(usize),
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (index, flaw) = match self {
            Self::OutOfOrder(index) => (index, "has a smaller key than the one before it"),
            Self::Altered(index) => (index, "is not a key and payload of the input"),
            Self::Duplicated(index) => (index, "appears twice, so another was lost"),
        };
        write!(f, "the sort is wrong: record {index} {flaw}")
    }
}

impl std::error::Error for Flaw {}

/// Overwrites `records` with the input that `seed` stands for.
pub(crate) fn fill(records: &mut [Record], seed: u64) {
    for (origin, record) in (0..).zip(records) {
        *record = generate(seed, origin);
    }
}

/// Checks that `records` is exactly the input of `seed`, in ascending order of key.
pub(crate) fn check(records: &[Record], seed: u64) -> Result<(), Flaw> {
    let mut previous = None;
    for (index, record) in records.iter().enumerate() {
        let origin = origin(record);
        if origin >= records.len() as u64 || *record != generate(seed, origin) {
            return Err(Flaw::Altered(index));
        }
        // No two keys of an input are equal. So if they rise strictly, these are as many
        // different records of the input as it had: all of them.
        let key = Some(key(record));
        if key == previous {
            return Err(Flaw::Duplicated(index));
        }
        if key < previous {
            return Err(Flaw::OutOfOrder(index));
        }
        previous = key;
    }
    Ok(())
}

pub(crate) fn generate(seed: u64, origin: u64) -> Record {
    let key = mix(mix(seed).wrapping_add(origin));
    let mut record = [0; RECORD_SIZE];
    for (index, word) in record.as_chunks_mut().0.iter_mut().enumerate() {
        let value = match index {
            KEY => key,
            ORIGIN => origin,
            _ => key.wrapping_mul(2 * index as u64 + 1),
        };
        *word = value.to_le_bytes();
    }
    record
}

/// The output function of SplitMix64, which is one-to-one.
fn mix(x: u64) -> u64 {
    let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SEED: u64 = 7;

    fn sorted(count: usize) -> Vec<Record> {
        let mut records = vec![[0; RECORD_SIZE]; count];
        fill(&mut records, SEED);
        records.sort_by_key(key);
        records
    }

    #[test]
    fn accepts_the_sorted_input_and_no_other() {
        for count in [0, 1, 2, 100] {
            assert_eq!(check(&sorted(count), SEED), Ok(()));
        }
        assert_eq!(check(&sorted(100), SEED + 1), Err(Flaw::Altered(0)));
    }

    #[test]
    fn catches_records_out_of_order() {
        let mut records = sorted(100);
        records.swap(98, 99);
        assert_eq!(check(&records, SEED), Err(Flaw::OutOfOrder(99)));
    }

    #[test]
    fn catches_any_byte_parted_from_its_key() {
        for byte in 0..RECORD_SIZE {
            let mut records = sorted(10);
            records[4][byte] ^= 1;
            assert_eq!(check(&records, SEED), Err(Flaw::Altered(4)), "byte {byte}");
        }
    }

    #[test]
    fn catches_exchanged_payloads() {
        let mut records = sorted(10);
        let [a, b] = records.get_disjoint_mut([3, 4]).unwrap();
        a[8..].swap_with_slice(&mut b[8..]);
        assert_eq!(check(&records, SEED), Err(Flaw::Altered(3)));
    }

    #[test]
    fn catches_a_duplicated_record() {
        let mut records = sorted(10);
        records[5] = records[4];
        assert_eq!(check(&records, SEED), Err(Flaw::Duplicated(5)));
    }

    #[test]
    fn catches_a_record_lost_to_a_well_formed_stranger() {
        let mut records = sorted(10);
        records[5] = generate(SEED, 10);
        records.sort_by_key(key);
        assert!(matches!(check(&records, SEED), Err(Flaw::Altered(_))));
    }
}
