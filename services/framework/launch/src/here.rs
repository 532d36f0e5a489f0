//! A service that needs no trust, within this process.

use std::process::ExitCode;

use samovar_abi::batch::{Duty, Start};
use samovar_command::{Error, Result};
use samovar_reactor::{Extras, Reactor};

use crate::ServeOptions;

impl ServeOptions {
    /// Runs `core` on this thread, whatever the back end, until a signal stops it.
    pub fn run_here(&self, input: &[u8], core: samovar_service::Core) -> Result<ExitCode> {
        let start = Start {
            duty: Duty::Serve,
            threads: 1,
            policy: &[],
            manifest: &[],
            input,
            sealed_key: &[],
        };
        let reactor =
            Reactor::start(self.settings(), &start, Extras::default()).map_err(Error::failed)?;
        reactor.stop_on_signals().map_err(Error::failed)?;
        Ok(samovar_service::run(Box::new(move || reactor.host()), core))
    }
}
