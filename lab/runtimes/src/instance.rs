//! A server that runs by a recipe's commands.

use std::net::TcpListener;
use std::num::NonZero;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use samovar_command::{Cause, Context, Error, Result};
use samovar_lab::{Finished, Process, Runner, Streams};

use crate::{Commands, Workshop};

const POLL: Duration = Duration::from_millis(10);
/// For the command `stop`, and then again for SIGTERM.
const GRACE: Duration = Duration::from_secs(60);

/// What a server is started with.
pub struct Start<'a> {
    /// 0 is any free one.
    pub port: u16,
    /// Its other options by name. Each is passed as `--name=value`, and in `SAMOVAR_NAME`.
    pub options: &'a [(&'a str, String)],
    /// What it prints before its port, unless its recipe says otherwise.
    pub ready: &'a str,
}

/// A server that is ready. Dropping it runs the recipe's `stop`, and kills what is left.
pub struct Instance {
    // Fields are dropped in this order.
    stopper: Stopper,
    /// What the command `start` has become.
    pub process: Process,
    /// Where its clients find it, if not on this machine.
    pub host: Option<String>,
    /// Its port.
    pub port: u16,
    /// From the start of that command until it was ready.
    pub startup: Duration,
}

impl Commands {
    /// Runs `build`, if there is one, and returns its time.
    pub fn build(&self, runner: &Runner<'_>, workshop: &Workshop) -> Result<Option<Duration>> {
        let build = |script: &String| Workshop::build(runner, self.shell(workshop, script));
        self.build.as_ref().map(build).transpose()
    }

    /// Runs `start`, and waits until the server is ready, for as long as the runner allows.
    pub fn start(
        &self,
        runner: &Runner<'_>,
        workshop: &Workshop,
        start: &Start,
    ) -> Result<Instance> {
        let port = match self.port.or(NonZero::new(start.port)) {
            Some(port) => port.get(),
            None if self.probe.is_some() => free_port()?,
            None => 0,
        };
        let command = |script: &str| {
            let mut command = self.shell(workshop, script);
            for (name, value) in [("port", port.to_string())].iter().chain(start.options) {
                command.arg(format!("--{name}={value}"));
                command.env(format!("SAMOVAR_{}", name.to_uppercase().replace('-', "_")), value);
            }
            command
        };
        let started = Instant::now();
        let mut instance = Instance {
            process: runner.spawn(command(&self.start), Streams::default())?,
            stopper: Stopper(self.stop.as_deref().map(command)),
            host: self.host.clone(),
            port,
            startup: Duration::ZERO,
        };
        if let Some(probe) = &self.probe {
            while !runner.spawn(command(probe), Streams::default())?.wait()?.status.success() {
                instance.process.check_running()?;
                sleep(POLL);
            }
            instance.startup = started.elapsed();
        } else {
            let ready = self.ready.as_deref().unwrap_or(start.ready);
            let (line, startup) = instance.process.wait_for_line(ready)?;
            instance.startup = startup;
            instance.port = if port == 0 { Instance::last_port(&line)? } else { port };
        }
        Ok(instance)
    }

    fn shell(&self, workshop: &Workshop, script: &str) -> Command {
        let mut command = workshop.shell(script);
        command.envs(self.folder.iter().map(|folder| ("SAMOVAR_VARIANT_DIR", folder)));
        command
    }
}

fn free_port() -> Result<u16> {
    let address = TcpListener::bind("127.0.0.1:0").and_then(|it| it.local_addr());
    Ok(address
        .map_err(|cause| Error::failed(Context::aside("there is no free port", cause)))?
        .port())
}

impl Instance {
    /// The port at the end of a server's ready line.
    pub fn last_port(line: &str) -> Result<u16> {
        let port = line.rsplit(|it: char| !it.is_ascii_digit()).find(|it| !it.is_empty());
        port.and_then(|it| it.parse().ok()).ok_or_else(|| {
            Error::failed(format!("there is no port in {line:?}; give the variant a `port`"))
        })
    }

    /// Runs the recipe's `stop`, sends SIGTERM, and waits. This works after Ctrl-C too.
    pub fn stop(mut self) -> Result<Finished> {
        let stopped = self.stopper.run();
        let finished = self.process.stop_within(GRACE);
        stopped.and(finished)
    }
}

/// Runs the command `stop` once, however the server's use ends, as it may release a machine.
struct Stopper(Option<Command>);

impl Stopper {
    fn run(&mut self) -> Result<()> {
        let Some(mut command) = self.0.take() else { return Ok(()) };
        let failed = |why: Cause| {
            Error::failed(
                Context::aside("its `stop` failed", why).remedy("see that the server has ended"),
            )
        };
        let child = command.stdin(Stdio::null()).stdout(std::io::stderr()).spawn();
        let (mut child, started) = (child.map_err(|it| failed(it.into()))?, Instant::now());
        while matches!(child.try_wait(), Ok(None)) && started.elapsed() < GRACE {
            sleep(POLL);
        }
        let _ = child.kill();
        let status = child.wait().map_err(|it| failed(it.into()))?;
        if status.success() { Ok(()) } else { Err(failed(status.to_string().into())) }
    }
}

impl Drop for Stopper {
    fn drop(&mut self) {
        let _ = self.run();
    }
}
