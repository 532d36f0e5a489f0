//! An account with its folder and its connections.

mod online;

use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use samovar_messaging_protocol::control::Registered;
use samovar_messaging_protocol::routing::Shape;

use crate::network::Control;
use crate::profile::Profile;
use crate::{Account, Error, Keys, Manifest, Notice, random};
use online::Online;

const RETRY: Duration = Duration::from_millis(250);

/// One user's client for one cluster. It keeps an account in a folder, called the profile.
pub struct Client {
    /// The user's conversations. Changes are saved with the next epoch, or by [`save`](Self::save).
    pub account: Account,
    manifest: Manifest,
    shape: Shape,
    profile: Profile,
    online: Option<Online>,
}

/// An epoch that a client has taken part in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Epoch {
    /// The number of the epoch.
    pub number: u64,
    /// The number of users who uploaded in the epoch, by the enclaves' count. The operator may run
    /// some of them.
    pub online: u32,
}

/// Tries until it works, fails for good, or `patience` runs out.
fn persist<T>(
    patience: Duration,
    mut attempt: impl FnMut(Instant) -> Result<T, Error>,
) -> Result<T, Error> {
    let deadline = Instant::now() + patience.min(Duration::from_secs(u32::MAX.into()));
    loop {
        match attempt(deadline) {
            Err(Error::Unreachable(_)) if Instant::now() + RETRY < deadline => sleep(RETRY),
            outcome => return outcome,
        }
    }
}

impl Client {
    /// Makes an account on a storage server chosen at random, and keeps it in a new profile.
    ///
    /// The manifest's policy says whom to trust, so look at it first: one that allows simulated or
    /// debug enclaves protects no metadata.
    pub fn register(
        folder: &Path,
        manifest: Manifest,
        code: Option<&str>,
        patience: Duration,
    ) -> Result<Self, Error> {
        let shape = manifest.shape().map_err(Error::usage)?;
        Account::check(&shape)?;
        let (profile, keys) = (Profile::create(folder)?, Keys::generate());
        profile.save_manifest(&manifest)?;
        let mut servers = shape.storage_servers().to_vec();
        servers.sort_by_cached_key(|_| random::<8>());
        let register = |server| {
            persist(patience, |_| {
                Control::connect(&manifest, server)?.register(code, vec![keys.login.clone()])
            })
        };
        let users = servers.into_iter().find_map(|server| register(server).transpose());
        let Registered { users, tag, epoch } = users.ok_or(Error::Refused(
            "the cluster has no room for another user; ask its operator",
        ))??;
        let client = Self {
            account: Account::new(keys, users[0], tag, epoch),
            manifest,
            shape,
            profile,
            online: None,
        };
        client.save().map(|()| client)
    }

    /// Opens the profile in `folder`. The client stays offline until its first epoch.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let (profile, manifest, account) = Profile::open(folder)?;
        Ok(Self {
            account,
            shape: manifest.shape().map_err(Error::usage)?,
            manifest,
            profile,
            online: None,
        })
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
        (self.manifest, self.shape, self.online) = (manifest, shape, None);
        self.profile.save_manifest(&self.manifest)
    }

    /// Writes the account to the profile, and returns once it is on disk.
    pub fn save(&self) -> Result<(), Error> {
        self.profile.save(&self.account)
    }

    /// Moves the unread notices to the history.
    pub fn mark_read(&mut self) -> Result<(), Error> {
        if self.account.unread().is_empty() {
            return Ok(());
        }
        self.profile.add_to_history(self.account.unread())?;
        self.account.take_unread();
        self.save()
    }

    /// Returns the notices that have been read, oldest first.
    pub fn history(&self) -> Result<Vec<Notice>, Error> {
        self.profile.history()
    }

    /// Closes the connections. Do it straight after the last epoch, so that the time does not show
    /// whether there was anything to read.
    pub fn go_offline(&mut self) {
        self.online = None;
    }

    /// Takes part in one epoch: it fetches missed mail, uploads, and returns once that epoch's mail
    /// is stored. It logs in when needed, also after a fault, and gives up when `patience` passes
    /// with no mail.
    ///
    /// Call it again at once to stay online. Servers and the network see when a user is online and
    /// nothing else, so being online should not depend on what the user has to say.
    pub fn next_epoch(&mut self, patience: Duration) -> Result<Epoch, Error> {
        self.next_epoch_with(patience, |_| {})
    }

    /// Takes part in one epoch as [`next_epoch`](Self::next_epoch) does, and calls `last_call` just
    /// before each upload is made.
    pub fn next_epoch_with(
        &mut self,
        patience: Duration,
        mut last_call: impl FnMut(&mut Account),
    ) -> Result<Epoch, Error> {
        persist(patience, |deadline| {
            let mut online = self.online.take().map_or_else(|| Online::log_in(self), Ok)?;
            let epoch = online.next_epoch(self, deadline, &mut last_call)?;
            self.online = Some(online);
            Ok(epoch)
        })
    }
}
