//! Sampling where one thread spends its processor time.

use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use super::Page;
use crate::Position;
use crate::enclave::Running;
use crate::os::Stopwatch;
use crate::sim::Probe;
use crate::unwind::Unwinder;

/// The time that samples found in the host, which the [recorder](super::Recorder) gives to the
/// usercall that the thread is serving.
#[derive(Default)]
pub(super) struct HostTime {
    /// Whether the thread is serving a usercall. If not, it is being recorded, which is no work.
    pub is_serving: AtomicBool,
    nanoseconds: AtomicU64,
}

impl HostTime {
    pub fn take(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.swap(0, Relaxed))
    }
}

/// Walks the stack at each sample.
pub(crate) struct StackSampler<'a> {
    page: &'a Page,
    stopwatch: Stopwatch,
    unwinder: RefCell<Unwinder<'a>>,
}

impl<'a> StackSampler<'a> {
    pub fn new(enclave: &'a Running, thread: usize) -> Self {
        Self {
            page: &enclave.ledger.threads[thread],
            unwinder: Unwinder::new(&enclave.image, &*enclave.platform, thread).into(),
            stopwatch: Stopwatch::start(),
        }
    }
}

impl Probe for StackSampler<'_> {
    fn in_host(&self) {
        let (host, nanoseconds) = (&self.page.host_time, self.stopwatch.lap());
        if host.is_serving.load(Relaxed) {
            host.nanoseconds.fetch_add(nanoseconds, Relaxed);
        }
    }

    fn inside(&self, place: Position) -> bool {
        let (time, mut stack) = (Duration::from_nanos(self.stopwatch.lap()), Vec::new());
        self.unwinder.borrow_mut().walk_interrupted(place, &mut stack);
        self.page.log().add_sample(stack, time);
        false
    }
}
