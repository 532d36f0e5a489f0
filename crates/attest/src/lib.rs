//! This crate checks SGX evidence against a [`Policy`], with the same code inside and outside
//! enclaves.
//!
//! A [`Quote`] is a platform's signed statement of which enclave it runs, and [`Collateral`] is
//! the data from Intel that is needed to judge a quote. The function [`verify()`] checks a quote,
//! and the [`tls`] module checks the quote in a TLS peer's certificate. The crate does no I/O.
//!
//! Evidence from the simulator goes through the same verifier as evidence from hardware, and only
//! the [`Root`] that it chains to tells them apart. Anyone can forge simulated evidence, so a
//! policy refuses it by default.
//!
//! # Examples
//!
//! A policy is usually read from TOML. Malformed evidence is refused with the check that failed.
//!
//! ```
//! use samovar_attest::{Check, Digest, Policy, Quote};
//!
//! let measurement = Digest([0xab; 32]);
//! let policy = Policy::from_toml(&format!("mrenclave = \"{measurement}\""))?;
//! assert!(policy.mrenclave.contains(&measurement));
//! assert!(!policy.allow_simulated && !policy.allow_debug);
//!
//! let refusal = Quote::parse(b"not a quote").unwrap_err();
//! assert_eq!(refusal.check, Check::Format);
//! # Ok::<(), samovar_attest::Invalid>(())
//! ```
//!
//! This program checks that a trusted enclave made a statement:
//!
//! ```no_run
//! use std::fs;
//!
//! use samovar_attest::{Collateral, Policy, Quote, Time, verify};
//!
//! let policy = Policy::from_toml(&fs::read_to_string("policy.toml")?)?;
//! let collateral = Collateral::from_json(&fs::read_to_string("collateral.json")?)?;
//! let bytes = fs::read("quote.bin")?;
//! let evidence = verify(&Quote::parse(&bytes)?, &collateral, Time::now(), &policy)?;
//! evidence.check_statement(b"the result is 42")?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![cfg_attr(not(feature = "quotes"), allow(dead_code))]

mod approval;
mod armour;
#[cfg(feature = "quotes")]
mod collateral;
mod cpu;
#[cfg(feature = "quotes")]
mod crypto;
mod digest;
mod error;
mod evidence;
mod policy;
#[cfg(feature = "quotes")]
mod quote;
mod time;
#[cfg(feature = "quotes")]
pub mod tls;
#[cfg(feature = "quotes")]
mod verify;

pub use approval::{Approval, Release, UpgradeKey};
pub use armour::{decode_pem, encode_pem};
#[cfg(feature = "quotes")]
pub use collateral::{Collateral, CollateralParts, SignedDocument};
pub use cpu::check_cpu;
#[cfg(feature = "quotes")]
pub use crypto::EcdsaKey;
pub use digest::Digest;
pub use error::{Check, Invalid, Refusal};
pub use evidence::{Evidence, Identity, Root, TcbStatus};
pub use policy::{BUILT_IN_SIGNER, MITIGATED_ADVISORIES, Policy, TCB_EVALUATION_FLOOR};
#[cfg(feature = "quotes")]
pub use quote::{PlatformKind, Quote};
pub use time::Time;
#[cfg(feature = "quotes")]
pub use verify::{check_collateral, verify};
