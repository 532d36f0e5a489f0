//! Watching a run: how long it took and, for a profile, every exit and samples of its time.

pub mod excerpts;
mod peaks;
mod recorder;
mod sampling;

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use samovar_abi::usercall::Usercall;

pub use peaks::Peaks;
pub(crate) use recorder::Recorder;
pub(crate) use sampling::StackSampler;

use crate::enclave::Running;
use crate::{Outcome, os};

/// How closely to watch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Watch {
    /// The time alone, which costs the run nothing.
    Time,
    /// Every exit and, in the simulator, samples of processor time, each with its stack. The
    /// enclave's standard output goes to standard error, which leaves standard output to the findings.
    Profile,
}

/// What was seen of one run.
#[derive(Debug)]
pub struct Observation {
    /// How it ended; `None` if SIGINT or SIGTERM ended it.
    pub outcome: Option<Outcome>,
    /// From the first entry to the end. Loading is not included.
    pub elapsed: Duration,
    /// The processor time of all threads meanwhile.
    pub processor_time: Duration,
    /// The time in which its threads were ready to run, and waited for a core.
    pub queued: Duration,
    /// The time that the cost model injected on all threads. It is never more than the exits times
    /// the model's round trip, even if a thread was descheduled as it spun.
    pub injected: Duration,
    /// Empty unless it was profiled.
    pub trace: Trace,
}

/// Every exit and sample, added up over all threads. The time that recording took is left out.
#[derive(Debug, Default)]
pub struct Trace {
    /// The exits, by where they were made.
    pub exits: HashMap<Site, Tally>,
    /// The processor time that samples found in the enclave, by the stack that they found.
    pub samples: HashMap<Vec<u64>, Sampled>,
    /// The processor time of the enclave's threads, in the enclave and in serving its usercalls.
    pub working: Duration,
    /// The most heap that was ever in use, with its gaps. Only the simulator can tell.
    pub peak_heap: Option<u64>,
    /// The deepest that any thread's stack went. Only the simulator can tell.
    pub peak_stack: Option<u64>,
    /// How many TCSs were ever entered.
    pub threads_used: usize,
}

/// What the samples of one stack came to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampled {
    /// How many there were.
    pub count: u64,
    /// The processor time that they stand for.
    pub time: Duration,
}

impl std::ops::AddAssign for Sampled {
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        self.time += other.time;
    }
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
    /// The processor time that samples found in serving them.
    pub working: Duration,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        self.bytes_in += other.bytes_in;
        self.bytes_out += other.bytes_out;
        self.in_host += other.in_host;
        self.working += other.working;
    }
}

/// Where an enclave's threads note what they see.
pub(crate) struct Ledger {
    pub watch: Watch,
    /// The time of the first entry.
    started: OnceLock<Instant>,
    /// What had been [`spent`] when counting began.
    before: Mutex<[Duration; 3]>,
    /// The time in run queues that was last seen. A thread that ends takes its count with it.
    queued: Mutex<Duration>,
    threads: Vec<Page>,
}

/// One thread's notes, on cache lines of their own.
#[derive(Default)]
#[repr(align(128))]
struct Page {
    injected_nanoseconds: AtomicU64,
    exits: AtomicU64,
    host_time: sampling::HostTime,
    log: Mutex<recorder::Log>,
}

impl Page {
    fn log(&self) -> MutexGuard<'_, recorder::Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ledger {
    pub fn new(watch: Watch, threads: usize) -> Self {
        Self {
            watch,
            started: OnceLock::new(),
            before: Mutex::default(),
            queued: Mutex::default(),
            threads: (0..threads).map(|_| Page::default()).collect(),
        }
    }

    pub fn start(&self) {
        self.started.get_or_init(|| {
            *self.before.lock().unwrap_or_else(PoisonError::into_inner) =
                [os::process_time(), Duration::ZERO, self.queued()];
            Instant::now()
        });
    }

    /// The time in run queues so far. A thread calls this before it ends.
    pub fn queued(&self) -> Duration {
        let mut most = self.queued.lock().unwrap_or_else(PoisonError::into_inner);
        *most = os::time_in_run_queues().max(*most);
        *most
    }

    /// `injected` is all that the cost model has injected on the thread so far.
    #[inline]
    pub fn note_exit(&self, thread: usize, injected: Option<Duration>) {
        let Page { exits, injected_nanoseconds, .. } = &self.threads[thread];
        exits.store(exits.load(Ordering::Relaxed) + 1, Ordering::Relaxed);
        if let Some(total) = injected {
            let nanoseconds = total.as_nanos().try_into().unwrap_or(u64::MAX);
            injected_nanoseconds.store(nanoseconds, Ordering::Relaxed);
        }
    }
}

/// The process's processor time so far, the time that was injected, and that in run queues.
fn spent(enclave: &Running) -> [Duration; 3] {
    let injected = |page: &Page| {
        let most = page.exits.load(Ordering::Relaxed) as f64 * enclave.cost_model.round_trip_ns;
        most.min(page.injected_nanoseconds.load(Ordering::Relaxed) as f64) / 1e9
    };
    [
        os::process_time(),
        Duration::from_secs_f64(enclave.ledger.threads.iter().map(injected).sum()),
        enclave.ledger.queued(),
    ]
}

/// Makes the processor time and the injected time count from now.
pub(crate) fn mark(enclave: &Running) {
    *enclave.ledger.before.lock().unwrap_or_else(PoisonError::into_inner) = spent(enclave);
}

/// Adds up the ledger of an enclave that ended at `ended`.
pub(crate) fn close(
    enclave: &Arc<Running>,
    outcome: Option<Outcome>,
    ended: Instant,
) -> Observation {
    let Ledger { watch, started, before, threads, .. } = &enclave.ledger;
    let elapsed = ended.saturating_duration_since(started.get().copied().unwrap_or(ended));
    let (before, now) = (*before.lock().unwrap_or_else(PoisonError::into_inner), spent(enclave));
    let [processor_time, injected, queued] = [0, 1, 2].map(|it| now[it].saturating_sub(before[it]));

    let mut trace = Trace::default();
    if *watch == Watch::Profile {
        for page in threads {
            page.log().add_to(&mut trace, ended);
        }
        let peaks = Peaks::of(&enclave.image, &*enclave.platform);
        (trace.peak_heap, trace.peak_stack) = peaks.map(|it| (it.heap, it.stack)).unzip();
    }
    Observation { outcome, elapsed, processor_time, queued, injected, trace }
}
