//! Mailboxes that wait, dummies included. An epoch has up to two files: `mail-SERVER-EPOCH` for
//! users who were offline, and `late-SERVER-EPOCH` for those who did not confirm.
//!
//! Record `n` has those among the `n`th group of accounts, so it is found without an index:
//!
//! ```text
//! 3 | users online (4) | mark (12) | the generation's key (32) | salt (16) | for each: as in 2
//! 2 | users online (4) | mark (12) | the instance's key (32) | for each: place (1), mailbox, tag (16)
//! 1 | users online (4) | mark (12) |                           for each: place (1), mailbox
//! ```
//!
//! From format 2 on, each mailbox is [sealed to its account](super::lockers). The files go once they
//! have been folded into [backlogs](super::backlogs).

use std::ops::Range;

use samovar_messaging_protocol::TAG;
use samovar_messaging_protocol::routing::{Node, Shape};
use samovar_service::{Outbox, Ticket};

use super::Accounts;
use super::accounts::Mark;
use super::lockers::Sealer;

const FORMAT: u8 = 3;
const HEAD: usize = 65;
const RECORD: usize = 32 << 10;

/// How the names of the files of waiting mail begin.
pub const MAIL_FILES: [&str; 3] = ["mail-", "late-", "backlog-"];

#[derive(Clone, Copy)]
pub(super) enum Shelf {
    Offline,
    Late,
}

/// What all of an epoch's mailboxes have in common.
#[derive(Clone, Copy)]
pub(crate) struct Issue {
    pub epoch: u64,
    pub online: u32,
    pub mark: Mark,
}

pub(crate) fn is_mail_file(name: &str) -> bool {
    MAIL_FILES.iter().any(|shelf| name.starts_with(shelf))
}

pub(super) struct MailFiles {
    me: usize,
    pub mailbox_len: usize,
    /// Accounts in a group.
    pub group: usize,
}

impl MailFiles {
    pub fn new(me: usize, shape: &Shape) -> Self {
        let mailbox_len = shape.mailbox_len();
        Self { me, mailbox_len, group: (RECORD / mailbox_len).clamp(1, 256) }
    }

    fn name(&self, shelf: Shelf, epoch: u64) -> String {
        format!("{}{}-{epoch}", MAIL_FILES[shelf as usize], self.me)
    }

    /// Stores the mailboxes of the accounts that are marked, if any is.
    pub fn store(
        &self,
        shelf: Shelf,
        Issue { epoch, online, mark }: Issue,
        marked: &[bool],
        (node, accounts): (&Node, &mut Accounts),
        out: &mut Outbox,
    ) -> Option<Ticket> {
        let last = marked.iter().rposition(|it| *it)?;
        let record = |(number, group): (usize, &[bool])| {
            let mut record = Vec::with_capacity(HEAD + self.group * (1 + self.mailbox_len + TAG));
            record.push(FORMAT);
            record.extend(online.to_le_bytes());
            record.extend(mark);
            record.extend(accounts.lockers.sealer.public);
            record.extend(accounts.lockers.sealer.salt.iter().flatten());
            for (place, _) in (0..=u8::MAX).zip(group).filter(|(_, is_marked)| **is_marked) {
                record.push(place);
                let (start, index) = (record.len(), number * self.group + usize::from(place));
                record.resize(start + self.mailbox_len + TAG, 0);
                self.read_mailbox(node, index, &mut record[start..][..self.mailbox_len]);
                accounts.lockers.seal(index, epoch, online, &mut record[start..]);
            }
            record
        };
        Some(out.replace(
            &self.name(shelf, epoch),
            marked[..=last].chunks(self.group).enumerate().map(record),
        ))
    }

    /// The mailbox of an account here, while the node has a finished epoch.
    pub fn read_mailbox(&self, node: &Node, index: usize, mailbox: &mut [u8]) {
        let user = node.shape().user(self.me, index).expect("it has an account");
        node.mailbox(user, mailbox).expect("the epoch is finished");
    }

    pub fn load(&self, epoch: u64, groups: Range<usize>, out: &mut Outbox) -> [Ticket; 2] {
        let records = groups.start as u64..groups.end as u64;
        [Shelf::Offline, Shelf::Late]
            .map(|shelf| out.load(&self.name(shelf, epoch), records.clone()))
    }

    pub fn remove(&self, epoch: u64, out: &mut Outbox) {
        for shelf in [Shelf::Offline, Shelf::Late] {
            out.remove(&self.name(shelf, epoch));
        }
    }

    /// The record of that number. Nothing, if it was stored for other accounts.
    pub fn parse<'a>(
        &self,
        number: u64,
        record: &'a [u8],
        accounts: &Accounts,
    ) -> Option<Group<'a>> {
        let (&[format, a, b, c, d], rest) = record.split_first_chunk()?;
        let (_, rest) = rest.split_first_chunk().filter(|(it, _)| accounts.follow(it))?;
        let (sealer, entries, tag) = match format {
            1 => (None, rest, 0),
            2 => rest
                .split_first_chunk()
                .map(|(&public, rest)| (Some(Sealer { public, salt: None }), rest, TAG))?,
            FORMAT => {
                let (&public, rest) = rest.split_first_chunk()?;
                let (&salt, entries) = rest.split_first_chunk()?;
                (Some(Sealer { public, salt: Some(salt) }), entries, TAG)
            }
            _ => return None,
        };
        Some(Group {
            online: u32::from_le_bytes([a, b, c, d]),
            sealer,
            first: usize::try_from(number).ok()?.checked_mul(self.group)?,
            entries: entries.chunks_exact(1 + self.mailbox_len + tag),
        })
    }
}

/// One record.
pub(super) struct Group<'a> {
    pub online: u32,
    sealer: Option<Sealer>,
    first: usize,
    entries: std::slice::ChunksExact<'a, u8>,
}

impl<'a> Group<'a> {
    /// Each account's index with what is stored for it.
    pub fn entries(&self) -> impl Iterator<Item = (usize, &'a [u8])> {
        self.entries.clone().map(|it| (self.first + usize::from(it[0]), &it[1..]))
    }

    /// The mailbox in an entry, if it is intact and its key can be had.
    pub fn open(
        &self,
        (index, stored): (usize, &[u8]),
        epoch: u64,
        accounts: &mut Accounts,
        mailbox: &mut [u8],
    ) -> Option<()> {
        let Some(sealer) = &self.sealer else {
            mailbox.copy_from_slice(stored);
            return Some(());
        };
        accounts.lockers.open(index, sealer, (epoch, self.online), stored, mailbox)
    }
}
