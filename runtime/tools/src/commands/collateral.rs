//! `samovar collateral`.

use std::path::PathBuf;

use samovar_attest::tls::quote_in;
use samovar_attest::{Quote, Refusal, Time, check_cpu};
use samovar_command::input::in_file;
use samovar_command::{Error, Result, files};

use super::evidence_options::{EvidenceFile, PccsOptions};

#[derive(clap::Subcommand)]
pub enum CollateralCommand {
    /// Get a quote's collateral from a PCCS; the simulator's needs none
    Fetch(FetchArgs),
}

#[derive(clap::Args)]
pub struct FetchArgs {
    /// A quote from the kind of platform in question, as binary, hex or base64; or a certificate with one
    quote: PathBuf,
    /// Where to write the collateral [default: standard output]
    #[arg(short, long, alias = "out", value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    pccs: PccsOptions,
}

impl CollateralCommand {
    pub fn run(self) -> Result<()> {
        let Self::Fetch(args) = self;
        check_cpu().map_err(Error::usage)?;
        let refused = |refusal: Refusal| in_file(&args.quote)(refusal.reason);
        let quote = match EvidenceFile::read(&args.quote)? {
            EvidenceFile::Quote(quote) => quote,
            EvidenceFile::Certificates(chain) => quote_in(&chain[0]).map_err(refused)?,
        };
        let (now, pccs) = (Time::now(), args.pccs.pccs());
        let collateral = args
            .pccs
            .fetch(&Quote::parse(&quote).map_err(refused)?, now)?
            .map_err(Error::failed)?;
        let inputs = [Some(args.quote.as_path()), pccs.ca.as_deref()];
        files::write_or_print(args.output.as_deref(), inputs, &collateral.to_json())?;
        let end = collateral.validity().end;
        if end <= now {
            samovar_host::warn(format_args!("this collateral expired at {end}; refresh the PCCS"));
        }
        Ok(())
    }
}
