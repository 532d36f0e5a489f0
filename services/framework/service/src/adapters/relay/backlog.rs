//! Which clients a relay closes when its server does not read, so that the host need not close the trunk.

use std::collections::BTreeMap;

use crate::Connection;

/// What one client may send before the trunk has next been emptied, and what all may.
const EACH: usize = 512 << 10;
const ALL: usize = 64 << 20;

/// What has been sent since the trunk was last empty.
#[derive(Default)]
pub(super) struct Backlog {
    each: BTreeMap<Connection, usize>,
    pub all: usize,
    /// The most clients that there have been meanwhile.
    crowd: usize,
}

impl Backlog {
    /// While it is full, no new client may come, and only those within an equal share may send.
    /// So it never holds more than twice its limit.
    pub fn is_full(&self) -> bool {
        self.all > ALL
    }

    /// Counts what `client`, one of `clients`, sends, unless that is too much.
    pub fn admits(&mut self, client: Connection, clients: usize, bytes: usize) -> bool {
        self.crowd = self.crowd.max(clients).max(1);
        let most = if self.is_full() { EACH.min(ALL / self.crowd) } else { EACH };
        let sent = self.each.entry(client).or_default();
        *sent += bytes;
        self.all += if *sent <= most { bytes } else { 0 };
        *sent <= most
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn those_who_fill_it_cannot_shut_out_those_who_send_little() {
        let mut backlog = Backlog::default();
        let heavy = (0..1000).filter(|it| backlog.admits(Connection(*it), 5000, EACH)).count();
        assert!(backlog.is_full() && heavy == ALL / EACH + 1);
        assert!((1000..5000).all(|it| backlog.admits(Connection(it), 5000, 3000)));
    }
}
