//! What `samovar cargo` supplies so that ordinary services run: additions to the SGX `std`, and
//! replacements for the parts of a few crates that know no enclave.
//!
//! The files in `source/` are not part of this crate. They are written over copies of the real
//! source, in Samovar's cache.

mod crates;
mod patch;
mod standard;

pub use crates::{Substitution, version_of_substitutions};
pub use standard::StandardLibrary;
