//! What an SGX machine does with keys, simulated: EGETKEY, EREPORT, a quoting enclave, and Intel's
//! part in certifying it.
//!
//! It protects nothing. A [`Machine`]'s secret is in an ordinary file, and the key behind every
//! simulated quote is in this crate's source.

#![cfg_attr(not(feature = "quotes"), allow(dead_code))]

#[cfg(feature = "quotes")]
mod authority;
#[cfg(feature = "quotes")]
mod collateral;
mod keys;
mod machine;
#[cfg(feature = "quotes")]
mod quoting;

use std::io;
use std::path::PathBuf;

#[cfg(feature = "quotes")]
pub use collateral::collateral;
pub use keys::{KeyError, Secs};
pub use machine::Machine;
#[cfg(feature = "quotes")]
pub use quoting::quoting_enclave;

/// Why the simulated machine could not do its part. Each message names the remedy.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("the simulated machine's secret has no place; set SAMOVAR_MACHINE to a file's path")]
    NoHome,
    #[error(
        "cannot keep the simulated machine's secret in {} ({cause}); set SAMOVAR_MACHINE to another file",
        path.display()
    )]
    File { path: PathBuf, cause: io::Error },
    #[error(
        "{} is not a simulated machine of this version; restore it, or remove it and lose what was sealed",
        path.display()
    )]
    Damaged { path: PathBuf },
    #[error("the report was not made on this machine for its quoting enclave")]
    ForeignReport,
    #[error("the simulator cannot sign: {0}")]
    Signing(String),
}

impl Error {
    fn signing(cause: impl ToString) -> Self {
        Self::Signing(cause.to_string())
    }
}
