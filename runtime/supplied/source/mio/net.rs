//! mio's sockets, as `std`'s own with a selector to watch them. All that they do not define is `std`'s.

use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::net::{self, SocketAddr};
use std::os::fortanix_sgx::samovar::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, IntoRawFd, RawFd};
use std::os::fortanix_sgx::samovar::{Event, Setting, Socket};

use crate::event::Source;
use crate::{Interest, Registry, Token};

const BACKLOG: u32 = 1024;

macro_rules! sockets {
    ($($name:ident),*) => {$(
        /// A non-blocking socket, and its token while it is registered.
        #[derive(Debug)]
        pub struct $name(net::$name, Option<Token>);

        impl $name {
            /// The socket must have been made non-blocking.
            pub fn from_std(socket: net::$name) -> Self { Self(socket, None) }

            /// Runs `attempt`, which may use the socket in any way.
            pub fn try_io<T>(&self, attempt: impl FnOnce() -> io::Result<T>) -> io::Result<T> { attempt() }
        }

        impl std::ops::Deref for $name {
            type Target = net::$name;
            fn deref(&self) -> &net::$name { &self.0 }
        }

        impl From<$name> for net::$name {
            fn from(socket: $name) -> Self { socket.0 }
        }

        impl Source for $name {
            fn register(&mut self, registry: &Registry, token: Token, interest: Interest) -> io::Result<()> {
                if self.1.is_some() {
                    return Err(io::ErrorKind::AlreadyExists.into());
                }
                self.1 = Some(token);
                let (is_readable, is_writable) = (interest.is_readable(), interest.is_writable());
                let wanted = Event { token: token.into(), is_readable, is_writable, is_read_closed: is_readable };
                registry.selector().0.watch(self.0.as_ref(), wanted);
                Ok(())
            }

            fn reregister(&mut self, registry: &Registry, token: Token, interest: Interest) -> io::Result<()> {
                self.deregister(registry).and_then(|()| self.register(registry, token, interest))
            }

            fn deregister(&mut self, registry: &Registry) -> io::Result<()> {
                let token = self.1.take().ok_or(io::ErrorKind::NotFound)?;
                registry.selector().0.unwatch(self.0.as_ref(), token.into());
                Ok(())
            }
        }

        impl AsRawFd for $name {
            fn as_raw_fd(&self) -> RawFd { self.0.as_raw_fd() }
        }

        impl AsFd for $name {
            fn as_fd(&self) -> BorrowedFd<'_> { self.0.as_fd() }
        }

        impl IntoRawFd for $name {
            fn into_raw_fd(self) -> RawFd { self.0.into_raw_fd() }
        }

        impl FromRawFd for $name {
            // SAFETY: the caller's promise.
            unsafe fn from_raw_fd(fd: RawFd) -> Self { Self::from_std(unsafe { FromRawFd::from_raw_fd(fd) }) }
        }
    )*};
}

sockets!(TcpListener, TcpStream, UdpSocket);

fn non_blocking(address: SocketAddr) -> io::Result<Socket> {
    let socket = Socket::new(address.is_ipv6())?;
    socket.set(Setting::NonBlocking, 1).map(|()| socket)
}

impl TcpListener {
    /// Listens, even if the address was in use a moment ago.
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let socket = non_blocking(address)?;
        socket.set(Setting::ReuseAddress, 1)?;
        socket.bind(address)?;
        socket.listen(BACKLOG).map(|()| Self::from_std(socket.into()))
    }

    /// Takes the next connection, if there is one.
    pub fn accept(&self) -> io::Result<(TcpStream, SocketAddr)> {
        let (stream, peer) = self.0.accept()?;
        stream.set_nonblocking(true).map(|()| (TcpStream::from_std(stream), peer))
    }
}

impl TcpStream {
    /// Starts to connect. The socket becomes writable when that has succeeded or failed.
    pub fn connect(address: SocketAddr) -> io::Result<Self> {
        let socket = non_blocking(address)?;
        socket.connect(address, None).map(|()| Self::from_std(socket.into()))
    }
}

impl UdpSocket {
    /// Fails, as an enclave has no UDP.
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        net::UdpSocket::bind(address).map(Self::from_std)
    }
}

macro_rules! streams {
    ($($type:ty),*) => {$(
        impl Read for $type {
            fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> { (&self.0).read(buffer) }
            fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> { (&self.0).read_vectored(buffers) }
        }

        impl Write for $type {
            fn write(&mut self, bytes: &[u8]) -> io::Result<usize> { (&self.0).write(bytes) }
            fn write_vectored(&mut self, buffers: &[IoSlice<'_>]) -> io::Result<usize> { (&self.0).write_vectored(buffers) }
            fn flush(&mut self) -> io::Result<()> { (&self.0).flush() }
        }
    )*};
}

streams!(TcpStream, &TcpStream);
