//! Serves BEGIN and END.

use std::io::Write;
use std::time::{Duration, Instant};

use samovar_abi::timing::{BEGIN, END};
use samovar_abi::{Function, Host, HostError, Shared};

use crate::Reading;
use crate::clock::{Quality, Stamp};
use crate::schedule::{Batch, Schedule};

/// The environment variable through which the lab sets a process's time budget, in seconds.
pub const BUDGET_VARIABLE: &str = "SAMOVAR_METER_SECONDS";

/// The environment variable that fixes the iterations in a batch, in place of calibration.
pub const BATCH_VARIABLE: &str = "SAMOVAR_METER_ITERATIONS";

const DEFAULT_BUDGET: Duration = Duration::from_millis(180);

/// A [`Host`] that holds the stopwatch and passes every other call to the host inside it.
pub struct Meter<H> {
    inner: H,
    injected: fn() -> Duration,
    schedule: Schedule,
    /// When the first batch was asked for.
    ready: Option<Instant>,
    /// The clocks and the injected time at the start of the batch in progress.
    started: Option<(Stamp, Duration)>,
    reading: Option<Reading>,
}

impl<H: Host> Meter<H> {
    /// `injected` reads all the time that the cost model has injected on this thread so far.
    pub fn new(inner: H, injected: fn() -> Duration) -> Self {
        let budget = std::env::var(BUDGET_VARIABLE)
            .ok()
            .and_then(|seconds| Duration::try_from_secs_f64(seconds.parse().ok()?).ok());
        let batch = std::env::var(BATCH_VARIABLE).ok().and_then(|count| count.parse().ok());
        let schedule = Schedule::new(budget.unwrap_or(DEFAULT_BUDGET)).with_batch(batch);
        Self { inner, injected, schedule, ready: None, started: None, reading: None }
    }

    /// A meter for a Linux program, into which no cost is injected.
    pub fn native(inner: H) -> Self {
        Self::new(inner, || Duration::ZERO)
    }

    /// Sets how long to go on, from the first batch. An iteration that outlasts both the budget
    /// and 0.1 s is measured once, with no warm-up.
    pub fn budget(mut self, budget: Duration) -> Self {
        self.schedule.budget = budget;
        self
    }

    /// What was printed, once the run is over.
    pub fn reading(&self) -> Option<&Reading> {
        self.reading.as_ref()
    }

    #[cold]
    fn begin(&mut self) -> Result<u64, HostError> {
        if self.started.is_some() {
            return Err(HostError::Failed);
        }
        self.ready.get_or_insert_with(Instant::now);
        let iterations = self.schedule.iterations();
        if iterations > 0 {
            let injected = (self.injected)();
            self.started = Some((Stamp::now(), injected));
        } else if self.reading.is_none() {
            self.publish().map_err(|_| HostError::Failed)?;
        }
        Ok(iterations)
    }

    #[cold]
    fn end(&mut self) -> Result<u64, HostError> {
        let stop = Stamp::now();
        let ((start, injected), ready) =
            self.started.take().zip(self.ready).ok_or(HostError::Failed)?;
        let batch = Batch {
            elapsed: stop.time - start.time,
            injected: (self.injected)().saturating_sub(injected),
            ticks: stop.ticks.saturating_sub(start.ticks),
        };
        self.schedule.record(batch, stop.time - ready);
        Ok(0)
    }

    fn publish(&mut self) -> std::io::Result<()> {
        let reading = self.reading.insert(self.schedule.reading(Quality::measure()));
        let mut output = std::io::stdout().lock();
        writeln!(output, "{reading}")?;
        output.flush()
    }
}

impl<H: Host> Host for Meter<H> {
    #[inline]
    fn call(&mut self, function: Function, argument: u64) -> Result<u64, HostError> {
        match function {
            BEGIN => self.begin(),
            END => self.end(),
            _ => self.inner.call(function, argument),
        }
    }

    #[inline]
    fn exchange(
        &mut self,
        function: Function,
        request: &[u8],
        reply: &mut [u8],
    ) -> Result<usize, HostError> {
        self.inner.exchange(function, request, reply)
    }

    fn share(&mut self, function: Function, words: usize) -> Result<Shared, HostError> {
        self.inner.share(function, words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Doubler;

    impl Host for Doubler {
        fn call(&mut self, _: Function, argument: u64) -> Result<u64, HostError> {
            Ok(argument * 2)
        }
    }

    #[test]
    fn times_real_work_and_passes_other_calls_on() {
        let mut meter = Meter::new(Doubler, || Duration::ZERO).budget(Duration::from_millis(30));
        let mut done = 0;
        while let iterations @ 1.. = meter.call(BEGIN, 0).unwrap() {
            for index in 0..iterations {
                let reply = meter.call(Function::service(0), std::hint::black_box(index));
                assert_eq!(reply, Ok(index * 2));
            }
            meter.call(END, 0).unwrap();
            done += iterations;
        }
        let reading = meter.reading().unwrap();
        assert!(reading.iterations <= done && reading.ticks > 0.0);
        assert_eq!(reading.modelled_share, 0.0);
        assert_eq!(Reading::parse(&reading.to_string()).as_ref(), Ok(reading));
    }

    #[test]
    fn calls_out_of_order_fail() {
        let mut meter = Meter::new(Doubler, || Duration::ZERO);
        assert_eq!(meter.call(END, 0), Err(HostError::Failed));
        assert_eq!(meter.call(BEGIN, 0), Ok(1));
        assert_eq!(meter.call(BEGIN, 0), Err(HostError::Failed));
    }
}
