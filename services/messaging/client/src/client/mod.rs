//! An account with its folder and its connections.

mod online;
mod pulse;

use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use samovar_messaging_protocol::control::Registered;
use samovar_messaging_protocol::routing::Shape;
use zeroize::Zeroizing;

use crate::network::Control;
use crate::profile::Profile;
use crate::{Account, Error, Keys, Manifest, Notice, Passphrase, random};
pub use online::Epoch;
use online::Online;

const RETRY: Duration = Duration::from_millis(250);

/// One user's client for one cluster. It keeps an account in a folder, called the profile.
pub struct Client {
    /// The user's conversations. Changes are saved with the next epoch, or by [`save`](Self::save).
    pub account: Account,
    manifest: Manifest,
    shape: Shape,
    /// It is dropped before the profile, so that nothing is written once that is free.
    online: Option<Online>,
    profile: Profile,
}

/// Tries until it works, fails for good, or `patience` runs out.
fn persist<T>(
    patience: Duration,
    mut attempt: impl FnMut() -> Result<T, Error>,
) -> Result<T, Error> {
    let deadline = Instant::now() + patience.min(Duration::from_secs(u32::MAX.into()));
    loop {
        match attempt() {
            Err(Error::Unreachable(_)) if Instant::now() + RETRY < deadline => sleep(RETRY),
            outcome => return outcome,
        }
    }
}

impl Client {
    /// Does what [`register_with`](Self::register_with) does, with the passphrase in `SAMOVAR_PASSPHRASE`.
    pub fn register(
        folder: &Path,
        manifest: Manifest,
        code: Option<&str>,
        patience: Duration,
    ) -> Result<Self, Error> {
        Self::register_with((folder, &Passphrase::from_environment()?), manifest, code, patience)
    }

    /// Makes an account on a storage server chosen at random, and keeps it in a new profile.
    ///
    /// The manifest's policy says whom to trust, so look at it first: one that allows simulated or
    /// debug enclaves protects no metadata.
    pub fn register_with(
        (folder, passphrase): (&Path, &Passphrase),
        manifest: Manifest,
        code: Option<&str>,
        patience: Duration,
    ) -> Result<Self, Error> {
        let shape = manifest.shape().map_err(Error::usage)?;
        Account::check(&shape)?;
        let (profile, keys) = (Profile::create(folder, passphrase)?, Keys::generate());
        profile.save_manifest(&manifest)?;
        let mut servers = shape.storage_servers().to_vec();
        servers.sort_by_cached_key(|_| random::<8>());
        let register = |server| {
            persist(patience, || {
                Control::connect(&manifest, server)?.register(code, vec![keys.login.clone()])
            })
        };
        let users = servers.into_iter().find_map(|server| register(server).transpose());
        let Registered { users, tag, epoch } = users.ok_or(Error::Refused(
            "the cluster has no room for another user; ask its operator",
        ))??;
        let mut client = Self::new((profile, manifest, Account::new(keys, users[0], tag, epoch)))?;
        client.save().map(|()| client)
    }

    fn new((profile, manifest, account): (Profile, Manifest, Account)) -> Result<Self, Error> {
        let mut client = Self {
            account,
            shape: manifest.shape().map_err(Error::usage)?,
            manifest,
            profile,
            online: None,
        };
        client.read_spool().map(|()| client)
    }

    /// Does what [`open_with`](Self::open_with) does, with the passphrase in `SAMOVAR_PASSPHRASE`.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        Self::open_with(folder, &Passphrase::from_environment()?)
    }

    /// Opens the profile in `folder`, and stays offline. One that is not encrypted yet will be.
    pub fn open_with(folder: &Path, passphrase: &Passphrase) -> Result<Self, Error> {
        Self::new(Profile::open(folder, passphrase)?)
    }

    /// Returns the content of a backup, which is encrypted under the profile's passphrase. It has
    /// the account, the history and the files, but not the keys of the sessions with contacts.
    pub fn backup(&mut self) -> Result<Vec<u8>, Error> {
        self.save().and_then(|()| self.profile.backup(&self.manifest, &self.account))
    }

    /// Makes a new profile in `folder` from the backup in the file `backup`.
    pub fn restore(backup: &Path, folder: &Path, passphrase: &Passphrase) -> Result<Self, Error> {
        Self::new(Profile::restore(backup, folder, passphrase)?)
    }

    /// Returns the manifest of the client's cluster.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Takes up a later manifest of the same cluster, once a server has accepted a login under it.
    pub fn trust(&mut self, manifest: Manifest) -> Result<(), Error> {
        let (shape, user) = (manifest.shape().map_err(Error::usage)?, self.account.address().user);
        if manifest.name != self.manifest.name {
            return Err(Error::usage("that manifest is another cluster's; register there anew"));
        }
        // Under another list, an address that this account holds would lead to another user.
        if shape.storage_servers() != self.shape.storage_servers() {
            return Err(Error::Refused(
                "that manifest has other storage servers, so its accounts are not these; register there anew",
            ));
        }
        Control::connect(&manifest, shape.storage(user))?
            .log_in(vec![(user, self.account.keys().login.clone())])?;
        self.go_offline();
        (self.manifest, self.shape) = (manifest, shape);
        self.profile.save_manifest(&self.manifest)
    }

    /// Writes the account to the profile, and returns once it is on disk.
    pub fn save(&mut self) -> Result<(), Error> {
        self.profile.save(&mut self.account)
    }

    /// Moves the unread notices to the history.
    pub fn mark_read(&mut self) -> Result<(), Error> {
        if self.account.unread().is_empty() {
            return Ok(());
        }
        self.account.mark_read_where(|_| true);
        self.save()
    }

    /// Returns the notices that have been read, oldest first.
    pub fn history(&self) -> Result<Vec<Notice>, Error> {
        self.profile.history()
    }

    /// Returns the bytes of the file that a [`Notice::File`] has this number for.
    pub fn file(&mut self, id: u64) -> Result<Zeroizing<Vec<u8>>, Error> {
        self.save().and_then(|()| self.profile.file(id))
    }
}
