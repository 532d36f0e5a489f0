//! Authenticated encryption for stored data.
//!
//! ```text
//! format (1) | nonce (24) | XChaCha20-Poly1305 ciphertext | tag (16)
//! ```
//!
//! The associated data is the format byte and then the caller's label.

use std::fmt;

use graviola::aead::XChaCha20Poly1305;
use zeroize::Zeroizing;

use crate::platform::random;
use crate::{Enclave, Error, SealTo};

const FORMAT: u8 = 1;
const KEY_LEN: usize = 32;
const NONCE_LEN: usize = 24;
const TAG_LEN: usize = 16;
const SEALED_AS: &[u8] = b"samovar data key";

/// The key under which a service encrypts everything that it stores.
///
/// Only the key is sealed, so an upgrade moves a few bytes and leaves the data as it is. A key has
/// one or more generations. It encrypts under the newest and decrypts under any, so whoever has got
/// hold of an earlier generation reads nothing that is written later. It is wiped when dropped.
#[derive(Clone)]
pub struct DataKey(pub(crate) Zeroizing<Vec<[u8; KEY_LEN]>>);

impl DataKey {
    /// The number of bytes by which a ciphertext is longer than its plaintext.
    pub const OVERHEAD: usize = 1 + NONCE_LEN + TAG_LEN;

    /// The most generations that a key can have.
    pub const MOST_GENERATIONS: u32 = 256;

    /// Generates a random key for a new deployment. Store it, [sealed](Self::seal), before you
    /// store any data under it.
    pub fn generate() -> Result<Self, Error> {
        Self::zeroed(0).next_generation()
    }

    pub(crate) fn zeroed(generations: usize) -> Self {
        Self(vec![[0; KEY_LEN]; generations].into())
    }

    /// Returns a key that encrypts under a new, random generation, and still decrypts all that this
    /// one does. Store it, [sealed](Self::seal), before you store any data under it.
    ///
    /// Call it when the sealed key [is outdated](Enclave::is_outdated). A hand-over calls it for you.
    pub fn next_generation(&self) -> Result<Self, Error> {
        if self.generation() >= Self::MOST_GENERATIONS {
            return Err(Error::Generations);
        }
        let mut next = Self::zeroed(self.0.len() + 1);
        next.0[..self.0.len()].copy_from_slice(&self.0);
        next.0[self.0.len()] = random()?;
        Ok(next)
    }

    /// Returns the number of the key's newest generation, counted from 1.
    pub fn generation(&self) -> u32 {
        self.0.len().try_into().unwrap_or(u32::MAX)
    }

    /// Returns the generation of the key in `sealed`, which its length shows to anyone.
    pub fn generation_of(sealed: &[u8]) -> u32 {
        let keys = sealed.len().saturating_sub(crate::seal::OVERHEAD) / KEY_LEN;
        keys.try_into().unwrap_or(u32::MAX)
    }

    /// Seals the key to the enclave's measurement and settings, and returns the bytes to store.
    pub fn seal(&self, enclave: &Enclave) -> Result<Vec<u8>, Error> {
        enclave.seal(SealTo::Measurement, SEALED_AS, self.0.as_flattened())
    }

    /// Recovers a key from the output of [`seal`](Self::seal), even if that output [is
    /// outdated](Enclave::is_outdated).
    pub fn unseal(enclave: &Enclave, sealed: &[u8]) -> Result<Self, Error> {
        let key = enclave.unseal(SealTo::Measurement, SEALED_AS, sealed)?;
        match key.as_chunks() {
            (generations @ [_, ..], []) => Ok(Self(generations.to_vec().into())),
            _ => Err(Error::Foreign),
        }
    }

    /// Encrypts and authenticates `plaintext`, and returns the bytes to store.
    ///
    /// `label` says what the data is and where it belongs, so that the host cannot pass off one
    /// record as another. The label is not stored. Nonces are random, so none repeats even if the
    /// host restores an older state.
    pub fn encrypt(&self, label: &[u8], plaintext: &[u8]) -> Result<Vec<u8>, Error> {
        let nonce: [u8; NONCE_LEN] = random()?;
        let mut stored = [&[FORMAT][..], &nonce, plaintext, &[0; TAG_LEN]].concat();
        let (text, tag) = stored[1 + NONCE_LEN..].split_last_chunk_mut().expect("it has a tag");
        let newest = self.0.last().expect("a key has a generation");
        XChaCha20Poly1305::new(*newest).encrypt(&nonce, &associated(label), text, tag);
        Ok(stored)
    }

    /// Decrypts the output of [`encrypt`](Self::encrypt). It fails if the key or the label differs,
    /// or if the data was altered.
    pub fn decrypt(&self, label: &[u8], stored: &[u8]) -> Result<Zeroizing<Vec<u8>>, Error> {
        let (&format, rest) = stored.split_first().ok_or(Error::NotSealed)?;
        if format != FORMAT {
            return Err(Error::UnknownFormat(format));
        }
        let (nonce, rest) = rest.split_first_chunk().ok_or(Error::NotSealed)?;
        let (text, tag) = rest.split_last_chunk::<TAG_LEN>().ok_or(Error::NotSealed)?;
        let attempt = |key: &[u8; KEY_LEN]| {
            let mut text = Zeroizing::new(text.to_vec());
            let cipher = XChaCha20Poly1305::new(*key);
            cipher.decrypt(nonce, &associated(label), &mut text, tag).ok().map(|()| text)
        };
        self.0.iter().rev().find_map(attempt).ok_or(Error::Foreign)
    }
}

fn associated(label: &[u8]) -> Vec<u8> {
    [&[FORMAT], label].concat()
}

impl fmt::Debug for DataKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("DataKey(..)")
    }
}
