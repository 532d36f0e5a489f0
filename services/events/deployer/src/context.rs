//! The programs of the built-in modules.

use samovar_command::{Error, Result};
use samovar_host::{Build, Payload, Payloads};
use samovar_launch::Program;

/// What a deployer needs of the program that it is part of.
#[derive(Clone, Copy)]
pub struct Context {
    /// The code of the built-in modules.
    pub program: Program,
    /// The Linux program of the built-in modules that speak the original's protocol.
    pub legacy: &'static Payload,
}

impl Context {
    /// Finds the built-in modules among the payloads.
    pub fn new(payloads: Payloads) -> Result<Self> {
        let legacy = payloads.find("events-legacy", Build::Native).map_err(Error::usage)?;
        Ok(Self { program: Program::built_in(payloads, "events")?, legacy })
    }
}
