//! Runs trials in fresh processes.

mod blocks;
mod cpus;
mod doubt;
mod entry;
mod finished;
mod process;
mod progress;
mod runner;
mod slot;
mod system;
mod watched;
mod witness;

pub(crate) use blocks::{Experiment, Replication};
pub(crate) use cpus::{Pinning, cores};
pub(crate) use entry::Planned;
pub use finished::Finished;
pub use process::{Process, Streams};
pub use runner::Runner;
pub use system::thread_cpu_time;
pub(crate) use system::{catch_interrupts, check_interrupt};
