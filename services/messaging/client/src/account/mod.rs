//! A user's conversations, with no I/O.

mod cell;
mod epoch;
mod incoming;
mod notice;
mod outgoing;
mod slots;
mod strangers;

use std::collections::BTreeMap;

use samovar_messaging_protocol::routing::{Shape, UserId};
use samovar_messaging_protocol::{Directory, SessionId};
use serde::{Deserialize, Serialize};

use crate::{Address, Error};
pub use cell::Keys;
use incoming::Incoming;
pub use notice::{Acquaintance, Notice, Relation};
use outgoing::{Outgoing, Queued};
use slots::Slots;

/// The length of the longest text that can be sent, in bytes of UTF-8.
pub const LONGEST_TEXT: usize = 64 << 10;

/// Below this, the encryption leaves too little of a message.
const LEAST_MESSAGE_BYTES: usize = 128;

/// The first byte of a message.
const TEXT: u8 = 0;
const INVITATION: u8 = 1;
const TOKEN: u8 = 2;

/// A user's keys, contacts and messages under way. An account holds secrets, so it cannot be
/// printed.
#[derive(Serialize, Deserialize)]
pub struct Account {
    keys: Keys,
    address: Address,
    peers: BTreeMap<Address, Peer>,
    slots: Slots,
    unread: Vec<Notice>,
    last_id: u64,
    /// The first epoch whose mailbox it has not had.
    next_epoch: u64,
    /// The uploads that have been routed, by which peers take turns.
    turn: u64,
    /// That of the last login.
    #[serde(skip)]
    directory: Directory,
    /// The last upload, until its mailbox says whether it was in time.
    #[serde(skip)]
    draft: Option<epoch::Draft>,
}

#[derive(Default, Serialize, Deserialize)]
struct Peer {
    name: Option<String>,
    /// Whether this user has agreed to be a contact, and so gives receipts.
    is_welcome: bool,
    /// Whether the other has.
    is_welcoming: bool,
    is_removed: bool,
    is_owed_a_receipt: bool,
    token: Option<(SessionId, Vec<u8>)>,
    last_turn: u64,
    /// The epoch of its last cell.
    last_heard: u64,
    /// How many of its cells in a row brought nothing new, as if it got no receipts.
    repeats: u32,
    outgoing: Outgoing,
    incoming: Incoming,
}

impl Peer {
    fn relation(&self) -> Relation {
        match (self.is_welcome, self.is_welcoming) {
            _ if self.is_removed => Relation::Removed,
            (true, true) => Relation::Contact,
            (true, false) => Relation::Invited,
            (false, true) => Relation::Inviting,
            (false, false) => Relation::Stranger,
        }
    }
}

impl Account {
    /// Checks that people can talk on a cluster of this shape. A benchmark's cluster may lack a
    /// channel or have messages that are too short.
    pub fn check(shape: &Shape) -> Result<(), Error> {
        if shape.token().is_on()
            && shape.id().is_on()
            && shape.message_bytes() >= LEAST_MESSAGE_BYTES
        {
            return Ok(());
        }
        Err(Error::usage(format!(
            "the messenger needs both channels, and messages of {LEAST_MESSAGE_BYTES} bytes or more; \
             change the manifest"
        )))
    }

    /// Creates the account that was registered with these keys under this number and tag, during
    /// `epoch`.
    pub fn new(keys: Keys, user: UserId, tag: u64, epoch: u64) -> Self {
        Self {
            address: Address { user, tag, key: keys.public() },
            keys,
            peers: BTreeMap::new(),
            slots: Slots::default(),
            unread: Vec::new(),
            last_id: 0,
            next_epoch: epoch.max(1),
            turn: 0,
            draft: None,
            directory: Directory::default(),
        }
    }

    /// Returns the address at which others can write to this account.
    pub fn address(&self) -> Address {
        self.address
    }

    /// Returns the account's secret keys.
    pub fn keys(&self) -> &Keys {
        &self.keys
    }

    /// Returns the address that `who` stands for, which is an address as text or the name of an
    /// acquaintance.
    pub fn find(&self, who: &str) -> Result<Address, Error> {
        if Address::resembles(who) {
            return who.parse();
        }
        let named = self.peers.iter().find(|(_, peer)| peer.name.as_deref() == Some(who.trim()));
        let unknown = || {
            Error::usage(format!("nobody is named {who:?}; give a contact's name, or an address"))
        };
        named.map(|(address, _)| *address).ok_or_else(unknown)
    }

    /// Returns what the account knows of the user at `address`, if anything.
    pub fn acquaintance(&self, address: Address) -> Option<Acquaintance> {
        self.peers.get(&address).map(|peer| Acquaintance {
            address,
            name: peer.name.clone(),
            relation: peer.relation(),
            pending: peer.outgoing.texts().collect(),
            has_token: peer.token.is_some(),
        })
    }

    /// Iterates over everyone that the account has written to or heard from.
    pub fn acquaintances(&self) -> impl Iterator<Item = Acquaintance> {
        self.peers.keys().filter_map(|address| self.acquaintance(*address))
    }

    /// Gives the user at `address` a name, which only this account sees.
    pub fn name(&mut self, address: Address, name: &str) -> Result<(), Error> {
        let is_plain = |it: char| it.is_alphanumeric() || "-_.".contains(it);
        if !(1..=64).contains(&name.len())
            || !name.chars().all(is_plain)
            || Address::resembles(name)
        {
            return Err(Error::usage(format!(
                "{name:?} is no name; use a few letters, digits, - _ and ."
            )));
        }
        if self.find(name).is_ok_and(|other| other != address) {
            return Err(Error::usage(format!(
                "somebody else is named {name}; choose another name"
            )));
        }
        self.peers.entry(address).or_default().name = Some(name.into());
        Ok(())
    }

    /// Invites a user to be a contact, or accepts their invitation. From receipts, a contact learns
    /// when this account is online.
    pub fn welcome(&mut self, address: Address) {
        let peer = self.peers.entry(address).or_default();
        (peer.is_welcome, peer.is_removed) = (true, false);
        peer.outgoing.push(None, vec![INVITATION]);
        self.unread.retain(|notice| *notice != Notice::Invited { from: address });
    }

    /// Ignores a user from now on, and revokes their slot in this account's mailbox. Texts that are
    /// waiting to go to them fail.
    pub fn remove(&mut self, address: Address) {
        let peer = self.peers.entry(address).or_default();
        (peer.is_welcome, peer.is_removed, peer.is_owed_a_receipt) = (false, true, false);
        let failed = peer.outgoing.take_all();
        self.report(failed, |id, text| Notice::Failed { to: address, id, text });
        self.slots.take_back(address);
    }

    /// Queues a text, and returns its number. A notice will say what became of it.
    pub fn send(&mut self, to: Address, text: &str) -> Result<u64, Error> {
        if text.len() > LONGEST_TEXT {
            let len = text.len();
            return Err(Error::usage(format!(
                "the text has {len} bytes; send at most {LONGEST_TEXT} at once"
            )));
        }
        let peer = self.peers.entry(to).or_default();
        if peer.is_removed {
            return Err(Error::usage("you have removed that user; invite it again first"));
        }
        self.last_id += 1;
        peer.outgoing.push(Some(self.last_id), [&[TEXT], text.as_bytes()].concat());
        Ok(self.last_id)
    }

    /// Returns whether anything has yet to be sent for the first time.
    pub fn has_unsent(&self) -> bool {
        self.peers.values().any(|peer| peer.outgoing.has_unsent())
    }

    /// Returns the notices that have not been taken, oldest first.
    pub fn unread(&self) -> &[Notice] {
        &self.unread
    }

    /// Removes the unread notices and returns them, oldest first.
    pub fn take_unread(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.unread)
    }

    fn report(&mut self, messages: Vec<Queued>, notice: impl Fn(u64, String) -> Notice) {
        let text = |it: &Queued| String::from_utf8_lossy(&it.content[1..]).into_owned();
        self.unread.extend(messages.iter().filter_map(|it| Some(notice(it.id?, text(it)))));
    }
}
