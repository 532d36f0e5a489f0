//! Blocking sockets, attested connections, and the frames that a service's `Frames` adapter speaks.

mod attested;

use std::io::{self, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

pub use attested::{Attested, ConnectError, connect_attested};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Connects to the first of the addresses that answers. A read or a write then fails after
/// `patience`.
pub fn connect(address: impl ToSocketAddrs, patience: Duration) -> io::Result<TcpStream> {
    let none = Err(io::Error::other("the name has no address"));
    let attempt = |it| TcpStream::connect_timeout(&it, CONNECT_TIMEOUT);
    let socket = address.to_socket_addrs()?.fold(none, |made, it| made.or_else(|_| attempt(it)))?;
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(patience))?;
    socket.set_write_timeout(Some(patience)).map(|()| socket)
}

/// What went wrong with the connection to `address`, in words.
pub fn explain(address: &str, cause: &io::Error) -> String {
    match cause.kind() {
        io::ErrorKind::UnexpectedEof => format!("{address} closed the connection"),
        io::ErrorKind::WouldBlock => format!("{address} is silent"),
        _ => format!("{address}: {cause}"),
    }
}

/// Adds a frame, with its length before it, of what `fill` adds.
pub fn add_frame(bytes: &mut Vec<u8>, fill: impl FnOnce(&mut Vec<u8>)) {
    let start = bytes.len();
    bytes.extend([0; 4]);
    fill(bytes);
    let len = u32::try_from(bytes.len() - start - 4).expect("a frame is far shorter");
    bytes[start..start + 4].copy_from_slice(&len.to_le_bytes());
}

/// Sends one frame, and wipes its own copy.
pub fn write_frame(mut to: impl Write, frame: &[u8]) -> io::Result<()> {
    let mut bytes = zeroize::Zeroizing::new(Vec::with_capacity(4 + frame.len()));
    add_frame(&mut bytes, |it| it.extend_from_slice(frame));
    to.write_all(&bytes).and_then(|()| to.flush())
}

/// Replaces `frame` with the next one, which may have at most `longest` bytes.
pub fn read_frame(mut from: impl Read, longest: usize, frame: &mut Vec<u8>) -> io::Result<()> {
    let mut len = [0; 4];
    from.read_exact(&mut len)?;
    let len = Some(u32::from_le_bytes(len) as usize).filter(|len| *len <= longest);
    frame.resize(len.ok_or_else(not_the_protocol)?, 0);
    from.read_exact(frame)
}

/// The error for an answer that makes no sense.
pub fn not_the_protocol() -> io::Error {
    io::Error::other("it does not speak this protocol")
}
