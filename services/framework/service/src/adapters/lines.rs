//! Lines of bytes.

use std::collections::BTreeSet;

use super::partials::Partials;
use crate::{Connection, Event, Kind, Outbox, Reason, Service, Time};

/// Makes each `Data` of one kind of connection a whole line, without its `\n` and with any `\r`.
/// The last line of a connection that ends in good order needs no `\n`.
///
/// A line over the limit is one `Oversized`, and the lines after it arrive as usual. What the
/// service sends passes unchanged.
pub struct Lines<S> {
    /// The service within.
    pub inner: S,
    kind: Kind,
    limit: usize,
    partials: Partials,
    /// Where a line is put together.
    line: Vec<u8>,
    skipping: BTreeSet<Connection>,
    /// If a `\r` ends a line too, the connections whose last byte was one.
    after_return: Option<BTreeSet<Connection>>,
}

impl<S: Service> Lines<S> {
    /// `limit` is the longest line, in bytes. Unfinished lines may hold 16 MiB in all.
    pub fn new(inner: S, kind: Kind, limit: usize) -> Self {
        let partials = Partials::new(Partials::BUDGET.max(limit));
        let line = Vec::with_capacity(limit);
        Self { inner, kind, limit, partials, line, skipping: BTreeSet::new(), after_return: None }
    }

    /// Changes what unfinished lines may hold before the connection with the longest is closed.
    pub fn with_budget(self, bytes: usize) -> Self {
        Self { partials: Partials::new(bytes), ..self }
    }

    /// Ends a line at `\n`, `\r\n` or a lone `\r`, as Java's `readLine` does.
    pub fn ending_also_at_carriage_returns(self) -> Self {
        Self { after_return: Some(BTreeSet::new()), ..self }
    }

    fn split(&mut self, now: Time, connection: Connection, mut bytes: &[u8], out: &mut Outbox) {
        let mut held = self.partials.len(connection);
        let mut skipping = self.skipping.remove(&connection);
        let mut after_return = self.after_return.as_mut().is_some_and(|it| it.remove(&connection));
        let other_end = if self.after_return.is_some() { b'\r' } else { b'\n' };
        while !bytes.is_empty() && out.is_open(connection) {
            if std::mem::take(&mut after_return) && bytes[0] == b'\n' {
                bytes = &bytes[1..];
                continue;
            }
            let end = memchr::memchr2(b'\n', other_end, bytes);
            after_return = end.is_some_and(|end| bytes[end] == b'\r');
            let part = &bytes[..end.unwrap_or(bytes.len())];
            bytes = end.map_or(&[], |end| &bytes[end + 1..]);
            if !skipping && held + part.len() > self.limit {
                self.partials.discard(connection);
                skipping = true;
                self.inner.on(now, Event::Oversized { connection }, out);
            }
            if skipping {
                skipping = end.is_none();
            } else if end.is_none() {
                self.partials.append(connection, part, out);
            } else if held == 0 {
                self.inner.on(now, Event::Data { connection, bytes: part }, out);
            } else {
                self.finish(now, connection, part, out);
            }
            held = 0;
        }
        if skipping {
            self.skipping.insert(connection);
        }
        if let Some(connections) = self.after_return.as_mut().filter(|_| after_return) {
            connections.insert(connection);
        }
    }

    fn finish(&mut self, now: Time, connection: Connection, rest: &[u8], out: &mut Outbox) {
        self.line.clear();
        self.partials.take(connection, &mut self.line);
        self.line.extend_from_slice(rest);
        self.inner.on(now, Event::Data { connection, bytes: &self.line }, out);
    }
}

impl<S: Service> Service for Lines<S> {
    fn on(&mut self, now: Time, event: Event<'_>, out: &mut Outbox) {
        match event {
            Event::Data { connection, bytes } if connection.kind() == self.kind => {
                return self.split(now, connection, bytes, out);
            }
            Event::Closed { connection, reason } if connection.kind() == self.kind => {
                self.skipping.remove(&connection);
                self.after_return.as_mut().map(|it| it.remove(&connection));
                if reason == Reason::Ended && self.partials.len(connection) > 0 {
                    self.finish(now, connection, &[], out);
                }
                self.partials.discard(connection);
            }
            _ => {}
        }
        self.inner.on(now, event, out);
    }
}
