//! The process of a legacy module.

use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};

use samovar_client::not_the_protocol;
use samovar_events_protocol::legacy::{self, command, join, split};
use samovar_events_protocol::{Names, decode};

use super::read_frame;
use crate::PATIENCE;

/// A running legacy module. It ends when this is dropped, or when its node does.
pub struct Module {
    child: Child,
    socket: UnixStream,
    /// The number that the module was built with.
    pub number: u16,
    /// The names of the module's endpoints.
    pub names: Names,
}

impl Module {
    /// Runs `program`, and reads its greeting.
    pub fn start(program: &[u8]) -> io::Result<Self> {
        let ((_open, path), (socket, theirs)) =
            (samovar_host::program_from_bytes(program)?, UnixStream::pair()?);
        socket.set_read_timeout(Some(PATIENCE))?;
        let child = Command::new(path)
            .stdin(OwnedFd::from(theirs.try_clone()?))
            .stdout(OwnedFd::from(theirs))
            .spawn()?;
        let mut module = Self { child, socket, number: 0, names: Names::default() };
        let (_, hello) = read_frame(&module.socket)?;
        let ([number], names) = split(&hello).map_err(|_| not_the_protocol())?;
        (module.number, module.names) = (number, decode(names).ok_or_else(not_the_protocol)?.0);
        Ok(module)
    }

    /// Gives the result, and `emit` each output before that.
    pub fn call(
        &mut self,
        entry: u16,
        argument: &[u8],
        mut emit: impl FnMut(Vec<u8>),
    ) -> io::Result<(u8, Vec<u8>)> {
        let frame = legacy::frame(command::CALL_ENTRYPOINT, &join(&[entry], argument));
        self.socket.write_all(&frame.ok_or_else(not_the_protocol)?)?;
        loop {
            match read_frame(&self.socket)? {
                (command::MODULE_OUTPUT, output) => emit(output),
                result => return Ok(result),
            }
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
