//! Between a deployer and one instance of a module, by way of its node.
//!
//! They agree on keys in a [handshake](crate::handshake), and all that follows is sealed under those.

use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::{
    Backlog, Cipher, Endpoint, Header, Key, Keys, Names, Point, Progress, Purpose, Sealer, Side,
};

/// The longest message to or from an instance, which bounds the state that it can hand over.
pub const LONGEST_MESSAGE: usize = 4 << 20;

/// How long a frozen instance waits to be retired before it runs again, in nanoseconds.
pub const FREEZE: u64 = 5_000_000_000;

/// What the deployer sends. Bytes follow it.
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Its random number for a module on Sancus; see [`crate::device`].
    Offer([u8; 32]),
    /// A sealed [`Command`].
    Sealed,
    /// Its message of the [handshake](crate::handshake). On SGX its signature follows.
    Handshake(Vec<u8>),
}

/// The answer to a handshake's first message, on SGX.
#[derive(Serialize, Deserialize)]
pub struct Evidence {
    /// The handshake's second message.
    pub message: Vec<u8>,
    /// A quote for the handshake's statement.
    pub quote: Vec<u8>,
    /// Its collateral, in JSON.
    pub collateral: String,
}

/// The sealed channel, from either side.
pub struct Channel([Sealer; 2]);

impl Channel {
    /// Sets the keys up.
    pub fn new(keys: &Keys) -> Self {
        Self::with_cipher(Cipher::Aes, keys)
    }

    /// The same, for a module that has no AES.
    pub fn with_cipher(cipher: Cipher, keys: &Keys) -> Self {
        Self(keys.each_ref().map(|key| Sealer::new(cipher, key)))
    }

    /// A side must seal only one message for each `counter`.
    pub fn seal(&self, from: Side, counter: u64, message: &impl Serialize) -> Vec<u8> {
        // Sancus's core works in words, so for it a text may end in a byte that is not read.
        let (text, sealer) = (Zeroizing::new(crate::encode(message, &[0])), &self.0[from as usize]);
        let is_padded = matches!(sealer, Sealer::Spongent(_)) && text.len().is_multiple_of(2);
        header(from, counter).seal(sealer, &text[..text.len() - usize::from(!is_padded)])
    }

    /// The counter and the text of an authentic frame.
    pub fn open(&self, from: Side, frame: &[u8]) -> Option<(u64, Zeroizing<Vec<u8>>)> {
        let counter = Header::of(frame)?.counter;
        Some((counter, header(from, counter).open(&self.0[from as usize], frame)?))
    }
}

fn header(from: Side, counter: u64) -> Header {
    Header { purpose: Purpose::Manage, from, connection: 0, counter }
}

/// What an instance is told. It obeys only a counter above the last.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum Command {
    /// Gives [`Reply::Names`].
    Describe,
    /// Gives [`Reply::Status`].
    Status,
    /// Makes or renews an end. `mark` tells this attempt from others, and `longest` is the most
    /// bytes that the other end takes in an event.
    Connect {
        connection: u16,
        endpoint: Endpoint,
        cipher: Cipher,
        keys: Keys,
        counting: Counting,
        mark: u64,
        longest: usize,
    },
    /// Forgets an end.
    Disconnect { connection: u16 },
    /// Runs an input, a handler or an entry, and gives [`Reply::Bytes`].
    Run { endpoint: Endpoint, bytes: Zeroizing<Vec<u8>> },
    /// Lets the node call these entries, with no argument, whenever it likes.
    AllowPeriodic { entries: Vec<Endpoint> },
    /// Forgets all ends, and allows no periodic call.
    Disable,
    /// To a new instance: do nothing until `Start`.
    Hold,
    /// To the old one: stop, and give a [`Reply::Snapshot`]. With `via`, the state is what that
    /// entry sends on that output.
    Freeze { via: Option<[Endpoint; 2]> },
    /// To the new one. With `via`, the state goes to that input.
    Restore { snapshot: Snapshot, via: Option<Endpoint> },
    /// To the old one, if it is still frozen: never run again. This is an update's commit point.
    Retire,
    /// To either: run.
    Start,
    /// To the new one: the old one is gone, so its ports are free.
    Settle,
    /// Starts or stops taking times, and gives the [`Reply::Probes`] so far.
    Probe { on: bool },
    /// From now on, has its node store its state [sealed](crate::kept) under this key, or stops that.
    Keep { key: Option<Key> },
    /// Gives [`Reply::Count`]: the events that were too long for the other end of a connection.
    CountTooLong { connection: u16 },
}

/// What becomes of an end's counts and waiting events when it gets new keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Counting {
    /// It forgets them all.
    Afresh,
    /// It keeps them all, as the other end does.
    GoesOn,
    /// The other end is a new instance. It counts from 0 again, and sends that its waiting events.
    Resends,
}

/// All that an instance hands over.
#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    /// The module's state, in one part unless it goes by way of an output.
    pub state: Vec<Zeroizing<Vec<u8>>>,
    /// That of each end.
    pub ends: Vec<(u16, Backlog)>,
}

impl Snapshot {
    /// The most bytes that one may have, so that it fits in a message.
    pub const LONGEST: usize = LONGEST_MESSAGE - 256;
}

/// Where an instance is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// It takes events and calls.
    Running,
    /// It waits for its predecessor's state.
    Held,
    /// It has that, and waits to be started.
    Restored,
    /// It runs with its predecessor's state, and leaves that one's ports alone.
    Started,
    /// It has handed its state over, and runs again at this time unless it is retired.
    Frozen(u64),
    /// It never runs again.
    Retired,
}

/// The time at which an event passed a point.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "their types and names say it")]
pub struct Probe {
    pub point: Point,
    pub connection: u16,
    pub counter: u64,
    pub nanoseconds: u64,
}

impl Probe {
    /// The most that are kept until they are fetched.
    pub const MOST: usize = 1 << 16;
}

/// What an instance answers, unless it refuses and says why.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs, reason = "the commands explain them")]
pub enum Reply {
    Done,
    Names(Names),
    Status {
        phase: Phase,
        ends: Vec<(u16, (u64, Progress))>,
    },
    /// To `Connect` or `Disconnect`: how far the end had come, if it was forgotten.
    Forgot(Progress),
    Bytes(Zeroizing<Vec<u8>>),
    Snapshot(Snapshot),
    Probes(Vec<Probe>),
    Count(u64),
}
