//! The asynchronous usercalls that have been taken in and not yet answered.

use std::collections::{HashMap, HashSet, VecDeque};
use std::io::{self, ErrorKind};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd};
use std::sync::Arc;
use std::time::{Duration, Instant};

use mio::event::Event;
use mio::unix::SourceFd;
use mio::{Interest, Registry, Token};
use samovar_abi::NoFunctions;
use samovar_abi::usercall::Usercall;
use samovar_abi::usercall::edp::Fd;
use samovar_system::queue::Queue;

use super::super::reply::error_code;
use super::super::streams::Stream;
use super::super::{Refusal, Server, UserSlice, Violation};
use crate::crash::Autopsy;
use crate::enclave::Running;
use crate::{Outcome, os};

/// What a pipe that is ready is sure to take without blocking.
const PIPE_ROOM: usize = 4096;
/// A stream that is closed is given up when its peer has taken nothing for so long.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Pending {
    registry: Registry,
    waiting: HashMap<Fd, Waiting>,
    /// The connections that threads of their own are making.
    connecting: HashSet<u64>,
    /// The streams that are closed and still have writes, and when each last made progress.
    lingering: HashMap<Fd, Instant>,
    pub cancelled: Vec<u64>,
    answers: Answers,
}

/// The answers that the return queue has had no room for yet.
type Answers = VecDeque<(u64, [u64; 2])>;

/// The calls on one stream. Each kind is served in order.
struct Waiting {
    stream: Arc<Stream>,
    reads: VecDeque<(u64, Reading)>,
    /// Each write, and how much of it is done. It is answered when all of it is.
    writes: VecDeque<(u64, UserSlice, usize)>,
    /// A socket that has been emptied is not tried again until the kernel has news of it.
    is_drained: bool,
    has_ended: bool,
    shuts_down: bool,
    is_closed: bool,
}

#[derive(Clone, Copy)]
enum Reading {
    Into(UserSlice),
    /// A usercall that does not block once the stream is ready.
    Then(Usercall, [u64; 4]),
}

fn answer(outcome: io::Result<u64>) -> [u64; 2] {
    outcome.map_or_else(|error| [error_code(&error), 0], |value| [0, value])
}

/// Serves a call that does not block. A violation ends the enclave.
fn serve(enclave: &Arc<Running>, call: Usercall, arguments: [u64; 4]) -> [u64; 2] {
    let mut server = Server { enclave, thread: None, functions: Box::new(NoFunctions) };
    server.serve(call, arguments).map_or_else(|why| refuse(enclave, call.name(), why), Into::into)
}

fn refuse(enclave: &Running, call: &str, violation: Violation) -> [u64; 2] {
    enclave.ending.report(Ok(Outcome::Failure(Autopsy::queued_violation(call, violation))));
    answer(Err(ErrorKind::InvalidInput.into()))
}

impl Pending {
    pub fn new(registry: Registry) -> Self {
        let (waiting, connecting, lingering, cancelled, answers) = Default::default();
        Self { registry, waiting, connecting, lingering, cancelled, answers }
    }

    pub fn is_idle(&self) -> bool {
        let is_idle = |it: &Waiting| it.reads.is_empty() && it.writes.is_empty();
        self.answers.is_empty() && self.connecting.is_empty() && self.waiting.values().all(is_idle)
    }

    pub fn start(&mut self, enclave: &Arc<Running>, id: u64, [number, arguments @ ..]: [u64; 5]) {
        use Usercall::*;
        let (call, [fd, ..]) = (Usercall::from_number(number), arguments);
        let answered = match call {
            Some(call @ (Read | ReadAlloc | AcceptStream | Write)) => {
                match self.enqueue(enclave, id, call, arguments) {
                    Ok(()) => return self.progress(enclave, fd),
                    Err(Refusal::Io(error)) => answer(Err(error)),
                    Err(Refusal::Violation(why)) => refuse(enclave, call.name(), why),
                }
            }
            Some(ConnectStream) => match self.connect(enclave, id, arguments) {
                Ok(()) => return,
                Err(error) => answer(Err(error)),
            },
            Some(Close) => {
                self.closed(fd);
                enclave.streams.close(fd);
                [0; 2]
            }
            Some(
                call @ (Flush | BindStream | LaunchThread | Send | InsecureTime | Alloc | Free),
            ) => serve(enclave, call, arguments),
            Some(call) => refuse(enclave, call.name(), Violation::OnlySynchronous),
            None => refuse(enclave, &format!("{number:#x}"), Violation::Unknown),
        };
        self.answers.push_back((id, answered));
    }

    fn enqueue(
        &mut self,
        enclave: &Running,
        id: u64,
        call: Usercall,
        arguments: [u64; 4],
    ) -> Result<(), Refusal> {
        let [fd, address, length, _] = arguments;
        let buffer = || enclave.memory.slice(address, length);
        let waiting = match self.waiting.get_mut(&fd) {
            Some(waiting) if !waiting.is_closed => waiting,
            _ => {
                let stream = enclave.streams.get(fd)?;
                let token = Token(fd.try_into().map_err(|_| ErrorKind::InvalidInput)?);
                let source = &mut SourceFd(&stream.as_fd().as_raw_fd());
                match self.registry.register(source, token, Interest::READABLE | Interest::WRITABLE)
                {
                    // A regular file cannot be watched, and is always ready.
                    Err(error) if error.kind() == ErrorKind::PermissionDenied => {}
                    outcome => outcome?,
                }
                let (reads, writes, is_drained, has_ended, shuts_down, is_closed) =
                    Default::default();
                self.waiting.entry(fd).or_insert(Waiting {
                    stream,
                    reads,
                    writes,
                    is_drained,
                    has_ended,
                    shuts_down,
                    is_closed,
                })
            }
        };
        match call {
            Usercall::Write => waiting.writes.push_back((id, buffer()?, 0)),
            Usercall::Read => waiting.reads.push_back((id, Reading::Into(buffer()?))),
            _ => waiting.reads.push_back((id, Reading::Then(call, arguments))),
        }
        Ok(())
    }

    /// Resolving a name can only block, so each connection gets a thread.
    fn connect(
        &mut self,
        enclave: &Arc<Running>,
        id: u64,
        [name, length, local, peer]: [u64; 4],
    ) -> io::Result<()> {
        let server = Server { enclave, thread: None, functions: Box::new(NoFunctions) };
        let address = server.text(name, length).map_err(|_| ErrorKind::InvalidInput)?;
        let enclave = Arc::clone(enclave);
        std::thread::Builder::new().spawn(move || {
            let opened = enclave.streams.connect(&address);
            enclave.queues.wait().with_pending(&enclave, |pending| {
                if !pending.connecting.remove(&id) {
                    return opened.iter().for_each(|it| enclave.streams.close(it.0));
                }
                let server =
                    Server { enclave: &enclave, thread: None, functions: Box::new(NoFunctions) };
                pending.answers.push_back((
                    id,
                    match server.open([local, peer], || opened) {
                        Ok(fd) => [0, fd],
                        Err(Refusal::Io(error)) => answer(Err(error)),
                        Err(Refusal::Violation(why)) => {
                            refuse(&enclave, Usercall::ConnectStream.name(), why)
                        }
                    },
                ));
            });
        })?;
        self.connecting.insert(id);
        Ok(())
    }

    /// A call that has been answered already, or that cannot be cancelled, is left alone.
    pub fn apply_cancellations(&mut self) {
        for id in self.cancelled.drain(..) {
            let mut done = self.connecting.remove(&id).then_some(0);
            for Waiting { reads, writes, .. } in self.waiting.values_mut() {
                done = done
                    .or_else(|| reads.remove(reads.iter().position(|it| it.0 == id)?).map(|_| 0))
                    .or_else(|| {
                        writes.remove(writes.iter().position(|it| it.0 == id)?).map(|it| it.2)
                    });
            }
            let outcome = done
                .map(|it| if it > 0 { Ok(it as u64) } else { Err(ErrorKind::Interrupted.into()) });
            self.answers.extend(outcome.map(|it| (id, answer(it))));
        }
    }

    pub fn closed(&mut self, fd: Fd) {
        let Some(waiting) = self.waiting.get_mut(&fd) else { return };
        waiting.is_closed = true;
        let ended =
            waiting.reads.drain(..).map(|it| (it.0, answer(Err(ErrorKind::BrokenPipe.into()))));
        self.answers.extend(ended);
        self.lingering.insert(fd, Instant::now());
        self.forget_if_done(fd);
        let stalled = self.lingering.iter().filter(|it| it.1.elapsed() > PATIENCE);
        Vec::from_iter(stalled.map(|it| *it.0)).into_iter().for_each(|fd| self.abandon(fd));
    }

    pub fn abandon_all(&mut self) {
        Vec::from_iter(self.waiting.keys().copied()).into_iter().for_each(|fd| self.abandon(fd));
    }

    /// Drops a stream's writes. Its peer gets a reset, and so cannot take the part for the whole.
    fn abandon(&mut self, fd: Fd) {
        let Some(waiting) = self.waiting.get_mut(&fd).filter(|it| !it.writes.is_empty()) else {
            return;
        };
        // A pipe has no such thing.
        let _ = waiting.stream.socket().and_then(|it| it.set_linger(Some(Duration::ZERO)));
        let failed =
            waiting.writes.drain(..).map(|it| (it.0, answer(Err(ErrorKind::BrokenPipe.into()))));
        self.answers.extend(failed);
        self.forget_if_done(fd);
    }

    pub fn defer_shutdown(&mut self, fd: Fd) -> bool {
        let waiting = self.waiting.get_mut(&fd).filter(|it| !it.writes.is_empty());
        waiting.map(|it| it.shuts_down = true).is_some()
    }

    /// The kernel has news of a stream.
    pub fn ready(&mut self, enclave: &Arc<Running>, event: &Event) {
        let fd = event.token().0 as Fd;
        if let Some(waiting) = self.waiting.get_mut(&fd) {
            waiting.has_ended |= event.is_read_closed() || event.is_error();
            waiting.is_drained &= !event.is_readable() && !waiting.has_ended;
            if event.is_writable() {
                self.lingering.entry(fd).and_modify(|it| *it = Instant::now());
            }
            self.progress(enclave, fd);
        }
    }

    /// Returns how many bytes are still to be written.
    pub fn try_all_writes(&mut self) -> usize {
        self.waiting.values_mut().for_each(|it| it.write(&mut self.answers));
        self.waiting
            .values()
            .flat_map(|it| &it.writes)
            .map(|(_, bytes, done)| bytes.len() - done)
            .sum()
    }

    /// Returns whether any answer went into the queue.
    pub fn pass_answers(&mut self, returns: &Queue<2>) -> bool {
        let before = self.answers.len();
        while self.answers.pop_front_if(|(id, words)| returns.push(*id, *words)).is_some() {}
        self.answers.len() < before
    }

    fn progress(&mut self, enclave: &Arc<Running>, fd: Fd) {
        if let Some(waiting) = self.waiting.get_mut(&fd) {
            waiting.write(&mut self.answers);
            waiting.read(enclave, &mut self.answers);
            self.forget_if_done(fd);
        }
    }

    fn forget_if_done(&mut self, fd: Fd) {
        if self.waiting.get(&fd).is_some_and(|it| it.is_closed && it.writes.is_empty())
            && let Some(waiting) = self.waiting.remove(&fd)
        {
            self.lingering.remove(&fd);
            // A regular file was never registered.
            let _ = self.registry.deregister(&mut SourceFd(&waiting.stream.as_fd().as_raw_fd()));
        }
    }
}

impl Waiting {
    fn is_ready(&self, events: i16) -> bool {
        os::is_ready(self.stream.as_fd(), events, false).unwrap_or(true)
    }

    fn read(&mut self, enclave: &Arc<Running>, answers: &mut Answers) {
        while let Some(&(id, reading)) = self.reads.front() {
            let answered = match (reading, &*self.stream) {
                (Reading::Into(buffer), Stream::Socket(socket)) if buffer.len() > 0 => {
                    if self.is_drained {
                        return;
                    }
                    let outcome =
                        buffer.with(|it| os::receive(socket.as_fd(), it, libc::MSG_DONTWAIT));
                    let would_block =
                        outcome.as_ref().is_err_and(|it| it.kind() == ErrorKind::WouldBlock);
                    let is_short = outcome.as_ref().is_ok_and(|it| (1..buffer.len()).contains(it));
                    self.is_drained = would_block || is_short && !self.has_ended;
                    if would_block {
                        return;
                    }
                    answer(outcome.map(|it| it as u64))
                }
                _ if !self.is_ready(libc::POLLIN) => return,
                (Reading::Into(buffer), stream) => {
                    answer(buffer.with(|it| stream.read(it)).map(|it| it as u64))
                }
                (Reading::Then(call, arguments), _) => serve(enclave, call, arguments),
            };
            answers.push_back((id, answered));
            self.reads.pop_front();
        }
    }

    fn write(&mut self, answers: &mut Answers) {
        while let Some(&(id, bytes, done)) = self.writes.front() {
            let outcome = bytes.with(|bytes| match (&bytes[done..], &*self.stream) {
                (rest @ [_, ..], Stream::Socket(socket)) => {
                    socket.send_with_flags(rest, libc::MSG_DONTWAIT | libc::MSG_NOSIGNAL)
                }
                _ if !self.is_ready(libc::POLLOUT) => Err(ErrorKind::WouldBlock.into()),
                (rest, stream) => stream.write(&rest[..rest.len().min(PIPE_ROOM)]),
            });
            match outcome.map(|written| done + written) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                Ok(done) if done < bytes.len() => self.writes[0].2 = done,
                outcome => {
                    answers.push_back((id, answer(outcome.map(|it| it as u64))));
                    self.writes.pop_front();
                }
            }
        }
        if std::mem::take(&mut self.shuts_down) {
            // It fails only if the peer has gone, which the enclave learns by reading.
            let _ = self.stream.socket().and_then(|it| it.shutdown(Shutdown::Write));
        }
    }
}
