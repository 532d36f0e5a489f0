use super::*;

const ONE: Connection = Connection::accepted(Kind(3), 1);
const TWO: Connection = Connection::outgoing(Kind(3), 1);

fn written(actions: &[Action]) -> Batch {
    let mut batch = Batch::default();
    actions.iter().for_each(|action| action.write(&mut batch));
    batch
}

fn read(batch: &[u8]) -> Result<Vec<Action<'_>>, Malformed> {
    Action::read(batch).collect()
}

#[test]
fn every_action_comes_back_and_no_cut_batch_passes_for_whole() {
    let (ticket, file) = (Ticket(7), "log");
    let actions = [
        Action::Listen { kind: Kind(200), address: "[::1]:0" },
        Action::Connect { connection: TWO, address: "é:1" },
        Action::Send { connection: ONE, bytes: b"abc" },
        Action::Drain { connection: ONE },
        Action::Close { connection: TWO },
        Action::Treat { connection: ONE, standing: Standing::Peer },
        Action::Wake { at: Time(u64::MAX) },
        Action::Load { ticket, file, records: 2..9 },
        Action::Append { ticket, file, record: b"" },
        Action::Replace { ticket, file, records: 4 },
        Action::Remove { ticket, file },
        Action::Count { name: "lines", by: 2 },
        Action::Gauge { name: "users", value: 5 },
        Action::Log { level: Level::Warning, message: "m", fields: b"a\0b\0" },
        Action::Phase { name: "sort" },
        Action::Places { kind: Kind(2), most: 512 },
        Action::Ready { ready: true, line: "up" },
    ];
    let batch = written(&actions);
    let bytes = batch.as_bytes();
    assert_eq!(read(bytes).unwrap(), actions);
    let whole = (0..bytes.len()).filter(|&len| read(&bytes[..len]).is_ok());
    assert_eq!(whole.count(), actions.len());
}

#[test]
fn every_event_comes_back() {
    let ticket = Ticket(7);
    let events = [
        Event::Started,
        Event::Listening { kind: Kind(1), port: 65535 },
        Event::Opened { connection: ONE },
        Event::Data { connection: ONE, bytes: b"abc" },
        Event::Oversized { connection: ONE },
        Event::Drained { connection: TWO },
        Event::Closed { connection: TWO, reason: Reason::Refused },
        Event::Timer { timer: 4 },
        Event::Loaded { ticket, index: 3, record: b"r" },
        Event::LoadEnded { ticket, records: 4 },
        Event::Durable { ticket },
        Event::Stop,
        Event::ClockSet { date: Time(9) },
    ];
    let mut batch = Batch::default();
    events.iter().for_each(|event| event.write(&mut batch));
    assert_eq!(Event::read(batch.as_bytes()).collect::<Result<Vec<_>, _>>().unwrap(), events);
}

#[test]
fn sends_in_a_row_join_only_on_one_connection() {
    let send = |connection, bytes| Action::Send { connection, bytes };
    let batch = written(&[send(ONE, b"a"), send(ONE, b"bc"), send(TWO, b"d"), send(ONE, b"e")]);
    let joined = [send(ONE, b"abc"), send(TWO, b"d"), send(ONE, b"e")];
    assert_eq!(read(batch.as_bytes()).unwrap(), joined);
}

#[test]
fn the_layout_is_the_one_that_deployed_images_speak() {
    let batch = written(&[Action::Append { ticket: Ticket(0x0102), file: "f", record: b"xy" }]);
    let expected = [&[9, 1, 2, 0, 0, 0, 2, 1][..], &[0; 22], b"fxy"].concat();
    assert_eq!(batch.as_bytes(), expected);
}
