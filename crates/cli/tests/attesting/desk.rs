//! What the tests of attestation and sealing share.

use std::fs;
use std::io::{BufRead, BufReader, Lines};
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command, Stdio};
use std::sync::OnceLock;

use samovar_toolchain::SGX_TARGET;
use tempfile::TempDir;

use crate::support::{Background, Ran, Run, cargo_in, in_repository, outside, samovar, target_dir};

/// The real quote's folder, if it is at hand.
pub fn real_quote_folder() -> Option<PathBuf> {
    outside("sgx-quote")
}

/// A folder to work in, which is a simulated machine of its own.
pub struct Desk(TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Copies in the real quote and its collateral, and returns what is known of them.
    pub fn with_real_quote() -> Option<(Self, serde_json::Value)> {
        let (desk, folder) = (Self::new(), real_quote_folder()?);
        for name in ["quote.bin", "collateral.json"] {
            desk.write(name, fs::read(folder.join(name)).unwrap());
        }
        Some((
            desk,
            serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap(),
        ))
    }

    /// `samovar` with the words of `line`.
    pub fn samovar(&self, line: &str) -> Command {
        let mut command = samovar(line.split_whitespace());
        for setting in ["SAMOVAR_PCCS", "SAMOVAR_PCCS_CA", "SAMOVAR_PCCS_ANY_CERTIFICATE"] {
            command.env_remove(setting);
        }
        command.current_dir(&self.0).env("SAMOVAR_MACHINE", self.path("machine.json"));
        command
    }

    /// Another program, with the words of `line`.
    pub fn tool(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(&self.0);
        command
    }

    /// Signs one of the programs in `tests/trusted` as `NAME.sgxs`, and returns its MRENCLAVE.
    /// Another `--threads` makes another image of the same program.
    pub fn sign(&self, program: &str, name: &str, options: &str) -> String {
        let line = format!("sign -o {name}.sgxs --heap-size 4M --stack-size 256K {options}");
        self.samovar(&line).arg(trusted_program(program)).ran().succeeded();
        self.mrenclave(&format!("{name}.sgxs"))
    }

    pub fn mrenclave(&self, image: &str) -> String {
        let description = self.samovar(&format!("inspect {image} --json")).ran().json();
        description["mrenclave"].as_str().unwrap().into()
    }

    /// `samovar run` on `NAME.sgxs`.
    pub fn run(&self, name: &str, args: &[&str]) -> Command {
        let mut command = self.samovar(&format!("run {name}.sgxs --cost-model none --"));
        command.args(args);
        command
    }

    /// The one line that such a run prints.
    #[track_caller]
    pub fn output(&self, name: &str, args: &[&str]) -> String {
        self.run(name, args).ran().succeeded().trim_end().into()
    }
}

fn trusted_program(name: &str) -> PathBuf {
    static BUILT: OnceLock<Ran> = OnceLock::new();
    BUILT.get_or_init(|| build(&in_repository("crates/cli/tests/trusted"))).succeeded();
    built(name)
}

pub fn build(folder: &Path) -> Ran {
    cargo_in(folder, &["build", "--release", "--locked"]).ran()
}

pub fn built(name: &str) -> PathBuf {
    target_dir().join(SGX_TARGET).join("release").join(name)
}

/// A server whose first line of output ends with its address.
pub struct Server {
    pub process: Background,
    pub address: String,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Server {
    pub fn start(command: &mut Command) -> Self {
        let mut process = Background(command.stdout(Stdio::piped()).spawn().unwrap());
        let lines = BufReader::new(process.0.stdout.take().unwrap()).lines();
        let mut server = Self { process, address: String::new(), lines };
        server.address = server.next_line().rsplit(' ').next().unwrap().into();
        server
    }

    pub fn next_line(&mut self) -> String {
        self.lines.next().expect("the server ended").unwrap()
    }
}

/// Checks that evidence was refused with status 1, in one line that names `check`.
#[track_caller]
pub fn assert_refused_by(ran: &Ran, check: &str) {
    ran.ended(1, &[&format!("the {check} check failed")]);
    assert_eq!(ran.stderr.lines().count(), 1, "{}", ran.stderr);
}
