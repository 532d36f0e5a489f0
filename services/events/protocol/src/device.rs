//! Modules on TrustZone and Sancus. Such a module has no quote. It has a key that its node derives
//! from its measurement, and that its deployer can derive too.
//!
//! TrustZone uses that key in a [Noise handshake](crate::handshake). Sancus has no room for one. There
//! the deployer offers 32 random bytes, and the instance answers with a nonce of its own and a tag.
//! The tag and the keys of the [channel](crate::manage::Channel) come from the module's key and
//! both numbers, so no two instances share any, and nothing recorded is of use to another.

use alloc::vec::Vec;

use samovar_spongent::Wrap128;
use serde::{Deserialize, Serialize};

use crate::{Key, Keys};

/// The answer of a module on Sancus to an offer.
#[derive(Serialize, Deserialize)]
pub struct Proof {
    /// The instance's random number.
    pub nonce: [u8; 16],
    /// What [`derive()`] gives beside the keys.
    pub tag: [u8; 16],
}

/// The keys of commands and of replies, and the tag, each from SpongeWrap's MAC.
pub fn derive(module: &Key, offer: &[u8; 32], nonce: &[u8; 16]) -> (Keys, [u8; 16]) {
    let [commands, replies, tag] = [0_u16, 1, 2].map(|purpose| {
        let message = [&purpose.to_le_bytes()[..], offer, nonce].concat();
        Key::from(Wrap128::new(&module.0).mac(&message))
    });
    ([commands, replies], *tag.0)
}

/// What a message between a node, its device and their modules is. `message.h` says what each holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "see above")]
pub enum Kind {
    Poll,
    Frame,
    Manage,
    Tick,
    Load,
    End,
    Route,
    Wake,
    Marks,
    Ready,
}

impl Kind {
    /// The one with this number.
    pub fn numbered(number: u32) -> Option<Self> {
        use Kind::*;
        [Poll, Frame, Manage, Tick, Load, End, Route, Wake, Marks, Ready]
            .get(number as usize)
            .copied()
    }

    /// A whole message of this kind, for or from the module in `slot`.
    pub fn message(self, slot: u8, bytes: &[u8]) -> Vec<u8> {
        crate::encode(&((self as u8) << 4 | slot, bytes.len()), bytes)
    }
}
