//! What each role computes. Everything here handles secrets.
//!
//! Every branch, loop and index is on a plan, a shape, the sender of an upload or the order of a
//! shuffled batch, which are all public. Arithmetic on secrets wraps, so that no overflow check
//! branches on them, and nothing here is ever declassified. Steps are not inlined into their
//! callers and do not divide, so that a test can hold their machine code to that.
//!
//! A dummy is a record whose key is a hole. A real message's key has, in its high half, the number
//! of its slot among all of the cluster's: its recipient's address times the slots of a user, plus
//! the slot. Until it has a slot, an ID message has the key that [`admit`] describes.

pub(crate) mod admit;
pub(crate) mod deal;
pub(crate) mod deliver;
pub(crate) mod fold;
pub(crate) mod forward;
pub(crate) mod grants;
pub(crate) mod headers;
pub(crate) mod rank;

use crate::parameters::NUMBER_BITS;

/// Where the number of a slot starts in a key.
const SLOT_SHIFT: u32 = 32;

/// Where the recipient's address starts in the key of an ID message that has no slot yet.
const ADDRESS_SHIFT: u32 = NUMBER_BITS + u8::BITS;

/// The part of a public length that each of the `routers` has.
#[inline(never)]
fn share(len: usize, routers: usize) -> usize {
    len / routers
}

/// The key of a message for one slot of the user at `address`.
#[inline(always)]
fn slot_key(address: u64, slots: u8, slot: u8) -> u64 {
    address.wrapping_mul(slots.into()).wrapping_add(slot.into()) << SLOT_SHIFT
}
