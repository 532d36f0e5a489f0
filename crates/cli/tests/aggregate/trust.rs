use std::fs;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener};
use std::sync::Arc;

use samovar_aggregate_client::Client;
use samovar_aggregate_protocol::GREETING;
use samovar_attest::tls::rustls::client::Resumption;
use samovar_attest::tls::rustls::version::{TLS12, TLS13};
use samovar_attest::tls::rustls::{ClientConfig, HandshakeKind};
use samovar_attest::tls::{Verifier, provider};

use super::server::{Server, simulated};
use crate::support::Run;

#[test]
fn clients_pin_the_image_and_the_owner() {
    let server = Server::start("");
    let pinned = |options: &str| {
        let pins = server.samovar(&format!("aggregate serve --print-policy {options}")).ran();
        fs::write(server.path("pins.toml"), pins.succeeded()).unwrap();
        server.ask("list --policy=pins.toml")
    };
    pinned("").succeeded();
    server.samovar("aggregate list --policy=pins.toml").ran().ended(1, &["refused", "simulat"]);
    let other = format!("--owner={}", "5".repeat(64));
    server
        .samovar(&format!("aggregate serve --print-policy {other}"))
        .ran()
        .refused(&["other settings"]);
    pinned(&format!("{other} --data=new")).ended(1, &["refused", "settings-hash"]);
    pinned("--legacy").ended(1, &["refused", "mrenclave"]);
}

#[test]
fn no_session_is_resumed_and_no_early_data_is_taken() {
    let server = Server::start("");
    for version in [&TLS13, &TLS12] {
        let builder =
            ClientConfig::builder_with_provider(provider()).with_protocol_versions(&[version]);
        let verifier = Arc::new(Verifier::of_any_enclave(simulated()));
        let mut config = builder
            .unwrap()
            .dangerous()
            .with_custom_certificate_verifier(verifier)
            .with_no_client_auth();
        (config.resumption, config.enable_early_data) = (Resumption::in_memory_sessions(256), true);
        let config = Arc::new(config);
        for _ in 0..2 {
            let (mut tls, mut greeting) = (server.tls(config.clone()), [0; 4 + GREETING.len()]);
            assert!(tls.conn.early_data().is_none());
            tls.read_exact(&mut greeting).unwrap();
            assert_eq!(&greeting[4..], GREETING);
            assert_ne!(tls.conn.handshake_kind(), Some(HandshakeKind::Resumed));
            assert_eq!(tls.conn.tls13_tickets_received(), 0);
        }
    }
}

#[test]
fn a_recorded_connection_adds_nothing_when_it_is_played_again() {
    let mut server = Server::start("");
    let stream = server.create("a", 9);
    let relay = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, mut recording) = (relay.local_addr().unwrap().to_string(), Vec::new());
    std::thread::scope(|scope| {
        let contributor = scope.spawn(|| Client::connect(&address, simulated())?.add(&stream, 7.0));
        let (near, mut far, mut buffer) = (relay.accept().unwrap().0, server.socket(), [0; 4096]);
        let (mut back, mut replies) = (near.try_clone().unwrap(), far.try_clone().unwrap());
        scope.spawn(move || io::copy(&mut replies, &mut back));
        while let Ok(len @ 1..) = (&near).read(&mut buffer) {
            recording.extend_from_slice(&buffer[..len]);
            far.write_all(&buffer[..len]).unwrap();
        }
        far.shutdown(Shutdown::Both).unwrap();
        assert_eq!(contributor.join().unwrap().unwrap().count, 1);
    });
    for is_restarted in [false, true] {
        if is_restarted {
            server.serve("");
        }
        let mut socket = server.socket();
        socket.write_all(&recording).unwrap();
        // However the server ends the connection, it has read all that it will.
        let _ = socket.read_to_end(&mut Vec::new());
        assert_eq!(server.client().read(&stream.name).unwrap().last.count, 1);
    }
}
