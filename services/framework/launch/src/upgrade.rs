//! Handing a folder's data key from the release that it keeps to this one. Each enclave needs a
//! process of its own, so the kept one runs in a child.

use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;

use samovar_abi::batch::{Duty, Start};
use samovar_attest::{Approval, Digest, Policy, Release};
use samovar_command::input::read_text;
use samovar_command::{Error, Result};
use samovar_host::{Backend, Deployment, KeptRelease};
use samovar_reactor::{Extras, Reactor, Settings};
use samovar_trust::DataKey;

use crate::deployed::{Deployed, image_of, settings_of};
use crate::launch::run_enclave;
use crate::{HardeningOption, Launch, Place};
use samovar_options::CostOption;

/// The options of a service's `upgrade` command.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct UpgradeOptions {
    /// From `samovar upgrade approve`; without it, print what to approve
    #[arg(long, value_name = "FILE")]
    approval: Option<PathBuf>,
    /// The back end: sim (protects nothing) or sgx [default: sim, unless the machine has SGX]
    #[arg(long, value_name = "BACKEND")]
    pub on: Option<Backend>,
    #[command(flatten)]
    hardening: HardeningOption,
    #[command(flatten)]
    cost: CostOption,
}

impl UpgradeOptions {
    /// Whether the command is to hand the data over, and not only to print what to approve.
    pub fn is_approved(&self) -> bool {
        self.approval.is_some()
    }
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
        let place = Place::chosen(options.on.map(Place::Enclave))?;
        let on = options.on.unwrap_or(Backend::Sim);
        let (policy, manifest) = settings_of(&current)?;
        let policy = Policy::from_toml(&policy).map_err(Error::failed)?;
        let from = Release {
            mrenclave: Digest(image_of(&current)?.mrenclave()),
            settings_hash: policy.settings_hash_with(&manifest),
        };
        let to = self.release(place)?;
        let approval = options.approval.as_deref().map(read_text).transpose()?;
        let approved = approval.as_deref().map(Approval::from_json).transpose();
        if approved.map_err(Error::usage)?.is_some_and(|it| it.to != to) {
            return Err(Error::usage(
                "the approval is for another release or other settings than this command names; \
                 give the same options as when it printed what to approve",
            ));
        }
        if from == to {
            return Ok("this release and these settings are in use already".into());
        }
        check_is_possible(&policy, &Policy::from_toml(&self.policy).map_err(Error::usage)?, on)?;
        let Some(approval) = approval else {
            let generation = DataKey::generation_of(&current.sealed_key().map_err(Error::failed)?);
            let later = (generation > 1).then(|| format!(" --generation {generation}"));
            return Ok(format!(
                "samovar upgrade approve --key KEY --from {} --settings-hash {} --to {} --new-settings-hash {}{}",
                from.mrenclave,
                from.settings_hash,
                to.mrenclave,
                to.settings_hash,
                later.unwrap_or_default()
            ));
        };
        options.hardening.check(&image_of(&current)?, on)?;
        options.hardening.check(&self.image()?, on)?;
        let (ours, theirs) = UnixStream::pair().map_err(Error::failed)?;
        let mut child = Command::new(std::env::current_exe().map_err(Error::failed)?)
            .args([
                HandOverArgs::NAME,
                "--on",
                on.name(),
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
                run_enclave(image, on, &options.cost, reactor(&start, extras)?)
            },
        );
        let _ = (child.kill(), child.wait());
        taken.map(|()| format!("upgraded to {}", to.mrenclave))
    }
}

/// Refuses a hand-over that one of its ends would refuse under any approval.
fn check_is_possible(old: &Policy, new: &Policy, on: Backend) -> Result<()> {
    let is_refused = |policy: &Policy| on == Backend::Sim && !policy.allow_simulated;
    Err(Error::usage(if old.upgrade_key.is_none() {
        "this deployment was made without an upgrade key, so no enclave can get its data; go on \
         serving it with its first settings, or make a new deployment in another folder"
    } else if new.upgrade_key.is_none() {
        "the new policy names no upgrade-key, so it could not take the data; add that line"
    } else if is_refused(old) {
        "the policy in use refuses simulated enclaves, so its data cannot move on sim; if it runs \
         on hardware, give --on sgx"
    } else if is_refused(new) {
        "the new policy refuses simulated enclaves, so it could not take the data on sim; add \
         `allow-simulated = true`, or make a new deployment on sgx"
    } else {
        return Ok(());
    }))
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
