//! The leaky control: a server that saves bandwidth by packing runs of zeros, before it encrypts.

use samovar_service::{Action, Connection, Event, Kind, Outbox, Service, Sink, Time};

pub struct Compressor {
    pub inner: Box<dyn Service>,
    pub links: Kind,
}

impl Service for Compressor {
    fn on(&mut self, now: Time, event: Event<'_>, out: &mut Outbox) {
        let (mut sink, mut unpacked) = (Packer(self.links, out.sink()), Vec::new());
        let event = match event {
            Event::Data { connection, bytes } if connection.kind() == self.links => {
                let mut bytes = bytes.iter();
                while let Some(&byte) = bytes.next() {
                    let count = if byte == 0 { *bytes.next().unwrap() } else { 1 };
                    unpacked.extend(std::iter::repeat_n(byte, count.into()));
                }
                Event::Data { connection, bytes: &unpacked }
            }
            other => other,
        };
        self.inner.on(now, event, &mut Outbox::new(&mut sink));
    }
}

struct Packer<'a>(Kind, &'a mut dyn Sink);

impl Sink for Packer<'_> {
    fn act(&mut self, action: Action<'_>) {
        match action {
            Action::Send { connection, bytes } if connection.kind() == self.0 => {
                let runs = bytes.chunk_by(|a, b| a | b == 0).flat_map(|run| run.chunks(255));
                let pack = |run: &[u8]| match run[0] {
                    0 => vec![0, run.len().try_into().unwrap()],
                    byte => vec![byte],
                };
                let bytes: Vec<_> = runs.flat_map(pack).collect();
                self.1.act(Action::Send { connection, bytes: &bytes });
            }
            other => self.1.act(other),
        }
    }

    fn fresh(&mut self) -> u64 {
        self.1.fresh()
    }

    fn is_open(&self, connection: Connection) -> bool {
        self.1.is_open(connection)
    }

    fn date(&self) -> Time {
        self.1.date()
    }

    fn set_timer(&mut self, timer: u64, at: Option<Time>) {
        self.1.set_timer(timer, at);
    }

    fn fail(&mut self, cause: String) {
        self.1.fail(cause);
    }
}
