//! Connections between nodes, and from a test to a node.

use std::time::Duration;

use samovar_service::{Connection, Event, Reason, Time};

use crate::{Happening, Node, Testbed};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const LARGEST_PIECE: usize = 64 << 10;

/// The test's own end of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Client(usize);

/// Ends come in pairs, whose numbers differ in the last bit.
#[derive(Default)]
pub(crate) struct End {
    owner: Option<(Node, Connection)>,
    /// For a client.
    received: Vec<u8>,
    last_arrival: Time,
    is_closed: bool,
    is_shaking_hands: bool,
}

pub(crate) enum Segment {
    Opened,
    Data(Vec<u8>),
    End,
    Reset,
}

impl Testbed {
    /// Connects the test to whichever node listens there. If none does, it closes.
    pub fn connect(&mut self, address: &str) -> Client {
        Client(self.dial(None, address))
    }

    /// Sends bytes, which are subject to the faults.
    pub fn send(&mut self, client: Client, bytes: &[u8]) {
        self.transmit(client.0, bytes);
    }

    /// Says that the client will send no more. It still receives.
    pub fn close(&mut self, client: Client) {
        self.post(client.0 ^ 1, Segment::End);
    }

    /// Takes what has arrived.
    pub fn received(&mut self, client: Client) -> Vec<u8> {
        std::mem::take(&mut self.ends[client.0].received)
    }

    /// Whether nothing more will arrive.
    pub fn is_closed(&self, client: Client) -> bool {
        self.ends[client.0].is_closed
    }

    /// While a node is cut off, no connection to or from it can be made, and what travels on those
    /// that it has is lost without a word.
    pub fn cut_off(&mut self, node: Node, is_cut_off: bool) {
        self.machines[node.0].is_cut_off = is_cut_off;
    }

    pub(crate) fn dial(&mut self, owner: Option<(Node, Connection)>, address: &str) -> usize {
        let end = self.ends.len();
        self.ends.extend([End { owner, ..End::default() }, End::default()]);
        let listener = self.listeners.get(address).copied().filter(|_| !self.is_cut_off(end));
        if let Some((node, connection)) = owner {
            self.machines[node.0].ends.insert(connection, end);
        }
        let Some((node, kind)) = listener.filter(|(it, _)| !self.machines[it.0].is_cut_off) else {
            self.post(end, Segment::Reset);
            return end;
        };
        let machine = &mut self.machines[node.0];
        machine.accepted += 1;
        let connection = Connection::accepted(kind, machine.accepted);
        machine.ends.insert(connection, end + 1);
        self.ends[end + 1].owner = Some((node, connection));
        // At once, as a host's numbers must rise.
        self.tell(node, Event::Opened { connection });
        self.post(end, Segment::Opened);
        end
    }

    pub(crate) fn transmit(&mut self, from: usize, mut bytes: &[u8]) {
        let faults = self.faults;
        while !bytes.is_empty() {
            let mut len = bytes.len().min(LARGEST_PIECE);
            if faults.split && self.rng.bool() {
                // Short pieces are as likely as long ones.
                len = self.rng.usize(1..=len).min(1 << self.rng.u32(0..17));
            }
            let mut piece = bytes.split_off(..len).expect("it is that long").to_vec();
            if self.chance(faults.reset) {
                self.post(from, Segment::Reset);
                self.post(from ^ 1, Segment::Reset);
            }
            if self.chance(faults.alter) {
                piece[self.rng.usize(..len)] ^= 1 << self.rng.u8(..8);
            }
            if self.chance(faults.repeat) {
                self.post(from ^ 1, Segment::Data(piece.clone()));
            }
            if !self.chance(faults.drop) {
                self.post(from ^ 1, Segment::Data(piece));
            }
        }
    }

    pub(crate) fn hang_up(&mut self, end: usize, how: Segment) {
        self.ends[end].is_closed = true;
        self.post(end ^ 1, how);
    }

    pub(crate) fn await_handshake(&mut self, end: usize, is_shaking_hands: bool) {
        self.ends[end].is_shaking_hands = is_shaking_hands;
        if is_shaking_hands {
            self.schedule(self.now + HANDSHAKE_TIMEOUT, Happening::HandshakeTimeout(end));
        }
    }

    pub(crate) fn time_out(&mut self, end: usize) {
        if self.ends[end].is_shaking_hands {
            self.close_end(end, Reason::TimedOut);
        }
    }

    pub(crate) fn arrive(&mut self, end: usize, segment: Segment) {
        let End { owner, received, is_closed: false, .. } = &mut self.ends[end] else { return };
        match (segment, *owner) {
            (Segment::Opened, Some((node, connection))) => {
                self.tell(node, Event::Opened { connection })
            }
            (Segment::Opened, None) => {}
            (Segment::Data(bytes), Some((node, connection))) => {
                self.tell(node, Event::Data { connection, bytes: &bytes });
            }
            (Segment::Data(bytes), None) => received.extend(bytes),
            (Segment::End, _) => self.close_end(end, Reason::Ended),
            (Segment::Reset, _) => self.close_end(end, Reason::Failed),
        }
    }

    fn close_end(&mut self, end: usize, reason: Reason) {
        let End { owner, is_closed, .. } = &mut self.ends[end];
        if let (Some((node, connection)), false) = (*owner, std::mem::replace(is_closed, true)) {
            self.tell(node, Event::Closed { connection, reason });
        }
    }

    fn post(&mut self, to: usize, segment: Segment) {
        // The failure of a call that reached no listener is the caller's own news.
        let is_connected = self.ends[to | 1].owner.is_some();
        if is_connected && (self.is_cut_off(to) || self.is_cut_off(to ^ 1)) {
            return;
        }
        let at = self.after_delay().max(self.ends[to].last_arrival);
        self.ends[to].last_arrival = at;
        self.schedule(at, Happening::Arrival(to, segment));
    }

    fn is_cut_off(&self, end: usize) -> bool {
        self.ends[end].owner.is_some_and(|(node, _)| self.machines[node.0].is_cut_off)
    }
}
