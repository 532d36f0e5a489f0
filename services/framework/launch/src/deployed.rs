//! Which image runs on a folder: the one whose key the folder holds.

use samovar_attest::{Digest, Policy};
use samovar_command::{Error, Result};
use samovar_host::{Deployment, KeptRelease};
use samovar_image::{Image, ImageFile};
use samovar_reactor::KeyKeeper;

use crate::Launch;

pub(crate) struct Deployed {
    pub image: Image,
    pub sealed_key: Vec<u8>,
    pub batch_version: u32,
    /// What to tell the operator if the image is not this release's.
    pub reminder: Option<String>,
    /// It holds the folder's lock.
    pub keeper: Option<KeyKeeper>,
}

impl Deployed {
    pub fn open(launch: &Launch) -> Result<Self> {
        let Some(folder) = &launch.data else {
            return Ok(Self::of_this_release(launch.image()?, Vec::new(), None));
        };
        let deployment = Deployment::open(folder).map_err(Error::failed)?;
        let Some(current) = deployment.current().map_err(Error::failed)? else {
            return Self::new_release(deployment, launch);
        };
        let policy = check_settings(launch, &current)?;
        let image = image_of(&current)?;
        let reminder = (image.mrenclave() != launch.mrenclave()?.0).then(|| {
            let remedy = match policy.upgrade_key {
                Some(_) => "stop it, and run this service's `upgrade` command",
                None => "it names no upgrade key, so only a new deployment can have them",
            };
            format!(
                "{} runs the older image that it keeps, {}, without the fixes of this release; {remedy}",
                folder.display(),
                Digest(image.mrenclave())
            )
        });
        let keeper: KeyKeeper =
            Box::new(move |key| deployment.reseal(key).map_err(|it| it.to_string()));
        let sealed_key = current.sealed_key().map_err(Error::failed)?;
        let batch_version = current.batch_version();
        Ok(Self { image, sealed_key, batch_version, reminder, keeper: Some(keeper) })
    }

    fn of_this_release(image: Image, sealed_key: Vec<u8>, keeper: Option<KeyKeeper>) -> Self {
        Self {
            image,
            sealed_key,
            batch_version: samovar_abi::batch::VERSION,
            reminder: None,
            keeper,
        }
    }

    /// Keeps the launch's image, and puts it to use once it has a key.
    pub fn new_release(deployment: Deployment, launch: &Launch) -> Result<Self> {
        let image = launch.image()?;
        let kept =
            deployment.keep(&image, &launch.policy, &launch.manifest).map_err(Error::failed)?;
        // A first start that was cut short may have left a key, which then stays.
        let is_first = deployment.current().map_err(Error::failed)?.is_none();
        let sealed_key = kept.sealed_key().ok().filter(|_| is_first).unwrap_or_default();
        if !sealed_key.is_empty() {
            deployment.activate(&kept, &sealed_key).map_err(Error::failed)?;
        }
        let keeper: KeyKeeper =
            Box::new(move |key| deployment.activate(&kept, key).map_err(|it| it.to_string()));
        Ok(Self::of_this_release(image, sealed_key, Some(keeper)))
    }
}

/// Refuses a launch whose settings would not open the kept release's data. Returns the policy.
pub(crate) fn check_settings(launch: &Launch, kept: &KeptRelease) -> Result<Policy> {
    let (policy, manifest) = settings_of(kept)?;
    let policy = Policy::from_toml(&policy).map_err(Error::failed)?;
    if policy.settings_hash_with(&manifest) != launch.settings_hash()? {
        return Err(Error::usage(format!(
            "the data in {} is sealed to other settings; give those again, or move it to these \
             with this service's `upgrade` command",
            launch.data.as_deref().unwrap_or(kept.folder()).display()
        )));
    }
    Ok(policy)
}

/// The policy and the manifest.
pub(crate) fn settings_of(release: &KeptRelease) -> Result<(String, Vec<u8>)> {
    Ok((release.policy().map_err(Error::failed)?, release.manifest().map_err(Error::failed)?))
}

pub(crate) fn image_of(release: &KeptRelease) -> Result<Image> {
    let path = release.image();
    let damaged = |cause: &dyn std::fmt::Display| {
        Error::failed(format!("{}: {cause}; restore it from a backup", path.display()))
    };
    match ImageFile::open(&path).map_err(|cause| damaged(&cause))? {
        ImageFile::Sgxs { image, .. } => Ok(*image),
        ImageFile::Elf(_) => Err(damaged(&"it is not the kept image")),
    }
}
