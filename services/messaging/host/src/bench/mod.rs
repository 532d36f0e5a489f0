//! `samovar bench messaging`.

mod cases;
mod cluster;
mod projection;
mod simulator;
mod teems;
mod trial;

use clap::Args;
use samovar_lab::results::Published;
use samovar_lab::{Case, Output, Request, Result, Results, Suite};
use samovar_serve::Program;

pub use projection::ProjectArgs;

const SUITE: &str = "messaging";

/// Whole clusters on this machine, with all of their clients in this process.
pub struct Messaging(pub fn() -> Result<Program>);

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
}

impl Suite for Messaging {
    fn name(&self) -> &'static str {
        SUITE
    }

    fn about(&self) -> &'static str {
        "Metadata-protected messaging: whole epochs of a cluster, with every message checked"
    }

    fn arguments(&self, command: clap::Command) -> clap::Command {
        cases::Arguments::augment_args(command)
    }

    fn cases(&self, request: &Request<'_>) -> Result<Vec<Case>> {
        request.arguments::<cases::Arguments>()?.cases(request, self.0()?)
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
