//! Children that are this program again, and that end with their parent.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, PipeReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use samovar_command::{Error, Result};

/// The option by which a [`Supervised`] child learns that it is one. Its command must take it.
#[derive(clap::Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct SupervisedOption {
    /// For `up` and nodes: get this signal when the parent process ends
    #[arg(long, hide = true, value_name = "SIGNAL")]
    supervised: Option<Signal>,
}

impl SupervisedOption {
    /// If this process is supervised, has the kernel end it when its parent ends.
    pub fn apply(&self) -> Result<()> {
        let Some(signal) = self.supervised else { return Ok(()) };
        nix::sys::prctl::set_pdeathsig(signal).map_err(Error::failed)
    }
}

/// A child that is this program again. Dropping it ends the child, and waits for that.
///
/// The child has a process group of its own, so that Ctrl-C reaches it once, through its parent.
/// It also ends when the thread that started it does, however that happens.
#[derive(Debug)]
pub struct Supervised {
    child: Child,
    ending: Signal,
}

impl Supervised {
    /// Starts a child that has nothing to save, and so is ended by SIGKILL. It reads `input`. Its
    /// standard output and standard error come with it, in one pipe.
    pub fn disposable(
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
        input: File,
    ) -> io::Result<(Self, PipeReader)> {
        let (reader, writer) = io::pipe()?;
        let streams = [input.into(), writer.try_clone()?.into(), writer.into()];
        Ok((Self::start(arguments, streams, Signal::SIGKILL)?, reader))
    }

    /// Starts a child that is asked to stop by SIGTERM. Its standard output comes with it.
    pub(crate) fn server(
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> io::Result<(Self, ChildStdout)> {
        let streams = [Stdio::null(), Stdio::piped(), Stdio::inherit()];
        let mut server = Self::start(arguments, streams, Signal::SIGTERM)?;
        let output = server.child.stdout.take().expect("it is piped");
        Ok((server, output))
    }

    fn start(
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
        [input, output, errors]: [Stdio; 3],
        ending: Signal,
    ) -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(arguments).args(["--supervised", ending.as_str()]);
        let child = command.stdin(input).stdout(output).stderr(errors).process_group(0).spawn()?;
        Ok(Self { child, ending })
    }

    /// Returns whether the child has yet to end.
    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Waits until the child ends.
    pub(crate) fn wait(&mut self) -> Option<ExitStatus> {
        self.child.wait().ok()
    }

    /// Sends the child its signal, and does not wait.
    pub(crate) fn stop(&mut self) {
        if let (true, Ok(id)) = (self.is_running(), self.child.id().try_into()) {
            let _ = kill(Pid::from_raw(id), self.ending);
        }
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        self.stop();
        self.wait();
    }
}
