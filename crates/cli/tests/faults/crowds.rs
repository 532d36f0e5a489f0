//! Clients that each keep to the limits, and together would fill a server that has little memory to
//! spare. It sheds enough of them, and serves others after.

use std::io::{ErrorKind, Write};
use std::net::TcpStream;

use samovar_aggregate_protocol::LONGEST_REQUEST;
use samovar_events_protocol::node;
use samovar_stream_protocol::LONGEST_LINE;

use super::cap::cap;
use super::setups::{PATIENT, await_end, deploy, first_port, patient_cluster, socket, tls};
use crate::aggregate::server as aggregate;
use crate::events::app::{App, chain};
use crate::stream::server as stream;
use crate::support::eventually;

const MIB: usize = 1 << 20;

fn is_open(mut socket: &TcpStream) -> bool {
    socket.set_nonblocking(true).unwrap();
    std::io::copy(&mut socket, &mut std::io::sink())
        .is_err_and(|it| it.kind() == ErrorKind::WouldBlock)
}

/// Clients send `unfinished` until they have sent twice the `budget`. Those that fit may stay.
fn hoard(budget: usize, unfinished: &[u8], send: impl Fn(&[u8]) -> TcpStream) {
    let fitting = budget / unfinished.len();
    let mut hoarders: Vec<_> = (0..2 * fitting).map(|_| send(unfinished)).collect();
    eventually("hoarders to be closed", || {
        hoarders.retain(is_open);
        (hoarders.len() <= fitting).then_some(())
    });
    assert!(hoarders.len() >= fitting / 2, "only {} of {fitting} were kept", hoarders.len());
}

/// A frame of `len` bytes, but for its last.
fn unfinished_frame(len: usize) -> Vec<u8> {
    let mut frame = Vec::new();
    samovar_client::add_frame(&mut frame, |it| it.resize(it.len() + len, 0));
    frame.truncate(frame.len() - 1);
    frame
}

/// The server may hang up before it has had all.
fn send(mut connection: impl Write, bytes: &[u8]) {
    let _ = connection.write_all(bytes).and_then(|()| connection.flush());
}

fn plainly(port: u16) -> impl Fn(&[u8]) -> TcpStream {
    move |bytes| {
        let socket = socket(port);
        send(&socket, bytes);
        socket
    }
}

fn over_tls(port: u16) -> impl Fn(&[u8]) -> TcpStream {
    move |bytes| {
        let mut connection = tls(port);
        send(&mut connection, bytes);
        connection.sock
    }
}

#[test]
fn the_stream_server_sheds_unfinished_lines() {
    let server = stream::Server::with_default_heap(&[PATIENT[0], PATIENT[1], "--threads=1"]);
    cap(&server.process);
    hoard(64 * MIB, &vec![b'a'; LONGEST_LINE], over_tls(server.port));
    server.connect().ask(b"next");
}

#[test]
fn the_stream_server_stops_reading_from_a_client_that_does_not_read() {
    let server = stream::Server::start(&[PATIENT[0], PATIENT[1], "--work=light"]);
    cap(&server.process);
    let mut deaf = server.connect();
    deaf.ask(b"hello");
    assert_eq!(deaf.flood().kind(), ErrorKind::WouldBlock);
    server.connect().ask(b"next");
}

#[test]
fn the_aggregation_server_sheds_unfinished_frames() {
    let server = aggregate::Server::start("--idle-timeout=0");
    cap(server.process.as_ref().unwrap());
    let port = server.socket().peer_addr().unwrap().port();
    hoard(8 * MIB, &unfinished_frame(LONGEST_REQUEST), over_tls(port));
    assert_eq!(server.client().add(&server.create("a", 9), 1.0).unwrap().count, 1);
}

#[test]
fn a_messaging_server_sheds_unfinished_frames() {
    let cluster = patient_cluster();
    cap(cluster.servers[0].as_ref().unwrap());
    hoard(4 * MIB, &unfinished_frame(128 << 10), over_tls(first_port(&cluster)));
    hoard(4 * MIB, &unfinished_frame(16 << 10), plainly(first_port(&cluster) + 1));
    cluster.register("next");
}

#[test]
fn a_node_sheds_unfinished_frames() {
    let mut app = App::new(chain("sim", &["source"], "aes"));
    deploy(&mut app);
    cap(&app.nodes[0].0);
    hoard(16 * MIB, &unfinished_frame(node::LONGEST_FRAME / 8), plainly(app.nodes[0].1));
    assert_eq!(app.make("source", "make", 1), 1);
}

#[test]
fn silent_clients_are_closed_and_so_are_silent_or_endless_requests_for_metrics() {
    let server = stream::Server::start(&["--handshake-timeout=1", PATIENT[1]]);
    cap(&server.process);
    let admin = server.admin.unwrap();
    let mut silent: Vec<_> = (0..300).map(|_| server.socket()).collect();
    silent.extend((0..100).map(|_| socket(admin)));
    silent.push(plainly(admin)(&[b"GET /", &*vec![b'a'; 64 * MIB]].concat()));
    silent.iter().for_each(await_end);
    assert_eq!(server.metric("samovar_connections_timed_out_total"), 300.0);

    let server = stream::Server::start(&[PATIENT[0], "--idle-timeout=1"]);
    cap(&server.process);
    await_end(over_tls(server.port)(b"and then nothing\n"));
    assert_eq!(server.metric("samovar_connections_timed_out_total"), 1.0);
}
