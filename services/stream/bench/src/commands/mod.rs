//! `samovar stream`.

mod client;
mod serve;

use samovar_command::Result;
use samovar_host::Payloads;

/// The subcommands of `samovar stream`.
#[derive(clap::Subcommand)]
#[command(about = None, long_about = None)]
pub enum Command {
    /// Answer each line with its checksum, over TLS that ends in the enclave
    Serve(Box<serve::ServeArgs>),
    /// Send lines, check every reply, and report throughput and latency
    Client(Box<client::ClientArgs>),
    /// Make a key and a self-signed certificate
    Cert(samovar_stream_host::CertArgs),
}

impl Command {
    /// Runs the chosen subcommand.
    pub fn run(self, payloads: Payloads) -> Result<()> {
        samovar_attest::check_cpu().map_err(samovar_command::Error::usage)?;
        match self {
            Self::Serve(args) => args.run(payloads),
            Self::Client(args) => args.run(),
            Self::Cert(args) => args.run(),
        }
    }
}
