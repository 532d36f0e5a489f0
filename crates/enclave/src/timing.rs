//! This module is the trusted half of a benchmark. An enclave has no clock, so the host times the
//! work, by the protocol that [`samovar_abi::timing`] describes.

use std::error::Error;

use samovar_abi::Host;
use samovar_abi::timing::{BEGIN, END};

/// An error that stops a benchmark. The run then counts as failed, never as a sample.
pub type Failure = Box<dyn Error>;

/// A piece of work that [`measure`] can time and check.
pub trait Workload {
    /// Makes fresh input for the next batch. This step is not timed.
    fn prepare(&mut self) {}

    /// Does the work `iterations` times. This is the only step that is timed.
    fn run(&mut self, host: &mut dyn Host, iterations: u64) -> Result<(), Failure>;

    /// Checks what [`run`](Self::run) produced. This step is not timed.
    fn check(&mut self, host: &mut dyn Host) -> Result<(), Failure>;
}

/// Runs and checks batches of `workload` until the host has measured enough.
pub fn measure(host: &mut dyn Host, workload: &mut impl Workload) -> Result<(), Failure> {
    loop {
        workload.prepare();
        let iterations = host.call(BEGIN, 0)?;
        if iterations == 0 {
            return Ok(());
        }
        workload.run(host, iterations)?;
        host.call(END, 0)?;
        workload.check(host)?;
    }
}
