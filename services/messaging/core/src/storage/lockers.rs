//! Keeping each account's waiting mail from everyone but its user.
//!
//! An upgrade gives the data key to whichever image the operator approves, so the data key protects
//! no mail. A server stores only an X25519 public key that it derives from the account's secret.
//! Each instance draws a key pair of its own, and seals mailboxes under the key that the two agree
//! on. A later instance can open them only once the user has logged in to it.

use graviola::key_agreement::x25519::{PublicKey, StaticPrivateKey};
use samovar_attest::Digest;
use samovar_messaging_protocol::data::Mail;
use samovar_messaging_protocol::{Key, Login};
use samovar_service::random;
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

/// An X25519 public key.
pub(super) type Public = [u8; 32];

pub(super) struct Lockers {
    own: StaticPrivateKey,
    /// This instance's, which goes with all that it seals.
    pub public: Public,
    all: Vec<Locker>,
}

struct Locker {
    public: Public,
    /// Known once the user has registered or logged in at this instance.
    secret: Option<Key>,
    /// What this instance seals with.
    sealing: Option<Key>,
    /// What was last opened with, and the instance that it is for.
    opening: Option<(Public, Key)>,
}

fn private_key(secret: &Key) -> StaticPrivateKey {
    let seed = Zeroizing::new(Digest::of(&[b"samovar messaging account 2\0", &*secret.0]).0);
    StaticPrivateKey::from_array(&seed)
}

/// All that is stored of an account's secret.
pub(super) fn public_key(secret: &Key) -> Public {
    private_key(secret).public_key().as_bytes()
}

/// The key between an instance and an account, from the private key of either. It depends on the
/// account's index, as a host could add an account of its own with a copy of a user's public key.
fn agree(
    own: &StaticPrivateKey,
    other: &Public,
    [instance, account]: [&Public; 2],
    index: usize,
) -> Option<Key> {
    let shared = own.diffie_hellman(&PublicKey::from_array(other)).ok()?;
    let index = (index as u64).to_le_bytes();
    let parts = [&b"samovar messaging mail 2\0"[..], &shared.0, instance, account, &index];
    Some(Zeroizing::new(Digest::of(&parts).0).as_chunks::<16>().0[0].into())
}

/// The epoch is the nonce: an instance runs it once, and stores each of its mailboxes at most once.
fn as_mail(key: &Key, epoch: u64, online: u32) -> (Login, Mail) {
    (
        Login { pass: [0; 16], key: key.clone() },
        Mail { serial: epoch, epoch, online, is_live: false },
    )
}

impl Lockers {
    pub fn new(capacity: usize) -> Self {
        let own = StaticPrivateKey::from_array(&Zeroizing::new(random()));
        Self { public: own.public_key().as_bytes(), own, all: Vec::with_capacity(capacity) }
    }

    pub fn add(&mut self, public: Public, secret: Option<Key>) {
        self.all.push(Locker { public, secret, sealing: None, opening: None });
    }

    /// Agrees on every key now, so that the first epoch need not.
    pub fn prepare(&mut self) {
        (0..self.all.len()).for_each(|index| _ = self.sealing_key(index));
    }

    /// Whether this is the account's secret. If so, its mail can be opened from now on.
    pub fn unlock(&mut self, index: usize, secret: &Key) -> bool {
        let Some(locker) = self.all.get_mut(index) else { return false };
        match &locker.secret {
            Some(known) => known.0.ct_eq(&*secret.0).into(),
            None => {
                locker.secret = (public_key(secret) == locker.public).then(|| secret.clone());
                locker.secret.is_some()
            }
        }
    }

    /// Only a host's own account can have a key that nothing agrees with. Its mail opens for nobody.
    fn sealing_key(&mut self, index: usize) -> &Key {
        let Locker { public, sealing, .. } = &mut self.all[index];
        sealing.get_or_insert_with(|| {
            agree(&self.own, public, [&self.public, public], index)
                .unwrap_or_else(|| random().into())
        })
    }

    /// Seals, in place, a mailbox that has room for a tag after it.
    pub fn seal(&mut self, index: usize, epoch: u64, online: u32, entry: &mut [u8]) {
        let (cipher, mail) = as_mail(self.sealing_key(index), epoch, online);
        cipher.seal_mailbox(&mail, entry);
    }

    /// Opens, in place, what the instance with the key `sealer` has sealed.
    pub fn open<'a>(
        &mut self,
        index: usize,
        sealer: &Public,
        (epoch, online): (u64, u32),
        entry: &'a mut [u8],
    ) -> Option<&'a [u8]> {
        let Locker { public, secret, opening, .. } = self.all.get_mut(index)?;
        if opening.as_ref().is_none_or(|(last, _)| last != sealer) {
            let key = agree(&private_key(secret.as_ref()?), sealer, [sealer, public], index)?;
            *opening = Some((*sealer, key));
        }
        let (cipher, mail) = as_mail(&opening.as_ref()?.1, epoch, online);
        cipher.open_mailbox(&mail, entry)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_account_with_a_copied_key_shares_no_key_stream_and_cannot_be_unlocked() {
        let (mut first, secret) = (Lockers::new(2), Key::from([1; 16]));
        (0..2).for_each(|_| first.add(public_key(&secret), None));
        let [mut own, copy] = [0, 1].map(|index| {
            let mut entry = [0; 80];
            first.seal(index, 7, 3, &mut entry);
            entry
        });
        assert_ne!(own[..16], copy[..16]);

        let mut later = Lockers::new(1);
        later.add(public_key(&secret), None);
        assert!(!later.unlock(0, &[2; 16].into()));
        assert_eq!(later.open(0, &first.public, (7, 3), &mut own.clone()), None);
        assert!(later.unlock(0, &secret));
        assert_eq!(later.open(0, &first.public, (8, 3), &mut own.clone()), None);
        assert_eq!(later.open(0, &first.public, (7, 3), &mut own), Some(&[0; 64][..]));
    }
}
