//! This crate lets code inside an enclave call its host, the untrusted process that runs it.
//!
//! Trusted code reaches the host through the [`Host`] trait. In an enclave, `Usercalls` implements
//! that trait by leaving the enclave for each call. A native build or a test passes any other
//! implementation, so the same code runs on every back end. The [`timing`] module builds a
//! benchmark loop on this interface.
//!
//! Everything in this crate is trusted code. Treat every answer from the host as hostile input,
//! as `ask_for_index` does here:
//!
//! ```
//! use samovar_enclave::{Function, Host, HostError};
//!
//! const NEXT_INDEX: Function = Function::service(0);
//!
//! fn ask_for_index(host: &mut dyn Host, len: u64) -> Result<u64, HostError> {
//!     let index = host.call(NEXT_INDEX, len)?;
//!     if index < len { Ok(index) } else { Err(HostError::Violation) }
//! }
//!
//! // A test stands in for the host. This one always gives the same answer.
//! struct Always(u64);
//!
//! impl Host for Always {
//!     fn call(&mut self, _function: Function, _argument: u64) -> Result<u64, HostError> {
//!         Ok(self.0)
//!     }
//! }
//!
//! assert_eq!(ask_for_index(&mut Always(3), 10), Ok(3));
//! assert_eq!(ask_for_index(&mut Always(99), 10), Err(HostError::Violation));
//! ```

#[cfg(target_arch = "x86_64")]
pub mod copy;
#[cfg(target_env = "sgx")]
mod cpu;
mod program;
pub mod timing;
#[cfg(target_env = "sgx")]
mod usercalls;

pub use program::{Benchmark, run_benchmark};
pub use samovar_abi::{Function, Host, HostError, Shared};
#[cfg(target_env = "sgx")]
pub use usercalls::Usercalls;
