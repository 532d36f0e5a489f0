//! The server's side.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::TRUNK;
use super::note::{LONGEST, Note};
use crate::adapters::pass_on;
use crate::{
    Action, Connection, Event, Frames, Kind, Outbox, Reason, Service, Sink, Standing, Time,
};

/// Set in the names of carried connections, and in no others.
const CARRIED: u64 = 1 << 63;

/// What relays' unfinished notes may hold.
const BUDGET: usize = 4 << 20;

/// Lets relays bring connections of some kinds. The service sees them in the order that it is promised,
/// whatever a relay says. This must be the outermost adapter, so that what they carry passes all others.
pub struct Relayed<S> {
    inner: S,
    address: Option<String>,
    kinds: &'static [Kind],
    most: usize,
    ledger: Ledger,
}

#[derive(Default)]
struct Ledger {
    /// For each carried connection that is open, its trunk, the relay's name for it, and its arrival.
    routes: BTreeMap<Connection, (Connection, Connection, u64)>,
    names: BTreeMap<(Connection, Connection), Connection>,
    /// Those that have not yet shown who they are, by the order of their arrival.
    strangers: BTreeSet<(u64, Connection)>,
    /// Those that the service has closed, and that wait for their last event.
    dismissed: VecDeque<Connection>,
    is_listening: bool,
}

impl<S: Service> Relayed<S> {
    /// Once the service listens, relays can connect at `address`, if there is one. Together they
    /// may bring `most` connections at a time, and the oldest that is still in its handshake
    /// gives way to another. Whoever reaches that address can take them all.
    pub fn around(
        inner: S,
        address: Option<String>,
        kinds: &'static [Kind],
        most: usize,
    ) -> impl Service + use<S> {
        let relayed = Self { inner, address, kinds, most, ledger: Ledger::default() };
        Frames::new(relayed, TRUNK, LONGEST).with_budget(BUDGET).only_splitting()
    }

    fn on_note(&mut self, now: Time, trunk: Connection, frame: &[u8], out: &mut Outbox) {
        let Some((theirs, note)) = Note::read(frame) else { return out.close(trunk) };
        match (note, self.ledger.names.get(&(trunk, theirs)).copied()) {
            (Note::Heartbeat, _) => note.send(trunk, theirs, out),
            (Note::Open, None) if self.kinds.contains(&theirs.kind()) => {
                if self.ledger.routes.len() >= self.most {
                    self.evict_a_stranger(now, out);
                }
                if self.ledger.routes.len() >= self.most {
                    out.count("relayed_turned_away", 1);
                    return Note::Close.send(trunk, theirs, out);
                }
                let arrival = out.sink.fresh();
                let connection =
                    Connection(Connection::accepted(theirs.kind(), arrival).0 | CARRIED);
                self.ledger.routes.insert(connection, (trunk, theirs, arrival));
                self.ledger.names.insert((trunk, theirs), connection);
                self.tell(now, Event::Opened { connection }, out);
            }
            (Note::Open | Note::Treat(_), _) => out.close(trunk),
            // It may have crossed a close of ours.
            (_, None) => {}
            (Note::Data(bytes), Some(connection)) => {
                self.tell(now, Event::Data { connection, bytes }, out)
            }
            (Note::Drain, Some(connection)) => self.tell(now, Event::Drained { connection }, out),
            (Note::Close, Some(connection)) => self.lose(now, connection, out),
        }
    }

    fn evict_a_stranger(&mut self, now: Time, out: &mut Outbox) {
        let Some(&(_, connection)) = self.ledger.strangers.first() else { return };
        if let Some((trunk, theirs)) = self.ledger.remove(connection) {
            out.count("evictions", 1);
            Note::Close.send(trunk, theirs, out);
            self.tell(now, Event::Closed { connection, reason: Reason::Overloaded }, out);
        }
    }

    /// Nothing can be sent to it any more, so its end is never an orderly one.
    fn lose(&mut self, now: Time, connection: Connection, out: &mut Outbox) {
        if self.ledger.remove(connection).is_some() {
            self.tell(now, Event::Closed { connection, reason: Reason::Failed }, out);
        }
    }

    fn tell(&mut self, now: Time, event: Event, out: &mut Outbox) {
        let mut next = Some(event);
        while let Some(event) = next {
            self.inner.on(
                now,
                event,
                &mut Outbox::new(&mut Router { ledger: &mut self.ledger, out: out.sink }),
            );
            let dismissed = self.ledger.dismissed.pop_front();
            next =
                dismissed.map(|connection| Event::Closed { connection, reason: Reason::Dismissed });
        }
        if let Some(address) = self.address.take_if(|_| self.ledger.is_listening) {
            out.listen(TRUNK, &address);
        }
    }
}

impl<S: Service> Service for Relayed<S> {
    fn on(&mut self, now: Time, event: Event<'_>, out: &mut Outbox) {
        match event {
            Event::Opened { connection } if connection.0 & CARRIED != 0 => {
                out.fail("the host gave a connection a name that is not its to give");
            }
            // The host stops reading a relay that does not read, and closes it before any peer.
            Event::Opened { connection } if connection.kind() == TRUNK => {
                out.treat(connection, Standing::Bulk)
            }
            Event::Data { connection, bytes } if connection.kind() == TRUNK => {
                self.on_note(now, connection, bytes, out)
            }
            Event::Closed { connection: trunk, .. } if trunk.kind() == TRUNK => {
                let all = (trunk, Connection(0))..=(trunk, Connection(u64::MAX));
                while let Some((_, &connection)) = self.ledger.names.range(all.clone()).next() {
                    self.lose(now, connection, out);
                }
            }
            Event::Drained { connection } if connection.kind() == TRUNK => {}
            Event::Listening { kind: TRUNK, .. } => {}
            _ => self.tell(now, event, out),
        }
    }
}

impl Ledger {
    fn remove(&mut self, connection: Connection) -> Option<(Connection, Connection)> {
        let (trunk, theirs, arrival) = self.routes.remove(&connection)?;
        self.names.remove(&(trunk, theirs));
        self.strangers.remove(&(arrival, connection));
        Some((trunk, theirs))
    }
}

struct Router<'a> {
    ledger: &'a mut Ledger,
    out: &'a mut dyn Sink,
}

impl Sink for Router<'_> {
    fn act(&mut self, action: Action<'_>) {
        let (connection, note) = match action {
            Action::Send { connection, bytes } => (connection, Note::Data(bytes)),
            Action::Drain { connection } => (connection, Note::Drain),
            Action::Treat { connection, standing } => (connection, Note::Treat(standing)),
            Action::Close { connection } => (connection, Note::Close),
            _ => {
                self.ledger.is_listening |= matches!(action, Action::Listen { .. });
                return self.out.act(action);
            }
        };
        if connection.0 & CARRIED == 0 {
            return self.out.act(action);
        }
        let Some(&(trunk, theirs, arrival)) = self.ledger.routes.get(&connection) else { return };
        note.send(trunk, theirs, &mut Outbox::new(self.out));
        match note {
            Note::Treat(Standing::Handshake) => {
                _ = self.ledger.strangers.insert((arrival, connection))
            }
            Note::Treat(_) => _ = self.ledger.strangers.remove(&(arrival, connection)),
            Note::Close => {
                self.ledger.remove(connection);
                self.ledger.dismissed.push_back(connection);
            }
            _ => {}
        }
    }

    fn is_open(&self, connection: Connection) -> bool {
        match connection.0 & CARRIED {
            0 => self.out.is_open(connection),
            _ => self.ledger.routes.contains_key(&connection),
        }
    }

    pass_on!();
}
