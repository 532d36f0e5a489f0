//! The timed case.

use samovar_enclave::Host;
use samovar_enclave::timing::{Failure, Workload};

use crate::records::{self, RECORD_SIZE, Record};
use crate::{Algorithm, Implementation, checks};

/// Records start on a cache line, whichever allocator and implementation are in use.
pub(crate) const ALIGNMENT: usize = 64;

/// Works on one buffer over and over. An oblivious algorithm takes as long on any input.
pub(crate) struct Repeated<I> {
    algorithm: Algorithm,
    implementation: I,
    bytes: Vec<u8>,
    scratch: Vec<u64>,
    seed: u64,
}

impl<I: Implementation> Repeated<I> {
    pub fn new(algorithm: Algorithm, count: usize, mut implementation: I) -> Result<Self, Failure> {
        let too_many = || format!("{count} records do not fit in memory; ask for fewer");
        let size = count.checked_mul(RECORD_SIZE).and_then(|size| size.checked_add(ALIGNMENT));
        let mut bytes = size.and_then(zeroed).ok_or_else(too_many)?;
        let mut scratch = zeroed(count).ok_or_else(too_many)?;
        if algorithm == Algorithm::Apply {
            implementation(Algorithm::Prepare, aligned(&mut bytes), &mut scratch)?;
        }
        Ok(Self { algorithm, implementation, bytes, scratch, seed: 0 })
    }
}

impl<I: Implementation> Workload for Repeated<I> {
    fn prepare(&mut self) {
        self.seed += 1;
        records::fill(aligned(&mut self.bytes), self.seed);
    }

    fn run(&mut self, _: &mut dyn Host, iterations: u64) -> Result<(), Failure> {
        let records = aligned(&mut self.bytes);
        (0..iterations)
            .try_for_each(|_| (self.implementation)(self.algorithm, records, &mut self.scratch))
    }

    fn check(&mut self, _: &mut dyn Host) -> Result<(), Failure> {
        // Each expansion drops half of the records, so a batch leaves too few to check. A network
        // shows only when it is applied, and may undo itself when it is applied again and again.
        let once_more = match self.algorithm {
            Algorithm::Expand => Some(Algorithm::Expand),
            Algorithm::Prepare | Algorithm::Apply => Some(Algorithm::Apply),
            _ => None,
        };
        if let Some(algorithm) = once_more {
            self.prepare();
            (self.implementation)(algorithm, aligned(&mut self.bytes), &mut self.scratch)?;
        }
        checks::check(self.algorithm, aligned(&mut self.bytes), self.seed)
    }
}

/// The records in a buffer that has [`ALIGNMENT`] bytes to spare.
pub(crate) fn aligned(bytes: &mut [u8]) -> &mut [Record] {
    let padding = bytes.as_ptr().addr().wrapping_neg() % ALIGNMENT;
    bytes[padding..].as_chunks_mut().0
}

fn zeroed<T: Copy + Default>(len: usize) -> Option<Vec<T>> {
    let mut buffer = Vec::new();
    buffer.try_reserve_exact(len).ok()?;
    buffer.resize(len, T::default());
    Some(buffer)
}
