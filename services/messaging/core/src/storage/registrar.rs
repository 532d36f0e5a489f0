//! The signatures by which an instance vouches for the accounts that it makes.
//!
//! Whoever has the data key can write a file of accounts, and after an upgrade that may be the
//! operator. It must not be able to put a key of its own behind a user's address, or it would get
//! that user's mail. So the tag in an address is a hash of the key that signed the account, and
//! that key never leaves the instance that drew it.

use graviola::signing::eddsa::{Ed25519SigningKey, Ed25519VerifyingKey};
use samovar_attest::Digest;
use samovar_messaging_protocol::routing::Shape;
use samovar_service::Failure;

use super::accounts::Mark;

/// A tag has only 64 bits, so finding another key for one is made this many times as slow.
const TAG_ROUNDS: usize = 1 << 12;

/// The signer's key (32) and its signature (64).
pub(super) type Stamp = [u8; 96];

/// A server and the list of all storage servers, which together turn an index into a user's number.
pub(super) struct Seat(Digest);

impl Seat {
    pub fn new(me: usize, shape: &Shape) -> Self {
        let numbers = [me].into_iter().chain(shape.storage_servers().iter().copied());
        Self(Digest::of(&[
            Vec::from_iter(numbers.map(|it| (it as u64).to_le_bytes())).as_flattened()
        ]))
    }
}

/// The registrations that one instance has made in a row. Each signature covers all so far.
pub(super) struct Run {
    key: [u8; 32],
    pub tag: u64,
    digest: Digest,
}

impl Run {
    /// The tag also names where the run begins, and so which user each of its accounts is.
    pub fn begin(key: [u8; 32], seat: &Seat, before: &Mark) -> Self {
        let digest = Digest::of(&[b"samovar messaging accounts 2\0", &seat.0.0, before, &key]);
        let slow = (0..TAG_ROUNDS).fold(digest, |last, _| Digest::of(&[&last.0]));
        Self { key, tag: u64::from_le_bytes(slow.0.as_chunks().0[0]), digest }
    }

    pub fn is_signer_of(&self, stamp: &Stamp) -> bool {
        stamp.starts_with(&self.key)
    }

    /// Takes in one registration.
    pub fn add(&mut self, content: &[u8]) {
        self.digest = Digest::of(&[b"samovar messaging registration 2\0", &self.digest.0, content]);
    }

    /// Whether this is the stamp of the last registration.
    pub fn is_vouched_for_by(&self, stamp: &Stamp) -> bool {
        let key = Ed25519VerifyingKey::from_bytes(&self.key);
        key.and_then(|key| key.verify(&stamp[self.key.len()..], &self.digest.0)).is_ok()
    }
}

/// This instance's own run.
pub(super) struct Registrar {
    signer: Ed25519SigningKey,
    pub run: Run,
}

impl Registrar {
    pub fn new(seat: &Seat, before: &Mark) -> Result<Self, Failure> {
        let signer = Ed25519SigningKey::generate()?;
        Ok(Self { run: Run::begin(signer.public_key().as_bytes(), seat, before), signer })
    }

    pub fn stamp(&mut self, content: &[u8]) -> Vec<u8> {
        self.run.add(content);
        [&self.run.key[..], &self.signer.sign(&self.run.digest.0)].concat()
    }
}
