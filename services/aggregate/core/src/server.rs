//! Takes requests, logs what they change, and replies once that is durable.

use std::collections::BTreeSet;
use std::time::Duration;

use samovar_aggregate_protocol::{
    GREETING, Input, Manifest, READY, Rejection, Request, SeriesRequest, Status,
};
use samovar_service::{Connection, Event, Failure, Level, Outbox, Service, Ticket, Time};

use crate::CLIENTS;
use crate::log::{Log, Record};
use crate::replies::Replies;
use crate::series::{self, Shelf};
use crate::streams::Streams;

pub struct Server {
    manifest: Manifest,
    input: Input,
    /// The connections that have shown the contributors' token.
    admitted: BTreeSet<Connection>,
    streams: Streams,
    shelf: Shelf,
    /// The load of the series, which follows that of the streams.
    series_load: Option<Ticket>,
    is_loaded: bool,
    log: Log,
    replies: Replies,
}

impl Server {
    pub fn new(manifest: Manifest, input: Input) -> Self {
        let (admitted, streams, shelf, log, replies) = Default::default();
        Self {
            manifest,
            input,
            admitted,
            streams,
            shelf,
            series_load: None,
            is_loaded: false,
            log,
            replies,
        }
    }

    fn handle(&mut self, now: Time, event: Event, out: &mut Outbox) -> Result<(), Failure> {
        match event {
            Event::Started => Log::load(out),
            Event::Loaded { index, record, .. } => {
                let applied = match self.series_load {
                    Some(_) => self.shelf.load(record),
                    None => Record::from_bytes(record).and_then(|it| self.streams.apply(&it)),
                };
                applied.map_err(|why| {
                    format!(
                        "cannot read stored record {index} ({why}); run the release that wrote it"
                    )
                })?;
            }
            Event::LoadEnded { .. } if self.series_load.is_none() => {
                self.series_load = Some(out.load(series::FILE, 0..u64::MAX))
            }
            // What was loaded may not have reached the disk yet. A new file also has a new
            // generation, so the host cannot mix this instance's records with another's.
            Event::LoadEnded { .. } => {
                self.log.replace(self.streams.all(), out);
                out.gauge("aggregate_streams", self.streams.all().len() as u64);
                self.shelf.start(out);
                self.tend_series(now, out);
                self.is_loaded = true;
                out.listen(CLIENTS, &self.input.address);
            }
            Event::Listening { port, .. } => out.ready(&format!("{READY} {port}")),
            Event::Opened { connection } => out.send(connection, GREETING),
            Event::Data { connection, bytes } => self.on_request(now, connection, bytes, out)?,
            Event::Timer { .. } | Event::ClockSet { .. } if self.is_loaded => {
                self.tend_series(now, out)
            }
            Event::Stop => self.shelf.stop(out),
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

    /// Every period begins with a minute.
    fn tend_series(&mut self, now: Time, out: &mut Outbox) {
        self.shelf.advance(out.date(), out);
        self.log.await_too(self.shelf.written.take());
        if self.shelf.is_running() {
            out.timer(0, now + Duration::from_secs(60 - out.date().seconds() % 60));
        }
    }

    fn on_request(
        &mut self,
        now: Time,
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
        self.tend_series(now, out);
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
        let is_long =
            matches!(request, Request::List | Request::Series(SeriesRequest::History { .. }));
        if is_long && !self.replies.may_list(connection, out) {
            return Err(Status::Busy.into());
        }
        match (&request, self.input.contributors) {
            (Request::Admit(token), Some(wanted)) if token.fingerprint() == wanted => {
                self.admitted.insert(connection);
            }
            (Request::Admit(_), Some(_)) => return Err(Status::NotContributor.into()),
            (Request::Add { .. } | Request::Series(SeriesRequest::Add { .. }), Some(_))
                if !self.admitted.contains(&connection) =>
            {
                return Err(Status::NotContributor.into());
            }
            (Request::Add { values, .. }, _) => out.count("aggregate_values", values.len() as u64),
            (Request::Create { name, .. }, _) if self.shelf.named(name).is_some() => {
                return Err(Status::Exists.into());
            }
            (Request::Series(SeriesRequest::Create { name, .. }), _) if self.streams.has(name) => {
                return Err(Status::Exists.into());
            }
            _ => {}
        }
        Ok(match request {
            Request::Series(request) => self.shelf.answer(request, reply, out).map(|()| None)?,
            request => self.streams.answer(request, reply)?,
        })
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
    fn on(&mut self, now: Time, event: Event<'_>, out: &mut Outbox) {
        self.handle(now, event, out).unwrap_or_else(|cause| out.fail(cause));
    }
}
