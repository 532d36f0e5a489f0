//! Takes requests, logs what they change, and replies once that is durable.

use std::collections::BTreeSet;

use samovar_aggregate_protocol::{GREETING, Input, Manifest, READY, Rejection, Request, Status};
use samovar_service::{Connection, Event, Failure, Level, Outbox, Service, Time};

use crate::CLIENTS;
use crate::log::{Log, Record};
use crate::replies::Replies;
use crate::streams::Streams;

pub struct Server {
    manifest: Manifest,
    input: Input,
    /// The connections that have shown the contributors' token.
    admitted: BTreeSet<Connection>,
    streams: Streams,
    log: Log,
    replies: Replies,
}

impl Server {
    pub fn new(manifest: Manifest, input: Input) -> Self {
        let (admitted, streams, log, replies) = Default::default();
        Self { manifest, input, admitted, streams, log, replies }
    }

    fn handle(&mut self, event: Event, out: &mut Outbox) -> Result<(), Failure> {
        match event {
            Event::Started => Log::load(out),
            Event::Loaded { index, record, .. } => {
                Record::from_bytes(record).and_then(|it| self.streams.apply(&it)).map_err(|why| {
                    format!("cannot read stored record {index} ({why}); run the release that wrote it")
                })?;
            }
            // What was loaded may not have reached the disk yet. A new file also has a new
            // generation, so the host cannot mix this instance's records with another's.
            Event::LoadEnded { .. } => {
                self.log.replace(self.streams.all(), out);
                out.gauge("aggregate_streams", self.streams.all().len() as u64);
                out.listen(CLIENTS, &self.input.address);
            }
            Event::Listening { port, .. } => out.ready(&format!("{READY} {port}")),
            Event::Opened { connection } => out.send(connection, GREETING),
            Event::Data { connection, bytes } => self.on_request(connection, bytes, out)?,
            Event::Drained { connection } => self.replies.on_drained(connection),
            Event::Closed { connection, .. } => {
                self.admitted.remove(&connection);
                self.replies.forget(connection);
            }
            Event::Durable { ticket } => {
                self.log.on_durable(ticket);
                self.replies.release(ticket, out);
            }
            _ => {}
        }
        Ok(())
    }

    fn on_request(
        &mut self,
        connection: Connection,
        frame: &[u8],
        out: &mut Outbox,
    ) -> Result<(), Failure> {
        if !self.replies.may_ask(connection) {
            out.log(Level::Debug, "a client has too many unanswered requests", &[]);
            out.close(connection);
            return Ok(());
        }
        let mut reply = vec![Rejection::NONE];
        match self.answer(connection, frame, &mut reply, out) {
            Ok(Some(change)) => self.commit(&change, out)?,
            Ok(None) => {}
            Err(rejection) => reply = rejection.to_reply(),
        }
        // Reads and rejections wait too, as they may show another request's change.
        match self.log.unsettled() {
            Some(ticket) => self.replies.hold(ticket, connection, reply),
            None => out.send(connection, &reply),
        }
        Ok(())
    }

    fn answer(
        &mut self,
        connection: Connection,
        frame: &[u8],
        reply: &mut Vec<u8>,
        out: &mut Outbox,
    ) -> Result<Option<Record>, Rejection> {
        out.count("aggregate_requests", 1);
        if self.replies.is_full() {
            return Err(Status::Busy.into());
        }
        let request = Request::read(frame, &self.manifest.owner)?;
        if matches!(request, Request::List) && !self.replies.may_list(connection, out) {
            return Err(Status::Busy.into());
        }
        match (&request, self.input.contributors) {
            (Request::Admit(token), Some(wanted)) if token.fingerprint() == wanted => {
                self.admitted.insert(connection);
            }
            (Request::Admit(_), Some(_)) => return Err(Status::NotContributor.into()),
            (Request::Add { .. }, Some(_)) if !self.admitted.contains(&connection) => {
                return Err(Status::NotContributor.into());
            }
            (Request::Add { values, .. }, _) => out.count("aggregate_values", values.len() as u64),
            _ => {}
        }
        Ok(self.streams.answer(request, reply)?)
    }

    fn commit(&mut self, change: &Record, out: &mut Outbox) -> Result<(), Failure> {
        self.streams.apply(change)?;
        match self.log.is_long() {
            true => self.log.replace(self.streams.all(), out),
            false => self.log.append(change, out),
        }
        if !matches!(change, Record::Answer(..)) {
            out.gauge("aggregate_streams", self.streams.all().len() as u64);
        }
        Ok(())
    }
}

impl Service for Server {
    fn on(&mut self, _: Time, event: Event<'_>, out: &mut Outbox) {
        self.handle(event, out).unwrap_or_else(|cause| out.fail(cause));
    }
}
