//! One user's keys for one session, and what is sealed with them.
//!
//! The cipher is AEGIS-128L, which has no key schedule: a server uses a million keys an epoch, each
//! for a few hundred bytes.

use aegis::aegis128l::Aegis128L;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::data::Mail;

/// The length of a [`Pass`].
pub const PASS: usize = 16;

/// The length of an authentication tag.
pub const TAG: usize = 16;

/// A user's number and highest priority, encrypted for the cluster. Any server derives the
/// user's keys from it, and so needs to remember nothing.
pub type Pass = [u8; PASS];

/// Random, and new for each connection.
pub type Challenge = [u8; 15];

/// A secret of 128 bits. It is wiped when dropped, and cannot be printed or compared.
#[derive(Clone, Serialize, Deserialize)]
pub struct Key(pub Zeroizing<[u8; 16]>);

impl From<[u8; 16]> for Key {
    fn from(bytes: [u8; 16]) -> Self {
        Self(bytes.into())
    }
}

/// What a login gives.
#[derive(Clone, Serialize, Deserialize)]
pub struct Login {
    /// Public.
    pub pass: Pass,
    /// For all three uses, which differ in the first byte of the nonce.
    pub key: Key,
}

#[derive(Clone, Copy)]
enum Use {
    Proof = 1,
    Upload = 2,
    Mailbox = 3,
}

impl Login {
    /// Adds a proof that whoever got `challenge` has this login.
    pub fn prove(&self, challenge: &Challenge, frame: &mut Vec<u8>) {
        frame.extend(self.pass);
        frame.extend(self.for_proof(challenge).encrypt_in_place(&mut [], &[]));
    }

    /// Checks the tag that follows the pass in a proof.
    pub fn is_proven_by(&self, challenge: &Challenge, tag: &[u8; TAG]) -> bool {
        self.for_proof(challenge).decrypt_in_place(&mut [], tag, &[]).is_ok()
    }

    /// Adds a sealed upload. A login must seal at most one for each epoch.
    pub fn seal_upload(&self, epoch: u64, upload: &[u8], frame: &mut Vec<u8>) {
        frame.extend(self.pass);
        let start = frame.len();
        frame.extend_from_slice(upload);
        let tag = self.cipher(Use::Upload, epoch).encrypt_in_place(&mut frame[start..], &[]);
        frame.extend(tag);
    }

    /// Opens, in place, what follows the pass in a sealed upload.
    pub fn open_upload<'a>(&self, epoch: u64, sealed: &'a mut [u8]) -> Option<&'a [u8]> {
        let (upload, tag) = sealed.split_last_chunk_mut()?;
        self.cipher(Use::Upload, epoch).decrypt_in_place(upload, tag, &[]).ok().map(|()| &*upload)
    }

    /// Seals, in place, a mailbox that has room for a tag after it.
    pub fn seal_mailbox(&self, mail: &Mail, entry: &mut [u8]) {
        let (mailbox, tag) = entry.split_last_chunk_mut().expect("an entry has a tag");
        *tag = self.cipher(Use::Mailbox, mail.serial).encrypt_in_place(mailbox, &bound(mail));
    }

    /// Opens a mailbox in place.
    pub fn open_mailbox<'a>(&self, mail: &Mail, entry: &'a mut [u8]) -> Option<&'a [u8]> {
        let (mailbox, tag) = entry.split_last_chunk_mut()?;
        self.open_apart(mail, mailbox, tag).map(|()| &*mailbox)
    }

    /// The same for a mailbox that does not lie beside its tag. One that does not open becomes zeros.
    pub fn open_apart(&self, mail: &Mail, mailbox: &mut [u8], tag: &[u8; TAG]) -> Option<()> {
        let opened =
            self.cipher(Use::Mailbox, mail.serial).decrypt_in_place(mailbox, tag, &bound(mail));
        opened.inspect_err(|_| mailbox.fill(0)).ok()
    }

    /// Part of the pass is in the nonce, so that one guess at a key tests one user and not all.
    fn cipher(&self, purpose: Use, number: u64) -> Aegis128L<TAG> {
        let mut nonce = self.pass;
        nonce[0] = purpose as u8;
        nonce[8..].copy_from_slice(&number.to_le_bytes());
        Aegis128L::new(&self.key.0, &nonce)
    }

    fn for_proof(&self, challenge: &Challenge) -> Aegis128L<TAG> {
        let mut nonce = [Use::Proof as u8; 16];
        nonce[1..].copy_from_slice(challenge);
        Aegis128L::new(&self.key.0, &nonce)
    }
}

fn bound(mail: &Mail) -> [u8; 13] {
    let mut bound = [mail.is_live.into(); 13];
    bound[..8].copy_from_slice(&mail.epoch.to_le_bytes());
    bound[8..12].copy_from_slice(&mail.online.to_le_bytes());
    bound
}

#[cfg(test)]
mod tests {
    use super::*;

    fn login(seed: u8) -> Login {
        Login { pass: [seed; 16], key: [seed; 16].into() }
    }

    #[test]
    fn an_upload_opens_only_whole_for_its_user_and_its_epoch() {
        let mut frame = Vec::new();
        login(1).seal_upload(7, b"upload", &mut frame);
        let open = |login: Login, epoch, frame: &[u8]| {
            login.open_upload(epoch, &mut frame[PASS..].to_vec()).map(<[u8]>::to_vec)
        };
        assert_eq!(open(login(1), 7, &frame).unwrap(), b"upload");
        assert_eq!([open(login(2), 7, &frame), open(login(1), 8, &frame)], [None, None]);
        for at in PASS..frame.len() {
            let mut altered = frame.clone();
            altered[at] ^= 1;
            assert_eq!(open(login(1), 7, &altered), None);
        }
    }

    #[test]
    fn a_mailbox_opens_only_with_all_that_was_said_of_it() {
        let mail = Mail { serial: 7, epoch: 7, online: 9, is_live: true };
        let mut entry = [&b"mail"[..], &[0; TAG]].concat();
        login(1).seal_mailbox(&mail, &mut entry);
        assert_eq!(login(1).open_mailbox(&mail, &mut entry.clone()).unwrap(), b"mail");
        assert_eq!(login(1).open_upload(7, &mut entry.clone()), None);
        let others = [
            Mail { serial: 8, ..mail },
            Mail { epoch: 8, ..mail },
            Mail { online: 900, ..mail },
            Mail { is_live: false, ..mail },
        ];
        assert!(others.iter().all(|it| login(1).open_mailbox(it, &mut entry.clone()).is_none()));
    }
}
