//! What one user must know to write to another.

use std::fmt;
use std::str::FromStr;

use bech32::primitives::decode::CheckedHrpstring;
use bech32::{Bech32m, Hrp};
use samovar_messaging_protocol::routing::UserId;
use serde::{Deserialize, Serialize};

use crate::Error;

const PREFIX: Hrp = Hrp::parse_unchecked("smv");

/// The address that one user must know to write to another.
///
/// It holds the account's number, tag and public key, so no server can put another key in its
/// place. As text it is Bech32m, whose checksum catches typing errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Address {
    /// The account's number, to which mail is routed.
    pub user: UserId,
    /// A value that tells this account from a later holder of the same number.
    pub tag: u64,
    /// The account's X25519 public key.
    pub key: [u8; 32],
}

impl Address {
    pub(crate) const LEN: usize = 44;

    pub(crate) fn to_bytes(self) -> Vec<u8> {
        [&self.user.0.to_le_bytes()[..], &self.tag.to_le_bytes(), &self.key].concat()
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (user, rest) = bytes.split_first_chunk()?;
        let (tag, key) = rest.split_first_chunk()?;
        Some(Self {
            user: UserId(u32::from_le_bytes(*user)),
            tag: u64::from_le_bytes(*tag),
            key: key.try_into().ok()?,
        })
    }

    /// Whether `text` is meant as an address, rightly or not.
    pub(crate) fn resembles(text: &str) -> bool {
        text.trim().to_ascii_lowercase().starts_with("smv1")
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        bech32::encode_lower_to_fmt::<Bech32m, _>(f, PREFIX, &self.to_bytes()).or(Err(fmt::Error))
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let checked = CheckedHrpstring::new::<Bech32m>(text.trim()).ok();
        let bytes =
            checked.filter(|it| it.hrp() == PREFIX).map(|it| it.byte_iter().collect::<Vec<_>>());
        let wrong = || {
            Error::usage(format!("{text:?} is not a whole address, or has a slip; copy it again"))
        };
        bytes.and_then(|it| Self::from_bytes(&it)).ok_or_else(wrong)
    }
}

impl From<Address> for String {
    fn from(address: Address) -> Self {
        address.to_string()
    }
}

impl TryFrom<String> for Address {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_survives_copying_and_no_slip_goes_unnoticed() {
        let address = Address { user: UserId(70_000), tag: 9, key: [7; 32] };
        let text = address.to_string();
        assert_eq!(format!(" {}\r\n", text.to_uppercase()).parse::<Address>().unwrap(), address);
        for at in 0..text.len() {
            let other = if &text[at..=at] == "q" { "p" } else { "q" };
            for slip in [other, ""] {
                assert!([&text[..at], slip, &text[at + 1..]].concat().parse::<Address>().is_err());
            }
        }
    }
}
