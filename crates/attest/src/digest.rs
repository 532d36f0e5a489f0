//! The 32-byte values that name enclaves, signers and settings.

use std::fmt;
use std::str::FromStr;

use graviola::hashing::sha2::Sha256Context;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Invalid;

/// A SHA-256 hash, or a public key of the same size. It is written as 64 hexadecimal digits.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    /// Returns the SHA-256 hash of the concatenation of `parts`.
    pub fn of(parts: &[&[u8]]) -> Self {
        // Unlike `sha2`, this finds the SHA instructions in an enclave too.
        let mut hash = Sha256Context::new();
        parts.iter().for_each(|part| hash.update(part));
        Self(hash.finish())
    }

    /// Returns the hash that a quote holds to vouch for `statement`.
    ///
    /// The statement is hashed with a prefix that cannot start a CBOR map, so no statement can pass
    /// for the claims of an attested certificate.
    pub fn of_statement(statement: &[u8]) -> Self {
        Self::of(&[b"samovar statement 1\0", statement])
    }

    /// For constants; anything but 64 digits fails to compile.
    pub(crate) const fn from_hex(digits: &[u8; 64]) -> Self {
        let mut bytes = [0; 32];
        let mut at = 0;
        while at < digits.len() {
            #[allow(clippy::cast_possible_truncation, reason = "a digit is below 16")]
            let digit = (digits[at] as char).to_digit(16).expect("a hexadecimal digit") as u8;
            bytes[at / 2] = bytes[at / 2] << 4 | digit;
            at += 1;
        }
        Self(bytes)
    }
}

impl FromStr for Digest {
    type Err = Invalid;

    /// Parses 64 hexadecimal digits. It also accepts the forms that other tools print: a leading
    /// `0x`, capitals, and colons or spaces between digits.
    fn from_str(text: &str) -> Result<Self, Invalid> {
        let digits = text.replace(|it: char| it == ':' || it.is_whitespace(), "").to_lowercase();
        let mut bytes = [0; 32];
        hex::decode_to_slice(digits.strip_prefix("0x").unwrap_or(&digits), &mut bytes)
            .map_err(|_| Invalid("write it as 64 hexadecimal digits".into()))?;
        Ok(Self(bytes))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
