//! What a service may ask for.

use std::fmt::{Display, Write};
use std::ops::Range;

use crate::{Action, Connection, Kind, Level, Standing, Ticket, Time};

/// Where actions go. An adapter implements [`act`](Self::act), and passes the rest to its own.
pub trait Sink {
    /// Takes one action.
    fn act(&mut self, action: Action<'_>);
    /// A number above all that it gave before.
    fn fresh(&mut self) -> u64;
    /// See [`Outbox::is_open`].
    fn is_open(&self, connection: Connection) -> bool;
    /// See [`Outbox::date`].
    fn date(&self) -> Time;
    /// See [`Outbox::timer`] and [`Outbox::cancel`].
    fn set_timer(&mut self, timer: u64, at: Option<Time>);
    /// See [`Outbox::fail`].
    fn fail(&mut self, cause: String);
}

/// Collects a service's requests, in order. The host learns all of them, so a service that must
/// hide something makes the same requests whatever it is.
pub struct Outbox<'a> {
    pub(crate) sink: &'a mut dyn Sink,
}

impl<'a> Outbox<'a> {
    /// Timers from this number up belong to adapters.
    pub const ADAPTERS_TIMERS: u64 = 1 << 63;

    /// For an adapter, which gives its service an outbox of its own.
    pub fn new(sink: &'a mut dyn Sink) -> Self {
        Self { sink }
    }

    /// The sink behind it, for an adapter.
    pub fn sink(&mut self) -> &mut dyn Sink {
        self.sink
    }

    /// Accepts connections at `HOST:PORT`. Threads that listen for one kind share its connections.
    /// If the address cannot be had, the host stops the service and says why.
    pub fn listen(&mut self, kind: Kind, address: &str) {
        self.sink.act(Action::Listen { kind, address });
    }

    /// Makes a connection to `HOST:PORT`. `Opened` or `Closed` follows.
    pub fn connect(&mut self, kind: Kind, address: &str) -> Connection {
        let connection = Connection::outgoing(kind, self.sink.fresh());
        self.sink.act(Action::Connect { connection, address });
        connection
    }

    /// Sends bytes, if the connection [is open](Self::is_open). The host queues what the other end
    /// has not read, up to a limit; pace a long transfer with [`drain`](Self::drain).
    pub fn send(&mut self, connection: Connection, bytes: &[u8]) {
        self.sink.act(Action::Send { connection, bytes });
    }

    /// Asks for one `Drained`, once the host's queue for the connection is empty.
    pub fn drain(&mut self, connection: Connection) {
        self.sink.act(Action::Drain { connection });
    }

    /// Closes a connection after what was sent. Its next and last event is `Closed`.
    pub fn close(&mut self, connection: Connection) {
        self.sink.act(Action::Close { connection });
    }

    /// Whether it has been opened, and not closed by either end.
    pub fn is_open(&self, connection: Connection) -> bool {
        self.sink.is_open(connection)
    }

    /// What the host's clock shows, for certificates and collateral. Unlike the time of a batch, it
    /// follows a correction in either direction.
    pub fn date(&self) -> Time {
        self.sink.date()
    }

    /// Changes how the host treats a connection.
    pub fn treat(&mut self, connection: Connection, standing: Standing) {
        self.sink.act(Action::Treat { connection, standing });
    }

    /// Sets or moves the timer of that number. One that is already due fires in the next batch,
    /// so the time between the two says how long this batch took.
    pub fn timer(&mut self, timer: u64, at: Time) {
        self.sink.set_timer(timer, Some(at));
    }

    /// Stops a timer, if it is set.
    pub fn cancel(&mut self, timer: u64) {
        self.sink.set_timer(timer, None);
    }

    /// Reads those of a file's records that exist, as earlier writes left them. A file's name is
    /// ASCII letters, digits, `-` and `_`, and only one thread may use it.
    pub fn load(&mut self, file: &str, records: Range<u64>) -> Ticket {
        let ticket = self.ticket();
        self.sink.act(Action::Load { ticket, file, records });
        ticket
    }

    /// Adds a record of at most [`LARGEST_RECORD`](crate::LARGEST_RECORD) bytes, whole or not at
    /// all. Until it is `Durable`, a crash may lose it, and then the file's later ones too.
    pub fn append(&mut self, file: &str, record: &[u8]) -> Ticket {
        let ticket = self.ticket();
        self.sink.act(Action::Append { ticket, file, record });
        ticket
    }

    /// Makes these records the whole file, all at once or not at all, and only after all earlier
    /// writes are durable.
    pub fn replace(
        &mut self,
        file: &str,
        records: impl IntoIterator<Item: AsRef<[u8]>, IntoIter: ExactSizeIterator>,
    ) -> Ticket {
        let (ticket, records) = (self.ticket(), records.into_iter());
        self.sink.act(Action::Replace { ticket, file, records: records.len() as u64 });
        for record in records {
            self.sink.act(Action::Append { ticket, file, record: record.as_ref() });
        }
        ticket
    }

    /// Deletes a file, if it exists, and only after all earlier writes are durable.
    pub fn remove(&mut self, file: &str) -> Ticket {
        let ticket = self.ticket();
        self.sink.act(Action::Remove { ticket, file });
        ticket
    }

    /// Adds to the Prometheus counter `samovar_NAME_total`. Names are constants and there are no
    /// labels, so only the number can give anything away: count nothing secret.
    pub fn count(&mut self, name: &'static str, by: u64) {
        self.sink.act(Action::Count { name, by });
    }

    /// Sets this thread's share of the gauge `samovar_NAME`.
    pub fn gauge(&mut self, name: &'static str, value: u64) {
        self.sink.act(Action::Gauge { name, value });
    }

    /// Has the host count this thread's processor time, from now until the next phase, in
    /// `samovar_phase_NAME_seconds_total`. It costs an exit.
    pub fn phase(&mut self, name: &'static str) {
        self.sink.act(Action::Phase { name });
    }

    /// Writes an entry to the host's log.
    pub fn log(&mut self, level: Level, message: &'static str, fields: &[(&str, &dyn Display)]) {
        let mut joined = String::new();
        for (name, value) in fields {
            let _ = write!(joined, "{name}\0{}\0", value.to_string().replace('\0', " "));
        }
        self.sink.act(Action::Log { level, message, fields: joined.as_bytes() });
    }

    /// Passes the health check once all threads have said so. The first time, the host prints
    /// `line` to standard output, unless it is empty, and gives the ready signal if it was asked for one.
    pub fn ready(&mut self, line: &str) {
        self.sink.act(Action::Ready { ready: true, line });
    }

    /// Fails the health check, until the next [`ready`](Self::ready).
    pub fn unready(&mut self) {
        self.sink.act(Action::Ready { ready: false, line: "" });
    }

    /// Ends the whole service with this message. Nothing that is asked after it is done.
    pub fn fail(&mut self, cause: impl Display) {
        self.sink.fail(cause.to_string());
    }

    fn ticket(&mut self) -> Ticket {
        Ticket(self.sink.fresh())
    }
}
