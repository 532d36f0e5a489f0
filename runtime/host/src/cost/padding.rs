//! Spinning until a round trip has taken as long as on hardware.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::CostModel;
use crate::sim;

thread_local! {
    static INJECTED: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// All the time that the cost model has injected on the calling thread.
pub fn injected() -> Duration {
    INJECTED.get()
}

/// What a round trip costs in the simulator before any padding, by timing its slow instructions.
pub fn unpadded_round_trip() -> Duration {
    typical_cost(sim::imitate_round_trip)
}

/// What is added to each round trip.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Padding {
    spin: Duration,
    /// The part of a spin that its own clock readings do not see.
    unseen: Duration,
}

impl Padding {
    /// Measures what a round trip and a spin cost here by themselves, so that the sum, and not
    /// the padding alone, comes to the model's figure. `None` if there is nothing to add.
    pub fn calibrate(model: &CostModel) -> Option<Self> {
        const TRIAL: Duration = Duration::from_micros(1);
        let target = Some(model.round_trip()).filter(|target| !target.is_zero())?;
        let unseen = typical_cost(|| _ = std::hint::black_box(Instant::now()));
        let with_trial_spin = typical_cost(|| {
            spin(TRIAL);
            sim::imitate_round_trip();
        });
        Some(Self { spin: (target + TRIAL).checked_sub(with_trial_spin)?, unseen })
    }

    /// Pads one round trip, and accounts for the time that this really took. Returns the
    /// thread's new total.
    #[inline]
    pub fn inject(self) -> Duration {
        INJECTED.set(INJECTED.get() + spin(self.spin) + self.unseen);
        INJECTED.get()
    }
}

fn spin(at_least: Duration) -> Duration {
    let start = Instant::now();
    loop {
        let elapsed = start.elapsed();
        if elapsed >= at_least {
            return elapsed;
        }
    }
}

/// The median of short batches, which an interrupt or two cannot move.
fn typical_cost(mut work: impl FnMut()) -> Duration {
    const BATCH: u32 = 32;
    let mut batches = [(); 21].map(|()| {
        let start = Instant::now();
        (0..BATCH).for_each(|_| work());
        start.elapsed() / BATCH
    });
    batches.sort_unstable();
    batches[batches.len() / 2]
}
