//! What the reactor knows of its sockets and selectors. It makes no exit but to unblock a full queue.
//!
//! A read is always on its way for every socket whose last data has been taken, and a write is
//! complete for the caller once it is in the queue. So one exit serves a whole batch of sockets.

use super::super::host::Buffer;
use super::super::portable::wire::{BUFFER, violation};
use super::Event;
use super::queues::Queues;
use crate::collections::BTreeMap;
use crate::io::{self, ErrorKind};
use crate::ops::Range;
use crate::sys::pal::abi::usercalls::FromSgxResult;
use crate::sys::pal::abi::usercalls::raw::Usercalls;

/// A socket with so many writes on their way takes no more.
const MOST_WRITES: usize = 16;

/// Names a socket, a selector or a call. None is ever used twice, whatever the host's descriptors are.
pub type Id = u64;

pub struct State {
    pub queues: Queues,
    last_id: Id,
    pub channels: BTreeMap<Id, Channel>,
    /// The events that each selector has yet to report.
    pub selectors: BTreeMap<Id, Vec<Event>>,
    calls: BTreeMap<Id, (Id, Call)>,
    /// The TCS of each thread that waits in the host, and the selector or socket that it waits for.
    pub sleepers: Vec<(usize, Id)>,
    /// Those that must be woken, once the lock is free.
    pub to_wake: Vec<usize>,
}

/// An attached socket.
#[derive(Default)]
pub struct Channel {
    pub fd: u64,
    pub is_listener: bool,
    /// Its selectors, and the events that each wants. It has several if its clones are watched.
    pub watches: Vec<(Id, Event)>,
    pub is_connecting: bool,
    pub incoming: Incoming,
    /// Why a write failed. Every later one fails too, as its bytes would follow a gap.
    pub broken: Option<ErrorKind>,
    pub writes: usize,
}

#[derive(Default)]
pub enum Incoming {
    #[default]
    Unasked,
    Asked,
    Data(Buffer, Range<usize>),
    End,
    Failed(io::Error),
}

enum Call {
    Read(Buffer),
    /// The buffer stays the call's until the host has finished with it.
    Write(#[expect(dead_code)] Buffer, usize),
    /// An empty read, which waits for a listener's next connection.
    Listen,
    /// An empty write, which waits until a socket has connected or failed.
    Connect,
}

impl State {
    pub fn new(queues: Queues) -> Self {
        let (channels, selectors, calls, sleepers, to_wake) = Default::default();
        Self { queues, last_id: 0, channels, selectors, calls, sleepers, to_wake }
    }

    pub fn new_id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    pub fn channel(&mut self, id: Id) -> &mut Channel {
        self.channels.get_mut(&id).expect("a channel lasts as long as its socket")
    }

    pub fn attach(&mut self, channel: Channel) -> Id {
        let (id, is_connecting) = (self.new_id(), channel.is_connecting);
        self.channels.insert(id, channel);
        if is_connecting {
            self.submit(id, Call::Connect);
        }
        id
    }

    /// Asks for more data or another connection, unless that has been done or cannot be yet.
    pub fn ask(&mut self, id: Id) {
        let channel = self.channel(id);
        if matches!(channel.incoming, Incoming::Unasked) && !channel.is_connecting {
            channel.incoming = Incoming::Asked;
            let call = if channel.is_listener { Call::Listen } else { Call::Read(Buffer::new()) };
            self.submit(id, call);
        }
    }

    /// Takes data, or says `None` if there is none yet.
    pub fn read(&mut self, id: Id, into: &mut [u8], only_peeks: bool) -> Option<io::Result<usize>> {
        let incoming = &mut self.channel(id).incoming;
        let outcome = match crate::mem::take(incoming) {
            Incoming::Data(buffer, mut left) => {
                let length = left.len().min(into.len());
                buffer.read(left.start, &mut into[..length]);
                left.start += if only_peeks { 0 } else { length };
                if !left.is_empty() {
                    *incoming = Incoming::Data(buffer, left);
                }
                Some(Ok(length))
            }
            Incoming::Failed(error) => Some(Err(error)),
            other => {
                *incoming = other;
                matches!(incoming, Incoming::End).then_some(Ok(0))
            }
        };
        self.ask(id);
        outcome
    }

    /// Whether a write would be taken now.
    pub fn can_write(&mut self, id: Id) -> io::Result<bool> {
        let channel = self.channel(id);
        channel
            .broken
            .map_or(Ok(channel.writes < MOST_WRITES && !channel.is_connecting), |it| Err(it.into()))
    }

    pub fn write(&mut self, id: Id, buffer: Buffer, length: usize) {
        self.channel(id).writes += 1;
        self.submit(id, Call::Write(buffer, length));
    }

    fn submit(&mut self, channel: Id, call: Call) {
        let (id, fd) = (self.new_id(), self.channel(channel).fd);
        let (usercall, address, length) = match &call {
            Call::Read(buffer) => (Usercalls::read, buffer.address(), BUFFER),
            Call::Write(buffer, length) => (Usercalls::write, buffer.address(), *length),
            Call::Listen => (Usercalls::read, 0, 0),
            Call::Connect => (Usercalls::write, 0, 0),
        };
        self.calls.insert(id, (channel, call));
        self.queues.submit(id, usercall, [fd, address, length as u64]);
    }

    /// Takes in all that the host has finished. An answer to no call is passed over.
    pub fn reap(&mut self) {
        // A host that answers for ever must not keep the lock for ever.
        for _ in 0..=self.calls.len() {
            let Some((call, [code, length])) = self.queues.returns.pop() else { return };
            let Some((id, call)) =
                self.calls.remove(&call).filter(|it| self.channels.contains_key(&it.0))
            else {
                continue;
            };
            self.finish(id, call, (code as i32, length as usize).from_sgx_result());
        }
    }

    fn finish(&mut self, id: Id, call: Call, outcome: io::Result<usize>) {
        let channel = self.channel(id);
        let (mut readable, mut writable) = (false, false);
        match call {
            Call::Read(buffer) => {
                channel.incoming = match outcome {
                    Ok(0) => Incoming::End,
                    Ok(length @ ..=BUFFER) => Incoming::Data(buffer, 0..length),
                    Ok(_) => Incoming::Failed(violation()),
                    // A caller would take these to mean that it should wait for another event.
                    Err(error)
                        if matches!(
                            error.kind(),
                            ErrorKind::WouldBlock | ErrorKind::Interrupted
                        ) =>
                    {
                        Incoming::Failed(violation())
                    }
                    Err(error) => Incoming::Failed(error),
                };
                readable = true;
            }
            Call::Listen => (channel.incoming, readable) = (Incoming::Unasked, true),
            Call::Write(_, length) => {
                let failure = match outcome.map_err(|it| it.kind()) {
                    Ok(written) if written == length => None,
                    Err(kind @ ErrorKind::ConnectionReset) => Some(kind),
                    _ => Some(ErrorKind::BrokenPipe),
                };
                writable = channel.writes == MOST_WRITES || failure.is_some();
                channel.broken = channel.broken.or(failure);
                channel.writes -= 1;
            }
            Call::Connect => {
                (channel.is_connecting, writable) = (false, true);
                // A read would take the error of a failed attempt from whoever asks for that.
                readable = true;
            }
        }
        self.announce(id, readable, writable);
    }

    /// Tells a socket's selectors of what they want to know, and whoever waits for the socket itself.
    pub fn announce(&mut self, id: Id, readable: bool, writable: bool) {
        if !readable && !writable {
            return;
        }
        self.wake(id);
        let has_ended = matches!(self.channel(id).incoming, Incoming::End);
        for index in 0..self.channel(id).watches.len() {
            let (selector, wanted) = self.channel(id).watches[index];
            let (is_readable, is_writable) =
                (readable && wanted.is_readable, writable && wanted.is_writable);
            if is_readable || is_writable {
                self.report(
                    selector,
                    Event {
                        token: wanted.token,
                        is_readable,
                        is_writable,
                        is_read_closed: is_readable && has_ended,
                    },
                );
            }
        }
    }

    pub fn report(&mut self, selector: Id, event: Event) {
        if let Some(events) =
            self.selectors.get_mut(&selector).filter(|it| it.last() != Some(&event))
        {
            events.push(event);
        }
        self.wake(selector);
    }

    fn wake(&mut self, id: Id) {
        self.to_wake.extend(self.sleepers.extract_if(.., |it| it.1 == id).map(|it| it.0));
    }
}
