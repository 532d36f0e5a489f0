//! Why a command stopped, and the exit status that says so.

use std::error::Error as StdError;
use std::fmt;
use std::sync::Arc;

/// Any error, kept with its type. A plain message converts into one too.
pub type Cause = Box<dyn StdError + Send + Sync>;

/// A cause that clones share, so that one failed build can be reported for every case that needs it.
type Shared = Arc<dyn StdError + Send + Sync>;

/// Why a command stopped. It prints as its cause, in one line that also names the remedy.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// The usage or the input was bad.
    Usage(Shared),
    /// A job failed, or a regression was found.
    Failed(Shared),
    /// A test program failed, which cargo expects to hear as it would from Rust's test harness.
    TestsFailed(Shared),
    /// The user pressed Ctrl-C, or sent a signal to the same effect.
    Interrupted,
    /// The same, for a command that has more to say about what was done.
    InterruptedAfter(Shared),
}

/// The result of a command.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Makes the error for bad usage or bad input.
    pub fn usage(cause: impl Into<Cause>) -> Self {
        Self::Usage(cause.into().into())
    }

    /// Makes the error for a job that failed.
    pub fn failed(cause: impl Into<Cause>) -> Self {
        Self::Failed(cause.into().into())
    }

    /// Finds the nearest cause of type `T`, below any context that was added to it.
    pub fn downcast_cause<T: StdError + 'static>(&self) -> Option<&T> {
        std::iter::successors(self.source(), |&cause| cause.source())
            .find_map(|cause| cause.downcast_ref())
    }

    /// Returns the status with which a command should exit.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Failed(_) => 1,
            Self::Usage(_) => 2,
            Self::TestsFailed(_) => 101,
            Self::Interrupted | Self::InterruptedAfter(_) => 130,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Usage(cause)
            | Self::Failed(cause)
            | Self::TestsFailed(cause)
            | Self::InterruptedAfter(cause) => {
                write!(formatter, "{cause}")
            }
            Self::Interrupted => formatter.write_str("interrupted; finished runs were kept"),
        }
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        match self {
            Self::Usage(cause)
            | Self::Failed(cause)
            | Self::TestsFailed(cause)
            | Self::InterruptedAfter(cause) => Some(&**cause),
            Self::Interrupted => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io;
    use std::path::Path;

    use super::*;
    use crate::input::{self, InFile};

    #[test]
    fn a_cause_keeps_its_type_and_its_text() {
        let cause = "x".parse::<u8>().unwrap_err();
        let error = Error::failed(cause.clone());
        assert_eq!(error.source().unwrap().downcast_ref(), Some(&cause));
        assert_eq!((error.to_string(), error.exit_code()), (cause.to_string(), 1));
    }

    #[test]
    fn a_cause_is_found_below_its_file_and_its_context() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("absent");
        let error = input::read(&path).unwrap_err();
        assert_eq!(error.downcast_cause::<InFile>().unwrap().path(), Path::new(&path));
        let cause = error.downcast_cause::<io::Error>().unwrap();
        assert_eq!(cause.kind(), io::ErrorKind::NotFound);
        let expected = format!("{}: cannot read it ({cause}); check the path", path.display());
        assert_eq!((error.to_string(), error.exit_code()), (expected, 2));
    }
}
