//! Every command but `bench`, whose subcommands the suites supply.

mod aggregate;
mod calibrate;
pub mod cargo;
mod collateral;
mod doctor;
mod inspect;
mod key;
mod policy;
mod profile;
mod reference;
mod run;
mod sign;
mod stream;
mod upgrade;
mod verify;
pub mod worker;

use std::process::ExitCode;

use samovar_lab::{CompareArgs, ReportArgs, Result};
use samovar_serve::HandOverArgs;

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
    /// Cargo for the SGX target, with nothing to set up
    Cargo(cargo::CargoArgs),
    /// Print the settings of `samovar cargo`, for other tools: eval "$(samovar env)"
    Env(cargo::EnvArgs),
    /// Lay an ELF out as an SGXS image, and sign it
    Sign(sign::SignArgs),
    /// Run an SGXS image or an ELF
    Run(run::RunArgs),
    /// Run an image and say where its time goes
    Profile(profile::ProfileArgs),
    /// Show an image's identity and limits
    Inspect(inspect::InspectArgs),
    /// Show what this machine can do, and the remedy for what it cannot
    Doctor(doctor::DoctorArgs),
    /// Write a cost model from this machine's SGX
    Calibrate(calibrate::CalibrateArgs),
    /// Check a quote, or a server's attested certificate; exit with 1 if it is refused
    Verify(verify::VerifyArgs),
    /// Get what a quote is checked against
    #[command(subcommand)]
    Collateral(collateral::CollateralCommand),
    /// Compute the hash of a service's settings
    #[command(subcommand)]
    Policy(policy::PolicyCommand),
    /// Make a signing or an upgrade key, or show what a policy calls it
    #[command(subcommand)]
    Key(key::KeyCommand),
    /// Let a release hand its data to the next
    #[command(subcommand)]
    Upgrade(upgrade::UpgradeCommand),
    /// A messenger that hides who talks to whom: its servers and its client
    #[command(subcommand)]
    Messaging(samovar_messaging_host::Command),
    /// Differentially private running totals: of a file, or from contributors to a server
    #[command(subcommand)]
    Aggregate(aggregate::AggregateCommand),
    /// A TLS server that answers lines, and its client
    #[command(subcommand)]
    Stream(stream::StreamCommand),
    /// Attested event-driven applications: their nodes, their deployer, and a smart home
    Events(Box<samovar_events_host::Command>),
    /// Print the completions for a shell
    Completions(reference::CompletionsArgs),
    /// Print the manual page, or write one for every command
    Manual(reference::ManualArgs),
    /// What cargo starts to run a program or a test
    #[command(hide = true, name = cargo::RUNNER)]
    CargoRunner(cargo::RunnerArgs),
    /// What an upgrade starts to run the earlier release
    #[command(hide = true, name = HandOverArgs::NAME)]
    HandOver(HandOverArgs),
    /// What `bench` starts to run a built-in payload
    #[command(hide = true)]
    Worker(worker::WorkerArgs),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Compare(args) => args.run(),
            Self::Report(args) => args.run(),
            Self::Cargo(args) => args.run(),
            Self::Env(args) => args.run(),
            Self::Sign(args) => args.run(),
            Self::Run(args) => args.run(),
            Self::Profile(args) => args.run(),
            Self::Doctor(args) => args.run(),
            Self::Calibrate(args) => args.run(),
            Self::Inspect(args) => args.run(),
            Self::Verify(args) => args.run(),
            Self::Collateral(command) => command.run(),
            Self::Policy(command) => command.run(),
            Self::Key(command) => command.run(),
            Self::Upgrade(command) => command.run(),
            Self::Messaging(command) => command.run(worker::program("messaging")?),
            Self::Events(command) => return command.run(crate::registry::events()?),
            Self::HandOver(args) => args.run(),
            Self::Aggregate(command) => command.run(),
            Self::Stream(command) => command.run(),
            Self::Completions(args) => args.run(),
            Self::Manual(args) => args.run(),
            Self::CargoRunner(args) => return args.run(),
            Self::Worker(args) => args.run(),
        }
        .map(|()| ExitCode::SUCCESS)
    }
}
