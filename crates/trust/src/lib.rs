//! This crate lets enclave code keep secrets across restarts and prove its identity to others.
//!
//! Start by creating an [`Enclave`], which binds the service's settings into every sealing key and
//! every quote:
//!
//! | To | Use |
//! | --- | --- |
//! | keep a secret across restarts | [`Enclave::seal`] |
//! | keep data across releases | a [`DataKey`], and a [`Handover`] of it |
//! | vouch for some bytes | [`Enclave::quote`] |
//! | serve or make attested connections | [`Credentials`] with [`attest::tls`] |
//!
//! The crate opens no socket and stores none of your data, so it fits in a state machine. The
//! code is the same in the simulator and on SGX hardware. Built for Linux, it uses a simulated
//! machine, which protects nothing.
//!
//! # Example
//!
//! A service encrypts its records under a data key and stores only that key sealed. Real code
//! calls [`Enclave::new`]. This example uses a simulated machine in memory, as a test would.
//!
//! ```
//! use samovar_sim_cpu::Machine;
//! use samovar_trust::attest::{Identity, Policy};
//! use samovar_trust::{DataKey, Enclave, Error};
//!
//! let start = |settings: &[u8]| {
//!     let machine = Machine::new([1; 16], Machine::UP_TO_DATE);
//!     Enclave::simulated(machine, Identity::default(), Policy::default(), settings)
//! };
//!
//! let key = DataKey::generate()?;
//! let sealed_key = key.seal(&start(b"region = 1"))?;
//! let record = key.encrypt(b"user 7", b"a secret")?;
//!
//! // After a restart with the same settings, the enclave can read its data again.
//! let key = DataKey::unseal(&start(b"region = 1"), &sealed_key)?;
//! assert_eq!(key.decrypt(b"user 7", &record)?.as_slice(), b"a secret");
//!
//! // The host can neither pass the record off as another nor change the settings.
//! assert!(matches!(key.decrypt(b"user 8", &record), Err(Error::Foreign)));
//! assert!(matches!(DataKey::unseal(&start(b"region = 2"), &sealed_key), Err(Error::Foreign)));
//! # Ok::<(), Error>(())
//! ```

#![cfg_attr(not(feature = "quotes"), allow(dead_code, unused_imports))]

#[cfg(feature = "quotes")]
mod credentials;
mod data_key;
mod enclave;
mod error;
#[cfg(feature = "quotes")]
mod handover;
mod platform;
mod seal;

#[cfg(feature = "quotes")]
pub use credentials::Credentials;
pub use data_key::DataKey;
pub use enclave::Enclave;
pub use error::Error;
#[cfg(feature = "quotes")]
pub use handover::Handover;
pub use samovar_attest as attest;
pub use seal::SealTo;
pub use zeroize::Zeroizing;
