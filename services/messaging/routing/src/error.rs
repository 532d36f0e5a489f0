//! Why a node refuses a call. No error depends on a secret.

use crate::{LayoutError, UserId};

/// Why a [`Node`](crate::Node) refused a call. It is then as it was before.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("there is no server {server}; the cluster has {servers}, numbered from 0")]
    NoSuchServer { server: usize, servers: usize },
    #[error("routing needs {0} bytes of heap; give it more, or have fewer users on each server")]
    OutOfMemory(usize),
    #[error("cannot {what} now: {why}")]
    OutOfOrder { what: &'static str, why: &'static str },
    #[error("epoch {0} is too high for a token; count epochs from a lower number")]
    EpochTooHigh(u64),
    #[error("this server has room for {0} accounts; register on another, or allow more users")]
    Full(usize),
    #[error("user {0} is not at home on this server; upload to its home")]
    NotHome(UserId),
    #[error("user {0} has already uploaded in this epoch; wait for the next")]
    Repeated(UserId),
    #[error("user {0} has no account on this server; ask its storage server")]
    NoAccount(UserId),
    #[error("expected a census from each of {servers} servers, but got {got}")]
    CensusCount { servers: usize, got: usize },
    #[error("the census of server {0} does not fit it; abort the epoch")]
    Census(usize),
    #[error(
        "server {from} sent {len} bytes at offset {offset} of round {round}, which are not the \
         next that are due; abort the epoch"
    )]
    Unexpected { round: usize, from: usize, offset: usize, len: usize },
    #[error(transparent)]
    Layout(#[from] LayoutError),
}
