//! What a messaging cluster and its clients agree on. `docs/reference/messaging-protocol.md` specifies it.
//!
//! A client [registers and logs in](control) over attested TLS. It then sends uploads and gets
//! mailboxes as [`data`] frames over plain TCP, each under its own [`Login`]'s keys, so that one
//! socket can carry any number of clients.

pub mod control;
pub mod data;
mod lineage;
mod login;
mod manifest;
mod placement;

use serde::{Deserialize, Serialize};

pub use lineage::{Directory, Lineage};
pub use login::{Challenge, Key, Login, PASS, Pass, TAG};
pub use manifest::{Code, Manifest, ManifestError, Role, Server};
pub use placement::{Placement, Port};
pub use samovar_messaging_routing as routing;

/// Names one set of running servers. A restart of any of them begins another, and voids all logins
/// and tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionId(pub [u8; 16]);

/// Adds a message to a frame.
pub fn write(message: &impl Serialize, frame: &mut Vec<u8>) {
    *frame = postcard::to_extend(message, std::mem::take(frame)).expect("a vector has room");
}

/// A frame of one message.
pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).expect("a vector has room")
}

/// The message at the start of a frame, and the bytes after it.
pub fn read<'a, T: Deserialize<'a>>(frame: &'a [u8]) -> Option<(T, &'a [u8])> {
    postcard::take_from_bytes(frame).ok()
}
