//! `samovar aggregate`.

mod add;
mod contribute;
mod counts;
mod create;
mod kubernetes;
mod options;
mod owner;
mod release;
mod run;
mod serve;
mod state;
mod streams;

use samovar_command::{Error, Result};
use samovar_host::Payloads;

pub(crate) use options::written;

/// The subcommands of `samovar aggregate`.
#[derive(clap::Subcommand)]
#[command(about = None, long_about = None)]
pub enum Command {
    /// Publish private counts, sums and means of a CSV file
    Run(Box<run::RunArgs>),
    /// Keep streams in an enclave, for contributors who connect over attested TLS
    Serve(Box<serve::ServeArgs>),
    /// Print the fingerprint of an owner's credential, and make it first if need be
    Owner(owner::OwnerArgs),
    /// Make a series or a stream on a server, as its owner
    Create(Box<create::CreateArgs>),
    /// Add rows to a series, or values to a stream
    Add(Box<add::AddArgs>),
    /// Print a series' history or a stream's latest total, which costs no privacy
    Read(Box<streams::ReadArgs>),
    /// Show a server's series and streams
    List(Box<streams::ListArgs>),
    /// End a series or a stream, as its owner, and print its figures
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
