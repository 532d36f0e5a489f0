//! Where the waiting mail of each epoch is: in a backlog, or still in that epoch's files.
//!
//! Folding must open mail, so its key has to outlast a restart. The data key will not do, as an
//! upgrade hands that on. So the key is sealed to this very image on this machine. Wherever it does
//! not open, a new *generation* begins. An older one's mail is served as it lies, until it expires.

use samovar_service::{Failure, random};
use samovar_trust::{Enclave, SealTo};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

const LABEL: &[u8] = b"samovar messaging lockers 3";
const MOST_GENERATIONS: usize = 1000;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Archive {
    sealed_key: Vec<u8>,
    /// The oldest first. The last is the present one.
    generations: Vec<Generation>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Generation {
    /// Its first epoch, which is in the names of its backlogs.
    pub born: u64,
    /// The last epoch that is in all of its backlogs.
    pub folded: u64,
    /// The last epoch whose own files have been removed.
    pub removed: u64,
}

impl Archive {
    /// Returns the key for the epochs after `last`.
    pub(super) fn unseal(
        &mut self,
        enclave: &Enclave,
        last: u64,
    ) -> Result<Zeroizing<[u8; 32]>, Failure> {
        let is_current = enclave.is_outdated(&self.sealed_key).is_ok_and(|it| !it)
            && !self.generations.is_empty();
        let kept = enclave
            .unseal(SealTo::Measurement, LABEL, &self.sealed_key)
            .ok()
            .filter(|_| is_current);
        if let Some(key) = kept.as_ref().and_then(|it| it.first_chunk()) {
            return Ok((*key).into());
        }
        let key = Zeroizing::new(random());
        self.sealed_key = enclave.seal(SealTo::Measurement, LABEL, &*key)?;
        self.generations.drain(..self.generations.len().saturating_sub(MOST_GENERATIONS));
        self.generations.push(Generation {
            born: last.saturating_add(1),
            folded: last,
            removed: last,
        });
        Ok(key)
    }

    pub(super) fn present(&mut self) -> &mut Generation {
        self.generations.last_mut().expect("it has been unsealed")
    }

    /// The generation in whose backlogs this epoch is, if it has been folded.
    pub(super) fn holder_of(&self, epoch: u64) -> Option<Generation> {
        self.generations.iter().copied().find(|it| (it.born..=it.folded).contains(&epoch))
    }

    /// Takes out an earlier generation whose backlogs hold nothing from `oldest` on.
    pub(super) fn take_expired(&mut self, oldest: u64) -> Option<Generation> {
        (self.generations.len() > 1 && self.generations[0].folded < oldest)
            .then(|| self.generations.remove(0))
    }
}
