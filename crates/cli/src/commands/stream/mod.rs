//! `samovar stream`.

mod cert;
mod client;
mod other;
mod serve;

use std::path::Path;

use samovar_lab::Result;
use samovar_lab::input::{self, in_file};
use samovar_stream_host::certificates::Contents;
use zeroize::Zeroizing;

#[derive(clap::Subcommand)]
pub enum StreamCommand {
    /// Answer each line with its checksum, over TLS that ends in the enclave
    Serve(Box<serve::ServeArgs>),
    /// Send lines, check every reply, and report throughput and latency
    Client(Box<client::ClientArgs>),
    /// Make a key and a self-signed certificate
    Cert(cert::CertArgs),
}

impl StreamCommand {
    pub fn run(self) -> Result<()> {
        samovar_attest::check_cpu().map_err(samovar_lab::Error::usage)?;
        match self {
            Self::Serve(args) => args.run(),
            Self::Client(args) => args.run(),
            Self::Cert(args) => args.run(),
        }
    }
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
struct Password {
    /// The password of a PKCS#12 file or an encrypted key; the variable hides it from other users
    #[arg(long, value_name = "TEXT", default_value = "changeit", value_parser = secret)]
    #[arg(env = "SAMOVAR_KEYSTORE_PASSWORD", hide_env_values = true)]
    password: Zeroizing<String>,
}

fn secret(text: &str) -> Result<Zeroizing<String>, std::convert::Infallible> {
    Ok(text.to_owned().into())
}

impl Password {
    /// The keys and certificates in these files.
    fn open<'a>(&self, paths: impl IntoIterator<Item = &'a Path>) -> Result<Contents> {
        let mut contents = Contents::default();
        for path in paths {
            let bytes = input::read(path)?;
            let text = Zeroizing::new(input::decode(&bytes));
            contents.add(&bytes, &text, &self.password).map_err(in_file(path))?;
        }
        Ok(contents)
    }
}

/// Reads a host name or an address for a certificate.
fn host_name(text: &str) -> Result<String, &'static str> {
    let name = text.trim().trim_matches(['[', ']']);
    let parsed = samovar_attest::tls::rustls::pki_types::ServerName::try_from(
        name.strip_prefix("*.").unwrap_or(name),
    );
    parsed.map(|_| name.into()).or(Err("give a host name in ASCII or an address, with no port"))
}
