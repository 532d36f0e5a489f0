//! The two ciphers of a connection.

use alloc::boxed::Box;
use alloc::vec::Vec;

use aes_gcm::{AeadInPlace, Aes128Gcm, KeyInit};
use samovar_spongent::Wrap128;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

/// The length of a tag.
pub const TAG: usize = 16;

/// Which cipher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cipher {
    /// AES-128-GCM.
    Aes,
    /// SpongeWrap on SPONGENT, at 128 bits of security.
    Spongent,
}

/// A secret of 128 bits. It is wiped when dropped, and cannot be printed or compared.
#[derive(Clone, Serialize, Deserialize)]
pub struct Key(pub Zeroizing<[u8; 16]>);

impl From<[u8; 16]> for Key {
    fn from(bytes: [u8; 16]) -> Self {
        Self(bytes.into())
    }
}

impl Key {
    /// Derives a secret for one purpose, with HKDF-SHA-256.
    pub(crate) fn derive<const N: usize>(&self, purpose: &[&[u8]]) -> Zeroizing<[u8; N]> {
        let mut derived = Zeroizing::new([0; N]);
        hkdf::Hkdf::<sha2::Sha256>::new(None, &*self.0)
            .expand_multi_info(purpose, &mut *derived)
            .expect("keys are short enough");
        derived
    }
}

/// A cipher with its key.
#[allow(missing_docs, reason = "as `Cipher`")]
pub enum Sealer {
    Aes(Box<Aes128Gcm>),
    Spongent(Box<Wrap128>),
}

impl Sealer {
    /// Sets the key up.
    pub fn new(cipher: Cipher, key: &Key) -> Self {
        match cipher {
            Cipher::Aes => Self::Aes(Box::new(Aes128Gcm::new((&*key.0).into()))),
            Cipher::Spongent => Self::Spongent(Box::new(Wrap128::new(&key.0))),
        }
    }

    /// Adds the sealed `text` and its tag to `out`. SpongeWrap has no nonce, so `associated` too
    /// must be used once.
    pub fn seal(&self, nonce: &[u8; 12], associated: &[u8], text: &[u8], out: &mut Vec<u8>) {
        let start = out.len();
        out.reserve(text.len() + TAG);
        out.extend_from_slice(text);
        let text = &mut out[start..];
        let tag = match self {
            Self::Aes(aes) => (aes.encrypt_in_place_detached(nonce.into(), associated, text))
                .expect("no text has 64 GiB")
                .into(),
            Self::Spongent(wrap) => wrap.seal(associated, text),
        };
        out.extend(tag);
    }

    /// The text, if it is authentic.
    pub fn open(
        &self,
        nonce: &[u8; 12],
        associated: &[u8],
        sealed: &[u8],
    ) -> Option<Zeroizing<Vec<u8>>> {
        let (text, tag) = sealed.split_last_chunk()?;
        let mut text = Zeroizing::new(text.to_vec());
        let is_authentic = match self {
            Self::Aes(aes) => aes
                .decrypt_in_place_detached(nonce.into(), associated, &mut text, tag.into())
                .is_ok(),
            Self::Spongent(wrap) => wrap.open(associated, &mut text, tag).into(),
        };
        is_authentic.then_some(text)
    }
}
