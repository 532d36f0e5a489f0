//! Keeping each account's waiting mail from everyone but its user.
//!
//! An upgrade gives the data key to whichever image the operator approves, so the data key protects
//! no mail. A server stores only an X25519 public key that it derives from the account's secret.
//! Each [generation](super::archive) has a key pair of its own, and seals mail under the key that
//! the two agree on. A later one can open that mail only once the user has logged in to it.

use graviola::key_agreement::x25519::{PublicKey, StaticPrivateKey};
use samovar_attest::Digest;
use samovar_messaging_protocol::data::Mail;
use samovar_messaging_protocol::{Key, Login};
use samovar_service::random;
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

/// An X25519 public key.
pub(super) type Public = [u8; 32];

/// Makes a key that is used by one instance only, or for one record only.
pub(super) type Salt = [u8; 16];

/// What goes with all that is sealed: the generation's key, and a salt. Format 2 has no salt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Sealer {
    pub public: Public,
    pub salt: Option<Salt>,
}

pub(super) struct Lockers {
    own: StaticPrivateKey,
    /// This instance's, for its mailboxes.
    pub sealer: Sealer,
    all: Vec<Locker>,
}

struct Locker {
    public: Public,
    /// Known once the user has registered or logged in at this instance.
    secret: Option<Key>,
    /// What this generation has agreed on, and that with this instance's salt.
    sealing: Option<[Key; 2]>,
    /// What was last opened with, and the generation that it is for.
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

/// The key between a generation and an account, from the private key of either. It depends on the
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

fn salted(key: &Key, salt: Option<Salt>) -> Key {
    let Some(salt) = salt else { return key.clone() };
    Zeroizing::new(Digest::of(&[b"samovar mail 3\0", &*key.0, &salt]).0).as_chunks::<16>().0[0]
        .into()
}

/// The epoch is the nonce: an instance has its own salt, runs an epoch once, and stores each of its mailboxes at most once.
fn as_mail(key: &Key, epoch: u64, online: u32) -> (Login, Mail) {
    (
        Login { pass: [0; 16], key: key.clone() },
        Mail { serial: epoch, epoch, online, is_live: false },
    )
}

impl Lockers {
    pub fn new(capacity: usize) -> Self {
        let own = StaticPrivateKey::from_array(&Zeroizing::new(random()));
        let sealer = Sealer { public: own.public_key().as_bytes(), salt: Some(random()) };
        Self { own, sealer, all: Vec::with_capacity(capacity) }
    }

    pub fn add(&mut self, public: Public, secret: Option<Key>) {
        self.all.push(Locker { public, secret, sealing: None, opening: None });
    }

    /// Takes the generation's key, and agrees on every key now, so that the first epoch need not.
    pub fn prepare(&mut self, private: &[u8; 32]) {
        self.own = StaticPrivateKey::from_array(private);
        self.sealer.public = self.own.public_key().as_bytes();
        (0..self.all.len()).for_each(|index| _ = self.sealing_keys(index));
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
    fn sealing_keys(&mut self, index: usize) -> &[Key; 2] {
        let Locker { public, sealing, .. } = &mut self.all[index];
        sealing.get_or_insert_with(|| {
            let agreed = agree(&self.own, public, [&self.sealer.public, public], index);
            let agreed = agreed.unwrap_or_else(|| random().into());
            [agreed.clone(), salted(&agreed, self.sealer.salt)]
        })
    }

    fn key(&mut self, index: usize, sealer: &Sealer) -> Option<Key> {
        let (own, Locker { public, secret, opening, .. }) = (self.sealer, self.all.get_mut(index)?);
        if sealer.public == own.public {
            let [agreed, with_own_salt] = self.sealing_keys(index);
            return Some(if *sealer == own {
                with_own_salt.clone()
            } else {
                salted(agreed, sealer.salt)
            });
        }
        if opening.as_ref().is_none_or(|(last, _)| *last != sealer.public) {
            let both = [&sealer.public, &*public];
            *opening =
                Some((sealer.public, agree(&private_key(secret.as_ref()?), both[0], both, index)?));
        }
        Some(salted(&opening.as_ref()?.1, sealer.salt))
    }

    /// Seals, in place, a mailbox that has room for a tag after it.
    pub fn seal(&mut self, index: usize, epoch: u64, online: u32, entry: &mut [u8]) {
        let (cipher, mail) = as_mail(&self.sealing_keys(index)[1], epoch, online);
        cipher.seal_mailbox(&mail, entry);
    }

    /// The same under a new salt, for what may be sealed more than once in an epoch.
    pub fn seal_afresh(
        &mut self,
        index: usize,
        (epoch, label): (u64, u32),
        entry: &mut [u8],
    ) -> Salt {
        let salt = random();
        let (cipher, mail) =
            as_mail(&salted(&self.sealing_keys(index)[0], Some(salt)), epoch, label);
        cipher.seal_mailbox(&mail, entry);
        salt
    }

    /// Opens what `sealer` has sealed into `plain`, which is left as zeros if that fails.
    pub fn open(
        &mut self,
        index: usize,
        sealer: &Sealer,
        (epoch, online): (u64, u32),
        sealed: &[u8],
        plain: &mut [u8],
    ) -> Option<()> {
        let (cipher, mail) = as_mail(&self.key(index, sealer)?, epoch, online);
        let (bytes, tag) = sealed.split_last_chunk().filter(|it| it.0.len() == plain.len())?;
        plain.copy_from_slice(bytes);
        cipher.open_apart(&mail, plain, tag)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_account_with_a_copied_key_shares_no_key_stream_and_cannot_be_unlocked() {
        let (mut first, secret) = (Lockers::new(2), Key::from([1; 16]));
        (0..2).for_each(|_| first.add(public_key(&secret), None));
        let [own, copy] = [0, 1].map(|index| {
            let mut entry = [0; 80];
            first.seal(index, 7, 3, &mut entry);
            entry
        });
        assert_ne!(own[..16], copy[..16]);

        let mut later = Lockers::new(1);
        later.add(public_key(&secret), None);
        assert!(!later.unlock(0, &[2; 16].into()));
        assert_eq!(later.open(0, &first.sealer, (7, 3), &own, &mut [0; 64]), None);
        assert!(later.unlock(0, &secret));
        assert_eq!(later.open(0, &first.sealer, (8, 3), &own, &mut [0; 64]), None);
        assert_eq!(later.open(0, &first.sealer, (7, 3), &own, &mut [0; 64]), Some(()));
    }

    #[test]
    fn a_restart_opens_its_generations_mail_and_repeats_no_key_stream() {
        let [(first, one), (mut second, other)] = [(); 2].map(|()| {
            let (mut lockers, mut entry) = (Lockers::new(1), [0; 80]);
            lockers.add(public_key(&[1; 16].into()), None);
            lockers.prepare(&[9; 32]);
            lockers.seal(0, 7, 3, &mut entry);
            (lockers, entry)
        });
        assert_ne!(one[..16], other[..16]);
        let mut plain = [1; 64];
        assert_eq!(
            (second.open(0, &first.sealer, (7, 3), &one, &mut plain), plain),
            (Some(()), [0; 64])
        );
    }
}
