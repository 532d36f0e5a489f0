//! The host's part in attestation: getting quotes signed, and collateral fetched and kept fresh.
//!
//! Nothing here is trusted. The back ends differ only in their [`Quoter`].

mod aesm;
mod cache;
mod pccs;
mod service;

use std::path::PathBuf;

use samovar_attest::{Invalid, Refusal};
use samovar_sim_cpu::Machine;
use sgx_isa::{Report, Targetinfo};

pub use aesm::Aesm;
pub use cache::CollateralCache;
pub use pccs::Pccs;
pub use service::Attestation;

/// Why there is no quote or no collateral. Each message names the remedy.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error(transparent)]
    Machine(#[from] samovar_sim_cpu::Error),
    #[error("no quote from AESM at {} ({cause}); {remedy}", socket.display())]
    Aesm { socket: PathBuf, cause: String, remedy: &'static str },
    #[error("no collateral from {url} ({cause}); {remedy}")]
    Pccs { url: String, cause: String, remedy: &'static str },
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(transparent)]
    Refused(#[from] Refusal),
}

/// Who signs quotes.
pub trait Quoter: Send + Sync {
    /// The enclave for which a report must be made.
    fn target(&self) -> Result<Targetinfo, Error>;

    /// The quote for such a report.
    fn quote(&self, report: &Report) -> Result<Vec<u8>, Error>;
}

/// The quoting enclave of the user's simulated machine.
#[derive(Clone, Copy, Debug)]
pub struct Simulated;

impl Quoter for Simulated {
    fn target(&self) -> Result<Targetinfo, Error> {
        Ok(samovar_sim_cpu::quoting_enclave())
    }

    fn quote(&self, report: &Report) -> Result<Vec<u8>, Error> {
        Ok(Machine::for_user()?.quote(report)?)
    }
}
