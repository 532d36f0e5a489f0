//! The thread that reads and writes the service's files. All writes that arrive during one commit
//! share the next.

mod expendable;
mod file;
mod folder;
mod presence;

pub use file::RecordFile;

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};

use samovar_abi::batch::{Action, Batch, Event, Level, Ticket};

use crate::shared::{Shared, fatal, spawn};
use expendable::Expendable;
pub(crate) use folder::write_whole;
use folder::{Folder, failed};

const RECORDS: &str = "records";

/// Batches that may wait, and so the most in one commit.
const BACKLOG: usize = 256;

pub(crate) fn start(shared: &Arc<Shared>, has_key: bool) -> io::Result<()> {
    let Some(data) = &shared.settings.data else { return Ok(()) };
    let (records, expendable) =
        (data.join(RECORDS), Expendable(shared.settings.expendable.clone()));
    presence::check(&records, has_key)?;
    let folder = Folder::open(&records, expendable, shared.descriptors.files)?;
    let (sender, batches) = sync_channel(BACKLOG);
    shared.storage.get_or_init(|| sender);
    let mut storage = Storage { shared: Arc::clone(shared), folder, written: BTreeMap::new() };
    spawn("storage", move || {
        if let Err(cause) = storage.serve(&batches) {
            fatal(storage.folder.expendable.advise(&records, cause))
        }
    })
}

struct Storage {
    shared: Arc<Shared>,
    folder: Folder,
    /// Each thread's last complete write since the last commit.
    written: BTreeMap<usize, Ticket>,
}

impl Storage {
    fn serve(&mut self, batches: &Receiver<(usize, Batch)>) -> io::Result<()> {
        let mut has_records = false;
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
            has_records = has_records || presence::note(&self.folder.path)?;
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
            Action::Load { ticket, file, records } => {
                return self.load(thread, ticket, file, records);
            }
            _ => return Ok(()),
        };
        if is_complete {
            self.written.insert(thread, ticket);
        }
        Ok(())
    }

    fn load(
        &mut self,
        thread: usize,
        ticket: Ticket,
        name: &str,
        asked: Range<u64>,
    ) -> io::Result<()> {
        let Self { shared, folder, .. } = self;
        let (inbox, path) = (&shared.inboxes[thread], folder.path_of(name)?);
        let (mut next, mut record) = (asked.start, Vec::new());
        let read = folder.file(name).and_then(|file| {
            let Some(file) = file else { return Ok(None) };
            while next < asked.end.min(file.records()) {
                file.read(next, &mut record).map_err(failed(&path))?;
                inbox.post_event(Event::Loaded { ticket, index: next, record: &record });
                next += 1;
            }
            Ok(Some(file.records()))
        });
        let is_expendable = folder.expendable.has(name);
        let intact = match read {
            Err(cause) if cause.kind() == ErrorKind::InvalidData && is_expendable => {
                let message = "a damaged file was set aside, and what it held is lost";
                let aside = folder.set_aside(name)?;
                shared.log(Level::Error, message, &[("path", &aside.to_string_lossy())]);
                None
            }
            Ok(None) if is_expendable && folder.was_set_aside(name) => None,
            other => Some(other?.unwrap_or(0)),
        };
        let records = match intact {
            Some(records) => records,
            // An empty record tells the service of the loss.
            None if shared.settings.batch_version >= 2 && next < asked.end => {
                inbox.post_event(Event::Loaded { ticket, index: next, record: &[] });
                next + 1
            }
            None if next > asked.start => next,
            None => 0,
        };
        inbox.post_event(Event::LoadEnded { ticket, records });
        Ok(())
    }
}
