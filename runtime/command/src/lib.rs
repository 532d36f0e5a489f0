//! What every command shares: its [`Error`], its output, and reading and writing users' files.

pub mod cells;
mod context;
pub mod decoding;
mod error;
pub mod files;
pub mod header;
pub mod input;
mod output;
pub mod text;

pub use context::Context;
pub use error::{Cause, Error, Result};
pub use output::{Output, check_printed, note_printed, print, print_or_fail, tell};
