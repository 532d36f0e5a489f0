//! Processor time.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use super::check;

/// Counts one thread's processor time, for any thread to read.
pub(crate) struct ThreadClock(libc::clockid_t);

impl ThreadClock {
    pub fn current() -> Self {
        let mut clock = libc::CLOCK_MONOTONIC;
        // SAFETY: the calling thread is alive, and `clock` is valid to write.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
        Self(clock)
    }

    /// `None` once the thread has ended.
    pub fn read(&self) -> Option<Duration> {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: `time` is valid to write.
        check(unsafe { libc::clock_gettime(self.0, &mut time) }).ok()?;
        Some(Duration::new(time.tv_sec.try_into().ok()?, time.tv_nsec.try_into().ok()?))
    }
}

/// The processor time of all this process's threads.
pub(crate) fn process_time() -> Duration {
    ThreadClock(libc::CLOCK_PROCESS_CPUTIME_ID).read().unwrap_or_default()
}

/// Times laps of the calling thread's processor time. A signal handler may use it.
pub(crate) struct Stopwatch(AtomicU64);

impl Stopwatch {
    pub fn start() -> Self {
        let stopwatch = Self(AtomicU64::new(0));
        stopwatch.lap();
        stopwatch
    }

    /// The nanoseconds since the last lap.
    pub fn lap(&self) -> u64 {
        let now = ThreadClock(libc::CLOCK_THREAD_CPUTIME_ID).read().unwrap_or_default();
        let now = now.as_nanos().try_into().unwrap_or(u64::MAX);
        now.saturating_sub(self.0.swap(now, Ordering::Relaxed))
    }
}
