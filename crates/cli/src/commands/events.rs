//! `samovar events`: the service's own commands, and `kubernetes`.

use std::process::ExitCode;

use clap::{ArgMatches, Args, FromArgMatches};
use samovar_attest::Digest;
use samovar_image::Size;
use samovar_kubernetes::{Fleet, KubernetesOptions, Port};
use samovar_lab::{Result, print};

const KUBERNETES: &str = "kubernetes";
const PORT: u16 = 5000;

/// For the programs that a node is sent, and the hosts of its modules.
const HOST_MEMORY: u64 = 256 << 20;

pub enum EventsCommand {
    Kubernetes(Box<KubernetesArgs>),
    Own(Box<samovar_events_host::Command>),
}

impl EventsCommand {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Kubernetes(args) => args.run().map(|()| ExitCode::SUCCESS),
            Self::Own(command) => command.run(crate::registry::events()?),
        }
    }
}

impl Args for EventsCommand {
    fn augment_args(command: clap::Command) -> clap::Command {
        let kubernetes = KubernetesArgs::augment_args(clap::Command::new(KUBERNETES));
        samovar_events_host::Command::augment_args(command).subcommand(kubernetes)
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for EventsCommand {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        match matches.subcommand_matches(KUBERNETES) {
            Some(matches) => FromArgMatches::from_arg_matches(matches).map(Self::Kubernetes),
            None => FromArgMatches::from_arg_matches(matches).map(Self::Own),
        }
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

/// Print the Kubernetes objects that run nodes
#[derive(Args)]
pub struct KubernetesArgs {
    /// The public key whose orders they obey, from `samovar events key`
    #[arg(long, value_name = "HEX")]
    deployer: Digest,
    /// How many nodes
    #[arg(long, value_name = "N", default_value = "1")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    nodes: u16,
    /// The heaps of one node's modules together; one that is being updated counts twice
    #[arg(long, value_name = "N", default_value = "256M")]
    heap_size: Size,
    #[command(flatten)]
    kubernetes: KubernetesOptions,
}

impl KubernetesArgs {
    fn run(self) -> Result<()> {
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
            offered_at: vec![PORT; self.nodes.into()],
            files: [].into(),
            enclave_memory: settings.checked().map_err(samovar_lab::Error::usage)?.heap_size,
            host_memory: HOST_MEMORY,
            threads: 1,
            disk: None,
        };
        self.kubernetes.objects(&fleet).map(print)
    }
}
