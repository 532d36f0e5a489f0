//! One module for each command.

mod additions;
mod cargo;
mod collateral;
mod doctor;
mod evidence_options;
mod image_options;
mod inspect;
mod key;
mod policy;
mod profile;
mod provision_options;
mod run;
mod sign;
mod upgrade;
mod verify;

use std::process::ExitCode;

use samovar_command::Result;

pub use cargo::{own_options_first, wrap_compiler};
pub use run::to_the_end;

/// The tools, as subcommands.
#[derive(clap::Subcommand)]
#[command(about = None, long_about = None)]
pub enum Command {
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
    /// What cargo starts to run a program or a test
    #[command(hide = true, name = cargo::RUNNER)]
    CargoRunner(cargo::RunnerArgs),
}

impl Command {
    /// Runs the chosen tool.
    pub fn run(self, payloads: samovar_host::Payloads) -> Result<ExitCode> {
        match self {
            Self::Cargo(args) => return args.run(),
            Self::Env(args) => args.run(),
            Self::Sign(args) => args.run(),
            Self::Run(args) => args.run(),
            Self::Profile(args) => args.run(),
            Self::Inspect(args) => args.run(),
            Self::Doctor(args) => args.run(payloads),
            Self::Verify(args) => args.run(),
            Self::Collateral(args) => args.run(),
            Self::Policy(args) => args.run(),
            Self::Key(args) => args.run(),
            Self::Upgrade(args) => args.run(),
            Self::CargoRunner(args) => return args.run(),
        }
        .map(|()| ExitCode::SUCCESS)
    }
}
