//! What a client gets in an epoch.

use super::{GrantReply, Layout, LayoutError};
use crate::Shape;

/// Reads a mailbox: token slots, ID slots and one [`GrantReply`]. It names no sender.
///
/// A slot is a byte that is 1 if it is real, and then a body. An empty slot is all zeros.
#[derive(Clone, Copy)]
pub struct Mailbox<'a> {
    layout: Layout,
    tokens: &'a [u8],
    ids: &'a [u8],
    reply: &'a [u8],
}

impl<'a> Mailbox<'a> {
    /// `bytes` must be [`Shape::mailbox_len`] long.
    pub fn new(shape: &Shape, bytes: &'a [u8]) -> Result<Self, LayoutError> {
        let layout = shape.layout();
        LayoutError::check("a mailbox", layout.mailbox_len(), bytes.len())?;
        let [tokens, ids] = layout.mailbox_parts();
        let (tokens, rest) = bytes.split_at(tokens);
        let (ids, reply) = rest.split_at(ids);
        Ok(Self { layout, tokens, ids, reply })
    }

    /// The body in each token slot, from slot 0 on.
    pub fn token_slots(&self) -> impl Iterator<Item = Option<&'a [u8]>> + use<'a> {
        self.slots(self.tokens)
    }

    /// The body in each ID slot, highest priority first. A real one may follow an empty one.
    pub fn id_slots(&self) -> impl Iterator<Item = Option<&'a [u8]>> + use<'a> {
        self.slots(self.ids)
    }

    /// The answer to the request in this epoch's upload.
    pub fn reply(&self) -> GrantReply {
        GrantReply::read(self.reply)
    }

    /// Whether this empty mailbox stands for one that the server stored and cannot read.
    pub fn is_lost(&self) -> bool {
        self.reply[0] == GrantReply::LOST
    }

    /// Makes the bytes of a mailbox into those of one that [is lost](Self::is_lost).
    pub fn write_lost(bytes: &mut [u8]) {
        bytes.fill(0);
        bytes[bytes.len() - GrantReply::LEN] = GrantReply::LOST;
    }

    fn slots(&self, bytes: &'a [u8]) -> impl Iterator<Item = Option<&'a [u8]>> + use<'a> {
        bytes.chunks_exact(1 + self.layout.body).map(|slot| (slot[0] == 1).then_some(&slot[1..]))
    }
}
