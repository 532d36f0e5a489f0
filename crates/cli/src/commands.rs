//! Every command but `bench`, whose subcommands the suites supply.

use std::process::ExitCode;

use samovar_command::Result;
#[cfg(feature = "services")]
use samovar_launch::HandOverArgs;
use samovar_report::{CompareArgs, ReportArgs};

use crate::{reference, registry};

/// Runs real SGX enclave images on any x86-64 Linux machine, and measures what they cost
#[derive(clap::Parser)]
#[command(name = "samovar", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Judge two result files; exit with 1 on a regression
    Compare(CompareArgs),
    /// Draw a report from result files
    Report(ReportArgs),
    #[command(flatten)]
    Tool(Box<samovar_tools::Command>),
    #[command(flatten)]
    Registered(Box<registry::Command>),
    /// Print the completions for a shell
    Completions(reference::CompletionsArgs),
    /// Print the manual page, or write one for every command
    Manual(reference::ManualArgs),
    /// What an upgrade starts to run the earlier release
    #[cfg(feature = "services")]
    #[command(hide = true, name = HandOverArgs::NAME)]
    HandOver(HandOverArgs),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Compare(args) => args.run(&registry::importers()),
            Self::Report(args) => args.run(&registry::importers()),
            Self::Tool(command) => return command.run(samovar_payloads::PAYLOADS),
            Self::Registered(command) => return command.run(),
            Self::Completions(args) => args.run(),
            Self::Manual(args) => args.run(),
            #[cfg(feature = "services")]
            Self::HandOver(args) => args.run(),
        }
        .map(|()| ExitCode::SUCCESS)
    }
}
