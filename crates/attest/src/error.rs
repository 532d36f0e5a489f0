//! The two ways to fail: the caller's own input is bad, or the other party's evidence is.

use std::fmt;

/// A policy, key or other input that cannot be used. The message names the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);

/// The error that says why evidence was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the {check} check failed: {reason}")]
pub struct Refusal {
    /// The first check that failed.
    pub check: Check,
    /// A message that says what was found and what to do about it.
    pub reason: String,
}

/// One of the checks that evidence must pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// The evidence is a whole SGX quote, or a certificate with one, and nothing more.
    Format,
    /// The quote vouches for the key of the certificate that carries it.
    KeyBinding,
    /// The quote chains to Intel's root or to the simulator's.
    Root,
    /// Collateral is present, and is valid at the time of the check.
    Collateral,
    /// Every signature holds, and nothing has been revoked.
    Signature,
    /// The enclave is initialised, runs in 64-bit mode, and has none of the platform's own keys.
    Attributes,
    /// The quote comes from hardware, unless the policy allows the simulator.
    Simulated,
    /// The enclave is closed to debuggers, unless the policy allows them.
    Debug,
    /// The measurement is one that the policy names.
    Mrenclave,
    /// The signer is the policy's.
    Mrsigner,
    /// The product is the policy's.
    ProductId,
    /// The security version is high enough.
    Svn,
    /// The service runs with the settings that the policy names.
    Settings,
    /// The platform's TCB status is an accepted one.
    Tcb,
    /// The collateral's TCB evaluation is recent enough.
    TcbEvaluation,
    /// The quote vouches for the expected statement.
    Statement,
    /// The upgrade key approved this upgrade.
    Approval,
}

impl Check {
    /// Returns the name of the check as it appears in messages and in JSON.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Format => "format",
            Self::KeyBinding => "key-binding",
            Self::Root => "root",
            Self::Collateral => "collateral",
            Self::Signature => "signature",
            Self::Attributes => "attributes",
            Self::Simulated => "simulated",
            Self::Debug => "debug",
            Self::Mrenclave => "mrenclave",
            Self::Mrsigner => "mrsigner",
            Self::ProductId => "product-id",
            Self::Svn => "svn",
            Self::Settings => "settings-hash",
            Self::Tcb => "tcb",
            Self::TcbEvaluation => "tcb-evaluation",
            Self::Statement => "statement",
            Self::Approval => "approval",
        }
    }

    /// Creates a refusal by this check, with the given reason.
    pub fn refuse(self, reason: impl fmt::Display) -> Refusal {
        Refusal { check: self, reason: reason.to_string() }
    }

    /// Refuses unless `passed`.
    pub(crate) fn require(self, passed: bool, reason: fmt::Arguments) -> Result<(), Refusal> {
        if passed { Ok(()) } else { Err(self.refuse(reason)) }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
