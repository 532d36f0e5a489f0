//! `samovar messaging`: the commands of operators and of users.

mod messenger;
mod operator;

use std::path::Path;

use samovar_command::input::{in_file, read_text};
use samovar_command::{Error, Result};
use samovar_launch::Program;
use samovar_messaging_protocol::Manifest;

pub use operator::{READY, pin};

fn read_manifest(path: &Path) -> Result<Manifest> {
    Manifest::from_toml(&read_text(path)?).map_err(in_file(path))
}

/// The subcommands.
#[derive(clap::Subcommand)]
#[command(about = None, long_about = None)]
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
