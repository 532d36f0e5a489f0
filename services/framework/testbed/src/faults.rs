//! What can go wrong.

use std::time::Duration;

/// Probabilities are for each piece of data that is sent, but that of a crash is for each batch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Faults {
    /// The longest that data, or a write to the disk, takes. A connection keeps its order.
    pub delay: Duration,
    /// Whether data is cut into pieces at random.
    pub split: bool,
    /// The connection breaks, and both ends are told.
    pub reset: f64,
    /// The piece vanishes, and nobody is told.
    pub drop: f64,
    /// The piece arrives twice.
    pub repeat: f64,
    /// One of its bits changes.
    pub alter: f64,
    /// The node dies before its actions are done, and restarts within a second.
    pub crash: f64,
}

impl Faults {
    /// Everything arrives at once, as it was sent.
    pub const NONE: Self = Self {
        delay: Duration::ZERO,
        split: false,
        reset: 0.0,
        drop: 0.0,
        repeat: 0.0,
        alter: 0.0,
        crash: 0.0,
    };

    /// What a sound network and disk do: delays of up to 10 ms, and splits.
    pub const UNEVEN: Self = Self { delay: Duration::from_millis(10), split: true, ..Self::NONE };
}
