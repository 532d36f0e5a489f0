//! Why sealing, attesting or a hand-over failed.

use samovar_attest::{Invalid, Refusal};

/// An error from sealing, attesting or a hand-over. Each message names the cause and the remedy,
/// and none holds a secret.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("this is not sealed data, or it is cut short; restore it from a backup")]
    NotSealed,
    #[error("the data has format {0}, which this release does not know; use a newer release")]
    UnknownFormat(u8),
    #[error(
        "the data was sealed by security version {sealed}, and this is {own}; use the newer release"
    )]
    NewerVersion { sealed: u16, own: u16 },
    #[error("the data was sealed under newer microcode; update this machine")]
    NewerMicrocode,
    #[error(
        "the data was altered, or is another machine's, enclave's or policy's; open it where it was \
         sealed, or restore it from a backup"
    )]
    Foreign,
    #[error(
        "the built-in signing key is public, so sealing to it hides nothing; seal to the \
         measurement, or sign with --key"
    )]
    PublicSigner,
    #[error("the data key has its most generations; move the data to a new deployment")]
    Generations,
    #[error("the platform failed: {0}")]
    Platform(String),
    #[error("the hand-over failed ({0}); nothing is lost, so see the peer's message and try again")]
    Handover(String),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

impl Error {
    pub(crate) fn platform(cause: impl ToString) -> Self {
        Self::Platform(cause.to_string())
    }

    #[cfg(feature = "quotes")]
    pub(crate) fn handover(cause: impl std::error::Error + 'static) -> Self {
        match samovar_attest::tls::refusal_in(&cause) {
            Some(refusal) => refusal.clone().into(),
            None => Self::Handover(cause.to_string()),
        }
    }
}
