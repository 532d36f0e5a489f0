//! The file of the streams. It holds parameters and noisy answers, and nothing else.

use samovar_aggregate_mechanism::Answer;
use samovar_aggregate_protocol::{Id, Invalid, Part, Stream};
use samovar_service::{Outbox, Ticket};

const FILE: &str = "streams";
const FORMAT: u8 = 1;

/// After this many changes the file is replaced by one record for each stream.
const MOST_CHANGES: usize = 4096;

/// One change.
pub enum Record {
    /// A stream is new, or is now like this.
    Stream(Stream),
    Answer(Id, Answer),
    Removed(Id),
}

impl Record {
    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![FORMAT];
        match self {
            Self::Stream(stream) => (0_u8, stream.clone()).write(&mut bytes),
            Self::Answer(id, answer) => (1_u8, (*id, *answer)).write(&mut bytes),
            Self::Removed(id) => (2_u8, *id).write(&mut bytes),
        }
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Invalid> {
        match bytes {
            [FORMAT, 0, rest @ ..] => Part::read_whole(rest).map(Self::Stream),
            [FORMAT, 1, rest @ ..] => Part::read_whole(rest).map(|(id, it)| Self::Answer(id, it)),
            [FORMAT, 2, rest @ ..] => Part::read_whole(rest).map(Self::Removed),
            _ => Err(Invalid(format!("it does not have format {FORMAT}"))),
        }
    }
}

#[derive(Default)]
pub struct Log {
    changes: usize,
    /// The latest write, until it is durable.
    unsettled: Option<Ticket>,
}

impl Log {
    pub fn load(out: &mut Outbox) {
        out.load(FILE, 0..u64::MAX);
    }

    pub fn append(&mut self, record: &Record, out: &mut Outbox) {
        self.unsettled = Some(out.append(FILE, &record.to_bytes()));
        self.changes += 1;
    }

    pub fn is_long(&self) -> bool {
        self.changes >= MOST_CHANGES
    }

    pub fn replace(&mut self, streams: impl ExactSizeIterator<Item = Stream>, out: &mut Outbox) {
        self.unsettled = Some(out.replace(FILE, streams.map(|it| Record::Stream(it).to_bytes())));
        self.changes = 0;
    }

    /// Counts a write to another file among those that replies wait for.
    pub fn await_too(&mut self, ticket: Option<Ticket>) {
        self.unsettled = self.unsettled.max(ticket);
    }

    pub fn on_durable(&mut self, ticket: Ticket) {
        self.unsettled.take_if(|latest| *latest <= ticket);
    }

    /// What must be durable before anything of the present state is shown.
    pub fn unsettled(&self) -> Option<Ticket> {
        self.unsettled
    }
}
