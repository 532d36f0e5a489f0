//! The secrets with which clients show who they are.

use std::fmt;

use samovar_attest::Digest;
use zeroize::Zeroizing;

use crate::{Invalid, Part};

/// The owner's secret, with which streams are created and closed.
pub type Credential = Secret<true>;

/// The secret that a server's contributors share, without which it takes no values.
pub type Token = Secret<false>;

/// A [`Credential`] or a [`Token`]. It is wiped when dropped.
#[derive(Clone)]
pub struct Secret<const IS_OWNERS: bool>(Zeroizing<[u8; 32]>);

impl<const IS_OWNERS: bool> Secret<IS_OWNERS> {
    const ROLE: &str = if IS_OWNERS { "owner" } else { "contributor" };
    const MISTAKE: &str = if IS_OWNERS {
        "it is no owner's credential; `samovar aggregate owner` makes one"
    } else {
        "it is no contributor's token; get one from the server's operator"
    };

    /// From random bytes.
    pub fn new(bytes: Zeroizing<[u8; 32]>) -> Self {
        Self(bytes)
    }

    fn prefix() -> String {
        format!("samovar-{}-1:", Self::ROLE)
    }

    /// Reads its file.
    pub fn from_text(text: &str) -> Result<Self, Invalid> {
        let mut bytes = Zeroizing::new([0; 32]);
        let digits = text.trim().strip_prefix(&Self::prefix()).unwrap_or_default();
        hex::decode_to_slice(digits, &mut *bytes).map_err(|_| Invalid(Self::MISTAKE.into()))?;
        Ok(Self(bytes))
    }

    /// Writes that file.
    pub fn to_text(&self) -> Zeroizing<String> {
        [&*Self::prefix(), &Zeroizing::new(hex::encode(self.0.as_slice())), "\n"].concat().into()
    }

    /// All that a server is told of it beforehand.
    pub fn fingerprint(&self) -> Digest {
        Digest::of(&[b"samovar aggregate ", Self::ROLE.as_bytes(), b" 1\0", &*self.0])
    }
}

impl<const IS_OWNERS: bool> Part for Secret<IS_OWNERS> {
    fn write(&self, to: &mut Vec<u8>) {
        self.0.write(to);
    }

    fn read(from: &mut &[u8]) -> Result<Self, Invalid> {
        Part::read(from).map(Zeroizing::new).map(Self)
    }
}

impl<const IS_OWNERS: bool> fmt::Debug for Secret<IS_OWNERS> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if IS_OWNERS { "Credential(..)" } else { "Token(..)" })
    }
}
