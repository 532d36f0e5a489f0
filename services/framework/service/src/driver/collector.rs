//! The sink beneath all adapters: it writes the batch, and notes what the host now owes.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use samovar_abi::batch::{Batch, LARGEST_RECORD, RECORD_OVERHEAD, ROOM, is_file_name};

use super::Push;
use super::requests::Requests;
use super::timers::Timers;
use crate::{Action, Connection, Kind, Sink, Time};

/// Actions leave early beyond this, so that a batch stays in the cache and its memory is bounded.
const PUSH_AT: usize = ROOM / 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Connecting,
    Open,
}

#[derive(Default)]
pub(super) struct Ledger {
    pub batch: Batch,
    pub connections: BTreeMap<Connection, Phase>,
    /// Closed by the service, which has yet to be told.
    pub dismissed: VecDeque<Connection>,
    pub listening: BTreeSet<Kind>,
    pub requests: Requests,
    pub timers: Timers,
    pub failure: Option<String>,
    pub date: Time,
    counts: Vec<(String, u64)>,
    last_number: u64,
}

impl Ledger {
    pub fn end_batch(&mut self, with_timers: bool) {
        for (name, by) in self.counts.iter_mut().filter(|(_, by)| *by > 0) {
            Action::Count { name, by: std::mem::take(by) }.write(&mut self.batch);
        }
        if let Some(at) = self.timers.earliest().filter(|_| with_timers) {
            Action::Wake { at }.write(&mut self.batch);
        }
    }

    /// A counter costs one action for each batch, however often it is counted.
    fn count(&mut self, name: &str, by: u64) {
        match self.counts.iter_mut().find(|(known, _)| known == name) {
            Some((_, sum)) => *sum = sum.saturating_add(by),
            None => self.counts.push((name.into(), by)),
        }
    }
}

pub(super) struct Collector<'a, 'p> {
    pub ledger: &'a mut Ledger,
    pub push: &'a mut (dyn FnMut(&[u8]) + 'p),
}

impl Collector<'_, '_> {
    fn write(&mut self, action: &Action) {
        action.write(&mut self.ledger.batch);
        if self.ledger.batch.as_bytes().len() >= PUSH_AT || matches!(action, Action::Phase { .. }) {
            let push: Push = self.push;
            push(self.ledger.batch.as_bytes());
            self.ledger.batch.clear();
        }
    }
}

impl Sink for Collector<'_, '_> {
    fn act(&mut self, action: Action<'_>) {
        match action {
            _ if self.ledger.failure.is_some() => return,
            Action::Send { connection, .. }
            | Action::Drain { connection }
            | Action::Treat { connection, .. }
                if !self.is_open(connection) =>
            {
                return;
            }
            Action::Send { connection, bytes } => {
                let parts = bytes.chunks(PUSH_AT);
                return parts.for_each(|bytes| self.write(&Action::Send { connection, bytes }));
            }
            Action::Listen { kind, .. } => _ = self.ledger.listening.insert(kind),
            Action::Connect { connection, .. } => {
                self.ledger.connections.insert(connection, Phase::Connecting);
            }
            Action::Close { connection } => match self.ledger.connections.remove(&connection) {
                Some(_) => self.ledger.dismissed.push_back(connection),
                None => return,
            },
            Action::Count { name, by } => return self.ledger.count(name, by),
            Action::Load { file, .. }
            | Action::Append { file, .. }
            | Action::Replace { file, .. }
            | Action::Remove { file, .. }
                if !is_file_name(file) =>
            {
                return self.fail(format!("the service cannot name a file {file:?}"));
            }
            Action::Append { record, .. } if record.len() > LARGEST_RECORD + RECORD_OVERHEAD => {
                return self
                    .fail(format!("the service cannot store {} bytes at once", record.len()));
            }
            _ => self.ledger.requests.note(&action),
        }
        self.write(&action);
    }

    fn fresh(&mut self) -> u64 {
        self.ledger.last_number += 1;
        self.ledger.last_number
    }

    fn is_open(&self, connection: Connection) -> bool {
        self.ledger.connections.get(&connection) == Some(&Phase::Open)
    }

    fn date(&self) -> Time {
        self.ledger.date
    }

    fn set_timer(&mut self, timer: u64, at: Option<Time>) {
        self.ledger.timers.set(timer, at);
    }

    fn fail(&mut self, cause: String) {
        self.ledger.failure.get_or_insert(cause);
    }
}
