//! The files in which a node stores its modules' sealed states.

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::PathBuf;

use samovar_durable::Readers;
use samovar_events_protocol::kept::Locker;
use samovar_events_protocol::manage::LONGEST_MESSAGE;
use serde::{Deserialize, Serialize};

/// The node's folder, if it was given one.
#[derive(Serialize, Deserialize)]
pub(super) struct Lockers(pub Option<PathBuf>);

impl Lockers {
    /// Makes the folder, and so shows that a state can be stored.
    pub fn prepare(&self) -> Result<(), String> {
        self.with(&[0; 16], |path| fs::create_dir_all(path.with_file_name("")))
    }

    pub fn store(&self, locker: &Locker, sealed: &[u8]) -> Result<(), String> {
        self.with(locker, |path| samovar_durable::replace_locked(&path, sealed, Readers::Owner))
    }

    pub fn fetch(&self, locker: &Locker) -> Result<Option<Vec<u8>>, String> {
        self.with(locker, |path| {
            let mut sealed = Vec::new();
            let read = |file: fs::File| file.take(LONGEST_MESSAGE as u64).read_to_end(&mut sealed);
            Ok(if_there(fs::File::open(path).and_then(read))?.map(|_| sealed))
        })
    }

    pub fn discard(&self, locker: &Locker) -> Result<(), String> {
        self.with(locker, |path| if_there(fs::remove_file(path)).map(drop))
    }

    fn with<T>(
        &self,
        locker: &Locker,
        work: impl FnOnce(PathBuf) -> io::Result<T>,
    ) -> Result<T, String> {
        let folder =
            self.0.as_ref().ok_or("it has no folder for sealed state; start it with --data DIR")?;
        work(folder.join(hex::encode(locker)).with_extension("sealed")).map_err(|cause| {
            format!("its node cannot use {} ({cause}); mend that", folder.display())
        })
    }
}

fn if_there<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
