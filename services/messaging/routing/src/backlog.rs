//! An absent user's waiting mail, in a size that does not grow.
//!
//! A backlog has a lane for each token slot, so that nobody can crowd a contact out, and one lane for
//! all ID slots. Each lane is a row of cells, oldest first: an epoch (8), or 0 if the cell is empty,
//! and a body. It is stored in two parts, one for each channel.

use std::ops::RangeInclusive;

use crate::Shape;
use crate::steps::fold::{self, Lane};

/// The most bytes in the token part, in the ID part, and in the mailboxes that are folded at once.
/// Together they stay under 1 MiB, with room for the epochs that pass while a fold is under way.
const BUDGETS: [usize; 3] = [240 << 10, 208 << 10, 448 << 10];
const MOST_ROWS: usize = 112;
/// A host keeps the files of this many epochs open.
const MOST_EPOCHS: usize = 96;

/// The sizes of a cluster's backlogs, and what is done with one. Nothing here branches on a mailbox
/// or a backlog.
#[derive(Clone, Copy, Debug)]
pub struct Backlog {
    /// The cells that wait for each token slot. A backlog is fetched as this many mailboxes.
    pub rows: usize,
    /// The cells that wait for all ID slots together.
    pub id_cells: usize,
    /// How many epochs' mailboxes are folded in at once.
    pub epochs: usize,
    body: usize,
    slots: [usize; 2],
    mailbox_len: usize,
}

impl Backlog {
    /// The backlog of every user in a cluster of this shape.
    pub fn of(shape: &Shape) -> Self {
        let (body, mailbox_len) = (shape.message_bytes(), shape.mailbox_len());
        let slots = [shape.token(), shape.id()].map(|it| usize::from(it.receive));
        let cell = fold::STAMP + body;
        let rows = (BUDGETS[0] / (cell * slots[0].max(1))).clamp(1, MOST_ROWS);
        let id_cells = (BUDGETS[1] / cell).min(rows * slots[1]);
        let epochs = (BUDGETS[2] / mailbox_len).clamp(2, MOST_EPOCHS);
        Self { rows, id_cells, epochs, body, slots, mailbox_len }
    }

    /// The bytes in its two parts. All zeros is an empty backlog.
    pub fn lens(&self) -> [usize; 2] {
        [self.rows * self.slots[0], self.id_cells].map(|cells| cells * (fold::STAMP + self.body))
    }

    /// Adds `mailboxes`, which are of successive epochs from `first`, and drops all that is not of a
    /// `kept` epoch. Those must be fewer than 2^32. A lane that is full keeps its oldest cells.
    pub fn fold(
        &self,
        [tokens, ids]: [&mut [u8]; 2],
        (first, mailboxes): (u64, &[u8]),
        kept: &RangeInclusive<u64>,
    ) {
        let [token_slots, id_slots] = self.slots;
        let lane = |slots| Lane { slots, body: self.body, mailbox_len: self.mailbox_len };
        for (slot, cells) in tokens.chunks_mut(self.rows * (fold::STAMP + self.body)).enumerate() {
            fold::fold(&lane(slot..slot + 1), cells, (first, mailboxes), kept);
        }
        if !ids.is_empty() {
            let slots = token_slots..token_slots + id_slots;
            fold::fold(&lane(slots), ids, (first, mailboxes), kept);
        }
    }

    /// Writes one of its [`rows`](Self::rows) as a mailbox, in which only `wanted` epochs show.
    pub fn read_row(
        &self,
        [tokens, ids]: [&[u8]; 2],
        row: usize,
        wanted: &RangeInclusive<u64>,
        mailbox: &mut [u8],
    ) {
        let (cell, [token_slots, id_slots]) = (fold::STAMP + self.body, self.slots);
        let by_token = tokens
            .chunks(cell)
            .skip(row)
            .step_by(self.rows)
            .take(token_slots)
            .map(|it| (it, false));
        let by_id = ids
            .chunks(cell)
            .zip((1..).map(|it| it == self.id_cells))
            .skip(row * id_slots)
            .take(id_slots);
        mailbox.fill(0);
        for (cell, slot) in by_token.chain(by_id).zip(mailbox.chunks_mut(1 + self.body)) {
            fold::read_cell(cell, wanted, slot);
        }
    }
}
