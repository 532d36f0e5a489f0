//! The file `state-SERVER`, which every epoch replaces. Its one record is:
//!
//! ```text
//! format (1) | the epoch (8) | the oldest epoch whose mail may wait (8) | mark (12)
//! ```
//!
//! Grants are the contact graph, so they are never stored: clients grant again after a restart.
//! Release 0.1.0 kept them in further records, which are not read.

use samovar_service::{Event, Failure, Outbox, Ticket};

use super::accounts::Mark;
use super::{Accounts, unreadable};

const FORMAT: u8 = 1;

pub(crate) struct State {
    file: String,
    /// The last epoch and the oldest, while they are being loaded.
    loaded: Option<(u64, u64)>,
}

impl State {
    pub fn new(me: usize) -> Self {
        Self { file: format!("state-{me}"), loaded: Some((0, 1)) }
    }

    pub fn is_loading(&self) -> bool {
        self.loaded.is_some()
    }

    pub fn load(&self, out: &mut Outbox) {
        out.load(&self.file, 0..1);
    }

    /// At the end, returns the last epoch and the oldest.
    pub fn on_loaded(
        &mut self,
        event: Event,
        accounts: &Accounts,
    ) -> Result<Option<(u64, u64)>, Failure> {
        let Event::Loaded { record, .. } = event else { return Ok(self.loaded.take()) };
        let Some(([FORMAT, epochs @ ..], mark)) = record.split_first_chunk::<17>() else {
            return Err(unreadable(&self.file));
        };
        if !mark.first_chunk().is_some_and(|mark| accounts.follow(mark)) {
            let file = &self.file;
            return Err(format!(
                "{file:?} is of other accounts; restore the whole folder from one backup"
            )
            .into());
        }
        let epochs = epochs.as_chunks().0;
        self.loaded = Some((u64::from_le_bytes(epochs[0]), u64::from_le_bytes(epochs[1])));
        Ok(None)
    }

    pub fn store(&self, epoch: u64, oldest: u64, mark: &Mark, out: &mut Outbox) -> Ticket {
        let record = [&[FORMAT][..], &epoch.to_le_bytes(), &oldest.to_le_bytes(), mark].concat();
        out.replace(&self.file, [record])
    }
}
