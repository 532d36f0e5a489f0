//! One run: of the program alone, or of a server and the load against it.

use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use samovar_command::{Error, Result};
use samovar_lab::{Process, Runner, Streams};

use super::{Experiment, Run};
use crate::chain::Setup;
use crate::record::Record;

const READY_POLL: Duration = Duration::from_millis(10);
const READY_PATIENCE: Duration = Duration::from_secs(60);

impl Experiment {
    pub(super) fn run(&self, setup: &Setup, runner: &Runner<'_>) -> Result<Run> {
        let streams = Streams { input: &self.input, ..Streams::default() };
        // Each enclave starts with an empty sealed folder. There is none before the first has run.
        let _ = std::fs::remove_dir_all(self.file("sealed"));
        let mut process = runner.spawn(self.command(setup)?, streams)?;
        let finished = match &self.arguments.load {
            None => process.wait()?,
            Some(load) => {
                let ready_line = self.wait_until_ready(&mut process, runner)?;
                // The costs of a server's start are no part of the load's time. One whose `--ready`
                // is true too early may not catch signals yet.
                if matches!(setup, Setup::Enclave { .. }) && catches_marks(process.id()) {
                    process.notify();
                }
                let mut load = shell(load);
                load.env("READY_LINE", ready_line);
                let loaded = runner.spawn(load, Streams::default())?.wait()?;
                let server = process.stop()?;
                // A server that failed by itself explains more than its client does.
                if server.status.code().is_some_and(|code| code != 0) { server } else { loaded }
            }
        };
        Ok(Run { finished, record: Record::take(&self.file("record")) })
    }

    /// Returns the server's line, if that is the sign.
    fn wait_until_ready(&self, server: &mut Process, runner: &Runner<'_>) -> Result<String> {
        let Some(check) = &self.arguments.ready else {
            return Ok(server
                .wait_for_line(self.arguments.ready_line.as_deref().unwrap_or_default())?
                .0);
        };
        let started = Instant::now();
        while !runner.spawn(shell(check), Streams::default())?.wait()?.status.success() {
            server.check_running()?;
            if started.elapsed() > READY_PATIENCE {
                return Err(Error::failed(
                    "--ready did not succeed within a minute; try it by hand",
                ));
            }
            thread::sleep(READY_POLL);
        }
        Ok(String::new())
    }
}

fn shell(script: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", "--", script]);
    shell
}

/// Whether `samovar run` has started the enclave, which it does after it holds its signals.
fn catches_marks(process: u32) -> bool {
    std::fs::read_dir(format!("/proc/{process}/task")).is_ok_and(|threads| threads.count() > 2)
}
