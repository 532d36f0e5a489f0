//! What has arrived of each connection's next line, frame or record.

use std::collections::BTreeMap;

use crate::{Connection, Level, Outbox};

/// All blocks have one size, so that no order of long and short input can fragment the heap.
const BLOCK: usize = 1024;

/// An enclave's heap is fixed, so these share a budget. Beyond it the connection that holds the
/// most is closed, which spares those that send whole or short messages.
pub(super) struct Partials {
    held: BTreeMap<Connection, Vec<Vec<u8>>>,
    free: Vec<Vec<u8>>,
    /// Blocks that may yet be lent.
    left: usize,
}

impl Partials {
    /// For each adapter on each thread, unless it is told otherwise.
    pub const BUDGET: usize = 16 << 20;

    pub fn new(budget: usize) -> Self {
        Self { held: BTreeMap::new(), free: Vec::new(), left: budget.div_ceil(BLOCK) }
    }

    pub fn len(&self, connection: Connection) -> usize {
        let last = self.held.get(&connection).and_then(|blocks| blocks.split_last());
        last.map_or(0, |(last, full)| full.len() * BLOCK + last.len())
    }

    /// The first bytes that it holds.
    pub fn start(&self, connection: Connection) -> &[u8] {
        self.held.get(&connection).and_then(|blocks| blocks.first()).map_or(&[], |it| it)
    }

    pub fn append(&mut self, connection: Connection, mut bytes: &[u8], out: &mut Outbox) {
        while !bytes.is_empty() && out.is_open(connection) {
            let blocks = self.held.entry(connection).or_default();
            if let Some(last) = blocks.last_mut().filter(|last| last.len() < BLOCK) {
                let (part, rest) = bytes.split_at(bytes.len().min(BLOCK - last.len()));
                last.extend_from_slice(part);
                bytes = rest;
            } else if self.left > 0 {
                self.left -= 1;
                blocks.push(self.free.pop().unwrap_or_else(|| Vec::with_capacity(BLOCK)));
            } else {
                self.evict(out);
            }
        }
    }

    /// Moves all that it holds to the end of `into`.
    pub fn take(&mut self, connection: Connection, into: &mut Vec<u8>) {
        self.held.get(&connection).into_iter().flatten().for_each(|it| into.extend_from_slice(it));
        self.discard(connection);
    }

    pub fn discard(&mut self, connection: Connection) {
        for mut block in self.held.remove(&connection).into_iter().flatten() {
            block.clear();
            self.free.push(block);
            self.left += 1;
        }
    }

    fn evict(&mut self, out: &mut Outbox) {
        if let Some((&largest, _)) = self.held.iter().max_by_key(|(_, blocks)| blocks.len()) {
            let bytes = self.len(largest);
            out.log(Level::Debug, "closed a connection to free memory", &[("bytes", &bytes)]);
            out.count("evictions", 1);
            self.discard(largest);
            out.close(largest);
        }
    }
}
