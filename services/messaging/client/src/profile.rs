//! A user's folder, which only its owner can read and one process can use at a time.
//!
//! ```text
//! manifest.toml    the cluster's, in which the servers' addresses may be edited
//! account.json     {"format": 1, "account": keys, contacts and messages under way}
//! history.jsonl    the notices that have been read, one to a line
//! ```

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::{Account, Error, Manifest, Notice};

const MANIFEST: &str = "manifest.toml";
const ACCOUNT: &str = "account.json";
const HISTORY: &str = "history.jsonl";
const FORMAT: u32 = 1;

pub(crate) struct Profile {
    folder: PathBuf,
    _lock: File,
}

#[derive(Serialize, Deserialize)]
struct Stored<A> {
    format: u32,
    account: A,
}

fn failed<E: ToString>(path: &Path) -> impl Fn(E) -> Error {
    move |cause| Error::File { path: path.into(), cause: cause.to_string() }
}

impl Profile {
    /// A folder that has no account yet.
    pub fn create(folder: &Path) -> Result<Self, Error> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(failed(folder))?;
        let profile = Self::lock(folder)?;
        if folder.join(ACCOUNT).exists() {
            return Err(Error::usage(format!(
                "{} has an account; choose another --profile",
                folder.display()
            )));
        }
        Ok(profile)
    }

    pub fn open(folder: &Path) -> Result<(Self, Manifest, Account), Error> {
        let (path, manifest_path) = (folder.join(ACCOUNT), folder.join(MANIFEST));
        if !path.exists() {
            let folder = folder.display();
            return Err(Error::usage(format!(
                "{folder} has no account; run `samovar messaging register`"
            )));
        }
        let profile = Self::lock(folder)?;
        let bytes = Zeroizing::new(fs::read(&path).map_err(failed(&path))?);
        // The parser's message may quote a secret.
        let damaged = |it: serde_json::Error| {
            failed(&path)(format!("it is damaged at column {}", it.column()))
        };
        let head: Stored<serde::de::IgnoredAny> =
            serde_json::from_slice(&bytes).map_err(damaged)?;
        if head.format != FORMAT {
            return Err(Error::usage(format!(
                "{} is of a newer release; use that",
                path.display()
            )));
        }
        let stored: Stored<Account> = serde_json::from_slice(&bytes).map_err(damaged)?;
        let text = fs::read_to_string(&manifest_path).map_err(failed(&manifest_path))?;
        let manifest = Manifest::from_toml(&text).map_err(failed(&manifest_path))?;
        Ok((profile, manifest, stored.account))
    }

    fn lock(folder: &Path) -> Result<Self, Error> {
        let lock = File::open(folder).map_err(failed(folder))?;
        let in_use = |_| {
            Error::usage(format!("{} is in use, as by `chat`; end that first", folder.display()))
        };
        lock.try_lock().map_err(in_use)?;
        Ok(Self { folder: folder.into(), _lock: lock })
    }

    pub fn save_manifest(&self, manifest: &Manifest) -> Result<(), Error> {
        self.replace(MANIFEST, manifest.to_toml().as_bytes())
    }

    pub fn save(&self, account: &Account) -> Result<(), Error> {
        let stored = Stored { format: FORMAT, account };
        self.replace(
            ACCOUNT,
            &Zeroizing::new(serde_json::to_vec(&stored).expect("its keys are text")),
        )
    }

    pub fn add_to_history(&self, notices: &[Notice]) -> Result<(), Error> {
        let path = self.folder.join(HISTORY);
        let append = || -> std::io::Result<()> {
            let mut file =
                OpenOptions::new().create(true).read(true).append(true).mode(0o600).open(&path)?;
            // A crash may have left a line unfinished.
            let mut last = *b"\n";
            file.read_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
            let mut lines = if last == *b"\n" { Vec::new() } else { b"\n".into() };
            for notice in notices {
                serde_json::to_writer(&mut lines, notice)?;
                lines.push(b'\n');
            }
            file.write_all(&lines).and_then(|()| file.sync_data())
        };
        append().map_err(failed(&path))
    }

    /// An unfinished line is skipped: its notice was still unread, and stands again after it.
    pub fn history(&self) -> Result<Vec<Notice>, Error> {
        let path = self.folder.join(HISTORY);
        match fs::read(&path) {
            Ok(bytes) => Ok(bytes
                .split(|it| *it == b'\n')
                .filter_map(|it| serde_json::from_slice(it).ok())
                .collect()),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            Err(cause) => Err(failed(&path)(cause)),
        }
    }

    fn replace(&self, name: &str, content: &[u8]) -> Result<(), Error> {
        let path = self.folder.join(name);
        samovar_durable::replace_locked(&path, content, samovar_durable::Readers::Owner)
            .map_err(failed(&path))
    }
}
