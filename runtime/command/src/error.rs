//! Why a command stopped.

/// Each message is one line that names the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Bad usage or bad input.
    #[error("{0}")]
    Usage(String),
    /// A job failed, or a regression was found.
    #[error("{0}")]
    Failed(String),
    /// Ctrl-C, or a signal to the same effect.
    #[error("interrupted; finished runs were kept")]
    Interrupted,
}

/// The result of a command.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Bad usage or bad input.
    pub fn usage(message: impl ToString) -> Self {
        Self::Usage(message.to_string())
    }

    /// A failed job.
    pub fn failed(message: impl ToString) -> Self {
        Self::Failed(message.to_string())
    }

    /// The status with which a command should exit.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Failed(_) => 1,
            Self::Usage(_) => 2,
            Self::Interrupted => 130,
        }
    }
}
