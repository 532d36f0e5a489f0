//! One end of a connection, over which events arrive once and in order whatever becomes of frames.
//!
//! Times are nanoseconds by the host's word. They steer only when a frame is sent again.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::{Cipher, Header, Key, Purpose, Sealer};

/// The most bytes in an event, which is the original's limit.
pub const LONGEST_EVENT: usize = 65_515;

/// The most bytes in a frame.
pub const LONGEST_SEALED: usize = Header::LEN + LONGEST_EVENT + crate::TAG;

/// Events and bytes that may be under way.
const WINDOW: [usize; 2] = [256, 256 << 10];

/// Events and bytes that may wait for their acknowledgement before the end is full. A board has a
/// small heap, and must be able to hand them over in an update.
const BACKLOG: [usize; 2] =
    if cfg!(target_os = "none") { [512, 32 << 10] } else { [8192, 1 << 20] };

/// An acknowledgement waits this long, or for this many events, to keep out of their way.
const ACK_DELAY: u64 = 5_000_000;
const ACK_EVERY: u32 = 32;

/// The first wait before everything is sent again, and the longest.
const PATIENCE: [u64; 2] = [40_000_000, 1_000_000_000];

/// Which end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    /// That of the output or the request, or the deployer.
    From = 0,
    /// That of the input or the handler, or a module towards its deployer.
    To = 1,
}

/// The key with which each [`Side`] seals.
pub type Keys = [Key; 2];

/// A place on an event's way where the time can be taken, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[allow(
    missing_docs,
    reason = "the first two are in the sender, two in nodes, and two in the receiver"
)]
pub enum Point {
    Sealing,
    Sealed,
    Left,
    Arrived,
    Entered,
    Opened,
}

/// Where frames go.
pub trait Wire {
    /// Sends a frame, or loses it.
    fn send(&mut self, frame: &[u8]);
    /// An event is passing `point`.
    fn passing(&mut self, _point: Point, _header: Header) {}
}

/// How far an end has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// The events that it was given to send.
    pub sent: u64,
    /// Those that the other end has acknowledged.
    pub acknowledged: u64,
    /// The events that it has delivered.
    pub delivered: u64,
}

/// All of an end that outlasts a change of keys, or of instance.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Backlog {
    acknowledged: u64,
    waiting: VecDeque<Zeroizing<Vec<u8>>>,
    delivered: u64,
}

impl Backlog {
    /// Returns the waiting events of up to `longest` bytes, numbered from 0, for a receiver that
    /// starts afresh. A request whose response has come is no longer waiting.
    pub fn renumbered(self, longest: usize) -> Self {
        let answered = self.delivered.saturating_sub(self.acknowledged);
        let waiting = self.waiting.into_iter().skip(answered.try_into().unwrap_or(usize::MAX));
        Self { waiting: waiting.filter(|it| it.len() <= longest).collect(), ..Self::default() }
    }
}

/// One end.
pub struct End {
    connection: u16,
    side: Side,
    sealers: [Sealer; 2],
    backlog: Backlog,
    waiting_bytes: usize,
    /// How many of the waiting events are under way, and their bytes.
    under_way: [usize; 2],
    is_first_lost: bool,
    resend_at: Option<u64>,
    patience: u64,
    /// Whether the other end is known to have these keys.
    has_heard: bool,
    arrived: BTreeMap<u64, Zeroizing<Vec<u8>>>,
    unacknowledged: u32,
    ack_at: Option<u64>,
    gap_patience: u64,
}

impl End {
    /// `keys` must be new, unless `backlog` goes on from the last one under them.
    pub fn new(connection: u16, side: Side, cipher: Cipher, keys: &Keys, backlog: Backlog) -> Self {
        Self {
            connection,
            side,
            sealers: keys.each_ref().map(|key| Sealer::new(cipher, key)),
            waiting_bytes: backlog.waiting.iter().map(|it| it.len()).sum(),
            backlog,
            under_way: [0; 2],
            is_first_lost: false,
            resend_at: None,
            patience: PATIENCE[0],
            has_heard: false,
            arrived: BTreeMap::new(),
            unacknowledged: 0,
            // It tells the other end at once that the keys are here.
            ack_at: Some(0),
            gap_patience: ACK_DELAY,
        }
    }

    /// What its successor starts from.
    pub fn backlog(&self) -> Backlog {
        self.backlog.clone()
    }

    /// How far it has come.
    pub fn progress(&self) -> Progress {
        let Backlog { acknowledged, waiting, delivered } = &self.backlog;
        Progress {
            sent: acknowledged + waiting.len() as u64,
            acknowledged: *acknowledged,
            delivered: *delivered,
        }
    }

    /// Whether its module should take in nothing more for now.
    pub fn is_full(&self) -> bool {
        self.backlog.waiting.len() >= BACKLOG[0] || self.waiting_bytes >= BACKLOG[1]
    }

    /// Keeps an event until the other end has it.
    pub fn push(&mut self, event: &[u8]) {
        self.waiting_bytes += event.len();
        self.backlog.waiting.push_back(event.to_vec().into());
    }

    /// Takes a frame. Whatever is not from the other end, under these keys, changes nothing.
    pub fn receive(
        &mut self,
        now: u64,
        header: Header,
        frame: &[u8],
        wire: &mut dyn Wire,
    ) -> Option<()> {
        let is_ours = header.from != self.side && header.connection == self.connection;
        (is_ours && frame.len() <= LONGEST_SEALED).then_some(())?;
        wire.passing(Point::Entered, header);
        let text = header.open(&self.sealers[header.from as usize], frame)?;
        wire.passing(Point::Opened, header);
        if !core::mem::replace(&mut self.has_heard, true) {
            self.under_way = [0; 2];
        }
        match (header.purpose, header.counter.checked_sub(self.backlog.delivered)) {
            (Purpose::Event, Some(ahead)) if ahead < WINDOW[0] as u64 => {
                self.arrived.insert(header.counter, text);
                if self.has_gap() && self.gap_patience == ACK_DELAY {
                    self.ack_at = Some(now);
                }
            }
            (Purpose::Event, _) => _ = self.ack_at.get_or_insert(now.saturating_add(ACK_DELAY)),
            (purpose, _) => self.on_acknowledged(header.counter, purpose == Purpose::Gap),
        }
        Some(())
    }

    fn on_acknowledged(&mut self, below: u64, has_gap: bool) {
        while self.backlog.acknowledged < below
            && let Some(event) = self.backlog.waiting.pop_front()
        {
            self.backlog.acknowledged += 1;
            self.waiting_bytes -= event.len();
            self.under_way = match self.under_way {
                [0, _] => [0; 2],
                [events, bytes] => [events - 1, bytes - event.len()],
            };
            (self.resend_at, self.patience, self.is_first_lost) = (None, PATIENCE[0], false);
        }
        self.is_first_lost |= has_gap && below == self.backlog.acknowledged;
    }

    fn has_gap(&self) -> bool {
        self.arrived.first_key_value().is_some_and(|(first, _)| *first > self.backlog.delivered)
    }

    /// The next event, which from now on counts as delivered.
    pub fn deliver(&mut self, now: u64) -> Option<Zeroizing<Vec<u8>>> {
        let event = self.arrived.remove(&self.backlog.delivered)?;
        self.backlog.delivered += 1;
        (self.unacknowledged, self.gap_patience) = (self.unacknowledged + 1, ACK_DELAY);
        let is_urgent = self.unacknowledged >= ACK_EVERY || self.has_gap();
        let due = if is_urgent { now } else { now.saturating_add(ACK_DELAY) };
        self.ack_at = Some(self.ack_at.map_or(due, |at| at.min(due)));
        Some(event)
    }

    /// Sends what is due, and says when to call it again.
    pub fn poll(&mut self, now: u64, wire: &mut dyn Wire) -> Option<u64> {
        if self.resend_at.take_if(|at| *at <= now).is_some() {
            (self.under_way, self.patience) = ([0; 2], PATIENCE[1].min(2 * self.patience));
        }
        if core::mem::take(&mut self.is_first_lost) && self.under_way[0] > 0 {
            self.send_event(0, wire);
        }
        while self.under_way[0] < WINDOW[0].min(self.backlog.waiting.len())
            && self.under_way[1] < WINDOW[1]
        {
            self.under_way = [
                self.under_way[0] + 1,
                self.under_way[1] + self.send_event(self.under_way[0], wire),
            ];
        }
        if self.under_way[0] > 0 {
            self.resend_at.get_or_insert(now.saturating_add(self.patience));
        }
        if self.ack_at.take_if(|at| *at <= now).is_some() {
            self.acknowledge(now, wire);
        }
        self.resend_at.into_iter().chain(self.ack_at).min()
    }

    /// Returns its length.
    fn send_event(&self, place: usize, wire: &mut dyn Wire) -> usize {
        let header = self.header(Purpose::Event, self.backlog.acknowledged + place as u64);
        wire.passing(Point::Sealing, header);
        let frame = header.seal(&self.sealers[self.side as usize], &self.backlog.waiting[place]);
        wire.passing(Point::Sealed, header);
        wire.send(&frame);
        self.backlog.waiting[place].len()
    }

    /// A gap is reported again and again, ever more seldom, until it is filled.
    fn acknowledge(&mut self, now: u64, wire: &mut dyn Wire) {
        let purpose = if self.has_gap() { Purpose::Gap } else { Purpose::Ack };
        wire.send(
            &self
                .header(purpose, self.backlog.delivered)
                .seal(&self.sealers[self.side as usize], &[]),
        );
        self.unacknowledged = 0;
        if purpose == Purpose::Gap {
            self.ack_at = Some(now.saturating_add(self.gap_patience));
            self.gap_patience = PATIENCE[1].min(2 * self.gap_patience);
        }
    }

    fn header(&self, purpose: Purpose, counter: u64) -> Header {
        Header { purpose, from: self.side, connection: self.connection, counter }
    }
}
