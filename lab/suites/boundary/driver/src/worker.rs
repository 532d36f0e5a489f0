//! The thread that serves switchless calls.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::thread;

use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
use samovar_abi::{HostError, Shared};
use samovar_boundary_core::switchless::Mailbox;

/// Two cache lines, as processors fetch them in pairs.
#[derive(Default)]
#[repr(align(128))]
struct Isolated([AtomicU64; Mailbox::WORDS]);

/// A thread that polls a mailbox until this is dropped.
#[derive(Debug)]
pub(crate) struct Worker {
    pub(crate) words: Shared,
    _wanted: Arc<()>,
}

impl Worker {
    pub(crate) fn start(function: fn(u64) -> u64) -> Result<Self, HostError> {
        let words: Shared = &Box::leak(Box::<Isolated>::default()).0;
        let (mailbox, wanted) = (Mailbox::new(words)?, Arc::new(()));
        let still_wanted = Arc::downgrade(&wanted);
        let others = keep_to_this_cpu();
        let poll = move || {
            let is_apart = others.is_some_and(|cpus| sched_setaffinity(None, &cpus).is_ok());
            while still_wanted.strong_count() > 0 {
                while mailbox.serve(function) {}
                // Apart from the caller, giving way would only lose a time slice to a stranger.
                if !is_apart {
                    thread::yield_now();
                }
            }
        };
        thread::Builder::new().name("switchless".into()).spawn(poll).or(Err(HostError::Failed))?;
        Ok(Self { words, _wanted: wanted })
    }
}

/// Pins the calling thread where it is, and returns the other CPUs that it was allowed, if any.
/// Left to itself, the scheduler may keep caller and worker on one CPU, where they take turns.
fn keep_to_this_cpu() -> Option<CpuSet> {
    let (mut others, mut own) = (sched_getaffinity(None).ok()?, CpuSet::new());
    let cpu = sched_getcpu();
    own.set(cpu);
    others.unset(cpu);
    (others.count() > 0 && sched_setaffinity(None, &own).is_ok()).then_some(others)
}
