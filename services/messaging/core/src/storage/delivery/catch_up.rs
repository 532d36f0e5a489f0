//! Mail from the disk, a part of an epoch at a time, at the pace at which its connection reads.
//!
//! Where none was stored, a mailbox of zeros goes in its place. So the size depends only on which
//! epochs were missed. One that may have been in a damaged record is marked as lost.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use samovar_messaging_protocol::routing::{Mailbox, Wiped};
use samovar_service::{Connection, Event, Outbox, Ticket};

use super::Delivery;
use super::rows::Rows;
use crate::storage::Accounts;

/// The records of each file in one fetch.
const GROUPS: usize = 8;

/// Fetches under way, each of which holds its mailboxes in the enclave.
const AT_ONCE: usize = 8;

#[derive(Default)]
pub(super) struct Fetches {
    /// By the ticket of the second of their two loads.
    running: BTreeMap<Ticket, Fetch>,
    pub rows: BTreeMap<Ticket, Rows>,
    waiting: VecDeque<Connection>,
}

struct Fetch {
    connection: Connection,
    epoch: u64,
    online: u32,
    /// The places among the connection's users.
    places: Range<usize>,
    mailboxes: Wiped,
    /// For each of them, whether its mailbox has been read.
    found: Vec<bool>,
    is_damaged: bool,
    loads: [Ticket; 2],
    loads_ended: usize,
}

impl Delivery {
    /// Puts the connection in line for its next part, if it is behind.
    pub(super) fn catch_up(&mut self, connection: Connection, out: &mut Outbox) {
        if let Some(follower) = self.followers.get_mut(&connection)
            && !follower.is_busy
            && follower.next.is_some_and(|next| next <= self.settled)
        {
            follower.is_busy = true;
            self.fetches.waiting.push_back(connection);
        }
        while self.fetches.running.len() + self.fetches.rows.len() < AT_ONCE
            && let Some(connection) = self.fetches.waiting.pop_front()
        {
            self.fetch(connection, out);
        }
    }

    fn fetch(&mut self, connection: Connection, out: &mut Outbox) -> Option<()> {
        let follower = self.followers.get_mut(&connection)?;
        let next = follower.next.as_mut()?;
        if follower.served == 0 {
            *next = self.oldest.min(self.settled).max(*next);
        }
        if self.fetch_rows(connection, out).is_some() {
            return Some(());
        }
        let follower = self.followers.get_mut(&connection)?;
        let next = follower.next.as_mut()?;
        let (rest, group) = (&follower.users[follower.served..], self.files.group);
        let first = rest.first()?.0 / group;
        let users = rest.partition_point(|(index, _)| index / group < first + GROUPS);
        let loads = self.files.load(*next, first..rest[users - 1].0 / group + 1, out);
        let fetch = Fetch {
            connection,
            epoch: *next,
            online: 0,
            places: follower.served..follower.served + users,
            mailboxes: Wiped::zeros(users * self.files.mailbox_len),
            found: vec![false; users],
            is_damaged: false,
            loads,
            loads_ended: 0,
        };
        self.fetches.running.insert(loads[1], fetch);
        Some(())
    }

    pub fn on_loaded(
        &mut self,
        event: Event,
        accounts: &mut Accounts,
        out: &mut Outbox,
    ) -> Option<()> {
        if self.on_fold_loaded(event, accounts, out)
            || self.on_rows_loaded(event, accounts, out).is_some()
        {
            return Some(());
        }
        let (Event::Loaded { ticket, .. } | Event::LoadEnded { ticket, .. }) = event else {
            return None;
        };
        let (&key, fetch) =
            self.fetches.running.iter_mut().find(|(_, it)| it.loads.contains(&ticket))?;
        let len = self.files.mailbox_len;
        if let Event::Loaded { index, record, .. } = event {
            let users = &self.followers.get(&fetch.connection)?.users[fetch.places.clone()];
            fetch.is_damaged |= record.is_empty();
            let group = self.files.parse(index, record, accounts)?;
            fetch.online = group.online;
            for entry in group.entries() {
                if let Ok(place) = users.binary_search_by_key(&entry.0, |(index, _)| *index) {
                    let mailbox = &mut fetch.mailboxes[place * len..][..len];
                    fetch.found[place] =
                        group.open(entry, fetch.epoch, accounts, mailbox).is_some();
                    fetch.is_damaged |= !fetch.found[place];
                }
            }
            return Some(());
        }
        fetch.loads_ended += 1;
        (fetch.loads_ended == fetch.loads.len()).then_some(())?;
        let Fetch { connection, epoch, online, places, mailboxes, found, is_damaged, .. } =
            self.fetches.running.remove(&key)?;
        if let Some(follower) = self.followers.get_mut(&connection) {
            let read = |place: usize, mailbox: &mut [u8]| match is_damaged && !found[place] {
                true => Mailbox::write_lost(mailbox),
                false => mailbox.copy_from_slice(&mailboxes[place * len..][..len]),
            };
            self.sealer.send(
                connection,
                (epoch, online, false),
                &follower.users[places.clone()],
                read,
                out,
            );
            follower.served = places.end % follower.users.len();
            follower.next = Some(epoch + u64::from(follower.served == 0));
            out.drain(connection);
        }
        self.catch_up(connection, out);
        Some(())
    }

    pub fn on_drained(&mut self, connection: Connection, out: &mut Outbox) {
        let is_fetching = self.fetches.running.values().any(|it| it.connection == connection)
            || self.fetches.rows.values().any(|it| it.connection == connection)
            || self.fetches.waiting.contains(&connection);
        if let Some(follower) = self.followers.get_mut(&connection).filter(|_| !is_fetching) {
            follower.is_busy = false;
            self.catch_up(connection, out);
        }
    }
}
