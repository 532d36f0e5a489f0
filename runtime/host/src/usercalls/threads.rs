//! Which TCS is free for the next thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// `join` returns just before the joined thread leaves its TCS. So a launch that finds none free
/// waits this long for one, unless every other thread is blocked in the host.
const PATIENCE: Duration = Duration::from_millis(200);

pub(crate) struct Threads {
    states: Mutex<Vec<State>>,
    freed: Condvar,
    slots: Vec<Slot>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// No host thread has been made for it yet.
    Unused,
    /// Its host thread waits for a launch.
    Idle,
    Running,
}

/// On a cache line of its own, as each thread writes to its own.
#[derive(Default)]
#[repr(align(128))]
struct Slot {
    launched: Condvar,
    blocked: AtomicBool,
}

/// A TCS that was claimed for a new thread.
pub(crate) struct Claim {
    pub thread: usize,
    /// Whether the caller must start a host thread for it.
    pub needs_host_thread: bool,
}

impl Threads {
    /// Thread 0 is the main one, and runs from the start.
    pub fn new(count: usize) -> Self {
        let mut states = vec![State::Unused; count];
        states[0] = State::Running;
        Self {
            states: Mutex::new(states),
            freed: Condvar::new(),
            slots: (0..count).map(|_| Slot::default()).collect(),
        }
    }

    /// Takes a free TCS on behalf of the thread `caller`. `prepare` runs before it is entered.
    pub fn claim(&self, caller: usize, prepare: impl FnOnce(usize)) -> Option<Claim> {
        let one_may_be_leaving = || {
            let mut others =
                self.slots.iter().enumerate().skip(1).filter(|(index, _)| *index != caller);
            others.any(|(_, slot)| !slot.blocked.load(Ordering::Relaxed))
        };
        let full = |states: &mut Vec<State>| {
            states.iter().all(|it| *it == State::Running) && one_may_be_leaving()
        };
        let waited = self.freed.wait_timeout_while(self.lock(), PATIENCE, full);
        let mut states = waited.unwrap_or_else(PoisonError::into_inner).0;
        let thread = states.iter().position(|state| *state != State::Running)?;
        prepare(thread);
        let needs_host_thread =
            std::mem::replace(&mut states[thread], State::Running) == State::Unused;
        self.slots[thread].launched.notify_one();
        Some(Claim { thread, needs_host_thread })
    }

    /// Gives back a claim whose host thread could not be started.
    pub fn abandon(&self, thread: usize) {
        self.lock()[thread] = State::Unused;
    }

    /// Frees a TCS whose enclave thread has ended, and blocks until it is claimed again.
    pub fn idle(&self, thread: usize) {
        let mut states = self.lock();
        states[thread] = State::Idle;
        self.freed.notify_all();
        drop(
            self.slots[thread].launched.wait_while(states, |states| states[thread] == State::Idle),
        );
    }

    /// Runs a usercall that may block for long.
    pub fn blocking<T>(&self, thread: usize, usercall: impl FnOnce() -> T) -> T {
        self.slots[thread].blocked.store(true, Ordering::Relaxed);
        let result = usercall();
        self.slots[thread].blocked.store(false, Ordering::Relaxed);
        result
    }

    fn lock(&self) -> MutexGuard<'_, Vec<State>> {
        self.states.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
