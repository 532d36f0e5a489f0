//! Deciding how an enclave ended, when its threads disagree.
//!
//! Once one thread has begun to exit, `std` makes every thread that enters exit too, and those
//! always report success. One of them may get out first. So a success counts only when no thread
//! can still be on its way out with a failure, or is still working out why it crashed.

use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use crate::os::ThreadClock;
use crate::{Error, Outcome};

/// A thread that runs for this long without leaving was not leaving. It is processor time, so a
/// busy machine cannot make it run out.
const TIME_TO_LEAVE: Duration = Duration::from_millis(5);

const CHECKING: Duration = Duration::from_millis(250);

const POLL: Duration = Duration::from_micros(500);

const IN_HOST: u8 = 0;
const INSIDE: u8 = 1;
const FAILING: u8 = 2;

pub(crate) struct Ending {
    result: Mutex<Option<Result<Outcome, Error>>>,
    reported: Condvar,
    threads: Vec<Whereabouts>,
}

/// On a cache line of its own, as its thread writes to it at every entry and exit.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Whereabouts {
    state: AtomicU8,
    clock: OnceLock<ThreadClock>,
}

impl Whereabouts {
    #[inline]
    pub fn entering(&self) {
        self.state.store(INSIDE, Ordering::Release);
    }

    /// `failing` promises a [`report`](Ending::report).
    #[inline]
    pub fn left(&self, failing: bool) {
        self.state.store(if failing { FAILING } else { IN_HOST }, Ordering::Release);
    }

    fn processor_time(&self) -> Duration {
        self.clock.get().and_then(ThreadClock::read).unwrap_or_default()
    }

    fn may_fail(&self, since: Duration) -> bool {
        match self.state.load(Ordering::Acquire) {
            INSIDE => self.processor_time() < since + TIME_TO_LEAVE,
            state => state == FAILING,
        }
    }
}

impl Ending {
    pub fn new(threads: usize) -> Self {
        let threads = (0..threads).map(|_| Whereabouts::default()).collect();
        Self { result: Mutex::new(None), reported: Condvar::new(), threads }
    }

    /// Ties the calling thread to the image's thread number `thread`.
    pub fn register(&self, thread: usize) -> &Whereabouts {
        self.threads[thread].clock.get_or_init(ThreadClock::current);
        &self.threads[thread]
    }

    /// The first failure stands, and outranks any success.
    pub fn report(&self, result: Result<Outcome, Error>) {
        let mut standing = self.result.lock().unwrap_or_else(PoisonError::into_inner);
        if matches!(*standing, None | Some(Ok(Outcome::Success))) {
            *standing = Some(result);
        }
        self.reported.notify_one();
    }

    /// Also returns when the end was first reported. Until then it calls `check` now and then, which
    /// may report one.
    pub fn wait(&self, mut check: impl FnMut()) -> (Result<Outcome, Error>, Instant) {
        let mut result = loop {
            let result = self.result.lock().unwrap_or_else(PoisonError::into_inner);
            let waited = self.reported.wait_timeout_while(result, CHECKING, |it| it.is_none());
            match waited.unwrap_or_else(PoisonError::into_inner).0 {
                result if result.is_some() => break result,
                result => drop(result),
            }
            check();
        };
        let ended = Instant::now();
        let since: Vec<_> = self.threads.iter().map(Whereabouts::processor_time).collect();
        while matches!(*result, Some(Ok(Outcome::Success)))
            && self.threads.iter().zip(&since).any(|(thread, since)| thread.may_fail(*since))
        {
            result =
                self.reported.wait_timeout(result, POLL).unwrap_or_else(PoisonError::into_inner).0;
        }
        (result.take().expect("it was reported"), ended)
    }
}
