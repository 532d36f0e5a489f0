//! The time at which evidence is judged.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use chrono::{DateTime, SecondsFormat};

use crate::Invalid;

/// A point in time, in seconds since 1970. As text it is written as in RFC 3339.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub u64);

impl Time {
    /// Returns the system's time. In an enclave this costs an exit, and the result is whatever the
    /// host says.
    pub fn now() -> Self {
        Self(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs())
    }

    /// Returns the time that is `duration` later, counting whole seconds only.
    pub const fn plus(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration.as_secs()))
    }
}

impl FromStr for Time {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let time = DateTime::parse_from_rfc3339(text.trim()).ok();
        time.and_then(|time| time.timestamp().try_into().ok()).map(Self).ok_or_else(|| {
            Invalid("write a time after 1970 as in RFC 3339, such as 2025-07-04T10:30:00Z".into())
        })
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.try_into().ok().and_then(|seconds| DateTime::from_timestamp(seconds, 0)) {
            Some(time) => f.pad(&time.to_rfc3339_opts(SecondsFormat::Secs, true)),
            None => write!(f, "{} seconds after 1970", self.0),
        }
    }
}
