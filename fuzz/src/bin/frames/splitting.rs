//! The adapters that cut a stream of bytes, against plain ways of doing the same.

use std::time::Duration;

use samovar_client::{add_frame, read_frame};
use samovar_service::{Event, Frames, Kind, Lines, Outbox, Service, Time};
use samovar_testbed::{Faults, Testbed};

const KIND: Kind = Kind(0);
const LIMIT: usize = 40;

/// Answers each message with the same and a line feed, and one that is too long with `!`.
struct Echo;

impl Service for Echo {
    fn on(&mut self, _: Time, event: Event<'_>, out: &mut Outbox) {
        match event {
            Event::Started => out.listen(KIND, "echo"),
            Event::Data { connection, bytes } => out.send(connection, &[bytes, b"\n"].concat()),
            Event::Oversized { connection } => out.send(connection, b"!\n"),
            _ => {}
        }
    }
}

pub fn check(bytes: &[u8]) {
    let bytes = &bytes[..bytes.len().min(200)];
    let (mut rest, mut frame, mut frames) = (bytes, Vec::new(), Vec::new());
    while read_frame(&mut rest, LIMIT, &mut frame).is_ok() {
        add_frame(&mut frames, |it| it.extend(frame.iter().chain(b"\n")));
    }
    assert_eq!(answers(|| Frames::new(Echo, KIND, LIMIT), bytes), frames);

    let lines = bytes.split_inclusive(|it| *it == b'\n').flat_map(|line| {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        [if line.len() > LIMIT { b"!" } else { line }, b"\n"].concat()
    });
    assert_eq!(answers(|| Lines::new(Echo, KIND, LIMIT), bytes), lines.collect::<Vec<_>>());
}

/// The bytes arrive in pieces, whose sizes depend on their number.
fn answers<S: Service + 'static>(service: fn() -> S, bytes: &[u8]) -> Vec<u8> {
    let mut bed = Testbed::new(bytes.len() as u64, Faults::UNEVEN);
    bed.add(service);
    let client = bed.connect("echo");
    bed.send(client, bytes);
    bed.close(client);
    bed.run_for(Duration::from_secs(5));
    bed.received(client)
}
