//! The process of one module, from the node's side and from its own.

use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use samovar_command::{Error, Result};
use samovar_events_protocol::node::Placement;
use samovar_events_protocol::{decode, encode};
use samovar_launch::{Launch, Program, ServeOptions};

/// Dropping it ends the module, and waits for that.
pub(super) struct Process(Child);

impl Process {
    pub fn start(
        options: &[String],
        heap_size: u64,
        placement: &Placement,
        program: &[u8],
    ) -> io::Result<Self> {
        let mut input = tempfile::tempfile()?;
        input.write_all(&encode(&(heap_size, placement), program))?;
        input.rewind()?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["events", "module"]).args(options).stdin(input).stdout(Stdio::null());
        command.process_group(0).spawn().map(Self)
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.0.try_wait(), Ok(None))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// How a module is laid out and run. The deployer computes its measurement from the same.
pub fn launch(program: &'static [u8], heap_size: u64) -> Launch {
    Launch::new(Program::Given(program), heap_size)
}

/// Becomes the module that standard input describes. It ends when its connection to the node does.
pub fn become_module(options: &ServeOptions) -> Result<()> {
    nix::sys::prctl::set_pdeathsig(nix::sys::signal::Signal::SIGKILL).map_err(Error::failed)?;
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input).map_err(Error::failed)?;
    let ((heap_size, placement), program) = decode::<(u64, Placement)>(input.leak())
        .ok_or_else(|| Error::usage("only a node starts this; run `samovar events node`"))?;
    Launch { input: encode(&placement, &[]), ..launch(program, heap_size) }.run(options)
}
