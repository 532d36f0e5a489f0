//! Events arrive once and in order, whatever the network does; and what a crash costs is told.

use std::net::TcpStream;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use samovar_client::{read_frame, write_frame};
use samovar_events_protocol::node::ToNode;
use samovar_events_protocol::{Header, decode, encode};
use serde_json::json;

use super::app::{App, chain};
use super::proxy;
use crate::support::{Run, eventually};

/// Has other nodes reach each by way of a proxy that spoils one frame in twelve. It gives the
/// number of frames that were dropped, repeated, held back, altered and forged.
fn spoil_the_network(app: &mut App) -> Arc<[AtomicUsize; 5]> {
    let counts = Arc::<[AtomicUsize; 5]>::default();
    for (at, (_, port)) in app.nodes.iter().enumerate() {
        let (counts, mut random, mut held) =
            (counts.clone(), fastrand::Rng::with_seed(at as u64), Vec::new());
        let meddler = move |mut frame: Vec<u8>| {
            let sealed = frame.len() - decode::<ToNode>(&frame).unwrap().1.len();
            let (fault, mut frames) = (random.usize(..60), Vec::new());
            counts.get(fault).inspect(|count| _ = count.fetch_add(1, Ordering::Relaxed));
            match fault {
                0 => {}
                1 => frames.extend([frame.clone(), frame]),
                2 => held.push(frame),
                3 => {
                    let place = random.usize(sealed..frame.len());
                    frame[place] ^= 1 << random.u8(..8);
                    frames.push(frame);
                }
                // Its text under the number of a later one, which gets there first.
                4 => {
                    frames.push(frame.clone());
                    frame[sealed + Header::LEN - 1] =
                        frame[sealed + Header::LEN - 1].wrapping_add(1);
                    frames.push(frame);
                }
                _ => frames.push(frame),
            }
            frames.extend(held.extract_if(.., |_| random.u8(..8) == 0));
            (frames, true)
        };
        let node = &mut app.descriptor["nodes"][at];
        node["deploy_port"] = json!(port);
        node["reactive_port"] = proxy::before(*port, Arc::new(Mutex::new(meddler))).into();
    }
    counts
}

/// That is also past where the original's counters wrap.
#[test]
fn a_hundred_thousand_events_cross_a_hostile_network_once_each() {
    let mut app = App::with_nodes(chain("sim", &["source", "sink"], "aes"), "sim");
    let faults = spoil_the_network(&mut app);
    app.deploy();
    assert_eq!((0..25).map(|_| app.make("source", "make", 4000)).max(), Some(100_000));
    app.expect("sink", 100_000);
    assert!(faults.iter().all(|count| count.load(Ordering::Relaxed) > 1000), "{faults:?}");
    eventually("the acknowledgements", || {
        (app.run("status").succeeded().matches("100000").count() == 3).then_some(())
    });
}

#[test]
fn so_do_requests_and_responses_under_spongent() {
    let mut descriptor = chain("native", &["asker", "helper"], "aes");
    descriptor["connections"] = json!([
        {"from_module": "asker", "from_request": "ask", "to_module": "helper", "to_handler": "reverse", "encryption": "spongent"},
    ]);
    let mut app = App::with_nodes(descriptor, "native");
    spoil_the_network(&mut app);
    app.deploy();
    app.make("asker", "make_requests", 2000);
    app.expect("asker", 2000);
}

#[test]
fn a_flood_from_a_stranger_only_delays_a_module() {
    let app = App::with_nodes(chain("native", &["source", "sink"], "spongent"), "native");
    app.deploy();
    let sink = ToNode::Forward(
        app.state()["modules"]["sink"]["number"].as_u64().unwrap().try_into().unwrap(),
    );
    let (process, stranger) =
        (app.processes(1), TcpStream::connect(("127.0.0.1", app.nodes[1].1)).unwrap());
    Command::new("kill").arg("-STOP").args(&process).ran().succeeded();
    // Far more than the node would queue. Its echo shows that it has read them all.
    let junk = encode(&sink, &[9; 60_000]);
    (0..3000).for_each(|_| write_frame(&stranger, &junk).unwrap());
    write_frame(&stranger, &encode(&ToNode::Echo, &[])).unwrap();
    read_frame(&stranger, 9, &mut Vec::new()).unwrap();
    Command::new("kill").arg("-CONT").args(&process).ran().succeeded();
    app.make("source", "make", 3);
    app.expect("sink", 3);
}

#[test]
fn after_a_crash_what_the_sender_holds_is_delivered_unless_it_is_discarded() {
    let app = App::with_nodes(chain("sim", &["source", "middle", "sink"], "aes"), "sim");
    app.deploy();
    app.make("source", "make", 5);
    for (connect, said, arrived) in [
        (
            "connect",
            "source had no acknowledgement for events 5 to 7, which the new middle gets",
            3,
        ),
        (
            "connect --discard",
            "source had no acknowledgement for events 5 to 7, which may not have",
            0,
        ),
    ] {
        let before = eventually("the acknowledgements", || {
            let status = app.run("status").succeeded().to_owned();
            let counts = |line: &&str| line.split_whitespace().filter(|it| *it == "5").count() == 3;
            (status.lines().filter(counts).count() == 2).then(|| app.number("sink", "report"))
        });
        Command::new("kill").arg("-KILL").args(app.processes(1)).ran().succeeded();
        eventually("the node to notice", || app.processes(1).is_empty().then_some(()));
        app.make("source", "make", 3);
        let status = app.run("status");
        assert!(
            status.ended(1, &[]).stdout.contains("events 5 to 7")
                && status.stdout.contains("has ended"),
            "{status:?}"
        );

        if arrived > 0 {
            app.run("deploy").ended(0, &["source is running", "loaded middle"]);
            app.run("attest").succeeded();
        }
        app.run(connect).ended(0, &[said]);
        app.make("source", "make", 2);
        // What the new instance passes on reaches the sink too.
        eventually("the events", || {
            (app.number("sink", "report") == before + arrived + 2).then_some(())
        });
        assert_eq!(app.number("middle", "report"), arrived + 2);
    }
    app.run("status").succeeded();
}
