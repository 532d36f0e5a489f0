//! The relay's side.

use std::collections::BTreeSet;
use std::time::Duration;

use super::TRUNK;
use super::backlog::Backlog;
use super::lobby::Lobby;
use super::note::{LONGEST, Note};
use crate::{
    Action, Connection, Event, Frames, Kind, Level, Outbox, Reason, Service, Standing, Time,
};

const TICK: Duration = Duration::from_millis(500);
/// A server is silent while it computes, so it gets two minutes.
const SILENT_TICKS: u32 = 240;

/// The subject of the heartbeat that shows when the server has caught up with the lobby.
const LOBBY: Connection = Connection(0);

/// A port at which a relay takes clients.
type Port = (Kind, String, Option<u64>);

/// Carries clients to one server. It keeps nothing that outlasts their connections.
pub struct Relay {
    server: String,
    ports: Vec<Port>,
    trunk: Option<Connection>,
    silent_ticks: u32,
    /// The calls that have failed since the server last answered.
    failures: u64,
    backlog: Backlog,
    lobby: Lobby,
    clients: BTreeSet<Connection>,
}

impl Relay {
    /// Makes a relay for the server whose [`Relayed`](super::Relayed) listens at `server`. Each of
    /// `ports` is a kind of the server's, where to listen for it, and the server's places for that
    /// kind if they are few. Those are ports with handshakes, which take turns.
    pub fn service(server: &str, ports: Vec<(Kind, String, Option<u64>)>) -> impl Service + use<> {
        let (backlog, lobby, clients) = Default::default();
        let relay = Self {
            server: server.into(),
            ports,
            trunk: None,
            silent_ticks: 0,
            failures: 0,
            backlog,
            lobby,
            clients,
        };
        Frames::new(relay, TRUNK, LONGEST).only_splitting()
    }

    fn tick(&mut self, now: Time, out: &mut Outbox) {
        out.timer(0, now + TICK);
        self.silent_ticks += 1;
        match self.trunk {
            None => (self.trunk, self.silent_ticks) = (Some(out.connect(TRUNK, &self.server)), 0),
            Some(trunk) if self.silent_ticks > SILENT_TICKS => out.close(trunk),
            Some(trunk) => Note::Heartbeat.send(trunk, trunk, out),
        }
    }

    fn on_trunk(&mut self, trunk: Connection, event: Event, out: &mut Outbox) {
        match event {
            Event::Opened { .. } => {
                out.treat(trunk, Standing::Peer);
                Note::Heartbeat.send(trunk, trunk, out);
            }
            Event::Data { bytes, .. } => {
                (self.silent_ticks, self.failures) = (0, 0);
                match Note::read(bytes) {
                    Some((LOBBY, Note::Heartbeat)) => {
                        self.lobby.reopen();
                        self.hear_callers(trunk, out);
                    }
                    Some((_, Note::Heartbeat)) => {
                        out.ready(&format!("relaying to {}", self.server))
                    }
                    Some((client, _)) if !self.clients.contains(&client) => {}
                    Some((client, Note::Data(bytes))) => out.send(client, bytes),
                    Some((client, Note::Close)) => out.close(client),
                    Some((client, Note::Drain)) => out.drain(client),
                    Some((client, Note::Treat(standing))) => {
                        out.treat(client, standing);
                        if standing != Standing::Handshake {
                            let held = self.lobby.leave(client);
                            self.forward(trunk, client, &held, out);
                        }
                    }
                    _ => out.close(trunk),
                }
            }
            Event::Drained { .. } => self.backlog = Backlog::default(),
            Event::Closed { reason: Reason::Stopped, .. } => {}
            _ => {
                // Once at the start and after each loss, and then once a minute.
                if self.failures.is_multiple_of(120) {
                    let message =
                        "cannot reach the server; check that it runs with --relays-at this address";
                    out.log(Level::Warning, message, &[("address", &self.server)]);
                }
                out.unready();
                (self.trunk, self.backlog, self.lobby) = Default::default();
                self.failures += 1;
                std::mem::take(&mut self.clients).into_iter().for_each(|it| out.close(it));
            }
        }
    }

    fn on_client(&mut self, client: Connection, event: Event, out: &mut Outbox) {
        let Some(trunk) = self.trunk.filter(|it| out.is_open(*it)) else {
            return out.close(client);
        };
        match event {
            Event::Opened { .. } if self.backlog.is_full() => evict(client, out),
            Event::Opened { .. } => {
                self.clients.insert(client);
                if self
                    .ports
                    .iter()
                    .any(|(kind, _, places)| *kind == client.kind() && places.is_some())
                {
                    self.lobby.enter(client);
                }
                Note::Open.send(trunk, client, out);
            }
            Event::Data { bytes, .. } => match self.lobby.hold(client, bytes) {
                None => self.forward(trunk, client, bytes, out),
                Some(true) => self.hear_callers(trunk, out),
                Some(false) => evict(client, out),
            },
            Event::Drained { .. } => Note::Drain.send(trunk, client, out),
            _ if self.clients.remove(&client) => {
                self.lobby.leave(client);
                Note::Close.send(trunk, client, out);
            }
            _ => {}
        }
    }

    fn hear_callers(&mut self, trunk: Connection, out: &mut Outbox) {
        while let Some((caller, bytes)) = self.lobby.next() {
            self.forward(trunk, caller, &bytes, out);
            if self.lobby.is_shut() {
                Note::Heartbeat.send(trunk, LOBBY, out);
            }
        }
    }

    fn forward(&mut self, trunk: Connection, client: Connection, bytes: &[u8], out: &mut Outbox) {
        let before = self.backlog.all;
        if !self.backlog.admits(client, self.clients.len(), bytes.len()) {
            return evict(client, out);
        }
        Note::Data(bytes).send(trunk, client, out);
        // Asking each time would cost a write for each client.
        if self.backlog.all / LONGEST > before / LONGEST {
            out.drain(trunk);
        }
    }
}

fn evict(client: Connection, out: &mut Outbox) {
    out.count("evictions", 1);
    out.close(client);
}

impl Service for Relay {
    fn on(&mut self, now: Time, event: Event<'_>, out: &mut Outbox) {
        match event {
            Event::Started => {
                for (kind, address, places) in &self.ports {
                    out.listen(*kind, address);
                    places.inspect(|&most| out.sink().act(Action::Places { kind: *kind, most }));
                }
                self.tick(now, out);
            }
            Event::Timer { .. } => self.tick(now, out),
            Event::Opened { connection }
            | Event::Data { connection, .. }
            | Event::Drained { connection }
            | Event::Closed { connection, .. } => match connection.kind() {
                TRUNK => self.on_trunk(connection, event, out),
                _ => self.on_client(connection, event, out),
            },
            _ => {}
        }
    }
}
