//! `samovar messaging kubernetes`.

use std::path::PathBuf;

use samovar_command::{Error, Result, print};
use samovar_kubernetes::{DATA, FILES, Fleet, KubernetesOptions, NUMBER, Port, Relays};
use samovar_launch::Program;
use samovar_messaging_protocol::Manifest;
use samovar_messaging_protocol::data::mailbox_entry;
use samovar_messaging_protocol::routing::Backlog;

use super::read_manifest;

const SERVICE: &str = "messaging";
const MANIFEST: &str = "cluster.toml";
const FIRST_PORT: u16 = 7700;
const RELAYS_PORT: u16 = 7703;

#[derive(clap::Args)]
pub struct KubernetesArgs {
    /// The cluster's manifest, with the addresses at which its users reach the servers
    #[arg(short, long, value_name = "FILE", default_value = MANIFEST)]
    manifest: PathBuf,
    /// Put this many relays in front of each server
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    relays: Option<u16>,
    #[command(flatten)]
    kubernetes: KubernetesOptions,
}

impl KubernetesArgs {
    pub fn run(self, program: Program) -> Result<()> {
        let manifest = read_manifest(&self.manifest)?;
        self.check_pins(&manifest, program)?;
        super::check_may_listen_at("0.0.0.0:0", &manifest)?;
        let launch = super::launch(program, &manifest)?;
        // Addresses are not bound, so the servers' copy can have those within the cluster.
        let mut inner = manifest.clone();
        for (number, server) in inner.servers.iter_mut().enumerate() {
            server.address = format!("{}:{FIRST_PORT}", self.kubernetes.host(SERVICE, number));
        }
        let ports =
            [("login", true), ("mail", true), ("peers", false)].into_iter().zip(FIRST_PORT..);
        let mut fleet = Fleet {
            service: SERVICE,
            arguments: vec![
                "serve".into(),
                format!("--manifest={FILES}/{MANIFEST}"),
                format!("--server={NUMBER}"),
                format!("--data={DATA}"),
                "--bind=0.0.0.0".into(),
            ],
            ports: ports
                .map(|((name, is_public), number)| Port { name, number, is_public })
                .collect(),
            offered_at: manifest.servers.iter().map(|it| super::port_of(&it.address)).collect(),
            files: [(MANIFEST, inner.to_toml())].into(),
            enclave_memory: launch.heap_size,
            host_memory: launch.queue_limit as u64,
            threads: manifest.threads,
            disk: Some(most_mail(&manifest)?),
            relays: None,
        };
        if let Some(replicas) = self.relays {
            fleet.arguments.push(format!("--relays-at=0.0.0.0:{RELAYS_PORT}"));
            fleet.ports.push(Port { name: "relays", number: RELAYS_PORT, is_public: false });
            let arguments = |host: &str| {
                vec![
                    "relay".into(),
                    format!("--listen=0.0.0.0:{FIRST_PORT}"),
                    format!("--server={host}:{RELAYS_PORT}"),
                ]
            };
            fleet.relays = Some(Relays { replicas, port: RELAYS_PORT, arguments });
        }
        self.kubernetes.objects(&fleet).map(print)
    }

    /// Servers that do not match their manifest would start, and then refuse one another.
    fn check_pins(&self, manifest: &Manifest, program: Program) -> Result<()> {
        let (mut ours, on) = (manifest.clone(), self.kubernetes.on);
        super::pin(&mut ours, program, on)?;
        if ours.policy.allow_simulated != manifest.policy.allow_simulated {
            return Err(Error::usage(format!(
                "the manifest is not for {on}; give the --on that `init` had, or run `init --from` \
                 with --on {on}"
            )));
        }
        if !ours.policy.mrenclave.iter().all(|it| manifest.policy.mrenclave.contains(it)) {
            samovar_host::warn(format_args!(
                "the manifest does not pin what this samovar runs on {on}; unless the image or its \
                 volumes have the release that it pins, run `init --from`"
            ));
        }
        Ok(())
    }
}

/// With every user offline, and as much again for a fold that lags and for an earlier release's mail.
fn most_mail(manifest: &Manifest) -> Result<u64> {
    let shape = manifest.shape().map_err(Error::usage)?;
    let backlog = Backlog::of(&shape);
    let for_each = backlog.lens().iter().sum::<usize>() + backlog.epochs * mailbox_entry(&shape);
    Ok(2 * for_each as u64 * shape.capacity(shape.storage_servers()[0]) as u64)
}
