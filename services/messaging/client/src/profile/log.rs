//! A file of a profile that grows by sealed records, one to a line.

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use zeroize::Zeroizing;

use super::failed;
use super::vault::Vault;
use crate::Error;

pub(crate) struct Log {
    name: &'static str,
    path: PathBuf,
    file: File,
    vault: Vault,
}

impl Log {
    pub(super) fn open(folder: &Path, name: &'static str, vault: &Vault) -> Result<Self, Error> {
        let path = folder.join(name);
        let file = OpenOptions::new()
            .create(true)
            .append(true)
            .mode(0o600)
            .open(&path)
            .map_err(failed(&path))?;
        Ok(Self { name, path, file, vault: vault.clone() })
    }

    /// The line break comes first, as a crash may have left the last line unfinished.
    pub fn append(&self, record: &[u8]) -> Result<(), Error> {
        let line = format!("\n{}", self.vault.seal(self.name, record));
        (&self.file).write_all(line.as_bytes()).map_err(failed(&self.path))
    }

    pub fn sync(&self) -> Result<(), Error> {
        self.file.sync_data().map_err(failed(&self.path))
    }

    pub fn clear(&self) -> Result<(), Error> {
        self.file.set_len(0).map_err(failed(&self.path))
    }

    /// An unfinished line is skipped: nothing was done on the strength of it.
    pub fn records(&self) -> Result<Vec<Zeroizing<Vec<u8>>>, Error> {
        let bytes = fs::read(&self.path).map_err(failed(&self.path))?;
        Ok(bytes.split(|it| *it == b'\n').filter_map(|it| self.vault.open(self.name, it)).collect())
    }
}
