//! What is timed, by Samovar or by a peer.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use samovar_enclave::timing::Failure;
use samovar_oblivious::{Choice, Conditional, Engine, HOLE, Table, Waksman};

use crate::records::{RECORD_SIZE, Record, key, place};
use crate::workload::{ALIGNMENT, aligned};

/// One algorithm of the benchmark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    /// Sorts the records by [`key`].
    Sort,
    /// Moves the records whose key is odd to the front, in order.
    Compact,
    /// Moves record `n` to [`place`]`(n)`, if the table has that place.
    Expand,
    /// Puts the records in a random order.
    Shuffle,
    /// As `Sort`, on two threads.
    SortOnTwo,
    /// As `Sort`, while another thread sorts another table of the same size.
    TwoSorts,
    /// Prepares a Waksman network for as many records, and leaves them as they are.
    Prepare,
    /// Puts the records in the order of the network that was last prepared.
    Apply,
    /// Puts each pair of neighbours in order, with one conditional swap.
    Swap,
}

impl Algorithm {
    /// Each with the name of its case.
    pub const ALL: [(&str, Self); 9] = [
        ("sort", Self::Sort),
        ("compact", Self::Compact),
        ("expand", Self::Expand),
        ("shuffle", Self::Shuffle),
        ("sort_on_two", Self::SortOnTwo),
        ("two_sorts", Self::TwoSorts),
        ("prepare", Self::Prepare),
        ("apply", Self::Apply),
        ("swap", Self::Swap),
    ];
}

/// Runs an algorithm on records that are aligned to 64 bytes.
/// The last argument is scratch space of one word for each record.
pub trait Implementation:
    FnMut(Algorithm, &mut [Record], &mut [u64]) -> Result<(), Failure>
{
}

impl<F: FnMut(Algorithm, &mut [Record], &mut [u64]) -> Result<(), Failure>> Implementation for F {}

/// Making the keys is part of the timed work, and each record still carries its own.
pub(crate) fn samovar(engine: fn(usize) -> Engine) -> impl Implementation {
    use Algorithm::*;
    // The records are no secret, so neither is the seed.
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let (mut network, mut other) = (None, (Vec::new(), Vec::new()));
    move |algorithm, records: &mut [Record], keys: &mut [u64]| {
        let (count, len) = (keys.len(), keys.len() as u64);
        for (n, (slot, record)) in (0..).zip(keys.iter_mut().zip(&*records)) {
            *slot = match algorithm {
                Sort | SortOnTwo | TwoSorts => key(record),
                Compact => Choice::equal(key(record) & 1, 1).select(0, HOLE),
                Expand => Choice::less(place(n), len).select(place(n), HOLE),
                Shuffle | Prepare | Apply | Swap => break,
            };
        }
        let mut table = Table::new(keys, records.as_flattened_mut(), RECORD_SIZE)?.with(engine(1));
        match algorithm {
            Sort => table.sort(),
            SortOnTwo => table.with(engine(2)).sort(),
            TwoSorts => {
                other.0.resize(count, 0);
                other.1.resize(count * RECORD_SIZE + ALIGNMENT, 0);
                let mut other = Table::new(
                    &mut other.0,
                    aligned(&mut other.1).as_flattened_mut(),
                    RECORD_SIZE,
                )?
                .with(engine(1));
                std::thread::scope(|scope| {
                    scope.spawn(|| other.sort());
                    table.sort();
                });
            }
            Compact => table.compact(),
            Expand => table.expand(),
            Shuffle => table.shuffle(|| random.next_u64()),
            Prepare => {
                network = None;
                network = Some(Waksman::new(count, engine(1), || random.next_u64())?);
            }
            // The time includes making the copy and wiping it.
            Apply => table.permute(network.as_ref().ok_or("no network is prepared")?.replay())?,
            Swap => {
                for [low, high] in records.as_chunks_mut().0 {
                    low.swap_if(high, Choice::less(key(high), key(low)));
                }
            }
        }
        Ok(())
    }
}
