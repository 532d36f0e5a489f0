//! How a service and its reactor trade a batch of [`Action`]s for a batch of [`Event`]s.
//!
//! ```text
//! exchange(START)                 once, for the settings
//! call(JOIN, thread)              once on each thread
//! loop { exchange(TRADE) }        actions out; the time and events in
//! ```
//!
//! A deployment keeps running its image under later hosts, so numbers and layouts here only grow.

mod action;
mod event;
mod names;
mod record;
mod start;

pub use action::{Action, Level, Standing};
pub use event::{Event, Reason};
pub use names::{Connection, Kind, Ticket, Time, is_file_name};
pub use record::{Batch, Malformed};
pub use start::{Duty, Start};

use crate::Function;

/// The version of this protocol that images of this release speak. Version 2 adds
/// [`Action::Places`], [`Event::ClockSet`], and the empty record that stands for a damaged file.
pub const VERSION: u32 = 2;

/// No request. The reply is a [`Start`].
pub const START: Function = Function(0x200);

/// Makes the calling thread the service's thread of that number.
pub const JOIN: Function = Function(0x201);

/// The request is actions. The reply is the [`Time`], as 8 bytes in little-endian order, and then
/// events. It waits until there is an event, or until the time of an [`Action::Wake`] among these.
pub const TRADE: Function = Function(0x202);

/// The request is actions. It does not wait, and has no reply.
pub const PUSH: Function = Function(0x203);

/// Returns the [`Time`].
pub const NOW: Function = Function(0x204);

/// The request is the sealed data key. It returns once that is durable.
pub const KEEP_KEY: Function = Function(0x205);

/// The request goes to the other end of a hand-over. If there is room for a reply, it waits for
/// bytes from that end, and an empty reply says that it has gone.
pub const HAND_OVER: Function = Function(0x206);

/// The room that a service gives to the reply of [`START`] and of [`TRADE`].
pub const ROOM: usize = 512 << 10;

/// The longest record that a service may store.
pub const LARGEST_RECORD: usize = 256 << 10;

/// What an adapter may add to such a record.
pub const RECORD_OVERHEAD: usize = 256;

#[cfg(test)]
mod tests;
