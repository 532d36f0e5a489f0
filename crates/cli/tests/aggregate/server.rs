//! A folder, and the `samovar aggregate serve` that runs in it.

use std::fs::{self, File};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use samovar_aggregate_client::{Budget, Client, Credential, Mechanism, Parameters, Policy, Stream};
use samovar_attest::tls::rustls::{ClientConfig, ClientConnection, StreamOwned};
use samovar_attest::tls::{Clock, Verifier, client_config};
use tempfile::TempDir;

use crate::support::{Background, Ran, Run, eventually, samovar};

const PATIENCE: Duration = Duration::from_secs(600);

pub fn simulated() -> Policy {
    Policy { allow_simulated: true, ..Policy::default() }
}

pub fn tls_config() -> ClientConfig {
    client_config(Verifier::of_any_enclave(simulated()), None, &Clock::system())
}

pub struct Server {
    pub process: Option<Background>,
    pub address: String,
    folder: TempDir,
}

impl Server {
    /// An empty folder.
    pub fn new() -> Self {
        Self { process: None, address: "127.0.0.1:0".into(), folder: tempfile::tempdir().unwrap() }
    }

    pub fn start(options: &str) -> Self {
        let mut server = Self::new();
        server.serve(options);
        server
    }

    /// Kills any server, with SIGKILL, and starts one.
    pub fn serve(&mut self, options: &str) {
        self.process = None;
        let [out, err] = ["out", "err"].map(|name| File::create(self.path(name)).unwrap());
        let mut command =
            self.samovar(&format!("aggregate serve --port=0 --handshake-timeout=600 {options}"));
        let mut process = Background(command.stdout(out).stderr(err).spawn().unwrap());
        self.address = eventually("the server to be ready", || {
            assert!(process.0.try_wait().unwrap().is_none(), "{}", self.read("err"));
            let line = self.read("out");
            Some(format!("127.0.0.1:{}", line.strip_suffix('\n')?.split_once(" on port ")?.1))
        });
        self.process = Some(process);
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn samovar(&self, words: &str) -> Command {
        let mut command = samovar(words.split_whitespace());
        command.current_dir(&self.folder).env("SAMOVAR_MACHINE", self.path("machine.json"));
        command.env("SAMOVAR_AGGREGATE_SERVER", &self.address);
        command.env("XDG_STATE_HOME", self.path("state"));
        command
    }

    /// A client's command, which accepts simulated evidence.
    pub fn command(&self, words: &str) -> Command {
        self.samovar(&format!("aggregate {words} --allow-simulated --timeout=600"))
    }

    pub fn ask(&self, words: &str) -> Ran {
        self.command(words).ran()
    }

    pub fn client(&self) -> Client {
        Client::connect_with_patience(&self.address, simulated(), PATIENCE).unwrap()
    }

    /// A stream of values from 0 to 10.
    pub fn create(&self, name: &str, capacity: u64) -> Stream {
        let owner = Credential::from_text(&self.read("owner.key")).unwrap();
        let parameters = Parameters::new(Mechanism::Blt, capacity, [0.0, 10.0], Budget::Rho(0.5));
        self.client().create(&owner, &name.parse().unwrap(), parameters.unwrap()).unwrap()
    }

    pub fn socket(&self) -> TcpStream {
        let socket = TcpStream::connect(&self.address).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).map(|()| socket).unwrap()
    }

    pub fn tls(&self, config: Arc<ClientConfig>) -> StreamOwned<ClientConnection, TcpStream> {
        let tls = ClientConnection::new(config, "localhost".try_into().unwrap()).unwrap();
        StreamOwned::new(tls, self.socket())
    }
}
