//! The rows of the matrix.

use std::str::FromStr;

use crate::Mitigations;

/// An operation that is timed under each mitigation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    /// The enclave works for the host.
    Ecall,
    /// The host works for the enclave.
    PureOcall,
    /// An ECALL that makes an OCALL.
    PingPong,
    /// An ECALL that reads a file through the host.
    UntrustedFile,
    /// An ECALL that reads a file through the host and unseals it.
    SealedFile,
    /// An ECALL that hashes a buffer and derives a key.
    Crypto,
}

impl Test {
    /// Every test, in the order of the rows.
    pub const ALL: [Self; 6] = [
        Self::Ecall,
        Self::PureOcall,
        Self::PingPong,
        Self::UntrustedFile,
        Self::SealedFile,
        Self::Crypto,
    ];

    /// Its name on the command line and in results.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Ecall => "ecall",
            Self::PureOcall => "pure_ocall",
            Self::PingPong => "pingpong",
            Self::UntrustedFile => "untrusted_file",
            Self::SealedFile => "sealed_file",
            Self::Crypto => "crypto",
        }
    }

    /// Whether it runs under `mitigations` exactly the instructions that it runs under none.
    pub fn is_control(self, mitigations: Mitigations) -> bool {
        let own = match self {
            Self::Ecall => Mitigations::MEMORY,
            Self::PureOcall | Self::PingPong => Mitigations::NONE,
            Self::UntrustedFile | Self::SealedFile | Self::Crypto => {
                Mitigations::CACHE | Mitigations::CONSTANT
            }
        };
        let effective = own | Mitigations::LFENCE | Mitigations::MFENCE | Mitigations::LVI;
        mitigations != Mitigations::NONE && !mitigations.intersects(effective)
    }
}

impl FromStr for Test {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|test| test.name() == name).ok_or_else(|| {
            let known = Self::ALL.map(Self::name).join(", ");
            format!("there is no test {name:?}; choose from {known}")
        })
    }
}
