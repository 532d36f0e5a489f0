//! Says when each message of a fixed rate may go.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::time::{Duration, Instant};

use mio::unix::SourceFd;
use mio::{Interest, Registry, Token};
use rustix::time::{
    Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, timerfd_create, timerfd_settime,
};
use samovar_lab::latency::OpenLoop;

pub(super) const TIMER: Token = Token(usize::MAX);

/// The schedule of an [`OpenLoop`], for an event loop. It has a timer of its own, as a poll's
/// time-out counts whole milliseconds and would send in bursts.
pub(super) struct Pacer {
    schedule: OpenLoop,
    origin: Instant,
    timer: OwnedFd,
    next: usize,
    late: usize,
}

impl Pacer {
    pub(super) fn new(
        schedule: OpenLoop,
        origin: Instant,
        registry: &Registry,
    ) -> io::Result<Self> {
        let timer = timerfd_create(TimerfdClockId::Monotonic, TimerfdFlags::CLOEXEC)?;
        registry.register(&mut SourceFd(&timer.as_raw_fd()), TIMER, Interest::READABLE)?;
        Ok(Self { schedule, origin, timer, next: 0, late: 0 })
    }

    /// The numbers of the messages that have become due. The timer is set for the one after them.
    pub(super) fn take_due(&mut self, now: Instant) -> io::Result<std::ops::Range<usize>> {
        let (first, elapsed) = (self.next, now - self.origin);
        while self.next < self.schedule.requests {
            let wait = self.schedule.due(self.next).saturating_sub(elapsed);
            if !wait.is_zero() {
                let it_value = wait.try_into().map_err(io::Error::other)?;
                let once = Itimerspec { it_value, it_interval: Default::default() };
                timerfd_settime(&self.timer, TimerfdTimerFlags::empty(), &once)?;
                break;
            }
            self.late += usize::from(self.schedule.is_late(self.next, elapsed));
            self.next += 1;
        }
        Ok(first..self.next)
    }

    /// Who did not keep up, if anyone.
    pub(super) fn doubt(&self, computing: Duration, elapsed: Duration) -> Option<&'static str> {
        self.schedule.doubt(self.late, computing, elapsed)
    }
}
