//! OpenSSL, Python and Java, each on TLS 1.2 and 1.3, and each checking the certificate.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::server::{Server, check, self_signed};
use crate::support::{Background, Run, in_repository, installed};

const VERSIONS: [&str; 2] = ["TLSv1.2", "TLSv1.3"];

/// Tries an attested server and one with a self-signed certificate, whose path it is given.
fn against_both(talk: impl Fn(&Server, &Path, &str)) {
    let (attested, folder) = (Server::start(&[]), self_signed(&[]));
    let given = Server::start_in(folder.path(), &["--cert=server.crt", "--key=server.key"]);
    for (certificate, server) in
        [(attested.export_certificate(), attested), (folder.path().join("server.crt"), given)]
    {
        VERSIONS.iter().for_each(|version| talk(&server, &certificate, version));
    }
}

fn source(name: &str) -> PathBuf {
    in_repository("crates/cli/tests/stream").join(name)
}

#[test]
fn openssl() {
    if !installed("openssl") {
        return;
    }
    against_both(|server, certificate, version| {
        let mut command = Command::new("openssl");
        command.args(["s_client", "-quiet", "-verify_return_error", "-verify_hostname=localhost"]);
        command.args([&version.replace("TLSv1.", "-tls1_"), "-connect", &server.address()]);
        command.arg("-CAfile").arg(certificate).stderr(Stdio::null());
        let mut client =
            Background(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        client.0.stdin.as_mut().unwrap().write_all(b"hello\n\n\xff\xfe\n").unwrap();
        let mut replies = BufReader::new(client.0.stdout.take().unwrap()).lines();
        for line in [&b"hello"[..], b"", b"\xff\xfe"] {
            check(&replies.next().expect(version).unwrap(), line);
        }
    });
}

#[test]
fn python() {
    if !installed("python3") {
        return;
    }
    against_both(|server, certificate, version| {
        let mut command = Command::new("python3");
        command.arg(source("client.py")).arg(certificate).args([&server.port.to_string(), version]);
        assert_eq!(command.ran().succeeded(), format!("{version}: 5 replies are right\n"));
    });
}

fn java_says(server: &Server, version: &str, arguments: &[&str]) {
    let mut command = Command::new("java");
    command.arg(source("Client.java")).args([&server.port.to_string(), version]).args(arguments);
    assert_eq!(command.ran().succeeded(), format!("{version}: 4 replies are right\n"));
}

#[test]
fn java() {
    if !installed("javac") {
        return;
    }
    against_both(|server, pem, version| java_says(server, version, &[pem.to_str().unwrap()]));

    let folder = self_signed(&["-k", "server.p12", "-t", "client.p12", "--password=secret"]);
    let server = Server::start_in(folder.path(), &["-k", "server.p12", "--password=secret"]);
    java_says(&server, "TLSv1.2", &[folder.path().join("client.p12").to_str().unwrap(), "secret"]);
}
