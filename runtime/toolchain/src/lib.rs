//! Makes an ordinary Rust toolchain build for SGX, with nothing set up by hand.
//!
//! [`Rustc`] is the compiler, [`Codegen`] says what code to make, and [`sysroot`] builds a
//! matching `std` once and keeps it. Build scripts use this crate, so it stays small.

mod cache;
mod codegen;
mod detection;
mod error;
mod libunwind;
mod rust_src;
mod rustc;
mod sysroot;
mod tool;

pub use cache::{Cache, copy_folder};
pub use codegen::{Codegen, Cpu, Hardening, encode_flags};
pub use error::Error;
pub use rust_src::{find_rust_src, rust_src};
pub use rustc::{Rustc, remap_cargo_home};
pub use sysroot::{Additions, bare_sysroot, cached_sysroot, lean_sysroot, libraries, sysroot};
pub use tool::{Artifact, artifacts, run};

/// The target that enclaves are built for.
pub const SGX_TARGET: &str = "x86_64-fortanix-unknown-sgx";

/// The target that native baselines are built for.
pub const NATIVE_TARGET: &str = "x86_64-unknown-linux-gnu";
