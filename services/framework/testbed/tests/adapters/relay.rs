use std::collections::BTreeSet;

use samovar_service::{Connection, Event, Kind, Lines, Relay, Relayed, Service, Standing};
use samovar_testbed::{Faults, Testbed};

use crate::{A_WHILE, KIND, Shared, brackets, service};

const FRONT: &str = "relay:1";
const TRUNKS: &str = "server:2";

/// Answers lines in brackets, and checks that the events of its `open` connections keep their order.
fn server(open: Shared<BTreeSet<Connection>>, most: usize) -> impl Service {
    let mut lines = Lines::new(brackets(), KIND, 100_000);
    let checked = service(move |now, event, out| {
        match event {
            Event::Opened { connection } => {
                assert!(connection.kind() == KIND && open.borrow_mut().insert(connection))
            }
            Event::Closed { connection, .. } => assert!(open.borrow_mut().remove(&connection)),
            Event::Data { connection, .. } | Event::Drained { connection } => {
                assert!(out.is_open(connection))
            }
            _ => {}
        }
        lines.on(now, event, out);
    });
    Relayed::around(checked, Some(TRUNKS.into()), &[KIND], most)
}

fn bed(seed: u64, most: usize) -> (Testbed, Shared<BTreeSet<Connection>>) {
    let (mut bed, open) = (Testbed::new(seed, Faults::UNEVEN), Shared::default());
    let shared = open.clone();
    bed.add(move || server(shared.clone(), most));
    (bed, open)
}

#[test]
fn each_client_of_a_relay_gets_its_own_answers_until_either_end_closes() {
    for seed in 0..20 {
        let (mut bed, open) = bed(seed, 3);
        bed.add(|| Relay::service(TRUNKS, vec![(KIND, FRONT.into(), None)]));
        bed.run_for(A_WHILE);
        let clients =
            ["a".into(), "b".repeat(70_000), "c".into()].map(|it: String| (bed.connect(FRONT), it));
        clients.iter().for_each(|(client, text)| bed.send(*client, format!("{text}\n").as_bytes()));
        bed.run_for(1000 * A_WHILE);
        let one_too_many = bed.connect(FRONT);
        bed.run_for(A_WHILE);
        bed.send(clients[0].0, b"quit\n");
        bed.close(clients[1].0);
        bed.run_for(A_WHILE);
        for (client, text) in &clients {
            assert_eq!(bed.received(*client), format!("[{text}]").as_bytes(), "{seed}");
        }
        assert!(
            bed.is_closed(one_too_many)
                && bed.is_closed(clients[0].0)
                && !bed.is_closed(clients[2].0)
        );
        assert_eq!(open.borrow().len(), 1);
    }
}

#[test]
fn a_relay_that_lies_cannot_break_the_order_of_events_or_bring_another_kind() {
    let mut opened = 0;
    for seed in 0..300 {
        let ((mut bed, open), mut random) = (bed(seed, 4), fastrand::Rng::with_seed(seed));
        let liar = bed.connect(TRUNKS);
        for _ in 0..20 {
            let kind = if random.u8(..30) == 0 { Kind(2) } else { KIND };
            let name = Connection::accepted(kind, random.u64(..9)).0.to_le_bytes();
            let notes: [(u8, &[u8]); 6] = [
                (1, b""),
                (2, b"quit\nx\n"),
                (2, b"y\n"),
                (3, b""),
                (4, b""),
                (random.u8(..9), b""),
            ];
            let (tag, bytes) = notes[random.usize(..notes.len())];
            bed.send(
                liar,
                &[&[9 + u8::try_from(bytes.len()).unwrap(), 0, 0, 0, tag], &name[..], bytes]
                    .concat(),
            );
            bed.run_for(A_WHILE / 10);
            opened += open.borrow().len();
            assert!(open.borrow().len() <= 4);
        }
        bed.close(liar);
        bed.run_for(A_WHILE);
        assert!(open.borrow().is_empty());
    }
    assert!(opened > 1000);
}

#[test]
fn at_the_limit_the_oldest_caller_that_has_not_spoken_gives_way() {
    let mut bed = Testbed::new(1, Faults::UNEVEN);
    bed.add(|| {
        let mut lines = Lines::new(brackets(), KIND, 100);
        let greeter = service(move |now, event, out| {
            match event {
                Event::Opened { connection } => out.treat(connection, Standing::Handshake),
                Event::Data { connection, .. } => out.treat(connection, Standing::Client),
                _ => {}
            }
            lines.on(now, event, out);
        });
        Relayed::around(greeter, Some(TRUNKS.into()), &[KIND], 3)
    });
    bed.add(|| Relay::service(TRUNKS, vec![(KIND, FRONT.into(), Some(100))]));
    bed.run_for(A_WHILE);
    let callers = [true, false, false, true].map(|speaks| {
        let caller = bed.connect(FRONT);
        bed.send(caller, if speaks { b"a\n" } else { b"" });
        bed.run_for(A_WHILE);
        caller
    });
    assert_eq!(callers.map(|it| bed.is_closed(it)), [false, true, false, false]);
    assert_eq!(bed.received(callers[3]), b"[a]");
}

#[test]
fn a_server_that_has_not_caught_up_is_sent_only_a_few_handshakes() {
    let heard = |answers_heartbeats: bool| {
        let (mut bed, heard) = (Testbed::new(1, Faults::UNEVEN), Shared::<usize>::default());
        let shared = heard.clone();
        bed.add(move || {
            let heard = shared.clone();
            let server = service(move |_, event, out| match event {
                Event::Started => out.listen(KIND, TRUNKS),
                Event::Data { bytes: [2, ..], .. } => *heard.borrow_mut() += 1,
                Event::Data { connection, bytes: note @ [0, ..] } if answers_heartbeats => {
                    out.send(connection, note)
                }
                _ => {}
            });
            samovar_service::Frames::new(server, KIND, 100)
        });
        bed.add(|| Relay::service(TRUNKS, vec![(KIND, FRONT.into(), Some(1000))]));
        bed.run_for(A_WHILE);
        for _ in 0..100 {
            let caller = bed.connect(FRONT);
            bed.send(caller, b"h");
        }
        bed.run_for(10 * A_WHILE);
        heard.take()
    };
    assert_eq!((heard(false), heard(true)), (16, 100));
}
