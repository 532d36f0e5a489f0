//! What these tests need of a service beyond its own tests' helpers.

use std::io::{self, ErrorKind, Read};
use std::net::TcpStream;
use std::time::Duration;

use samovar_attest::tls::rustls::{ClientConnection, StreamOwned};

use crate::aggregate::server::tls_config;
use crate::events::app::{App, started};
use crate::messaging::cluster::{Cluster, ports};
use crate::support::Background;

/// With these a server ends no connection for being slow, so an end can only be a refusal.
pub const PATIENT: [&str; 2] = ["--handshake-timeout=3600", "--idle-timeout=0"];

pub fn socket(port: u16) -> TcpStream {
    samovar_client::connect(("127.0.0.1", port), Duration::from_secs(120)).unwrap()
}

pub fn tls(port: u16) -> StreamOwned<ClientConnection, TcpStream> {
    let tls = ClientConnection::new(tls_config().into(), "localhost".try_into().unwrap());
    StreamOwned::new(tls.unwrap(), socket(port))
}

/// Reads until the server hangs up, in good order or not.
#[track_caller]
pub fn await_end(mut connection: impl Read) {
    let end = io::copy(&mut connection, &mut io::sink()).map_err(|it| it.kind());
    assert_ne!(end, Err(ErrorKind::WouldBlock), "the server kept the connection");
}

/// A patient node for `app`, which keeps its programs in the folder `node`, and its port.
pub fn node(app: &App, port: u16) -> (Background, u16) {
    let key = app.run("key").succeeded().trim().to_owned();
    let mut command = app.samovar(&format!("events node --listen 127.0.0.1:{port} --log error"));
    std::fs::create_dir_all(app.path("node")).unwrap();
    command.args(["--deployer", &key]).args(PATIENT).env("TMPDIR", app.path("node"));
    let (node, line) = started(&mut command, "listening");
    (node, line.trim().rsplit(':').next().unwrap().parse().unwrap())
}

/// Starts such a node for each in the descriptor, and deploys it.
pub fn deploy(app: &mut App) {
    for entry in 0..app.descriptor["nodes"].as_array().unwrap().len() {
        app.nodes.push(node(app, 0));
        app.descriptor["nodes"][entry]["reactive_port"] = app.nodes[entry].1.into();
    }
    app.deploy();
}

/// A cluster of one patient server.
pub fn patient_cluster() -> Cluster {
    let mut cluster = Cluster::new("sim");
    cluster.place = Box::new(|server, mut command| {
        command.args(server.map(|_| PATIENT).into_iter().flatten());
        command
    });
    cluster.init(&[&ports(), "--servers=1"]);
    cluster.serve_all(1);
    cluster
}

/// The control port of server 0. Its data port, its peers' port and the next server's follow.
pub fn first_port(cluster: &Cluster) -> u16 {
    let manifest = cluster.read("cluster.toml");
    manifest.split_once("127.0.0.1:").unwrap().1.split('"').next().unwrap().parse().unwrap()
}

/// Registers a user, who writes its own name to `to`. It is not online again, so only the
/// cluster's disk has the text afterwards.
pub fn write_as_stranger(cluster: &Cluster, user: &str, to: &str) -> String {
    let address = cluster.register(user);
    cluster.run(user, &["send", to, user]).succeeded();
    format!("{address}: {user}\n")
}
