//! The payloads that the build script has built, for the `samovar` command and its tests.

use samovar_host::{Payload, Payloads};

include!(concat!(env!("OUT_DIR"), "/payloads.rs"));

/// The payloads of the chosen features.
pub static PAYLOADS: Payloads = Payloads { all: &ALL, rustc: RUSTC, cpu_flags: CPU_FLAGS };
