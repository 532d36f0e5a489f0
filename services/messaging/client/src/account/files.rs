//! Files between contacts. One goes as a row of messages, so that texts can pass between its parts.

use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::message::{Body, now};
use super::{Account, GroupId, Notice, Recipient};
use crate::{Address, Error, random};

/// The length of the largest file that can be sent, in bytes.
pub const LARGEST_FILE: usize = 1 << 20;

const LONGEST_FILE_NAME: usize = 255;
const PART: usize = 2048;
const MOST_PARTS_QUEUED: usize = 6;

/// A contact's oldest unfinished file gives way to one beyond these.
const MOST_UNFINISHED: usize = 4;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct FileHead {
    key: [u8; 8],
    name: String,
    len: u32,
    group: Option<GroupId>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Moving {
    id: u64,
    peer: Address,
    file: FileHead,
    is_incoming: bool,
    /// The bytes that have come, or that have been queued.
    at: u32,
}

/// A file's bytes. The profile stores them apart from the account, which it writes in every epoch.
#[derive(Default)]
pub(crate) struct Content {
    pub bytes: Zeroizing<Vec<u8>>,
    pub is_stored: bool,
}

/// A file that is on its way to or from an account.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transfer {
    /// The file's number in this account.
    pub id: u64,
    /// The other user.
    pub peer: Address,
    /// The name that its sender gave it, which may hold any character.
    pub name: String,
    /// Whether it comes to this account.
    pub is_incoming: bool,
    /// The bytes that are known to have arrived.
    pub done: u32,
    /// Whether all of it has left this account at least once.
    pub has_left: bool,
    /// The file's length.
    pub len: u32,
}

impl FileHead {
    fn label(&self) -> String {
        format!("the file {}", self.name)
    }
}

impl Account {
    /// Queues a file for a contact or a group, and returns its number. A notice will say what became
    /// of it. It goes on from where it was whenever both users are online again.
    pub fn send_file(
        &mut self,
        to: impl Into<Recipient>,
        name: &str,
        bytes: Vec<u8>,
    ) -> Result<u64, Error> {
        let len = u32::try_from(bytes.len())
            .ok()
            .filter(|_| bytes.len() <= LARGEST_FILE && name.len() <= LONGEST_FILE_NAME);
        let len = len.ok_or_else(|| {
            Error::usage(
                "a file may have up to 1 MiB, and its name 255 bytes; split or compress it",
            )
        })?;
        let (to, group) = self.addressees(to.into())?;
        if !to.iter().all(|it| self.peers.get(it).is_some_and(|it| it.is_welcome)) {
            return Err(Error::usage("files go only to contacts; invite that user first"));
        }
        self.last_id += 1;
        let (id, file) = (self.last_id, FileHead { key: random(), name: name.into(), len, group });
        self.contents.insert(id, Content { bytes: bytes.into(), is_stored: false });
        self.moving.extend(to.iter().map(|&peer| Moving {
            id,
            peer,
            file: file.clone(),
            is_incoming: false,
            at: 0,
        }));
        self.read.push(Notice::Wrote { to, group, id, text: file.label(), written: now() });
        Ok(id)
    }

    /// Iterates over the files that are under way.
    pub fn transfers(&self) -> impl Iterator<Item = Transfer> {
        self.moving.iter().map(|Moving { id, peer, file, is_incoming, at }| {
            let done = self
                .queued_offset(peer, file)
                .filter(|_| !is_incoming)
                .unwrap_or(*at)
                .min(file.len);
            let is_unsent = |it: &super::Queued| matches!(&it.message.body, Body::Part { file: of, .. } if of == file);
let has_left = !is_incoming && *at >= file.len.max(1) && self.peers.get(peer).is_some_and(|it| !it.outgoing.unsent().any(is_unsent));
Transfer { has_left, id: *id,
                peer: *peer,
                name: file.name.clone(),
                is_incoming: *is_incoming,
                done,
                len: file.len,
            }
        })
    }

    fn queued_offset(&self, peer: &Address, of: &FileHead) -> Option<u32> {
        self.peers.get(peer)?.outgoing.bodies().find_map(|body| match body {
            Body::Part { file, offset, .. } if file == of => Some(*offset),
            _ => None,
        })
    }

    /// Queues a part for each user who has nothing else to wait for.
    pub(super) fn queue_parts(&mut self) {
        for Moving { id, peer, file, at, .. } in self.moving.iter_mut().filter(|it| !it.is_incoming)
        {
            let (Some(peer), Some(content)) = (self.peers.get_mut(peer), self.contents.get(id))
            else {
                continue;
            };
            let parts = peer.outgoing.bodies().filter(|it| matches!(it, Body::Part { .. })).count();
            // An empty file has one part too, after which `at` is past its end.
            if *at < file.len.max(1)
                && parts < MOST_PARTS_QUEUED
                && peer.outgoing.unsent().next().is_none()
            {
                let bytes = content.bytes.iter().skip(*at as usize).take(PART).copied().collect();
                peer.queue(None, Body::Part { file: file.clone(), offset: *at, bytes });
                *at += u32::try_from(PART).expect("it is small");
            }
        }
    }

    pub(super) fn on_part(
        &mut self,
        from: Address,
        written: u64,
        file: FileHead,
        offset: u32,
        bytes: &[u8],
    ) {
        let is_sound = file.len as usize <= LARGEST_FILE && file.name.len() <= LONGEST_FILE_NAME;
        if !is_sound || offset as usize + bytes.len() > file.len as usize {
            return;
        }
        let is_theirs = |it: &Moving| it.is_incoming && it.peer == from;
        let mut moving = match self.moving.iter().position(|it| is_theirs(it) && it.file == file) {
            Some(place) => self.moving.remove(place),
            None => {
                if self.moving.iter().filter(|it| is_theirs(it)).count() >= MOST_UNFINISHED {
                    self.moving.iter().position(is_theirs).map(|it| self.moving.remove(it));
                }
                self.last_id += 1;
                Moving { id: self.last_id, peer: from, file, is_incoming: true, at: 0 }
            }
        };
        let (content, has_gap) = (self.contents.entry(moving.id).or_default(), offset > moving.at);
        if !has_gap {
            content.bytes.truncate(moving.at as usize);
            content.bytes.extend(bytes.iter().skip((moving.at - offset) as usize));
            (moving.at, content.is_stored) =
                (u32::try_from(content.bytes.len()).expect("it is within its file"), false);
        }
        let Moving { id, file: FileHead { key, len, group, .. }, at, .. } = moving;
        let (group, peer) = (self.vouched(group, &from), self.peers.entry(from).or_default());
        let answers = peer.outgoing.bodies().filter(|it| matches!(it, Body::Have { .. })).count();
        if at == len || has_gap && answers < MOST_UNFINISHED {
            peer.queue(None, Body::Have { key, len: at });
        }
        if at == len {
            self.received_files.push(id);
            self.unread.push(Notice::File {
                from,
                id,
                name: moving.file.name,
                bytes: len,
                written,
                group,
            });
        } else {
            self.moving.push(moving);
        }
    }

    pub(super) fn on_have(&mut self, from: Address, key: [u8; 8], len: u32) {
        let is_it = |it: &Moving| !it.is_incoming && it.peer == from && it.file.key == key;
        let Some(place) = self.moving.iter().position(is_it) else { return };
        if len == self.moving[place].file.len {
            let Moving { id, file, .. } = self.moving.remove(place);
            self.unread.push(Notice::Delivered { to: from, id, text: file.label() });
        } else {
            self.moving[place].at = self.moving[place].at.min(len);
        }
    }

    /// Gives up on all files to and from a user.
    pub(super) fn fail_files(&mut self, to: Address) {
        let failed = self.moving.extract_if(.., |it| it.peer == to).filter(|it| !it.is_incoming);
        self.unread.extend(failed.map(|it| Notice::Failed {
            to,
            id: it.id,
            text: it.file.label(),
        }));
    }

    /// The files whose bytes it needs in [`contents`](Self::contents).
    pub(crate) fn moving_files(&self) -> impl Iterator<Item = u64> {
        self.moving.iter().map(|it| it.id)
    }

    /// The files whose bytes the profile must keep.
    pub(crate) fn kept_files(&self) -> impl Iterator<Item = u64> {
        self.moving_files().chain(self.received_files.iter().copied())
    }
}
