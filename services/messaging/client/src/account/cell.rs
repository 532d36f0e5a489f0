//! One message of the cluster's, as two users fill it:
//!
//! ```text
//! the sender's address (44), on the ID channel only | salt (16) | tag (16) | the cell, padded
//! ```
//!
//! It is NaCl's box between the two users' keys: X25519, XSalsa20 and Poly1305. A box is the same both
//! ways, so its nonce is the hash of the salt and of both addresses in order. No cell can then be
//! sent back to its author, or be passed off under another address.

use crypto_box::aead::{AeadInPlace, OsRng};
use crypto_box::{Nonce, PublicKey, SalsaBox, SecretKey};
use samovar_attest::Digest;
use samovar_messaging_protocol::{Key, encode, read};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::first;
use super::message::Id;
use crate::{Address, random};

const SALT: usize = 16;
const TAG: usize = 16;

/// A user's secrets. They are wiped when dropped, and cannot be printed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Keys {
    /// The secret that the user logs in with, which their storage server knows too.
    pub login: Key,
    private: Zeroizing<[u8; 32]>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Cell {
    /// Only one who has been invited or accepted is told.
    pub receipt: Option<Receipt>,
    /// It changes when the sender encrypts its messages anew, so that old and new fragments do not mix.
    pub sealing: [u8; 2],
    pub fragments: Vec<Fragment>,
}

/// A message that has been opened, and how many that its sender had put before it in a row have been.
pub(super) type Chain = (Id, u8);

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Receipt {
    pub newest: Option<Chain>,
    /// The last that came again, or that was an offer.
    pub repeated: Option<Chain>,
    /// The [hint](Id::hint) of the next message, and how many of its bytes have come without a gap.
    pub progress: ([u8; 2], u32),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Fragment {
    pub id: Id,
    /// The message that must be opened first.
    pub previous: Option<Id>,
    pub offset: u32,
    /// The length of the whole encrypted message.
    pub total: u32,
    pub bytes: Vec<u8>,
}

pub(super) enum Opened {
    Present(Cell),
    First(first::Cell),
}

impl Id {
    pub fn hint(self, sealing: [u8; 2]) -> [u8; 2] {
        [0, 1].map(|it| self.0[it] ^ sealing[it])
    }
}

impl Cell {
    /// The room for more fragments in a body of this length.
    pub fn room(&self, body: usize) -> usize {
        body.saturating_sub(SALT + TAG + encode(self).len())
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
        let (salt, mut text) = (random(), encode(cell));
        assert!(text.len() <= len - SALT - TAG, "the fragments were cut to fit");
        text.resize(len - SALT - TAG, 0);
        let tag = self.shared_with(to).encrypt_in_place_detached(
            &nonce(b'2', &salt, from, to),
            &[],
            &mut text,
        );
        [&salt[..], &tag.expect("there is no associated data"), &text].concat()
    }

    pub(super) fn open(&self, from: &Address, to: &Address, body: &[u8]) -> Option<Opened> {
        let (salt, rest) = body.split_first_chunk()?;
        let (tag, text) = rest.split_first_chunk::<TAG>()?;
        let shared = self.shared_with(from);
        let [present, first] = [b'2', b'1'].map(|format| {
            let (mut text, nonce) = (text.to_vec(), nonce(format, salt, from, to));
            shared.decrypt_in_place_detached(&nonce, &[], &mut text, tag.into()).ok().map(|()| text)
        });
        present
            .and_then(|it| Some(Opened::Present(read(&it)?.0)))
            .or_else(|| Some(Opened::First(read(&first?)?.0)))
    }

    /// Under a key that is drawn for it and forgotten, so that the sender's keys cannot open it.
    pub(super) fn seal_anonymously(to: &Address, plain: &[u8]) -> Option<Vec<u8>> {
        PublicKey::from(to.key).seal(&mut OsRng, plain).ok()
    }

    pub(super) fn unseal(&self, sealed: &[u8]) -> Option<Vec<u8>> {
        SecretKey::from(*self.private).unseal(sealed).ok()
    }
}

fn nonce(format: u8, salt: &[u8; SALT], from: &Address, to: &Address) -> Nonce {
    let hash = Digest::of(&[
        b"samovar messaging cell ",
        &[format, 0],
        salt,
        &from.to_bytes(),
        &to.to_bytes(),
    ]);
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
        let body = keys[0].seal(&alice, &bob, &Cell { sealing: [5, 6], ..Cell::default() }, 64);
        assert!(matches!(
            keys[1].open(&alice, &bob, &body),
            Some(Opened::Present(Cell { sealing: [5, 6], .. }))
        ));
        let mut twin = alice;
        twin.key[31] ^= 0x80;
        assert!(keys[1].open(&twin, &bob, &body).is_none());
        for from in [bob, Address { key: bob.key, ..alice }] {
            assert!(keys[0].open(&from, &alice, &body).is_none());
        }
    }
}
