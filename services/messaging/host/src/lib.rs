//! `samovar messaging` and `samovar bench messaging`.

mod bench;
mod messenger;
mod operator;

use std::path::Path;

use samovar_lab::input::{in_file, read_text};
use samovar_lab::{Error, Result};
use samovar_messaging_protocol::Manifest;
use samovar_serve::Program;

pub use bench::Messaging;

fn read_manifest(path: &Path) -> Result<Manifest> {
    Manifest::from_toml(&read_text(path)?).map_err(in_file(path))
}

/// The subcommands.
#[derive(clap::Subcommand)]
#[allow(missing_docs, reason = "clap would show it")]
pub enum Command {
    #[command(flatten)]
    Operator(operator::Command),
    #[command(flatten)]
    User(messenger::Command),
}

impl Command {
    /// Runs it. `program` is the server's code.
    pub fn run(self, program: Program) -> Result<()> {
        samovar_attest::check_cpu().map_err(Error::usage)?;
        match self {
            Self::Operator(command) => command.run(program),
            Self::User(command) => command.run(),
        }
    }
}
