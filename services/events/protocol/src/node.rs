//! What is said to and by a node, in frames that follow their length. No guarantee of an
//! application rests on any of it. Signatures keep strangers from running code on a node, or
//! changing its routes.

use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::kept::Locker;
use crate::manage::Probe;

/// The longest frame.
pub const LONGEST_FRAME: usize = crate::manage::LONGEST_MESSAGE + 1024;

/// The deployer's number for one instance of a module.
pub type Instance = u32;

/// What a node is sent. Bytes may follow it.
#[derive(Serialize, Deserialize)]
pub enum ToNode {
    /// From another node: a sealed frame for this instance.
    Forward(Instance),
    /// From a module, first of all: the token that it was started with. A byte follows if it is a
    /// debug build.
    Attach([u8; 16]),
    /// From a module: a sealed frame.
    Emit,
    /// From a module: its answer to the `Manage` of this ticket.
    Answer(u64),
    /// Asks for [`Outcome::Challenge`].
    Greet,
    /// A signature of 64 bytes for [`signed`], and then an [`Order`].
    Signed,
    /// From a deployer that has given an order: a request for this instance.
    Manage(Instance),
    /// Asks for the bytes back.
    Echo,
    /// From a module: its sealed state, which must be stored before anything that follows is passed on.
    Keep,
}

/// What the deployer signs for the order of this `number` on one connection.
pub fn signed(challenge: &[u8; 16], number: u64, order: &[u8]) -> Vec<u8> {
    [&b"samovar events order 1\0"[..], challenge, &number.to_le_bytes(), order].concat()
}

/// What a deployer tells a node.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum Order {
    /// Gives [`Outcome::Loaded`].
    List,
    /// The bytes that follow are the next part of a program.
    Part,
    /// Runs the program of the parts so far, in place of any instance of that number. The
    /// module's name follows, for the log.
    Load { instance: Instance, is_enclave: bool, heap_size: u64 },
    /// Ends an instance, if there is one, with its routes and its periodic calls.
    Unload { instance: Instance },
    /// Where an instance's frames of one connection go: to this node, or the one at `address`.
    Route { instance: Instance, connection: u16, to: Instance, address: Option<String> },
    /// All of an instance's periodic calls: each entry's number, and its period in milliseconds.
    Periodic { instance: Instance, calls: Vec<(u16, u32)> },
    /// Unloads everything.
    Reset,
    /// Starts or stops taking times, and gives the [`Outcome::Probes`] so far.
    Probe { on: bool },
    /// Gives the [`Outcome::Log`], from the line of this number on.
    Log { from: u64 },
    /// Where the sealed state of an instance is to be stored.
    Store { instance: Instance, locker: Locker },
    /// Gives [`Outcome::Stored`].
    Fetch { locker: Locker },
    /// Deletes a sealed state.
    Discard { locker: Locker },
}

/// A line that a module has printed, or that its node has noted about it.
#[derive(Clone, Serialize, Deserialize)]
pub struct LogLine {
    /// Its place among all lines since the node started.
    pub number: u64,
    /// When the node read it, in milliseconds since 1970.
    pub time: u64,
    /// The name of the module.
    pub module: String,
    /// The line, without its end.
    pub text: String,
}

/// What a node answers. Bytes may follow it.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs, reason = "the requests explain them")]
pub enum Outcome {
    Done,
    Refused(String),
    /// The instance is not running here.
    Gone,
    Challenge([u8; 16]),
    Loaded(Vec<Instance>),
    Probes(Vec<Probe>),
    Log(Vec<LogLine>),
    Stored(Option<Vec<u8>>),
}

/// What a module is sent by its node. Bytes may follow it.
#[derive(Serialize, Deserialize)]
pub enum ToModule {
    /// A sealed frame.
    Frame,
    /// The deployer's request, to be answered under this ticket.
    Manage(u64),
    /// A periodic call of the entry with this number.
    Tick(u16),
}

/// What a module is started with.
#[derive(Serialize, Deserialize)]
pub struct Placement {
    /// Where its node listens.
    pub node: String,
    /// The address at which it is to open any ports of its own.
    pub host: String,
    /// What it is known by there.
    pub token: [u8; 16],
}
