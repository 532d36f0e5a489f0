//! A TCP socket of the host's.
//!
//! It is read and written by Fortanix's blocking usercalls until it is first given to a
//! [`Selector`](super::Selector). From then on its data goes through the reactor's queues.

use super::fd::{AsRawFd, FromRawFd, IntoRawFd, RawFd};
use super::host::{ask, ask_number};
use super::portable::wire::{CHUNK, Op, Request, Setting, violation};
use super::reactor::Attached;
use crate::io::{self, ErrorKind, IoSlice, IoSliceMut};
use crate::net::{Shutdown, SocketAddr};
use crate::sync::atomic::Ordering::Relaxed;
use crate::sync::atomic::{AtomicBool, AtomicU64};
use crate::sync::{Arc, OnceLock};
use crate::sys::fd::FileDesc;
use crate::sys::pal::abi::usercalls;
use crate::sys::{AsInner, FromInner, TryIntoInner};
use crate::time::Duration;

/// Clones are the same socket.
#[derive(Clone)]
pub struct Socket(pub(super) Arc<Shared>);

pub(super) struct Shared {
    /// It is dropped before the descriptor is closed.
    pub attached: OnceLock<Box<dyn Attached>>,
    pub fd: FileDesc,
    /// The local address and the peer's, if the host gave them as it made the socket.
    pub addresses: [OnceLock<String>; 2],
    pub is_listener: AtomicBool,
    pub is_connecting: AtomicBool,
    /// The first three [`Setting`]s, which the reactor must know.
    patience: [AtomicU64; 3],
}

impl Socket {
    pub(super) fn from_parts(fd: FileDesc, addresses: [Option<String>; 2]) -> Self {
        Self(Arc::new(Shared {
            attached: OnceLock::new(),
            fd,
            addresses: addresses.map(|it| it.map_or_else(OnceLock::new, OnceLock::from)),
            is_listener: AtomicBool::new(false),
            is_connecting: AtomicBool::new(false),
            patience: Default::default(),
        }))
    }

    /// A socket that is neither bound nor connected.
    pub fn new(is_v6: bool) -> io::Result<Self> {
        needs_samovar!("socket options");
        Ok(Self::from_parts(FileDesc::new(ask_number(Op::Socket, &[is_v6.into()])?), [None, None]))
    }

    pub fn bind(&self, address: SocketAddr) -> io::Result<()> {
        ask(Request::new(Op::Bind, &[self.0.fd.raw()], address.to_string().as_bytes())).map(drop)
    }

    pub fn listen(&self, backlog: u32) -> io::Result<()> {
        self.0.is_listener.store(true, Relaxed);
        self.control(Op::Listen, backlog.into(), 0).map(drop)
    }

    /// A non-blocking socket returns at once, and becomes writable when it has connected or failed.
    pub fn connect(&self, address: SocketAddr, timeout: Option<Duration>) -> io::Result<()> {
        let numbers = [self.0.fd.raw(), nanoseconds(timeout)];
        let answer = ask(Request::new(Op::Connect, &numbers, address.to_string().as_bytes()))?;
        self.0.is_connecting.store(answer.value == 1, Relaxed);
        Ok(())
    }

    pub fn accept(&self) -> io::Result<Self> {
        let accepted = usercalls::accept_stream(self.0.fd.raw());
        if let Some(attached) = self.0.attached.get().filter(|_| accepted.is_err()) {
            attached.watch_listener();
        }
        let (fd, local, peer) = accepted?;
        Ok(Self::from_parts(FileDesc::new(fd), [Some(local), Some(peer)]))
    }

    pub fn address(&self, of_peer: bool) -> io::Result<SocketAddr> {
        let asked;
        let text = match self.0.addresses[usize::from(of_peer)].get() {
            Some(known) => known.as_bytes(),
            None => {
                asked = ask(Request::new(Op::Address, &[self.0.fd.raw(), of_peer.into()], &[]))?;
                &asked.bytes
            }
        };
        str::from_utf8(text)
            .ok()
            .and_then(|it| it.parse().ok())
            .ok_or(ErrorKind::AddrNotAvailable.into())
    }

    pub fn set(&self, setting: Setting, value: u64) -> io::Result<()> {
        self.control(Op::Set, setting as u64, value)?;
        self.0.patience.get(setting as usize).inspect(|it| it.store(value, Relaxed));
        Ok(())
    }

    pub fn get(&self, setting: Setting) -> io::Result<u64> {
        match self.0.patience.get(setting as usize) {
            Some(known) => Ok(known.load(Relaxed)),
            None => self.control(Op::Get, setting as u64, 0),
        }
    }

    pub fn set_time(&self, setting: Setting, time: Option<Duration>) -> io::Result<()> {
        match (setting, time) {
            (Setting::Linger, Some(time)) => {
                self.set(setting, nanoseconds(Some(time)).saturating_add(1))
            }
            (_, Some(Duration::ZERO)) => Err(io::Error::ZERO_TIMEOUT),
            _ => self.set(setting, nanoseconds(time)),
        }
    }

    pub fn time(&self, setting: Setting) -> io::Result<Option<Duration>> {
        let value = Some(self.get(setting)?).filter(|it| *it > 0);
        Ok(value.map(|it| Duration::from_nanos(it - u64::from(setting == Setting::Linger))))
    }

    pub fn take_error(&self) -> io::Result<Option<io::Error>> {
        needs_samovar!("socket options");
        super::host::check_runner()?;
        Ok(self.control(Op::TakeError, 0, 0).err())
    }

    pub fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        let how = match how {
            Shutdown::Read => 1,
            Shutdown::Write => 2,
            Shutdown::Both => 3,
        };
        self.control(Op::Shutdown, how, 0).map(drop)
    }

    pub fn read(&self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        match self.0.attached.get() {
            Some(it) => io::default_read_vectored(
                |buffer| it.read(buffer, false, self.patience(Setting::ReadTimeout)),
                buffers,
            ),
            None => self.0.fd.read_vectored(buffers),
        }
    }

    pub fn peek(&self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(attached) = self.0.attached.get() {
            return attached.read(buffer, true, self.patience(Setting::ReadTimeout));
        }
        needs_samovar!("socket options");
        let bytes =
            ask(Request::new(Op::Peek, &[self.0.fd.raw(), buffer.len().min(CHUNK) as u64], &[]))?
                .bytes;
        buffer.get_mut(..bytes.len()).ok_or_else(violation)?.copy_from_slice(&bytes);
        Ok(bytes.len())
    }

    pub fn write(&self, buffers: &[IoSlice<'_>]) -> io::Result<usize> {
        match self.0.attached.get() {
            Some(attached) => attached.write(buffers, self.patience(Setting::WriteTimeout)),
            None => {
                let written = self.0.fd.write_vectored(buffers)?;
                let offered = buffers.iter().fold(0usize, |sum, it| sum.saturating_add(it.len()));
                if written <= offered { Ok(written) } else { Err(violation()) }
            }
        }
    }

    /// How long a call may block, where `None` is for ever.
    fn patience(&self, timeout: Setting) -> Option<Duration> {
        let [is_non_blocking, nanoseconds] =
            [Setting::NonBlocking, timeout].map(|it| self.0.patience[it as usize].load(Relaxed));
        if is_non_blocking != 0 {
            Some(Duration::ZERO)
        } else {
            (nanoseconds > 0).then(|| Duration::from_nanos(nanoseconds))
        }
    }

    fn control(&self, op: Op, first: u64, second: u64) -> io::Result<u64> {
        needs_samovar!("socket options");
        ask_number(op, &[self.0.fd.raw(), first, second])
    }
}

fn nanoseconds(time: Option<Duration>) -> u64 {
    time.map_or(0, |it| it.as_nanos().try_into().unwrap_or(u64::MAX))
}

impl crate::fmt::Debug for Socket {
    fn fmt(&self, f: &mut crate::fmt::Formatter<'_>) -> crate::fmt::Result {
        let [local, peer] = self.0.addresses.each_ref().map(OnceLock::get);
        f.debug_struct("Socket")
            .field("local", &local)
            .field("peer", &peer)
            .field("fd", &self.0.fd.raw())
            .finish()
    }
}

impl AsRawFd for Socket {
    fn as_raw_fd(&self) -> RawFd {
        Arc::as_ptr(&self.0) as RawFd
    }
}

impl IntoRawFd for Socket {
    fn into_raw_fd(self) -> RawFd {
        Arc::into_raw(self.0) as RawFd
    }
}

impl FromRawFd for Socket {
    unsafe fn from_raw_fd(fd: RawFd) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { Arc::from_raw(fd as *const Shared) })
    }
}

// `std::os::fortanix_sgx::io` converts sockets to and from the host's descriptors by these.

impl AsInner<FileDesc> for Socket {
    fn as_inner(&self) -> &FileDesc {
        &self.0.fd
    }
}

impl FromInner<(FileDesc, Option<String>)> for Socket {
    fn from_inner((fd, local): (FileDesc, Option<String>)) -> Self {
        Self::from_parts(fd, [local, None])
    }
}

impl TryIntoInner<FileDesc> for Socket {
    fn try_into_inner(self) -> Result<FileDesc, Self> {
        // The reactor may hold data of an attached one, which its descriptor alone would lose.
        if self.0.attached.get().is_some() {
            return Err(self);
        }
        Arc::try_unwrap(self.0).map(|it| it.fd).map_err(Self)
    }
}
