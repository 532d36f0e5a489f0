//! `samovar bench`: the lab, the suites and the back ends, joined.

use clap::{ArgMatches, Args, FromArgMatches};
use samovar_command::{Error, Result};
use samovar_lab::Bench;

use crate::registry;
use samovar_options::HardwareOptions;
use samovar_payloads::PAYLOADS;

pub struct BenchCommand(Bench);

impl BenchCommand {
    pub fn new() -> Self {
        Self(Bench::new(registry::suites()))
    }

    pub fn command(&self) -> clap::Command {
        let command = self.0.command();
        let about = command.get_about().cloned().unwrap_or_default();
        HardwareOptions::augment_args(command).about(about)
    }

    pub fn run(&self, matches: &ArgMatches) -> Result<()> {
        let cost =
            HardwareOptions::from_arg_matches(matches).map_err(Error::usage)?.cost_model()?;
        self.0.run(matches, &samovar_backends::Backends::new(PAYLOADS, cost))
    }
}
