//! A service as a Linux program, which has its reactor within it.

use std::io::{self, Read};
use std::path::Path;

use samovar_abi::batch::{Batch, Start};

use crate::shared::fatal;
use crate::storage::write_whole;
use crate::{Extras, KeyKeeper, Reactor, Settings};

/// A Linux program has no measurement, so its key outlives any upgrade and needs no deployment.
const KEY: &str = "native-key.sealed";

/// What such a program reads from its standard input: the settings in a line, and then `start`.
pub fn launch_file(settings: &Settings, start: &Start) -> io::Result<Vec<u8>> {
    let mut batch = Batch::default();
    start.write(&mut batch);
    Ok([&serde_json::to_vec(settings)?, &b"\n"[..], batch.as_bytes()].concat())
}

/// The reactor that the [`launch_file`] on standard input describes. It stops on signals.
pub fn native() -> Reactor {
    from_standard_input().unwrap_or_else(|cause| fatal(cause))
}

fn from_standard_input() -> io::Result<Reactor> {
    let mut file = Vec::new();
    io::stdin().read_to_end(&mut file)?;
    let mut parts = file.splitn(2, |byte| *byte == b'\n');
    let settings: Settings = serde_json::from_slice(parts.next().unwrap_or_default())?;
    let start = Start::read(parts.next().unwrap_or_default()).map_err(io::Error::other)?;
    let path = settings.data.as_ref().map(|folder| folder.join(KEY));
    let sealed_key = &path.as_deref().map_or(Ok(Vec::new()), kept_key)?;
    let keeper = path.map(|path| -> KeyKeeper {
        Box::new(move |key| write_whole(&path, key).map_err(|it| it.to_string()))
    });
    let extras = Extras { keeper, ..Extras::default() };
    let reactor = Reactor::start(settings, &Start { sealed_key, ..start }, extras)?;
    reactor.stop_on_signals()?;
    Ok(reactor)
}

fn kept_key(path: &Path) -> io::Result<Vec<u8>> {
    match std::fs::read(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        other => other.map_err(|it| io::Error::other(format!("{}: {it}", path.display()))),
    }
}
