//! What an operator runs.

mod init;
mod kubernetes;
mod relay;
mod serve;
mod up;
mod upgrade;

use std::path::Path;

use samovar_attest::{Digest, TCB_EVALUATION_FLOOR};
use samovar_command::input::in_file;
use samovar_command::{Error, Result};
use samovar_host::Payloads;
use samovar_launch::{Launch, Place, Program, is_loopback};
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
    /// Carry many users' connections to one server, with no trust and no state
    Relay(Box<relay::RelayArgs>),
    /// Run a whole cluster on this machine, and make it first if need be
    Up(Box<up::UpArgs>),
    /// Hand a stopped server's data to a new release or manifest
    Upgrade(Box<upgrade::UpgradeArgs>),
    /// Print the Kubernetes objects that run a cluster
    Kubernetes(Box<kubernetes::KubernetesArgs>),
    /// For a release: print the measurements by which later ones will know it
    #[command(hide = true)]
    Measurements,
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
            Self::Relay(args) => args.run(),
            Self::Up(args) => args.run(program),
            Self::Upgrade(args) => args.run(program),
            Self::Kubernetes(args) => args.run(program),
            Self::Measurements => crate::releases::list(program),
        }
    }
}

/// Reads a manifest, and refuses it if the image that is deployed would.
fn read_manifest(path: &Path) -> Result<Manifest> {
    let manifest = crate::read_manifest(path)?;
    manifest.check_is_for_deployment().map_err(in_file(path))?;
    Ok(manifest)
}

/// The back end that a manifest was written for.
fn place_of(manifest: &Manifest) -> Place {
    match &manifest.policy {
        policy if !policy.allow_simulated => Place::SGX,
        policy if policy.mrenclave.iter().eq([&Digest::default()]) => Place::Native,
        _ => Place::SIM,
    }
}

/// The back end that `--on` names, or else the manifest's. The simulator may have been no more than
/// the default where the manifest was written, so it does not count as a choice.
fn asked_for(on: Option<Place>, manifest: &Manifest) -> Option<Place> {
    on.or(Some(place_of(manifest)).filter(|it| *it != Place::SIM))
}

/// Refuses to let other machines register without a code, unless the manifest says that they may.
fn check_may_listen_at(address: &str, manifest: &Manifest) -> Result<()> {
    if manifest.open_priority.is_none() || manifest.open_to_all || is_loopback(address) {
        return Ok(());
    }
    Err(Error::usage(
        "this cluster takes registrations without a code, so anyone who can reach it from another \
         machine could take all of its accounts; make it with `init --code 1 --closed`, or if you \
         mean that, put the line `open-to-all = true` at the top of the manifest",
    ))
}

/// The port in an address of a checked manifest.
fn port_of(address: &str) -> u16 {
    address.rsplit(':').next().and_then(|it| it.parse().ok()).unwrap_or(0)
}

/// Any server of the cluster, without its placement and its folder.
pub(crate) fn launch(program: Program, manifest: &Manifest) -> Result<Launch> {
    let shape = manifest.shape().map_err(Error::usage)?;
    let mut launch = Launch::new(program, samovar_messaging_core::heap_size(manifest, &shape));
    (launch.policy, launch.manifest) = (manifest.policy_toml(), manifest.bound());
    launch.expendable = &samovar_messaging_core::MAIL_FILES;
    launch.extra_threads = manifest.threads - 1;
    // All of an epoch's mailboxes may leave at once.
    launch.queue_limit += shape.capacity(shape.storage_servers()[0]) * mailbox_entry(&shape);
    Ok(launch)
}

/// Makes the manifest's policy name this release's image, on that back end.
pub fn pin(manifest: &mut Manifest, program: Program, on: Place) -> Result<()> {
    manifest.policy.mrenclave = [launch(program, manifest)?.release(on)?.mrenclave].into();
    manifest.policy.allow_simulated = on != Place::SGX;
    manifest.policy.min_tcb_evaluation =
        manifest.policy.min_tcb_evaluation.max(TCB_EVALUATION_FLOOR);
    manifest.check().map_err(Error::usage)
}
