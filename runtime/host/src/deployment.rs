//! The folder in which a service keeps the release that it runs. Installing a newer Samovar brings
//! another image, and only the kept one can open the data key and hand it over.
//!
//! ```text
//! format-1/current                 the name of the release in use
//! format-1/first                   what becomes `current`, while the first key is being stored
//! format-1/MRENCLAVE-SETTINGS/     image.sgxs  image.sig  policy.toml  manifest  key.sealed
//!                                  batch-version, which is 1 if it is absent
//! ```

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use samovar_attest::Policy;
use samovar_durable::{Readers, rename};
use samovar_image::Image;

use crate::Error;

const FORMAT: &str = "format-1";
const CURRENT: &str = "current";
const FIRST: &str = "first";
const IMAGE: &str = "image.sgxs";
const SIGNATURE: &str = "image.sig";
const POLICY: &str = "policy.toml";
const MANIFEST: &str = "manifest";
const KEY: &str = "key.sealed";
const BATCH_VERSION: &str = "batch-version";

/// A deployment's folder, locked against other processes. After a crash at any point, the current
/// release is whole and has its key.
#[derive(Debug)]
pub struct Deployment {
    folder: PathBuf,
    _lock: File,
}

/// An image and its settings, as a deployment keeps them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeptRelease(PathBuf);

impl Deployment {
    /// Opens the folder, and makes it if it is absent.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let inner = folder.join(FORMAT);
        let open = || {
            if has_a_format(folder) && !inner.exists() {
                return Err(io::Error::other("a later release wrote it; use that one"));
            }
            fs::create_dir_all(&inner)?;
            File::open(folder)?.sync_all()?;
            File::open(&inner)
        };
        let lock = open().map_err(failed(folder))?;
        lock.try_lock().map_err(|_| Error::InUse(folder.into()))?;
        Ok(Self { _lock: lock, folder: inner })
    }

    /// The release in use, unless the deployment is new. One that has a key and has lost the name
    /// of its release is an error, as a new key would orphan its data.
    pub fn current(&self) -> Result<Option<KeptRelease>, Error> {
        let current = current_in(&self.folder)?;
        if current.is_none() && !self.is_new().map_err(failed(&self.folder))? {
            return Err(Error::NoCurrentRelease(self.folder.join(CURRENT)));
        }
        Ok(current)
    }

    /// The release in use in `folder`, if there is one. This takes no lock and changes nothing, so
    /// it also works while a server runs there.
    pub fn peek(folder: &Path) -> Result<Option<KeptRelease>, Error> {
        current_in(&folder.join(FORMAT))
    }

    /// Whether no key has been put to use. One from an interrupted first activation has not.
    fn is_new(&self) -> io::Result<bool> {
        for entry in fs::read_dir(&self.folder)? {
            let release = entry?.path();
            if release.is_dir() && release.join(KEY).try_exists()? {
                return self.folder.join(FIRST).try_exists();
            }
        }
        Ok(true)
    }

    /// Keeps a release, without putting it to use. One that is kept already stays as it is, and is
    /// refused under another signature, whose product, version or debug mode would not take effect.
    /// The result equals [`current`](Self::current) if no hand-over is needed.
    pub fn keep(&self, image: &Image, policy: &str, manifest: &[u8]) -> Result<KeptRelease, Error> {
        let settings = Policy::from_toml(policy)?.settings_hash_with(manifest);
        let release = self.folder.join(format!("{}-{settings}", hex::encode(image.mrenclave())));
        if !release.exists() {
            let partial = release.with_extension("partial");
            fs::create_dir_all(&partial).map_err(failed(&partial))?;
            image.save(&partial.join(IMAGE))?;
            replace(&partial.join(POLICY), policy.as_bytes())?;
            replace(&partial.join(MANIFEST), manifest)?;
            let version = samovar_abi::batch::VERSION.to_string();
            replace(&partial.join(BATCH_VERSION), version.as_bytes())?;
            rename(&partial, &release).map_err(failed(&release))?;
        }
        let release = KeptRelease(release);
        if release.read(SIGNATURE)? != AsRef::<[u8]>::as_ref(image.signature().sigstruct()) {
            return Err(Error::KeptWithOtherSignature(release.0));
        }
        Ok(release)
    }

    /// Puts `release` to use, with the data key that it has sealed: a new one in a new deployment,
    /// and otherwise the one that it was handed. Earlier releases stay, with their keys.
    ///
    /// A handed-over key replaces any that `release` had before. In every other case a key that is
    /// there stays, so start the service from [`KeptRelease::sealed_key`] afterwards.
    pub fn activate(&self, release: &KeptRelease, sealed_key: &[u8]) -> Result<(), Error> {
        let (key, current) = (release.0.join(KEY), self.folder.join(CURRENT));
        let name = release.0.file_name().unwrap_or_default().as_encoded_bytes();
        let store_key = |handed_over: bool| {
            if handed_over || !key.exists() { replace(&key, sealed_key) } else { Ok(()) }
        };
        if let Some(in_use) = self.current()? {
            store_key(in_use != *release)?;
            return replace(&current, name);
        }
        // This tells a crash just after the first key is stored from the loss of `current`.
        let first = self.folder.join(FIRST);
        replace(&first, name)?;
        store_key(false)?;
        rename(&first, &current).map_err(failed(&current))
    }

    /// Replaces the current release's sealed key, whole or not at all, after a microcode update.
    /// It must be the same data key sealed again, which the host has no way to check.
    pub fn reseal(&self, sealed_key: &[u8]) -> Result<(), Error> {
        let release = self.current()?.ok_or_else(|| Error::NothingToReseal(self.folder.clone()))?;
        replace(&release.0.join(KEY), sealed_key)
    }
}

/// A deployment of a later format must not pass for none, and be given a new key.
fn has_a_format(folder: &Path) -> bool {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|it| it.file_name().as_encoded_bytes().starts_with(b"format-"))
}

fn current_in(inner: &Path) -> Result<Option<KeptRelease>, Error> {
    let path = inner.join(CURRENT);
    match fs::read_to_string(&path) {
        Ok(name) => Ok(Some(KeptRelease(inner.join(name.trim())))),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(failed(&path)(cause)),
    }
}

impl KeptRelease {
    /// The release in this [`folder`](Self::folder), for a process that does not hold the lock.
    pub fn at(folder: PathBuf) -> Self {
        Self(folder)
    }

    /// Where it is.
    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// The SGXS file, which has its signature beside it.
    pub fn image(&self) -> PathBuf {
        self.0.join(IMAGE)
    }

    /// The policy, in TOML.
    pub fn policy(&self) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.read(POLICY)?).into())
    }

    /// The manifest.
    pub fn manifest(&self) -> Result<Vec<u8>, Error> {
        self.read(MANIFEST)
    }

    /// The sealed data key of a release that has been put to use.
    pub fn sealed_key(&self) -> Result<Vec<u8>, Error> {
        self.read(KEY)
    }

    /// The [version](samovar_abi::batch::VERSION) of the batches that the image speaks.
    pub fn batch_version(&self) -> u32 {
        let text = fs::read_to_string(self.0.join(BATCH_VERSION)).ok();
        text.and_then(|it| it.trim().parse().ok()).unwrap_or(1)
    }

    fn read(&self, name: &str) -> Result<Vec<u8>, Error> {
        let path = self.0.join(name);
        fs::read(&path).map_err(failed(&path))
    }
}

/// Writes a file whole or not at all, and durably.
fn replace(path: &Path, content: &[u8]) -> Result<(), Error> {
    samovar_durable::replace_locked(path, content, Readers::Any).map_err(failed(path))
}

fn failed(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Deployment { path: path.to_owned(), cause }
}
