//! A running `samovar stream serve`, and a plain blocking connection to it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use samovar_attest::Policy;
use samovar_attest::tls::rustls::{ClientConnection, StreamOwned};
use samovar_attest::tls::{Clock, Verifier, client_config};
use samovar_keys::Contents;
use samovar_stream_bench::client::Trust;
use samovar_stream_protocol::{Ack, Receipt, Status};
use tempfile::TempDir;

use crate::support::{Background, Ran, Run, backends, eventually, installed, samovar};

const PATIENCE: Option<Duration> = Some(Duration::from_secs(120));

/// Every back end of this machine.
pub fn everywhere() -> Vec<&'static str> {
    ["native"].into_iter().chain(backends().into_iter().map(|it| it.name())).collect()
}

pub const JVM: &str = "jvm-local";

/// Those, the Java server, and any other variants that `SAMOVAR_TEST_VARIANTS` lists.
pub fn every_server() -> Vec<&'static str> {
    let more =
        std::env::var("SAMOVAR_TEST_VARIANTS").unwrap_or_default().leak().split_terminator(',');
    everywhere().into_iter().chain(installed("javac").then_some(JVM)).chain(more).collect()
}

/// `samovar stream client` for a port of this machine.
pub fn client(port: u16, options: &[&str]) -> Command {
    let mut command = samovar(["stream", "client", "--port", &port.to_string()]);
    if !options.iter().any(|it| *it == "-h" || it.starts_with("--host")) {
        command.arg("--host=127.0.0.1");
    }
    command.args(options);
    command
}

/// `samovar stream serve` in `folder`, on a port of its own.
pub fn serve(folder: &Path, options: &[&str]) -> Command {
    let mut command = samovar(["stream", "serve", "--port=0"]);
    command.args(options).current_dir(folder).env("SAMOVAR_MACHINE", folder.join("machine.json"));
    command.env("TMPDIR", folder);
    command
}

/// A folder in which `samovar stream cert` has run.
pub fn self_signed(options: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    samovar(["stream", "cert"]).args(options).current_dir(&folder).ran().succeeded();
    folder
}

pub struct Server {
    pub process: Background,
    pub port: u16,
    /// Only Samovar's own server has one.
    pub admin: Option<u16>,
    /// Any other shows a certificate of its own.
    pinned: Option<PathBuf>,
    scratch: TempDir,
}

impl Server {
    pub fn start(options: &[&str]) -> Self {
        Self::spawn(None, options, &["--heap-size=32M"])
    }

    pub fn with_default_heap(options: &[&str]) -> Self {
        Self::spawn(None, options, &[])
    }

    /// Its options name files in `folder`.
    pub fn start_in(folder: &Path, options: &[&str]) -> Self {
        Self::spawn(Some(folder), options, &["--heap-size=32M"])
    }

    fn spawn(folder: Option<&Path>, options: &[&str], if_own: &[&str]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let [out, err] = ["out", "err"].map(|name| scratch.path().join(name));
        let mut command = serve(folder.unwrap_or(scratch.path()), options);
        command.stdout(File::create(&out).unwrap()).stderr(File::create(&err).unwrap());
        if !options.windows(2).any(|it| it[0] == "--on" && !everywhere().contains(&it[1])) {
            command.args(if_own).arg("--admin=127.0.0.1:0");
        } else if !options.contains(&"--handshake-timeout") {
            // A JVM is slow on a busy machine, and a connection shakes hands only at its first use.
            command.arg("--handshake-timeout=900");
        }
        let mut process = Background(command.spawn().unwrap());
        let read = |path| fs::read_to_string(path).unwrap();
        let port = eventually("the server to be ready", || {
            assert!(process.0.try_wait().unwrap().is_none(), "{options:?}: {}", read(&err));
            read(&out).strip_prefix("TLS Server started on port ")?.strip_suffix('\n')?.parse().ok()
        });
        let log = read(&err);
        let after = |text| Some(log.split_once(text)?.1);
        let admin = after("127.0.0.1:")
            .and_then(|it| it.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok());
        let pinned = after("pin it with --cert ").and_then(|it| it.lines().next()).map(Into::into);
        Self { process, port, admin, pinned, scratch }
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// The client, which accepts this server's evidence.
    pub fn client(&self, options: &[&str]) -> Ran {
        client(self.port, options).arg("--allow-simulated").ran()
    }

    /// Its attested certificate, for ordinary clients to pin.
    pub fn export_certificate(&self) -> PathBuf {
        let path = self.scratch.path().join("enclave.pem");
        let mut verify = samovar(["verify", "--allow-simulated", "--connect", &self.address()]);
        verify.arg("--export-cert").arg(&path).ran().succeeded();
        path
    }

    /// A figure of its metrics, or 0 if it has none yet.
    pub fn metric(&self, name: &str) -> f64 {
        let (mut socket, mut page) =
            (TcpStream::connect(("127.0.0.1", self.admin.unwrap())).unwrap(), String::new());
        socket.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
        socket.read_to_string(&mut page).unwrap();
        let value = page.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        value.map_or(0.0, |it| it.parse().unwrap())
    }

    pub fn socket(&self) -> TcpStream {
        let socket = TcpStream::connect(self.address()).unwrap();
        socket.set_read_timeout(PATIENCE).and(socket.set_write_timeout(PATIENCE)).unwrap();
        socket.set_nodelay(true).unwrap();
        socket
    }

    pub fn connect(&self) -> Connection {
        let verifier = Verifier::of_any_enclave(Policy { allow_simulated: true, ..<_>::default() });
        let config = match &self.pinned {
            None => client_config(verifier, None, &Clock::system()).into(),
            Some(path) => {
                let (pem, mut contents) = (fs::read_to_string(path).unwrap(), Contents::default());
                contents.add(pem.as_bytes(), &pem, "").unwrap();
                Trust::certificates(contents.into_certificates().unwrap()).config().unwrap()
            }
        };
        let tls = ClientConnection::new(config, "localhost".try_into().unwrap()).unwrap();
        Connection(BufReader::new(StreamOwned::new(tls, self.socket())))
    }
}

pub struct Connection(pub BufReader<StreamOwned<ClientConnection, TcpStream>>);

impl Connection {
    pub fn send(&mut self, bytes: &[u8]) {
        self.0.get_mut().write_all(bytes).and_then(|()| self.0.get_mut().flush()).unwrap();
    }

    /// Sends empty lines and reads nothing, until that fails.
    pub fn flood(&mut self) -> std::io::Error {
        let stream = self.0.get_mut();
        stream.sock.set_write_timeout(Some(Duration::from_secs(1))).unwrap();
        // Each byte earns a reply of some sixty, so all of these would fill 4 GiB.
        let flood = (0..4096).try_for_each(|_| {
            // Past the stream, which would read when it cannot write.
            let mut record = Vec::new();
            stream.conn.writer().write_all(&[b'\n'; 16 << 10])?;
            stream.conn.write_tls(&mut record)?;
            stream.sock.write_all(&record)
        });
        flood.unwrap_err()
    }

    /// The next reply, without its end; empty once the server has closed in good order.
    pub fn reply(&mut self) -> String {
        let mut reply = String::new();
        self.0.read_line(&mut reply).unwrap();
        reply.trim_end_matches('\n').into()
    }

    /// Checks that the next reply is the one for `line`, and returns its processing time.
    #[track_caller]
    pub fn expect(&mut self, line: &[u8]) -> u64 {
        check(&self.reply(), line)
    }

    #[track_caller]
    pub fn ask(&mut self, line: &[u8]) -> u64 {
        self.send(&[line, b"\n"].concat());
        self.expect(line)
    }
}

#[track_caller]
pub fn check(reply: &str, line: &[u8]) -> u64 {
    let ack = Ack::parse(reply.as_bytes()).unwrap_or_else(|| panic!("{reply:?} is no ACK"));
    assert_eq!((ack.receipt, ack.status), (Receipt::of(line), Status::Success));
    ack.processing_time_ms
}
