//! `samovar aggregate serve` and `upgrade`.

use std::path::PathBuf;

use samovar_aggregate_protocol::Manifest;
use samovar_command::input::in_file;
use samovar_command::{Result, print};
use samovar_launch::{Launch, ListenOptions, ServeOptions, UpgradeOptions};

use super::owner;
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
    /// made if it and the folder are missing
    #[arg(long, value_name = "FILE|HEX", default_value = owner::DEFAULT_FILE)]
    owner: PathBuf,
    /// The server's own policy, which names its upgrade-key [default: an empty one]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
}

impl Deployment {
    fn launch(&self, payloads: Payloads) -> Result<Launch> {
        let policy = self.policy.as_deref().map(policy::read_text).transpose()?.unwrap_or_default();
        let is_new = !self.data.read_dir().is_ok_and(|mut all| all.next().is_some());
        let owner = match self.owner.to_string_lossy() {
            text if text.len() > 32 && text.bytes().all(|it| it.is_ascii_hexdigit()) => {
                text.parse().map_err(in_file(&self.owner))?
            }
            _ if is_new => owner::read_or_make(&self.owner)?.fingerprint(),
            _ => owner::read(&self.owner)?.fingerprint(),
        };
        Ok(Launch {
            policy,
            manifest: Manifest { owner }.to_bytes(),
            data: Some(self.data.clone()),
            ..Launch::new(
                Program::built_in(payloads, "aggregate")?,
                samovar_aggregate_core::HEAP_SIZE,
            )
        })
    }
}

#[derive(clap::Args)]
pub struct ServeArgs {
    #[command(flatten)]
    listen: ListenOptions,
    #[command(flatten)]
    deployment: Deployment,
    /// Run the image with the original's line protocol, which is NOT private and stores nothing
    #[arg(long, conflicts_with_all = ["data", "owner", "policy"])]
    legacy: bool,
    /// Print the policy with which a client pins this server, and start nothing
    #[arg(long)]
    print_policy: bool,
    #[command(flatten)]
    serve: ServeOptions,
}

impl ServeArgs {
    pub fn run(self, payloads: Payloads) -> Result<()> {
        let launch = match self.legacy {
            true => Launch::new(
                Program::built_in(payloads, "aggregate-legacy")?,
                samovar_aggregate_legacy::HEAP_SIZE,
            ),
            false => self.deployment.launch(payloads)?,
        };
        if self.legacy {
            samovar_host::warn(format_args!(
                "--legacy is not private: nothing is clipped, the noise is predictable, and any \
                 client can turn it off"
            ));
        }
        if self.print_policy {
            return launch.pins(self.serve.on).map(print);
        }
        let input = self.listen.address().into();
        Launch { input, ..launch }.run(&self.serve)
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
        self.deployment.launch(payloads)?.upgrade(&self.upgrade).map(print)
    }
}
