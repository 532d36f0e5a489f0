//! What is yet to reach one user. Time is counted in epochs that the sender was there for.
//!
//! A user who is away has room for only so many cells. So no more than a window of them goes without
//! a receipt, and then single cells ask for one, at doubling intervals. One who is no contact gives
//! no receipts, and is sent each message *blindly*, a few times over.

use std::collections::VecDeque;

use samovar_messaging_protocol::encode;
use serde::{Deserialize, Serialize};

use super::cell::{Cell, Fragment, Receipt};
use super::incoming::WINDOW;
use super::message::{Body, Id, Message};
use crate::random;

/// Epochs without a receipt before the first probe.
const FIRST_WAIT: u32 = 4;

/// A longer message goes blindly only once, as it takes the room of many others.
const LONGEST_COPIED: usize = 4 << 10;
const COPIES: u8 = 3;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Outgoing {
    queue: VecDeque<Queued>,
    sealing: [u8; 2],
    /// Where each cell that has no receipt ends.
    flight: VecDeque<End>,
    /// How much of the first message has a receipt.
    progress: u32,
    quiet: u32,
    is_probe_due: bool,
    /// The probes since the last receipt.
    pub probes: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Queued {
    /// The user's number for a text, until the user has been told what became of it.
    pub number: Option<u64>,
    pub message: Message,
    /// Whether it must not go in a sealed box.
    pub needs_session: bool,
    id: Id,
    /// The message as it was encrypted when its turn first came. It is empty until then.
    #[serde(with = "hex::serde")]
    wire: Vec<u8>,
    sent: u32,
    /// How often it has gone whole.
    copies: u8,
    /// The epochs before its next blind copy.
    rest: u8,
    waited: u32,
}

/// A message, and where a fragment of it ends.
type End = (Id, u32);

/// What a cell carries, for when it is known to have been routed.
pub(super) struct Load {
    sealing: [u8; 2],
    ends: Vec<End>,
    is_probe: bool,
}

fn short(len: usize) -> u32 {
    len.try_into().expect("a message is far shorter")
}

impl Queued {
    fn new(number: Option<u64>, message: Message) -> Self {
        Self {
            number,
            needs_session: false,
            id: message.id(),
            message,
            wire: Vec::new(),
            sent: 0,
            copies: 0,
            rest: 0,
            waited: 0,
        }
    }

    fn has_more(&self) -> bool {
        self.wire.is_empty() || self.sent < short(self.wire.len())
    }
}

impl Outgoing {
    pub fn push(&mut self, number: Option<u64>, message: Message, needs_session: bool) {
        self.queue.push_back(Queued { needs_session, ..Queued::new(number, message) });
    }

    pub fn push_front(&mut self, message: Message) {
        self.queue.push_front(Queued::new(None, message));
        (self.progress, self.flight) = (0, VecDeque::new());
    }

    pub fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.queue.iter().map(|it| &it.message.body)
    }

    pub fn texts(&self) -> impl Iterator<Item = u64> {
        self.queue.iter().filter_map(|it| it.number)
    }

    /// Those that have not gone whole even once.
    pub fn unsent(&self) -> impl Iterator<Item = &Queued> {
        self.queue.iter().filter(|it| it.copies == 0)
    }

    /// Whether one of those could go before a receipt comes.
    pub fn has_unsent(&self) -> bool {
        self.queue.iter().take(WINDOW).any(|it| it.copies == 0)
    }

    /// Has every message encrypted anew, and sent from its start.
    fn reseal(&mut self) {
        self.queue.iter_mut().for_each(|it| it.wire.clear());
        (self.sealing, self.progress, self.probes) = (random(), 0, 0);
        self.go_back();
    }

    fn go_back(&mut self) {
        self.queue.iter_mut().for_each(|it| it.sent = 0);
        self.queue.iter_mut().take(1).for_each(|it| it.sent = self.progress);
        (self.flight, self.is_probe_due) = (VecDeque::new(), false);
    }

    /// Adds what fits to a cell for a body of `len` bytes. Without a `window` it sends blindly.
    pub fn fill(
        &mut self,
        (cell, len): (&mut Cell, usize),
        window: Option<usize>,
        mut seal: impl FnMut(&Queued) -> Option<Vec<u8>>,
    ) -> Load {
        let is_probe = self.is_probe_due && window.is_some();
        let mut places: Vec<_> = (0..self.queue.len()).collect();
        match window {
            _ if is_probe => places.truncate(1),
            Some(window) => places.truncate(if self.flight.len() < window { WINDOW } else { 0 }),
            None => places.sort_by_key(|it| self.queue[*it].copies),
        }
        let mut load = Load { sealing: self.sealing, ends: Vec::new(), is_probe };
        cell.sealing = self.sealing;
        for place in places {
            let previous =
                place.checked_sub(1).filter(|_| window.is_some()).map(|it| self.queue[it].id);
            let queued = &mut self.queue[place];
            if !is_probe && (!queued.has_more() || queued.rest > 0) {
                continue;
            }
            if queued.wire.is_empty() {
                queued.wire = seal(queued).unwrap_or_default();
            }
            let offset = if is_probe { self.progress } else { queued.sent };
            let mut fragment = Fragment {
                id: queued.id,
                previous,
                offset,
                total: short(queued.wire.len()),
                bytes: Vec::new(),
            };
            // The length of its bytes may take two more, and the count of fragments one.
            let room = cell.room(len).saturating_sub(encode(&fragment).len() + 3);
            fragment.bytes.extend(queued.wire.iter().skip(offset as usize).take(room));
            let end = offset + short(fragment.bytes.len());
            if end == offset {
                break;
            }
            load.ends.push((queued.id, end));
            cell.fragments.push(fragment);
            if end < short(queued.wire.len()) {
                break;
            }
        }
        load
    }

    pub fn on_routed(&mut self, load: Load) {
        let Some(&last) = load.ends.last().filter(|_| load.sealing == self.sealing) else { return };
        for (id, end) in load.ends {
            for queued in self.queue.iter_mut().filter(|it| it.id == id && it.sent < end) {
                queued.sent = end;
                queued.copies = queued.copies.saturating_add((!queued.has_more()).into());
            }
        }
        self.quiet = 0;
        if !load.is_probe {
            self.flight.push_back(last);
        } else if std::mem::take(&mut self.is_probe_due) {
            self.probes = self.probes.saturating_add(1);
        }
    }

    /// After a blind cell: returns the texts that have now gone for the first time.
    pub fn take_sent(&mut self) -> Vec<(u64, String)> {
        let mut sent = Vec::new();
        self.flight.clear();
        self.queue.retain_mut(|it| {
            it.waited = 0;
            if it.has_more() {
                return true;
            }
            sent.extend(it.number.take().zip(it.message.body.text().map(String::from)));
            // Strangers who have crowded one another out then try at different times.
            (it.sent, it.rest) = (0, 1 + random::<1>()[0] % 3);
            it.copies < COPIES && it.wire.len() <= LONGEST_COPIED
        });
        sent
    }

    /// Drops the messages that only wait for another blind copy.
    pub fn end_copies(&mut self) {
        self.queue.retain(|it| it.copies == 0);
    }

    /// Takes out those that the receipt covers: one that it names, if its chain reaches back to the
    /// first. Without a session the first is an offer, which no older chain may be taken to hold.
    pub fn on_receipt(&mut self, receipt: Receipt, lacks_session: bool) -> Vec<Queued> {
        let reach = |done: usize, (id, depth): (Id, u8)| {
            let depth = if lacks_session { 0 } else { usize::from(depth) };
            done + self
                .queue
                .iter()
                .skip(done)
                .take(depth + 1)
                .position(|it| it.id == id)
                .map_or(0, |it| it + 1)
        };
        let count = [receipt.repeated, receipt.newest, receipt.repeated]
            .into_iter()
            .flatten()
            .fold(0, reach);
        let before = self.progress;
        let (delivered, (hint, len)) = (self.take_first(count), receipt.progress);
        let first = self
            .queue
            .front()
            .filter(|it| it.id.hint(self.sealing) == hint && len < short(it.wire.len()));
        self.progress = first.map_or(0, |_| len);
        if let Some(first) = first {
            self.flight.retain(|(id, end)| *id != first.id || *end > len);
        }
        if count > 0 || self.progress > before {
            self.queue.iter_mut().for_each(|it| it.waited = 0);
            (self.quiet, self.is_probe_due) = (0, false);
        }
        if std::mem::take(&mut self.probes) > 0 {
            self.go_back();
        }
        delivered
    }

    pub fn take_carried_before(&mut self, end: u32) -> Vec<Queued> {
        let is_covered = |it: &&Body| matches!(it, Body::Carried { number, .. } if *number < end);
        self.take_first(self.bodies().take_while(is_covered).count())
    }

    /// One more epoch has passed. Takes out those that have waited longer than `patience`.
    pub fn tick(&mut self, patience: u32) -> Vec<Queued> {
        let wait = (FIRST_WAIT << self.probes.min(24)).min((patience / 16).max(128));
        self.quiet = if self.queue.is_empty() { 0 } else { self.quiet.saturating_add(1) };
        self.is_probe_due = self.quiet > wait;
        for queued in &mut self.queue {
            (queued.waited, queued.rest) =
                (queued.waited.saturating_add(1), queued.rest.saturating_sub(1));
        }
        self.take_first(self.queue.iter().take_while(|it| it.waited > patience).count())
    }

    pub fn take_all(&mut self) -> Vec<Queued> {
        self.take_first(self.queue.len())
    }

    /// Drops messages that have become pointless. Those that remain go again from their starts.
    pub fn drop_where(&mut self, is_pointless: impl Fn(&Body) -> bool) {
        self.queue.retain(|it| !is_pointless(&it.message.body));
        self.reseal();
    }

    fn take_first(&mut self, count: usize) -> Vec<Queued> {
        let taken: Vec<_> = self.queue.drain(..count).collect();
        if count > 0 {
            self.progress = 0;
        }
        self.flight.retain(|(id, _)| self.queue.iter().any(|it| it.id == *id));
        taken
    }
}
