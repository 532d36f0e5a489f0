//! `samovar events` and `samovar bench events`.

mod bench;
mod boards;
mod commands;
mod deployer;
mod descriptor;
mod home;
mod legacy;
mod node;

use samovar_serve::Program;

pub use bench::Events;
pub use commands::Command;

/// What the commands need of the program that they are part of.
#[derive(Clone, Copy)]
pub struct Context {
    /// The code of the built-in modules.
    pub program: Program,
    /// The same for the original's protocol, for Linux.
    pub legacy: &'static [u8],
}
