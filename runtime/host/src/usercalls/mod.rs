//! Serving usercalls, on the thread that made them. Every argument is hostile until checked.

mod events;
mod memory;
mod queues;
mod reply;
mod streams;
mod threads;

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::SystemTime;

use samovar_abi::cpu::CPU_FEATURES;
use samovar_abi::usercall::edp::WAIT_INDEFINITE;
use samovar_abi::usercall::{Usercall, WORD};
use samovar_abi::{Function, Host, HostError};

pub(crate) use events::Events;
pub(crate) use memory::{UserMemory, UserSlice};
pub(crate) use queues::Queues;
use reply::Refusal;
pub(crate) use reply::Violation;
pub(crate) use streams::Streams;
pub(crate) use threads::Threads;

use crate::enclave::Running;

/// The size of the ABI's `ByteBuffer`: a pointer and a length.
const BYTE_BUFFER: u64 = 16;

/// The most that one `read_alloc` returns.
const READ_ALLOC: usize = 8192;

/// One enclave thread's server.
pub(crate) struct Server<'a> {
    pub enclave: &'a Arc<Running>,
    /// `None` for a call from a queue.
    pub thread: Option<usize>,
    pub functions: Box<dyn Host>,
}

impl Server<'_> {
    /// Returns the values for `rsi` and `rdx`. `exit` never comes here.
    #[inline]
    pub fn serve(&mut self, call: Usercall, arguments: [u64; 4]) -> Result<(u64, u64), Violation> {
        let [p1, p2, ..] = arguments;
        let answer = |result: Result<u64, HostError>| {
            result.map_or_else(|error| (error.code(), 0), |value| (0, value))
        };
        Ok(match call {
            Usercall::Call if function(p1) == Ok(CPU_FEATURES) => {
                (0, crate::cpu::hint(&self.enclave.image))
            }
            Usercall::Call => {
                answer(function(p1).and_then(|function| self.functions.call(function, p2)))
            }
            Usercall::Exchange => answer(self.exchange(arguments)?),
            Usercall::Share => answer(self.share(p1, p2)),
            // The second register could point at a time-stamp frequency, which is optional.
            Usercall::InsecureTime => (nanoseconds_since_1970(), 0),
            _ => match self.serve_fallible(call, arguments) {
                Ok(value) => (0, value),
                Err(Refusal::Io(error)) => (reply::error_code(&error), 0),
                Err(Refusal::Violation(violation)) => return Err(violation),
            },
        })
    }

    fn serve_fallible(&self, call: Usercall, [p1, p2, p3, p4]: [u64; 4]) -> Result<u64, Refusal> {
        let Running { memory, streams, threads, events, queues, .. } = &**self.enclave;
        let blocking =
            |work: &mut dyn FnMut() -> std::io::Result<usize>| threads.blocking(self.thread, work);
        Ok(match call {
            Usercall::Alloc => memory.alloc(p1, p2)?.address(),
            Usercall::Free => memory.free(p1, p2).map(|()| 0)?,
            Usercall::Read => memory
                .slice(p2, p3)?
                .with(|buffer| blocking(&mut || streams.get(p1)?.read(buffer)))?
                as u64,
            Usercall::Write => {
                memory.slice(p2, p3)?.with(|bytes| streams.get(p1)?.write(bytes))? as u64
            }
            Usercall::ReadAlloc => {
                let (result, mut buffer) = (memory.slice(p2, BYTE_BUFFER)?, [0; READ_ALLOC]);
                let len = blocking(&mut || streams.get(p1)?.read(&mut buffer))?;
                result.write(&memory.byte_buffer(&buffer[..len])?);
                0
            }
            // Nothing is buffered here, so it only checks the descriptor.
            Usercall::Flush => streams.get(p1).map(|_| 0)?,
            Usercall::Close => {
                queues.get().inspect(|queues| queues.closed(self.enclave, p1));
                streams.close(p1);
                0
            }
            Usercall::BindStream => {
                let address = self.text(p1, p2)?;
                self.open([p3, 0], || streams.bind(&address))?
            }
            Usercall::AcceptStream => self.open([p2, p3], || streams.accept(&*streams.get(p1)?))?,
            Usercall::ConnectStream => {
                let address = self.text(p1, p2)?;
                self.open([p3, p4], || streams.connect(&address))?
            }
            Usercall::LaunchThread => {
                crate::thread::launch(self.enclave, self.thread).map(|()| 0)?
            }
            Usercall::Wait => threads.blocking(self.thread, || self.wait(p1, p2))?,
            Usercall::Send => {
                let one = || self.enclave.thread_of_tcs(p2).map(|it| it..it + 1);
                for thread in
                    if p2 == 0 { 0..events.len() } else { one().ok_or(ErrorKind::InvalidInput)? }
                {
                    events[thread].send(p1)?;
                    queues.get().inspect(|queues| queues.sent(thread));
                }
                0
            }
            Usercall::AsyncQueues => queues::open(self.enclave, [p1, p2, p3]).map(|()| 0)?,
            Usercall::Exit
            | Usercall::InsecureTime
            | Usercall::Call
            | Usercall::Exchange
            | Usercall::Share => {
                unreachable!("served by the callers")
            }
        })
    }

    fn wait(&self, mask: u64, timeout: u64) -> std::io::Result<u64> {
        let (enclave, thread) = (self.enclave, self.thread.ok_or(ErrorKind::InvalidInput)?);
        let wait = || match enclave.queues.get() {
            Some(queues) => queues.wait(enclave, thread, mask, timeout),
            None => enclave.events[thread].wait(mask, timeout),
        };
        if timeout == WAIT_INDEFINITE {
            enclave.threads.waiting(thread, mask, wait)
        } else {
            wait()
        }
    }

    fn exchange(
        &mut self,
        [number, address, request, room]: [u64; 4],
    ) -> Result<Result<u64, HostError>, Violation> {
        let reply_at = request.checked_next_multiple_of(WORD as u64).unwrap_or(u64::MAX);
        let buffer = self.enclave.memory.slice(address, reply_at.saturating_add(room))?;
        let index = |offset: u64| usize::try_from(offset).expect("it is within the buffer");
        Ok(buffer.with(|buffer| {
            let (padded, reply) = buffer.split_at_mut(index(reply_at));
            let (function, request) = (function(number)?, &padded[..index(request)]);
            let len = if function.0 == samovar_system::wire::FUNCTION {
                self.enclave.threads.blocking(self.thread, || {
                    crate::system::exchange(self.enclave, request, reply)
                })?
            } else if function.is_the_runtimes() {
                self.enclave.attestation.exchange(function, request, reply)?
            } else {
                self.functions.exchange(function, request, reply)?
            };
            Ok(len as u64)
        }))
    }

    fn share(&mut self, number: u64, words: u64) -> Result<u64, HostError> {
        let words = usize::try_from(words).map_err(|_| HostError::Failed)?;
        let shared = self.functions.share(function(number)?, words)?;
        if shared.len() == words { Ok(shared.as_ptr() as u64) } else { Err(HostError::Failed) }
    }

    fn text(&self, address: u64, len: u64) -> Result<String, Refusal> {
        Ok(String::from_utf8(self.enclave.memory.slice(address, len)?.to_vec())
            .map_err(|_| ErrorKind::InvalidInput)?)
    }

    /// Opens a socket, and reports its addresses in those of the two `ByteBuffer`s that exist.
    fn open(
        &self,
        results: [u64; 2],
        open: impl FnOnce() -> std::io::Result<streams::Opened>,
    ) -> Result<u64, Refusal> {
        let memory = &self.enclave.memory;
        let [local, peer] =
            results.map(|at| (at != 0).then(|| memory.slice(at, BYTE_BUFFER)).transpose());
        let results = [local?, peer?];
        let (fd, addresses) = self.enclave.threads.blocking(self.thread, open)?;
        for (result, address) in results.into_iter().zip(addresses) {
            if let Some(result) = result {
                result.write(&memory.byte_buffer(address.as_bytes())?);
            }
        }
        Ok(fd)
    }
}

fn function(number: u64) -> Result<Function, HostError> {
    u32::try_from(number).map(Function).map_err(|_| HostError::Unknown)
}

fn nanoseconds_since_1970() -> u64 {
    let since = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    since.as_nanos().try_into().unwrap_or(u64::MAX)
}
