//! Callers that have shown nothing of themselves can neither end a server nor keep others out.

use std::io::{Read, Write};
use std::process::Command;

use samovar_attest::tls::rustls::ClientConnection;

use super::setups::{await_end, first_port, patient_cluster, socket, tls};
use crate::aggregate::server::{Server, tls_config};
use crate::events::app::started;
use crate::support::{SAMOVAR, eventually};

fn allow_many_sockets() {
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile);
    let limit = rustix::process::Rlimit { current: limit.maximum, ..limit };
    rustix::process::setrlimit(rustix::process::Resource::Nofile, limit).unwrap();
}

#[test]
fn long_hellos_at_the_peers_port_do_not_exhaust_the_heap() {
    allow_many_sockets();
    let cluster = patient_cluster();
    let (mut config, mut hello) = (tls_config(), Vec::new());
    config.alpn_protocols = vec![vec![b'a'; 250]; 250];
    config.alpn_protocols.push(b"samovar-peer/2".into());
    let mut client = ClientConnection::new(config.into(), "localhost".try_into().unwrap()).unwrap();
    while client.wants_write() {
        client.write_tls(&mut hello).unwrap();
    }
    let call = |_| {
        let mut socket = socket(first_port(&cluster) + 2);
        socket.write_all(&hello).and_then(|()| socket.read_exact(&mut [0])).unwrap();
        socket
    };
    let callers: Vec<_> = (0..500).map(call).collect();
    // Fewer than a hundred of them fit in the budget.
    callers[..400].iter().for_each(await_end);
    cluster.register("next");
}

#[test]
fn idle_sessions_give_way_to_a_newcomer_and_a_client_at_work_does_not() {
    allow_many_sockets();
    let server = Server::start("--idle-timeout=0");
    let (stream, mut client) = (server.create("a", 9), server.client());
    client.add(&stream, 1.0).unwrap();
    let port = server.socket().peer_addr().unwrap().port();
    let call = |_| {
        let mut session = tls(port);
        session.read_exact(&mut [0]).unwrap();
        session.sock
    };
    let idle: Vec<_> = (0..4100).map(call).collect();
    await_end(&idle[0]);
    assert_eq!(server.client().add(&stream, 1.0).unwrap().count, 2);
    assert_eq!(client.add(&stream, 1.0).unwrap().count, 3);
}

#[test]
fn callers_past_the_limit_on_descriptors_leave_some_for_the_disk() {
    let mut server = Server::new();
    let mut serve = Command::new("sh");
    serve.args([
        "-c",
        r#"ulimit -n 100; exec "$0" aggregate serve --port=0 --handshake-timeout=600"#,
        SAMOVAR,
    ]);
    serve.current_dir(server.path("")).env("SAMOVAR_MACHINE", "machine.json");
    let (_running, line) = started(&mut serve, "started");
    server.address = format!("127.0.0.1:{}", line.trim().rsplit(' ').next().unwrap());
    let (stream, mut client) = (server.create("a", 1 << 20), server.client());
    let callers: Vec<_> = (0..150).map(|_| server.socket()).collect();
    await_end(&callers[149]);
    // After so many changes the server writes a new file.
    (0..4100).for_each(|_| _ = client.add(&stream, 1.0).unwrap());
    drop(callers);
    eventually("a place", || (server.ask("list").status == 0).then_some(()));
}

#[test]
fn one_address_gets_only_its_share() {
    let server = Server::start("--max-per-address=2");
    let callers = [(); 3].map(|()| server.socket());
    await_end(&callers[2]);
    drop(callers);
    eventually("a place", || (server.ask("list").status == 0).then_some(()));
}
