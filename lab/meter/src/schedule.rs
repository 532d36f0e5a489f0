//! Decides the size of each batch and when enough was measured. Reads no clock.

use std::num::NonZeroU64;
use std::time::Duration;

use crate::Reading;
use crate::clock::Quality;

/// A batch this long hides the clock and the transitions of BEGIN and END.
const BATCH_TARGET: Duration = Duration::from_millis(10);
/// Work that needs more iterations than this to fill a batch was optimised away.
const MAX_ITERATIONS: u64 = 1 << 32;
const MAX_GROWTH: u64 = 100;
/// The clock must resolve this many steps in a batch.
const CLOCK_STEPS: u32 = 1000;
/// With fewer iterations in a batch, the transition of BEGIN and END may be over 1% of it.
const FEWEST_FIXED_ITERATIONS: u64 = 100;
/// A run still counts as warming up while it beats all earlier ones by this much.
const IMPROVEMENT: f64 = 0.03;

/// Whether warm-up is over: the latest of these times is not clearly the best so far.
///
/// Noise only ever adds time, so a record is the sign of a cache or a compiler still at work.
pub fn is_steady(times: &[f64]) -> bool {
    match times {
        [] | [_] => false,
        [earlier @ .., latest] => earlier.iter().any(|time| *latest > time * (1.0 - IMPROVEMENT)),
    }
}

/// What the stopwatch showed for one batch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Batch {
    pub(crate) elapsed: Duration,
    pub(crate) injected: Duration,
    pub(crate) ticks: u64,
}

enum Phase {
    Calibrating,
    WarmingUp(Vec<f64>),
    Timing,
    Done,
}

pub(crate) struct Schedule {
    pub(crate) budget: Duration,
    /// Whether the size of a batch was given, and is not to be calibrated.
    fixed: bool,
    phase: Phase,
    iterations: u64,
    timed: Vec<Batch>,
    warnings: Vec<String>,
}

impl Schedule {
    pub(crate) fn new(budget: Duration) -> Self {
        Self {
            budget,
            fixed: false,
            phase: Phase::Calibrating,
            iterations: 1,
            timed: vec![],
            warnings: vec![],
        }
    }

    /// Gives every batch this many iterations, if any are given.
    pub(crate) fn with_batch(self, iterations: Option<NonZeroU64>) -> Self {
        match iterations {
            Some(iterations) => Self { fixed: true, iterations: iterations.get(), ..self },
            None => self,
        }
    }

    /// The size of the next batch; 0 when the run is over.
    pub(crate) fn iterations(&self) -> u64 {
        if matches!(self.phase, Phase::Done) { 0 } else { self.iterations }
    }

    /// Takes in a batch. `spent` is all time since the first one began, untimed work included.
    pub(crate) fn record(&mut self, batch: Batch, spent: Duration) {
        match &mut self.phase {
            Phase::Calibrating => self.calibrate(batch),
            Phase::WarmingUp(times) => {
                times.push(batch.elapsed.as_secs_f64());
                if is_steady(times) {
                    self.phase = Phase::Timing;
                    self.time(batch, spent);
                } else if times.len() > 3 && spent >= self.budget * 2 {
                    self.warn("it was still speeding up when warm-up ended; raise the time budget");
                    self.phase = Phase::Timing;
                }
            }
            Phase::Timing => self.time(batch, spent),
            Phase::Done => {}
        }
    }

    fn calibrate(&mut self, batch: Batch) {
        let is_smallest = self.fixed || self.iterations == 1;
        if is_smallest && batch.elapsed >= self.budget.max(BATCH_TARGET * 10) {
            // One long batch warms itself up, and a second would double the cost of the run.
            self.timed.push(batch);
            self.phase = Phase::Done;
        } else if self.fixed || batch.elapsed >= BATCH_TARGET {
            self.phase = Phase::WarmingUp(vec![batch.elapsed.as_secs_f64()]);
        } else if self.iterations == MAX_ITERATIONS {
            self.warn(
                "calibration missed its target, as 2^32 iterations take under 10 ms; \
                 keep the optimiser from dropping the work with std::hint::black_box",
            );
            self.timed.push(batch);
            self.phase = Phase::Done;
        } else {
            self.grow(batch);
        }
    }

    /// Aims a fifth above the target, so that the next batch is likely the last to calibrate.
    fn grow(&mut self, batch: Batch) {
        let aim = (BATCH_TARGET * 6 / 5).as_nanos() * u128::from(self.iterations);
        let wanted = u64::try_from(aim.div_ceil(batch.elapsed.as_nanos().max(1)));
        let wanted = wanted.unwrap_or(u64::MAX);
        self.iterations = wanted.min(self.iterations * MAX_GROWTH).min(MAX_ITERATIONS);
    }

    fn time(&mut self, batch: Batch, spent: Duration) {
        if !self.fixed && batch.elapsed < BATCH_TARGET / 2 {
            // A cold start or a stall passed for a full batch.
            self.timed.clear();
            self.phase = Phase::Calibrating;
            return self.calibrate(batch);
        }
        self.timed.push(batch);
        if spent >= self.budget {
            self.phase = Phase::Done;
        }
    }

    fn warn(&mut self, warning: &str) {
        self.warnings.push(warning.to_owned());
    }

    /// Reports the median batch. Call it once the run is over.
    pub(crate) fn reading(&mut self, clock: Quality) -> Reading {
        self.timed.sort_by_key(|batch| batch.elapsed);
        let median = self.timed[(self.timed.len() - 1) / 2];
        let too_brief = median.elapsed < clock.resolution * CLOCK_STEPS;
        if self.fixed && (too_brief || self.iterations < FEWEST_FIXED_ITERATIONS) {
            self.warn("a batch is so short that the stopwatch shows in it; raise the iterations");
        } else if too_brief && self.iterations < MAX_ITERATIONS {
            self.warn(
                "the clock is too coarse for a batch; choose tsc as the kernel's clocksource",
            );
        }
        let nanosecond = Duration::from_nanos(1);
        let net = median.elapsed.saturating_sub(clock.cost).max(nanosecond).as_secs_f64();
        let net_share = net / median.elapsed.max(nanosecond).as_secs_f64();
        let iterations = self.iterations as f64;
        Reading {
            seconds: net / iterations,
            modelled_share: (median.injected.as_secs_f64() / net).min(1.0),
            ticks: median.ticks as f64 * net_share / iterations,
            iterations: self.iterations * self.timed.len() as u64,
            timed_seconds: self.timed.iter().map(|batch| batch.elapsed.as_secs_f64()).sum(),
            clock_seconds: clock.cost.as_secs_f64(),
            warnings: std::mem::take(&mut self.warnings),
        }
    }
}

#[cfg(test)]
mod tests;
