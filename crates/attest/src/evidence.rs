//! What a verified quote says.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Check, Digest, Invalid, Refusal, Time};

/// The facts in a quote whose signatures hold and which a policy has accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Evidence {
    /// The root certificate that the quote chains to.
    pub root: Root,
    /// The identity of the enclave that made the quote.
    pub identity: Identity,
    /// The first half of the report data: the hash of a statement, or of a certificate's claims.
    pub data: Digest,
    /// The second half of the report data: the hash of the service's settings.
    pub settings_hash: Digest,
    /// Intel's verdict on how well patched the platform is.
    pub tcb_status: TcbStatus,
    /// The identifiers of Intel's security advisories that apply to the platform.
    pub advisories: Vec<String>,
    /// The number of the TCB evaluation that `tcb_status` comes from.
    pub tcb_evaluation: u32,
    /// The time at which the collateral expires.
    pub valid_until: Time,
}

impl Evidence {
    /// Returns whether the platform lacks nothing but software hardening against the
    /// [`MITIGATED_ADVISORIES`](crate::MITIGATED_ADVISORIES). That is the best state of many CPUs.
    pub fn needs_only_mitigated_hardening(&self) -> bool {
        let is_mitigated = |it: &String| crate::MITIGATED_ADVISORIES.contains(&it.as_str());
        self.tcb_status == TcbStatus::SWHardeningNeeded
            && !self.advisories.is_empty()
            && self.advisories.iter().all(is_mitigated)
    }

    /// Refuses a quote that was made for anything but `statement`.
    pub fn check_statement(&self, statement: &[u8]) -> Result<(), Refusal> {
        Check::Statement.require(
            self.data == Digest::of_statement(statement),
            format_args!("the quote vouches for something else; give the exact bytes it was for"),
        )
    }
}

/// The identity of an enclave, as the CPU reports it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Identity {
    /// The measurement, which is a hash of the enclave's initial pages.
    pub mrenclave: Digest,
    /// The hash of the public key that the enclave was signed with.
    pub mrsigner: Digest,
    /// The number that tells the enclave from the signer's other products.
    pub product_id: u16,
    /// The security version that the signer gave the enclave.
    pub svn: u16,
    /// Whether this is a debug enclave, whose host can read and change its memory.
    pub debug: bool,
}

/// The certificate that a quote chains to. Nothing else makes evidence real or simulated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    /// The Intel SGX Root CA.
    Intel,
    /// The simulator's root. Its private key is public, so anyone can make any quote under it.
    Simulator,
}

impl Root {
    const INTEL: Digest =
        Digest::from_hex(b"a0af031289f5d5d4132f9186068a7fc13628633ba235777472e29b6b6c67a49e");
    const SIMULATOR: Digest =
        Digest::from_hex(b"cf35ce3690bca43b9e8d1aaa95c8d04103219f3141b50f48a5ce29977933e323");

    /// Knows a root by the SHA-256 of its `SubjectPublicKeyInfo`, as Intel reissues its certificate.
    pub(crate) fn of_key(der: &[u8]) -> Option<Self> {
        match Digest::of(&[der]) {
            Self::INTEL => Some(Self::Intel),
            Self::SIMULATOR => Some(Self::Simulator),
            _ => None,
        }
    }
}

/// Intel's verdict on a platform's trusted computing base (TCB). A revoked platform is always
/// refused, so that status has no variant here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
#[allow(missing_docs, reason = "Intel's names")]
pub enum TcbStatus {
    UpToDate,
    SWHardeningNeeded,
    ConfigurationNeeded,
    ConfigurationAndSWHardeningNeeded,
    OutOfDate,
    OutOfDateConfigurationNeeded,
}

impl TcbStatus {
    /// Every TCB status, from the best to the worst.
    pub const ALL: [Self; 6] = [
        Self::UpToDate,
        Self::SWHardeningNeeded,
        Self::ConfigurationNeeded,
        Self::ConfigurationAndSWHardeningNeeded,
        Self::OutOfDate,
        Self::OutOfDateConfigurationNeeded,
    ];
}

impl FromStr for TcbStatus {
    type Err = Invalid;

    /// Parses a status such as `OutOfDate`, which may also be written `out-of-date` or
    /// `OUT_OF_DATE`.
    fn from_str(name: &str) -> Result<Self, Invalid> {
        let name = name.replace(['-', '_', ' '], "");
        Self::ALL.into_iter().find(|it| it.to_string().eq_ignore_ascii_case(&name)).ok_or_else(
            || Invalid(format!("use one of {}", Self::ALL.map(|it| it.to_string()).join(", "))),
        )
    }
}

impl TryFrom<String> for TcbStatus {
    type Error = Invalid;

    fn try_from(name: String) -> Result<Self, Invalid> {
        name.parse()
    }
}

impl fmt::Display for TcbStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
