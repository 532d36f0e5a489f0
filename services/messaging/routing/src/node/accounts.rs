//! What a storage server keeps between epochs, and gives out after each.

use super::{Node, Stage};
use crate::buffers::Name;
use crate::plan::Channel;
use crate::steps::deliver;
use crate::{Error, GrantReply, LayoutError, UserId};

impl Node {
    /// Adds the next account, at any time. It gets mail from the next census on.
    ///
    /// An ID message reaches it only if it carries `tag`.
    pub fn add_account(&mut self, tag: u64) -> Result<UserId, Error> {
        let index = self.accounts as usize;
        let user = self.shape.user(self.me, index).ok_or(Error::Full(index))?;
        let [tags] = self.buffers.take([Name::Tags]);
        tags.words_mut(index..index + 1)[0] = tag;
        self.accounts += 1;
        Ok(user)
    }

    /// The number of accounts here.
    pub fn accounts(&self) -> u32 {
        self.accounts
    }

    /// Writes the mailbox of an account here, from [`finish`](Self::finish) until the next
    /// [`begin`](Self::begin). `out` must be [`mailbox_len`](crate::Shape::mailbox_len) long.
    pub fn mailbox(&self, user: UserId, out: &mut [u8]) -> Result<(), Error> {
        let plan = match &self.stage {
            Stage::Closed(closed) if closed.finished => &closed.plan,
            _ => return Err(Error::OutOfOrder { what: "read mail", why: "no epoch has finished" }),
        };
        let (layout, index) = (self.shape.layout(), self.shape.index(user));
        LayoutError::check("a mailbox", layout.mailbox_len(), out.len())?;
        if self.shape.storage(user) != self.me || index >= self.accounts as usize {
            return Err(Error::NoAccount(user));
        }
        if index >= plan.accounts[user.0 as usize % plan.accounts.len()] {
            out.fill(0);
            return Ok(());
        }
        let [tokens, ids] = layout.mailbox_parts();
        let (tokens, rest) = out.split_at_mut(tokens);
        let (ids, reply) = rest.split_at_mut(ids);
        let tag = self.buffers.get(Name::Tags).words()[index];
        for (channel, tag, out) in [(Channel::Token, None, tokens), (Channel::Id, Some(tag), ids)] {
            let slots = self.buffers.get(Name::Slots(channel));
            deliver::read_slots(slots, plan.flow(channel), index, tag, layout.body, out);
        }
        if layout.token.is_on() {
            let replies = self.buffers.get(Name::Replies).bytes();
            reply.copy_from_slice(&replies[index * GrantReply::LEN..][..GrantReply::LEN]);
        } else {
            reply.fill(0);
        }
        Ok(())
    }
}
