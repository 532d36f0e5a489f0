//! A user's folder and its passphrase, and the commands that make one or decide which cluster it trusts.

use std::path::PathBuf;
use std::time::Duration;

use samovar_command::text::time;
use samovar_command::{Error, Result, input, print, tell};
use samovar_launch::Program;
use samovar_messaging_client::{Client, Manifest, Passphrase, checked_name};
use zeroize::Zeroizing;

use super::desk::Desk;
use super::error;
use super::requests::{Bytes, Request};
use super::vetting::Allowances;
use crate::read_manifest;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Profile {
    /// The folder of your keys and messages [default: ~/.local/share/samovar/messaging]
    #[arg(short, long, value_name = "DIR", env = "SAMOVAR_PROFILE")]
    profile: Option<PathBuf>,
    /// Read the profile's passphrase from this file [default: SAMOVAR_PASSPHRASE, or else a prompt]
    #[arg(long, value_name = "FILE")]
    pub(super) passphrase_file: Option<PathBuf>,
}

impl Profile {
    pub fn folder(&self) -> Result<PathBuf> {
        let data =
            std::env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
        let data = data.or_else(|| Some(std::env::home_dir()?.join(".local/share")));
        let folder = self.profile.clone().or(data.map(|it| it.join("samovar/messaging")));
        folder.ok_or_else(|| Error::usage("there is no home folder; give --profile"))
    }

    /// A new one is asked for twice.
    pub fn passphrase(&self, is_new: bool) -> Result<Passphrase> {
        if let Some(file) = &self.passphrase_file {
            return Passphrase::new(input::read_secret(file)?).map_err(error);
        }
        if std::env::var_os(Passphrase::VARIABLE).is_some() {
            return Passphrase::from_environment().map_err(error);
        }
        let ask = |prompt| {
            let missing = "profiles are encrypted, and there is no terminal to ask on; give --passphrase-file, or set SAMOVAR_PASSPHRASE";
            rpassword::prompt_password(prompt)
                .map(Zeroizing::new)
                .map_err(|_| Error::usage(missing))
        };
        let text =
            ask(if is_new { "Choose a passphrase for this profile: " } else { "Passphrase: " })?;
        if is_new && ask("Type it again: ")? != text {
            return Err(Error::usage("the two passphrases differ; try again"));
        }
        Passphrase::new(text).map_err(error)
    }
}

#[derive(clap::Args)]
pub struct BackupArgs {
    /// The backup, which has the profile's passphrase
    file: PathBuf,
    #[command(flatten)]
    profile: Profile,
}

impl BackupArgs {
    pub fn back_up(self) -> Result<()> {
        let (Bytes(bytes), path) =
            (Desk::open(&self.profile)?.ask(Request::Backup)?, self.file.display());
        let failed = |cause| {
            Error::usage(format!(
                "cannot write {path} ({cause}); name a new file in a folder that exists"
            ))
        };
        samovar_durable::create(&self.file, &bytes, samovar_durable::Readers::Owner)
            .map_err(failed)?;
        print(format_args!("wrote {path}"));
        Ok(())
    }

    pub fn restore(self) -> Result<()> {
        let (folder, passphrase) = (self.profile.folder()?, self.profile.passphrase(false)?);
        let client = Client::restore(&self.file, &folder, &passphrase).map_err(error)?;
        tell(format_args!(
            "restored to {}, without what has come since the backup; use no other copy of this account from now on",
            folder.display()
        ));
        print(client.account.address());
        Ok(())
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
        let Desk::Own(mut client) = Desk::open(&self.profile)? else {
            return Err(Error::usage("an agent or a chat runs for this profile; end that first"));
        };
        client.trust(self.manifest(Some(client.manifest()), program)?).map_err(error)?;
        print(format_args!("now using {}", self.manifest.display()));
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct RegisterArgs {
    /// The name that your invitations carry; the cluster never sees it
    #[arg(long)]
    name: Option<String>,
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
        let name = self.name.as_deref().map(checked_name).transpose().map_err(error)?;
        let profile = (&*folder, &self.trust.profile.passphrase(true)?);
        let mut client =
            Client::register_with(profile, manifest, code, self.timeout).map_err(error)?;
        name.iter()
            .try_for_each(|it| client.account.call_self(it).and_then(|()| client.save()))
            .map_err(error)?;
        tell(format_args!(
            "your keys are in {}; give this address to those who may write to you:",
            folder.display()
        ));
        print(client.account.address());
        Ok(())
    }
}
