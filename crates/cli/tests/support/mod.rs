//! What the integration tests share: running `samovar`, and building real enclave programs.
#![allow(dead_code, reason = "each test program uses a part")]

use std::ffi::OsStr;
use std::io::{Read, Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{fs, thread};

use samovar_host::Backend;
#[allow(unused_imports, reason = "each test program uses a part")]
pub use samovar_test_support::{in_repository, installed, needs, outside};
use samovar_toolchain::SGX_TARGET;

pub const SAMOVAR: &str = env!("CARGO_BIN_EXE_samovar");

/// Turns a hang into a failure. It is long enough to build a sysroot on a busy machine.
const PATIENCE: Duration = Duration::from_secs(900);

/// `samovar` with these arguments.
pub fn samovar(args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
    let mut command = Command::new(SAMOVAR);
    command.args(args);
    for setting in [
        "RUST_BACKTRACE",
        "RUSTFLAGS",
        "CARGO_ENCODED_RUSTFLAGS",
        "SAMOVAR_COST_MODEL",
        "CARGO_TERM_COLOR",
    ] {
        command.env_remove(setting);
    }
    command.env("SAMOVAR_PASSPHRASE", PASSPHRASE);
    command
}

/// `samovar cargo` in `folder`. What it builds is kept between test runs, in [`target_dir`].
pub fn cargo_in(folder: &Path, args: &[&str]) -> Command {
    let mut command = samovar(["cargo"]);
    command.args(args).current_dir(folder).env("CARGO_TARGET_DIR", target_dir());
    command
}

pub fn target_dir() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("enclaves")
}

pub fn programs_folder() -> PathBuf {
    in_repository("crates/cli/tests/programs")
}

/// The ELF of one of the programs in `tests/programs`.
pub fn program(name: &str) -> PathBuf {
    static BUILT: OnceLock<Ran> = OnceLock::new();
    BUILT
        .get_or_init(|| cargo_in(&programs_folder(), &["build", "--release", "--locked"]).ran())
        .succeeded();
    target_dir().join(SGX_TARGET).join("release").join(name)
}

/// `samovar run` on one of those programs, with the settings of their manifest.
pub fn run_program(name: &str, options: &[&str], args: &[&str]) -> Command {
    let mut command = samovar(["run"]);
    command.arg(program(name)).args(options).arg("--").args(args).current_dir(programs_folder());
    command
}

/// The simulator, and hardware wherever there is any.
pub fn backends() -> Vec<Backend> {
    [Backend::Sim, Backend::Sgx].into_iter().filter(|it| it.check_available().is_ok()).collect()
}

/// Writes each of `files` under `folder`.
pub fn write_files(folder: &Path, files: &[(&str, &str)]) {
    for (name, text) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

/// The `results.json` in `folder`.
pub fn results_in(folder: &Path) -> serde_json::Value {
    serde_json::from_slice(&fs::read(folder.join("results.json")).unwrap()).unwrap()
}

/// That of every messaging profile.
pub const PASSPHRASE: &str = "correct horse";

/// Polls until `condition` gives something.
pub fn eventually<T>(what: &str, mut condition: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = condition() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(2));
    }
}

/// A child that is killed with the test.
pub struct Background(pub Child);

impl Background {
    /// Its exit status, or 128 plus the signal that ended it.
    pub fn status(&mut self) -> i32 {
        let status = eventually("a process to end", || self.0.try_wait().unwrap());
        status.code().or(status.signal().map(|signal| 128 + signal)).unwrap()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    pub command: String,
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub trait Run {
    /// Runs it to its end, with this standard input.
    fn fed(&mut self, input: &[u8]) -> Ran;

    /// Runs it to its end.
    fn ran(&mut self) -> Ran {
        self.fed(b"")
    }
}

impl Run for Command {
    fn fed(&mut self, input: &[u8]) -> Ran {
        let [mut stdin, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
        stdin.write_all(input).and_then(|()| stdin.rewind()).unwrap();
        self.stdin(stdin).stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
        let status = Background(self.spawn().unwrap()).status();
        let [stdout, stderr] = [stdout, stderr].map(|mut file| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
            String::from_utf8_lossy(&bytes).into_owned()
        });
        Ran { command: format!("{self:?}"), status, stdout, stderr }
    }
}

impl Ran {
    /// Checks the status, and that standard error has each of `parts`.
    #[track_caller]
    pub fn ended(&self, status: i32, parts: &[&str]) -> &Self {
        let Self { command, stdout, stderr, .. } = self;
        assert_eq!(self.status, status, "{command}\n{stdout}\n{stderr}");
        for part in parts {
            assert!(stderr.contains(part), "no {part:?} from {command}\n{stderr}");
        }
        self
    }

    /// Checks for success, and returns standard output.
    #[track_caller]
    pub fn succeeded(&self) -> &str {
        &self.ended(0, &[]).stdout
    }

    /// Checks for success, and parses standard output.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(self.succeeded()).unwrap()
    }

    /// Checks that bad input got status 2 and one line that has each of `parts`.
    #[track_caller]
    pub fn refused(&self, parts: &[&str]) {
        self.ended(2, parts);
        assert_eq!(
            (self.stderr.lines().count(), &*self.stdout),
            (1, ""),
            "{}\n{}",
            self.command,
            self.stderr
        );
    }
}
