//! What an operator runs.

mod init;
mod kubernetes;
mod serve;
mod up;

use samovar_command::{Error, Result};
use samovar_launch::{Launch, Place, Program};
use samovar_messaging_protocol::Manifest;
use samovar_messaging_protocol::data::mailbox_entry;

/// What a server prints when its first epoch begins.
pub const READY: &str = " is ready";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write the manifest of a new cluster
    Init(Box<init::InitArgs>),
    /// Run one server of a cluster
    Serve(Box<serve::ServeArgs>),
    /// Run a whole cluster on this machine, and make it first if need be
    Up(Box<up::UpArgs>),
    /// Hand a stopped server's data to a new release or manifest
    Upgrade(Box<serve::UpgradeArgs>),
    /// Print the Kubernetes objects that run a cluster
    Kubernetes(Box<kubernetes::KubernetesArgs>),
}

impl Command {
    pub fn run(self, program: Program) -> Result<()> {
        match self {
            Self::Init(args) => args.run(program),
            Self::Serve(args) => args.run(program),
            Self::Up(args) => args.run(program),
            Self::Upgrade(args) => args.run(program),
            Self::Kubernetes(args) => args.run(program),
        }
    }
}

/// The port in an address of a checked manifest.
fn port_of(address: &str) -> u16 {
    address.rsplit(':').next().and_then(|it| it.parse().ok()).unwrap_or(0)
}

/// Any server of the cluster, without its placement and its folder.
pub(crate) fn launch(program: Program, manifest: &Manifest) -> Result<Launch> {
    let shape = manifest.shape().map_err(Error::usage)?;
    let mut launch = Launch::new(program, samovar_messaging_core::heap_size(&shape));
    (launch.policy, launch.manifest) = (manifest.policy_toml(), manifest.bound());
    launch.extra_threads = manifest.threads - 1;
    // All of an epoch's mailboxes may leave at once.
    launch.queue_limit += shape.capacity(shape.storage_servers()[0]) * mailbox_entry(&shape);
    Ok(launch)
}

/// Makes the manifest's policy name this release's image, on that back end.
pub fn pin(manifest: &mut Manifest, program: Program, on: Place) -> Result<()> {
    manifest.policy.mrenclave = [launch(program, manifest)?.release(on)?.mrenclave].into();
    manifest.policy.allow_simulated = on != Place::Enclave(samovar_host::Backend::Sgx);
    manifest.check().map_err(Error::usage)
}
