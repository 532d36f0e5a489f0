//! Servers that an `up` command starts, and that end with it.

use std::ffi::OsStr;
use std::io::BufReader;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use samovar_command::{Error, Result};

use samovar_options::CostOption;

/// The server's side.
#[derive(clap::Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct SupervisedOption {
    /// For `up`: stop when the parent process ends
    #[arg(long, hide = true)]
    supervised: bool,
}

impl SupervisedOption {
    /// If it is supervised, has the kernel stop this process when its parent ends.
    pub fn apply(&self) -> Result<()> {
        if self.supervised {
            nix::sys::prctl::set_pdeathsig(Signal::SIGTERM).map_err(Error::failed)?;
        }
        Ok(())
    }
}

/// A server that is this program again. Dropping it stops the server, and waits for that.
#[derive(Debug)]
pub struct Supervised(Child);

impl Supervised {
    /// Starts it in a process group of its own, so that Ctrl-C reaches it once, through this
    /// process. Its standard output comes with it.
    pub fn start(
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
        on: &str,
        cost: &CostOption,
    ) -> Result<(Self, BufReader<ChildStdout>)> {
        let spawn = || {
            let mut command = Command::new(std::env::current_exe()?);
            command.args(arguments).args(["--supervised", "--on", on]);
            command.args(["--cost-model", &cost.cost_model.to_json()]);
            command.stdin(Stdio::null()).stdout(Stdio::piped()).process_group(0).spawn()
        };
        let mut child =
            spawn().map_err(|cause| Error::failed(format!("cannot start a server ({cause})")))?;
        let output = child.stdout.take().expect("it is piped");
        Ok((Self(child), BufReader::new(output)))
    }

    /// Whether it has yet to end.
    pub fn is_running(&mut self) -> bool {
        matches!(self.0.try_wait(), Ok(None))
    }

    /// Waits until it ends by itself.
    pub fn wait(&mut self) -> Option<ExitStatus> {
        self.0.wait().ok()
    }

    /// Asks it to stop, and does not wait.
    pub fn stop(&mut self) {
        if let (true, Ok(id)) = (self.is_running(), self.0.id().try_into()) {
            let _ = kill(Pid::from_raw(id), Signal::SIGTERM);
        }
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        self.stop();
        self.wait();
    }
}
