//! `samovar aggregate kubernetes`.

use std::path::PathBuf;

use samovar_attest::Digest;
use samovar_command::{Result, print};
use samovar_kubernetes::{DATA, FILES, Fleet, KubernetesOptions, Port};
use samovar_launch::{Launch, UPGRADE_KEY_FILE, upgrade_key};

use samovar_host::Payloads;
use samovar_launch::Program;
use samovar_options::policy;

use super::owner::Contributors;

const POLICY: &str = "policy.toml";
const PORT: u16 = 8443;

/// Its files of records stay under 80 MiB, and are there twice while they are replaced.
const MOST_STORED: u64 = 160 << 20;

#[derive(clap::Args)]
pub struct KubernetesArgs {
    /// The fingerprint from `samovar aggregate owner`
    #[arg(long, value_name = "HEX")]
    owner: Digest,
    /// The server's own policy, which names its upgrade-key [default: the one that the volume keeps]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// For a new volume without --policy: the key that may approve a later release. Give its public
    /// half, or its file, which is made if it is missing
    #[arg(long, value_name = "HEX|FILE", default_value = UPGRADE_KEY_FILE, conflicts_with = "policy")]
    upgrade_key: PathBuf,
    #[command(flatten)]
    tcb: samovar_options::TcbOptions,
    #[command(flatten)]
    contributors: Contributors,
    #[command(flatten)]
    kubernetes: KubernetesOptions,
}

impl KubernetesArgs {
    pub fn run(self, payloads: Payloads) -> Result<()> {
        let policy = self.policy.as_deref().map(policy::read_text).transpose()?;
        let launch = Launch::new(
            Program::built_in(payloads, "aggregate")?,
            samovar_aggregate_core::HEAP_SIZE,
        );
        let arguments = [
            "serve".into(),
            "--bind=0.0.0.0".into(),
            format!("--port={PORT}"),
            format!("--data={DATA}"),
            format!("--owner={}", self.owner),
        ];
        let policy_argument = match policy {
            Some(_) => format!("--policy={FILES}/{POLICY}"),
            None => format!("--upgrade-key={}", upgrade_key(&self.upgrade_key)?),
        };
        let token = self.contributors.token(false)?;
        let token_argument = token.map_or("--open".into(), |it| format!("--token={it}"));
        let fleet = Fleet {
            service: "aggregate",
            arguments: arguments
                .into_iter()
                .chain([policy_argument, token_argument])
                .chain(self.tcb.arguments())
                .collect(),
            ports: vec![Port { name: "tls", number: PORT, is_public: true }],
            offered_at: vec![PORT],
            files: policy.map(|text| (POLICY, text)).into_iter().collect(),
            enclave_memory: launch.heap_size,
            host_memory: launch.queue_limit as u64,
            threads: launch.threads,
            disk: Some(MOST_STORED),
            relays: None,
        };
        self.kubernetes.objects(&fleet).map(print)
    }
}
