//! Readiness for many sockets at once, on the ABI's asynchronous usercalls. Samovar's `mio` is a thin
//! layer over this. Events are edge-triggered, and may be spurious.

mod queues;
mod state;

use super::host::{Buffer, check_runner, lock};
use super::portable::wire::BUFFER;
use super::{Socket, clock};
use crate::io::{self, ErrorKind, IoSlice};
use crate::ptr::NonNull;
use crate::sync::atomic::Ordering::Relaxed;
use crate::sync::{Arc, Mutex, OnceLock};
use crate::sys::pal::abi::thread;
use crate::sys::pal::abi::usercalls::raw;
use crate::time::{Duration, Instant};
use queues::Queues;
use state::{Channel, Id, Incoming, State};

static STATE: OnceLock<Mutex<State>> = OnceLock::new();

/// What a socket is ready for, or what a selector wants to know of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Event {
    pub token: usize,
    pub is_readable: bool,
    pub is_writable: bool,
    pub is_read_closed: bool,
}

/// Does `work` under the lock, and then wakes the threads that it has found news for.
fn with_state<T>(work: impl FnOnce(&mut State) -> T) -> T {
    let mut state = lock(STATE.get().expect("a selector has been made"));
    let (outcome, to_wake) = (work(&mut state), crate::mem::take(&mut state.to_wake));
    drop(state);
    for tcs in to_wake {
        // SAFETY: the host gets only the address of a TCS, which it knows.
        unsafe { raw::send(raw::EV_RETURNQ_NOT_EMPTY, NonNull::new(tcs as *mut _)) };
    }
    outcome
}

/// Repeats `attempt` until it gives something or `patience` runs out, and waits in the host
/// meanwhile for news of `id`. It leaves the enclave at least once before it gives up.
fn wait_for<T>(
    id: Id,
    patience: Option<Duration>,
    mut attempt: impl FnMut(&mut State) -> Option<T>,
) -> Option<T> {
    let own = thread::current().addr().get();
    let deadline =
        patience.filter(|it| !it.is_zero()).and_then(|it| Instant::now().checked_add(it));
    let mut left = Some(patience.filter(|it| it.is_zero() || deadline.is_some()));
    loop {
        let outcome = with_state(|state| {
            state.sleepers.retain(|it| it.0 != own);
            state.reap();
            let outcome = attempt(state);
            if outcome.is_none() && left.is_some_and(|it| it != Some(Duration::ZERO)) {
                state.sleepers.push((own, id));
            }
            outcome
        });
        let (None, Some(timeout)) = (&outcome, left) else { return outcome };
        leave(timeout);
        left = match deadline {
            Some(deadline) => {
                deadline.checked_duration_since(Instant::now()).filter(|it| !it.is_zero()).map(Some)
            }
            None => left.filter(Option::is_none),
        };
    }
}

/// Has the host take the queued calls, and waits until it has answered any.
fn leave(timeout: Option<Duration>) {
    let nanoseconds = timeout
        .map_or(raw::WAIT_INDEFINITE, |it| it.as_nanos().min(u128::from(u64::MAX - 1)) as u64);
    // SAFETY: it has no pointers. Whatever the host answers, the queue is looked at again.
    unsafe { raw::wait(raw::EV_RETURNQ_NOT_EMPTY, nanoseconds) };
}

/// A socket's part in the reactor. It is a trait so that only images with a selector hold the reactor.
pub(super) trait Attached:
    Send + Sync + crate::panic::RefUnwindSafe + crate::panic::UnwindSafe
{
    fn id(&self) -> Id;
    fn read(
        &self,
        into: &mut [u8],
        only_peeks: bool,
        patience: Option<Duration>,
    ) -> io::Result<usize>;
    fn write(&self, buffers: &[IoSlice<'_>], patience: Option<Duration>) -> io::Result<usize>;
    /// Asks to hear of a listener's next connection.
    fn watch_listener(&self);
}

struct Attachment(Id);

impl Attachment {
    /// A non-blocking socket that a selector watches makes no exit: the selector brings its news.
    fn when_ready<T>(
        &self,
        patience: Option<Duration>,
        mut attempt: impl FnMut(&mut State) -> Option<io::Result<T>>,
    ) -> io::Result<T> {
        let (outcome, is_watched) =
            with_state(|state| (attempt(state), !state.channel(self.0).watches.is_empty()));
        let waits = !is_watched || patience != Some(Duration::ZERO);
        let outcome = outcome.or_else(|| waits.then(|| wait_for(self.0, patience, attempt))?);
        outcome.unwrap_or_else(|| Err(ErrorKind::WouldBlock.into()))
    }
}

impl Attached for Attachment {
    fn id(&self) -> Id {
        self.0
    }

    fn read(
        &self,
        into: &mut [u8],
        only_peeks: bool,
        patience: Option<Duration>,
    ) -> io::Result<usize> {
        if into.is_empty() {
            return Ok(0);
        }
        self.when_ready(patience, |state| state.read(self.0, into, only_peeks))
    }

    fn write(&self, buffers: &[IoSlice<'_>], patience: Option<Duration>) -> io::Result<usize> {
        self.when_ready(patience, |state| match state.can_write(self.0) {
            Ok(true) => {
                let (mut buffer, mut length) = (Buffer::new(), 0);
                for bytes in buffers {
                    let bytes = &bytes[..bytes.len().min(BUFFER - length)];
                    buffer.write(length, bytes);
                    length += bytes.len();
                }
                if length > 0 {
                    state.write(self.0, buffer, length);
                }
                // Callers take a short write to mean that they must wait for an event.
                if length == BUFFER {
                    state.announce(self.0, false, true);
                }
                Some(Ok(length))
            }
            other => other.err().map(Err),
        })
    }

    fn watch_listener(&self) {
        with_state(|state| state.ask(self.0));
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        with_state(|state| drop(state.channels.remove(&self.0)));
    }
}

/// A set of sockets to wait for. Clones are the same set.
#[derive(Clone, Debug)]
pub struct Selector(Arc<Registered>);

#[derive(Debug)]
struct Registered(Id);

impl Drop for Registered {
    fn drop(&mut self) {
        with_state(|state| drop(state.selectors.remove(&self.0)));
    }
}

impl Selector {
    pub fn new() -> io::Result<Self> {
        needs_samovar!("asynchronous sockets");
        check_runner()?;
        STATE.get_or_try_init(|| {
            clock::start_counting();
            Queues::open().map(|it| Mutex::new(State::new(it)))
        })?;
        Ok(with_state(|state| {
            let id = state.new_id();
            state.selectors.insert(id, Vec::new());
            Self(Arc::new(Registered(id)))
        }))
    }

    /// Watches a socket for the events in `wanted`, and reports those that it is ready for already.
    pub fn watch(&self, Socket(socket): &Socket, wanted: Event) {
        let attach = || -> Box<dyn Attached> {
            let [is_listener, is_connecting] =
                [&socket.is_listener, &socket.is_connecting].map(|it| it.load(Relaxed));
            let channel =
                Channel { fd: socket.fd.raw(), is_listener, is_connecting, ..Channel::default() };
            Box::new(Attachment(with_state(|state| state.attach(channel))))
        };
        let id = socket.attached.get_or_init(attach).id();
        with_state(|state| {
            state.channel(id).watches.push((self.0.0, wanted));
            if wanted.is_readable {
                state.ask(id);
            }
            let readable =
                !matches!(state.channel(id).incoming, Incoming::Unasked | Incoming::Asked);
            let writable = !state.channel(id).is_listener && state.can_write(id).unwrap_or(true);
            state.announce(id, readable, writable);
        });
    }

    /// Ends the watch with this token, and no event with it is reported after this. tokio frees what
    /// a token points to. A clone of the socket may still be watched.
    pub fn unwatch(&self, Socket(socket): &Socket, token: usize) {
        let Some(attached) = socket.attached.get() else { return };
        with_state(|state| {
            state
                .channel(attached.id())
                .watches
                .retain(|it| (it.0, it.1.token) != (self.0.0, token));
            state
                .selectors
                .entry(self.0.0)
                .and_modify(|events| events.retain(|it| it.token != token));
        });
    }

    /// Makes it report a readable event with this token.
    pub fn wake(&self, token: usize) {
        with_state(|state| {
            state.report(self.0.0, Event { token, is_readable: true, ..Event::default() })
        });
    }

    /// Fills `events` up to its capacity, waiting up to `timeout` for the first.
    pub fn select(&self, events: &mut Vec<Event>, timeout: Option<Duration>) {
        events.clear();
        // A busy program always has events, and its queued writes must not wait for a quiet moment.
        if with_state(|state| state.queues.has_unsent() && !state.selectors[&self.0.0].is_empty()) {
            leave(Some(Duration::ZERO));
        }
        wait_for(self.0.0, timeout, |state| {
            let ready = state.selectors.get_mut(&self.0.0).filter(|it| !it.is_empty())?;
            events.extend(ready.drain(..ready.len().min(events.capacity().max(1))));
            Some(())
        });
    }
}
