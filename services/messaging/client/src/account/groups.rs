//! Small groups. Their members are contacts of one another, and each gets a copy of its own.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use samovar_attest::Digest;
use samovar_messaging_protocol::encode;
use serde::{Deserialize, Serialize};

use super::message::Body;
use super::{Account, Notice, Recipient, checked_name};
use crate::{Address, Error, random};

/// The most members of a group, counting the one who makes it.
pub const LARGEST_GROUP: usize = 8;

/// Further invitations to groups displace the oldest that has no answer, and strangers' first.
const MOST_UNANSWERED: usize = 64;

/// The hash of a group's name and members, which therefore never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GroupId([u8; 16]);

/// What every member is told of a group.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Charter {
    nonce: [u8; 8],
    name: String,
    members: BTreeSet<Address>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Kept {
    pub id: GroupId,
    charter: Charter,
    /// What this user calls it, once the user has joined.
    pub name: Option<String>,
    is_from_contact: bool,
}

/// A group that an account is in, or has been invited to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Group {
    /// The group's ID, which is the same for all members.
    pub id: GroupId,
    /// The name that this account has given it, or its maker's if it has not been joined.
    pub name: String,
    /// Whether this account has made or joined it.
    pub is_joined: bool,
    /// The other members.
    pub members: Vec<Address>,
}

impl fmt::Display for GroupId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "group-{}", hex::encode(self.0))
    }
}

impl FromStr for GroupId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let bytes = text.strip_prefix("group-").and_then(|it| hex::FromHex::from_hex(it).ok());
        bytes
            .map(Self)
            .ok_or_else(|| Error::usage(format!("{text:?} is not a group's ID; copy it again")))
    }
}

/// It is text in JSON, and bytes in a message.
impl Serialize for GroupId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for GroupId {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.is_human_readable() {
            true => String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom),
            false => Deserialize::deserialize(deserializer).map(Self),
        }
    }
}

impl Charter {
    fn id(&self) -> GroupId {
        GroupId(Digest::of(&[b"samovar messaging group 2\0", &encode(self)]).0.as_chunks().0[0])
    }
}

impl Account {
    /// Iterates over the groups that the account is in, or has been invited to.
    pub fn groups(&self) -> impl Iterator<Item = Group> {
        self.groups.iter().map(|it| Group {
            id: it.id,
            name: it.name.clone().unwrap_or_else(|| it.charter.name.clone()),
            is_joined: it.name.is_some(),
            members: it.charter.members.iter().copied().filter(|it| *it != self.address).collect(),
        })
    }

    /// Makes a group, and invites its other members. Each of them learns the others' addresses.
    pub fn make_group(&mut self, name: &str, others: &[Address]) -> Result<GroupId, Error> {
        let members: BTreeSet<_> = others.iter().copied().chain([self.address]).collect();
        if !(2..=LARGEST_GROUP).contains(&members.len()) {
            return Err(Error::usage(format!(
                "a group has 2 to {LARGEST_GROUP} members, counting you; name others"
            )));
        }
        let charter = Charter { nonce: random(), name: checked_name(name)?.into(), members };
        let id = charter.id();
        self.free_name(name, Recipient::Group(id))?;
        others.iter().try_for_each(|it| self.check_reachable(it))?;
        self.groups.push(Kept { id, charter, name: None, is_from_contact: true });
        self.join(id, Some(name)).map(|()| id)
    }

    /// Joins a group that the account has been invited to, and welcomes those of its members that
    /// have not been removed. They then learn from receipts when this account is online.
    pub fn join(&mut self, id: GroupId, name: Option<&str>) -> Result<(), Error> {
        let unknown = || Error::usage("no invitation to that group has come; ask a member");
        let place = self.groups.iter().position(|it| it.id == id).ok_or_else(unknown)?;
        let (charter, own) = (self.groups[place].charter.clone(), self.address);
        let name = name
            .or(self.groups[place].name.as_deref())
            .or(Some(&*charter.name).filter(|it| self.may_adopt(it)));
        let name = name.ok_or_else(|| {
            Error::usage("the group's name could be taken for another; give it one of your own")
        })?;
        self.groups[place].name = Some(self.free_name(name, Recipient::Group(id))?);
        for &member in charter.members.iter().filter(|it| **it != own) {
            if self.peers.get(&member).is_none_or(|it| !it.is_welcome && !it.is_removed) {
                self.welcome(member);
            }
            // Each tells each, so that no text can come before the group that it is for.
            if let Some(peer) = self.peers.get_mut(&member).filter(|it| it.is_welcome) {
                peer.queue(None, Body::Group(charter.clone()));
            }
        }
        self.mark_read_where(|it| matches!(it, Notice::Grouped { group, .. } if *group == id));
        Ok(())
    }

    /// Forgets a group. Its members stay contacts, and are not told.
    pub fn leave(&mut self, id: GroupId) {
        self.groups.retain(|it| it.id != id);
    }

    pub(super) fn on_charter(&mut self, from: Address, charter: Charter) {
        let (id, Charter { name, members, .. }) = (charter.id(), &charter);
        let is_sound = members.len() <= LARGEST_GROUP && checked_name(name).is_ok();
        if !is_sound
            || from == self.address
            || ![from, self.address].iter().all(|it| members.contains(it))
            || self.groups.iter().any(|it| it.id == id)
        {
            return;
        }
        let unanswered = self.groups.iter().filter(|it| it.name.is_none());
        if let Some(oldest) = unanswered
            .clone()
            .min_by_key(|it| it.is_from_contact)
            .filter(|_| unanswered.count() >= MOST_UNANSWERED)
        {
            self.leave(oldest.id);
        }
        let is_from_contact = self.peers.get(&from).is_some_and(|it| it.is_welcome);
        self.unread.push(Notice::Grouped { from, group: id, name: name.clone() });
        self.groups.push(Kept { id, charter, name: None, is_from_contact });
    }

    /// The group that a message names, if that is known and has its sender. Any other is shown as
    /// one to this user alone.
    pub(super) fn vouched(&self, id: Option<GroupId>, from: &Address) -> Option<GroupId> {
        id.filter(|id| {
            self.groups.iter().any(|it| it.id == *id && it.charter.members.contains(from))
        })
    }
}
