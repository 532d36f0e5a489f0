//! A user's folder, and the commands that decide which cluster it trusts.

use std::path::PathBuf;
use std::time::Duration;

use samovar_command::text::time;
use samovar_command::{Error, Result, print, tell};
use samovar_messaging_client::{Client, Manifest};

use super::error;
use crate::read_manifest;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Profile {
    /// The folder of your keys and messages [default: ~/.local/share/samovar/messaging]
    #[arg(short, long, value_name = "DIR", env = "SAMOVAR_PROFILE")]
    profile: Option<PathBuf>,
}

impl Profile {
    fn folder(&self) -> Result<PathBuf> {
        let data =
            std::env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
        let data = data.or_else(|| Some(std::env::home_dir()?.join(".local/share")));
        let folder = self.profile.clone().or(data.map(|it| it.join("samovar/messaging")));
        folder.ok_or_else(|| Error::usage("there is no home folder; give --profile"))
    }

    pub fn open(&self) -> Result<Client> {
        Client::open(&self.folder()?).map_err(error)
    }
}

/// Whether the servers' hosts can read all metadata.
pub(super) fn protects_nothing(manifest: &Manifest) -> bool {
    manifest.policy.allow_simulated || manifest.policy.allow_debug
}

#[derive(clap::Args)]
pub struct TrustArgs {
    /// The cluster's manifest, from its operator
    #[arg(short, long, value_name = "FILE", default_value = "cluster.toml")]
    manifest: PathBuf,
    /// Use a cluster of simulated or debug enclaves, which hides no metadata; texts stay encrypted
    #[arg(long)]
    allow_simulated: bool,
    #[command(flatten)]
    profile: Profile,
}

impl TrustArgs {
    fn manifest(&self) -> Result<Manifest> {
        let manifest = read_manifest(&self.manifest)?;
        if protects_nothing(&manifest) && !self.allow_simulated {
            return Err(Error::failed(
                "refused: the manifest admits simulated or debug enclaves, whose hosts see who talks \
                 to whom; for tests, --allow-simulated",
            ));
        }
        Ok(manifest)
    }

    pub fn run(self) -> Result<()> {
        self.profile.open()?.trust(self.manifest()?).map_err(error)?;
        print(format_args!("now using {}", self.manifest.display()));
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct RegisterArgs {
    #[command(flatten)]
    trust: TrustArgs,
    /// A registration code from the operator, which sets your priority
    #[arg(long, env = "SAMOVAR_REGISTRATION_CODE", hide_env_values = true)]
    code: Option<String>,
    /// Give up when the cluster does not answer for this long
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = time)]
    timeout: Duration,
}

impl RegisterArgs {
    pub fn run(self) -> Result<()> {
        let (manifest, folder) = (self.trust.manifest()?, self.trust.profile.folder()?);
        let client = Client::register(&folder, manifest, self.code.as_deref(), self.timeout)
            .map_err(error)?;
        tell(format_args!(
            "your keys are in {}; give this address to those who may write to you:",
            folder.display()
        ));
        print(client.account.address());
        Ok(())
    }
}
