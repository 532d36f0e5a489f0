//! What an operator runs.

mod init;
mod kubernetes;
mod serve;
mod up;

use std::path::Path;

use samovar_command::input::in_file;
use samovar_command::{Error, Result};
use samovar_host::Payloads;
use samovar_launch::{Launch, Place, Program};
use samovar_messaging_protocol::Manifest;
use samovar_messaging_protocol::data::mailbox_entry;

/// The payload that `serve --benchmark` runs in place of the one that is deployed.
pub const BENCH_PROGRAM: &str = "messaging-bench";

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
    pub fn run(self, payloads: Payloads) -> Result<()> {
        let program = Program::built_in(payloads, "messaging")?;
        match self {
            Self::Init(args) => args.run(program),
            Self::Serve(args) if args.benchmark => {
                args.run(Program::built_in(payloads, BENCH_PROGRAM)?)
            }
            Self::Serve(args) => args.run(program),
            Self::Up(args) => args.run(program),
            Self::Upgrade(args) => args.run(program),
            Self::Kubernetes(args) => args.run(program),
        }
    }
}

/// Reads a manifest, and refuses it if the image that is deployed would.
fn read_manifest(path: &Path) -> Result<Manifest> {
    let manifest = crate::read_manifest(path)?;
    manifest.check_is_for_deployment().map_err(in_file(path))?;
    Ok(manifest)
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
