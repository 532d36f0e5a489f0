//! `samovar events` and `samovar bench events`.

mod bench;
mod boards;
mod commands;
mod deployer;
mod descriptor;
mod home;
mod legacy;
mod node;

use samovar_command::{Error, Result};
use samovar_host::{Build, Payload, Payloads};
use samovar_launch::Program;

pub use bench::suite;
pub use commands::Command;

/// What the commands need of the program that they are part of.
#[derive(Clone, Copy)]
pub struct Context {
    /// The code of the built-in modules.
    pub program: Program,
    /// The same for the original's protocol, for Linux.
    pub legacy: &'static Payload,
}

impl Context {
    /// Finds the built-in modules among the payloads.
    pub fn new(payloads: Payloads) -> Result<Self> {
        let legacy = payloads.find("events-legacy", Build::Native).map_err(Error::usage)?;
        Ok(Self { program: Program::built_in(payloads, "events")?, legacy })
    }
}
