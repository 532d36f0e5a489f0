//! The whole contract between an enclave and its host.
//!
//! It has two layers. [`usercall`] is what crosses the boundary in registers: the Fortanix EDP
//! ABI that `std` speaks, plus a few calls of our own. Those carry [`Host`], the one interface
//! through which trusted code reaches untrusted code. A native build calls the same [`Host`]
//! directly, so trusted code never knows its back end.

pub mod attestation;
pub mod batch;
pub mod cpu;
mod host;
pub mod timing;
pub mod usercall;

pub use host::{Function, Host, HostError, NoFunctions, Shared};
