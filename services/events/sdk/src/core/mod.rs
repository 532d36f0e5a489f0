//! One instance of a module, with its connections. It does no I/O.

mod commands;

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use samovar_events_protocol::manage::{Phase, Probe};
use samovar_events_protocol::{Cipher, End, Endpoint, Header, Key, Keys, Names, Role, Wire};
use zeroize::Zeroizing;

use crate::module::{check_length, sender};
use crate::{Application, Outputs};
use commands::Session;

/// The services that a kind of node gives its modules.
pub trait Platform: Wire {
    /// Starts or stops recording the times at which events pass, and returns those recorded so far.
    fn probe(&mut self, _on: bool) -> Vec<Probe> {
        Vec::new()
    }
}

/// One running instance of a module, with its connections. It does no I/O.
///
/// Times are nanoseconds as the host reports them, and no guarantee rests on them.
pub struct Core<A: ?Sized> {
    application: Box<A>,
    names: Names,
    phase: Phase,
    session: Option<Session>,
    connections: BTreeMap<u16, Connection>,
    periodic: Vec<Endpoint>,
    failure: Option<String>,
    keeping: Option<Key>,
}

struct Connection {
    endpoint: Endpoint,
    cipher: Cipher,
    keys: Keys,
    mark: u64,
    end: End,
    /// The most bytes that the other end takes in an event.
    longest: usize,
    /// The events that were left out for being longer.
    too_long: u64,
}

impl Connection {
    /// An event that the other end can never take would hold up all that follow it.
    fn push(&mut self, event: &[u8]) {
        if event.len() > self.longest { self.too_long += 1 } else { self.end.push(event) }
    }
}

impl<A: Application + ?Sized> Core<A> {
    /// Creates an instance of `application`. It does nothing until it is given keys.
    pub fn new(application: Box<A>) -> Self {
        Self {
            names: application.names(),
            application,
            phase: Phase::Running,
            session: None,
            connections: BTreeMap::new(),
            periodic: Vec::new(),
            failure: None,
            keeping: None,
        }
    }

    /// Returns the phase of its life that the instance is in.
    pub fn phase(&self) -> Phase {
        self.phase
    }

    /// Returns why the instance cannot go on, if the module has broken a rule.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    fn is_running(&self) -> bool {
        matches!(self.phase, Phase::Running | Phase::Started) && self.failure.is_none()
    }

    /// Returns whether the instance is running and has room for the events that it might send.
    pub fn is_ready(&self) -> bool {
        self.is_running() && !self.connections.values().any(|it| it.end.is_full())
    }

    /// Takes a sealed frame, and returns whether it was authentic.
    pub fn receive(&mut self, now: u64, frame: &[u8], wire: &mut dyn Wire) -> bool {
        let header = Header::of(frame).filter(|_| self.is_running());
        let mut take = |header: Header| {
            self.connections.get_mut(&header.connection)?.end.receive(now, header, frame, wire)
        };
        header.and_then(&mut take).is_some()
    }

    /// Makes a periodic call of the entry with this number. The call is dropped unless the deployer
    /// allows it.
    pub fn tick(&mut self, entry: u16) {
        let entry = Endpoint::numbered(Role::Entry, entry).filter(|it| self.periodic.contains(it));
        if let Some(entry) = entry.filter(|_| self.is_ready()) {
            self.run(entry, &[]);
        }
    }

    /// Calls `work` with the module. `work` gets outputs to send on only while the instance [is
    /// ready](Self::is_ready).
    pub fn with<T>(&mut self, work: impl FnOnce(&mut A, Option<&mut Outputs>) -> T) -> T {
        let mut outputs = Outputs::default();
        let ready = self.is_ready().then_some(&mut outputs);
        let result = work(&mut self.application, ready);
        self.send(outputs);
        result
    }

    /// Delivers the events that have arrived and sends the frames that are due. It returns the time
    /// at which to call it again, if there is one.
    pub fn poll(&mut self, now: u64, wire: &mut dyn Wire) -> Option<u64> {
        match self.phase {
            Phase::Frozen(until) if until > now => return Some(until),
            Phase::Frozen(_) => self.phase = Phase::Running,
            _ => {}
        }
        while self.deliver_one_each(now) {}
        let connections = self.is_running().then(|| self.connections.values_mut())?;
        connections.filter_map(|it| it.end.poll(now, wire)).min()
    }

    /// Connections take turns. Responses come in even when it is full, as that frees their sender.
    fn deliver_one_each(&mut self, now: u64) -> bool {
        let (mut next, mut has_delivered) = (Some(0), false);
        while let Some(first) = next.filter(|_| self.is_running()) {
            let is_ready = self.is_ready();
            let Some((&number, connection)) = self.connections.range_mut(first..).next() else {
                break;
            };
            next = number.checked_add(1);
            let endpoint = connection.endpoint;
            if (is_ready || endpoint.role == Role::Request)
                && let Some(event) = connection.end.deliver(now)
            {
                let response = self.run(endpoint, &event);
                if endpoint.role == Role::Handler {
                    self.respond(number, &response);
                }
                has_delivered = true;
            }
        }
        has_delivered
    }

    fn respond(&mut self, number: u16, response: &[u8]) {
        match (check_length("a handler", response), self.connections.get_mut(&number)) {
            (Ok(()), Some(connection)) => connection.end.push(response),
            (checked, _) => self.failure = checked.err(),
        }
    }

    fn run(&mut self, endpoint: Endpoint, bytes: &[u8]) -> Zeroizing<Vec<u8>> {
        let mut outputs = Outputs::default();
        let result = self.application.run(endpoint, bytes, &mut outputs);
        self.send(outputs);
        result.into()
    }

    fn send(&mut self, outputs: Outputs) {
        for (name, event) in outputs.0 {
            match sender(&self.names, name, &event) {
                Ok(endpoint) => (self.connections.values_mut())
                    .filter(|it| it.endpoint == endpoint)
                    .for_each(|it| it.push(&event)),
                Err(failure) => self.failure = Some(failure),
            }
        }
    }
}
