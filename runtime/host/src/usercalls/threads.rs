//! Which TCS is free for the next thread, and what the others wait for.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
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
    /// It is odd while the thread waits with no time-out, for the events of `awaited`.
    waits: AtomicU64,
    awaited: AtomicU64,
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
    pub fn claim(&self, caller: Option<usize>, prepare: impl FnOnce(usize)) -> Option<Claim> {
        let one_may_be_leaving = || {
            let mut others =
                self.slots.iter().enumerate().skip(1).filter(|(index, _)| Some(*index) != caller);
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
    pub fn blocking<T>(&self, thread: Option<usize>, usercall: impl FnOnce() -> T) -> T {
        let Some(thread) = thread else { return usercall() };
        self.slots[thread].blocked.store(true, Ordering::Relaxed);
        let result = usercall();
        self.slots[thread].blocked.store(false, Ordering::Relaxed);
        result
    }

    /// Runs a `wait` that only one of the events in `mask` can end.
    pub fn waiting<T>(&self, thread: usize, mask: u64, wait: impl FnOnce() -> T) -> T {
        let Slot { waits, awaited, .. } = &self.slots[thread];
        awaited.store(mask, Ordering::SeqCst);
        waits.fetch_add(1, Ordering::SeqCst);
        let result = wait();
        waits.fetch_add(1, Ordering::SeqCst);
        result
    }

    pub fn are_all_blocked(&self) -> bool {
        self.running().iter().all(|it| self.slots[*it].blocked.load(Ordering::Relaxed))
    }

    /// If every thread is in such a `wait`: each one's number, which wait of its own that is, and its mask.
    pub fn all_waiting(&self) -> Option<Vec<(usize, u64, u64)>> {
        let waiting = |thread: usize| {
            let Slot { waits, awaited, .. } = &self.slots[thread];
            let count = waits.load(Ordering::SeqCst);
            (count % 2 == 1).then(|| (thread, count, awaited.load(Ordering::SeqCst)))
        };
        self.running().into_iter().map(waiting).collect()
    }

    fn running(&self) -> Vec<usize> {
        self.lock().iter().enumerate().filter(|it| *it.1 == State::Running).map(|it| it.0).collect()
    }

    fn lock(&self) -> MutexGuard<'_, Vec<State>> {
        self.states.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
