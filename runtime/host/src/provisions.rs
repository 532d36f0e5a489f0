//! What the user gives an enclave, besides its arguments.

use std::io::{self, ErrorKind};
use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::process::Command;
use std::str::FromStr;

use socket2::Socket;

/// The parts of the host that an enclave may ask for.
#[derive(Clone, Debug)]
pub struct Provisions {
    /// The streams that it may open by name.
    pub streams: Vec<NamedStream>,
    /// Where sealed folders are kept. It is made when an enclave first uses one.
    pub sealed: PathBuf,
    /// For a test: its package's folder, which it may read.
    pub package: Option<PathBuf>,
}

impl Default for Provisions {
    fn default() -> Self {
        Self { streams: Vec::new(), sealed: "samovar-sealed".into(), package: None }
    }
}

/// `NAME=HOST:PORT`, `NAME=unix:PATH` or `NAME=exec:COMMAND`.
#[derive(Clone, Debug)]
pub struct NamedStream {
    name: String,
    target: String,
}

impl FromStr for NamedStream {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts =
            text.split_once('=').filter(|(name, target)| !name.is_empty() && target.contains(':'));
        let (name, target) =
            parts.ok_or("give NAME=HOST:PORT, NAME=unix:PATH or NAME=exec:COMMAND")?;
        Ok(Self { name: name.into(), target: target.into() })
    }
}

impl std::fmt::Display for NamedStream {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}={}", self.name, self.target)
    }
}

impl NamedStream {
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn connect(&self) -> io::Result<Socket> {
        self.explained(match self.target.split_once(':') {
            Some(("unix", path)) => UnixStream::connect(path).map(Socket::from),
            Some(("exec", command)) => start(command),
            _ => TcpStream::connect(&self.target).map(Socket::from),
        })
    }

    pub(crate) fn listen(&self) -> io::Result<Socket> {
        self.explained(match self.target.split_once(':') {
            Some(("unix", path)) => UnixListener::bind(path).map(Socket::from),
            Some(("exec", _)) => {
                Err(io::Error::new(ErrorKind::AddrNotAvailable, "a command cannot be listened on"))
            }
            _ => TcpListener::bind(&self.target).map(Socket::from),
        })
    }

    /// The ABI carries only the kind of an error, so the user is told the rest.
    fn explained(&self, outcome: io::Result<Socket>) -> io::Result<Socket> {
        outcome
            .inspect_err(|cause| crate::warn(format_args!("cannot open --stream {self} ({cause})")))
    }
}

/// The other end is the command's standard input and output.
fn start(command: &str) -> io::Result<Socket> {
    let (ours, theirs) = UnixStream::pair()?;
    let (input, output) = (OwnedFd::from(theirs.try_clone()?), OwnedFd::from(theirs));
    let mut shell = Command::new("/bin/sh");
    let mut child = shell.args(["-c", "--", command]).stdin(input).stdout(output).spawn()?;
    std::thread::Builder::new().spawn(move || child.wait())?;
    Ok(ours.into())
}
