//! The enclave's file descriptors: standard streams and TCP.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use samovar_abi::usercall::edp::{FD_STDERR, FD_STDIN, FD_STDOUT, Fd};

use crate::os;

pub(crate) struct Streams {
    open: RwLock<HashMap<Fd, Arc<Stream>>>,
    /// Numbers are never reused, so a late call on a closed one cannot reach another.
    next: AtomicU64,
}

enum Stream {
    Bytes(File),
    Listener(TcpListener),
}

/// A new descriptor, and its local and remote addresses.
pub(crate) type Opened = (Fd, [Option<SocketAddr>; 2]);

impl Streams {
    pub fn new(output_to_stderr: bool) -> io::Result<Self> {
        // Unbuffered copies: the enclave's `std` has its own buffers.
        let copy = |fd: &dyn AsFd| {
            fd.as_fd().try_clone_to_owned().map(|fd| Arc::new(Stream::Bytes(fd.into())))
        };
        let open = HashMap::from([
            (FD_STDIN, copy(&io::stdin())?),
            (FD_STDOUT, if output_to_stderr { copy(&io::stderr())? } else { copy(&io::stdout())? }),
            (FD_STDERR, copy(&io::stderr())?),
        ]);
        Ok(Self { open: RwLock::new(open), next: AtomicU64::new(FD_STDERR + 1) })
    }

    pub fn read(&self, fd: Fd, buffer: &mut [u8]) -> io::Result<usize> {
        self.transfer(fd, libc::POLLIN, buffer.is_empty(), |mut file| file.read(buffer))
    }

    pub fn write(&self, fd: Fd, bytes: &[u8]) -> io::Result<usize> {
        self.transfer(fd, libc::POLLOUT, bytes.is_empty(), |mut file| file.write(bytes)).map_err(
            |error| {
                // The SGX `std` takes a broken pipe on these for success, and would print for ever.
                let hidden = error.kind() == ErrorKind::BrokenPipe && fd <= FD_STDERR;
                if hidden { ErrorKind::ConnectionReset.into() } else { error }
            },
        )
    }

    /// Nothing is buffered here, so it only checks the descriptor.
    pub fn flush(&self, fd: Fd) -> io::Result<()> {
        self.get(fd).map(drop)
    }

    pub fn close(&self, fd: Fd) {
        let _closed_after_unlocking =
            self.open.write().unwrap_or_else(PoisonError::into_inner).remove(&fd);
    }

    pub fn bind(&self, address: &str) -> io::Result<Opened> {
        let listener = TcpListener::bind(address)?;
        let local = listener.local_addr()?;
        Ok((self.add(Stream::Listener(listener)), [Some(local), None]))
    }

    pub fn accept(&self, fd: Fd) -> io::Result<Opened> {
        let Stream::Listener(listener) = &*self.get(fd)? else {
            return Err(ErrorKind::InvalidInput.into());
        };
        let (stream, peer) = listener.accept()?;
        self.add_connection(stream, peer)
    }

    pub fn connect(&self, address: &str) -> io::Result<Opened> {
        let stream = TcpStream::connect(address)?;
        let peer = stream.peer_addr()?;
        self.add_connection(stream, peer)
    }

    /// Blocks, as the ABI requires, even on a standard stream that was inherited non-blocking. An
    /// empty transfer only waits until the stream is ready.
    fn transfer(
        &self,
        fd: Fd,
        ready: i16,
        empty: bool,
        mut attempt: impl FnMut(&File) -> io::Result<usize>,
    ) -> io::Result<usize> {
        let Stream::Bytes(file) = &*self.get(fd)? else {
            return Err(ErrorKind::InvalidInput.into());
        };
        if empty {
            return os::is_ready(file.as_fd(), ready, true).map(|_| 0);
        }
        loop {
            match attempt(file) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    os::is_ready(file.as_fd(), ready, true)?;
                }
                outcome => return outcome,
            }
        }
    }

    fn get(&self, fd: Fd) -> io::Result<Arc<Stream>> {
        let open = self.open.read().unwrap_or_else(PoisonError::into_inner);
        // The ABI has no EBADF; `std` reads this as one.
        open.get(&fd).cloned().ok_or(ErrorKind::BrokenPipe.into())
    }

    fn add_connection(&self, stream: TcpStream, peer: SocketAddr) -> io::Result<Opened> {
        let local = stream.local_addr()?;
        Ok((self.add(Stream::Bytes(OwnedFd::from(stream).into())), [Some(local), Some(peer)]))
    }

    fn add(&self, stream: Stream) -> Fd {
        let fd = self.next.fetch_add(1, Ordering::Relaxed);
        self.open.write().unwrap_or_else(PoisonError::into_inner).insert(fd, Arc::new(stream));
        fd
    }
}
