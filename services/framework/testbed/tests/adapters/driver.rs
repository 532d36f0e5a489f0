use std::time::Duration;

use samovar_service::{Connection, Event, Kind, Reason, Ticket};
use samovar_testbed::{Faults, Node, Testbed};

use crate::{A_WHILE, ADDRESS, KIND, Shared, brackets, service};

fn recorder(bed: &mut Testbed) -> (Node, Shared<Vec<String>>) {
    let seen = Shared::<Vec<String>>::default();
    let shared = seen.clone();
    let node = bed.add(move || {
        let seen = shared.clone();
        service(move |now, event, out| {
            seen.borrow_mut().push(format!("{event:?}").split(' ').next().unwrap().into());
            match event {
                Event::Started => out.listen(KIND, ADDRESS),
                Event::Data { connection, bytes: b"close" } => out.close(connection),
                Event::Data { bytes: b"load", .. } => _ = out.load("file", 0..2),
                Event::Data { bytes: b"timers", .. } => {
                    (0..3).for_each(|timer| out.timer(timer, now + Duration::from_secs(1)));
                }
                Event::Timer { .. } => (0..3).for_each(|timer| out.cancel(timer)),
                Event::Stop => _ = out.append("file", b"last"),
                Event::Closed { connection, reason: Reason::Stopped } => {
                    out.send(connection, b"bye")
                }
                _ => {}
            }
        })
    });
    bed.run_for(A_WHILE);
    seen.take();
    (node, seen)
}

const FIRST: Connection = Connection::accepted(KIND, 1);

#[test]
fn a_connection_opens_once_closes_once_and_has_its_data_between() {
    let mut bed = Testbed::new(0, Faults::NONE);
    let (node, seen) = recorder(&mut bed);
    let (opened, data) =
        (Event::Opened { connection: FIRST }, |bytes| Event::Data { connection: FIRST, bytes });
    let closed = Event::Closed { connection: FIRST, reason: Reason::Failed };
    let never_made = Event::Opened { connection: Connection::outgoing(KIND, 9) };
    for event in [
        data(b"early"),
        closed,
        opened,
        opened,
        data(b"close"),
        data(b"late"),
        closed,
        opened,
        never_made,
    ] {
        bed.tell(node, event);
    }
    bed.run_for(A_WHILE);
    assert_eq!(seen.take(), ["Opened", "Data", "Closed"]);
}

#[test]
fn an_event_that_was_not_asked_for_or_a_skipped_record_ends_the_service() {
    let (ticket, record) = (Ticket(1), &b"r"[..]);
    let lies: [&[Event]; 7] = [
        &[Event::Opened { connection: Connection::accepted(Kind(99), 2) }],
        &[Event::Durable { ticket }],
        &[Event::Loaded { ticket: Ticket(2), index: 0, record }],
        &[Event::Loaded { ticket, index: 1, record }],
        &[Event::Loaded { ticket, index: 0, record }, Event::LoadEnded { ticket, records: 2 }],
        &[Event::Timer { timer: 0 }],
        &[Event::Started],
    ];
    for events in lies {
        let mut bed = Testbed::new(0, Faults::NONE);
        let (node, _) = recorder(&mut bed);
        bed.tell(node, Event::Opened { connection: FIRST });
        bed.tell(node, Event::Data { connection: FIRST, bytes: b"load" });
        events.iter().for_each(|event| bed.tell(node, *event));
        bed.run_for(A_WHILE);
        assert!(bed.observed(node).failure.as_ref().unwrap().contains("out of turn"), "{events:?}");
    }
}

#[test]
fn a_timer_that_is_cancelled_in_the_batch_in_which_it_is_due_does_not_fire() {
    let mut bed = Testbed::new(0, Faults::NONE);
    let (_, seen) = recorder(&mut bed);
    let client = bed.connect(ADDRESS);
    bed.send(client, b"timers");
    bed.run_for(Duration::from_millis(999));
    assert_eq!(seen.take(), ["Opened", "Data"]);
    bed.run_for(A_WHILE);
    assert_eq!(seen.take(), ["Timer"]);
}

#[test]
fn a_stop_waits_for_storage_and_then_says_goodbye() {
    let mut bed = Testbed::new(0, Faults::UNEVEN);
    let (node, seen) = recorder(&mut bed);
    let client = bed.connect(ADDRESS);
    bed.stop(node);
    bed.run_for(A_WHILE);
    assert_eq!(seen.take(), ["Opened", "Stop", "Durable", "Closed"]);
    assert_eq!(bed.files(node)["file"], [b"last"]);
    assert_eq!((bed.received(client), bed.is_closed(client)), (b"bye".into(), true));
    assert!(!bed.is_running(node));
}

#[test]
fn a_seed_decides_the_whole_run() {
    let run = |seed| {
        let faults = Faults { drop: 0.1, repeat: 0.1, alter: 0.1, ..Faults::UNEVEN };
        let mut bed = Testbed::new(seed, faults);
        let (node, client) = (bed.add(brackets), bed.connect(ADDRESS));
        (0..50).for_each(|_| bed.send(client, b"0123456789"));
        bed.run_for(A_WHILE);
        (bed.received(client), bed.observed(node).clone())
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}
