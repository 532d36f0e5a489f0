//! The part of socket2's interface that servers and clients use for TCP, on Samovar's `std`.

use std::convert::TryFrom;
use std::io::{self, ErrorKind};
use std::marker::PhantomData;
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::fortanix_sgx::samovar::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, IntoRawFd, RawFd};
use std::os::fortanix_sgx::samovar::{self, Setting};
use std::time::Duration;

/// Defines types whose values are Linux's numbers.
macro_rules! constants {
    ($($name:ident { $($constant:ident = $number:literal),* })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name(i32);

        impl $name {
            $(pub const $constant: Self = Self($number);)*
        }
    )*};
}

constants! {
    Domain { IPV4 = 2, IPV6 = 10 }
    Type { STREAM = 1, DGRAM = 2 }
    Protocol { TCP = 6, UDP = 17 }
}

impl Domain {
    pub const fn for_address(address: SocketAddr) -> Self {
        if address.is_ipv6() { Self::IPV6 } else { Self::IPV4 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SockAddr(SocketAddr);

impl<T: Into<SocketAddr> + IsAddress> From<T> for SockAddr {
    fn from(address: T) -> Self {
        Self(address.into())
    }
}

#[doc(hidden)]
pub trait IsAddress {}
impl IsAddress for SocketAddr {}
impl IsAddress for std::net::SocketAddrV4 {}
impl IsAddress for std::net::SocketAddrV6 {}

impl SockAddr {
    pub fn as_socket(&self) -> Option<SocketAddr> {
        Some(self.0)
    }
}

#[derive(Clone, Debug, Default)]
pub struct TcpKeepalive {
    time: Option<Duration>,
    interval: Option<Duration>,
    retries: Option<u32>,
}

impl TcpKeepalive {
    pub const fn new() -> Self {
        Self { time: None, interval: None, retries: None }
    }

    pub const fn with_time(self, time: Duration) -> Self {
        Self { time: Some(time), ..self }
    }

    pub const fn with_interval(self, interval: Duration) -> Self {
        Self { interval: Some(interval), ..self }
    }

    pub const fn with_retries(self, retries: u32) -> Self {
        Self { retries: Some(retries), ..self }
    }
}

#[derive(Debug)]
pub struct Socket(samovar::Socket);

/// Defines a getter and a setter for each of these settings.
macro_rules! settings {
    ($($get:ident, $set:ident: $kind:tt $setting:ident;)*) => { $(settings!(@$kind $get $set Setting::$setting);)* };
    (@time $get:ident $set:ident $setting:expr) => {
        pub fn $get(&self) -> io::Result<Option<Duration>> { self.0.time($setting) }
        pub fn $set(&self, time: Option<Duration>) -> io::Result<()> { self.0.set_time($setting, time) }
    };
    (@bool $get:ident $set:ident $setting:expr) => {
        pub fn $get(&self) -> io::Result<bool> { self.0.get($setting).map(|it| it != 0) }
        pub fn $set(&self, flag: bool) -> io::Result<()> { self.0.set($setting, flag.into()) }
    };
    (@$number:ident $get:ident $set:ident $setting:expr) => {
        pub fn $get(&self) -> io::Result<$number> { <$number>::try_from(self.0.get($setting)?).map_err(|_| ErrorKind::InvalidData.into()) }
        pub fn $set(&self, number: $number) -> io::Result<()> { self.0.set($setting, number as u64) }
    };
}

impl Socket {
    settings! {
        nonblocking, set_nonblocking: bool NonBlocking;
        read_timeout, set_read_timeout: time ReadTimeout;
        write_timeout, set_write_timeout: time WriteTimeout;
        linger, set_linger: time Linger;
        nodelay, set_nodelay: bool NoDelay;
        tcp_nodelay, set_tcp_nodelay: bool NoDelay;
        only_v6, set_only_v6: bool OnlyV6;
        reuse_address, set_reuse_address: bool ReuseAddress;
        reuse_port, set_reuse_port: bool ReusePort;
        keepalive, set_keepalive: bool KeepAlive;
        ttl, set_ttl: u32 Ttl;
        ttl_v4, set_ttl_v4: u32 Ttl;
        tos, set_tos: u32 TypeOfService;
        tos_v4, set_tos_v4: u32 TypeOfService;
        send_buffer_size, set_send_buffer_size: usize SendBuffer;
        recv_buffer_size, set_recv_buffer_size: usize ReceiveBuffer;
    }

    pub fn new(domain: Domain, kind: Type, protocol: Option<Protocol>) -> io::Result<Self> {
        if kind != Type::STREAM || protocol == Some(Protocol::UDP) {
            return Err(io::Error::new(ErrorKind::Unsupported, "an enclave has only TCP"));
        }
        samovar::Socket::new(domain == Domain::IPV6).map(Self)
    }

    pub fn set_tcp_keepalive(&self, times: &TcpKeepalive) -> io::Result<()> {
        self.set_keepalive(true)?;
        for (setting, time) in
            [(Setting::KeepAliveTime, times.time), (Setting::KeepAliveInterval, times.interval)]
        {
            time.map_or(Ok(()), |_| self.0.set_time(setting, time))?;
        }
        times.retries.map_or(Ok(()), |it| self.0.set(Setting::KeepAliveRetries, it.into()))
    }

    pub fn bind(&self, address: &SockAddr) -> io::Result<()> {
        self.0.bind(address.0)
    }

    pub fn listen(&self, backlog: i32) -> io::Result<()> {
        self.0.listen(u32::try_from(backlog).unwrap_or(u32::MAX))
    }

    /// A non-blocking socket succeeds as soon as it has begun to connect.
    pub fn connect(&self, address: &SockAddr) -> io::Result<()> {
        self.0.connect(address.0, None)
    }

    pub fn connect_timeout(&self, address: &SockAddr, timeout: Duration) -> io::Result<()> {
        self.0.connect(address.0, Some(timeout.max(Duration::from_nanos(1))))
    }

    pub fn accept(&self) -> io::Result<(Self, SockAddr)> {
        let socket = Self(self.0.accept()?);
        socket.peer_addr().map(|peer| (socket, peer))
    }

    pub fn local_addr(&self) -> io::Result<SockAddr> {
        self.0.address(false).map(SockAddr)
    }

    pub fn peer_addr(&self) -> io::Result<SockAddr> {
        self.0.address(true).map(SockAddr)
    }

    /// tokio asks this of UDP sockets.
    pub fn peek_sender(&self) -> io::Result<SockAddr> {
        self.peer_addr()
    }

    pub fn take_error(&self) -> io::Result<Option<io::Error>> {
        self.0.take_error()
    }

    pub fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.0.shutdown(how)
    }

    pub fn try_clone(&self) -> io::Result<Self> {
        Ok(Self(self.0.clone()))
    }
}

macro_rules! conversions {
    ($($type:ty),*) => {$(
        impl From<Socket> for $type {
            fn from(socket: Socket) -> Self { socket.0.into() }
        }

        impl From<$type> for Socket {
            fn from(socket: $type) -> Self { Self(socket.as_fd().socket()) }
        }
    )*};
}

conversions!(TcpStream, TcpListener, std::net::UdpSocket);

impl AsRawFd for Socket {
    fn as_raw_fd(&self) -> RawFd {
        self.0.as_raw_fd()
    }
}

impl AsFd for Socket {
    fn as_fd(&self) -> BorrowedFd<'_> {
        // SAFETY: the socket lasts as long as the borrow.
        unsafe { BorrowedFd::borrow_raw(self.as_raw_fd()) }
    }
}

impl IntoRawFd for Socket {
    fn into_raw_fd(self) -> RawFd {
        self.0.into_raw_fd()
    }
}

impl FromRawFd for Socket {
    unsafe fn from_raw_fd(fd: RawFd) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { FromRawFd::from_raw_fd(fd) })
    }
}

/// Another type's socket, for its options.
#[derive(Debug)]
pub struct SockRef<'a>(Socket, PhantomData<&'a ()>);

impl<'a, T: AsFd> From<&'a T> for SockRef<'a> {
    fn from(socket: &'a T) -> Self {
        Self(Socket(socket.as_fd().socket()), PhantomData)
    }
}

impl std::ops::Deref for SockRef<'_> {
    type Target = Socket;

    fn deref(&self) -> &Socket {
        &self.0
    }
}
