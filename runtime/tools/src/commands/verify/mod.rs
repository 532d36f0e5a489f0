//! `samovar verify`.

mod connect;
mod verdict;

use std::path::{Path, PathBuf};

use samovar_attest::tls::Verifier;
use samovar_attest::{
    Collateral, Evidence, Policy, Quote, Refusal, Time, check_cpu, encode_pem, verify,
};
use samovar_command::input::{self, in_file};
use samovar_command::{Error, Result};

use samovar_command::files;
use samovar_options::PolicyOptions;

/// The outcome of a check that could be made.
type Verdict<T = Evidence> = Result<T, Refusal>;

#[derive(clap::Args)]
pub struct VerifyArgs {
    /// A DCAP quote: binary, hex or base64
    #[arg(
        required_unless_present = "connect",
        conflicts_with = "connect",
        requires = "collateral"
    )]
    quote: Option<PathBuf>,
    /// Check the certificate of an attested TLS server instead
    #[arg(long, value_name = "HOST:PORT")]
    connect: Option<String>,
    /// From `samovar collateral fetch` [default with --connect: what the server sends]
    #[arg(long, value_name = "FILE")]
    collateral: Option<PathBuf>,
    /// Judge as of this time, such as 2025-07-04T10:30:00Z [default: now]
    #[arg(long, value_name = "TIME")]
    at: Option<Time>,
    /// The bytes that the quote must vouch for
    #[arg(long, value_name = "FILE", conflicts_with = "connect")]
    statement: Option<PathBuf>,
    /// Save the server's certificate if it is accepted, for ordinary TLS clients to pin
    #[arg(long, value_name = "FILE", conflicts_with = "quote")]
    export_cert: Option<PathBuf>,
    /// Print the verdict as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    policy: PolicyOptions,
}

impl VerifyArgs {
    pub fn run(self) -> Result<()> {
        check_cpu().map_err(Error::usage)?;
        let policy = self.policy.policy()?;
        let collateral = self.collateral.as_deref().map(read_collateral).transpose()?;
        let now = self.at.unwrap_or_else(Time::now);
        let verdict = match (&self.connect, &self.quote, collateral) {
            (Some(address), _, collateral) => self.server(address, collateral, now, &policy)?,
            (_, Some(quote), Some(collateral)) => self.quote(quote, &collateral, now, &policy)?,
            _ => unreachable!("clap demands one of the two"),
        };
        verdict::announce(verdict, &policy, self.json)
    }

    fn quote(
        &self,
        path: &Path,
        collateral: &Collateral,
        now: Time,
        policy: &Policy,
    ) -> Result<Verdict> {
        let quote = input::read_binary(path)?;
        let statement = self.statement.as_deref().map(input::read).transpose()?;
        Ok(Quote::parse(&quote).and_then(|quote| {
            let evidence = verify(&quote, collateral, now, policy)?;
            statement.map_or(Ok(()), |statement| evidence.check_statement(&statement))?;
            Ok(evidence)
        }))
    }

    fn server(
        &self,
        address: &str,
        collateral: Option<Collateral>,
        now: Time,
        policy: &Policy,
    ) -> Result<Verdict> {
        let mut verifier = Verifier::of_any_enclave(policy.clone());
        if let Some(collateral) = collateral {
            verifier = verifier.with_collateral(collateral);
        }
        let chain = match connect::handshake(address, verifier.clone(), now)? {
            Ok(chain) => chain,
            Err(refusal) => return Ok(Err(refusal)),
        };
        if let Some(path) = &self.export_cert {
            let inputs = [self.collateral.as_deref(), self.policy.policy.as_deref()];
            files::check_not_an_input(path, inputs)?;
            files::write(path, encode_pem("CERTIFICATE", &chain[0]).as_bytes())?;
        }
        Ok(verifier.verify(&chain, now))
    }
}

fn read_collateral(path: &Path) -> Result<Collateral> {
    Collateral::from_json(&input::read_text(path)?).map_err(in_file(path))
}
