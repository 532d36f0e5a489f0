//! The enclave's file descriptors: standard streams, TCP, and the streams that the user has named.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use samovar_abi::usercall::edp::{FD_STDERR, FD_STDIN, FD_STDOUT, Fd};
use samovar_system::wire::GREETING;
use socket2::{SockAddr, Socket};

use crate::{NamedStream, os};

pub(crate) struct Streams {
    open: RwLock<HashMap<Fd, Arc<Stream>>>,
    /// Numbers are never reused, so a late call on a closed one cannot reach another.
    next: AtomicU64,
    named: Vec<NamedStream>,
}

pub(crate) enum Stream {
    Standard(File),
    Socket(Socket),
}

/// A new descriptor, and its local and remote addresses.
pub(crate) type Opened = (Fd, [String; 2]);

impl AsFd for Stream {
    fn as_fd(&self) -> BorrowedFd<'_> {
        match self {
            Self::Standard(file) => file.as_fd(),
            Self::Socket(socket) => socket.as_fd(),
        }
    }
}

impl Stream {
    pub fn socket(&self) -> io::Result<&Socket> {
        match self {
            Self::Standard(_) => Err(ErrorKind::InvalidInput.into()),
            Self::Socket(socket) => Ok(socket),
        }
    }

    /// A standard stream blocks, as the ABI requires, even if it was inherited non-blocking. A socket
    /// does what the enclave has set it to. An empty transfer only waits until the stream is ready.
    fn transfer(
        &self,
        ready: i16,
        is_empty: bool,
        mut attempt: impl FnMut() -> io::Result<usize>,
    ) -> io::Result<usize> {
        if is_empty {
            let blocks = !self.socket().and_then(Socket::nonblocking).unwrap_or(false);
            return os::is_ready(self.as_fd(), ready, blocks).map(|_| 0);
        }
        loop {
            match (attempt(), self) {
                (Err(error), _) if error.kind() == ErrorKind::Interrupted => {}
                (Err(error), Self::Standard(_)) if error.kind() == ErrorKind::WouldBlock => {
                    os::is_ready(self.as_fd(), ready, true)?;
                }
                (outcome, _) => return outcome,
            }
        }
    }

    pub fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        self.transfer(libc::POLLIN, buffer.is_empty(), || match self {
            Self::Standard(file) => (&*file).read(buffer),
            Self::Socket(socket) => (&*socket).read(buffer),
        })
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        self.transfer(libc::POLLOUT, bytes.is_empty(), || match self {
            // The SGX `std` takes a broken pipe on these for success, and would print for ever.
            Self::Standard(file) => (&*file).write(bytes).map_err(|error| match error.kind() {
                ErrorKind::BrokenPipe => ErrorKind::ConnectionReset.into(),
                _ => error,
            }),
            Self::Socket(socket) => (&*socket).write(bytes),
        })
    }
}

impl Streams {
    pub fn new(output_to_stderr: bool, named: Vec<NamedStream>) -> io::Result<Self> {
        // Unbuffered copies: the enclave's `std` has its own buffers.
        let copy = |fd: &dyn AsFd| {
            fd.as_fd().try_clone_to_owned().map(|fd| Arc::new(Stream::Standard(fd.into())))
        };
        let open = HashMap::from([
            (FD_STDIN, copy(&io::stdin())?),
            (FD_STDOUT, if output_to_stderr { copy(&io::stderr())? } else { copy(&io::stdout())? }),
            (FD_STDERR, copy(&io::stderr())?),
        ]);
        Ok(Self { open: RwLock::new(open), next: AtomicU64::new(FD_STDERR + 1), named })
    }

    pub fn get(&self, fd: Fd) -> io::Result<Arc<Stream>> {
        let open = self.open.read().unwrap_or_else(PoisonError::into_inner);
        // The ABI has no EBADF; `std` reads this as one.
        open.get(&fd).cloned().ok_or(ErrorKind::BrokenPipe.into())
    }

    pub fn add(&self, socket: Socket) -> Fd {
        let (fd, stream) = (self.new_number(), Arc::new(Stream::Socket(socket)));
        self.open.write().unwrap_or_else(PoisonError::into_inner).insert(fd, stream);
        fd
    }

    pub fn close(&self, fd: Fd) {
        let _closed_after_unlocking =
            self.open.write().unwrap_or_else(PoisonError::into_inner).remove(&fd);
    }

    /// The stream that the user has given this name, if any.
    pub fn named(&self, name: &str) -> Option<&NamedStream> {
        self.named.iter().rfind(|it| it.name() == name)
    }

    pub fn bind(&self, address: &str) -> io::Result<Opened> {
        let named = self.named(address).map(NamedStream::listen);
        let socket = named.unwrap_or_else(|| TcpListener::bind(address).map(Socket::from))?;
        Ok(self.add_with_addresses(socket, None, address))
    }

    pub fn accept(&self, listener: &Stream) -> io::Result<Opened> {
        let (socket, peer) = listener.socket()?.accept()?;
        Ok(self.add_with_addresses(socket, Some(peer), ""))
    }

    pub fn connect(&self, address: &str) -> io::Result<Opened> {
        if address == GREETING {
            return Ok((self.new_number(), Default::default()));
        }
        let named = self.named(address).map(NamedStream::connect);
        let socket = named.unwrap_or_else(|| TcpStream::connect(address).map(Socket::from))?;
        let peer = socket.peer_addr()?;
        Ok(self.add_with_addresses(socket, Some(peer), address))
    }

    /// An end that has no IP address goes by `name`.
    fn add_with_addresses(&self, socket: Socket, peer: Option<SockAddr>, name: &str) -> Opened {
        let text = |it: Option<SockAddr>| {
            it.and_then(|it| it.as_socket()).map_or(name.into(), |it| it.to_string())
        };
        let addresses = [socket.local_addr().ok(), peer].map(text);
        (self.add(socket), addresses)
    }

    fn new_number(&self) -> Fd {
        self.next.fetch_add(1, Ordering::Relaxed)
    }
}
