//! The clocks, and what reading them costs.
#![allow(unsafe_code)]

use std::time::{Duration, Instant};

/// One look at every clock.
#[derive(Clone, Copy)]
pub(crate) struct Stamp {
    pub(crate) time: Instant,
    pub(crate) ticks: u64,
}

impl Stamp {
    pub(crate) fn now() -> Self {
        // SAFETY: RDTSC exists on every x86-64 processor and touches no memory.
        let ticks = unsafe { std::arch::x86_64::_rdtsc() };
        Self { time: Instant::now(), ticks }
    }
}

/// How good the clock is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Quality {
    /// What a stopwatch shows when it is stopped at once.
    pub(crate) cost: Duration,
    /// The smallest step that the clock was seen to take.
    pub(crate) resolution: Duration,
}

impl Quality {
    pub(crate) fn measure() -> Self {
        let mut empty: [Duration; 101] = std::array::from_fn(|_| {
            let start = Stamp::now();
            Stamp::now().time - start.time
        });
        empty.sort_unstable();
        let resolution = (0..3).map(|_| next_step()).min().unwrap_or_default();
        Self { cost: empty[empty.len() / 2], resolution }
    }
}

fn next_step() -> Duration {
    let start = Instant::now();
    loop {
        let step = start.elapsed();
        if !step.is_zero() {
            return step;
        }
    }
}
