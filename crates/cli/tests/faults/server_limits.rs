//! Clients that pass a server's limits, when it has little memory to spare. It serves others after.

use std::io::{BufRead, BufReader, Read, Write};

use samovar_aggregate_client::{Credential, Error, Status};
use samovar_aggregate_protocol::{LONGEST_REQUEST, MOST_STREAMS};
use samovar_events_protocol::LONGEST_EVENT;
use samovar_events_protocol::node::LONGEST_FRAME;

use super::cap::{cap, capped};
use super::setups::{await_end, deploy, first_port, patient_cluster, socket, tls};
use crate::aggregate::server as aggregate;
use crate::events::app::{App, chain};
use crate::stream::server as stream;

/// Announces a frame of `len` bytes and sends none of it, so only a refusal can end this.
fn announce(mut connection: impl Read + Write, len: usize) {
    connection.write_all(&u32::try_from(len).unwrap().to_le_bytes()).unwrap();
    await_end(connection);
}

#[test]
fn the_stream_server_skips_a_line_of_twice_its_heap_and_turns_away_a_connection_too_many() {
    let server =
        stream::Server::start(&["--work=light", "--max-connections=1", "--handshake-timeout=600"]);
    cap(&server.process);
    let mut connection = server.connect();
    (0..64).for_each(|_| connection.send(&vec![b'a'; 1 << 20]));
    assert!(connection.reply().contains("status=ERROR"));
    assert_eq!(server.socket().read(&mut [0]).unwrap(), 0);
    connection.send(b"\n");
    connection.ask(b"next");
}

#[test]
fn the_aggregation_server_refuses_a_long_request_and_a_stream_too_many() {
    let server = aggregate::Server::start("--idle-timeout=0");
    cap(server.process.as_ref().unwrap());
    for len in [LONGEST_REQUEST + 1, u32::MAX as usize] {
        announce(server.tls(aggregate::tls_config().into()), len);
    }
    let (first, mut client) = (server.create("0", 9), server.client());
    let owner = Credential::from_text(&server.read("owner.key")).unwrap();
    let mut create =
        |it: usize| client.create(&owner, &it.to_string().parse().unwrap(), first.parameters);
    (1..MOST_STREAMS).for_each(|it| _ = create(it).unwrap());
    assert!(
        matches!(create(MOST_STREAMS), Err(Error::Rejected(it)) if it.status == Status::TooMany)
    );
    assert_eq!(client.list().unwrap().len(), MOST_STREAMS);
}

#[test]
fn the_legacy_aggregation_server_skips_a_line_that_it_could_not_hold() {
    let server = aggregate::Server::start("--legacy");
    cap(server.process.as_ref().unwrap());
    let mut connection = server.tls(aggregate::tls_config().into());
    (0..128).for_each(|_| connection.write_all(&vec![b'a'; 1 << 20]).unwrap());
    connection.write_all(b"\nQUIT\n").unwrap();
    let replies: Vec<_> = BufReader::new(connection).lines().map(Result::unwrap).collect();
    assert_eq!(replies, ["READY", "ERROR|Line longer than 4096 bytes", "BYE"]);
}

#[test]
fn a_messaging_server_refuses_a_long_frame_and_an_account_too_many() {
    let cluster = patient_cluster();
    cap(cluster.servers[0].as_ref().unwrap());
    announce(tls(first_port(&cluster)), (128 << 10) + 1);
    announce(socket(first_port(&cluster) + 1), (16 << 10) + 65);
    let addresses: Vec<_> = (0..20).map(|it| cluster.register(&format!("user{it}"))).collect();
    cluster.run("late", &["register", "--allow-simulated"]).ended(1, &["no room"]);
    let send = format!("samovar messaging send --profile user0 {} </dev/zero", addresses[1]);
    capped(cluster.path(), &send).refused(&["at most 65536 bytes"]);
    let lines = "(head -c 1200M /dev/zero; echo; echo next)";
    let chat = format!("{lines} | samovar messaging chat --profile user0 {}", addresses[1]);
    capped(cluster.path(), &chat).ended(0, &["at most 65536 bytes"]);
    assert!(cluster.run("user1", &["inbox"]).succeeded().ends_with(": next\n"));
}

#[test]
fn a_node_refuses_a_long_frame_and_a_deployer_a_long_event() {
    let mut app = App::new(chain("sim", &["source"], "aes"));
    deploy(&mut app);
    cap(&app.nodes[0].0);
    for len in [LONGEST_FRAME + 1, u32::MAX as usize] {
        announce(socket(app.nodes[0].1), len);
    }
    let argument = "00".repeat(LONGEST_EVENT + 1);
    app.run(&format!("call --module source --entry make --arg {argument}")).refused(&["65,515"]);
    assert_eq!(app.make("source", "make", 1), 1);
}
