//! Recording one thread's exits.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use samovar_abi::usercall::Usercall;

use super::{Site, Tally, Trace, Watch};
use crate::enclave::Running;
use crate::unwind::Unwinder;

/// What a thread has done, and what it is doing, as the run may end at any moment.
#[derive(Default)]
pub(super) struct Log {
    exits: HashMap<Site, Tally>,
    inside: Duration,
    entered: Option<Instant>,
    /// The usercall being served, or the last one.
    site: Option<Site>,
    serving: Option<Instant>,
}

impl Log {
    pub fn add_to(&self, trace: &mut Trace, ended: Instant) {
        for (site, tally) in &self.exits {
            *trace.exits.entry(site.clone()).or_default() += *tally;
        }
        if let (Some(site), Some(since)) = (&self.site, self.serving) {
            let in_host = ended.saturating_duration_since(since);
            *trace.exits.entry(site.clone()).or_default() +=
                Tally { count: 1, in_host, ..Tally::default() };
        }
        trace.inside += self.inside
            + self.entered.map(|since| ended.saturating_duration_since(since)).unwrap_or_default();
        trace.threads_used += usize::from(self.entered.is_some() || !self.inside.is_zero());
    }
}

pub(crate) struct Recorder<'a> {
    log: &'a Mutex<Log>,
    unwinder: Unwinder<'a>,
}

impl<'a> Recorder<'a> {
    /// `None` unless exits are watched.
    pub fn new(enclave: &'a Running, thread: usize) -> Option<Self> {
        (enclave.ledger.watch == Watch::Exits).then(|| Self {
            log: &enclave.ledger.threads[thread].log,
            unwinder: Unwinder::new(&enclave.image, &*enclave.platform, thread),
        })
    }

    pub fn entering(&self) {
        self.lock().entered = Some(Instant::now());
    }

    /// The thread left, with this usercall if any.
    pub fn left(&mut self, usercall: Option<Usercall>, arguments: [u64; 4]) {
        let (now, mut log) = (Instant::now(), self.lock());
        let entered = log.entered.take().unwrap_or(now);
        log.inside += now - entered;
        let Some(usercall) = usercall.filter(|it| *it != Usercall::Exit) else { return };
        let mut stack = log.site.take().map(|site| site.stack).unwrap_or_default();
        match self.unwinder.usercall_place() {
            Some(place) => self.unwinder.walk(place, &mut stack),
            None => stack.clear(),
        }
        log.site =
            Some(Site { usercall, parks: usercall == Usercall::Wait && arguments[0] != 0, stack });
        log.serving = Some(Instant::now());
    }

    /// The usercall with these arguments returned these results.
    pub fn served(&self, arguments: [u64; 4], (error, value): (u64, u64)) {
        let (now, log) = (Instant::now(), &mut *self.lock());
        let (Some(site), Some(since)) = (&log.site, log.serving.take()) else { return };
        let (bytes_in, bytes_out) = match site.usercall {
            Usercall::Read if error == 0 => (value, 0),
            // All of it was copied out, however much of it was then written.
            Usercall::Write => (0, arguments[2]),
            Usercall::Exchange => (value, arguments[2]),
            _ => (0, 0),
        };
        let tally = Tally { count: 1, bytes_in, bytes_out, in_host: now - since };
        match log.exits.get_mut(site) {
            Some(total) => *total += tally,
            None => drop(log.exits.insert(site.clone(), tally)),
        }
    }

    fn lock(&self) -> MutexGuard<'a, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
