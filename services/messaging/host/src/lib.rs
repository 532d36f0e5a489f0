//! `samovar messaging`: the commands of operators and of users.

mod messenger;
mod operator;
mod releases;

use std::path::Path;

use samovar_command::input::{in_file, read_toml};
use samovar_command::{Error, Result};
use samovar_host::Payloads;
use samovar_messaging_protocol::Manifest;

pub use operator::{BENCH_PROGRAM, pin};

fn read_manifest(path: &Path) -> Result<Manifest> {
    Manifest::from_toml(&read_toml(path)?).map_err(in_file(path))
}

/// The subcommands.
#[derive(clap::Subcommand)]
#[command(about = None, long_about = None)]
#[allow(missing_docs, reason = "clap would show it")]
#[allow(clippy::large_enum_variant, reason = "there is one in a run")]
pub enum Command {
    #[command(flatten)]
    Operator(operator::Command),
    #[command(flatten)]
    User(messenger::Command),
}

impl Command {
    /// Runs the chosen subcommand. The servers' code is among the `payloads`.
    pub fn run(self, payloads: Payloads) -> Result<()> {
        samovar_attest::check_cpu().map_err(Error::usage)?;
        match self {
            Self::Operator(command) => command.run(payloads),
            Self::User(command) => command.run(payloads),
        }
    }
}
