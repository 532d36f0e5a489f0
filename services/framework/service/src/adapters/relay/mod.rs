//! Many clients' connections over one, which is called a trunk.
//!
//! A [`Relay`] holds the clients' sockets. It tells the server what happens on them, and does to them
//! what the server asks. In the server, [`Relayed`] shows them to the service as ordinary connections.
//! A relay sees only what the network sees, and is trusted no more.

mod backlog;
mod carrier;
mod lobby;
mod note;
mod server;

pub use carrier::Relay;
pub use server::Relayed;

use crate::Kind;

/// The kind of a trunk, at both ends.
const TRUNK: Kind = Kind(u8::MAX);
