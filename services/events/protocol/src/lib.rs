//! What the modules, the nodes and the deployer of an application say to one another. It is
//! trusted code, and does no I/O.

#![no_std]

extern crate alloc;

mod cipher;
pub mod device;
mod frame;
pub mod handshake;
mod interface;
pub mod kept;
pub mod legacy;
mod link;
pub mod manage;
pub mod node;
mod shape;
mod stamp;

use alloc::vec::Vec;

pub use cipher::{Cipher, Key, Sealer, TAG};
pub use frame::{Header, Purpose};
pub use interface::{Endpoint, Names, Role};
pub use link::{Backlog, End, Keys, LONGEST_EVENT, LONGEST_SEALED, Point, Progress, Side, Wire};
pub use shape::{OldState, save_state};
pub use stamp::Stamp;

/// A message's bytes, and then `rest`.
pub fn encode(message: &impl serde::Serialize, rest: &[u8]) -> Vec<u8> {
    let mut bytes =
        postcard::to_allocvec(message).expect("no message has a length that is unknown");
    bytes.extend_from_slice(rest);
    bytes
}

/// A message, and what follows it.
pub fn decode<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Option<(T, &[u8])> {
    postcard::take_from_bytes(bytes).ok()
}
