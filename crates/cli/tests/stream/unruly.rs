//! Clients that misbehave, and an operator who stops the server.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpListener;

use rustix::process::{Pid, Signal, kill_process};
use samovar_stream_protocol::LONGEST_LINE;

use super::server::{Server, every_server, everywhere, serve};
use crate::support::{Run, samovar};

#[test]
fn a_client_that_never_reads_is_held_back_and_harms_no_other() {
    for backend in every_server() {
        let server = Server::start(&["--on", backend, "--work=light"]);
        let mut deaf = server.connect();
        deaf.ask(b"hello");
        assert_eq!(deaf.flood().kind(), ErrorKind::WouldBlock, "{backend}");
        server.connect().ask(b"still there?");
        if everywhere().contains(&backend) {
            assert!(server.metric("samovar_stream_lines_total") < 2e6);
        }
        (0..200_000).for_each(|_| _ = deaf.expect(b""));
    }
}

#[test]
fn a_handshake_that_never_ends_is_timed_out_and_harms_no_other() {
    for backend in every_server() {
        // A JVM's first handshake is slow on a busy machine.
        let seconds = if everywhere().contains(&backend) { "3" } else { "20" };
        let server = Server::start(&["--on", backend, "--handshake-timeout", seconds]);
        let mut patient = server.connect();
        patient.ask(b"before");
        let mut stalled = [server.socket(), server.socket()];
        stalled[1].write_all(b"\x16\x03\x01\x02\x00\x01").unwrap();
        server.connect().ask(b"meanwhile");
        for mut socket in stalled {
            assert_eq!(socket.read(&mut [0]).unwrap(), 0);
        }
        patient.ask(b"after");
    }
}

#[test]
fn plain_text_gets_an_alert_and_no_reply() {
    for backend in every_server() {
        let server = Server::start(&["--on", backend]);
        let (mut socket, mut answer) = (server.socket(), Vec::new());
        socket.write_all(b"hello, is this TLS?\n").unwrap();
        socket.read_to_end(&mut answer).unwrap();
        assert_eq!((answer[0], answer.len()), (21, 7));
        server.connect().ask(b"this is");
    }
}

#[test]
fn unfinished_lines_cannot_fill_the_heap() {
    let server = Server::with_default_heap(&["--work=light"]);
    let mut modest = server.connect();
    modest.send(b"half a ");
    let hoard = |_| {
        let mut connection = server.connect();
        // The server may hang up on it already.
        let _ = connection.0.get_mut().write_all(&vec![b'a'; LONGEST_LINE]);
        connection
    };
    let _hoarders: Vec<_> = (0..250).map(hoard).collect();
    modest.send(b"line\n");
    modest.expect(b"half a line");
    assert!(server.metric("samovar_evictions_total") > 0.0);
}

#[test]
fn sigterm_closes_each_connection_in_good_order() {
    for backend in every_server() {
        let mut server = Server::start(&["--on", backend, "--threads=2"]);
        let mut connections = [(); 4].map(|()| server.connect());
        connections.iter_mut().for_each(|it| _ = it.ask(b"hello"));
        let _stalled = server.socket();
        kill_process(Pid::from_child(&server.process.0), Signal::TERM).unwrap();
        for mut connection in connections {
            assert_eq!(connection.reply(), "");
        }
        assert_eq!(server.process.status(), 0, "{backend}");
    }
}

#[test]
fn a_port_in_use_and_bad_options_are_named() {
    let (folder, taken) = (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = taken.local_addr().unwrap().port().to_string();
    let mut command = samovar(["stream", "serve", "-p", &port, "--heap-size=32M"]);
    let ran = command.env("SAMOVAR_MACHINE", folder.path().join("machine.json")).ran();
    assert_eq!(ran.ended(1, &[&format!("127.0.0.1:{port}"), "in use"]).stdout, "");
    for (option, part) in [
        ("--work=heavy", "light or full"),
        ("--threads=0", "--threads"),
        ("--name=two words", "host name"),
        ("--bind=nowhere", "--bind"),
        ("--heap-size=1M", "--heap-size"),
    ] {
        serve(folder.path(), &[option]).ran().refused(&[part]);
    }
}
