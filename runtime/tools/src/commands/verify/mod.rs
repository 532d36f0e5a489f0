//! `samovar verify`.

mod connect;
mod verdict;

use std::path::{Path, PathBuf};

use samovar_attest::tls::Verifier;
use samovar_attest::tls::rustls::pki_types::CertificateDer;
use samovar_attest::{
    Check, Collateral, Evidence, Policy, Quote, Refusal, Root, Time, check_cpu, encode_pem, verify,
};
use samovar_command::input::{self, in_file};
use samovar_command::{Error, Result};

use samovar_command::files;
use samovar_options::PolicyOptions;

use super::evidence_options::{EvidenceFile, PccsOptions};

/// The outcome of a check that could be made.
type Verdict<T = Evidence> = Result<T, Refusal>;

#[derive(clap::Args)]
pub struct VerifyArgs {
    /// A DCAP quote, as binary, hex or base64; or an attested certificate
    #[arg(required_unless_present = "connect", conflicts_with = "connect")]
    quote: Option<PathBuf>,
    /// Check the certificate of an attested TLS server instead
    #[arg(long, value_name = "HOST:PORT")]
    connect: Option<String>,
    /// From `samovar collateral fetch` [default: what comes with the evidence, or else it is fetched]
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
    /// Accept real evidence though the policy names no enclave, to look at it and not to trust it
    #[arg(long)]
    any_enclave: bool,
    /// Print the verdict as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pccs: PccsOptions,
    #[command(flatten)]
    policy: PolicyOptions,
}

impl VerifyArgs {
    pub fn run(self) -> Result<()> {
        check_cpu().map_err(Error::usage)?;
        let policy = self.policy.policy()?;
        let collateral = self.collateral.as_deref().map(read_collateral).transpose()?;
        let now = self.at.unwrap_or_else(Time::now);
        let verdict = match self.quote.as_deref().map(EvidenceFile::read).transpose()? {
            Some(EvidenceFile::Quote(quote)) => self.quote(&quote, collateral, now, &policy)?,
            Some(EvidenceFile::Certificates(_)) if self.statement.is_some() => {
                return Err(Error::usage(
                    "a certificate's quote vouches for its key; leave out --statement",
                ));
            }
            Some(EvidenceFile::Certificates(chain)) => {
                self.certificates(|_| Ok(Ok(chain.clone())), collateral, now, &policy)?
            }
            None => {
                let address = self.connect.as_deref().expect("clap demands one of the two");
                self.certificates(
                    |verifier| connect::handshake(address, verifier, now),
                    collateral,
                    now,
                    &policy,
                )?
            }
        };
        verdict::announce(verdict, &policy, self.json)
    }

    fn quote(
        &self,
        quote: &[u8],
        collateral: Option<Collateral>,
        now: Time,
        policy: &Policy,
    ) -> Result<Verdict> {
        let statement = self.statement.as_deref().map(input::read).transpose()?;
        let quote = match Quote::parse(quote) {
            Ok(quote) => quote,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let collateral =
            collateral.map_or_else(|| self.pccs.fetch(&quote, now), |it| Ok(Ok(it)))?;
        Ok(collateral.and_then(|collateral| {
            let evidence = verify(&quote, &collateral, now, policy)?;
            statement.map_or(Ok(()), |statement| evidence.check_statement(&statement))?;
            self.check_is_pinned(evidence, policy)
        }))
    }

    /// Anyone can run a genuine enclave. Simulated evidence has needed an option of its own.
    fn check_is_pinned(&self, evidence: Evidence, policy: &Policy) -> Verdict {
        if policy.names_an_enclave() || self.any_enclave || evidence.root == Root::Simulator {
            return Ok(evidence);
        }
        Err(Check::Mrenclave.refuse(format!(
            "the evidence is genuine, but anyone can run an enclave, and nothing says that {} is \
             the right one; give --mrenclave, --mrsigner or --policy, or --any-enclave only to look",
            evidence.identity.mrenclave
        )))
    }

    /// Judges what `get` gives. If that comes with no collateral, it is fetched, and `get` is asked again.
    fn certificates(
        &self,
        get: impl Fn(Verifier) -> Result<Verdict<Vec<CertificateDer<'static>>>>,
        collateral: Option<Collateral>,
        now: Time,
        policy: &Policy,
    ) -> Result<Verdict> {
        let mut verifier = Verifier::of_any_enclave(policy.clone());
        if let Some(collateral) = collateral {
            verifier = verifier.with_collateral(collateral);
        }
        let verdict = get(verifier.clone())?.and_then(|chain| {
            Ok((self.check_is_pinned(verifier.verify(&chain, now)?, policy)?, chain))
        });
        if let Some(Ok(quote)) = verifier.quote_without_collateral().map(Quote::parse) {
            return match self.pccs.fetch(&quote, now)? {
                Ok(collateral) => self.certificates(get, Some(collateral), now, policy),
                Err(refusal) => Ok(Err(refusal)),
            };
        }
        if let (Ok((_, chain)), Some(path)) = (&verdict, &self.export_cert) {
            let inputs =
                [&self.collateral, &self.policy.policy, &self.pccs.pccs_ca].map(Option::as_deref);
            files::check_not_an_input(path, inputs)?;
            files::write(path, encode_pem("CERTIFICATE", &chain[0]).as_bytes())?;
        }
        Ok(verdict.map(|it| it.0))
    }
}

fn read_collateral(path: &Path) -> Result<Collateral> {
    Collateral::from_json(&input::read_text(path)?).map_err(in_file(path))
}
