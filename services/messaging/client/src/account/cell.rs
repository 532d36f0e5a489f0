//! One message of the cluster's, as two users fill it:
//!
//! ```text
//! the sender's address (44), on the ID channel only | salt (16) | tag (16) | the cell, padded
//! ```
//!
//! It is NaCl's box between the two users' keys: X25519, XSalsa20 and Poly1305. A box is the same both
//! ways, so its nonce is the hash of the salt and of both addresses in order. No cell can then be
//! sent back to its author, or be passed off under another address.

use crypto_box::aead::AeadInPlace;
use crypto_box::{Nonce, PublicKey, SalsaBox, SecretKey};
use samovar_attest::Digest;
use samovar_messaging_protocol::{Key, read, write};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::{Address, random};

const SALT: usize = 16;
const TAG: usize = 16;

/// The most that a cell takes without its fragments.
const LONGEST_HEAD: usize = 16;

/// The most that a fragment takes without its bytes.
pub(super) const FRAGMENT_HEAD: usize = 14;

/// A user's secrets. They are wiped when dropped, and cannot be printed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Keys {
    /// The secret that the user logs in with, which their storage server knows too.
    pub login: Key,
    private: Zeroizing<[u8; 32]>,
}

/// A place in all that one user sends another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Position {
    pub message: u32,
    pub offset: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Cell {
    /// How far the sender has all that it was sent. Only a contact is told.
    pub receipt: Option<Position>,
    /// The sender will not send any message before this one again.
    pub floor: u32,
    pub fragments: Vec<Fragment>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Fragment {
    pub at: Position,
    /// The length of the whole message.
    pub total: u32,
    pub bytes: Vec<u8>,
}

impl Cell {
    /// The room for fragments in a body of this length.
    pub fn room(body: usize) -> usize {
        body.saturating_sub(SALT + TAG + LONGEST_HEAD)
    }
}

impl Keys {
    /// Generates random keys for a new account.
    pub fn generate() -> Self {
        Self { login: random().into(), private: random().into() }
    }

    pub(super) fn public(&self) -> [u8; 32] {
        SecretKey::from(*self.private).public_key().to_bytes()
    }

    fn shared_with(&self, other: &Address) -> SalsaBox {
        SalsaBox::new(&PublicKey::from(other.key), &SecretKey::from(*self.private))
    }

    pub(super) fn seal(&self, from: &Address, to: &Address, cell: &Cell, len: usize) -> Vec<u8> {
        let (salt, mut text) = (random(), Vec::new());
        write(cell, &mut text);
        assert!(text.len() <= len - SALT - TAG, "the fragments were cut to fit");
        text.resize(len - SALT - TAG, 0);
        let tag =
            self.shared_with(to).encrypt_in_place_detached(&nonce(&salt, from, to), &[], &mut text);
        [&salt[..], &tag.expect("there is no associated data"), &text].concat()
    }

    pub(super) fn open(&self, from: &Address, to: &Address, body: &[u8]) -> Option<Cell> {
        let (salt, rest) = body.split_first_chunk()?;
        let (tag, text) = rest.split_first_chunk::<TAG>()?;
        let (mut text, nonce) = (text.to_vec(), nonce(salt, from, to));
        self.shared_with(from)
            .decrypt_in_place_detached(&nonce, &[], &mut text, tag.into())
            .ok()?;
        read(&text).map(|(cell, _)| cell)
    }
}

fn nonce(salt: &[u8; SALT], from: &Address, to: &Address) -> Nonce {
    let hash = Digest::of(&[b"samovar messaging cell 1\0", salt, &from.to_bytes(), &to.to_bytes()]);
    hash.0.as_chunks::<24>().0[0].into()
}

#[cfg(test)]
mod tests {
    use samovar_messaging_protocol::routing::UserId;

    use super::*;

    #[test]
    fn a_cell_opens_only_from_its_author_to_its_recipient() {
        let keys = [(); 2].map(|()| Keys::generate());
        let [alice, bob] = [0, 1].map(|it: u8| Address {
            user: UserId(it.into()),
            tag: 7,
            key: keys[usize::from(it)].public(),
        });
        let body = keys[0].seal(
            &alice,
            &bob,
            &Cell { receipt: None, floor: 5, fragments: Vec::new() },
            64,
        );
        assert_eq!(keys[1].open(&alice, &bob, &body).unwrap().floor, 5);
        let mut twin = alice;
        twin.key[31] ^= 0x80;
        assert!(keys[1].open(&twin, &bob, &body).is_none());
        for from in [bob, Address { key: bob.key, ..alice }] {
            assert!(keys[0].open(&from, &alice, &body).is_none());
        }
    }
}
