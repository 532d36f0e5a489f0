//! A user's folder, which only its owner can read and one process can use at a time.
//!
//! ```text
//! manifest.toml    the cluster's, in which the servers' addresses may be edited
//! account.json     {"format": 2, "lock": what the passphrase opens, "sealed": the account}
//! history          the notices that have been read, a batch to a line
//! spool            mailboxes that have come since the account was last written
//! file-N           the bytes of a file that is under way, or that has been received
//! ```
//!
//! All but the manifest are [sealed](vault). Format 1 has the account in the clear, and its history
//! in `history.jsonl`.

mod backup;
mod log;
mod vault;

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::account::{Content, FirstAccount};
use crate::{Account, Error, Manifest, Notice};
pub(crate) use log::Log;
pub use vault::Passphrase;
use vault::{Lock, Vault};

const MANIFEST: &str = "manifest.toml";
const ACCOUNT: &str = "account.json";
const FIRST_HISTORY: &str = "history.jsonl";
const FORMAT: u32 = 2;

pub(crate) struct Profile {
    folder: PathBuf,
    _in_use: File,
    lock: Lock,
    vault: Vault,
    history: Log,
}

#[derive(Serialize, Deserialize)]
struct Sealed {
    format: u32,
    lock: Lock,
    sealed: String,
}

#[derive(Deserialize)]
struct Head {
    format: u32,
}

#[derive(Deserialize)]
struct First {
    account: FirstAccount,
}

fn failed<E: ToString>(path: &Path) -> impl Fn(E) -> Error {
    move |cause| Error::File { path: path.into(), cause: cause.to_string() }
}

fn json(value: &(impl Serialize + ?Sized)) -> Zeroizing<Vec<u8>> {
    serde_json::to_vec(value).expect("its keys are text").into()
}

/// The parser's own message may quote a secret.
fn parse<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(bytes)
        .map_err(|it| failed(path)(format!("it is damaged at column {}", it.column())))
}

fn unless_missing<T: Default>(outcome: io::Result<T>) -> io::Result<T> {
    outcome.or_else(
        |cause| if cause.kind() == ErrorKind::NotFound { Ok(T::default()) } else { Err(cause) },
    )
}

fn read_account(folder: &Path) -> Result<(u32, Zeroizing<Vec<u8>>), Error> {
    let path = folder.join(ACCOUNT);
    if !path.exists() {
        let folder = folder.display();
        return Err(Error::usage(format!(
            "{folder} has no account; run `samovar messaging register`"
        )));
    }
    let bytes = Zeroizing::new(fs::read(&path).map_err(failed(&path))?);
    Ok((parse::<Head>(&path, &bytes)?.format, bytes))
}

/// Returns whether the profile in `folder` has a passphrase. One from release 0.1.0 has none, and
/// takes the one that it is first opened with.
pub fn has_passphrase(folder: &Path) -> Result<bool, Error> {
    read_account(folder).map(|(format, _)| format != 1)
}

/// Returns whether another process has the profile in `folder` open just now.
pub fn is_in_use(folder: &Path) -> bool {
    matches!(occupy(folder), Err(Error::InUse(_)))
}

fn occupy(folder: &Path) -> Result<File, Error> {
    let file = File::open(folder).map_err(failed(folder))?;
    file.try_lock().map(|()| file).map_err(|_| Error::InUse(folder.into()))
}

impl Sealed {
    fn open<T: DeserializeOwned>(
        path: &Path,
        bytes: &[u8],
        label: &str,
        passphrase: &Passphrase,
    ) -> Result<(Lock, Vault, T), Error> {
        if parse::<Head>(path, bytes)?.format > FORMAT {
            return Err(Error::usage(format!(
                "{} is of a newer release; use that",
                path.display()
            )));
        }
        let Self { lock, sealed, .. } = parse(path, bytes)?;
        let wrong = || {
            Error::usage(format!(
                "that is not the passphrase of {}; try again, and mind that spaces and capitals count",
                path.display()
            ))
        };
        let vault = lock.open(passphrase).ok_or_else(wrong)?;
        let plain = vault.open(label, sealed.as_bytes());
        let value = parse(
            path,
            &plain.ok_or_else(|| failed(path)(format!("it is damaged, or is no {label}")))?,
        )?;
        Ok((lock, vault, value))
    }
}

impl Profile {
    fn new(folder: &Path, in_use: File, (lock, vault): (Lock, Vault)) -> Result<Self, Error> {
        Ok(Self {
            history: Log::open(folder, "history", &vault)?,
            folder: folder.into(),
            _in_use: in_use,
            lock,
            vault,
        })
    }

    /// A folder that has no account yet.
    pub fn create(folder: &Path, passphrase: &Passphrase) -> Result<Self, Error> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(failed(folder))?;
        let in_use = occupy(folder)?;
        if folder.join(ACCOUNT).exists() {
            return Err(Error::usage(format!(
                "{} has an account; choose another --profile",
                folder.display()
            )));
        }
        Self::new(folder, in_use, Lock::new(passphrase))
    }

    pub fn open(
        folder: &Path,
        passphrase: &Passphrase,
    ) -> Result<(Self, Manifest, Account), Error> {
        read_account(folder)?;
        let (in_use, (format, bytes)) = (occupy(folder)?, read_account(folder)?);
        let [path, manifest_path, first_history] =
            [ACCOUNT, MANIFEST, FIRST_HISTORY].map(|it| folder.join(it));
        let text = fs::read_to_string(&manifest_path).map_err(failed(&manifest_path))?;
        let manifest = Manifest::from_toml(&text).map_err(failed(&manifest_path))?;
        let (profile, mut account) = if format == 1 {
            let mut account = Account::from(parse::<First>(&path, &bytes)?.account);
            let lines = unless_missing(fs::read(&first_history)).map_err(failed(&first_history))?;
            account.read.extend(
                lines.split(|it| *it == b'\n').filter_map(|it| serde_json::from_slice(it).ok()),
            );
            let profile = Self::new(folder, in_use, Lock::new(passphrase))?;
            profile.save(&mut account).map(|()| (profile, account))?
        } else {
            let (lock, vault, account) = Sealed::open(&path, &bytes, "account", passphrase)?;
            (Self::new(folder, in_use, (lock, vault))?, account)
        };
        unless_missing(fs::remove_file(&first_history)).map_err(failed(&first_history))?;
        // A kill between the history and the account leaves the last batch in both.
        if !account.read.is_empty()
            && profile.history.records()?.last() == Some(&json(&account.read))
        {
            account.read.clear();
        }
        for id in account.moving_files().collect::<Vec<_>>() {
            account.contents.insert(id, Content { bytes: profile.file(id)?, is_stored: true });
        }
        Ok((profile, manifest, account))
    }

    pub fn spool(&self) -> Result<Log, Error> {
        Log::open(&self.folder, "spool", &self.vault)
    }

    pub fn save_manifest(&self, manifest: &Manifest) -> Result<(), Error> {
        self.replace(MANIFEST, manifest.to_toml().as_bytes())
    }

    fn seal(&self, label: &str, value: &impl Serialize) -> Zeroizing<Vec<u8>> {
        json(&Sealed {
            format: FORMAT,
            lock: self.lock.clone(),
            sealed: self.vault.seal(label, &json(value)),
        })
    }

    /// Each step leaves a profile from which the rest can be done again.
    pub fn save(&self, account: &mut Account) -> Result<(), Error> {
        for (id, content) in account.contents.iter_mut().filter(|(_, it)| !it.is_stored) {
            let name = format!("file-{id}");
            self.replace(&name, self.vault.seal(&name, &content.bytes).as_bytes())?;
            content.is_stored = true;
        }
        self.replace(ACCOUNT, &self.seal("account", account))?;
        if !account.read.is_empty() {
            self.history.append(&json(&account.read)).and_then(|()| self.history.sync())?;
            account.read.clear();
            self.replace(ACCOUNT, &self.seal("account", account))?;
        }
        let ended = account
            .contents
            .keys()
            .copied()
            .filter(|id| account.moving_files().all(|it| it != *id));
        for id in ended.collect::<Vec<_>>() {
            account.contents.remove(&id);
            if account.kept_files().all(|it| it != id) {
                let path = self.folder.join(format!("file-{id}"));
                unless_missing(fs::remove_file(&path)).map_err(failed(&path))?;
            }
        }
        Ok(())
    }

    pub fn file(&self, id: u64) -> Result<Zeroizing<Vec<u8>>, Error> {
        let name = format!("file-{id}");
        let path = self.folder.join(&name);
        self.vault
            .open(&name, &fs::read(&path).map_err(failed(&path))?)
            .ok_or_else(|| failed(&path)("it is damaged"))
    }

    pub fn history(&self) -> Result<Vec<Notice>, Error> {
        let batches =
            self.history.records()?.into_iter().map(|it| parse::<Vec<Notice>>(&self.folder, &it));
        Ok(batches.collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn replace(&self, name: &str, content: &[u8]) -> Result<(), Error> {
        let path = self.folder.join(name);
        samovar_durable::replace_locked(&path, content, samovar_durable::Readers::Owner)
            .map_err(failed(&path))
    }
}
