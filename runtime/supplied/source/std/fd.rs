//! What `std::os::fd` is on Linux, as far as tokio needs it to pass sockets between types. A raw
//! descriptor here is the address of a [`Socket`]'s shared part.

use super::Socket;
use crate::marker::PhantomData;
use crate::net::{TcpListener, TcpStream, UdpSocket};

pub type RawFd = usize;

#[derive(Clone, Copy, Debug)]
pub struct BorrowedFd<'a>(RawFd, PhantomData<&'a Socket>);

pub trait AsRawFd {
    fn as_raw_fd(&self) -> RawFd;
}

pub trait IntoRawFd {
    fn into_raw_fd(self) -> RawFd;
}

pub trait FromRawFd {
    /// # Safety
    /// `fd` must come from [`IntoRawFd`], and must not be used again.
    unsafe fn from_raw_fd(fd: RawFd) -> Self;
}

pub trait AsFd {
    fn as_fd(&self) -> BorrowedFd<'_>;
}

impl<T: AsFd + ?Sized> AsFd for &T {
    fn as_fd(&self) -> BorrowedFd<'_> {
        T::as_fd(self)
    }
}

impl BorrowedFd<'_> {
    /// # Safety
    /// The socket must last as long as the borrow.
    pub unsafe fn borrow_raw(fd: RawFd) -> Self {
        Self(fd, PhantomData)
    }

    /// Another handle to the same socket.
    pub fn socket(self) -> Socket {
        // SAFETY: the socket is alive, and this handle to it is never dropped.
        Socket::clone(&crate::mem::ManuallyDrop::new(unsafe { Socket::from_raw_fd(self.0) }))
    }
}

macro_rules! by_its_socket {
    ($($type:ty),*) => {$(
        impl AsRawFd for $type {
            fn as_raw_fd(&self) -> RawFd {
                AsRef::<Socket>::as_ref(self).as_raw_fd()
            }
        }

        impl IntoRawFd for $type {
            fn into_raw_fd(self) -> RawFd {
                AsRef::<Socket>::as_ref(&self).clone().into_raw_fd()
            }
        }

        impl FromRawFd for $type {
            unsafe fn from_raw_fd(fd: RawFd) -> Self {
                // SAFETY: the caller's promise.
                unsafe { Socket::from_raw_fd(fd) }.into()
            }
        }

        impl AsFd for $type {
            fn as_fd(&self) -> BorrowedFd<'_> {
                BorrowedFd(self.as_raw_fd(), PhantomData)
            }
        }
    )*};
}

by_its_socket!(TcpStream, TcpListener, UdpSocket);

// No UDP socket can be made in an enclave.
#[stable(feature = "samovar", since = "1.0.0")]
impl AsRef<Socket> for UdpSocket {
    fn as_ref(&self) -> &Socket {
        unreachable!("an enclave has no UDP")
    }
}

#[stable(feature = "samovar", since = "1.0.0")]
impl From<Socket> for UdpSocket {
    fn from(_: Socket) -> Self {
        panic!("an enclave has no UDP")
    }
}
