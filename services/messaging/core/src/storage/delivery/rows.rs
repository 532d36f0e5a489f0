//! Sending a backlog. Every user gets as many rows, whatever was stored.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use samovar_messaging_protocol::data::Mail;
use samovar_messaging_protocol::routing::Mailbox;
use samovar_service::{Connection, Event, Outbox};

use super::Delivery;
use crate::storage::Accounts;
use crate::storage::backlogs::Held;

/// One user's backlog, while it is loaded.
pub(super) struct Rows {
    pub connection: Connection,
    index: usize,
    wanted: RangeInclusive<u64>,
    held: BTreeMap<usize, Held>,
    is_damaged: bool,
}

impl Delivery {
    /// Loads the backlog of the connection's next user, if its next epoch has been folded.
    pub(super) fn fetch_rows(&mut self, connection: Connection, out: &mut Outbox) -> Option<()> {
        let follower = self.followers.get_mut(&connection)?;
        let (next, index) = (follower.next?, follower.users.get(follower.served)?.0);
        let generation = self.archive.holder_of(next)?;
        if follower.served > 0 && follower.backlog_through.is_none() {
            // A fold has overtaken it in the middle of an epoch's users.
            out.close(connection);
            return Some(());
        }
        let wanted = next..=*follower.backlog_through.get_or_insert(generation.folded);
        let rows = Rows { connection, index, wanted, held: BTreeMap::new(), is_damaged: false };
        self.fetches.rows.insert(self.backlogs.load(generation.born, index..index + 1, out), rows);
        Some(())
    }

    pub(super) fn on_rows_loaded(
        &mut self,
        event: Event,
        accounts: &mut Accounts,
        out: &mut Outbox,
    ) -> Option<()> {
        let ticket = match event {
            Event::Loaded { ticket, index, record } => {
                let rows = self.fetches.rows.get_mut(&ticket)?;
                let place = (rows.index / self.backlogs.batch, index);
                rows.is_damaged |=
                    self.backlogs.read(place, record, accounts, &mut rows.held).is_none();
                return Some(());
            }
            Event::LoadEnded { ticket, .. } => ticket,
            _ => return None,
        };
        let Rows { connection, index, wanted, mut held, is_damaged } =
            self.fetches.rows.remove(&ticket)?;
        if let Some(follower) = self.followers.get_mut(&connection) {
            let mut held = held.remove(&index).unwrap_or_else(|| self.backlogs.empty());
            let epochs = u32::try_from(wanted.end() - wanted.start() + 1).unwrap_or(u32::MAX);
            let (user, head) =
                (&follower.users[follower.served..][..1], (Mail::BACKLOG, epochs, false));
            if is_damaged || wanted.contains(&held.lost) {
                self.sealer.send(
                    connection,
                    head,
                    user,
                    |_, mailbox| Mailbox::write_lost(mailbox),
                    out,
                );
            }
            let (backlog, parts) = (self.backlogs.backlog, held.parts().map(|it| &*it));
            for row in 0..backlog.rows {
                self.sealer.send(
                    connection,
                    head,
                    user,
                    |_, it| backlog.read_row(parts, row, &wanted, it),
                    out,
                );
            }
            follower.served = (follower.served + 1) % follower.users.len();
            if follower.served == 0 {
                (follower.next, follower.backlog_through) = (Some(wanted.end() + 1), None);
            }
            out.drain(connection);
        }
        self.catch_up(connection, out);
        Some(())
    }
}
