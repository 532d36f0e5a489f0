//! What a user asks about the token slots of its own mailbox, and what it is told.

use std::fmt;

use super::field;
use super::token::{RawToken, Token};
use crate::UserId;

/// Every upload carries one. The answer is in the same epoch's mailbox.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum GrantRequest {
    /// Asks nothing.
    #[default]
    Nothing,
    /// Lets `friend` write to `slot` for `epochs` epochs, from the next one on. The slot's last
    /// grant, revoked or not, must end with this epoch or have ended.
    Grant { slot: u8, friend: UserId, epochs: u32 },
    /// Asks for the token of the slot's grant, under the cluster's present key.
    Show { slot: u8 },
    /// Drops what is sent to `slot`, from this epoch until its grant ends.
    Revoke { slot: u8 },
}

impl GrantRequest {
    pub(crate) const LEN: usize = 10;
    pub(crate) const GRANT: u8 = 1;
    pub(crate) const SHOW: u8 = 2;
    pub(crate) const REVOKE: u8 = 3;

    pub(super) fn write(self, out: &mut [u8]) {
        let (kind, slot, friend, epochs) = match self {
            Self::Nothing => (0, 0, 0, 0),
            Self::Grant { slot, friend, epochs } => (Self::GRANT, slot, friend.0, epochs),
            Self::Show { slot } => (Self::SHOW, slot, 0, 0),
            Self::Revoke { slot } => (Self::REVOKE, slot, 0, 0),
        };
        out[..2].copy_from_slice(&[kind, slot]);
        out[2..6].copy_from_slice(&friend.to_le_bytes());
        out[6..].copy_from_slice(&epochs.to_le_bytes());
    }
}

impl fmt::Debug for GrantRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("GrantRequest(secret)")
    }
}

/// The fields of a request.
pub(crate) struct RawRequest {
    pub kind: u8,
    pub slot: u8,
    pub friend: u32,
    pub epochs: u32,
}

impl RawRequest {
    #[inline]
    pub fn read(bytes: &[u8]) -> Self {
        let [friend, epochs] = [2, 6].map(|at| u32::from_le_bytes(field(bytes, at)));
        Self { kind: bytes[0], slot: bytes[1], friend, epochs }
    }
}

/// The answer to a [`GrantRequest`].
#[derive(Clone, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum GrantReply {
    /// Nothing was asked, or the user did not upload.
    Nothing,
    /// The token that was granted, or asked to be shown.
    Token(Token),
    /// The slot is revoked, and can be granted again by a request in epoch `free_at` or later.
    Revoked { slot: u8, free_at: u64 },
    /// The slot can be granted by a request in epoch `free_at` or later. Either that is yet to
    /// come, or there is no grant to show, or the slot, friend or length is out of range.
    Refused { slot: u8, free_at: u64 },
}

impl GrantReply {
    /// An outcome and a token, whose MAC is zero unless the outcome is `TOKEN`.
    pub(crate) const LEN: usize = 1 + Token::LEN;
    pub(crate) const TOKEN: u8 = 1;
    pub(crate) const REVOKED: u8 = 2;
    pub(crate) const REFUSED: u8 = 3;
    /// No answer of the routing: see [`Mailbox::is_lost`](super::Mailbox::is_lost).
    pub(crate) const LOST: u8 = 4;

    pub(super) fn read(bytes: &[u8]) -> Self {
        let RawToken { slot, span, .. } = RawToken::read(&bytes[1..]);
        let free_at = span.end().saturating_sub(1);
        match bytes[0] {
            Self::TOKEN => Self::Token(Token::from_bytes(field(bytes, 1))),
            Self::REVOKED => Self::Revoked { slot, free_at },
            Self::REFUSED => Self::Refused { slot, free_at },
            _ => Self::Nothing,
        }
    }
}

impl fmt::Debug for GrantReply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("GrantReply(secret)")
    }
}
