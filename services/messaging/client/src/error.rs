//! Why a client cannot do something.

use std::path::PathBuf;

use samovar_attest::{Check, Refusal};

/// An error from the messaging client. Each message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The user asked for something that cannot be done.
    #[error("{0}")]
    Usage(String),
    /// A server's evidence was not accepted.
    #[error("the server at {address} is not the manifest's: {refusal}{}", remedy(.refusal))]
    Untrusted {
        /// The address of the server.
        address: String,
        /// The reason why the evidence was refused.
        refusal: Refusal,
    },
    /// A server refused the request, and trying again will not help.
    #[error("{0}")]
    Refused(&'static str),
    /// Some or all of the cluster's servers cannot be reached. Trying again may help.
    #[error("cannot reach the cluster ({0}); see that all of its servers are up, and try again")]
    Unreachable(String),
    /// Another process has the profile open.
    #[error("{} is in use by another command; wait for that, or end it", .0.display())]
    InUse(PathBuf),
    /// A file of the profile cannot be used.
    #[error("cannot use {} ({cause}); see to it, or restore the profile from a backup", path.display())]
    File {
        /// The path of the file.
        path: PathBuf,
        /// A description of what is wrong with the file.
        cause: String,
    },
}

fn remedy(refusal: &Refusal) -> &'static str {
    match refusal.check {
        Check::Mrenclave | Check::Settings => {
            "; if the cluster has been upgraded, get its new manifest from the operator, and if you have an \
             account run `samovar messaging trust --manifest FILE`"
        }
        _ => "",
    }
}

impl Error {
    pub(crate) fn usage(cause: impl ToString) -> Self {
        Self::Usage(cause.to_string())
    }

    pub(crate) fn unreachable(cause: impl ToString) -> Self {
        Self::Unreachable(cause.to_string())
    }
}
