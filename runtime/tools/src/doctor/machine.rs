//! The facts about a machine.
#![allow(missing_docs, reason = "the names say it, and the rest have a comment")]

use samovar_host::cpu::Model;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Machine {
    pub cpu: Cpu,
    pub sgx: Sgx,
    /// `/dev/sgx_enclave`.
    pub enclave_device: Option<Node>,
    /// `/dev/sgx_provision`.
    pub provision_device: Option<Node>,
    /// The socket of Intel's quoting service.
    pub aesm: Option<Node>,
    pub kernel: Kernel,
    pub toolchain: Toolchain,
    /// What came of asking for a quote, if that was tried.
    pub quote: Option<Result<String, String>>,
    /// The same for that quote's collateral.
    pub collateral: Option<Result<String, String>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cpu {
    pub name: String,
    #[serde(flatten)]
    pub model: Model,
    /// Those of the default features that it lacks.
    pub missing_features: Vec<String>,
    pub virtualised: bool,
}

/// As CPUID tells it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sgx {
    /// The CPU has SGX, whether or not the firmware turned it on.
    pub present: bool,
    pub sgx1: bool,
    pub sgx2: bool,
    /// Flexible launch control, without which Linux's driver does not load.
    pub launch_control: bool,
    /// Enclave memory (EPC).
    pub memory_bytes: u64,
}

/// A device or a socket.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Node {
    /// Its permissions, in octal.
    pub mode: String,
    pub group: String,
    pub access: Access,
}

/// What came of opening it, as this user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Granted,
    Denied,
    /// Nothing is behind it.
    Dead,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kernel {
    pub release: String,
    /// Its vDSO can enter enclaves.
    pub sgx_entry: bool,
    /// `/dev` is mounted so that nothing mapped from it can run.
    pub dev_noexec: bool,
    /// A thread can turn the store-bypass mitigation on.
    pub store_bypass_control: bool,
    pub seccomp_filters: bool,
    pub cpuid_faulting: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Toolchain {
    /// Its version.
    pub rustc: Option<String>,
    pub rust_src: bool,
    /// Whether `std` has been built for `samovar cargo`'s defaults.
    pub sysroot: bool,
    /// Which of `gcc`, `g++`, `ar`, `rustup` and `micromamba` are on the PATH.
    pub programs: Vec<String>,
}
