//! The one list of flags from which enclaves, their `std` and their native baselines are built.

use std::path::Path;
use std::str::FromStr;

/// What code to make. `std` must be built with the same choices as the crates on top of it: a
/// hardened crate links against an unhardened `std` without a word.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Codegen {
    /// Protection against load value injection.
    pub hardening: Hardening,
    /// The instructions to use.
    pub cpu: Cpu,
}

/// Protection against load value injection (LVI, INTEL-SA-00334).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Hardening {
    /// Fences after loads and around returns: Rust's default for enclaves.
    #[default]
    Lvi,
    /// None, for CPUs that are not affected, such as SGX2 servers.
    None,
}

/// The instructions that code may use. An enclave cannot ask the CPU what it has, so a user's
/// program uses only what is chosen here.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Cpu {
    /// x86-64-v3 (AVX2) with AES-NI, PCLMULQDQ and ADX, which every SGX server has.
    #[default]
    Avx2,
    /// A name that `rustc --print target-cpus` lists.
    Named(String),
}

/// The target exports every symbol, which would keep all unused code in the image. The tools that
/// lay an image out need only its entry point, and the variables whose names are in capitals.
const EXPORTS: [&str; 3] = [
    "--no-export-dynamic",
    "--export-dynamic-symbol=sgx_entry",
    "--export-dynamic-symbol=[A-Z][A-Z][A-Z]*",
];

impl Codegen {
    /// What the shipped payloads are built with.
    pub const SHIPPED: Self = Self { hardening: Hardening::None, cpu: Cpu::Avx2 };

    /// Flags for a crate on the SGX target, given the [`sysroot`](crate::sysroot) for `self`.
    pub fn sgx_flags(&self, sysroot: &Path) -> Vec<String> {
        let mut flags = vec![format!("--sysroot={}", sysroot.display())];
        flags.extend(self.std_flags());
        flags.extend(EXPORTS.map(|flag| format!("-Clink-arg={flag}")));
        flags
    }

    /// Flags for GCC that make C fit an enclave, and harden it as Rust is hardened.
    pub fn c_flags(&self) -> Vec<&'static str> {
        let freestanding =
            ["-fPIC", "-fno-stack-protector", "-fcf-protection=none", "-U_FORTIFY_SOURCE"];
        [&freestanding, crate::libunwind::hardening_flags(self.hardening)].concat()
    }

    pub(crate) fn std_flags(&self) -> Vec<String> {
        let mut flags = self.cpu.flags();
        if self.hardening == Hardening::None {
            flags.push(Hardening::OFF_FLAG.to_owned());
        }
        flags
    }
}

impl Hardening {
    /// The flag that turns hardening off. rustc warns that it does not know these names, and
    /// passes them on to LLVM, which does.
    pub const OFF_FLAG: &str = "-Ctarget-feature=-lvi-cfi,-lvi-load-hardening";

    /// The name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Lvi => "lvi",
            Self::None => "none",
        }
    }
}

impl Cpu {
    /// Flags for either target. RDRAND and RDSEED are always on for SGX, so they are for both.
    pub fn flags(&self) -> Vec<String> {
        let (cpu, features) = match self {
            Self::Avx2 => ("x86-64-v3", "+adx,+aes,+pclmulqdq,"),
            Self::Named(name) => (name.as_str(), ""),
        };
        vec![format!("-Ctarget-cpu={cpu}"), format!("-Ctarget-feature={features}+rdrand,+rdseed")]
    }
}

impl FromStr for Hardening {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        [Self::Lvi, Self::None]
            .into_iter()
            .find(|it| it.name() == name)
            .ok_or("use `lvi` or `none`")
    }
}

impl FromStr for Cpu {
    type Err = std::convert::Infallible;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Ok(if name == "avx2" { Self::Avx2 } else { Self::Named(name.to_owned()) })
    }
}

/// The value of `CARGO_ENCODED_RUSTFLAGS`, which outranks cargo's other sources of flags and,
/// unlike them, keeps spaces in paths.
pub fn encode_flags(flags: &[String]) -> String {
    flags.join("\x1f")
}
