//! A file of evidence, and where its collateral comes from.

use std::path::{Path, PathBuf};

use samovar_attest::tls::rustls::pki_types::CertificateDer;
use samovar_attest::{Collateral, Quote, Refusal, Time, decode_pem};
use samovar_command::text::one_line;
use samovar_command::{Error, Result, input};
use samovar_quoting::Pccs;

pub enum EvidenceFile {
    Quote(Vec<u8>),
    /// At least one.
    Certificates(Vec<CertificateDer<'static>>),
}

impl EvidenceFile {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = input::binary(&input::read(path)?);
        let chain = decode_pem("CERTIFICATE", input::decode(&bytes).as_bytes());
        Ok(match bytes[..] {
            // A quote begins with its version, and has certificates within it.
            [1..=5, 0, ..] => Self::Quote(bytes),
            [0x30, 0x82, ..] => Self::Certificates(vec![bytes.into()]),
            _ if chain.is_empty() => Self::Quote(bytes),
            _ => Self::Certificates(chain.into_iter().map(Into::into).collect()),
        })
    }
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct PccsOptions {
    /// The PCCS [default: $SAMOVAR_PCCS, else one at localhost:8081, else Intel's own service]
    #[arg(long, value_name = "URL")]
    pccs: Option<String>,
    /// Its certificate, or its CA's [default: $SAMOVAR_PCCS_CA, else the system's CAs]
    #[arg(long, value_name = "PEM")]
    pub pccs_ca: Option<PathBuf>,
    /// Take any certificate from it; Intel's signatures on the collateral are still checked
    #[arg(long, conflicts_with = "pccs_ca")]
    pccs_any_certificate: bool,
}

impl PccsOptions {
    pub fn pccs(&self) -> Pccs {
        let usual = Pccs::from_environment();
        Pccs {
            url: self.pccs.clone().unwrap_or(usual.url),
            any_certificate: self.pccs_any_certificate
                || (usual.any_certificate && self.pccs_ca.is_none()),
            ca: self.pccs_ca.clone().or(usual.ca),
        }
    }

    /// Collateral that is not genuine, or does not fit, is a verdict and not an error.
    pub fn fetch(&self, quote: &Quote, now: Time) -> Result<Result<Collateral, Refusal>> {
        self.pccs().collateral_for(quote, now).map(Ok).or_else(|error| match error {
            samovar_quoting::Error::Refused(refusal) => Ok(Err(refusal)),
            samovar_quoting::Error::Invalid(cause) => Err(Error::usage(one_line(&cause.0))),
            _ => Err(Error::failed(
                one_line(&error.to_string())
                    .replace("SAMOVAR_PCCS_CA", "--pccs-ca")
                    .replace("SAMOVAR_PCCS", "--pccs"),
            )),
        })
    }
}
