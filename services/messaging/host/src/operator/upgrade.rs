//! `samovar messaging upgrade`.

use std::path::Path;

use samovar_command::{Error, Result, files, print, tell};
use samovar_host::Backend;
use samovar_launch::{Place, Program, UpgradeOptions};
use samovar_messaging_protocol::Manifest;

use super::read_manifest;
use super::serve::Which;

#[derive(clap::Args)]
pub struct UpgradeArgs {
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    upgrade: UpgradeOptions,
}

impl UpgradeArgs {
    pub fn run(mut self, program: Program) -> Result<()> {
        let manifest = read_manifest(&self.which.manifest)?;
        let launch = self.which.launch(program, &manifest)?;
        let before = Manifest::from_bound(&launch.kept_manifest()?).map_err(Error::failed)?;
        let layout = |it: &Manifest| {
            let storage = it.shape().map(|shape| shape.storage_servers().to_vec()).ok();
            (it.format, storage, it.message_bytes, it.token.receive, it.id.receive)
        };
        if layout(&before) != layout(&manifest) || manifest.users < before.users {
            return Err(Error::usage(
                "stored accounts and mail need the same format, storage servers, message-bytes and \
                 receive limits, and no fewer users; change those back",
            ));
        }
        if super::place_of(&manifest) == Place::SGX {
            self.upgrade.on.get_or_insert(Backend::Sgx);
        }
        print(launch.upgrade(&self.upgrade)?);
        match launch.data.filter(|_| self.upgrade.is_approved()) {
            Some(data) => succeed(&data.with_file_name("cluster.toml"), &manifest),
            None => Ok(()),
        }
    }
}

/// `serve` and `up` read the manifest beside the servers' folders. If that is an outdated one of
/// this cluster, the new one takes its place.
fn succeed(usual: &Path, manifest: &Manifest) -> Result<()> {
    let hash = |it: &Manifest| it.policy_for_clients().settings_hash;
    let is_outdated = |it: &Manifest| it.name == manifest.name && hash(it) != hash(manifest);
    if crate::read_manifest(usual).is_ok_and(|it| is_outdated(&it)) {
        let earlier = usual.with_added_extension("earlier");
        files::write(&earlier, &samovar_command::input::read(usual)?)?;
        files::write(usual, super::init::text_of(manifest).as_bytes())?;
        tell(format_args!(
            "{} is now the new manifest, and what it held is in {}; upgrade every server in \
             this way, and then have each user run `samovar messaging trust` with the new one",
            usual.display(),
            earlier.display()
        ));
    }
    Ok(())
}
