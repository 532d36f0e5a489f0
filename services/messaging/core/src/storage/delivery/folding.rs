//! Folding epochs' files into backlogs, a batch of accounts at a time, beside the epochs that go on.
//!
//! Who was away is public, and nothing else steers it. A backlog names the last epoch that it has,
//! so a fold that a crash has cut short is simply made again.

use std::collections::BTreeMap;

use samovar_messaging_protocol::routing::Wiped;
use samovar_service::{Event, Outbox, Ticket};

use super::Delivery;
use crate::storage::Accounts;
use crate::storage::backlogs::Held;

/// The folded epochs whose files are removed in each epoch.
const REMOVED_AT_ONCE: u64 = 4;

/// The batch that is being loaded.
pub(super) struct Fold {
    /// The first of the epochs that are folded.
    first: u64,
    batch: usize,
    /// The loads that have not ended, each with its epoch unless it is of the backlogs.
    loads: BTreeMap<Ticket, Option<u64>>,
    backlogs: BTreeMap<usize, Held>,
    /// Each account's mailboxes of those epochs, with zeros where it had none stored.
    mailboxes: BTreeMap<usize, Wiped>,
    /// The last epoch of which something could not be read, or 0.
    lost: u64,
}

impl Delivery {
    /// Notes that mail of this epoch is stored for the marked accounts.
    pub(super) fn note_stored(&mut self, epoch: u64, marked: &[bool]) {
        let batches = self.last_stored.iter_mut().zip(marked.chunks(self.backlogs.batch));
        batches.filter(|(_, it)| it.contains(&true)).for_each(|(last, _)| *last = epoch.max(*last));
    }

    /// Begins a fold, if enough epochs have gathered and none is under way.
    pub(super) fn fold_if_due(&mut self, out: &mut Outbox) {
        let first = self.oldest.max(self.archive.present().folded.saturating_add(1));
        if self.fold.is_none() && self.last_of_fold(first) <= self.settled {
            out.gauge("folding", 1);
            self.fold_from(first, 0, out);
        }
    }

    fn last_of_fold(&self, first: u64) -> u64 {
        first.saturating_add(self.backlogs.backlog.epochs as u64 - 1)
    }

    /// Goes on with the first batch from `batch` on that may have anything stored.
    fn fold_from(&mut self, first: u64, batch: usize, out: &mut Outbox) {
        let (last, size) = (self.last_of_fold(first), self.backlogs.batch);
        let Some(batch) = (batch..self.last_stored.len()).find(|it| self.last_stored[*it] >= first)
        else {
            self.archive.present().folded = last;
            return out.gauge("folding", 0);
        };
        let (born, group) = (self.archive.present().born, self.files.group);
        let mut loads = BTreeMap::from([(
            self.backlogs.load(born, batch * size..(batch + 1) * size, out),
            None,
        )]);
        for epoch in first..=last {
            let groups = batch * size / group..(batch + 1) * size / group;
            loads.extend(self.files.load(epoch, groups, out).map(|it| (it, Some(epoch))));
        }
        let (backlogs, mailboxes) = Default::default();
        self.fold = Some(Fold { first, batch, loads, backlogs, mailboxes, lost: 0 });
    }

    /// Returns whether the event was the fold's.
    pub(super) fn on_fold_loaded(
        &mut self,
        event: Event,
        accounts: &mut Accounts,
        out: &mut Outbox,
    ) -> bool {
        let (Event::Loaded { ticket, .. } | Event::LoadEnded { ticket, .. }) = event else {
            return false;
        };
        let Some(mut fold) = self.fold.take_if(|it| it.loads.contains_key(&ticket)) else {
            return false;
        };
        match (event, fold.loads[&ticket]) {
            (Event::Loaded { index, record, .. }, None) => {
                let read =
                    self.backlogs.read((fold.batch, index), record, accounts, &mut fold.backlogs);
                fold.lost = fold.lost.max(read.map_or(fold.first - 1, |()| 0));
            }
            (Event::Loaded { index, record, .. }, Some(epoch)) => {
                let read = self.read_group(&mut fold, epoch, (index, record), accounts);
                fold.lost = fold.lost.max(read.map_or(epoch, |()| 0));
            }
            _ => _ = fold.loads.remove(&ticket),
        }
        match fold.loads.is_empty() {
            true => self.finish_batch(fold, accounts, out),
            false => self.fold = Some(fold),
        }
        true
    }

    /// Nothing, if any of it is damaged.
    fn read_group(
        &self,
        fold: &mut Fold,
        epoch: u64,
        (number, record): (u64, &[u8]),
        accounts: &mut Accounts,
    ) -> Option<()> {
        let (group, len) = (self.files.parse(number, record, accounts)?, self.files.mailbox_len);
        let (at, mut outcome) = (usize::try_from(epoch - fold.first).ok()? * len, Some(()));
        let is_awaited = |index: usize| {
            index / self.backlogs.batch == fold.batch
                && self.confirmed.get(index).is_some_and(|it| *it < epoch)
        };
        for entry in group.entries().filter(|it| is_awaited(it.0)) {
            let all = fold
                .mailboxes
                .entry(entry.0)
                .or_insert_with(|| Wiped::zeros(self.backlogs.backlog.epochs * len));
            outcome = outcome.and(group.open(entry, epoch, accounts, &mut all[at..at + len]));
        }
        outcome
    }

    fn finish_batch(&mut self, fold: Fold, accounts: &mut Accounts, out: &mut Outbox) {
        let Fold { first, batch, mut backlogs, mut mailboxes, lost, .. } = fold;
        let (last, size) = (self.last_of_fold(first), self.backlogs.batch);
        for index in batch * size..accounts.len().min((batch + 1) * size) {
            let kept = self.oldest.max(self.confirmed[index].saturating_add(1));
            let (new, held) = (mailboxes.remove(&index), backlogs.remove(&index));
            let held = held.filter(|it| it.through >= kept);
            if kept > last || (new.is_none() && held.is_none() && lost < kept) {
                continue;
            }
            let mut held = held.unwrap_or_else(|| self.backlogs.empty());
            if held.through < last {
                let new = new.as_ref().map_or(&[][..], |it| it);
                self.backlogs.backlog.fold(held.parts(), (first, new), &(kept..=last));
                (held.through, held.lost) = (last, held.lost.max(lost));
            }
            backlogs.insert(index, held);
        }
        backlogs.retain(|index, _| *index < accounts.len());
        if !backlogs.is_empty() {
            // The next fold must come back, if only to drop what has been fetched.
            self.last_stored[batch] = self.last_stored[batch].max(last.saturating_add(1));
        }
        self.backlogs.store((self.archive.present().born, batch), backlogs, accounts, out);
        self.fold_from(first, batch + 1, out);
    }

    /// Removes what has been folded, or has expired. Call it once the archive has been stored.
    pub fn tidy(&mut self, out: &mut Outbox) {
        let present = self.archive.present();
        let first = self.oldest.max(present.removed.saturating_add(1));
        for epoch in first..=present.folded.min(first.saturating_add(REMOVED_AT_ONCE - 1)) {
            self.files.remove(epoch, out);
            present.removed = epoch;
        }
        if let Some(old) = self.archive.take_expired(self.oldest).filter(|it| it.folded >= it.born)
        {
            (0..self.last_stored.len())
                .for_each(|batch| self.backlogs.remove(old.born, batch, out));
        }
    }
}
