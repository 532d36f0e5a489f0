//! The commands that build, sign, run, profile and verify a user's own enclave.

mod commands;
pub mod doctor;
mod profile;

pub use commands::{Command, own_options_first, to_the_end, wrap_compiler};
