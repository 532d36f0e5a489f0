//! TLS that ends in the enclave.

mod crowd;
mod session;
mod sessions;

use std::sync::Arc;

use rustls::{ClientConfig, Error, ServerConfig};
use samovar_attest::tls::{self, Clock, Verifier};
use samovar_trust::Credentials;

use super::partials::Partials;
use crate::{Action, Connection, Event, Kind, Level, Outbox, Reason, Service, Standing, Time};
use session::Then;
use sessions::{Encrypt, Sessions};

/// Speaks TLS on one kind of connection. The service sees plaintext, and `Opened` only after the
/// handshake, which has the host's time-out. Of an accepted connection that fails it, it sees
/// nothing. A connection has `Ended` only if the other end said so within TLS.
pub struct Tls<S> {
    /// The service within.
    pub inner: S,
    sessions: Sessions,
    clock: Clock,
    credentials: Option<Arc<Credentials>>,
    plain: Vec<u8>,
    most_sessions: usize,
}

impl<S: Service> Tls<S> {
    /// With `server` it accepts, and with `client` it connects. `clock` is set to each batch's
    /// time: make it with [`Clock::at`] and give it to both, as the system's costs an exit.
    pub fn new(
        inner: S,
        kind: Kind,
        server: Option<Arc<ServerConfig>>,
        client: Option<Arc<ClientConfig>>,
        clock: Clock,
    ) -> Self {
        let mut sessions = Sessions::new(kind);
        (sessions.server, sessions.client) = (server, client);
        Self {
            inner,
            sessions,
            clock,
            credentials: None,
            plain: Vec::new(),
            most_sessions: usize::MAX,
        }
    }

    /// Shows `credentials`, and keeps their collateral fresh. With `peers`, the other end of each
    /// connection, accepted or made, must be an enclave that it accepts.
    pub fn attested(
        inner: S,
        kind: Kind,
        credentials: &Arc<Credentials>,
        peers: Option<Verifier>,
    ) -> Self {
        let clock = Clock::at(samovar_attest::Time(0));
        let mut server = tls::server_config(credentials.clone(), peers.clone(), &clock);
        let mut client = peers.map(|it| tls::client_config(it, Some(credentials.clone()), &clock));
        // One image may have several kinds, and a host must not join one's caller to another's port.
        if let Some(client) = &mut client {
            client.alpn_protocols = vec![format!("samovar-peer/{}", kind.0).into()];
            server.alpn_protocols.clone_from(&client.alpn_protocols);
        }
        let tls = Self::new(inner, kind, Some(server.into()), client.map(Arc::new), clock);
        Self { credentials: Some(credentials.clone()), ..tls }
    }

    /// Changes what unfinished records may hold, from 16 MiB, before the longest's connection is
    /// closed. Unfinished handshakes may hold as much again, before the oldest is closed.
    pub fn with_budget(mut self, bytes: usize) -> Self {
        self.sessions.handshakes.budget = bytes;
        self.sessions.partials = Partials::new(bytes);
        self
    }

    /// Bounds the sessions, each of which takes some kilobytes. At the limit a new caller takes the
    /// place of an idle client or of the oldest unfinished handshake, which may be its own. The host
    /// gives one address only a share of the places.
    pub fn with_most_sessions(self, most_sessions: usize) -> Self {
        Self { most_sessions, ..self }
    }

    fn make_room(&mut self, now: Time, out: &mut Outbox) {
        let Sessions { all, handshakes, .. } = &self.sessions;
        let least = handshakes.least_wanted(all, self.most_sessions, self.is_between_peers(), now);
        least.into_iter().for_each(|connection| self.evict(now, connection, out));
    }

    fn evict(&mut self, now: Time, connection: Connection, out: &mut Outbox) {
        out.count("evictions", 1);
        self.end(now, connection, Reason::Overloaded, out);
    }

    fn is_between_peers(&self) -> bool {
        self.credentials.is_some() && self.sessions.client.is_some()
    }

    fn tell(&mut self, now: Time, event: Event, out: &mut Outbox) {
        let mut encrypt = Encrypt { sessions: &mut self.sessions, out: out.sink };
        self.inner.on(now, event, &mut Outbox::new(&mut encrypt));
        self.sessions.flush(out.sink);
    }

    fn receive(&mut self, now: Time, connection: Connection, bytes: &[u8], out: &mut Outbox) {
        let outcome = self.sessions.advance(connection, bytes, Then::Nothing, out.sink);
        let ended = std::mem::take(&mut self.sessions.scratch.ended);
        let mut plain = std::mem::take(&mut self.plain);
        std::mem::swap(&mut plain, &mut self.sessions.scratch.plain);
        match outcome.and_then(|()| self.has_just_shaken_hands(connection)) {
            Err(error) => self.refuse(now, connection, &error, out),
            Ok(opened) => {
                if opened {
                    out.treat(connection, Standing::Client);
                    self.tell(now, Event::Opened { connection }, out);
                }
                if !plain.is_empty() && out.is_open(connection) {
                    self.sessions.all.entry(connection).and_modify(|it| it.spoke = Some(now));
                    self.tell(now, Event::Data { connection, bytes: &plain }, out);
                }
                if ended && out.is_open(connection) {
                    self.end(now, connection, Reason::Ended, out);
                }
            }
        }
        plain.clear();
        self.plain = plain;
        while let Some(oldest) = self.sessions.handshakes.over_budget(&self.sessions.all) {
            self.evict(now, oldest, out);
        }
    }

    fn has_just_shaken_hands(&mut self, connection: Connection) -> Result<bool, Error> {
        let is_between_peers = self.is_between_peers();
        let entry = self.sessions.all.get_mut(&connection);
        let Some(entry) = entry.filter(|it| !it.announced && !it.session.state().is_handshaking())
        else {
            return Ok(false);
        };
        if is_between_peers && entry.session.state().alpn_protocol().is_none() {
            return Err(Error::NoApplicationProtocol);
        }
        entry.announced = true;
        self.sessions.handshakes.end(connection);
        Ok(true)
    }

    fn refuse(&mut self, now: Time, connection: Connection, error: &Error, out: &mut Outbox) {
        let refusal = tls::refusal_in(error);
        let level = if connection.is_outgoing() { Level::Warning } else { Level::Debug };
        let cause = refusal.map_or_else(|| error.to_string(), ToString::to_string);
        out.log(level, "TLS failed", &[("cause", &cause)]);
        out.count("tls_failures", 1);
        out.close(connection);
        self.end(now, connection, Reason::Refused, out);
    }

    /// The service's last event for the connection, if it knows of it.
    fn end(&mut self, now: Time, connection: Connection, reason: Reason, out: &mut Outbox) {
        let Some(entry) = self.sessions.all.get(&connection) else { return };
        if entry.announced || connection.is_outgoing() {
            self.tell(now, Event::Closed { connection, reason }, out);
        }
        self.sessions.write(connection, Then::Close, out.sink);
        out.close(connection);
        self.sessions.remove(connection);
    }

    fn refresh(&self, now: Time, out: &mut Outbox) {
        if let Some(Err(cause)) = self.credentials.as_ref().map(|it| it.refresh(self.clock.now())) {
            out.log(Level::Warning, "cannot refresh the collateral", &[("cause", &cause)]);
        }
        self.refresh_later(now, out);
    }

    fn refresh_later(&self, now: Time, out: &mut Outbox) {
        if self.credentials.is_some() {
            out.timer(self.refresh_timer(), now + Credentials::REFRESH_INTERVAL);
        }
    }

    fn refresh_timer(&self) -> u64 {
        Outbox::ADAPTERS_TIMERS + u64::from(self.sessions.kind.0)
    }
}

impl<S: Service> Service for Tls<S> {
    fn on(&mut self, now: Time, event: Event<'_>, out: &mut Outbox) {
        let kind = self.sessions.kind;
        self.clock.set(samovar_attest::Time(out.date().seconds()));
        match event {
            Event::Opened { connection } if connection.kind() == kind => {
                out.treat(connection, Standing::Handshake);
                if connection.is_outgoing() {
                    self.receive(now, connection, &[], out);
                } else if let Err(error) = self.sessions.accept(connection) {
                    self.refuse(now, connection, &error, out);
                }
                self.make_room(now, out);
            }
            Event::Data { connection, bytes } if connection.kind() == kind => {
                self.receive(now, connection, bytes, out);
            }
            Event::Drained { connection }
                if connection.kind() == kind && !self.sessions.is_announced(connection) => {}
            Event::Closed { connection, reason } if connection.kind() == kind => {
                // The host can cut a connection anywhere, so that is no orderly end.
                let reason = if reason == Reason::Ended { Reason::Failed } else { reason };
                self.end(now, connection, reason, out);
            }
            Event::Timer { timer } if timer == self.refresh_timer() => self.refresh(now, out),
            Event::ClockSet { .. } => {
                self.refresh(now, out);
                self.tell(now, event, out);
            }
            Event::Started => {
                out.sink().act(Action::Places { kind, most: self.most_sessions as u64 });
                self.refresh_later(now, out);
                self.tell(now, event, out);
            }
            _ => self.tell(now, event, out),
        }
    }
}
