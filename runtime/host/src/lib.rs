//! The untrusted side of an enclave: loading it, entering it, and serving its usercalls.
//!
//! The two back ends differ only in what is behind [`Platform`]. Everything else is one code path,
//! so that testing the simulator tests the hardware back end too.
//!
//! The simulator protects nothing, in either direction: an image runs with all the rights of the
//! process that loads it.

pub mod cost;
mod coverage;
pub mod cpu;
mod crash;
mod deployment;
mod enclave;
mod ending;
mod error;
pub mod observe;
mod os;
mod payloads;
mod platform;
mod provisions;
mod sgx;
mod sim;
mod system;
mod thread;
mod unwind;
mod usercalls;

pub use crash::Crash;
pub use deployment::{Deployment, KeptRelease};
pub use enclave::{Enclave, HostFactory, Outcome};
pub use error::Error;
pub use os::{
    available_memory, check_memory, end_as, program_from_bytes, run_in_place,
    with_store_bypass_mitigation,
};
pub use payloads::{Build, Payload, Payloads};
pub use platform::{Backend, Fault, FaultKind, Gate, PanicSink, Platform, Position, Registers};
pub use provisions::{NamedStream, Provisions};
pub use sgx::{SGX_DEVICE, kernel_can_enter_enclaves};
pub use system::declarations;

/// Tells the user something on standard error. Unlike `eprintln!`, it survives a closed pipe.
pub fn warn(message: std::fmt::Arguments) {
    use std::io::Write;
    let _ = writeln!(std::io::stderr(), "samovar: warning: {message}");
}
