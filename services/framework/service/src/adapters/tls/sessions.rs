//! All of a thread's TLS connections of one kind, and the sink that encrypts for them.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::sync::Arc;

use rustls::pki_types::ServerName;
use rustls::{ClientConfig, Error, ServerConfig};

use super::crowd::Handshakes;
use super::session::{Scratch, Session, Then};
use crate::adapters::partials::Partials;
use crate::adapters::pass_on;
use crate::{Action, Connection, Kind, Outbox, Sink, Time};

/// Short sends in a row share a record, up to the longest that TLS allows.
const RECORD: usize = 16 << 10;

pub(super) struct Sessions {
    pub kind: Kind,
    pub server: Option<Arc<ServerConfig>>,
    pub client: Option<Arc<ClientConfig>>,
    pub all: BTreeMap<Connection, Entry>,
    pub partials: Partials,
    pub handshakes: Handshakes,
    pub scratch: Scratch,
    /// The unread bytes of the connection that was last used, which stay here while it is.
    incoming: Vec<u8>,
    incoming_for: Connection,
    pending: Vec<u8>,
    pending_for: Connection,
    arrivals: u64,
}

pub(super) struct Entry {
    pub session: Box<Session>,
    /// Whether the service has been told that it is open.
    pub announced: bool,
    /// Its place in the order of arrival, which the names of connections need not show.
    pub arrival: u64,
    /// When its last plaintext came.
    pub spoke: Option<Time>,
}

impl Sessions {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            server: None,
            client: None,
            all: BTreeMap::new(),
            partials: Partials::new(Partials::BUDGET),
            handshakes: Handshakes::new(Partials::BUDGET),
            scratch: Scratch::default(),
            incoming: Vec::new(),
            incoming_for: Connection(0),
            pending: Vec::new(),
            pending_for: Connection(0),
            arrivals: 0,
        }
    }

    pub fn accept(&mut self, connection: Connection) -> Result<(), Error> {
        let config = self.server.as_ref().ok_or(Error::General("it takes no calls".into()))?;
        self.insert(connection, Session::server(config)?);
        self.handshakes.begin(connection);
        Ok(())
    }

    fn call(&mut self, connection: Connection, address: &str) -> Result<(), Error> {
        let config = self.client.as_ref().ok_or(Error::General("it makes no calls".into()))?;
        let host = address.rsplit_once(':').map_or(address, |(host, _)| host);
        let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned());
        let name = name.unwrap_or(Ipv4Addr::UNSPECIFIED.into());
        self.insert(connection, Session::client(config, name)?);
        Ok(())
    }

    pub fn is_announced(&self, connection: Connection) -> bool {
        self.all.get(&connection).is_some_and(|it| it.announced)
    }

    pub fn remove(&mut self, connection: Connection) {
        self.all.remove(&connection);
        self.partials.discard(connection);
        self.handshakes.end(connection);
    }

    fn insert(&mut self, connection: Connection, session: Session) {
        self.arrivals += 1;
        self.all.insert(
            connection,
            Entry {
                session: Box::new(session),
                announced: false,
                arrival: self.arrivals,
                spoke: None,
            },
        );
    }

    /// Reads `bytes` into the scratch, writes what is due, and keeps any unfinished record.
    pub fn advance(
        &mut self,
        connection: Connection,
        bytes: &[u8],
        then: Then,
        out: &mut dyn Sink,
    ) -> Result<(), Error> {
        let Some(entry) = self.all.get_mut(&connection) else { return Ok(()) };
        let before = std::mem::replace(&mut self.incoming_for, connection);
        if before != connection {
            self.partials.append(before, &self.incoming, &mut Outbox::new(out));
            self.incoming.clear();
            self.partials.take(connection, &mut self.incoming);
        }
        // Making room may have closed this one.
        if !out.is_open(connection) {
            return Ok(());
        }
        self.incoming.extend_from_slice(bytes);
        let mut sent = 0;
        let mut send = |bytes: &[u8]| {
            sent += bytes.len();
            out.act(Action::Send { connection, bytes });
        };
        let used = entry.session.advance(&mut self.incoming, then, &mut self.scratch, &mut send)?;
        self.incoming.drain(..used);
        if !entry.announced {
            // A server keeps what it has sent only while it waits for the caller's certificate.
            self.handshakes.charge(connection, used + if self.client.is_some() { sent } else { 0 });
        }
        Ok(())
    }

    /// Writes if the service may. A failure to, as when the keys are worn out, closes.
    pub fn write(&mut self, connection: Connection, then: Then, out: &mut dyn Sink) {
        let may = self.is_announced(connection) && out.is_open(connection);
        if may && self.advance(connection, &[], then, out).is_err() {
            out.act(Action::Close { connection });
        }
    }

    pub fn flush(&mut self, out: &mut dyn Sink) {
        if !self.pending.is_empty() {
            let mut pending = std::mem::take(&mut self.pending);
            self.write(self.pending_for, Then::Send(&pending), out);
            pending.clear();
            self.pending = pending;
        }
    }

    fn send(&mut self, connection: Connection, mut bytes: &[u8], out: &mut dyn Sink) {
        if connection != self.pending_for {
            self.flush(out);
            self.pending_for = connection;
        }
        while !bytes.is_empty() {
            let (part, rest) = bytes.split_at(bytes.len().min(RECORD - self.pending.len()));
            bytes = rest;
            if part.len() == RECORD {
                self.write(connection, Then::Send(part), out);
                continue;
            }
            self.pending.extend_from_slice(part);
            if self.pending.len() == RECORD {
                self.flush(out);
            }
        }
    }
}

pub(super) struct Encrypt<'a> {
    pub sessions: &'a mut Sessions,
    pub out: &'a mut dyn Sink,
}

impl Sink for Encrypt<'_> {
    fn act(&mut self, action: Action<'_>) {
        let kind = self.sessions.kind;
        match action {
            Action::Send { connection, bytes } if connection.kind() == kind => {
                return self.sessions.send(connection, bytes, self.out);
            }
            Action::Connect { connection, address } if connection.kind() == kind => {
                if let Err(error) = self.sessions.call(connection, address) {
                    return self.out.fail(format!("the service cannot start TLS: {error}"));
                }
            }
            Action::Drain { .. } => self.sessions.flush(self.out),
            Action::Close { connection } => {
                self.sessions.flush(self.out);
                self.sessions.write(connection, Then::Close, self.out);
            }
            _ => {}
        }
        self.out.act(action);
    }

    fn is_open(&self, connection: Connection) -> bool {
        let is_plain = connection.kind() != self.sessions.kind;
        (is_plain || self.sessions.is_announced(connection)) && self.out.is_open(connection)
    }

    pass_on!();
}
