//! Watching a run: how long it took and, for a profile, every exit.

mod peaks;
mod recorder;

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use samovar_abi::usercall::Usercall;

pub(crate) use recorder::Recorder;

use crate::enclave::Running;
use crate::{Outcome, os};

/// How closely to watch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Watch {
    /// The time alone, which costs the run nothing.
    Time,
    /// Every exit, with its stack. The enclave's standard output goes to standard error, which
    /// leaves standard output to the findings.
    Exits,
}

/// What was seen of one run.
#[derive(Debug)]
pub struct Observation {
    /// How it ended; `None` if SIGINT or SIGTERM ended it.
    pub outcome: Option<Outcome>,
    /// From the first entry to the end. Loading is not included.
    pub elapsed: Duration,
    /// The part of that which the cost model injected, from 0 to 1.
    pub modelled_share: f64,
    /// Empty unless exits were watched.
    pub trace: Trace,
}

/// Every exit, added up over all threads. The time that recording took is left out.
#[derive(Debug, Default)]
pub struct Trace {
    /// The exits, by where they were made.
    pub exits: HashMap<Site, Tally>,
    /// Time between an entry and the exit after it.
    pub inside: Duration,
    /// The most heap that was ever in use, with its gaps. Only the simulator can tell.
    pub peak_heap: Option<u64>,
    /// The deepest that any thread's stack went. Only the simulator can tell.
    pub peak_stack: Option<u64>,
    /// How many TCSs were ever entered.
    pub threads_used: usize,
}

/// A usercall and the calls that led to it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    /// The usercall.
    pub usercall: Usercall,
    /// Whether it is a `wait` for another thread, and no sleep.
    pub parks: bool,
    /// An offset within each active call, innermost first. Empty on hardware.
    pub stack: Vec<u64>,
}

/// What the exits at one site came to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// How many there were.
    pub count: u64,
    /// Bytes copied into the enclave.
    pub bytes_in: u64,
    /// Bytes copied out of it.
    pub bytes_out: u64,
    /// Time spent serving them, blocking included.
    pub in_host: Duration,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        self.bytes_in += other.bytes_in;
        self.bytes_out += other.bytes_out;
        self.in_host += other.in_host;
    }
}

/// Where an enclave's threads note what they see.
pub(crate) struct Ledger {
    pub watch: Watch,
    /// The time, and the process's processor time, at the first entry.
    started: OnceLock<(Instant, Duration)>,
    threads: Vec<Page>,
}

/// One thread's notes, on cache lines of their own.
#[derive(Default)]
#[repr(align(128))]
struct Page {
    injected_nanoseconds: AtomicU64,
    log: Mutex<recorder::Log>,
}

impl Ledger {
    pub fn new(watch: Watch, threads: usize) -> Self {
        Self {
            watch,
            started: OnceLock::new(),
            threads: (0..threads).map(|_| Page::default()).collect(),
        }
    }

    pub fn start(&self) {
        self.started.get_or_init(|| (Instant::now(), os::process_time()));
    }

    #[inline]
    pub fn note_injected(&self, thread: usize, total: Duration) {
        let nanoseconds = total.as_nanos().try_into().unwrap_or(u64::MAX);
        self.threads[thread].injected_nanoseconds.store(nanoseconds, Ordering::Relaxed);
    }
}

/// Adds up the ledger of an enclave that ended at `ended`.
pub(crate) fn close(
    enclave: &Arc<Running>,
    outcome: Option<Outcome>,
    ended: Instant,
) -> Observation {
    let Ledger { watch, started, threads } = &enclave.ledger;
    let (started, processor_at_start) = started.get().copied().unwrap_or((ended, Duration::ZERO));
    let elapsed = ended.saturating_duration_since(started);
    let injected: u64 =
        threads.iter().map(|page| page.injected_nanoseconds.load(Ordering::Relaxed)).sum();
    // Threads that run at once can inject more than the time on the wall.
    let whole = elapsed.max(os::process_time().saturating_sub(processor_at_start));
    let modelled_share = Duration::from_nanos(injected).div_duration_f64(whole).min(1.0);

    let mut trace = Trace::default();
    if *watch == Watch::Exits {
        for page in threads {
            page.log.lock().unwrap_or_else(PoisonError::into_inner).add_to(&mut trace, ended);
        }
        trace.peak_heap = peaks::heap(&enclave.image, &*enclave.platform);
        trace.peak_stack = peaks::stack(&enclave.image, &*enclave.platform);
    }
    Observation { outcome, elapsed, modelled_share, trace }
}
