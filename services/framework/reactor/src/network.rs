//! Accepting and making connections, which may block, and so have threads of their own.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use samovar_abi::batch::{Connection, Kind, Level};
use socket2::{Domain, Socket, Type};

use crate::door::Pass;
use crate::shared::{Message, Shared, lock, spawn};

/// One of a limited number of places, given back when dropped.
pub(crate) struct Seat(Arc<AtomicUsize>);

impl Seat {
    pub fn take(taken: &Arc<AtomicUsize>, most: usize) -> Option<Self> {
        let seat = Self(Arc::clone(taken));
        (taken.fetch_add(1, Ordering::Relaxed) < most).then_some(seat)
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

/// What an accepted connection holds: its place, and its count in the metrics.
pub(crate) type Admission = (Pass, Seat);

/// For each kind, its address and the threads that share its connections.
#[derive(Default)]
pub(crate) struct Listeners(Mutex<BTreeMap<Kind, (SocketAddr, Vec<usize>)>>);

impl Listeners {
    /// The address of the lowest kind.
    pub fn first_address(&self) -> Option<SocketAddr> {
        lock(&self.0).values().next().map(|it| it.0)
    }
}

pub(crate) fn warn_of_few_descriptors(shared: &Shared) {
    let most = shared.descriptors.connections;
    if most < shared.settings.max_connections {
        let message = "too few descriptors for --max-connections; raise `ulimit -Hn`";
        shared.log(Level::Warning, message, &[("connections", &most.to_string())]);
    }
}

pub(crate) fn cannot_listen(address: impl Display, cause: &io::Error) -> io::Error {
    io::Error::other(format!(
        "cannot listen on {address} ({cause}); choose another port or address"
    ))
}

/// Returns the port.
pub(crate) fn listen(
    shared: &Arc<Shared>,
    thread: usize,
    kind: Kind,
    address: &str,
) -> io::Result<u16> {
    let mut listeners = lock(&shared.listeners.0);
    if let Some((bound, threads)) = listeners.get_mut(&kind) {
        threads.push(thread);
        return Ok(bound.port());
    }
    let listener = bind(address).map_err(|cause| cannot_listen(address, &cause))?;
    let bound = listener.local_addr()?;
    listeners.insert(kind, (bound, vec![thread]));
    shared.door.expect(kind);
    let (shared, mut turn) = (Arc::clone(shared), 0);
    spawn("accept", move || {
        accept_each(&listener, &shared, |stream| {
            let pass = stream.peer_addr().ok().and_then(|it| shared.door.admit(kind, it.ip()));
            let seat = pass
                .and_then(|it| Some((it, Seat::take(&shared.metrics.connections, usize::MAX)?)));
            let Some(seat) = seat.filter(|_| !shared.is_stopping()) else {
                return shared.metrics.turned_away.add(1);
            };
            let listeners = lock(&shared.listeners.0);
            let threads = &listeners[&kind].1;
            turn = (turn + 1) % threads.len();
            shared.metrics.accepted.add(1);
            shared.inboxes[threads[turn]].post(Message::Accepted(kind, stream, seat));
        });
    })?;
    Ok(bound.port())
}

/// As `std`'s, with the longest backlog that the kernel allows.
fn bind(address: &str) -> io::Result<TcpListener> {
    first_of(address, |address| {
        let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
        socket.set_reuse_address(true)?;
        socket.bind(&address.into())?;
        socket.listen(i32::MAX)?;
        Ok(socket.into())
    })
}

pub(crate) fn accept_each(
    listener: &TcpListener,
    shared: &Shared,
    mut each: impl FnMut(TcpStream),
) {
    let mut failing = false;
    for stream in listener.incoming() {
        match stream {
            Ok(stream) => {
                failing = false;
                each(stream);
            }
            Err(cause) if cause.kind() == ErrorKind::ConnectionAborted => {}
            // Out of descriptors or memory. The caller waits in the backlog.
            Err(cause) => {
                if !std::mem::replace(&mut failing, true) {
                    shared.log(Level::Warning, "cannot accept", &[("cause", &cause.to_string())]);
                }
                std::thread::sleep(Duration::from_millis(50));
            }
        }
    }
}

pub(crate) fn connect(shared: &Arc<Shared>, thread: usize, connection: Connection, address: &str) {
    let (own, address) = (Arc::clone(shared), address.to_owned());
    let spawned = spawn("connect", move || {
        let patience = own.settings.handshake_timeout;
        let made = first_of(&address, |it| TcpStream::connect_timeout(&it, patience));
        if let Err(cause) = &made {
            let fields = [("address", &*address), ("cause", &cause.to_string())];
            own.log(Level::Debug, "cannot connect", &fields);
        }
        own.inboxes[thread].post(Message::Connected(connection, made));
    });
    if let Err(cause) = spawned {
        shared.inboxes[thread].post(Message::Connected(connection, Err(cause)));
    }
}

fn first_of<T>(address: &str, attempt: impl Fn(SocketAddr) -> io::Result<T>) -> io::Result<T> {
    let none = Err(io::Error::other("the name has no address"));
    address.to_socket_addrs()?.fold(none, |made, it| made.or_else(|_| attempt(it)))
}
