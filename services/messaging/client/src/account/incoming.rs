//! Putting one user's fragments together, so that messages come out whole, in order and once.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::LONGEST_TEXT;
use super::cell::{Chain, Fragment, Receipt};
use super::message::Id;

/// How many messages may be under way from one user.
pub(super) const WINDOW: usize = 64;

/// With its head and its encryption.
const LONGEST_MESSAGE: usize = LONGEST_TEXT + 512;

/// How many fragments of a message are kept beyond a gap.
const MOST_AHEAD: usize = 128;

/// How many of the last messages are known if they come again.
const REMEMBERED: usize = 1024;

/// Stands for the depth of an offer. One may have been put ahead of a queue, where an older copy of
/// that queue has a text, so no chain is counted through it.
const OFFER: u8 = u8::MAX;
pub(super) const DEEPEST: u8 = OFFER - 1;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Incoming {
    seen: VecDeque<Chain>,
    repeated: Option<Chain>,
    sealing: [u8; 2],
    /// The one that had a fragment last comes last.
    partial: VecDeque<Partial>,
}

#[derive(Serialize, Deserialize)]
struct Partial {
    id: Id,
    previous: Option<Id>,
    total: u32,
    #[serde(with = "hex::serde")]
    start: Vec<u8>,
    ahead: BTreeMap<u32, Vec<u8>>,
}

/// Adds bytes to the `start` of a message, or keeps them `ahead` until the gap before them is filled.
pub(super) fn add_piece(
    (start, ahead): (&mut Vec<u8>, &mut BTreeMap<u32, Vec<u8>>),
    offset: u32,
    bytes: Vec<u8>,
) {
    let kept = ahead.entry(offset).or_default();
    if bytes.len() > kept.len() {
        *kept = bytes;
    }
    while let Some(first) = ahead.first_entry().filter(|it| *it.key() as usize <= start.len()) {
        let (offset, bytes) = first.remove_entry();
        start.extend(bytes.iter().skip(start.len() - offset as usize));
    }
    if ahead.len() > MOST_AHEAD {
        ahead.pop_last();
    }
}

impl Incoming {
    /// About how many bytes it keeps.
    pub fn held(&self) -> usize {
        let held = |it: &Partial| it.start.len() + it.ahead.values().map(Vec::len).sum::<usize>();
        self.partial.iter().map(held).sum::<usize>() + size_of::<Chain>() * self.seen.len()
    }

    /// The length of the chain before a message, once its turn has come.
    fn depth_after(&self, previous: Option<Id>) -> Option<u8> {
        previous.map_or(Some(0), |id| {
            self.seen.iter().rfind(|it| it.0 == id).map(|it| it.1.wrapping_add(1).min(DEEPEST))
        })
    }

    pub fn receipt(&self) -> Receipt {
        let next = self.partial.iter().rfind(|it| self.depth_after(it.previous).is_some());
        let progress =
            next.and_then(|it| Some((it.id.hint(self.sealing), it.start.len().try_into().ok()?)));
        Receipt {
            newest: self.seen.back().copied().filter(|it| it.1 != OFFER),
            repeated: self.repeated,
            progress: progress.unwrap_or_default(),
        }
    }

    pub fn add(
        &mut self,
        sealing: [u8; 2],
        Fragment { id, previous, offset, total, bytes }: Fragment,
    ) {
        let depth = self.depth_after(previous).unwrap_or(0);
        if let Some(seen) = self.seen.iter_mut().rfind(|it| it.0 == id) {
            seen.1 = seen.1.max(depth);
            self.repeated = Some((id, if seen.1 == OFFER { depth } else { seen.1 }));
            return;
        }
        if offset as usize + bytes.len() > total as usize || total as usize > LONGEST_MESSAGE {
            return;
        }
        if std::mem::replace(&mut self.sealing, sealing) != sealing {
            self.partial.clear();
        }
        let begun =
            self.partial.iter().position(|it| it.id == id).and_then(|it| self.partial.remove(it));
        let fresh = Partial { id, previous, total, start: Vec::new(), ahead: BTreeMap::new() };
        let mut partial =
            begun.filter(|it| it.total == total).map_or(fresh, |it| Partial { previous, ..it });
        add_piece((&mut partial.start, &mut partial.ahead), offset, bytes);
        self.partial.push_back(partial);
        if self.partial.len() > WINDOW {
            self.partial.pop_front();
        }
    }

    /// Takes out a whole message whose turn it is. Once it has opened, [`note`](Self::note) it.
    pub fn take_due(&mut self) -> Option<(Chain, Vec<u8>)> {
        let mut whole =
            self.partial.iter().enumerate().filter(|(_, it)| it.start.len() == it.total as usize);
        let (place, depth) =
            whole.find_map(|(place, it)| Some((place, self.depth_after(it.previous)?)))?;
        self.partial.remove(place).map(|it| ((it.id, depth), it.start))
    }

    pub fn note(&mut self, chain: Chain, is_offer: bool) {
        self.repeated = is_offer.then_some(chain).or(self.repeated);
        self.seen.push_back(if is_offer { (chain.0, OFFER) } else { chain });
        if self.seen.len() > REMEMBERED {
            self.seen.pop_front();
        }
    }
}
