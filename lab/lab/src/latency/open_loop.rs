//! Sends on a schedule, whether or not replies have come.
//!
//! A client that waits for each reply sends less just when the server is slow, and so never sees
//! most of a stall. Here a request's latency counts from when it was due.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::Latencies;
use crate::run::{check_interrupt, thread_cpu_time};
use crate::{Error, Metric, Result, Sample};

/// A generator thread that computes for this share of the run cannot keep a schedule.
const SATURATED: f64 = 0.9;
/// The generator may oversleep by this much, for one request in ten.
const TOLERATED_DELAY: Duration = Duration::from_millis(2);
const LONGEST_SLEEP: Duration = Duration::from_millis(50);

/// A load of evenly spaced requests.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OpenLoop {
    /// Requests a second.
    pub rate: f64,
    /// How many to send.
    pub requests: usize,
}

/// What happened, in time since the start.
#[derive(Default)]
struct Trace {
    /// When each request's latency starts to count.
    starts: Vec<Duration>,
    /// Each reply's request, and when it came.
    replies: Vec<(usize, Duration)>,
    /// The processor time of the busier of the two threads.
    computing: Duration,
}

impl OpenLoop {
    /// Calls `send` with each request's number, from 0, when it is due. On a second thread,
    /// `receive` waits for any one reply, checks it and returns its request's number. Give both
    /// a time-out.
    ///
    /// The sample holds the latency percentiles and `achieved_rate`. It has no `throughput`, as
    /// an open loop chooses the rate and does not measure it.
    pub fn run(
        &self,
        send: impl FnMut(usize) -> Result<()>,
        mut receive: impl FnMut() -> Result<usize> + Send,
    ) -> Result<Sample> {
        let length = Duration::try_from_secs_f64(self.requests as f64 / self.rate);
        if self.requests == 0 || length.is_err() {
            return Err(Error::usage("a load needs a rate above 0 and at least one request"));
        }
        let (announce, outstanding) = mpsc::channel();
        let origin = Instant::now();
        let (sent, received) = std::thread::scope(|scope| {
            let receiver = scope.spawn(move || {
                let replies = outstanding.iter().map(|()| Ok((receive()?, origin.elapsed())));
                replies.collect::<Result<Vec<_>>>().map(|replies| (replies, thread_cpu_time()))
            });
            (self.send_all(origin, send, announce), receiver.join())
        });
        let (starts, sending) = sent?;
        let (replies, receiving) =
            received.map_err(|_| Error::failed("the receiver panicked"))??;
        self.summarise(&Trace { starts, replies, computing: sending.max(receiving) })
    }

    /// When a request is due, in time since the start.
    pub fn due(&self, request: usize) -> Duration {
        Duration::from_secs_f64(request as f64 / self.rate)
    }

    fn send_all(
        &self,
        origin: Instant,
        mut send: impl FnMut(usize) -> Result<()>,
        announce: mpsc::Sender<()>,
    ) -> Result<(Vec<Duration>, Duration)> {
        let computed_before = thread_cpu_time();
        let (mut starts, mut woke) = (Vec::new(), Duration::ZERO);
        for request in 0..self.requests {
            let due = self.due(request);
            while let Some(wait) = due.checked_sub(origin.elapsed()) {
                check_interrupt()?;
                std::thread::sleep(wait.min(LONGEST_SLEEP));
                woke = origin.elapsed();
            }
            check_interrupt()?;
            // Oversleeping is the generator's delay. Being held up in `send` is the server's.
            starts.push(due.max(woke));
            send(request)?;
            if announce.send(()).is_err() {
                break;
            }
        }
        Ok((starts, thread_cpu_time() - computed_before))
    }

    fn summarise(&self, trace: &Trace) -> Result<Sample> {
        let mut unanswered: Vec<_> = trace.starts.iter().copied().map(Some).collect();
        let mut latencies = Latencies::default();
        for &(request, arrived) in &trace.replies {
            let start = unanswered.get_mut(request).and_then(Option::take).ok_or_else(|| {
                Error::failed(format!("request {request} was answered twice, or never sent"))
            })?;
            latencies.record(arrived.saturating_sub(start));
        }
        let last_reply = trace.replies.last().map_or(Duration::ZERO, |&(_, arrived)| arrived);
        let length = last_reply.max(self.due(self.requests)).as_secs_f64();
        let achieved = self.requests as f64 / length;
        let metric = Metric::higher_is_better("achieved_rate", "1/s").not_compared();
        let sample = Sample::new().with_latencies(latencies).with(metric, achieved);

        let late = trace.starts.iter().enumerate().filter(|&(at, &start)| self.is_late(at, start));
        let doubt = self.doubt(late.count(), trace.computing, last_reply);
        Ok(doubt.into_iter().fold(sample, Sample::warn))
    }

    /// Whether a generator that woke for `request` at `start` has overslept.
    pub fn is_late(&self, request: usize, start: Duration) -> bool {
        start > self.due(request) + TOLERATED_DELAY
    }

    /// Who did not keep up, if anyone. `late` counts the requests that [`is_late`](Self::is_late)
    /// holds for, and `computing` is the processor time of the generator's busiest thread.
    pub fn doubt(
        &self,
        late: usize,
        computing: Duration,
        last_reply: Duration,
    ) -> Option<&'static str> {
        let length = last_reply.max(self.due(self.requests)).as_secs_f64();
        if computing.as_secs_f64() > SATURATED * length || late * 10 > self.requests {
            Some("the load generator is the bottleneck; lower the rate or free a core for it")
        } else if self.requests as f64 / length < SATURATED * self.rate {
            Some("the server fell behind, so latency grows with the run; lower the rate")
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests;
