//! Each server under a steady load of clients that come and go, some of them rudely. It lasts
//! `SAMOVAR_SOAK_SECONDS`, and prints its figures.

use std::io::Write;
use std::net::TcpStream;
use std::time::{Duration, Instant};
use std::{env, thread};

use samovar_aggregate_client::{Credential, Fate};
use samovar_stream_protocol::LONGEST_LINE;

use super::setups::first_port;
use super::usage::Usage;
use crate::aggregate::server as aggregate;
use crate::events::app::{App, chain};
use crate::messaging::cluster::Cluster;
use crate::stream::server as stream;
use crate::support::eventually;

/// Buffers grow to the largest burst that they have met, whenever that comes.
const SLACK_KIB: u64 = 2048;
const MOST_RECORD_FILES: usize = 256;

/// Repeats `round`. The first fifth of the time warms up, and the rest must add nothing.
fn soak(name: &str, servers: &[u32], mut round: impl FnMut(u32)) {
    let seconds = env::var("SAMOVAR_SOAK_SECONDS").map_or(3, |it| it.parse().unwrap());
    let (start, mut rounds) = (Instant::now(), 0);
    let usages = [1, 2, 3, 4, 5].map(|fifths| {
        while rounds < fifths || start.elapsed() < Duration::from_secs(seconds) * fifths / 5 {
            round(rounds);
            rounds += 1;
            thread::sleep(Duration::from_millis(100));
        }
        let usage = Usage::of(servers);
        println!("{name} after {} s and {rounds} rounds: {usage:?}", start.elapsed().as_secs());
        usage
    });
    let [warm, .., last] = usages;
    assert!(last.resident_kib <= warm.resident_kib + SLACK_KIB, "{usages:#?}");
    assert!(last.written_kib <= warm.written_kib + SLACK_KIB, "{usages:#?}");
    assert!(last.record_files <= (MOST_RECORD_FILES + 2) * servers.len(), "{usages:#?}");
    let is_flat = |it: Usage| it.descriptors <= warm.descriptors && it.threads <= warm.threads;
    eventually("the last clients' descriptors to be closed", || {
        (is_flat(last) || is_flat(Usage::of(servers))).then_some(())
    });
}

/// One client says nothing, one speaks another protocol, and one leaves in mid-sentence.
fn pester(address: &str) {
    for bytes in
        [&b""[..], b"GET / HTTP/1.1\r\n\r\n", b"\x16\x03\x01\x00\xff\x01", b"\x09\0\0\0\x01"]
    {
        TcpStream::connect(address).unwrap().write_all(bytes).unwrap();
    }
}

#[test]
fn the_stream_server_stays_flat() {
    let server = stream::Server::start(&["--work=light"]);
    let (mut lasting, mut random) = (server.connect(), fastrand::Rng::with_seed(1));
    soak("stream", &[server.process.0.id()], |round| {
        let mut passing = server.connect();
        for _ in 0..25 {
            lasting.ask(&vec![b'a'; random.usize(..2000)]);
            passing.ask(&vec![b'b'; random.usize(..20_000)]);
        }
        if round % 50 == 0 {
            passing.ask(&vec![b'c'; LONGEST_LINE]);
        }
        passing.send(b"half a line");
        pester(&server.address());
    });
}

#[test]
fn the_aggregation_server_stays_flat() {
    let server = aggregate::Server::start("");
    let owner = Credential::from_text(&server.read("owner.key")).unwrap();
    let (stream, mut lasting) = (server.create("lasting", 1 << 30), server.client());
    soak("aggregate", &[server.process.as_ref().unwrap().0.id()], |round| {
        let passing = server.create(&format!("passing-{round}"), 1000);
        let added = |fate| assert!(matches!(fate, Fate::Added(_)));
        lasting.add_all(&passing, [1.0; 500], added).unwrap();
        assert_eq!(lasting.add(&stream, 1.0).unwrap().count, u64::from(round) + 1);
        assert_eq!(lasting.close(&owner, &passing, true).unwrap().last.count, 500);
        pester(&server.address);
    });
}

#[test]
fn a_messaging_cluster_stays_flat() {
    let cluster = Cluster::start("sim", 2, &["--keep=1000"]);
    cluster.introduce();
    // The first two folds grow the buffers to the size of a backlog.
    eventually("two folds", || {
        let folders = ["server-0/records", "server-1/records"].map(|it| cluster.path().join(it));
        let files = folders.iter().flat_map(std::fs::read_dir).flatten().flatten();
        let epoch = |name: &str| name.strip_prefix("mail-")?.split_once('-')?.1.parse::<u32>().ok();
        files.filter_map(|it| epoch(it.file_name().to_str()?)).find(|it| *it > 120)
    });
    let servers: Vec<_> = cluster.servers.iter().flatten().map(|it| it.0.id()).collect();
    soak("messaging", &servers, |round| {
        cluster.run("alice", &["send", "bob", &round.to_string()]).succeeded();
        assert_eq!(cluster.run("bob", &["inbox"]).succeeded(), format!("alice: {round}\n"));
        (0..6).for_each(|port| pester(&format!("127.0.0.1:{}", first_port(&cluster) + port)));
    });
}

#[test]
fn event_nodes_and_their_modules_stay_flat() {
    let app = App::with_nodes(chain("sim", &["source", "sink"], "aes"), "sim");
    app.deploy();
    let nodes: Vec<_> = app.nodes.iter().map(|(node, _)| node.0.id()).collect();
    soak("events", &nodes, |_| {
        app.expect("sink", app.make("source", "make", 1000));
        app.nodes.iter().for_each(|(_, port)| pester(&format!("127.0.0.1:{port}")));
    });
}
