//! What one user sends another, before it is encrypted and cut into fragments.

use std::time::UNIX_EPOCH;

use samovar_attest::Digest;
use samovar_messaging_protocol::{SessionId, encode};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::files::FileHead;
use super::groups::{Charter, GroupId};
use super::ratchet::Offer;
use crate::random;

/// The start of a message's hash. A receipt names it, and so commits to the content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Id(pub [u8; 6]);

#[derive(Serialize, Deserialize)]
pub(super) struct Message {
    /// Tells equal texts apart, and keeps a text from being guessed from its ID.
    pub nonce: [u8; 8],
    /// Seconds since 1970, by the sender's clock.
    pub written: u64,
    pub body: Body,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Body {
    Text {
        text: String,
        group: Option<GroupId>,
    },
    /// A text that release 0.1.0 had under way, with its number there.
    Carried {
        number: u32,
        text: String,
    },
    /// An invitation, its acceptance, or a request for a new session.
    Hello {
        name: Option<String>,
        offer: Option<Offer>,
    },
    /// It says nothing, and turns the ratchet of a user who only reads.
    Turn,
    Token {
        session: SessionId,
        token: Vec<u8>,
    },
    Group(Charter),
    Part {
        file: FileHead,
        offset: u32,
        bytes: Vec<u8>,
    },
    /// How much of a file has come: all of it, or less than its sender thinks.
    Have {
        key: [u8; 8],
        len: u32,
    },
    Retired,
}

pub(super) fn now() -> u64 {
    UNIX_EPOCH.elapsed().map_or(0, |it| it.as_secs())
}

impl Message {
    pub fn new(body: Body) -> Self {
        Self { nonce: random(), written: now(), body }
    }

    pub fn id(&self) -> Id {
        let hash = Digest::of(&[b"samovar messaging message 2\0", &Zeroizing::new(encode(self))]);
        Id(hash.0.as_chunks().0[0])
    }
}

impl Body {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text { text, .. } | Self::Carried { text, .. } => Some(text),
            _ => None,
        }
    }

    pub fn is_offer(&self) -> bool {
        matches!(self, Self::Hello { offer: Some(_), .. })
    }

    /// Whether it must open when the two users have no session in common.
    pub fn needs_no_session(&self) -> bool {
        self.is_offer() || matches!(self, Self::Retired)
    }
}
