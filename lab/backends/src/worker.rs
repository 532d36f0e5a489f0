//! The process that hosts one built-in payload.

use std::ffi::OsString;
use std::path::Path;

use samovar_abi::{Host, NoFunctions};
use samovar_command::{Error, Result};
use samovar_host::cost::injected;
use samovar_host::{Build, Payloads};
use samovar_image::{Image, Settings};
use samovar_lab::Suite;
use samovar_meter::Meter;
use samovar_options::Where;
use samovar_project::SizeOptions;

/// What `bench` starts to run a built-in payload
#[derive(clap::Args)]
pub struct WorkerArgs {
    payload: String,
    #[command(flatten)]
    sizes: SizeOptions,
    #[command(flatten)]
    place: Where,
    #[arg(last = true)]
    args: Vec<OsString>,
}

impl WorkerArgs {
    /// The name of the subcommand.
    pub const NAME: &str = "worker";

    /// Runs the payload in an enclave, with the host functions that one of the `suites` gives it.
    pub fn run(self, payloads: Payloads, suites: fn() -> Vec<Box<dyn Suite>>) -> Result<()> {
        let Self { payload, sizes, place, args } = self;
        let payload = payloads.find(&payload, Build::Sgx).map_err(Error::usage)?;
        let settings = sizes.settings(None, Settings::default()).map_err(Error::usage)?;
        let image = Image::from_elf(payload.elf().into(), settings).map_err(Error::usage)?;
        let host = move || -> Box<dyn Host> {
            let given = suites().iter().find_map(|suite| suite.host(payload.name, injected));
            given.unwrap_or_else(|| Box::new(Meter::new(NoFunctions, injected)))
        };
        let enclave = place.load(image)?.metered().with_functions(Box::new(host));
        samovar_tools::to_the_end(enclave, Path::new(payload.name), args)
    }
}
