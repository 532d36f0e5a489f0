//! Where a TLS configuration gets the time.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use rustls::pki_types::UnixTime;
use rustls::time_provider::TimeProvider;

use crate::Time;

/// The source of time for a TLS configuration: either the system's clock, or one that its owner
/// sets. Clones show the same time.
#[derive(Clone, Debug)]
pub struct Clock(Option<Arc<AtomicU64>>);

impl Clock {
    /// Creates a clock that reads the system's time whenever it is asked. In an enclave, each
    /// reading costs an exit.
    pub const fn system() -> Self {
        Self(None)
    }

    /// Creates a clock that stands at `time` until it is [set](Self::set). It suits a state
    /// machine, which is told the time.
    pub fn at(time: Time) -> Self {
        Self(Some(Arc::new(AtomicU64::new(time.0))))
    }

    /// Sets a clock that was made by [`at`](Self::at). It has no effect on the system's clock.
    pub fn set(&self, time: Time) {
        if let Some(seconds) = &self.0 {
            seconds.store(time.0, Ordering::Relaxed);
        }
    }

    /// Returns the time that the clock shows.
    pub fn now(&self) -> Time {
        self.0.as_ref().map_or_else(Time::now, |seconds| Time(seconds.load(Ordering::Relaxed)))
    }
}

impl TimeProvider for Clock {
    fn current_time(&self) -> Option<UnixTime> {
        Some(UnixTime::since_unix_epoch(Duration::from_secs(self.now().0)))
    }
}
