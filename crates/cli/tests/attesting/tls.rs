//! Attested TLS between real images, `samovar verify` and OpenSSL.

use std::io::Write;
use std::net::TcpListener;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use super::desk::{Desk, Server, assert_refused_by};
use crate::support::{Run, eventually, in_repository, installed, outside};
use samovar_attest::tls::extensions::{encode_endorsements, encode_packed_endorsements};
use samovar_attest::{Collateral, Time};

const POLICY: &str = "allow-simulated = true";

#[test]
fn a_verified_enclave_can_be_pinned_and_stays_pinned_as_it_refreshes() {
    let desk = Desk::new();
    let mrenclave = desk.sign("keeper", "keeper", "");
    let server = Server::start(&mut desk.run("keeper", &["", "serve", "anyone"]));
    let address = &server.address;
    let verify =
        |options: &str| desk.samovar(&format!("verify --connect {address} {options}")).ran();
    let settings = desk.samovar("policy hash").ran().succeeded().to_owned();
    let pins = format!("--allow-simulated --mrenclave {mrenclave} --settings-hash {settings}");

    for (options, check) in [
        (format!("--mrenclave {mrenclave}"), "simulated"),
        (format!("--allow-simulated --mrenclave {settings}"), "mrenclave"),
        (format!("--allow-simulated --settings-hash {mrenclave}"), "settings-hash"),
    ] {
        assert_refused_by(&verify(&format!("{options} --export-cert pinned.pem")), check);
        assert!(!desk.path("pinned.pem").exists());
    }
    let verdict = verify(&format!("{pins} --export-cert pinned.pem --json")).json();
    assert_eq!(verdict["mrenclave"], mrenclave);

    if !installed("openssl") {
        return;
    }
    let text = desk.tool("openssl x509 -in pinned.pem -noout -text").ran();
    assert!(text.succeeded().contains("2.23.133.5.4.9"));
    let client = |address: &str, version: &str, days: &str| {
        let trust = "-CAfile pinned.pem -verify_hostname localhost -verify_return_error";
        desk.tool(&format!("openssl s_client -quiet {version} {trust} -connect {address}"))
            .fed(format!("{days}\n").as_bytes())
    };
    let first_expiry = client(address, "-tls1_2", "0").succeeded().trim().to_owned();
    assert_eq!(verdict["valid_until"], first_expiry);

    let later = format!("{pins} --at {}", Time::now().plus(Duration::from_hours(41 * 24)));
    assert_refused_by(&verify(&later), "collateral");
    // Just before the collateral expires, and then when it would have.
    for days in ["29", "40"] {
        let due = Time::now().plus(Duration::from_hours(24 * (days.parse::<u64>().unwrap() + 29)));
        let expiry =
            || client(address, "-tls1_3", days).succeeded().trim().parse::<Time>().unwrap();
        eventually("newer collateral", || (expiry() > due).then_some(()));
    }
    verify(&later).succeeded();

    let restarted = Server::start(&mut desk.run("keeper", &["", "serve", "anyone"]));
    client(&restarted.address, "-tls1_3", "0").ended(1, &["certificate verify failed"]);
}

#[test]
fn a_quote_moved_to_another_key_is_refused_as_is_a_server_without_one() {
    if !installed("openssl") {
        return;
    }
    let desk = Desk::new();
    desk.sign("keeper", "keeper", "");
    let verify = |address: &str| {
        desk.samovar(&format!(
            "verify --connect {address} --allow-simulated --export-cert cert.pem"
        ))
        .ran()
    };
    verify(&Server::start(&mut desk.run("keeper", &["", "serve", "anyone"])).address).succeeded();
    for line in [
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=x -keyout key.pem -out plain.pem",
        "x509 -in cert.pem -signkey key.pem -out moved.pem",
    ] {
        desk.tool(&format!("openssl {line}")).ran().succeeded();
    }
    for (certificate, check) in [("moved.pem", "key-binding"), ("plain.pem", "format")] {
        let line = format!(
            "openssl s_server -no_dhe -accept 127.0.0.1:0 -cert {certificate} -key key.pem"
        );
        let server = Server::start(desk.tool(&line).stdin(Stdio::piped()).stderr(Stdio::null()));
        assert_refused_by(&verify(&server.address), check);
    }

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let not_tls = thread::spawn(move || {
        let (mut socket, _) = listener.accept().unwrap();
        socket.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n").map(|()| socket)
    });
    verify(&address).ended(1, &["no TLS handshake"]);
    not_tls.join().unwrap().unwrap();
}

#[test]
fn enclaves_on_two_machines_admit_each_other_and_no_one_else() {
    let (here, there) = (Desk::new(), Desk::new());
    let ours = here.sign("keeper", "keeper", "");
    there.sign("keeper", "keeper", "");
    there.sign("keeper", "other", "--threads 2");
    here.write("policy.toml", POLICY);
    let settings = here.samovar("policy hash policy.toml").ran().succeeded().trim().to_owned();
    let mut server = Server::start(&mut here.run("keeper", &[POLICY, "serve", "attested"]));
    let expiry = there.output("keeper", &[POLICY, "call", &server.address]);
    assert!(expiry.parse::<Time>().unwrap() > Time::now());

    // These clients accept the server, so that it is the server that refuses them.
    let trusting = format!("{POLICY}\nmrenclave = '{ours}'\nsettings-hash = '{settings}'");
    for (image, check) in [("other", "mrenclave"), ("keeper", "settings-hash")] {
        there.run(image, &[&trusting, "call", &server.address]).ran().ended(1, &[]);
        assert!(server.next_line().starts_with(&format!("the {check} check failed")));
    }
    there
        .run("keeper", &["", "call", &server.address])
        .ran()
        .ended(1, &["the simulated check failed"]);

    let mut real_only = Server::start(&mut here.run("keeper", &["", "serve", "attested"]));
    let settings = here.samovar("policy hash").ran().succeeded().trim().to_owned();
    let trusting = format!("{POLICY}\nsettings-hash = '{settings}'");
    there.run("keeper", &[&trusting, "call", &real_only.address]).ran().ended(1, &[]);
    assert!(real_only.next_line().starts_with("the simulated check failed"));
}

#[test]
fn mbed_tls_connects_though_the_collateral_is_longer_than_its_limit() {
    const LIMIT: usize = 16_384;
    let desk = Desk::new();
    desk.sign("keeper", "keeper", "");
    let server = Server::start(&mut desk.run("keeper", &["", "serve", "anyone"]));
    desk.samovar(&format!(
        "verify --connect {} --allow-simulated --export-cert pinned.pem",
        server.address
    ))
    .ran()
    .succeeded();
    // A certificate alone, as a foreign server shows it, has its collateral fetched.
    desk.samovar("verify pinned.pem --allow-simulated").ran().succeeded();
    let simulated =
        Collateral::from_json(desk.samovar("collateral fetch pinned.pem").ran().succeeded())
            .unwrap();
    assert!(encode_endorsements(&simulated).len() > LIMIT);
    if let Some(path) = outside("evidence/icelake-00606a000000-collateral.json") {
        let real = Collateral::from_json(&std::fs::read_to_string(path).unwrap()).unwrap();
        // A real quote's certificate takes under 6,000 bytes.
        assert!(
            encode_endorsements(&real).len() > LIMIT
                && encode_packed_endorsements(&real).len() < LIMIT - 7000
        );
    }
    if !std::path::Path::new("/usr/include/mbedtls/ssl.h").exists()
        && std::env::var_os("CI").is_none()
    {
        return;
    }
    let source = in_repository("crates/cli/tests/attesting/mbed_client.c");
    desk.tool("gcc -Wall -Wextra -Werror -o client")
        .arg(source)
        .args(["-lmbedtls", "-lmbedx509", "-lmbedcrypto"])
        .ran()
        .succeeded();
    let port = server.address.rsplit(':').next().unwrap();
    std::process::Command::new(desk.path("client"))
        .arg(port)
        .arg(desk.path("pinned.pem"))
        .ran()
        .succeeded();
}
