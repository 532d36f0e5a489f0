//! `std::net`'s TCP types, on a [`Socket`], and the resolution of names.

use super::host::ask;
use super::portable::fields::Reader;
use super::portable::wire::{Op, Request, Setting, violation};
pub use super::socket::Socket;
use crate::io::{self, BorrowedCursor, ErrorKind, IoSlice, IoSliceMut};
use crate::net::{IpAddr, Shutdown, SocketAddr, ToSocketAddrs};
use crate::sync::atomic::Ordering::Relaxed;
use crate::sys::fd::FileDesc;
use crate::sys::pal::abi::usercalls;
use crate::sys::{AsInner, FromInner, IntoInner};
use crate::time::Duration;
use crate::{error, fmt, net, vec};

/// A name that has no IP address. The host may still have a stream of that name.
#[derive(Debug)]
struct Unresolved {
    name: String,
    why: io::Error,
}

impl fmt::Display for Unresolved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot resolve {:?}: {}", self.name, self.why)
    }
}

impl error::Error for Unresolved {}

/// The error for a `name` that is not `host:port`, or whose host is not known.
pub fn unresolved(name: &str, why: io::Error) -> io::Error {
    io::Error::new(why.kind(), Unresolved { name: name.into(), why })
}

pub fn lookup_host(host: &str, port: u16) -> io::Result<vec::IntoIter<SocketAddr>> {
    let resolve = || {
        let answer = ask(Request::new(Op::Resolve, &[port.into()], host.as_bytes()))?;
        let (mut fields, mut addresses) = (Reader(&answer.bytes), Vec::new());
        while !fields.0.is_empty() {
            let address: IpAddr =
                fields.text().and_then(|it| it.parse().ok()).ok_or_else(violation)?;
            addresses.push(SocketAddr::new(address, port));
        }
        Ok(addresses.into_iter())
    };
    resolve().map_err(|why| unresolved(&format!("{host}:{port}"), why))
}

/// Tries each address in turn. A name that has none goes to the host as it is, as the ABI allows.
fn first_that_opens<T>(
    addresses: impl ToSocketAddrs,
    open: impl Fn(&str) -> io::Result<T>,
) -> io::Result<T> {
    match addresses.to_socket_addrs() {
        Ok(addresses) => addresses.fold(Err(io::Error::NO_ADDRESSES), |so_far, it| {
            so_far.or_else(|_| open(&it.to_string()))
        }),
        Err(error) => match error.get_ref().and_then(|it| it.downcast_ref::<Unresolved>()) {
            Some(Unresolved { name, .. }) => open(name).map_err(|refusal| match refusal.kind() {
                ErrorKind::InvalidInput
                | ErrorKind::NotFound
                | ErrorKind::Other
                | ErrorKind::Uncategorized => io::Error::new(
                    error.kind(),
                    format!("{error}; if it names a stream, give `samovar run` --stream NAME=…"),
                ),
                _ => refusal,
            }),
            None => Err(error),
        },
    }
}

#[derive(Clone)]
pub struct TcpStream(Socket);

#[derive(Clone)]
pub struct TcpListener(Socket);

/// Defines a getter and a setter for each of these settings.
macro_rules! settings {
    ($($get:ident, $set:ident: $kind:ident $setting:ident;)*) => { $(settings!(@$kind $get $set Setting::$setting);)* };
    (@time $get:ident $set:ident $setting:expr) => {
        pub fn $get(&self) -> io::Result<Option<Duration>> { self.0.time($setting) }
        pub fn $set(&self, time: Option<Duration>) -> io::Result<()> { self.0.set_time($setting, time) }
    };
    (@flag $get:ident $set:ident $setting:expr) => {
        pub fn $get(&self) -> io::Result<bool> { self.0.get($setting).map(|it| it != 0) }
        pub fn $set(&self, flag: bool) -> io::Result<()> { self.0.set($setting, flag.into()) }
    };
    (@number $get:ident $set:ident $setting:expr) => {
        pub fn $get(&self) -> io::Result<u32> { self.0.get($setting)?.try_into().map_err(|_| violation()) }
        pub fn $set(&self, number: u32) -> io::Result<()> { self.0.set($setting, number.into()) }
    };
}

macro_rules! what_both_have {
    ($($type:ident),*) => {$(
        impl $type {
            settings! { ttl, set_ttl: number Ttl; }

            pub fn set_nonblocking(&self, flag: bool) -> io::Result<()> { self.0.set(Setting::NonBlocking, flag.into()) }
            pub fn socket_addr(&self) -> io::Result<SocketAddr> { self.0.address(false) }
            pub fn take_error(&self) -> io::Result<Option<io::Error>> { self.0.take_error() }
            pub fn duplicate(&self) -> io::Result<Self> { Ok(self.clone()) }
        }

        impl fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result { f.debug_tuple(stringify!($type)).field(&self.0).finish() }
        }

        impl AsInner<Socket> for $type {
            fn as_inner(&self) -> &Socket { &self.0 }
        }

        #[stable(feature = "samovar", since = "1.0.0")]
        impl AsRef<Socket> for net::$type {
            fn as_ref(&self) -> &Socket { &self.as_inner().0 }
        }

        #[stable(feature = "samovar", since = "1.0.0")]
        impl From<Socket> for net::$type {
            fn from(socket: Socket) -> Self { Self::from_inner($type(socket)) }
        }
    )*};
}

what_both_have!(TcpStream, TcpListener);

impl TcpStream {
    settings! {
        read_timeout, set_read_timeout: time ReadTimeout;
        write_timeout, set_write_timeout: time WriteTimeout;
        linger, set_linger: time Linger;
        nodelay, set_nodelay: flag NoDelay;
    }

    pub fn connect(addresses: impl ToSocketAddrs) -> io::Result<Self> {
        let (fd, local, peer) = first_that_opens(addresses, usercalls::connect_stream)?;
        Ok(Self(Socket::from_parts(FileDesc::new(fd), [Some(local), Some(peer)])))
    }

    pub fn connect_timeout(address: &SocketAddr, timeout: Duration) -> io::Result<Self> {
        if timeout.is_zero() {
            return Err(io::Error::ZERO_TIMEOUT);
        }
        let socket = Socket::new(address.is_ipv6())?;
        socket.connect(*address, Some(timeout)).map(|()| Self(socket))
    }

    pub fn peer_addr(&self) -> io::Result<SocketAddr> {
        self.0.address(true)
    }

    pub fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.0.shutdown(how)
    }

    pub fn peek(&self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.peek(buffer)
    }

    pub fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(&mut [IoSliceMut::new(buffer)])
    }

    pub fn read_buf(&self, cursor: BorrowedCursor<'_>) -> io::Result<()> {
        io::default_read_buf(|buffer| self.read(buffer), cursor)
    }

    pub fn read_vectored(&self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        self.0.read(buffers)
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(&[IoSlice::new(bytes)])
    }

    pub fn write_vectored(&self, buffers: &[IoSlice<'_>]) -> io::Result<usize> {
        self.0.write(buffers)
    }

    pub fn is_read_vectored(&self) -> bool {
        true
    }

    pub fn is_write_vectored(&self) -> bool {
        true
    }
}

impl TcpListener {
    settings! { only_v6, set_only_v6: flag OnlyV6; }

    pub fn bind(addresses: impl ToSocketAddrs) -> io::Result<Self> {
        let (fd, local) = first_that_opens(addresses, usercalls::bind_stream)?;
        Ok(Self::from_inner(Socket::from_parts(FileDesc::new(fd), [Some(local), None])))
    }

    /// The peer of a named stream has no IP address, and is given the unspecified one.
    pub fn accept(&self) -> io::Result<(TcpStream, SocketAddr)> {
        let socket = self.0.accept()?;
        let peer = socket.address(true).unwrap_or(([0; 4], 0).into());
        Ok((TcpStream(socket), peer))
    }
}

// `std::os::fortanix_sgx::io` converts by these.

impl FromInner<(Socket, Option<String>)> for TcpStream {
    fn from_inner((socket, peer): (Socket, Option<String>)) -> Self {
        drop(peer.map(|it| socket.0.addresses[1].set(it)));
        Self(socket)
    }
}

impl IntoInner<(Socket, Option<String>)> for TcpStream {
    fn into_inner(self) -> (Socket, Option<String>) {
        (self.0, None)
    }
}

impl FromInner<Socket> for TcpListener {
    fn from_inner(socket: Socket) -> Self {
        socket.0.is_listener.store(true, Relaxed);
        Self(socket)
    }
}

impl IntoInner<Socket> for TcpListener {
    fn into_inner(self) -> Socket {
        self.0
    }
}
