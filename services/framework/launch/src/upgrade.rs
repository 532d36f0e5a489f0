//! Handing a folder's data key from the release that it keeps to this one. Each enclave needs a
//! process of its own, so the kept one runs in a child.

use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;

use samovar_abi::batch::{Duty, Start};
use samovar_command::input::read_text;
use samovar_command::{Error, Result};
use samovar_host::{Backend, Deployment, KeptRelease};
use samovar_reactor::{Extras, Reactor, Settings};

use crate::deployed::{Deployed, image_of, settings_of};
use crate::launch::run_enclave;
use crate::{Launch, Place};
use samovar_options::CostOption;

/// The options of a service's `upgrade` command.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct UpgradeOptions {
    /// From `samovar upgrade approve`; without it, print what to approve
    #[arg(long, value_name = "FILE")]
    approval: Option<PathBuf>,
    /// The back end: sim (protects nothing) or sgx
    #[arg(long, value_name = "BACKEND", default_value = "sim")]
    on: Backend,
    #[command(flatten)]
    cost: CostOption,
}

/// The child's arguments. The program must take them as its subcommand [`NAME`](Self::NAME).
#[derive(clap::Args)]
pub struct HandOverArgs {
    release: PathBuf,
    approval: String,
    #[arg(long)]
    on: Backend,
    #[command(flatten)]
    cost: CostOption,
}

impl Launch {
    fn deployment(&self) -> Result<(Deployment, KeptRelease)> {
        let nothing = || {
            Error::usage(
                "no enclave has stored anything there, so there is nothing to upgrade; just serve",
            )
        };
        let folder = self.data.as_deref().filter(|it| it.exists()).ok_or_else(nothing)?;
        let deployment = Deployment::open(folder).map_err(Error::failed)?;
        let current = deployment.current().map_err(Error::failed)?.ok_or_else(nothing)?;
        Ok((deployment, current))
    }

    /// The manifest of the release that its folder has in use.
    pub fn kept_manifest(&self) -> Result<Vec<u8>> {
        Ok(settings_of(&self.deployment()?.1)?.1)
    }

    /// Makes this the release that its folder has in use, and says what was done. After a failure
    /// the earlier one still is.
    pub fn upgrade(&self, options: &UpgradeOptions) -> Result<String> {
        let (deployment, current) = self.deployment()?;
        let (policy, manifest) = settings_of(&current)?;
        let (from, to) =
            (image_of(&current)?.mrenclave(), self.release(Place::Enclave(options.on))?);
        let from = (
            samovar_attest::Digest(from),
            Self { policy, manifest, ..self.clone() }.settings_hash()?,
        );
        if from == (to.mrenclave, to.settings_hash) {
            return Ok("this release and these settings are in use already".into());
        }
        let Some(approval) = options.approval.as_deref().map(read_text).transpose()? else {
            return Ok(format!(
                "samovar upgrade approve --key KEY --from {} --settings-hash {} --to {} --new-settings-hash {}",
                from.0, from.1, to.mrenclave, to.settings_hash
            ));
        };
        samovar_attest::Approval::from_json(&approval).map_err(Error::usage)?;
        let (ours, theirs) = UnixStream::pair().map_err(Error::failed)?;
        let mut child = Command::new(std::env::current_exe().map_err(Error::failed)?)
            .args([
                HandOverArgs::NAME,
                "--on",
                options.on.name(),
                "--cost-model",
                &options.cost.cost_model.to_json(),
                "--",
            ])
            .args([current.folder().as_os_str(), approval.as_ref()])
            .stdin(OwnedFd::from(theirs))
            .spawn()
            .map_err(Error::failed)?;
        let taken = Deployed::new_release(deployment, self).and_then(
            |Deployed { image, keeper, .. }| {
                let start = Start { duty: Duty::Take, input: approval.as_bytes(), ..self.start() };
                let extras = Extras { keeper, other_release: Some(ours), ..Extras::default() };
                run_enclave(image, options.on, &options.cost, reactor(&start, extras)?)
            },
        );
        let _ = (child.kill(), child.wait());
        taken.map(|()| format!("upgraded to {}", to.mrenclave))
    }
}

impl HandOverArgs {
    /// The subcommand.
    pub const NAME: &str = "hand-over";

    /// Gives the key to whoever is at the other end of standard input, if that is approved.
    pub fn run(self) -> Result<()> {
        let release = KeptRelease::at(self.release);
        let ((policy, manifest), sealed_key) =
            (settings_of(&release)?, release.sealed_key().map_err(Error::failed)?);
        let start = Start {
            duty: Duty::Give,
            threads: 1,
            policy: policy.as_bytes(),
            manifest: &manifest,
            input: self.approval.as_bytes(),
            sealed_key: &sealed_key,
        };
        let other = std::io::stdin().as_fd().try_clone_to_owned().map_err(Error::failed)?;
        let extras = Extras { other_release: Some(other.into()), ..Extras::default() };
        run_enclave(image_of(&release)?, self.on, &self.cost, reactor(&start, extras)?)
    }
}

fn reactor(start: &Start, extras: Extras) -> Result<Reactor> {
    Reactor::start(Settings { max_connections: 0, ..Settings::default() }, start, extras)
        .map_err(Error::failed)
}
