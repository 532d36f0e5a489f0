//! `samovar aggregate`.

mod add;
mod counts;
mod kubernetes;
mod options;
mod owner;
mod run;
mod serve;
mod streams;

use samovar_command::{Error, Result};
use samovar_host::Payloads;

/// The subcommands of `samovar aggregate`.
#[derive(clap::Subcommand)]
#[command(about = None, long_about = None)]
pub enum Command {
    /// Print the noisy running total of a column of a CSV file
    Run(Box<run::RunArgs>),
    /// Keep streams in an enclave, for contributors who connect over attested TLS
    Serve(Box<serve::ServeArgs>),
    /// Print the fingerprint of an owner's credential, and make it first if need be
    Owner(owner::OwnerArgs),
    /// Make a stream on a server, as its owner
    Create(Box<streams::CreateArgs>),
    /// Add values to a stream, and print its noisy running total
    Add(Box<add::AddArgs>),
    /// Print a stream's latest total, which costs no privacy
    Read(Box<streams::ReadArgs>),
    /// Show a server's streams
    List(Box<streams::ListArgs>),
    /// End a stream, as its owner, and print its last total
    Close(Box<streams::CloseArgs>),
    /// Hand a stopped server's data to a new release, owner or policy
    Upgrade(Box<serve::UpgradeArgs>),
    /// Print the Kubernetes objects that run a server
    Kubernetes(Box<kubernetes::KubernetesArgs>),
}

impl Command {
    /// Runs the chosen subcommand.
    pub fn run(self, payloads: Payloads) -> Result<()> {
        if !matches!(self, Self::Run(_)) {
            samovar_attest::check_cpu().map_err(Error::usage)?;
        }
        match self {
            Self::Run(args) => args.run(),
            Self::Serve(args) => args.run(payloads),
            Self::Owner(args) => args.run(),
            Self::Create(args) => args.run(),
            Self::Add(args) => args.run(),
            Self::Read(args) => args.run(),
            Self::List(args) => args.run(),
            Self::Close(args) => args.run(),
            Self::Upgrade(args) => args.run(payloads),
            Self::Kubernetes(args) => args.run(payloads),
        }
    }
}
