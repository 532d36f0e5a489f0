//! `samovar aggregate serve` and `upgrade`.

use std::path::PathBuf;

use samovar_aggregate_protocol::{Input, Manifest};
use samovar_command::input::in_file;
use samovar_command::{Error, Result, print};
use samovar_keys::KeyOptions;
use samovar_launch::{
    Launch, ListenOptions, Place, ServeOptions, UPGRADE_KEY_FILE, UpgradeOptions, is_loopback,
    upgrade_key,
};

use super::owner;
use samovar_attest::Policy;
use samovar_host::Payloads;
use samovar_launch::Program;
use samovar_options::policy;

/// All that a private server's data is sealed to.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
struct Deployment {
    /// The server's folder
    #[arg(long, value_name = "DIR", default_value = "aggregate-data")]
    data: PathBuf,
    /// The fingerprint from `samovar aggregate owner`, or else the credential itself, which is
    /// made if it and the folder are missing [default: the one that the folder keeps, or owner.key]
    #[arg(long, value_name = "FILE|HEX")]
    owner: Option<PathBuf>,
    /// The server's own policy, which names its upgrade-key [default: the one that the folder keeps]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// For a new folder without --policy: the key that may approve a later release. Give its public
    /// half, or its file, which is made if it is missing
    #[arg(long, value_name = "HEX|FILE", default_value = UPGRADE_KEY_FILE, conflicts_with = "policy")]
    upgrade_key: PathBuf,
    #[command(flatten)]
    tcb: samovar_options::TcbOptions,
}

impl Deployment {
    fn launch(&self, payloads: Payloads, on: Place) -> Result<Launch> {
        let given = self.policy.as_deref().map(policy::read_text).transpose()?;
        let is_new = !self.data.read_dir().is_ok_and(|mut all| all.next().is_some());
        let launch = Launch {
            data: Some(self.data.clone()),
            ..Launch::new(
                Program::built_in(payloads, "aggregate")?,
                samovar_aggregate_core::HEAP_SIZE,
            )
        };
        let kept = launch.kept(on)?;
        let manifest = match (self.owner.as_deref(), &kept) {
            (None, Some(kept)) => kept.manifest().map_err(Error::failed)?,
            (owner, _) => {
                let owner = owner.unwrap_or(owner::DEFAULT_FILE.as_ref());
                Manifest { owner: owner::fingerprint::<true>(owner, is_new)? }.to_bytes()
            }
        };
        let policy = match (given, kept) {
            (Some(given), _) => given,
            (None, Some(kept)) => kept.policy().map_err(Error::failed)?,
            // A Linux program has no measurement, so its data needs no upgrade.
            (None, None) if on == Place::Native => String::new(),
            (None, None) => {
                let simulated = if on == Place::SIM { "allow-simulated = true\n" } else { "" };
                let tcb = self.tcb.over(Policy::default()).tcb_lines();
                format!("{simulated}{tcb}upgrade-key = \"{}\"\n", upgrade_key(&self.upgrade_key)?)
            }
        };
        let own = Policy::from_toml(&policy).map_err(Error::usage)?;
        if on != Place::Native && self.tcb.over(own.clone()) != own {
            return Err(Error::usage(
                "the server's policy says otherwise about the TCB; put the change in a file, for `aggregate upgrade --policy`",
            ));
        }
        Ok(Launch { policy, manifest, ..launch })
    }
}

#[derive(clap::Args)]
pub struct ServeArgs {
    #[command(flatten)]
    listen: ListenOptions,
    #[command(flatten)]
    deployment: Deployment,
    #[command(flatten)]
    contributors: owner::Contributors,
    /// Run the image with the original's line protocol, which is NOT private and stores nothing
    #[arg(long, conflicts_with_all = ["data", "owner", "policy", "upgrade_key", "token"])]
    legacy: bool,
    #[command(flatten)]
    keys: KeyOptions,
    /// Print the policy with which a client pins this server, and start nothing
    #[arg(long, conflicts_with_all = KeyOptions::FILES)]
    print_policy: bool,
    #[command(flatten)]
    serve: ServeOptions,
}

impl ServeArgs {
    pub fn run(self, payloads: Payloads) -> Result<()> {
        if self.keys.is_given() && !self.legacy {
            return Err(Error::usage(
                "a private server shows only its attested certificate, as the host could read all \
                 values with any other key; add --legacy, or leave out --cert, --key and --keystore",
            ));
        }
        let on = Place::chosen(self.serve.on)?;
        let launch = match self.legacy {
            true => Launch::new(
                Program::built_in(payloads, "aggregate-legacy")?,
                samovar_aggregate_legacy::HEAP_SIZE,
            ),
            false => self.deployment.launch(payloads, on)?,
        };
        if self.legacy {
            samovar_host::warn(format_args!(
                "--legacy is not private: nothing is clipped, the noise is predictable, and any \
                 client can turn it off"
            ));
        }
        if self.print_policy {
            return launch.pins(on).map(print);
        }
        let address = self.listen.address();
        if self.legacy {
            let input = samovar_key_pair::Input { address, key_pair: self.keys.key_pair()? };
            let input = input.to_bytes().map_err(Error::failed)?.to_vec();
            return Launch { input, ..launch }.run(&self.serve);
        }
        let is_private = is_loopback(&address);
        if self.contributors.file(is_private).is_some()
            && launch.kept(on)?.is_some_and(|it| it.batch_version() < 2)
        {
            return Err(Error::usage(
                "this folder keeps the image of 0.1.0, which knows no tokens, so anyone who can \
                 connect could fill its streams; upgrade it if it has an upgrade key, or else make a \
                 new deployment or accept that with --open",
            ));
        }
        let contributors = self.contributors.token(is_private)?;
        Launch { input: Input { address, contributors }.to_bytes(), ..launch }.run(&self.serve)
    }
}

#[derive(clap::Args)]
pub struct UpgradeArgs {
    #[command(flatten)]
    deployment: Deployment,
    #[command(flatten)]
    upgrade: UpgradeOptions,
}

impl UpgradeArgs {
    pub fn run(self, payloads: Payloads) -> Result<()> {
        if !self.deployment.data.exists() {
            return Err(in_file(&self.deployment.data)("there is no such folder; give --data"));
        }
        self.deployment
            .launch(payloads, Place::chosen(self.upgrade.on.map(Place::Enclave))?)?
            .upgrade(&self.upgrade)
            .map(print)
    }
}
