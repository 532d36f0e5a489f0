//! This crate is a client for Samovar's messenger, which hides who writes to whom.
//!
//! The messenger works in rounds called epochs. In each epoch, every client that is online uploads
//! the same amount of data and receives a mailbox, whether or not it has anything to say.
//!
//! A [`Client`] combines an [`Account`] with the folder that stores it and its connections to the
//! cluster. An account does no I/O: it turns messages into uploads, and mailboxes into
//! [`Notice`]s.
//!
//! # Examples
//!
//! An account keeps contacts and queues messages without a server. Real accounts come from
//! [`Client::register`], which gets their numbers from the cluster.
//!
//! ```
//! use samovar_messaging_client::{Account, Address, Keys, Relation};
//! use samovar_messaging_protocol::routing::UserId;
//!
//! let mut alice = Account::new(Keys::generate(), UserId(0), 0, 1);
//! let bob = Account::new(Keys::generate(), UserId(1), 0, 1);
//!
//! // Users exchange their addresses as text, by some other channel.
//! let address: Address = bob.address().to_string().parse()?;
//! alice.name(address, "bob")?;
//! alice.welcome(address);
//! let id = alice.send(address, "tea at five?")?;
//!
//! assert_eq!(alice.find("bob")?, bob.address());
//! let known = alice.acquaintance(address).unwrap();
//! assert_eq!(known.relation, Relation::Invited);
//! assert_eq!(known.pending, [id]);
//! # Ok::<(), samovar_messaging_client::Error>(())
//! ```
//!
//! This client opens a registered profile with the passphrase in `SAMOVAR_PASSPHRASE`, sends a message,
//! and stays online to print what arrives:
//!
//! ```no_run
//! use std::time::Duration;
//!
//! use samovar_messaging_client::{Client, Error};
//!
//! # fn main() -> Result<(), Error> {
//! let mut client = Client::open("alice".as_ref())?;
//! let bob = client.account.find("bob")?;
//! client.account.send(bob, "tea at five?")?;
//! loop {
//!     let epoch = client.next_epoch(Duration::from_secs(60))?;
//!     for notice in client.account.unread() {
//!         println!("{notice:?}, among {} users", epoch.online);
//!     }
//!     client.mark_read()?;
//! }
//! # }
//! ```

mod account;
mod address;
mod client;
mod error;
pub mod network;
mod profile;

pub use account::{
    Account, Acquaintance, Group, GroupId, Keys, LARGEST_FILE, LARGEST_GROUP, LONGEST_TEXT, Notice,
    Recipient, Relation, Transfer, checked_name,
};
pub use address::Address;
pub use client::{Client, Epoch};
pub use error::Error;
pub use profile::{Passphrase, has_passphrase, is_in_use};
pub use samovar_messaging_protocol::Manifest;

/// Returns `N` random bytes from the operating system.
pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the kernel has random bytes");
    bytes
}
