//! `samovar stream client`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::Arc;
use std::thread;

use samovar_attest::decode_pem;
use samovar_attest::tls::{provider, rustls};
use samovar_stream_protocol::{Ack, Receipt, Status};

use super::server::{Server, client, everywhere, self_signed, serve};
use crate::support::{Ran, Run};

#[test]
fn a_load_test_checks_every_reply_and_times_handshakes_apart() {
    for backend in everywhere() {
        let server = Server::start(&["--on", backend, "--work=light", "--threads=3"]);
        let report = server.client(&["-c", "7", "-m", "300", "--depth=16", "--json"]).json();
        for (name, count) in [("clients", 7), ("sent", 2100), ("acknowledged", 2100), ("errors", 0)]
        {
            assert_eq!(report[name], count, "{name}");
        }
        for times in [&report["latency"], &report["handshake"]] {
            let rising = ["min", "p50", "p99", "max"].map(|name| times[name].as_f64().unwrap());
            assert!(rising[0] > 0.0 && rising.is_sorted(), "{times}");
        }
        assert_eq!(server.metric("samovar_stream_lines_total"), 2100.0);
    }
}

#[test]
fn the_originals_flags_give_the_originals_lines() {
    let server = Server::start(&[]);
    let alone = server.client(&["-h", "127.0.0.1", "-m", "3"]);
    let expected = "=== Statistics ===\nTotal messages sent: 3\nSuccessful acknowledgments: 3\n";
    assert!(alone.succeeded().starts_with(expected), "{alone:?}");
    let many = server.client(&["-l", "-m", "2"]);
    let expected = "=== Load Test Results ===\nTotal clients: 10\nMessages per client: 2\n\
                    Total messages processed: 20\nTotal errors: 0\nTotal time: ";
    assert!(many.succeeded().starts_with(expected), "{many:?}");
    assert!(many.stdout.contains(" messages/second\nAverage latency: "));
}

#[test]
fn a_fixed_rate_sends_nothing_early() {
    let server = Server::start(&["--work=light"]);
    let report = server.client(&["-c", "3", "-m", "17", "--rate=200", "--json"]).json();
    assert_eq!(report["acknowledged"], 51);
    assert!(report["seconds"].as_f64().unwrap() >= 0.25, "{report}");
}

#[test]
fn ten_thousand_connections_fit_one_thread_and_the_default_heap() {
    let server = Server::with_default_heap(&["--work=light"]);
    let report = server.client(&["-c", "10000", "-m", "2", "--timeout=10m", "--json"]).json();
    assert_eq!((&report["acknowledged"], &report["errors"]), (&20_000.into(), &0.into()));
}

#[test]
fn simulated_evidence_and_other_enclaves_are_refused() {
    let server = Server::start(&["--on=sim"]);
    client(server.port, &[]).ran().ended(1, &["refused", "--allow-simulated"]);
    server.client(&["--mrenclave", &"ab".repeat(32)]).ended(1, &["refused", "mrenclave"]);
    server.client(&["--settings-hash", &"ab".repeat(32)]).ended(1, &["refused", "settings"]);
    server.client(&["-m", "1"]).ended(0, &["simulated", "unchecked"]);
    assert_eq!(server.metric("samovar_stream_lines_total"), 1.0);

    let folder = tempfile::tempdir().unwrap();
    let printed = serve(folder.path(), &["--on=sim", "--heap-size=32M", "--print-policy"]).ran();
    let policy = folder.path().join("policy.toml");
    std::fs::write(&policy, printed.succeeded()).unwrap();
    let pins = ["--policy", policy.to_str().unwrap()];
    assert!(!server.client(&pins).ended(0, &[]).stderr.contains("unchecked"));
    let lighter = Server::start(&["--on=sim", "--work=light"]);
    lighter.client(&pins).ended(1, &["refused", "settings"]);
}

/// Runs the client against a server that gives `answer` for each line, or hangs up.
fn against(answer: fn(usize, &str) -> Option<Vec<u8>>, options: &[&str]) -> Ran {
    let folder = self_signed(&[]);
    let read = |name, label| decode_pem(label, &std::fs::read(folder.path().join(name)).unwrap());
    let chain = read("server.crt", "CERTIFICATE").into_iter().map(Into::into).collect();
    let key = read("server.key", "PRIVATE KEY").remove(0).try_into().unwrap();
    let config = rustls::ServerConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&rustls::version::TLS12])
        .and_then(|it| it.with_no_client_auth().with_single_cert(chain, key));
    let tls = rustls::ServerConnection::new(Arc::new(config.unwrap())).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        let mut stream = BufReader::new(rustls::StreamOwned::new(tls, listener.accept().ok()?.0));
        (1..).try_for_each(|number| {
            let line = (&mut stream).lines().next()?.ok()?;
            stream.get_mut().write_all(&answer(number, &line)?).ok()
        })
    });
    trusting(port, folder.path(), options)
}

fn trusting(port: u16, folder: &Path, options: &[&str]) -> Ran {
    client(port, &["--cert=server.crt", "-m", "5"]).args(options).current_dir(folder).ran()
}

fn ack(line: &str) -> Vec<u8> {
    let (receipt, mut reply) = (Receipt::of(line.as_bytes()), Vec::new());
    Ack { receipt, processing_time_ms: 0, status: Status::Success }.write(&mut reply);
    reply
}

#[test]
fn a_wrong_or_missing_reply_fails_the_run_and_is_counted() {
    let swapped = |number, line: &str| Some(ack(&line.replace('A', ["A", "B"][number / 4])));
    let ran = against(swapped, &[]);
    ran.ended(1, &["2 of 5 messages", "message 4 has checksum"]);
    assert!(ran.stdout.contains("Successful acknowledgments: 3\nTotal errors: 2\n"));
    against(|number, line| (number < 3).then(|| ack(line)), &[]).ended(1, &["3 of 5", "closed"]);
    against(|_, _| Some(Vec::new()), &["--timeout=2s"]).ended(1, &["5 of 5", "no reply came"]);
}

#[test]
fn a_pipeline_sends_without_waiting() {
    let only_at_the_end = |number, _: &str| Some(if number < 5 { vec![] } else { b"?\n".into() });
    against(only_at_the_end, &["--depth=5"]).ended(1, &["message 1 is no ACK"]);
    against(only_at_the_end, &["--rate=1000"]).ended(1, &["message 1 is no ACK"]);
}

#[test]
fn a_port_that_is_silent_or_closed_is_named() {
    let (folder, listener) = (self_signed(&[]), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = listener.local_addr().unwrap().port();
    let run = || trusting(port, folder.path(), &["--timeout=200ms"]);
    run().ended(1, &[&format!("127.0.0.1:{port}"), "silent"]);
    // It no longer listens, and keeps its port from any other test.
    socket2::SockRef::from(&listener).shutdown(std::net::Shutdown::Read).unwrap();
    run().ended(1, &["cannot connect", "refused"]);
}

#[test]
fn bad_usage_is_one_line() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    for (options, part) in [
        (&["-m", "0"][..], "--messages"),
        (&["-c", "0"], "--clients"),
        (&["--depth=0"], "--depth"),
        (&["--rate=nan"], "above 0"),
        (&["--host=127.0.0.1:80"], "--port"),
        (&["--cert=missing.pem"], "missing.pem"),
        (&["--cert=missing.pem", "--allow-simulated"], "cannot be used with"),
    ] {
        client(listener.local_addr().unwrap().port(), options).ran().refused(&[part]);
    }
}
