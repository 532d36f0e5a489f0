//! A server that is killed while it writes has lost nothing that it acknowledged.

use std::io::BufRead;
use std::path::Path;
use std::{fs, thread};

use rustix::process::{Resource, Signal};
use samovar_aggregate_client::Answer;

use super::cap::limit;
use super::setups::{node, write_as_stranger};
use crate::aggregate::server as aggregate;
use crate::events::app::{App, chain};
use crate::messaging::cluster::Cluster;
use crate::stream::server as stream;
use crate::support::{Background, eventually};

fn size(file: &Path) -> u64 {
    fs::metadata(file).unwrap().len()
}

/// SIGKILL, the instant that `is_writing`.
fn kill_when(server: &mut Background, is_writing: impl Fn() -> bool) {
    while !is_writing() {
        assert!(server.0.try_wait().unwrap().is_none(), "it ended by itself");
        thread::yield_now();
    }
    server.0.kill().unwrap();
    assert_eq!(server.status(), 128 + Signal::KILL.as_raw());
}

/// SIGKILL cannot be aimed within a record. SIGXFSZ ends a process as abruptly, at a chosen byte.
fn kill_at_byte(server: &Background, byte: u64) {
    limit(server, Resource::Core, 0);
    limit(server, Resource::Fsize, byte);
}

#[test]
fn the_aggregation_server_keeps_every_answer_that_it_gave() {
    let mut server = aggregate::Server::start("");
    let (stream, records) =
        (server.create("a", 1 << 20), server.path("aggregate-data/records/streams"));
    for tear in [None, Some(5), None, Some(40)] {
        let (mut client, mut process) = (server.client(), server.process.take().unwrap());
        let mut given: Answer = client.add(&stream, 1.0).unwrap();
        let before = size(&records);
        tear.inspect(|bytes| kill_at_byte(&process, before + bytes));
        thread::scope(|scope| {
            scope.spawn(|| {
                while let Ok(answer) = client.add(&stream, 1.0) {
                    given = answer;
                }
            });
            match tear {
                Some(_) => assert_eq!(process.status(), 128 + Signal::XFSZ.as_raw()),
                None => kill_when(&mut process, || size(&records) > before + 1000),
            }
        });
        server.serve("");
        let kept = server.client().read(&stream.name).unwrap().last;
        assert!(kept == given || kept.count == given.count + 1, "{kept:?} after {given:?}");
    }
    assert!(size(&records.with_extension("torn")) >= 45);
}

#[test]
fn a_messaging_server_keeps_its_accounts_and_waiting_mail() {
    let mut cluster = Cluster::start("sim", 1, &[]);
    let (bob, records) = (cluster.register("bob"), cluster.path().join("server-0/records"));
    let mut mail = String::new();
    for (user, tear) in [("a", None), ("b", Some(60)), ("c", None)] {
        mail += &write_as_stranger(&cluster, user, &bob);
        let server = cluster.servers[0].as_mut().unwrap();
        if let Some(byte) = tear {
            kill_at_byte(server, byte);
            assert_eq!(server.status(), 128 + Signal::XFSZ.as_raw());
            let mut files = fs::read_dir(&records).unwrap().flatten();
            assert!(files.any(|it| size(&it.path()) == byte), "no record was torn");
        } else {
            kill_when(server, || records.join("state-0.partial").exists());
        }
        cluster.serve_all(1);
    }
    assert_eq!(cluster.run("bob", &["inbox"]).succeeded(), mail);
    cluster.run("c", &["inbox"]).succeeded();
}

/// It stores nothing, so all that it can get wrong is what it tells its client.
#[test]
fn the_stream_server_leaves_only_true_replies_and_a_connection_that_is_plainly_broken() {
    let mut server = stream::Server::start(&[]);
    let mut connection = server.connect();
    let lines: Vec<_> = (0..200).map(|number| format!("{number:01000}")).collect();
    connection.send((lines.join("\n") + "\n").as_bytes());
    connection.expect(lines[0].as_bytes());
    server.process.0.kill().unwrap();
    let mut replies = connection.0.lines();
    for (reply, line) in replies.by_ref().zip(lines[1..].iter().map(Some).chain([None])) {
        let Ok(reply) = reply else { return };
        stream::check(&reply, line.unwrap().as_bytes());
    }
    panic!("the connection seemed to end in good order");
}

/// A node stores nothing either. What was acknowledged is with the module at the other end.
#[test]
fn a_node_takes_its_modules_with_it_and_their_acknowledged_events_have_arrived() {
    let mut descriptor = chain("sim", &["source", "sink"], "aes");
    descriptor["periodic-events"] =
        serde_json::json!([{"module": "source", "entry": "make", "frequency": 1}]);
    let mut app = App::with_nodes(descriptor, "sim");
    app.deploy();
    let acknowledged = eventually("events to flow", || {
        let status = app.run("status");
        let row = status.succeeded().lines().find(|it| it.starts_with("conn0")).unwrap();
        let mut counts = row.split_whitespace().filter_map(|it| it.parse::<u32>().ok());
        counts.nth(1).filter(|acknowledged| *acknowledged > 100)
    });
    let module = format!("/proc/{}/cmdline", app.processes(0)[0]);
    kill_when(&mut app.nodes[0].0, || true);
    eventually("its module to end", || {
        fs::read(&module).unwrap_or_default().is_empty().then_some(())
    });
    app.run("status").ended(1, &["not all of it is running"]);
    let taken = app.number("sink", "report");
    assert!(
        taken >= acknowledged && app.number("sink", "strays") == 0,
        "{taken} of {acknowledged}"
    );

    app.nodes[0] = node(&app, app.nodes[0].1);
    app.deploy();
    eventually("new events", || (app.number("sink", "report") > taken + 1000).then_some(()));
}
