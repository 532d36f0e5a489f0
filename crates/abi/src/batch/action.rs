//! What a service asks of its host.

use std::ops::Range;

use super::record::{Record, numbered};
use super::{Batch, Connection, Kind, Malformed, Ticket, Time};

numbered! {
    /// How the host treats a connection.
    Standing {
        /// As a client, and it is closed unless its standing changes within the handshake time-out.
        Handshake = 0,
        /// As every connection starts: closed when idle, and not read while it does not read.
        Client = 1,
        /// Never timed out, and always read, so that two that write to each other cannot lock up.
        Peer = 2,
        /// As a client, but read in large pieces: for input that is cheap and gets no long replies.
        Bulk = 3,
    }
}

numbered! {
    /// How much a log entry matters.
    Level {
        /// What any stranger can cause, such as a failed handshake.
        Debug = 0,
        /// The ordinary course of things.
        Info = 1,
        /// What an operator should look at.
        Warning = 2,
        /// What stops the service, or has lost data.
        Error = 3,
    }
}

/// One request. The methods of `samovar_service::Outbox` say what each means.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "see the outbox")]
pub enum Action<'a> {
    Listen {
        kind: Kind,
        address: &'a str,
    },
    Connect {
        connection: Connection,
        address: &'a str,
    },
    Send {
        connection: Connection,
        bytes: &'a [u8],
    },
    Drain {
        connection: Connection,
    },
    Close {
        connection: Connection,
    },
    Treat {
        connection: Connection,
        standing: Standing,
    },
    /// The next trade returns at this time at the latest.
    Wake {
        at: Time,
    },
    Load {
        ticket: Ticket,
        file: &'a str,
        records: Range<u64>,
    },
    Append {
        ticket: Ticket,
        file: &'a str,
        record: &'a [u8],
    },
    /// The next `records` appends, which follow at once under this ticket, become the whole file.
    Replace {
        ticket: Ticket,
        file: &'a str,
        records: u64,
    },
    Remove {
        ticket: Ticket,
        file: &'a str,
    },
    Count {
        name: &'a str,
        by: u64,
    },
    Gauge {
        name: &'a str,
        value: u64,
    },
    /// `fields` are names and values, each ended by a zero byte.
    Log {
        level: Level,
        message: &'a str,
        fields: &'a [u8],
    },
    Phase {
        name: &'a str,
    },
    Ready {
        ready: bool,
        line: &'a str,
    },
    /// The service has only so many places for this kind, so one address must not get them all.
    Places {
        kind: Kind,
        most: u64,
    },
}

impl<'a> Action<'a> {
    /// Adds it to a batch. Sends to one connection in a row become one.
    #[inline]
    pub fn write(&self, batch: &mut Batch) {
        let record = match *self {
            Self::Listen { kind, address } => Record::new(1, [kind.0.into()]).text(address),
            Self::Connect { connection, address } => Record::new(2, [connection.0]).text(address),
            Self::Send { connection, bytes } => {
                return batch.join(Record::new(3, [connection.0]).bytes(bytes));
            }
            Self::Drain { connection } => Record::new(4, [connection.0]),
            Self::Close { connection } => Record::new(5, [connection.0]),
            Self::Treat { connection, standing } => Record::new(6, [connection.0, standing as u64]),
            Self::Wake { at } => Record::new(7, [at.0]),
            Self::Load { ticket, file, ref records } => {
                Record::new(8, [ticket.0, records.start, records.end]).text(file)
            }
            Self::Append { ticket, file, record } => {
                Record::new(9, [ticket.0]).text(file).bytes(record)
            }
            Self::Replace { ticket, file, records } => {
                Record::new(10, [ticket.0, records]).text(file)
            }
            Self::Remove { ticket, file } => Record::new(11, [ticket.0]).text(file),
            Self::Count { name, by } => Record::new(12, [by]).text(name),
            Self::Gauge { name, value } => Record::new(13, [value]).text(name),
            Self::Log { level, message, fields } => {
                Record::new(14, [level as u64]).text(message).bytes(fields)
            }
            Self::Places { kind, most } => Record::new(17, [kind.0.into(), most]),
            Self::Phase { name } => Record::new(16, []).text(name),
            Self::Ready { ready, line } => Record::new(15, [ready.into()]).text(line),
        };
        batch.push(record);
    }

    /// The actions in a batch.
    pub fn read(batch: &'a [u8]) -> impl Iterator<Item = Result<Self, Malformed>> {
        Record::all(batch).map(|record| Self::from_record(record?))
    }

    fn from_record(record: Record<'a>) -> Result<Self, Malformed> {
        let Record { tag, numbers: [a, b, c], text, bytes } = record;
        let (connection, ticket) = (Connection(a), Ticket(a));
        Ok(match tag {
            1 => Self::Listen { kind: connection.kind(), address: text },
            2 => Self::Connect { connection, address: text },
            3 => Self::Send { connection, bytes },
            4 => Self::Drain { connection },
            5 => Self::Close { connection },
            6 => Self::Treat { connection, standing: Standing::from_number(b)? },
            7 => Self::Wake { at: Time(a) },
            8 => Self::Load { ticket, file: text, records: b..c },
            9 => Self::Append { ticket, file: text, record: bytes },
            10 => Self::Replace { ticket, file: text, records: b },
            11 => Self::Remove { ticket, file: text },
            12 => Self::Count { name: text, by: a },
            13 => Self::Gauge { name: text, value: a },
            14 => Self::Log { level: Level::from_number(a)?, message: text, fields: bytes },
            15 => Self::Ready { ready: a != 0, line: text },
            16 => Self::Phase { name: text },
            17 => Self::Places { kind: connection.kind(), most: b },
            _ => return Err(Malformed),
        })
    }
}
