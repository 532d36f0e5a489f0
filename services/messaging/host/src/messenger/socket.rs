//! The socket `agent` in a profile, which carries lines of JSON between processes of one user.

use std::fs::{self, File, Permissions};
use std::io::{self, BufRead, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

const PATIENCE: Duration = Duration::from_secs(60);

pub(super) type Answer = Result<serde_json::Value, String>;

/// A socket's path may have only 107 bytes, so it goes by way of the open folder.
fn at_socket<T>(folder: &Path, act: impl FnOnce(&str) -> io::Result<T>) -> io::Result<T> {
    let folder = File::open(folder)?;
    act(&format!("/proc/self/fd/{}/agent", folder.as_raw_fd()))
}

pub(super) fn is_same_user(stream: &UnixStream) -> bool {
    rustix::net::sockopt::socket_peercred(stream)
        .is_ok_and(|it| it.uid == rustix::process::geteuid())
}

/// The caller must have the profile open, so a socket that is there is a dead agent's.
pub(super) fn listen(folder: &Path) -> io::Result<UnixListener> {
    at_socket(folder, |path| {
        _ = fs::remove_file(path);
        let listener = UnixListener::bind(path)?;
        fs::set_permissions(path, Permissions::from_mode(0o600)).map(|()| listener)
    })
}

pub(super) fn connect(folder: &Path) -> Option<UnixStream> {
    let stream = at_socket(folder, |path| UnixStream::connect(path)).ok().filter(is_same_user)?;
    stream
        .set_read_timeout(Some(PATIENCE))
        .and(stream.set_write_timeout(Some(PATIENCE)))
        .ok()
        .map(|()| stream)
}

pub(super) fn send(mut stream: &UnixStream, value: &impl Serialize) -> io::Result<()> {
    stream.write_all((serde_json::to_string(value)? + "\n").as_bytes())
}

pub(super) fn receive<T: DeserializeOwned>(stream: &mut impl BufRead) -> io::Result<T> {
    let mut line = String::new();
    match stream.read_line(&mut line)? {
        0 => Err(io::Error::other("it has ended")),
        _ => Ok(serde_json::from_str(&line)?),
    }
}
