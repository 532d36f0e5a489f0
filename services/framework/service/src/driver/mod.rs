//! Runs a service on batches, and keeps a hostile host from showing it events out of order.

mod collector;
mod requests;
mod timers;

use samovar_abi::batch::Malformed;

use crate::{Action, Connection, Event, Failure, Outbox, Reason, Service, Sink, Time};
use collector::{Collector, Ledger, Phase};

/// One thread's service, between batches. It does no I/O either, so tests drive it as a host does.
pub struct Driver<S> {
    service: S,
    ledger: Ledger,
    now: Time,
    started: bool,
    stopping: bool,
    last_accepted: Connection,
}

/// Takes a batch of actions that has grown too large to wait for the next trade.
type Push<'a> = &'a mut dyn FnMut(&[u8]);

impl<S: Service> Driver<S> {
    /// A driver whose first [`actions`](Self::actions) ask only for the time.
    pub fn new(service: S) -> Self {
        let mut ledger = Ledger::default();
        Action::Wake { at: Time(0) }.write(&mut ledger.batch);
        let last_accepted = Connection(0);
        Self { service, ledger, now: Time(0), started: false, stopping: false, last_accepted }
    }

    /// The request of the next trade.
    pub fn actions(&self) -> &[u8] {
        self.ledger.batch.as_bytes()
    }

    /// Whether it has stopped, and only its last actions remain to be pushed.
    pub fn is_done(&self) -> bool {
        self.stopping && self.ledger.requests.is_empty()
    }

    /// The service.
    pub fn service(&mut self) -> &mut S {
        &mut self.service
    }

    /// Handles the reply of a trade. After an error, only its last actions may be used.
    pub fn handle(&mut self, reply: &[u8], push: Push) -> Result<(), Failure> {
        self.ledger.batch.clear();
        let (time, events) = reply.split_first_chunk().ok_or(Malformed)?;
        let now = self.now.max(Time(u64::from_le_bytes(*time)));
        (self.ledger.date, self.now) = (self.ledger.date + (now - self.now), now);
        self.ledger.timers.collect(self.now);
        if !std::mem::replace(&mut self.started, true) {
            self.deliver(Event::Started, push)?;
        }
        for event in Event::read(events) {
            self.admit(event?, push)?;
        }
        while let Some(timer) = self.ledger.timers.next_collected().filter(|_| !self.stopping) {
            self.deliver(Event::Timer { timer }, push)?;
        }
        while self.is_done()
            && let Some((&connection, _)) = self.ledger.connections.first_key_value()
        {
            self.close(connection, Reason::Stopped, push)?;
        }
        self.ledger.end_batch(!self.stopping);
        Ok(())
    }

    fn admit(&mut self, event: Event, push: Push) -> Result<(), Failure> {
        let phase = |connection| self.ledger.connections.get(&connection).copied();
        let wanted = match event {
            // These may have crossed a close of ours.
            Event::Data { connection, bytes } => {
                phase(connection) == Some(Phase::Open) && !bytes.is_empty() && !self.stopping
            }
            Event::Drained { connection } => phase(connection) == Some(Phase::Open),
            Event::Closed { connection, .. } if phase(connection).is_none() => false,
            Event::Closed { connection, reason } => return self.close(connection, reason, push),
            // One of any other kind would pass by the adapters.
            Event::Opened { connection }
                if connection.is_outgoing()
                    || self.ledger.listening.contains(&connection.kind()) =>
            {
                let is_new = !connection.is_outgoing() && connection > self.last_accepted;
                let opens = is_new || phase(connection) == Some(Phase::Connecting);
                if is_new {
                    self.last_accepted = connection;
                }
                if opens {
                    self.ledger.connections.insert(connection, Phase::Open);
                }
                opens
            }
            Event::Listening { kind, .. } if self.ledger.listening.contains(&kind) => true,
            Event::ClockSet { date } => {
                self.ledger.date = date;
                true
            }
            Event::Stop => !std::mem::replace(&mut self.stopping, true),
            Event::Loaded { .. } | Event::LoadEnded { .. } | Event::Durable { .. }
                if self.ledger.requests.is_answered_by(event) =>
            {
                true
            }
            _ => return Err("the host sent an event out of turn, and is not to be trusted".into()),
        };
        if wanted { self.deliver(event, push) } else { Ok(()) }
    }

    /// The host keeps a connection until it is told, so that the last replies can leave.
    fn close(&mut self, connection: Connection, reason: Reason, push: Push) -> Result<(), Failure> {
        self.tell(Event::Closed { connection, reason }, push);
        Collector { ledger: &mut self.ledger, push }.act(Action::Close { connection });
        self.ledger.dismissed.retain(|it| *it != connection);
        self.settle(push)
    }

    fn deliver(&mut self, event: Event, push: Push) -> Result<(), Failure> {
        self.tell(event, push);
        self.settle(push)
    }

    fn settle(&mut self, push: Push) -> Result<(), Failure> {
        while self.ledger.failure.is_none()
            && let Some(connection) = self.ledger.dismissed.pop_front()
        {
            self.tell(Event::Closed { connection, reason: Reason::Dismissed }, push);
        }
        self.ledger.failure.clone().map_or(Ok(()), |cause| Err(cause.into()))
    }

    fn tell(&mut self, event: Event, push: Push) {
        let mut collector = Collector { ledger: &mut self.ledger, push };
        self.service.on(self.now, event, &mut Outbox::new(&mut collector));
    }
}
