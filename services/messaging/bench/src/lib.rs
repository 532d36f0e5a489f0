//! `samovar bench messaging` and `samovar messaging project`.

mod cases;
mod cluster;
mod import;
mod projection;
mod simulator;
mod sparta;
mod teems;
mod trial;

use clap::Args;
use samovar_command::{Output, Result};
use samovar_lab::import::Importer;
use samovar_lab::results::Published;
use samovar_lab::{Case, Request, Results, Suite};
use samovar_launch::Program;

use samovar_host::Payloads;

pub use import::IMPORTERS;

const SUITE: &str = "messaging";

/// The subcommands of `samovar messaging`.
#[derive(clap::Subcommand)]
#[command(about = None, long_about = None)]
#[allow(clippy::large_enum_variant, reason = "there is one in a run")]
pub enum Command {
    #[command(flatten)]
    #[allow(missing_docs, reason = "clap would show it")]
    Service(samovar_messaging_host::Command),
    /// Project a larger cluster's epoch from a benchmark's measured phases
    Project(projection::ProjectArgs),
}

impl Command {
    /// Runs the chosen subcommand.
    pub fn run(self, payloads: Payloads, importers: &[Importer]) -> Result<()> {
        match self {
            Self::Project(args) => args.run(importers),
            Self::Service(command) => command.run(payloads),
        }
    }
}

/// The suite of `samovar bench messaging`.
pub fn suite(payloads: Payloads) -> Box<dyn Suite> {
    Box::new(Messaging(payloads))
}

/// Whole clusters on this machine, with all of their clients in this process.
struct Messaging(Payloads);

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Channel {
    Token,
    Id,
}

/// One cluster and its load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Experiment {
    channel: Channel,
    clients: u32,
    /// Those who take part in the measured epochs. The others' mail waits on disk.
    online: u32,
    servers: u16,
    threads: u32,
    bytes: usize,
    epochs: u32,
    precompute: bool,
    /// Whether users have the limits that `init` gives, and not one slot.
    default_limits: bool,
    /// Whether each client has its own sockets, through a relay for each server.
    relayed: bool,
}

impl Suite for Messaging {
    fn name(&self) -> &'static str {
        SUITE
    }

    fn about(&self) -> &'static str {
        "Metadata-protected messaging: whole epochs of a cluster, with every message checked"
    }

    fn terms(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("token", "one round of messages between friends"),
            ("id", "one round of messages between strangers"),
            ("offline", "one round of messages with half of the users offline"),
            (
                "server_cpu_seconds",
                "the processor time of all servers for one round, which is called an epoch",
            ),
            (
                "epoch_seconds",
                "the wall-clock time of one round, compared only if every server thread has a core",
            ),
        ]
    }

    fn arguments(&self, command: clap::Command) -> clap::Command {
        cases::Arguments::augment_args(command)
    }

    fn importers(&self) -> &'static [Importer] {
        IMPORTERS
    }

    fn cases(&self, request: &Request<'_>) -> Result<Vec<Case>> {
        request
            .arguments::<cases::Arguments>()?
            .cases(request, Program::built_in(self.0, samovar_messaging_host::BENCH_PROGRAM)?)
    }

    fn published(&self) -> Vec<Published> {
        teems::published()
    }

    fn finish(&self, request: &Request<'_>, results: &Results, output: &Output) -> Result<()> {
        if !request.named && !request.full {
            return Ok(());
        }
        teems::write(results, output)
    }
}
