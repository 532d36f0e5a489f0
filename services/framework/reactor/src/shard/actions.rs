//! Doing what the service asks.

use std::io;
use std::time::Instant;

use rustix::time::{ClockId, clock_gettime};
use samovar_abi::batch::{Action, Batch, Connection, Event, Reason, Standing};

use super::link::Link;
use super::{LAST_WORDS, Shard};
use crate::network;

impl Shard {
    pub(super) fn perform(&mut self, actions: &[u8]) -> io::Result<()> {
        self.now = Instant::now();
        let mut for_storage = Batch::default();
        for action in Action::read(actions) {
            self.perform_one(action.map_err(io::Error::other)?, &mut for_storage)?;
        }
        if !for_storage.as_bytes().is_empty() {
            // This waits while storage is far behind.
            let sent = self.shared.storage.get().map(|it| it.send((self.thread, for_storage)));
            let no_folder = || io::Error::other("the service stores data; give it a folder");
            sent.and_then(Result::ok).ok_or_else(no_folder)?;
        }
        Ok(())
    }

    fn perform_one(&mut self, action: Action, for_storage: &mut Batch) -> io::Result<()> {
        let (shared, thread, now) = (&self.shared, self.thread, self.now);
        match action {
            Action::Send { connection, bytes } => self.send(connection, bytes),
            Action::Listen { kind, address } => {
                let port = network::listen(shared, thread, kind, address)?;
                self.due.push_back(Event::Listening { kind, port });
            }
            Action::Connect { connection, address } => {
                self.connecting.insert(connection);
                network::connect(shared, thread, connection, address);
            }
            Action::Drain { connection } => self.change(connection, |it| it.wants_drained = true),
            Action::Treat { connection, standing } => {
                self.change(connection, |it| (it.standing, it.since) = (standing, now));
            }
            Action::Close { connection } => {
                self.connecting.remove(&connection);
                self.change(connection, |it| {
                    it.is_mid_talk = now - it.since < LAST_WORDS;
                    (it.closing, it.since) = (true, now);
                });
            }
            Action::Places { kind, most } => shared.door.share_out(kind, most),
            Action::Wake { at } => self.wake = Some(at),
            Action::Load { .. }
            | Action::Append { .. }
            | Action::Replace { .. }
            | Action::Remove { .. } => action.write(for_storage),
            Action::Count { name, by } => shared.metrics.count(name, by),
            Action::Gauge { name, value } => shared.metrics.gauge(thread, name, value),
            Action::Log { level, message, fields } => {
                let fields = String::from_utf8_lossy(fields);
                let words: Vec<_> = fields.split('\0').collect();
                let pairs: Vec<_> = words.as_chunks().0.iter().map(|&[a, b]| (a, b)).collect();
                shared.log(level, message, &pairs);
            }
            Action::Phase { name } => {
                let used = clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default();
                if let Some((ended, since)) = self.phase.replace((name.replace(' ', "_"), used)) {
                    shared.metrics.phase(ended, used.saturating_sub(since));
                }
            }
            Action::Ready { ready, line } => shared.set_ready(thread, ready, line),
        }
        Ok(())
    }

    fn change(&mut self, connection: Connection, change: impl FnOnce(&mut Link)) {
        if let Some(link) = self.links.get_mut(&connection) {
            change(link);
            self.tend(connection);
        }
    }

    fn send(&mut self, connection: Connection, bytes: &[u8]) {
        let Some(link) = self.links.get_mut(&connection).filter(|it| !it.closing) else { return };
        match link.send(bytes, &mut self.pool, self.now) {
            Ok(sent) => self.shared.metrics.sent.add(sent),
            Err(_) => self.lose(connection, Reason::Failed),
        }
        let limit = self.shared.settings.queue_limit / self.shared.inboxes.len();
        let blame = |link: &Link| {
            (!link.queue.is_empty() && link.standing != Standing::Peer, link.queue.memory())
        };
        while self.pool.lent() > limit
            && let Some((&largest, _)) = self.links.iter().max_by_key(|(_, link)| blame(link))
        {
            self.shared.metrics.overloaded.add(1);
            self.lose(largest, Reason::Overloaded);
        }
    }
}
