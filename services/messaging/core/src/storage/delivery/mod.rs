//! Getting each mailbox to its user: at once if the user is there, and otherwise by way of the disk.
//!
//! A connection gets one mailbox for each of its users and each epoch, in order. For epochs that have
//! been folded it gets their backlogs instead.

mod catch_up;
mod folding;
mod follower;
mod rows;

use std::collections::BTreeMap;

use samovar_messaging_protocol::data::ToClient;
use samovar_messaging_protocol::routing::{Node, Shape};
use samovar_messaging_protocol::{Login, encode};
use samovar_service::{Connection, Failure, Outbox, Ticket};
use samovar_trust::Enclave;

use super::backlogs::BacklogFiles;
use super::mail::{Issue, MailFiles, Shelf};
use super::state::Stored;
use super::{Accounts, Archive};
use catch_up::Fetches;
use folding::Fold;
use follower::{Follower, Sealer};

/// The most epochs that expire at once, so that a jump in their numbers stalls nothing.
const EXPIRING_AT_ONCE: u64 = 16;

pub(crate) struct Delivery {
    files: MailFiles,
    backlogs: BacklogFiles,
    pub archive: Archive,
    fold: Option<Fold>,
    /// For each batch of accounts, the last epoch that may have mail stored for any of them.
    last_stored: Vec<u64>,
    /// For each account, the last epoch up to which its user is known to have all mail.
    confirmed: Vec<u64>,
    sealer: Sealer,
    followers: BTreeMap<Connection, Follower>,
    /// Each account's connection.
    attached: Vec<Option<Connection>>,
    fetches: Fetches,
    oldest: u64,
    /// The last epoch whose mail is all confirmed or written.
    settled: u64,
    made: Option<Made>,
}

/// An epoch whose mailboxes the node holds.
struct Made {
    issue: Issue,
    /// For each account, whether its mailbox is neither on disk nor confirmed.
    owed: Vec<bool>,
}

impl Delivery {
    pub fn new(me: usize, shape: &Shape) -> Self {
        let files = MailFiles::new(me, shape);
        let backlogs = BacklogFiles::new(me, shape, files.group);
        Self {
            last_stored: vec![0; shape.capacity(me).div_ceil(backlogs.batch)],
            confirmed: vec![0; shape.capacity(me)],
            files,
            backlogs,
            archive: Archive::default(),
            fold: None,
            sealer: Sealer::new(shape),
            followers: BTreeMap::new(),
            attached: vec![None; shape.capacity(me)],
            fetches: Fetches::default(),
            oldest: 1,
            settled: 0,
            made: None,
        }
    }

    pub fn resume(
        &mut self,
        stored: Stored,
        enclave: &Enclave,
        accounts: &mut Accounts,
    ) -> Result<(), Failure> {
        (self.oldest, self.settled, self.archive) = (stored.oldest, stored.epoch, stored.archive);
        accounts.lockers.prepare(&*self.archive.unseal(enclave, stored.epoch)?);
        let batches = accounts.len().div_ceil(self.backlogs.batch);
        self.last_stored[..batches].fill(stored.epoch.saturating_add(1));
        Ok(())
    }

    pub fn oldest(&self) -> u64 {
        self.oldest
    }

    /// A user has one connection, and a new one takes the place of the last.
    pub fn attach(
        &mut self,
        connection: Connection,
        index: usize,
        login: Login,
        out: &mut Outbox,
    ) -> Option<()> {
        let follower = self.followers.entry(connection).or_default();
        let attached = self
            .attached
            .get_mut(index)
            .filter(|it| **it != Some(connection) && follower.next.is_none())?;
        follower.users.push((index, login));
        attached.replace(connection).into_iter().for_each(|earlier| out.close(earlier));
        Some(())
    }

    pub fn follow(&mut self, connection: Connection, since: u64, out: &mut Outbox) -> Option<()> {
        let follower = self.followers.get_mut(&connection).filter(|it| it.next.is_none())?;
        follower.users.sort_unstable_by_key(|(index, _)| *index);
        follower.next = Some(since);
        out.send(connection, &encode(&ToClient::Following));
        self.catch_up(connection, out);
        Some(())
    }

    pub fn on_closed(&mut self, connection: Connection) {
        for (index, _) in self.followers.remove(&connection).into_iter().flat_map(|it| it.users) {
            self.attached[index].take_if(|it| *it == connection);
        }
    }

    /// Removes mail that has waited long enough, and returns the oldest epoch that is left.
    pub fn expire(&mut self, epoch: u64, keep: u32, out: &mut Outbox) -> u64 {
        let kept = (epoch + 1).saturating_sub(keep.into());
        let oldest = kept.clamp(self.oldest, self.oldest + EXPIRING_AT_ONCE);
        (self.oldest..oldest).for_each(|epoch| self.files.remove(epoch, out));
        self.oldest = oldest;
        oldest
    }

    /// Decides who gets this epoch live, and stores the mail of all others. A connection that has
    /// not confirmed its last live mail is among those, which bounds what a slow one can queue.
    pub fn store_offline(
        &mut self,
        issue: Issue,
        node: &Node,
        accounts: &mut Accounts,
        out: &mut Outbox,
    ) -> Option<Ticket> {
        let mut owed = vec![false; node.accounts() as usize];
        for follower in self.followers.values_mut() {
            let is_current =
                follower.next.is_some_and(|next| (self.settled + 1..=issue.epoch).contains(&next));
            follower.is_live = is_current && follower.unconfirmed.is_none() && !follower.is_busy;
            if follower.is_live {
                follower.users.iter().for_each(|(index, _)| owed[*index] = true);
            }
        }
        let offline: Vec<_> = owed.iter().map(|it| !it).collect();
        self.made = Some(Made { issue, owed });
        self.note_stored(issue.epoch, &offline);
        self.files.store(Shelf::Offline, issue, &offline, (node, accounts), out)
    }

    pub fn send_live(&mut self, node: &Node, out: &mut Outbox) {
        let Some(Made { issue: Issue { epoch, online, .. }, .. }) = self.made else { return };
        for (&connection, follower) in self.followers.iter_mut().filter(|(_, it)| it.is_live) {
            let read = |place: usize, mailbox: &mut [u8]| {
                self.files.read_mailbox(node, follower.users[place].0, mailbox)
            };
            self.sealer.send(connection, (epoch, online, true), &follower.users, read, out);
            (follower.next, follower.unconfirmed) = (Some(epoch + 1), Some(epoch));
        }
    }

    pub fn confirm(&mut self, connection: Connection, epoch: u64) {
        let Some(follower) = self.followers.get_mut(&connection) else { return };
        if follower.unconfirmed.take_if(|sent| *sent == epoch).is_some()
            && let Some(made) = self.made.as_mut().filter(|made| made.issue.epoch == epoch)
        {
            for (index, _) in &follower.users {
                (made.owed[*index], self.confirmed[*index]) = (false, epoch);
            }
        }
    }

    /// Whether no connection has yet to confirm.
    pub fn is_confirmed(&self) -> bool {
        self.followers.values().all(|follower| follower.unconfirmed.is_none())
    }

    /// Ends an epoch, complete or not: what is still owed goes to disk.
    pub fn settle(&mut self, epoch: u64, node: &Node, accounts: &mut Accounts, out: &mut Outbox) {
        if let Some(Made { issue, owed }) = self.made.take() {
            self.note_stored(issue.epoch, &owed);
            self.files.store(Shelf::Late, issue, &owed, (node, accounts), out);
        } else if epoch <= self.settled {
            return;
        } else {
            // It made no mail, so those who are up to date stay so.
            let current = self.followers.values_mut().filter_map(|it| it.next.as_mut());
            current
                .filter(|next| **next > self.settled)
                .for_each(|next| *next = (epoch + 1).max(*next));
        }
        self.settled = epoch;
        for connection in self.followers.keys().copied().collect::<Vec<_>>() {
            self.catch_up(connection, out);
        }
        self.fold_if_due(out);
    }
}
