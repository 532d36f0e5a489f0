//! The original's protocol, for its tools and for comparison. It is not secure.

mod module;
mod node;

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};

use samovar_events_protocol::legacy::command;

pub use module::Module;
pub(crate) use node::serve;

use crate::PATIENCE;

/// Warns that the protocol is not secure.
pub fn warn() {
    samovar_host::warn(format_args!(
        "the legacy protocol is not secure: events can be read and forged, and anyone on this machine can run code as its node"
    ));
}

/// The code and the payload of a command or a result.
fn read_frame(mut from: impl Read) -> io::Result<(u8, Vec<u8>)> {
    let mut code = [0];
    from.read_exact(&mut code)?;
    Ok((code[0], read_payload(from)?))
}

fn read_payload(mut from: impl Read) -> io::Result<Vec<u8>> {
    let mut len = [0; 2];
    from.read_exact(&mut len)?;
    let mut payload = vec![0; u16::from_be_bytes(len).into()];
    from.read_exact(&mut payload).map(|()| payload)
}

/// Sends a command on a connection of its own. An event has no result, and ends with the connection.
pub fn exchange(node: SocketAddr, frame: &[u8]) -> io::Result<(u8, Vec<u8>)> {
    if !node.ip().is_loopback() {
        return Err(io::Error::other("the legacy protocol is for loopback addresses only"));
    }
    let mut socket: TcpStream = samovar_client::connect(node, PATIENCE)?;
    socket.write_all(frame)?;
    match frame.first() {
        Some(&command::REMOTE_OUTPUT) => socket.read(&mut [0]).map(|_| (0, Vec::new())),
        _ => read_frame(socket),
    }
}
