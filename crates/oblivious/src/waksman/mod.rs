//! Shuffles whose slow part is done before the records are known.

mod cycles;
mod order;
mod setup;

use alloc::vec::Vec;

use zeroize::{Zeroize, Zeroizing};

use crate::error::Mismatch;
use crate::network::{self, MOST_RECORDS, TILE};
use crate::switches::Switches;
use crate::{Engine, ShapeError};
pub use order::Order;

/// A Waksman network, set for a secret random permutation. It is wiped when dropped.
///
/// Applying it takes n log n swaps, where a shuffle by sorting takes n log²n / 4.
///
/// ```
/// use samovar_oblivious::{Engine, Table, Waksman};
///
/// # let mut words = [7, 9, 8].into_iter();
/// # let random = || words.next().unwrap();
/// let network = Waksman::new(3, Engine::default(), random)?;
/// let (mut keys, mut records) = ([1, 2, 3], *b"abc");
/// Table::new(&mut keys, &mut records, 1)?.permute(network)?;
/// # assert_eq!((keys, &records), ([1, 3, 2], b"acb"));
/// # Ok::<(), samovar_oblivious::ShapeError>(())
/// ```
///
/// Two uses of one permutation could be linked, so a network cannot be cloned, and its use ends it:
///
/// ```compile_fail,E0382
/// # fn twice(mut table: samovar_oblivious::Table<'_>, network: samovar_oblivious::Waksman) {
/// table.permute(network);
/// table.permute(network);
/// # }
/// ```
pub struct Waksman {
    bits: Zeroizing<Vec<u16>>,
    /// For each place, the place that its record comes from.
    origins: Zeroizing<Vec<u32>>,
}

impl Waksman {
    /// Prepares a network for `len` records. It leaks only `len`.
    ///
    /// The order is the one that [`Table::shuffle`](crate::Table::shuffle) makes of the same
    /// `random`, which must be cryptographic and must never repeat itself.
    pub fn new(
        len: usize,
        engine: Engine,
        random: impl FnMut() -> u64,
    ) -> Result<Self, ShapeError> {
        if len > MOST_RECORDS {
            return Err(ShapeError(Mismatch::TooLong(len)));
        }
        let prepare = || {
            let mut network = Self { bits: zeros(words(len))?, origins: zeros(len)? };
            let mut scratch = zeros(setup::scratch(len))?;
            setup::choose(&mut network.origins, &mut scratch, engine, random);
            setup::set(&mut network.bits, &network.origins, &mut scratch, engine);
            Some(network)
        };
        prepare().ok_or(ShapeError(Mismatch::OutOfMemory(len)))
    }

    /// Returns the bytes of heap that a network for `len` records holds, which is about 9 for each
    /// record.
    pub fn heap(len: usize) -> usize {
        words(len.min(MOST_RECORDS)) * size_of::<u16>() + len.saturating_mul(size_of::<u32>())
    }

    /// Returns the further bytes of heap that a network for `len` records needs while it is
    /// prepared or gives an [`Order`].
    pub fn scratch_heap(len: usize) -> usize {
        setup::scratch(len.min(MOST_RECORDS)) * size_of::<u64>()
    }

    /// Returns the number of records that the network was prepared for.
    pub fn records(&self) -> usize {
        self.origins.len()
    }

    /// Copies the network, so that a benchmark can time many uses. **Two uses of one network can be
    /// linked.**
    #[cfg(feature = "replay")]
    #[inline]
    #[must_use]
    pub fn replay(&self) -> Self {
        Self { bits: self.bits.clone(), origins: self.origins.clone() }
    }

    pub(crate) fn switches(&self, len: usize) -> Result<Switches<'_>, ShapeError> {
        if len != self.records() {
            return Err(ShapeError(Mismatch::Network { network: self.records(), len }));
        }
        Ok(Switches { bits: &self.bits, layers: layers(len) })
    }
}

fn layers(len: usize) -> usize {
    network::strides(len.max(TILE)).count()
}

fn words(len: usize) -> usize {
    2 * len.div_ceil(TILE) * layers(len)
}

fn zeros<T: Copy + Default + Zeroize>(len: usize) -> Option<Zeroizing<Vec<T>>> {
    let mut buffer = Vec::new();
    buffer.try_reserve_exact(len).ok()?;
    buffer.resize(len, T::default());
    Some(Zeroizing::new(buffer))
}
