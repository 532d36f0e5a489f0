//! Putting together the fragments of format 1, in which messages have running numbers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Fragment;
use crate::LONGEST_TEXT;
use crate::account::incoming::add_piece;

/// How many messages may be under way from one user.
const WINDOW: u32 = 64;

#[derive(Default, Serialize, Deserialize)]
pub(in crate::account) struct Incoming {
    next: u32,
    partial: BTreeMap<u32, Partial>,
}

#[derive(Default, Serialize, Deserialize)]
struct Partial {
    total: u32,
    #[serde(with = "hex::serde")]
    start: Vec<u8>,
    ahead: BTreeMap<u32, Vec<u8>>,
}

impl Partial {
    fn is_whole(&self) -> bool {
        self.start.len() == self.total as usize
    }
}

impl Incoming {
    /// The bytes of unfinished messages.
    pub fn held(&self) -> usize {
        let held = |it: &Partial| it.start.len() + it.ahead.values().map(Vec::len).sum::<usize>();
        self.partial.values().map(held).sum()
    }

    /// Notes that this message has come in the present format, and returns whether it is new.
    pub fn take(&mut self, number: u32) -> bool {
        let is_new = number >= self.next;
        self.next = self.next.max(number.saturating_add(1));
        self.partial.retain(|it, _| *it > number);
        is_new
    }

    /// Returns the messages that are now due. Those below `floor` that lack a part never will be.
    pub(super) fn receive(&mut self, floor: u32, fragments: Vec<Fragment>) -> Vec<(u32, Vec<u8>)> {
        let lowest = self.next.max(floor);
        for Fragment { at, total, bytes } in fragments {
            let is_awaited = at.message.checked_sub(lowest).is_some_and(|ahead| ahead < WINDOW);
            let fits = at.offset as usize + bytes.len() <= total as usize
                && total as usize <= LONGEST_TEXT + 1;
            if is_awaited && fits {
                let partial = self
                    .partial
                    .entry(at.message)
                    .or_insert(Partial { total, ..Partial::default() });
                if partial.total == total {
                    add_piece((&mut partial.start, &mut partial.ahead), at.offset, bytes);
                }
            }
        }
        let mut due = Vec::new();
        self.next = lowest;
        while let Some(first) = self.partial.first_entry() {
            let (is_passed, is_whole) = (*first.key() < self.next, first.get().is_whole());
            if !(is_passed || is_whole && *first.key() == self.next) {
                break;
            }
            due.extend(is_whole.then_some((*first.key(), first.remove().start)));
            self.next = self.next.saturating_add((!is_passed).into());
        }
        due
    }
}
