//! Why a request gave no answer.

use samovar_attest::Check;

use crate::{Refusal, Rejection, Stream};

/// An error from a request to the server. After any error but
/// [`OutcomeUnknown`](Self::OutcomeUnknown), the request has changed nothing.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The server could not be asked, or did not answer a question.
    #[error("{0}; check that `samovar aggregate serve` runs there")]
    Unreachable(String),
    /// The server's evidence does not meet the policy.
    #[error("refused: {0}{remedy}", remedy = remedy(.0))]
    Untrusted(#[from] samovar_attest::Refusal),
    /// The server runs the legacy image, which is not private.
    #[error(
        "refused: the server runs the legacy image, which is not private; serve without --legacy"
    )]
    NotPrivate,
    /// The stream spends more than the contributor allows.
    #[error("refused: the budget of {} is above your limit, so nothing was sent", .0.name)]
    OverLimit(Box<Stream>),
    /// The series spends more than the contributor allows, or has not been opened on this connection.
    #[error("refused: the budget of {0} is above your limit, so nothing was sent")]
    SeriesOverLimit(crate::Name),
    /// A row names a key that its series does not have, or none where it needs one.
    #[error("nothing was sent, as a row's key is not one of the series'; give {0}")]
    NoSuchKey(String),
    /// The stream has fewer values than it was seen to have, so its host has lost or dropped some.
    #[error(
        "refused: {} has {} values, and had {before}, so its server has gone back to an older copy \
         and its totals are wrong",
        .stream.name,
        .stream.last.count
    )]
    WentBack {
        /// The stream as it is now.
        stream: Box<Stream>,
        /// The count that it had.
        before: u64,
    },
    /// The server turned the request down.
    #[error(transparent)]
    Rejected(#[from] Rejection),
    /// The stream did not take the value.
    #[error(transparent)]
    Refused(Refusal),
    /// The connection failed after a change was sent. The server may or may not have made it.
    #[error("outcome unknown: {0}")]
    OutcomeUnknown(String),
}

fn remedy(refusal: &samovar_attest::Refusal) -> &'static str {
    match refusal.check {
        Check::Mrenclave | Check::Settings => {
            "; if the server has been upgraded, get its new policy"
        }
        _ => "",
    }
}

impl Error {
    /// Fails if `stream` has fewer values than it was seen to have `before`. A client checks this
    /// when it adds to a stream that another connection showed. Call it yourself with a count that
    /// you have stored.
    pub fn check_count(stream: &Stream, before: u64) -> Result<(), Self> {
        match stream.last.count >= before {
            true => Ok(()),
            false => Err(Self::WentBack { stream: Box::new(stream.clone()), before }),
        }
    }
}
