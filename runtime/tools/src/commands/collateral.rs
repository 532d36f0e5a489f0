//! `samovar collateral`.

use std::path::PathBuf;

use samovar_attest::{Quote, Time, check_cpu};
use samovar_command::input::{self, in_file};
use samovar_command::text::one_line;
use samovar_command::{Error, Result};
use samovar_quoting::Pccs;

use samovar_command::files;

#[derive(clap::Subcommand)]
pub enum CollateralCommand {
    /// Get a quote's collateral from a PCCS; the simulator's needs none
    Fetch(FetchArgs),
}

#[derive(clap::Args)]
pub struct FetchArgs {
    /// A quote from the kind of platform in question: binary, hex or base64
    quote: PathBuf,
    /// Where to write the collateral [default: standard output]
    #[arg(short, long, alias = "out", value_name = "FILE")]
    output: Option<PathBuf>,
    /// The PCCS [default: $SAMOVAR_PCCS, else https://localhost:8081]
    #[arg(long, value_name = "URL")]
    pccs: Option<String>,
    /// Its CA [default: $SAMOVAR_PCCS_CA, else the system's]
    #[arg(long, value_name = "PEM")]
    pccs_ca: Option<PathBuf>,
    /// Take any certificate from it; Intel's signatures on the collateral are still checked
    #[arg(long, conflicts_with = "pccs_ca")]
    pccs_any_certificate: bool,
}

impl CollateralCommand {
    pub fn run(self) -> Result<()> {
        let Self::Fetch(args) = self;
        check_cpu().map_err(Error::usage)?;
        let quote = input::read_binary(&args.quote)?;
        let quote = Quote::parse(&quote).map_err(|refusal| in_file(&args.quote)(refusal.reason))?;
        let usual = Pccs::from_environment();
        let pccs = Pccs {
            url: args.pccs.unwrap_or(usual.url),
            any_certificate: args.pccs_any_certificate
                || (usual.any_certificate && args.pccs_ca.is_none()),
            ca: args.pccs_ca.or(usual.ca),
        };
        let now = Time::now();
        let collateral = pccs.collateral_for(&quote, now).map_err(|error| match error {
            samovar_quoting::Error::Invalid(cause) => Error::usage(one_line(&cause.0)),
            _ => Error::failed(one_line(&error.to_string())),
        })?;
        let inputs = [Some(args.quote.as_path()), pccs.ca.as_deref()];
        files::write_or_print(args.output.as_deref(), inputs, &collateral.to_json())?;
        let end = collateral.validity().end;
        if end <= now {
            samovar_host::warn(format_args!("this collateral expired at {end}; refresh the PCCS"));
        }
        Ok(())
    }
}
