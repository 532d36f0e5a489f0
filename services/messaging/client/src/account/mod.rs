//! A user's conversations, with no I/O.

mod cell;
mod epoch;
mod files;
mod first;
mod groups;
mod hearing;
mod incoming;
mod message;
mod names;
mod notice;
mod outgoing;
mod peer;
mod ratchet;
mod recovery;
mod slots;
mod strangers;

use std::collections::BTreeMap;

use samovar_messaging_protocol::Directory;
use samovar_messaging_protocol::routing::{Shape, UserId};
use serde::{Deserialize, Serialize};

use crate::{Address, Error};
pub use cell::Keys;
pub(crate) use epoch::silence;
pub(crate) use files::Content;
pub use files::{LARGEST_FILE, Transfer};
pub(crate) use first::FirstAccount;
pub use groups::{Group, GroupId, LARGEST_GROUP};
use message::{Body, now};
pub use names::{Recipient, checked_name};
pub use notice::{Acquaintance, Notice, Relation};
use outgoing::Queued;
use peer::Peer;
use slots::Slots;

/// The length of the longest text that can be sent, in bytes of UTF-8.
pub const LONGEST_TEXT: usize = 64 << 10;

/// Below this, the encryption leaves too little of a message.
const LEAST_MESSAGE_BYTES: usize = 128;

/// A user's keys, contacts and messages under way. An account holds secrets, so it cannot be
/// printed.
#[derive(Serialize, Deserialize)]
pub struct Account {
    keys: Keys,
    address: Address,
    peers: BTreeMap<Address, Peer>,
    slots: Slots,
    own_name: Option<String>,
    is_retired: bool,
    groups: Vec<groups::Kept>,
    moving: Vec<files::Moving>,
    received_files: Vec<u64>,
    unread: Vec<Notice>,
    /// What has yet to be added to the history.
    pub(crate) read: Vec<Notice>,
    last_id: u64,
    /// The first epoch whose mailbox it has not had.
    pub(crate) next_epoch: u64,
    /// The uploads that have been routed, by which peers take turns.
    turn: u64,
    /// That of the last login.
    #[serde(skip)]
    directory: Directory,
    /// The last upload, until its mailbox says whether it was in time.
    #[serde(skip)]
    draft: Option<epoch::Draft>,
    /// Which row of a backlog comes next.
    #[serde(skip)]
    backlog_row: usize,
    /// The bytes of files that are under way, or that have yet to be stored.
    #[serde(skip)]
    pub(crate) contents: BTreeMap<u64, Content>,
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
            own_name: None,
            is_retired: false,
            groups: Vec::new(),
            moving: Vec::new(),
            received_files: Vec::new(),
            unread: Vec::new(),
            read: Vec::new(),
            backlog_row: 0,
            contents: BTreeMap::new(),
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

    /// Returns what the account knows of the user at `address`, if anything.
    pub fn acquaintance(&self, address: Address) -> Option<Acquaintance> {
        self.peers.get(&address).map(|peer| Acquaintance {
            address,
            name: peer.name.clone(),
            claimed_name: peer.claimed_name.clone(),
            relation: peer.relation(),
            pending: peer.outgoing.texts().collect(),
            unsent: peer.outgoing.unsent().filter_map(|it| it.number).collect(),
            has_unsent: peer.outgoing.has_unsent(),
            has_token: peer.token.is_some(),
        })
    }

    /// Iterates over everyone that the account has written to or heard from.
    pub fn acquaintances(&self) -> impl Iterator<Item = Acquaintance> {
        self.peers.keys().filter_map(|address| self.acquaintance(*address))
    }

    /// Invites a user to be a contact, or accepts their invitation. From receipts, a contact learns
    /// when this account is online. One who has no name here gets the one that its invitation
    /// carried, unless it is like another's. Nothing happens if either account is retired.
    pub fn welcome(&mut self, address: Address) {
        let peer = self.peers.entry(address).or_default();
        if self.is_retired || peer.is_retired {
            return;
        }
        if !peer.is_welcome {
            peer.outgoing.end_copies();
        }
        (peer.is_welcome, peer.is_removed) = (true, false);
        peer.greet(self.own_name.clone());
        self.adopt_name(address);
        self.unread.retain(|notice| *notice != Notice::Invited { from: address });
    }

    /// Ignores a user from now on, and revokes their slot in this account's mailbox. Texts that are
    /// waiting to go to them fail.
    pub fn remove(&mut self, address: Address) {
        let peer = self.peers.entry(address).or_default();
        (peer.is_welcome, peer.is_removed, peer.is_owed_a_receipt) = (false, true, false);
        let failed = peer.outgoing.take_all();
        self.report(failed, |id, text| Notice::Failed { to: address, id, text });
        self.fail_files(address);
        self.slots.take_back(address);
    }

    /// Says why nothing can be sent to a user, if that is so.
    pub fn check_reachable(&self, address: &Address) -> Result<(), Error> {
        Err(Error::usage(match self.peers.get(address).map(Peer::relation) {
            _ if self.is_retired => {
                "this account is retired; register a new one in another profile"
            }
            Some(Relation::Retired) => {
                "that account is retired; get its user's new address by another way"
            }
            Some(Relation::Removed) => "you have removed that user; invite it again first",
            _ => return Ok(()),
        }))
    }

    /// The users who get a copy.
    fn addressees(&self, to: Recipient) -> Result<(Vec<Address>, Option<GroupId>), Error> {
        let id = match to {
            Recipient::User(address) => {
                return self.check_reachable(&address).map(|()| (vec![address], None));
            }
            Recipient::Group(id) => id,
        };
        let group = self.groups().find(|it| it.id == id && it.is_joined);
        let mut members = group
            .ok_or_else(|| Error::usage("you are not in that group; accept it first"))?
            .members;
        let first = self.check_reachable(&members[0]);
        members.retain(|it| self.check_reachable(it).is_ok());
        if members.is_empty() {
            first?;
        }
        Ok((members, Some(id)))
    }

    /// Queues a text for a user or a group, and returns its number. A notice for each recipient will
    /// say what became of it.
    pub fn send(&mut self, to: impl Into<Recipient>, text: &str) -> Result<u64, Error> {
        if text.len() > LONGEST_TEXT {
            let len = text.len();
            return Err(Error::usage(format!(
                "the text has {len} bytes; send at most {LONGEST_TEXT} at once"
            )));
        }
        let (to, group) = self.addressees(to.into())?;
        self.last_id += 1;
        for address in &to {
            let body = Body::Text { text: text.into(), group };
            self.peers.entry(*address).or_default().queue(Some(self.last_id), body);
        }
        self.read.push(Notice::Wrote {
            to,
            group,
            id: self.last_id,
            text: text.into(),
            written: now(),
        });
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

    /// Moves the unread notices that are `chosen` to the history, with the next save.
    pub fn mark_read_where(&mut self, mut chosen: impl FnMut(&Notice) -> bool) {
        self.read.extend(self.unread.extract_if(.., |it| chosen(it)));
    }

    fn report(&mut self, messages: Vec<Queued>, notice: impl Fn(u64, String) -> Notice) {
        self.unread.extend(
            messages
                .iter()
                .filter_map(|it| Some(notice(it.number?, it.message.body.text()?.into()))),
        );
    }
}
