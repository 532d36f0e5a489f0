//! Keys and records in ordinary slices.

use crate::error::Mismatch;
use crate::network::{self, Job, MOST_RECORDS};
use crate::portable::{self, Pairs};
use crate::{Choice, Conditional, Engine, ShapeError};

/// A table of secret keys, each with a secret record that moves with it.
///
/// A table may have any number of records, any record size and any keys. Operations are several
/// times as fast when the record size is even and at most 1024, and fastest when 64 divides both
/// the size and the address of the records. They all work in place.
///
/// Every method leaks the count, the record size and the addresses of the two buffers.
///
/// ```
/// use samovar_oblivious::{HOLE, Table};
///
/// let (mut keys, mut records) = ([HOLE, 0, HOLE, 0], *b".a.b");
/// Table::new(&mut keys, &mut records, 1)?.compact();
/// assert_eq!((keys, &records[..2]), ([0, 1, HOLE, HOLE], &b"ab"[..]));
/// # Ok::<(), samovar_oblivious::ShapeError>(())
/// ```
pub struct Table<'a> {
    keys: &'a mut [u64],
    records: &'a mut [u8],
    record_size: usize,
    engine: Engine,
}

impl<'a> Table<'a> {
    /// Makes a table of two buffers. `records` must hold one record of `record_size` bytes for each
    /// key.
    pub fn new(
        keys: &'a mut [u64],
        records: &'a mut [u8],
        record_size: usize,
    ) -> Result<Self, ShapeError> {
        let (len, bytes) = (keys.len(), records.len());
        if len.checked_mul(record_size) != Some(bytes) {
            return Err(ShapeError(Mismatch::Records { keys: len, record_size, bytes }));
        }
        if len > MOST_RECORDS {
            return Err(ShapeError(Mismatch::TooLong(len)));
        }
        Ok(Self { keys, records, record_size, engine: Engine::default() })
    }

    /// Sets the [`Engine`], which chooses the implementation and the number of threads.
    #[must_use]
    pub fn with(self, engine: Engine) -> Self {
        Self { engine, ..self }
    }

    /// Sorts the table by ascending key. The sort is not stable.
    pub fn sort(&mut self) {
        self.run(Job::Sort);
    }

    /// Sorts a table that consists of two ascending runs, the second of which starts at place
    /// `second`. The merge is not stable, and it also leaks `second`.
    pub fn merge(&mut self, second: usize) -> Result<(), ShapeError> {
        let len = self.keys.len();
        self.keys.get_mut(..second).ok_or(ShapeError(Mismatch::Runs { len }))?.reverse();
        for low in 0..second / 2 {
            let [low, high] = self.records([low, second - 1 - low]);
            low.swap_with_slice(high);
        }
        self.run(Job::Merge { descending: false });
        Ok(())
    }

    /// Moves the records whose key is not [`HOLE`](crate::HOLE) to the front, in order. The low 32
    /// bits of each one's key become its new place. How many there are stays secret.
    ///
    /// The holes that follow hold leftovers of other holes, or zeros.
    pub fn compact(&mut self) {
        network::number(self.keys.iter_mut());
        self.run(Job::Compact);
    }

    /// Moves each record to the place in the low 32 bits of its key.
    ///
    /// Those places must ascend strictly and lie in the table, and all [holes](crate::HOLE) must
    /// come last. That cannot be checked in secret: otherwise records go astray or are lost. Holes
    /// end up between the records, and hold leftovers of other holes, or zeros.
    pub fn expand(&mut self) {
        self.run(Job::Expand);
    }

    /// Puts the records in a secret random order, by replacing the keys from `random` and sorting.
    ///
    /// With a cryptographic `random`, the order of n records is within n² / 2^65 of uniform.
    pub fn shuffle(&mut self, random: impl FnMut() -> u64) {
        self.keys.fill_with(random);
        self.sort();
    }

    /// Puts the keys and records in the secret random order that `network` was prepared for.
    #[cfg(feature = "alloc")]
    pub fn permute(&mut self, network: crate::Waksman) -> Result<(), ShapeError> {
        network.switches(self.keys.len()).map(|switches| self.run(Job::Permute(switches)))
    }

    fn run(&mut self, job: Job<'_>) {
        #[cfg(target_arch = "x86_64")]
        if crate::simd::try_slices(self.keys, self.records, self.record_size, job, self.engine) {
            return;
        }
        portable::run(self, self.keys.len(), job);
    }

    fn records(&mut self, [low, high]: [usize; 2]) -> [&mut [u8]; 2] {
        let size = self.record_size;
        let (before, after) = self.records.split_at_mut(high * size);
        [&mut before[low * size..][..size], &mut after[..size]]
    }
}

impl Pairs for Table<'_> {
    fn keys(&mut self, [low, high]: [usize; 2]) -> [&mut u64; 2] {
        let (before, after) = self.keys.split_at_mut(high);
        [&mut before[low], &mut after[0]]
    }

    fn swap_records_if(&mut self, places: [usize; 2], choice: Choice) {
        let [low, high] = self.records(places);
        low.iter_mut().zip(high).for_each(|(a, b)| a.swap_if(b, choice));
    }
}

/// Sorts `keys` in ascending order and moves each record with its key. This is [`Table::sort`] on
/// one thread, and it allocates nothing.
pub fn sort(keys: &mut [u64], records: &mut [u8], record_size: usize) -> Result<(), ShapeError> {
    Table::new(keys, records, record_size).map(|mut table| table.sort())
}

/// Sorts `keys` and their records with the plain reference code. The output equals that of
/// [`sort`], even among equal keys.
pub fn sort_portable(
    keys: &mut [u64],
    records: &mut [u8],
    record_size: usize,
) -> Result<(), ShapeError> {
    Table::new(keys, records, record_size).map(|table| table.with(Engine::Portable).sort())
}
