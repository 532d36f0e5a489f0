//! The stopwatch that a benchmark's host holds.
//!
//! Trusted code asks for it through [`samovar_abi::timing`]. A [`Meter`] answers: it sizes the
//! batches, waits until they are steady, times a few, and prints one [`Reading`] for the lab.
//! The same code runs on every back end, so no back end is timed more kindly than another.

mod clock;
mod meter;
mod reading;
mod schedule;

pub use meter::{BATCH_VARIABLE, BUDGET_VARIABLE, Meter};
pub use reading::{Reading, ReadingError};
pub use schedule::is_steady;
