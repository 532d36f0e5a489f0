//! What a trial is handed.

use std::ffi::OsString;
use std::process::Command;
use std::time::Duration;

use super::{Finished, Process, Streams, system};
use crate::{Error, Launcher, Output, Result};
use samovar_command::Context;

/// Starts a trial's processes: pinned, with a time limit, and killed on Ctrl-C.
#[derive(Clone)]
pub struct Runner<'a> {
    pub(crate) launcher: &'a dyn Launcher,
    pub(crate) output: &'a Output,
    pub(crate) timeout: Duration,
    pub(crate) cpus: Vec<usize>,
    pub(crate) block: usize,
    /// Set for every process of a run that a [`Predictor`](crate::Predictor) watches.
    pub(crate) watch: Option<(&'static str, OsString)>,
}

impl<'a> Runner<'a> {
    /// A runner that does not pin, for work outside a benchmark and for tests of a trial.
    pub fn new(launcher: &'a dyn Launcher, output: &'a Output, timeout: Duration) -> Self {
        Self { launcher, output, timeout, cpus: Vec::new(), block: 0, watch: None }
    }

    /// Makes commands for back ends.
    pub fn launcher(&self) -> &'a dyn Launcher {
        self.launcher
    }

    /// The folder of the results, for logs.
    pub fn output(&self) -> &'a Output {
        self.output
    }

    /// The number of the block, from 0. As a seed it gives all variants the same input.
    pub fn block(&self) -> usize {
        self.block
    }

    /// Whether this is the run that a [`Predictor`](crate::Predictor) watches. It is several times
    /// slower than the others, and its sample is not used.
    pub fn is_watched(&self) -> bool {
        self.watch.is_some()
    }

    /// Runs a command to its end, which must be a success.
    pub fn run(&self, command: Command) -> Result<Finished> {
        self.spawn(command, Streams::default())?.wait()?.success()
    }

    /// Starts a command. It dies with the thread that calls this, at the latest.
    pub fn spawn(&self, mut command: Command, streams: Streams<'_>) -> Result<Process> {
        self.check_interrupt()?;
        command.envs(self.watch.clone());
        system::confine(&mut command, &self.cpus);
        Process::spawn(&mut command, streams, self.timeout).map_err(|error| {
            Error::failed(Context::new(format!("cannot start {:?}", command.get_program()), error))
        })
    }

    /// Outside a benchmark: from now on Ctrl-C and SIGTERM only make its waits fail.
    pub fn catch_interrupts(&self) {
        system::catch_interrupts();
    }

    /// Fails after Ctrl-C. A trial that works long in this process calls it now and then.
    pub fn check_interrupt(&self) -> Result<()> {
        system::check_interrupt()
    }
}
