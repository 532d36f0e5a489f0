//! Where callers wait at a relay until the server has time for their handshakes.
//!
//! A handshake costs the server a signature, and all that follows it on the trunk waits. So only a
//! few callers are heard in each round trip, and one that leaves before its turn costs no signature.

use std::collections::{BTreeMap, VecDeque};

use crate::Connection;

const AT_A_TIME: usize = 16;
const MOST_HELD: usize = 64 << 10;

#[derive(Default)]
pub(super) struct Lobby {
    /// Each caller whose handshake has not ended, and what it has sent that is not yet passed on.
    held: BTreeMap<Connection, Vec<u8>>,
    queue: VecDeque<Connection>,
    /// How many have been heard since the server last showed that it has caught up.
    heard: usize,
}

impl Lobby {
    pub fn enter(&mut self, caller: Connection) {
        self.held.insert(caller, Vec::new());
    }

    /// Returns what was held.
    pub fn leave(&mut self, caller: Connection) -> Vec<u8> {
        let held = self.held.remove(&caller).unwrap_or_default();
        if !held.is_empty() {
            self.queue.retain(|it| *it != caller);
        }
        held
    }

    /// If `caller` is here, says whether there was room for `bytes`.
    pub fn hold(&mut self, caller: Connection, bytes: &[u8]) -> Option<bool> {
        let held = self.held.get_mut(&caller)?;
        if held.is_empty() {
            self.queue.push_back(caller);
        }
        held.extend_from_slice(bytes);
        Some(held.len() <= MOST_HELD)
    }

    /// The next caller whose turn has come, and what it sent.
    pub fn next(&mut self) -> Option<(Connection, Vec<u8>)> {
        let caller = self.queue.pop_front_if(|_| self.heard < AT_A_TIME)?;
        self.heard += 1;
        Some((caller, std::mem::take(self.held.get_mut(&caller)?)))
    }

    /// Whether nobody else gets a turn until the server has caught up.
    pub fn is_shut(&self) -> bool {
        self.heard == AT_A_TIME
    }

    pub fn reopen(&mut self) {
        self.heard = 0;
    }
}
