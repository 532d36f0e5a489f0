//! A user's folder, and the commands that decide which cluster it trusts.

use std::path::PathBuf;
use std::time::Duration;

use samovar_command::text::time;
use samovar_command::{Error, Result, input, print, tell};
use samovar_launch::Program;
use samovar_messaging_client::{Client, Manifest};

use super::error;
use super::vetting::Allowances;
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

#[derive(clap::Args)]
pub struct TrustArgs {
    /// The cluster's manifest, from its operator
    #[arg(short, long, value_name = "FILE", default_value = "cluster.toml")]
    manifest: PathBuf,
    #[command(flatten)]
    profile: Profile,
    #[command(flatten)]
    allowances: Allowances,
}

impl TrustArgs {
    fn manifest(&self, present: Option<&Manifest>, program: Program) -> Result<Manifest> {
        let manifest = read_manifest(&self.manifest)?;
        self.allowances.vet(&manifest, present, program).map(|()| manifest)
    }

    pub fn run(self, program: Program) -> Result<()> {
        let mut client = self.profile.open()?;
        client.trust(self.manifest(Some(client.manifest()), program)?).map_err(error)?;
        print(format_args!("now using {}", self.manifest.display()));
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct RegisterArgs {
    /// A registration code from the operator, which sets your priority
    #[arg(long, env = "SAMOVAR_REGISTRATION_CODE", hide_env_values = true)]
    code: Option<String>,
    /// Read the code from this file, where other users of this machine cannot see it; - is standard input
    #[arg(long, value_name = "FILE")]
    code_file: Option<PathBuf>,
    /// Give up when the cluster does not answer for this long
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = time)]
    timeout: Duration,
    #[command(flatten)]
    trust: TrustArgs,
}

impl RegisterArgs {
    pub fn run(self, program: Program) -> Result<()> {
        let (manifest, folder) =
            (self.trust.manifest(None, program)?, self.trust.profile.folder()?);
        let code = self.code_file.as_deref().map(input::read_secret).transpose()?;
        let code = code.as_deref().or(self.code.as_ref()).map(String::as_str);
        let client = Client::register(&folder, manifest, code, self.timeout).map_err(error)?;
        tell(format_args!(
            "your keys are in {}; give this address to those who may write to you:",
            folder.display()
        ));
        print(client.account.address());
        Ok(())
    }
}
