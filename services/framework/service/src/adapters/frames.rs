//! Messages with their length before them.

use super::partials::Partials;
use super::pass_on;
use crate::{Action, Connection, Event, Kind, Level, Outbox, Service, Sink, Time};

const PREFIX: usize = 4;

/// Makes each `send` and each `Data` of one kind of connection a whole frame. On the wire a frame
/// follows its length, as 4 bytes in little-endian order.
///
/// A connection that announces a frame over the limit is closed.
pub struct Frames<S> {
    /// The service within.
    pub inner: S,
    kind: Kind,
    limit: usize,
    partials: Partials,
    /// Where a frame is put together.
    frame: Vec<u8>,
    /// The kind whose sends get their length before them.
    prefixed: Option<Kind>,
}

impl<S: Service> Frames<S> {
    /// `limit` is the longest frame that may arrive. Unfinished frames may hold 16 MiB in all.
    pub fn new(inner: S, kind: Kind, limit: usize) -> Self {
        let partials = Partials::new(Partials::BUDGET.max(PREFIX + limit));
        Self {
            inner,
            kind,
            limit,
            partials,
            frame: Vec::with_capacity(PREFIX + limit),
            prefixed: Some(kind),
        }
    }

    /// For a service that writes each frame in parts, and its length too.
    pub(super) fn only_splitting(self) -> Self {
        Self { prefixed: None, ..self }
    }

    /// Changes what unfinished frames may hold before the connection with the longest is closed.
    pub fn with_budget(self, bytes: usize) -> Self {
        Self { partials: Partials::new(bytes), ..self }
    }

    fn split(&mut self, now: Time, connection: Connection, mut bytes: &[u8], out: &mut Outbox) {
        while !bytes.is_empty() && out.is_open(connection) {
            let mut prefix = self.partials.start(connection).iter().chain(bytes).copied();
            let [Some(a), Some(b), Some(c), Some(d)] = [(); PREFIX].map(|()| prefix.next()) else {
                break;
            };
            let len = u32::from_le_bytes([a, b, c, d]) as usize;
            if len > self.limit {
                out.log(Level::Debug, "a frame is too long", &[("bytes", &len)]);
                return out.close(connection);
            }
            let held = self.partials.len(connection);
            let Some(rest) = bytes.split_off(..PREFIX + len - held) else { break };
            let mut frame = std::mem::take(&mut self.frame);
            if held > 0 {
                frame.clear();
                self.partials.take(connection, &mut frame);
                frame.extend_from_slice(rest);
            }
            let whole = if held > 0 { &frame } else { rest };
            self.tell(now, Event::Data { connection, bytes: &whole[PREFIX..] }, out);
            self.frame = frame;
        }
        self.partials.append(connection, bytes, out);
    }

    fn tell(&mut self, now: Time, event: Event, out: &mut Outbox) {
        self.inner.on(
            now,
            event,
            &mut Outbox::new(&mut Prefix { kind: self.prefixed, out: out.sink }),
        );
    }
}

impl<S: Service> Service for Frames<S> {
    fn on(&mut self, now: Time, event: Event<'_>, out: &mut Outbox) {
        match event {
            Event::Data { connection, bytes } if connection.kind() == self.kind => {
                return self.split(now, connection, bytes, out);
            }
            Event::Closed { connection, .. } => self.partials.discard(connection),
            _ => {}
        }
        self.tell(now, event, out);
    }
}

struct Prefix<'a> {
    kind: Option<Kind>,
    out: &'a mut dyn Sink,
}

impl Sink for Prefix<'_> {
    fn act(&mut self, action: Action<'_>) {
        if let Action::Send { connection, bytes } = action
            && Some(connection.kind()) == self.kind
        {
            let Ok(len) = u32::try_from(bytes.len()) else {
                return self.out.fail("the service cannot send a frame of 4 GiB".into());
            };
            self.out.act(Action::Send { connection, bytes: &len.to_le_bytes() });
        }
        self.out.act(action);
    }

    fn is_open(&self, connection: Connection) -> bool {
        self.out.is_open(connection)
    }

    pass_on!();
}
