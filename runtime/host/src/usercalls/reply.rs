//! What a usercall comes to.

use std::io::{self, ErrorKind};

use samovar_abi::usercall::edp;

/// An enclave broke the ABI. That ends it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Violation {
    #[error(
        "{len} bytes at {address:#x} are not memory that `alloc` gave it; the host cannot use \
         enclave memory, so copy the data out first"
    )]
    NotAllocated { address: u64, len: u64 },
    #[error("the ABI has no such usercall; custom ones need the runner that they were written for")]
    Unknown,
    #[error(
        "an enclave has one set of asynchronous queues; use either `async-usercalls` or the registry's mio and tokio"
    )]
    SecondQueues,
    #[error("it cannot be made asynchronously; make it by an exit")]
    OnlySynchronous,
}

/// Why a usercall does not return success.
pub(crate) enum Refusal {
    /// It returns an error.
    Io(io::Error),
    /// It does not return.
    Violation(Violation),
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<ErrorKind> for Refusal {
    fn from(kind: ErrorKind) -> Self {
        Self::Io(kind.into())
    }
}

impl From<Violation> for Refusal {
    fn from(violation: Violation) -> Self {
        Self::Violation(violation)
    }
}

/// The ABI's code for an error. `std` aborts on any other.
pub(crate) fn error_code(error: &io::Error) -> u64 {
    macro_rules! same_name {
        ($($kind:ident)*) => {
            match error.kind() {
                $(ErrorKind::$kind => edp::Error::$kind as u64,)*
                _ => edp::Error::Other as u64,
            }
        };
    }
    same_name! {
        PermissionDenied NotFound Interrupted WouldBlock AlreadyExists InvalidInput BrokenPipe
        AddrInUse AddrNotAvailable ConnectionAborted ConnectionReset NotConnected TimedOut
        ConnectionRefused InvalidData WriteZero UnexpectedEof
    }
}
