//! Which TLS session gives way when there is no room for another.
//!
//! Anyone can begin a handshake, and on most ports finish one, so neither may keep others out.

use std::collections::BTreeMap;
use std::time::Duration;

use super::sessions::Entry;
use crate::{Connection, Time};

/// Handshakes may always have one in this many of the places.
const HANDSHAKES_SHARE: usize = 16;

/// A client that has spoken within this time keeps its place.
const ACTIVE: Duration = Duration::from_secs(1);

/// The accepted connections whose handshakes have not ended.
pub(super) struct Handshakes {
    /// The bytes of each that `rustls` may be keeping, as its transcript.
    bytes: BTreeMap<Connection, usize>,
    total: usize,
    pub budget: usize,
}

impl Handshakes {
    pub fn new(budget: usize) -> Self {
        Self { bytes: BTreeMap::new(), total: 0, budget }
    }

    pub fn begin(&mut self, connection: Connection) {
        self.bytes.insert(connection, 0);
    }

    pub fn charge(&mut self, connection: Connection, more: usize) {
        if let Some(bytes) = self.bytes.get_mut(&connection) {
            (*bytes, self.total) = (*bytes + more, self.total + more);
        }
    }

    pub fn end(&mut self, connection: Connection) {
        self.total -= self.bytes.remove(&connection).unwrap_or(0);
    }

    /// The oldest that holds anything, if all together hold too much. An honest one is soon over.
    pub fn over_budget(&self, all: &BTreeMap<Connection, Entry>) -> Option<Connection> {
        let holders = self.bytes.iter().filter(|(_, bytes)| **bytes > 0).map(|(it, _)| it);
        (self.total > self.budget).then(|| oldest(holders, all)).flatten()
    }

    /// The session to end so that `all` fit in `places`. That is the oldest handshake, unless those
    /// have less than their share and a client is idle. Clients that have never spoken get the same
    /// share, and beyond it go first; after them goes the one that has been silent for longest.
    /// Attested peers never give way.
    pub fn least_wanted(
        &self,
        all: &BTreeMap<Connection, Entry>,
        places: usize,
        are_peers: bool,
        now: Time,
    ) -> Option<Connection> {
        if all.len() <= places {
            return None;
        }
        let share = places.div_ceil(HANDSHAKES_SHARE);
        let idlest = || {
            let clients = || all.iter().filter(|(it, entry)| entry.announced && !it.is_outgoing());
            let mute = || clients().filter(|(_, it)| it.spoke.is_none());
            let idle = clients().filter(|(_, it)| it.spoke.is_some_and(|at| now - at >= ACTIVE));
            let idlest = idle.min_by_key(|(_, it)| it.spoke).filter(|_| mute().count() <= share);
            idlest
                .or_else(|| mute().min_by_key(|(_, it)| it.arrival))
                .map(|(connection, _)| *connection)
        };
        let lacks_share = self.bytes.len() <= share && !are_peers;
        lacks_share.then(idlest).flatten().or_else(|| oldest(self.bytes.keys(), all))
    }
}

fn oldest<'a>(
    among: impl Iterator<Item = &'a Connection>,
    all: &BTreeMap<Connection, Entry>,
) -> Option<Connection> {
    among.min_by_key(|it| all.get(it).map(|entry| entry.arrival)).copied()
}
