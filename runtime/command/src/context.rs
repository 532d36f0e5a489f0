//! Words around a cause: what was being done, and what the user can do about it.

use crate::Cause;

/// An error that explains its cause and keeps it as its source.
///
/// ```
/// use samovar_command::{Context, Error};
///
/// let cause = std::io::Error::other("no room");
/// let error = Error::failed(Context::new("cannot save", cause).remedy("free some space"));
/// assert_eq!(error.to_string(), "cannot save: no room; free some space");
/// ```
#[derive(Debug, thiserror::Error)]
#[error("{before}{cause}{after}")]
pub struct Context {
    before: String,
    #[source]
    cause: Cause,
    after: String,
}

impl Context {
    /// Prints as `what: cause`.
    pub fn new(what: impl Into<String>, cause: impl Into<Cause>) -> Self {
        Self { before: what.into() + ": ", ..Self::of(cause) }
    }

    /// Prints as `what (cause)`, which suits a cause that is only a detail.
    pub fn aside(what: impl Into<String>, cause: impl Into<Cause>) -> Self {
        Self { before: what.into() + " (", cause: cause.into(), after: ")".into() }
    }

    /// Prints as the cause alone, for one that lacks only a remedy.
    pub fn of(cause: impl Into<Cause>) -> Self {
        Self { before: String::new(), cause: cause.into(), after: String::new() }
    }

    /// Appends `; remedy` to the message.
    #[must_use]
    pub fn remedy(self, remedy: impl AsRef<str>) -> Self {
        Self { after: format!("{}; {}", self.after, remedy.as_ref()), ..self }
    }
}
