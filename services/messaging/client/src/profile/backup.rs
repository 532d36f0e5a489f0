//! A whole profile in one file, which is sealed as `account.json` is.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Passphrase, Profile, Sealed, failed};
use crate::account::Content;
use crate::{Account, Error, Manifest};

const LABEL: &str = "backup";
const LARGEST: u64 = 1 << 30;

#[derive(Serialize, Deserialize)]
struct Backup {
    manifest: String,
    /// With all of its history yet to be added.
    account: Account,
    files: BTreeMap<u64, Bytes>,
}

#[derive(Serialize, Deserialize)]
struct Bytes(#[serde(with = "hex::serde")] Vec<u8>);

impl Profile {
    /// The account must have been saved.
    pub fn backup(&self, manifest: &Manifest, account: &Account) -> Result<Vec<u8>, Error> {
        let mut account = account.without_sessions();
        account.read = self.history()?;
        let files = account
            .kept_files()
            .map(|id| Ok((id, Bytes(self.file(id)?.to_vec()))))
            .collect::<Result<_, Error>>()?;
        let sealed = self.seal(LABEL, &Backup { manifest: manifest.to_toml(), account, files });
        match sealed.len() as u64 <= LARGEST {
            true => Ok(sealed.to_vec()),
            false => Err(Error::usage(
                "the backup would have over 1 GiB; copy the profile's folder instead",
            )),
        }
    }

    pub fn restore(
        path: &Path,
        folder: &Path,
        passphrase: &Passphrase,
    ) -> Result<(Self, Manifest, Account), Error> {
        let (mut file, mut bytes) = (std::fs::File::open(path).map_err(failed(path))?, Vec::new());
        let len = file.metadata().map_err(failed(path))?.len().min(LARGEST);
        (&mut file).take(len).read_to_end(&mut bytes).map_err(failed(path))?;
        let not_one = |cause| match cause {
            Error::File { .. } => Error::usage(format!(
                "{} is damaged, or is no backup; give a file that `backup` wrote",
                path.display()
            )),
            other => other,
        };
        let (.., Backup { manifest, mut account, files }) =
            Sealed::open(path, &bytes, LABEL, passphrase).map_err(not_one)?;
        let manifest = Manifest::from_toml(&manifest).map_err(failed(path))?;
        account.contents.extend(
            files
                .into_iter()
                .map(|(id, it)| (id, Content { bytes: it.0.into(), is_stored: false })),
        );
        account.ask_for_sessions();
        let profile = Self::create(folder, passphrase)?;
        profile.save_manifest(&manifest)?;
        profile.save(&mut account).map(|()| (profile, manifest, account))
    }
}
