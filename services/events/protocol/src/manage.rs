//! Between a deployer and one instance of a module, by way of its node.
//!
//! The deployer offers a signed X25519 key. The instance answers with one of its own, and a quote
//! for both. All that follows is sealed under keys that are derived from the two.

use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::{
    Backlog, Cipher, Endpoint, Header, Keys, Names, Point, Progress, Purpose, Sealer, Side,
};

/// The longest message to or from an instance, which bounds the state that it can hand over.
pub const LONGEST_MESSAGE: usize = 4 << 20;

/// How long a frozen instance waits to be retired before it runs again, in nanoseconds.
pub const FREEZE: u64 = 5_000_000_000;

/// What the deployer sends. Bytes follow it.
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Its key for this instance, and then the signature of [`offer`]; or see [`crate::device`].
    Offer([u8; 32]),
    /// A sealed [`Command`].
    Sealed,
}

/// The answer to an offer.
#[derive(Serialize, Deserialize)]
pub struct Evidence {
    /// The instance's key.
    pub key: [u8; 32],
    /// A quote for the [`transcript`].
    pub quote: Vec<u8>,
    /// Its collateral, in JSON.
    pub collateral: String,
}

/// What the deployer signs.
pub fn offer(key: &[u8; 32]) -> Vec<u8> {
    [&b"samovar events offer 1\0"[..], key].concat()
}

/// What the quote vouches for.
pub fn transcript(deployers: &[u8; 32], instances: &[u8; 32]) -> Vec<u8> {
    [&b"samovar events session 1\0"[..], deployers, instances].concat()
}

/// The keys of commands and of replies.
pub fn derive_keys(shared_secret: &[u8; 32], transcript: &[u8]) -> Keys {
    let hkdf = hkdf::Hkdf::<sha2::Sha256>::new(Some(transcript), shared_secret);
    [&b"commands"[..], b"replies"].map(|purpose| {
        let mut key = crate::Key::from([0; 16]);
        hkdf.expand(purpose, &mut *key.0).expect("16 bytes are few enough");
        key
    })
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
    /// Makes or renews an end. Unless it `goes_on`, it counts from 0 again. `mark` tells this
    /// attempt from others.
    Connect {
        connection: u16,
        endpoint: Endpoint,
        cipher: Cipher,
        keys: Keys,
        goes_on: bool,
        mark: u64,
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
}

/// All that an instance hands over.
#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    /// The module's state, in one part unless it goes by way of an output.
    pub state: Vec<Zeroizing<Vec<u8>>>,
    /// That of each end.
    pub ends: Vec<(u16, Backlog)>,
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
}
