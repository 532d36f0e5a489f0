//! A server whose disk fills up says so, and has lost nothing once there is room.

use std::fs::{self, File};

use samovar_aggregate_client::Error;

use super::disk::{Disk, has_own_mounts};
use super::setups::{deploy, write_as_stranger};
use crate::aggregate::server as aggregate;
use crate::events::app::{App, chain, started};
use crate::messaging::cluster::{Cluster, ports};
use crate::stream::server as stream;
use crate::support::{Run, eventually};

const NO_SPACE: &str = "No space left";

#[test]
fn the_aggregation_server_ends_and_keeps_every_answer_that_it_gave() {
    if !has_own_mounts() {
        return;
    }
    let mut server = aggregate::Server::new();
    server.samovar("aggregate owner").ran().succeeded();
    let disk = Disk::mount(&server.path("aggregate-data"));
    let refuses_to_start = |server: &aggregate::Server| {
        server.samovar("aggregate serve --port=0").ran().ended(1, &[NO_SPACE]);
    };
    disk.fill();
    refuses_to_start(&server);
    disk.free();

    server.serve("");
    let (stream, mut client) = (server.create("a", 1 << 20), server.client());
    let mut given = client.add(&stream, 1.0).unwrap();
    disk.fill();
    let error = loop {
        match client.add(&stream, 1.0) {
            Ok(answer) => given = answer,
            Err(error) => break error,
        }
    };
    assert!(matches!(error, Error::OutcomeUnknown(_)), "{error}");
    assert_eq!(server.process.as_mut().unwrap().status(), 1);
    assert!(server.read("err").contains(NO_SPACE), "{}", server.read("err"));
    refuses_to_start(&server);

    disk.free();
    server.serve("");
    assert_eq!(server.client().read(&stream.name).unwrap().last, given);
    assert_eq!(server.client().add(&stream, 1.0).unwrap().count, given.count + 1);
}

#[test]
fn a_messaging_server_ends_and_keeps_its_accounts_and_waiting_mail() {
    if !has_own_mounts() {
        return;
    }
    let mut cluster = Cluster::new("sim");
    let disk = Disk::mount(&cluster.path().join("server-0"));
    cluster.init(&[&ports(), "--servers=1"]);
    cluster.serve_all(1);
    let bob = cluster.register("bob");
    let mail = write_as_stranger(&cluster, "alice", &bob);
    let status = eventually("the server to end", || {
        disk.fill();
        cluster.servers[0].as_mut().unwrap().0.try_wait().unwrap()
    });
    let log = cluster.read("server-0.err");
    assert!(status.code() == Some(1) && log.contains(NO_SPACE), "{status}: {log}");

    disk.free();
    cluster.serve_all(1);
    assert_eq!(cluster.run("bob", &["inbox"]).succeeded(), mail);
    cluster.run("alice", &["inbox"]).succeeded();
}

/// Its log is all that it writes.
#[test]
fn the_stream_server_goes_on_without_its_log() {
    let folder = tempfile::tempdir().unwrap();
    let mut serve = stream::serve(folder.path(), &["--heap-size=32M", "--log=debug", "--admin=0"]);
    let full = File::options().write(true).open("/dev/full").unwrap();
    let (_server, line) = started(serve.stderr(full), "started");
    let port = line.trim().rsplit(' ').next().unwrap().parse().unwrap();
    stream::client(port, &["--allow-simulated"]).ran().succeeded();
}

#[test]
fn a_node_and_a_deployer_refuse_new_work_and_running_modules_go_on() {
    if !has_own_mounts() {
        return;
    }
    let mut app = App::new(chain("sim", &["source", "sink"], "aes"));
    let [deployers, nodes] = ["", "node"].map(|name| Disk::mount(&app.path(name)));
    deploy(&mut app);
    nodes.fill();
    app.run("update --module sink").ended(1, &[NO_SPACE]);
    app.expect("sink", app.make("source", "make", 10));
    nodes.free();

    let state = fs::read(app.path("app.json.state")).unwrap();
    deployers.fill();
    app.run("update --module sink").ended(1, &["app.json.state", NO_SPACE]);
    assert!(fs::read(app.path("app.json.state")).unwrap() == state);
    deployers.free();
    app.run("update --module sink").succeeded();
    app.expect("sink", app.make("source", "make", 10));
}
