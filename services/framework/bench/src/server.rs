//! Starts a service's server for a benchmark, and waits for its ready signal.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use samovar_command::{Error, Result};
use samovar_lab::{Process, Runner, Streams};
use samovar_reactor::Ready;

use crate::Admin;

const POLL: Duration = Duration::from_millis(10);

/// A server that is ready. Dropping it kills the server.
pub struct Server {
    /// The server's process.
    pub process: Process,
    /// Where the server accepts clients.
    pub address: SocketAddr,
    /// Where it serves health and metrics.
    pub admin: Admin,
    /// The time from the start of its process until it was seen to be ready.
    pub startup: Duration,
}

impl Server {
    /// Makes the command that runs `samovar` with `arguments` on a back end. The simulated machine
    /// is kept in the file `machine`, so that the user's own is left alone.
    pub fn command(
        runner: &Runner<'_>,
        backend: &str,
        machine: &Path,
        arguments: &[String],
    ) -> Result<Command> {
        let mut command = runner.launcher().server(backend, arguments)?;
        command.env("SAMOVAR_MACHINE", machine);
        Ok(command)
    }

    /// Runs a [`command`](Self::command), and waits until the server is ready.
    pub fn start(runner: &Runner<'_>, command: Command) -> Result<Self> {
        Self::when_ready(spawn(runner, command)?)
    }

    /// Starts servers of which none is ready until all run. It fails as soon as any of them ends,
    /// because the others would wait for that one for ever.
    pub fn start_together(runner: &Runner<'_>, commands: Vec<Command>) -> Result<Vec<Self>> {
        let processes = commands.into_iter().map(|command| spawn(runner, command));
        let mut processes: Vec<_> = processes.collect::<Result<_>>()?;
        for waited_for in 0..processes.len() {
            while !is_ready(&processes[waited_for])? {
                processes.iter_mut().try_for_each(Process::check_running)?;
                std::thread::sleep(POLL);
            }
        }
        processes.into_iter().map(Self::when_ready).collect()
    }

    /// Waits until `count` servers that this one has started are ready, and returns their admin
    /// addresses. They must give their signals on its standard error.
    pub fn children(&mut self, count: usize) -> Result<Vec<Admin>> {
        // The server's own signal comes first.
        (1..=count).map(|n| admin_of(nth_signal(&mut self.process, n)?.0)).collect()
    }

    fn when_ready(mut process: Process) -> Result<Self> {
        let (ready, startup) = nth_signal(&mut process, 0)?;
        let address = ready.address.ok_or_else(|| Error::failed("the server does not listen"))?;
        Ok(Self { process, address, admin: admin_of(ready)?, startup })
    }
}

fn spawn(runner: &Runner<'_>, mut command: Command) -> Result<Process> {
    command.args(["--admin=0", "--announce=stderr"]);
    runner.spawn(command, Streams::default())
}

fn is_ready(process: &Process) -> Result<bool> {
    Ok(process.errors_from(0)?.split(|byte| *byte == b'\n').any(|it| Ready::in_line(it).is_some()))
}

fn nth_signal(process: &mut Process, n: usize) -> Result<(Ready, Duration)> {
    let (line, time) = process.wait_for_nth_line(Ready::MARK, n)?;
    let damaged = || Error::failed(format!("the server's ready signal is damaged: {line}"));
    Ok((Ready::in_line(line.as_bytes()).ok_or_else(damaged)?, time))
}

fn admin_of(ready: Ready) -> Result<Admin> {
    ready.admin.map(Admin::at).ok_or_else(|| Error::failed("the server has no admin address"))
}
