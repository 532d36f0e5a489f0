//! Recording one thread's exits.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use samovar_abi::usercall::Usercall;

use super::{Page, Sampled, Site, Tally, Trace, Watch};
use crate::enclave::Running;
use crate::os::ThreadClock;
use crate::unwind::Unwinder;

/// What a thread has done, and what it is doing, as the run may end at any moment.
#[derive(Default)]
pub(super) struct Log {
    exits: HashMap<Site, Tally>,
    samples: HashMap<Vec<u64>, Sampled>,
    /// The thread's clock, and what it read at the first entry.
    clock: Option<(ThreadClock, Duration)>,
    /// The processor time of a thread that has ended.
    worked: Option<Duration>,
    /// The time that walking stacks at exits took.
    recording: Duration,
    /// The usercall being served, or the last one.
    site: Option<Site>,
    serving: Option<Instant>,
}

impl Log {
    pub fn add_sample(&mut self, stack: Vec<u64>, time: Duration) {
        *self.samples.entry(stack).or_default() += Sampled { count: 1, time };
    }

    fn processor_time(&self) -> Option<Duration> {
        let (clock, at_start) = self.clock.as_ref()?;
        self.worked.or_else(|| Some(clock.read()?.saturating_sub(*at_start)))
    }

    pub fn add_to(&self, trace: &mut Trace, ended: Instant) {
        for (site, tally) in &self.exits {
            *trace.exits.entry(site.clone()).or_default() += *tally;
        }
        if let (Some(site), Some(since)) = (&self.site, self.serving) {
            let in_host = ended.saturating_duration_since(since);
            *trace.exits.entry(site.clone()).or_default() +=
                Tally { count: 1, in_host, ..Tally::default() };
        }
        for (stack, sampled) in &self.samples {
            *trace.samples.entry(stack.clone()).or_default() += *sampled;
        }
        trace.working += self.processor_time().unwrap_or_default().saturating_sub(self.recording);
        trace.threads_used += usize::from(self.clock.is_some());
    }
}

pub(crate) struct Recorder<'a> {
    page: &'a Page,
    unwinder: Unwinder<'a>,
}

impl<'a> Recorder<'a> {
    /// `None` unless the run is profiled.
    pub fn new(enclave: &'a Running, thread: usize) -> Option<Self> {
        (enclave.ledger.watch == Watch::Profile).then(|| {
            let unwinder = Unwinder::new(&enclave.image, &*enclave.platform, thread);
            let (page, clock) = (&enclave.ledger.threads[thread], ThreadClock::current());
            page.log().clock = clock.read().map(|at_start| (clock, at_start));
            Self { page, unwinder }
        })
    }

    /// The thread left, with this usercall if any.
    pub fn left(&mut self, usercall: Option<Usercall>, arguments: [u64; 4]) {
        let (now, mut log) = (Instant::now(), self.page.log());
        let Some(usercall) = usercall.filter(|it| *it != Usercall::Exit) else { return };
        let mut stack = log.site.take().map(|site| site.stack).unwrap_or_default();
        match self.unwinder.usercall_place() {
            Some(place) => self.unwinder.walk(place, &mut stack),
            None => stack.clear(),
        }
        log.site =
            Some(Site { usercall, parks: usercall == Usercall::Wait && arguments[0] != 0, stack });
        let recorded = Instant::now();
        log.recording += recorded - now;
        log.serving = Some(recorded);
        self.page.host_time.is_serving.store(true, Relaxed);
    }

    /// The usercall with these arguments returned these results.
    pub fn served(&self, arguments: [u64; 4], (error, value): (u64, u64)) {
        self.page.host_time.is_serving.store(false, Relaxed);
        let (now, log) = (Instant::now(), &mut *self.page.log());
        let (Some(site), Some(since)) = (&log.site, log.serving.take()) else { return };
        let (bytes_in, bytes_out) = match site.usercall {
            Usercall::Read if error == 0 => (value, 0),
            // All of it was copied out, however much of it was then written.
            Usercall::Write => (0, arguments[2]),
            Usercall::Exchange => (value, arguments[2]),
            _ => (0, 0),
        };
        let (in_host, working) = (now - since, self.page.host_time.take());
        let tally = Tally { count: 1, bytes_in, bytes_out, in_host, working };
        match log.exits.get_mut(site) {
            Some(total) => *total += tally,
            None => drop(log.exits.insert(site.clone(), tally)),
        }
        log.recording += now.elapsed();
    }
}

impl Drop for Recorder<'_> {
    /// A thread's clock ends with the thread.
    fn drop(&mut self) {
        let mut log = self.page.log();
        log.worked = log.processor_time();
    }
}
