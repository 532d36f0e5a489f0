//! What the host starts a server with.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The most bytes in a line, without its end.
pub const LONGEST_LINE: usize = 1 << 20;

/// What a server prints when it is ready, followed by its port.
pub const READY: &str = "TLS Server started on port ";

/// How much is done with each line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Work {
    /// The text is analysed.
    Light,
    /// A numeric loop runs too.
    Full,
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Light => "light",
            Self::Full => "full",
        })
    }
}

impl FromStr for Work {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut all = [Self::Light, Self::Full].into_iter();
        all.find(|work| work.to_string() == text).ok_or("give light or full")
    }
}

/// The settings that a server's quotes vouch for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// What is done with each line.
    pub work: Work,
    /// The host names and addresses in an attested certificate.
    pub names: Vec<String>,
}
