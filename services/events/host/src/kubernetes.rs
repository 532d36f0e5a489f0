//! `samovar events kubernetes`.

use samovar_attest::Digest;
use samovar_command::{Result, print};
use samovar_image::Size;
use samovar_kubernetes::{Fleet, KubernetesOptions, Port};

const PORT: u16 = 5000;

/// For the programs that a node is sent, and the hosts of its modules.
const HOST_MEMORY: u64 = 256 << 20;

#[derive(clap::Args)]
pub struct KubernetesArgs {
    /// The public key whose orders they obey, from `samovar events key`
    #[arg(long, value_name = "HEX")]
    deployer: Digest,
    /// How many nodes
    #[arg(long, value_name = "N", default_value = "1")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    replicas: u16,
    /// The heaps of one node's modules together; one that is being updated counts twice
    #[arg(long, value_name = "N", default_value = "256M")]
    heap_size: Size,
    #[command(flatten)]
    kubernetes: KubernetesOptions,
}

impl KubernetesArgs {
    pub fn run(self) -> Result<()> {
        let settings =
            samovar_image::Settings { heap_size: self.heap_size.0, ..Default::default() };
        let fleet = Fleet {
            service: "events",
            arguments: vec![
                "node".into(),
                format!("--listen=0.0.0.0:{PORT}"),
                format!("--deployer={}", self.deployer),
            ],
            ports: vec![Port { name: "events", number: PORT, is_public: true }],
            offered_at: vec![PORT; self.replicas.into()],
            files: [].into(),
            enclave_memory: settings.checked().map_err(samovar_command::Error::usage)?.heap_size,
            host_memory: HOST_MEMORY,
            threads: 1,
            disk: None,
            relays: None,
        };
        self.kubernetes.objects(&fleet).map(print)
    }
}
