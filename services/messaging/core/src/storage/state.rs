//! The file `state-SERVER`, which every epoch replaces. Its one record is:
//!
//! ```text
//! format (1) | the epoch (8) | the oldest epoch whose mail may wait (8) | mark (12) | the archive
//! ```
//!
//! Format 1 has no [archive](super::archive).
//!
//! Grants are the contact graph, so they are never stored: clients grant again after a restart.
//! Release 0.1.0 kept them in further records, which are not read.

use samovar_messaging_protocol::{read, write};
use samovar_service::{Event, Failure, Outbox, Ticket};

use super::accounts::Mark;
use super::{Accounts, Archive, unreadable};

const FORMAT: u8 = 2;

/// What the file says.
pub(crate) struct Stored {
    pub epoch: u64,
    pub oldest: u64,
    pub archive: Archive,
}

pub(crate) struct State {
    file: String,
    /// There while it is being loaded.
    loaded: Option<Stored>,
}

impl State {
    pub fn new(me: usize) -> Self {
        Self {
            file: format!("state-{me}"),
            loaded: Some(Stored { epoch: 0, oldest: 1, archive: Archive::default() }),
        }
    }

    pub fn is_loading(&self) -> bool {
        self.loaded.is_some()
    }

    pub fn load(&self, out: &mut Outbox) {
        out.load(&self.file, 0..1);
    }

    /// At the end, returns what was stored.
    pub fn on_loaded(
        &mut self,
        event: Event,
        accounts: &Accounts,
    ) -> Result<Option<Stored>, Failure> {
        let Event::Loaded { record, .. } = event else { return Ok(self.loaded.take()) };
        let Some(([format @ (1 | FORMAT), epochs @ ..], rest)) = record.split_first_chunk::<17>()
        else {
            return Err(unreadable(&self.file));
        };
        if !rest.first_chunk().is_some_and(|mark| accounts.follow(mark)) {
            let file = &self.file;
            return Err(format!(
                "{file:?} is of other accounts; restore the whole folder from one backup"
            )
            .into());
        }
        let archive = match format {
            1 => Archive::default(),
            _ => read(&rest[size_of::<Mark>()..]).ok_or_else(|| unreadable(&self.file))?.0,
        };
        let [epoch, oldest] = [0, 1].map(|it| u64::from_le_bytes(epochs.as_chunks().0[it]));
        self.loaded = Some(Stored { epoch, oldest, archive });
        Ok(None)
    }

    pub fn store(
        &self,
        [epoch, oldest]: [u64; 2],
        mark: &Mark,
        archive: &Archive,
        out: &mut Outbox,
    ) -> Ticket {
        let mut record =
            [&[FORMAT][..], &epoch.to_le_bytes(), &oldest.to_le_bytes(), mark].concat();
        write(archive, &mut record);
        out.replace(&self.file, [record])
    }
}
