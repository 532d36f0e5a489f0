//! What happens to a service.

use super::record::{Record, numbered};
use super::{Batch, Connection, Kind, Malformed, Ticket, Time};

numbered! {
    /// Why a connection closed.
    Reason {
        /// The other end has sent all that it will. It still gets what is sent during this event.
        Ended = 0,
        /// It could not be made, or it broke.
        Failed = 1,
        /// It was idle, or did not finish its handshake.
        TimedOut = 2,
        /// It held more memory than any other, when there was none left.
        Overloaded = 3,
        /// The service closed it.
        Dismissed = 4,
        /// The service is stopping. The other end still gets what is sent during this event.
        Stopped = 5,
        /// The other end broke the protocol, or its evidence was refused.
        Refused = 6,
    }
}

/// One thing that happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum Event<'a> {
    /// The first event.
    Started,
    /// A `listen` has its port, which matters if it asked for port 0.
    Listening { kind: Kind, port: u16 },
    /// A connection was accepted or made.
    Opened { connection: Connection },
    /// Bytes arrived, split anywhere unless an adapter makes them a line or a frame.
    Data { connection: Connection, bytes: &'a [u8] },
    /// A line is over the limit, and is being skipped.
    Oversized { connection: Connection },
    /// The operating system has taken all that was sent before a `drain`.
    Drained { connection: Connection },
    /// The last event of a connection that was opened, or that the service tried to make.
    Closed { connection: Connection, reason: Reason },
    /// The timer of this number is due.
    Timer { timer: u64 },
    /// A record for a `load`. They come in order.
    Loaded { ticket: Ticket, index: u64, record: &'a [u8] },
    /// A `load` is complete. The whole file has this many records, and none if it is absent.
    LoadEnded { ticket: Ticket, records: u64 },
    /// Every write up to this one will survive a crash.
    Durable { ticket: Ticket },
    /// The service is to stop. It gets no more data or timers; once storage has answered all that
    /// it was asked, the connections close.
    Stop,
    /// The host's clock has been set, and now shows `date`. The time of the batches stays steady.
    ClockSet { date: Time },
}

impl<'a> Event<'a> {
    /// Adds it to a batch.
    pub fn write(&self, batch: &mut Batch) {
        batch.push(self.to_record());
    }

    /// What goes before `len` bytes of [`Data`](Self::Data), for a host that reads them in place.
    pub fn data_header(connection: Connection, len: usize) -> [u8; Batch::HEADER] {
        Self::Data { connection, bytes: &[] }.to_record().header(len)
    }

    /// The events in a batch.
    pub fn read(batch: &'a [u8]) -> impl Iterator<Item = Result<Self, Malformed>> {
        Record::all(batch).map(|record| Self::from_record(record?))
    }

    fn to_record(self) -> Record<'a> {
        match self {
            Self::Started => Record::new(1, []),
            Self::Listening { kind, port } => Record::new(2, [kind.0.into(), port.into()]),
            Self::Opened { connection } => Record::new(3, [connection.0]),
            Self::Data { connection, bytes } => Record::new(4, [connection.0]).bytes(bytes),
            Self::Oversized { connection } => Record::new(5, [connection.0]),
            Self::Drained { connection } => Record::new(6, [connection.0]),
            Self::Closed { connection, reason } => Record::new(7, [connection.0, reason as u64]),
            Self::Timer { timer } => Record::new(8, [timer]),
            Self::Loaded { ticket, index, record } => {
                Record::new(9, [ticket.0, index]).bytes(record)
            }
            Self::LoadEnded { ticket, records } => Record::new(10, [ticket.0, records]),
            Self::Durable { ticket } => Record::new(11, [ticket.0]),
            Self::Stop => Record::new(12, []),
            Self::ClockSet { date } => Record::new(13, [date.0]),
        }
    }

    fn from_record(record: Record<'a>) -> Result<Self, Malformed> {
        let Record { tag, numbers: [a, b, _], bytes, .. } = record;
        let (connection, ticket) = (Connection(a), Ticket(a));
        Ok(match tag {
            1 => Self::Started,
            2 => {
                Self::Listening { kind: connection.kind(), port: b.try_into().or(Err(Malformed))? }
            }
            3 => Self::Opened { connection },
            4 => Self::Data { connection, bytes },
            5 => Self::Oversized { connection },
            6 => Self::Drained { connection },
            7 => Self::Closed { connection, reason: Reason::from_number(b)? },
            8 => Self::Timer { timer: a },
            9 => Self::Loaded { ticket, index: b, record: bytes },
            10 => Self::LoadEnded { ticket, records: b },
            11 => Self::Durable { ticket },
            12 => Self::Stop,
            13 => Self::ClockSet { date: Time(a) },
            _ => return Err(Malformed),
        })
    }
}
