//! Storage: folds mailboxes into one lane of a backlog, and reads its cells.

use std::ops::{Range, RangeInclusive};

use samovar_oblivious::{Choice, HOLE, Table, copy_or_clear, pieces, pieces_mut};
use zeroize::Zeroizing;

use crate::Wiped;
use crate::layout::field;

/// The bytes of the epoch with which a cell begins.
pub(crate) const STAMP: usize = 8;

/// Which slots of a mailbox go into one lane.
pub(crate) struct Lane {
    pub slots: Range<usize>,
    pub body: usize,
    pub mailbox_len: usize,
}

#[inline(always)]
fn is_within(epoch: u64, epochs: &RangeInclusive<u64>) -> Choice {
    !(Choice::equal(epoch, 0)
        | Choice::less(epoch, *epochs.start())
        | Choice::less(*epochs.end(), epoch))
}

/// Lines up the lane's cells and then the new slots, and compacts them. Compaction keeps the high
/// half of a key, so the epoch travels there.
#[inline(never)]
pub(crate) fn fold(
    Lane { slots, body, mailbox_len }: &Lane,
    cells: &mut [u8],
    (first, mailboxes): (u64, &[u8]),
    kept: &RangeInclusive<u64>,
) {
    let (base, body) = (*kept.start(), *body);
    let count =
        pieces(cells, STAMP + body).count() + pieces(mailboxes, *mailbox_len).count() * slots.len();
    let (mut keys, mut bodies) = (Zeroizing::new(vec![0; count]), Wiped::zeros(count * body));
    let mut places = keys.iter_mut().zip(pieces_mut(&mut bodies, body));
    let mut add = |epoch: u64, bytes: &[u8]| {
        let (key, place) = places.next().expect("they were counted");
        *key = is_within(epoch, kept).select(epoch.wrapping_sub(base) << 32, HOLE);
        place.copy_from_slice(bytes);
    };
    for cell in pieces(cells, STAMP + body) {
        add(u64::from_le_bytes(field(cell, 0)), &cell[STAMP..]);
    }
    for (epoch, mailbox) in (first..).zip(pieces(mailboxes, *mailbox_len)) {
        for slot in pieces(&mailbox[slots.start * (1 + body)..slots.end * (1 + body)], 1 + body) {
            add(Choice::equal(slot[0].into(), 1).select(epoch, 0), &slot[1..]);
        }
    }
    drop(places);
    Table::new(&mut keys, &mut bodies, body).expect("each key has a body").compact();
    for ((cell, key), bytes) in
        pieces_mut(cells, STAMP + body).zip(keys.iter()).zip(pieces(&bodies, body))
    {
        let is_real = !Choice::equal(*key, HOLE);
        cell[..STAMP]
            .copy_from_slice(&is_real.select((key >> 32).wrapping_add(base), 0).to_le_bytes());
        copy_or_clear(&mut cell[STAMP..], bytes, is_real);
    }
}

/// Writes a cell as a mailbox's slot, which is empty unless the cell is of a `wanted` epoch. The last
/// cell of a lane shows even then, with a body of zeros, so that its user learns that the lane was full.
#[inline(never)]
pub(crate) fn read_cell(
    (cell, is_last): (&[u8], bool),
    wanted: &RangeInclusive<u64>,
    slot: &mut [u8],
) {
    let epoch = u64::from_le_bytes(field(cell, 0));
    let is_real = is_within(epoch, wanted);
    slot[0] = if is_last { !Choice::equal(epoch, 0) } else { is_real }.select(1, 0);
    copy_or_clear(&mut slot[1..], &cell[STAMP..], is_real);
}
