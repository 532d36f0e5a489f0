//! The thread that reads and writes the service's files. All writes that arrive during one commit
//! share the next.

mod file;
mod folder;

pub use file::RecordFile;

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};

use samovar_abi::batch::{Action, Batch, Event, Level, Ticket};

use crate::shared::{Shared, fatal, spawn};
pub(crate) use folder::write_whole;
use folder::{Folder, failed};

const RECORDS: &str = "records";

/// Batches that may wait, and so the most in one commit.
const BACKLOG: usize = 256;

pub(crate) fn start(shared: &Arc<Shared>) -> io::Result<()> {
    let Some(data) = &shared.settings.data else { return Ok(()) };
    let folder = Folder::open(&data.join(RECORDS))?;
    let (sender, batches) = sync_channel(BACKLOG);
    shared.storage.get_or_init(|| sender);
    let mut storage = Storage { shared: Arc::clone(shared), folder, written: BTreeMap::new() };
    spawn("storage", move || storage.serve(&batches).unwrap_or_else(|cause| fatal(cause)))
}

struct Storage {
    shared: Arc<Shared>,
    folder: Folder,
    /// Each thread's last complete write since the last commit.
    written: BTreeMap<usize, Ticket>,
}

impl Storage {
    fn serve(&mut self, batches: &Receiver<(usize, Batch)>) -> io::Result<()> {
        while let Ok(first) = batches.recv() {
            for (thread, batch) in [first].into_iter().chain(batches.try_iter().take(BACKLOG)) {
                for action in Action::read(batch.as_bytes()) {
                    self.perform(thread, action.map_err(io::Error::other)?)?;
                }
            }
            for torn in self.folder.torn.drain(..) {
                let message = "a file ended in an unfinished record, which was set aside";
                self.shared.log(Level::Warning, message, &[("path", &torn.to_string_lossy())]);
            }
            self.folder.commit()?;
            self.shared.metrics.commits.add((!self.written.is_empty()).into());
            for (thread, ticket) in std::mem::take(&mut self.written) {
                self.shared.inboxes[thread].post_event(Event::Durable { ticket });
            }
        }
        Ok(())
    }

    fn perform(&mut self, thread: usize, action: Action) -> io::Result<()> {
        let (ticket, is_complete) = match action {
            Action::Append { ticket, file, record } => {
                self.shared.metrics.stored.add(record.len());
                (ticket, self.folder.append(file, record)?)
            }
            Action::Replace { ticket, file, records } => {
                (ticket, self.folder.replace(file, records)?)
            }
            Action::Remove { ticket, file } => (ticket, self.folder.remove(file).map(|()| true)?),
            Action::Load { ticket, file, records: asked } => {
                let (inbox, path) = (&self.shared.inboxes[thread], self.folder.path_of(file)?);
                let (mut records, mut record) = (0, Vec::new());
                if let Some(file) = self.folder.file(file)? {
                    records = file.records();
                    for index in asked.start..asked.end.min(records) {
                        file.read(index, &mut record).map_err(failed(&path))?;
                        inbox.post_event(Event::Loaded { ticket, index, record: &record });
                    }
                }
                inbox.post_event(Event::LoadEnded { ticket, records });
                return Ok(());
            }
            _ => return Ok(()),
        };
        if is_complete {
            self.written.insert(thread, ticket);
        }
        Ok(())
    }
}
